//! `agentbind explain`. It prints Markdown, and with `--all` the manual's page of diagnostics.

use std::path::Path;

use agentbind_build::internal::diagnostic::{Code, codes, printable};

use crate::failure::{Failure, Outcome};
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// A code, such as `recipe/unknown-field`. Without one, all are listed
    code: Option<String>,

    /// Describe every code
    #[arg(long, conflicts_with = "code")]
    all: bool,
}

/// The unchanged lines that an example shows on each side of the change.
const CONTEXT: usize = 2;
const MOST_LINES: usize = 24;
const WIDTH: usize = 100;

pub fn run(arguments: Arguments) -> Outcome {
    output::print(&match arguments.code {
        Some(id) => {
            // As it is copied from a message: `error[recipe/cycle]`.
            let id = id.rsplit('[').next().unwrap_or(&id).trim_end_matches([']', ':']);
            section(codes::find(id).map_err(Failure::usage)?)
        }
        None if arguments.all => page(),
        None => codes::all().map(|code| format!("{:<34}{}\n", code.id, code.summary)).collect(),
    })
}

fn page() -> String {
    let mut page = include_str!("explain.md").to_owned();
    page += "\n| Code | Severity | Meaning |\n|---|---|---|\n";
    for Code { id, severity, summary, .. } in codes::all() {
        page += &format!("| [`{id}`](#{}) | {severity} | {summary} |\n", id.replace('/', ""));
    }
    codes::all().fold(page, |page, code| page + "\n" + &section(code))
}

fn section(code: &Code) -> String {
    let wrong = code.wrong_files();
    let wrong: Vec<_> = wrong.iter().map(|(path, text)| (*path, text.as_str())).collect();
    format!(
        "## {}\n\n{}\n\n{}\n{}{}",
        code.id,
        wrapped(&format!("This {} means that {}.", code.severity, code.summary)),
        wrapped(code.explanation),
        example("Wrong", &wrong, code.right),
        example("Right", code.right, &wrong),
    )
}

/// What sets one folder apart from the other.
fn example(heading: &str, files: &[(&str, &str)], other: &[(&str, &str)]) -> String {
    let mut shown = String::new();
    for &(path, text) in files {
        let counterpart = other.iter().find(|file| file.0 == path).map(|file| file.1);
        if counterpart != Some(text) {
            let language = Path::new(path).extension().unwrap_or_default().display();
            let lines = excerpt(text, counterpart.unwrap_or(""));
            shown += &format!("\n{heading}, in `{path}`:\n\n```{language}\n{lines}```\n");
        }
    }
    for (path, _) in other.iter().filter(|(path, _)| files.iter().all(|file| file.0 != *path)) {
        shown += &format!("\n{heading}: there is no `{path}`.\n");
    }
    shown
}

/// The lines of `text` that `other` lacks, with a few around them.
fn excerpt(text: &str, other: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    let head = text.lines().zip(other.lines()).take_while(|(a, b)| a == b).count();
    let tail = lines[head..].iter().rev().zip(other.lines().rev()).take_while(|(a, b)| *a == b);
    let end = (lines.len() - tail.count() + CONTEXT).min(lines.len());
    let mut lines = lines[head.saturating_sub(CONTEXT)..end].to_vec();
    let whole = lines.len();
    if whole > MOST_LINES {
        lines.dedup();
        lines.truncate(MOST_LINES);
    }
    let mut shown: String = lines.iter().map(|line| printable(line) + "\n").collect();
    if lines.len() < whole {
        shown += &format!("... and {} more lines\n", whole - lines.len());
    }
    shown
}

fn wrapped(paragraph: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}
