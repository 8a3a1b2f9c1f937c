//! Reads the records of a state file of version 2.
//!
//! Those name a call by its step and position, and each repeats the request. They have no times, and
//! no digest of the request.

use std::collections::HashMap;

use super::record::Kind;
use crate::digest::sha256;
use crate::exact::Map;
use crate::json::Json;
use crate::machine::Position;
use crate::secret::Hidden;

const REQUEST: [&str; 3] = ["catalog", "tool", "arguments"];

/// The same run in today's records, or the index of one that is not sound.
pub(super) fn journal(
    old: &[Hidden],
    is_read: &dyn Fn(&str) -> bool,
) -> Result<Vec<Hidden>, usize> {
    let steps = old[0].get("steps").and_then(|it| it.fields()).ok_or(0_usize)?;
    let mut migration = Migration::default();
    for (index, record) in old.iter().enumerate() {
        let step = record.text("step").unwrap_or_default();
        let prompt =
            steps.get(&step).and_then(|it| Some(sha256(it.get("prompt")?.text()?.as_bytes())));
        migration.add(record, (&step, is_read(&step), prompt)).ok_or(index)?;
    }
    Ok(migration.records)
}

#[derive(Default)]
struct Migration {
    records: Vec<Hidden>,
    count: usize,
    /// The number of the latest call at each place, and its arguments.
    latest: HashMap<(String, Position), (usize, Option<Json>)>,
}

impl Migration {
    fn add(
        &mut self,
        old: &Hidden,
        (step, read_only, prompt): (&str, bool, Option<String>),
    ) -> Option<()> {
        let (kind, place) = (old.text("record")?, (step.to_owned(), old.position()));
        let earlier = self.latest.get(&place).cloned();
        match &*kind {
            "run" | "servers" => self.records.push(old.clone()),
            // Replay finds out which calls a result is made of.
            "whole" => {}
            "outdated" => {
                self.records.extend(earlier.map(|(number, _)| about(Kind::Outdated, number)));
                self.latest.entry(place).and_modify(|(_, arguments)| *arguments = None);
            }
            "sent" | "finished" | "failed" => {
                old.text("step")?;
                let arguments = old.get("arguments")?;
                let same = earlier
                    .as_ref()
                    .filter(|it| it.1.as_ref() == Some(arguments) || kind != "sent");
                let number = same.map_or(self.count, |(number, _)| *number);
                if same.is_none() {
                    self.records.extend(earlier.map(|(number, _)| about(Kind::Superseded, number)));
                    self.latest.insert(place, (number, Some(arguments.clone())));
                    self.count += 1;
                    let request = request(old).with("read_only", read_only).with("prompt", prompt);
                    self.records.push(request.with("call", number));
                    if kind == "sent" {
                        return Some(());
                    }
                }
                let mut record = old.clone().with("call", number);
                record.fields.retain(|key, _| !REQUEST.contains(&&**key));
                record.marks.retain(|mark| !mark.is_under("/arguments"));
                self.records.push(record);
            }
            _ => return None,
        }
        Some(())
    }
}

fn about(kind: Kind, number: usize) -> Hidden {
    Hidden::new(Map::new()).with("record", kind.as_str()).with("calls", [number])
}

/// The record with which a call begins.
fn request(old: &Hidden) -> Hidden {
    let mut request = old.clone().with("record", Kind::Sent.as_str());
    let is_kept = |key: &str| ["record", "step", "element", "page", "polled"].contains(&key);
    request.fields.retain(|key, _| is_kept(key) || REQUEST.contains(&&**key));
    request.marks.retain(|mark| mark.is_under("/arguments"));
    request
}
