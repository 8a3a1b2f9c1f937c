//! `check` on public Arazzo documents, beside Redocly's linter.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::commands::agentbind;
use crate::measure::{Unit, pairs, report, seconds};
use crate::scratch::{Scratch, npm, shared, succeed};

pub const SAMPLES: &str = "samples/arazzo";

pub fn beside_redocly() {
    let (redocly, folder) = (npm(".bin/redocly"), Scratch::new("arazzo"));
    let documents = samples(&folder);
    let check = |document: &PathBuf| judge(agentbind().arg("check").arg(document));
    let lint = |documents: &[PathBuf]| {
        let mut lint = Command::new(&redocly);
        lint.env("REDOCLY_TELEMETRY", "off").env("REDOCLY_SUPPRESS_UPDATE_NOTICE", "true");
        judge(lint.arg("lint").args(documents).current_dir(&folder.0));
    };
    let (ours, count) = (|| seconds(1, || documents.iter().for_each(check)), documents.len());
    // The first use builds the command.
    ours();
    let times = pairs(3, ours, || seconds(1, || documents.chunks(1).for_each(lint)));
    let what = format!("`check` on each of {count} Arazzo documents, beside `redocly lint`");
    report(&what, Unit::Seconds, &times);
    let times = pairs(5, ours, || seconds(1, || lint(&documents)));
    report("The same, beside one `redocly lint` of them all", Unit::Seconds, &times);
}

/// Copies the samples, each to where it finds its sources. The linter would fetch a source or a
/// reference that is not local, so no sample may have one.
fn samples(folder: &Scratch) -> Vec<PathBuf> {
    succeed(Command::new("cp").arg("-R").arg(shared(SAMPLES).join(".")).arg(&folder.0));
    let remote = r#"\$ref['"]?: *['"]?https?:"#;
    let found = Command::new("grep").args(["-rqE", remote]).arg(&folder.0).status().unwrap();
    assert_eq!(found.code(), Some(1), "a sample has a reference that is not local");
    let list = fs::read_to_string(folder.0.join("SOURCES.tsv")).unwrap();
    let place = |line: &str| {
        let fields: Vec<_> = line.split('\t').collect();
        let (root, name) = (folder.0.join(fields[0].replace('/', "+")), Path::new(fields[3]));
        let text = fs::read_to_string(root.join(name)).unwrap();
        let path = match fields[4] {
            "document" => root.join(name),
            _ => root.join(name.to_str().unwrap().replace('/', "-")),
        };
        fs::write(&path, &text).unwrap();
        let sources = text.split_once("sourceDescriptions").unwrap().1.split("workflowId").next();
        (!sources.unwrap().contains("://")).then_some(path)
    };
    list.lines().skip(1).filter_map(place).collect()
}

/// Many samples have mistakes, so either verdict will do.
fn judge(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{command:?}: {output:?}");
}
