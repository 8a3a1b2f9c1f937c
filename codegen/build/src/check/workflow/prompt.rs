//! Prompt files: where they may be, and the variables that they may use.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{self, Path, PathBuf};

use agentbind_core::workflow::prompt::{Placeholder, placeholders, variable_names};

use super::checker::Checker;
use crate::check::Context;
use crate::diagnostic::codes::workflow as codes;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::{Location, ReadError, Source, tidy};

impl Checker<'_, '_> {
    /// The text of the prompt file that `at` names. It is empty if there is none to be had.
    pub(super) fn prompt(&mut self, file: &str, at: &str) -> String {
        if !self.cx.is_sound(self.document, at) {
            return String::new();
        }
        match self.read(file, at) {
            Ok(source) => {
                variables(self.cx, source.text(), |range| source.at(range));
                source.text().to_owned()
            }
            Err(diagnostic) => {
                self.cx.report(diagnostic);
                String::new()
            }
        }
    }

    fn read(&self, file: &str, at: &str) -> Result<Source, Diagnostic> {
        let (folder, name) = (self.document.folder(), quoted(file));
        let inside = within(folder, file).map_err(|how| {
            let message = format!("the prompt {name} is outside the workflow's folder");
            Diagnostic::new(&codes::PROMPT_OUTSIDE, self.document.at(at), message)
                .with_label(how)
                .with_help("move it into the folder of this file, or one below it")
        })?;
        self.cx.files.text(&folder.join(&inside)).map_err(|error| {
            let error = match error {
                ReadError::Refused(diagnostic) => return diagnostic,
                ReadError::Io(error) => error,
            };
            let message = match error.kind() {
                ErrorKind::NotFound => format!("the prompt {name} does not exist"),
                _ => format!("cannot read the prompt {name}: {error}"),
            };
            Diagnostic::new(&codes::MISSING_PROMPT, self.document.at(at), message)
                .with_help("the path starts at the folder of this file")
                .with_suggestion(file, neighbours(folder, file))
        })
    }
}

/// Reports the unknown variables of a prompt. `at` gives the place of some of its bytes.
pub(super) fn variables(cx: &mut Context<'_>, prompt: &str, at: impl Fn(Range<usize>) -> Location) {
    let known = variable_names();
    for Placeholder { name, range } in placeholders(prompt) {
        if !known.contains(&name) {
            let message = format!("there is no prompt variable {}", quoted(name));
            cx.report(
                Diagnostic::new(&codes::UNKNOWN_VARIABLE, at(range), message)
                    .with_help(format!("the variables are `{}`", known.join("`, `")))
                    .with_suggestion(name, known),
            );
        }
    }
}

/// The path of `file` from `folder`, with no `..`, or how it leaves that folder.
pub(super) fn within(folder: &Path, file: &str) -> Result<PathBuf, &'static str> {
    let folder = Path::new(".").join(folder);
    // An editor's folder may not be on disk yet.
    let real = folder.canonicalize().or_else(|_| path::absolute(&folder)).unwrap_or(folder);
    let real = tidy(&real);
    let path = tidy(&real.join(file));
    let inside = path.strip_prefix(&real).map_err(|_| "`..` leads out of it")?;
    if path.canonicalize().is_ok_and(|target| !target.starts_with(&real)) {
        return Err("a symbolic link leads out of it");
    }
    Ok(inside.to_owned())
}

/// The other files where `file` should be, spelled as it is.
fn neighbours(folder: &Path, file: &str) -> Vec<String> {
    let parent = &file[..file.rfind('/').map_or(0, |slash| slash + 1)];
    let entries = Path::new(".").join(folder).join(parent).read_dir().into_iter().flatten();
    let name = |entry: std::fs::DirEntry| entry.file_name().into_string().ok();
    let mut names: Vec<_> = entries.flatten().filter_map(name).collect();
    names.sort();
    // The folders that the paths share must not make two names look alike.
    let meant = crate::diagnostic::closest(&file[parent.len()..], names);
    meant.map(|name| format!("{parent}{name}")).into_iter().collect()
}
