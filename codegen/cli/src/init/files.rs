//! Writes the files of a crate, and leaves alone those that it has.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crate::failure::{Failure, Outcome};
use crate::output;

/// Writes a file, unless there is one.
pub fn create(path: &Path, text: &str) -> Outcome {
    if path.symlink_metadata().is_err() {
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
            .map_err(|error| Failure::cannot("create", path, error))?;
        output::status("Created", &path.to_string_lossy());
    }
    Ok(())
}

pub fn mentions(file: &Path, word: &str) -> bool {
    fs::read_to_string(file).is_ok_and(|text| text.contains(word))
}
