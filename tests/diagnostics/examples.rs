//! The wrong and the right example of every code, as `agentbind explain` shows them.

use std::collections::BTreeSet;

use agentbind_build::Diagnostic;
use agentbind_build::internal::diagnostic::codes::{self, schema};
use agentbind_build::internal::load::Files;
use agentbind_build::internal::{Options, analyze};

use crate::folder::{Folder, codes as codes_of, rendered};

fn check<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>, path: &str) -> Vec<Diagnostic> {
    let folder = Folder::new();
    for (name, text) in files {
        folder.file(name, text);
    }
    // One limit is met only with `JsonSchema`.
    let options = Options { json_schema: true, ..Options::default() };
    analyze(&[folder.path(path)], &Files::default(), &options).diagnostics
}

#[test]
fn each_right_example_is_clean() {
    for code in codes::all() {
        let found = check(code.right.iter().copied(), "");
        assert!(found.is_empty(), "{}:\n{}", code.id, rendered(&found));
    }
}

#[test]
fn each_wrong_example_gives_its_diagnostic_and_no_other() {
    let mut failures = String::new();
    for code in codes::all() {
        let files = code.wrong_files();
        // A file of no known format is at fault only when it is asked for by name.
        let path = if code.id == schema::UNKNOWN_FORMAT.id { files.last().unwrap().0 } else { "" };
        let found = check(files.iter().map(|(name, text)| (*name, text.as_str())), path);
        if codes_of(&found) != [code.id] {
            failures += &format!("{} gave {found:#?}\n", code.id);
        }
        for text in found.iter().flat_map(|d| [Some(d.message()), d.help()]).flatten() {
            let first_word = text.split(' ').next().unwrap();
            let is_name = first_word.chars().skip(1).any(char::is_uppercase)
                || ["Pi", "Twenty", "Finmagine", "Rust"].iter().any(|name| text.starts_with(name));
            if text.ends_with('.') || text.starts_with(char::is_uppercase) && !is_name {
                failures += &format!("{} is not in rustc's style: {text}\n", code.id);
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn codes_are_unique_and_of_a_known_area() {
    let areas = [
        "syntax", "schema", "settings", "agent", "recipe", "workflow", "arazzo", "catalog",
        "types", "limit",
    ];
    let mut seen = BTreeSet::new();
    for code in codes::all() {
        assert!(seen.insert(code.id), "{} is declared twice", code.id);
        assert!(areas.contains(&code.id.split_once('/').unwrap().0), "{}", code.id);
    }
}
