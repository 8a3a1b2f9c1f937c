//! `check --fix`: applies the fixes that are certain.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::load::{Document, Files, Kind, Source, Span, tidy};
use agentbind_build::internal::{Options, analyze};
use agentbind_core::atomic;

use crate::failure::{Failure, Outcome};
use crate::output::{self, counted};

/// One fix may bring another problem to light.
const MOST_ROUNDS: usize = 16;

/// Mends the files of one project. Each is written once, and only if it still parses.
pub fn apply(paths: &[PathBuf], options: &Options) -> Outcome {
    let mut mended = BTreeMap::<PathBuf, (String, Vec<String>)>::new();
    let mut made = BTreeMap::<PathBuf, String>::new();
    for _ in 0..MOST_ROUNDS {
        let mut files = Files::default();
        made.iter().for_each(|(path, text)| files.overlay(path, text));
        mended.iter().for_each(|(path, (text, _))| files.overlay(path, text));
        let analysis = analyze(paths, &files, options);
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for details in
            analysis.diagnostics.iter().map(|it| it.details()).filter(|it| it.is_fix_certain)
        {
            let Some((span, text)) = &details.fix else { continue };
            // A catalog is its server's word, and the next pull would undo the edit.
            let kind = analysis
                .inputs
                .all()
                .find(|(_, it)| it.path() == span.source.path())
                .map(|(kind, _)| kind);
            let is_prompt = kind.is_none() && details.code.id == "schema/older-dialect";
            if is_prompt || kind.is_some_and(|kind| !matches!(kind, Kind::Tools | Kind::OpenApi)) {
                let with = (described(span, text), details.new_file.as_ref());
                let edit = (span.range.clone(), text.as_str(), with);
                by_file.entry((tidy(span.source.path()), is_prompt)).or_default().push(edit);
            }
        }
        let mut is_settled = true;
        for ((path, is_prompt), edits) in by_file {
            let (text, mut listing) = match mended.get(&path) {
                Some(earlier) => earlier.clone(),
                None if made.contains_key(&path) => continue,
                None => (
                    fs::read_to_string(&path)
                        .map_err(|error| Failure::cannot("read", &path, error))?,
                    Vec::new(),
                ),
            };
            let (text, applied) = edited(&text, edits);
            if is_prompt || parses(&path, &text) {
                for (line, new_file) in applied {
                    made.extend(new_file.map(|(path, text)| (tidy(path), text.clone())));
                    listing.push(line);
                }
                mended.insert(path, (text, listing));
                is_settled = false;
            }
        }
        if is_settled {
            break;
        }
    }
    // They come first, so that no manifest names a file that is missing.
    for (path, text) in made {
        let written = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| atomic::write(&path, text.as_bytes()));
        written.map_err(|error| Failure::cannot("write", &path, error))?;
        output::status("Created", &path.display().to_string());
    }
    for (path, (text, listing)) in mended {
        atomic::write(&path, text.as_bytes())
            .map_err(|error| Failure::cannot("write", &path, error))?;
        listing
            .iter()
            .for_each(|line| output::status("Edited", &format!("{}:{line}", path.display())));
        let problems = counted(listing.len(), "problem");
        output::status("Fixed", &format!("{problems} in {}", path.display()));
    }
    Ok(())
}

/// The line of an edit, and what it does there.
fn described(span: &Span, new: &str) -> String {
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (old, new) = (one_line(span.text()), one_line(new.trim_start_matches(',')));
    let what = match (old.is_empty(), new.is_empty()) {
        (true, _) => format!("added `{new}`"),
        (_, true) => format!("removed {}", quoted(&old)),
        _ => format!("replaced {} with `{new}`", quoted(&old)),
    };
    format!("{}: {what}", span.start().line)
}

fn parses(path: &Path, text: &str) -> bool {
    Document::parse(Source::new(path, text)).is_ok()
}

/// The text with the edits that touch no other, and what came with each of those. Their ranges count neither a
/// byte-order mark nor the `\r` of a line end, which both stay as they are.
fn edited<T>(saved: &str, mut edits: Vec<(Range<usize>, &str, T)>) -> (String, Vec<T>) {
    let start = saved.len() - saved.trim_start_matches('\u{feff}').len();
    let is_counted =
        |at: &usize| !(saved.as_bytes()[*at] == b'\n' && saved.as_bytes()[..*at].ends_with(b"\r"));
    let offsets: Vec<_> = (start..saved.len()).filter(is_counted).chain([saved.len()]).collect();
    let line_end = ["\r\n", "\r"].into_iter().find(|it| saved.contains(it)).unwrap_or("\n");
    edits.sort_by_key(|(range, ..)| range.start);
    let (mut text, mut done, mut applied) = (String::new(), 0, Vec::new());
    for (range, replacement, with) in edits {
        let (Some(&start), Some(&end)) = (offsets.get(range.start), offsets.get(range.end)) else {
            continue;
        };
        if start > done || applied.is_empty() {
            text.extend([&saved[done..start], &replacement.replace('\n', line_end)]);
            done = end;
            applied.push(with);
        }
    }
    (text + &saved[done..], applied)
}
