//! The formats that people misspell: dates, times and UUIDs.

use agentbind_core::exact::__support::format::{accepts, violation};

use crate::model::{Kinds, Outline};

const CHECKED: [&str; 3] = ["date", "date-time", "uuid"];

/// A format that the text should have, unless some alternative of the outline takes it as it is.
pub(super) fn lacked<'a>(text: &str, outline: &Outline<'a>) -> Option<&'a str> {
    let mut lacked = None;
    for (case, alternative) in outline.alternatives() {
        match case.values() {
            Some(listed) if listed.iter().any(|it| *it == text) => return None,
            None if case.kinds().meets(Kinds::STRING) => {
                let format =
                    alternative.format().filter(|it| CHECKED.contains(it) && !accepts(it, text))?;
                lacked.get_or_insert(format);
            }
            _ => {}
        }
    }
    lacked
}

/// What a format asks for, with an example.
pub(super) fn rule(format: &str) -> String {
    violation(format).to_string()
}

/// The text as the format spells it, where it has the parts in their usual order.
pub(super) fn corrected(format: &str, text: &str) -> Option<String> {
    let text = text.trim();
    let (day, clock) = text.split_once(['T', 't', ' ']).unwrap_or((text, "00:00:00"));
    let corrected = match format {
        "uuid" => uuid(text)?,
        "date" => date(day)?,
        _ => format!("{}T{}", date(day)?, time(clock)),
    };
    accepts(format, &corrected).then_some(corrected)
}

fn uuid(text: &str) -> Option<String> {
    let digits = text.trim_start_matches("urn:uuid:").replace(['-', '{', '}'], "");
    let groups = [0..8, 8..12, 12..16, 16..20, 20..digits.len()].map(|range| digits.get(range));
    Some(groups.into_iter().collect::<Option<Vec<_>>>()?.join("-"))
}

fn date(text: &str) -> Option<String> {
    let (year, month, day) = match text.split(['-', '/', '.']).collect::<Vec<_>>()[..] {
        [year, month, day] => (year, month, day),
        [all] if all.len() == 8 => (all.get(..4)?, all.get(4..6)?, all.get(6..)?),
        _ => return None,
    };
    Some(format!("{year}-{month:0>2}-{day:0>2}"))
}

fn time(text: &str) -> String {
    let (clock, zone) = text.split_at(text.find(['Z', 'z', '+', '-']).unwrap_or(text.len()));
    let parts = clock.trim().split(':').chain(["00"; 2]).take(3);
    let clock = parts.map(|part| format!("{part:0>2}")).collect::<Vec<_>>().join(":");
    match zone.split_at_checked(3) {
        None => format!("{clock}Z"),
        Some((hours, minutes)) => format!("{clock}{hours}:{:0>2}", minutes.trim_start_matches(':')),
    }
}
