//! Reads, checks and saves the files of a catalog.

use std::path::Path;

use agentbind_build::internal::load::Files;
use agentbind_build::internal::{Analysis, Options, analyze, write_if_changed};
use serde_json::Value;

use crate::failure::{Failure, Outcome};

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The tools of a catalog file, in any of its forms.
pub fn saved_tools(catalog: &Value) -> &[Value] {
    let places = ["/tools", "/result/tools", ""];
    let tools = places.iter().find_map(|pointer| catalog.pointer(pointer)?.as_array());
    tools.map_or(&[], Vec::as_slice)
}

/// Checks a folder without showing its diagnostics, which are `check`'s to report.
pub fn examine(folder: &Path, files: &Files, options: &Options) -> Analysis {
    analyze(&[folder.to_owned()], files, options)
}

pub fn save(path: &Path, text: &str) -> Outcome {
    let saved =
        std::fs::create_dir_all(folder_of(path)).and_then(|()| write_if_changed(path, text));
    saved.map(drop).map_err(|error| Failure::cannot("write", path, error))
}

/// Shows why a file does not parse.
pub fn unreadable(diagnostic: agentbind_build::Diagnostic) -> Failure {
    crate::output::diagnostics(&[diagnostic]);
    Failure::Reported
}
