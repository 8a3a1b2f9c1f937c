//! A kind of problem, with its severity, and the text and the examples that `agentbind explain`
//! shows.

use std::fmt;

/// A kind of problem.
#[derive(Debug)]
pub struct Code {
    /// `<area>/<name>`.
    pub id: &'static str,
    /// Whether it stops the build.
    pub severity: Severity,
    /// One line, in lower case and with no full stop.
    pub summary: &'static str,
    /// A paragraph of Markdown: why it is a problem, and what to do.
    pub explanation: &'static str,
    /// The right example: the paths and texts of a folder that has no diagnostic.
    pub right: &'static [(&'static str, &'static str)],
    /// The wrong example: edits to that folder that give this diagnostic and no other.
    pub wrong: &'static [Edit],
}

/// A change to the folder of an example.
#[derive(Debug)]
pub enum Edit {
    /// In a file, replaces the first occurrence of a text: `(path, right, wrong)`.
    Replace(&'static str, &'static str, &'static str),
    /// As `Replace`, with the wrong text repeated: `(path, right, wrong, times)`.
    Repeat(&'static str, &'static str, &'static str, usize),
    /// Adds a file: `(path, text)`.
    Add(&'static str, &'static str),
    /// Removes a file.
    Remove(&'static str),
}

impl Code {
    /// The paths and texts of the wrong example.
    pub fn wrong_files(&self) -> Vec<(&'static str, String)> {
        let mut files: Vec<_> =
            self.right.iter().map(|&(path, text)| (path, text.to_owned())).collect();
        for edit in self.wrong {
            match *edit {
                Edit::Replace(path, right, wrong) => replace(&mut files, path, right, wrong),
                Edit::Repeat(path, right, wrong, times) => {
                    replace(&mut files, path, right, &wrong.repeat(times));
                }
                Edit::Add(path, text) => files.push((path, text.to_owned())),
                Edit::Remove(path) => files.retain(|file| file.0 != path),
            }
        }
        files
    }
}

fn replace(files: &mut [(&str, String)], path: &str, right: &str, wrong: &str) {
    if let Some((_, text)) = files.iter_mut().find(|file| file.0 == path) {
        *text = text.replacen(right, wrong, 1);
    }
}

/// Whether a problem stops the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// No bindings are generated.
    Error,
    /// Bindings are generated, but something is unchecked or likely to be a mistake.
    Warning,
    /// It is only counted, unless its code is denied.
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}
