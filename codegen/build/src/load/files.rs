//! Where text comes from: the disk, or an editor's unsaved buffers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use agentbind_schema::tidy;

use super::{Document, Location, MAX_BYTES, Source, decode};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::{limit, syntax};
use crate::shares::in_shares;

/// Reads files, and remembers which, so that a build script can watch them.
#[derive(Default)]
pub struct Files {
    overlays: BTreeMap<PathBuf, Source>,
    asked_for: Mutex<BTreeSet<PathBuf>>,
}

/// Why a file gave no text.
#[derive(Debug)]
pub enum ReadError {
    /// It is missing or cannot be opened. The place that refers to it is the one to report.
    Io(io::Error),
    /// It is too large, or is not text.
    Refused(Diagnostic),
}

impl ReadError {
    /// A diagnostic at the file itself.
    pub fn into_diagnostic(self, path: &Path) -> Diagnostic {
        match self {
            Self::Refused(diagnostic) => diagnostic,
            Self::Io(error) => {
                let message = match error.kind() {
                    io::ErrorKind::NotFound => format!("`{}` does not exist", path.display()),
                    _ => format!("cannot read `{}`: {error}", path.display()),
                };
                Diagnostic::new(&syntax::UNREADABLE, Location::path(path), message)
            }
        }
    }
}

impl Files {
    /// Gives a path this text, whatever the disk holds. The file need not exist there.
    pub fn overlay(&mut self, path: impl AsRef<Path>, text: impl Into<String>) {
        let path = tidy(path.as_ref());
        self.overlays.insert(path.clone(), Source::new(path, text));
    }

    /// Goes back to the disk for a path.
    pub fn remove_overlay(&mut self, path: &Path) {
        self.overlays.remove(&tidy(path));
    }

    /// The text of a file.
    #[doc(hidden)]
    pub fn text(&self, path: &Path) -> Result<Source, ReadError> {
        self.asked().insert(path.to_owned());
        match self.overlaid(path) {
            Some(source) if source.text().len() > MAX_BYTES => Err(too_large(path)),
            Some(source) => Ok(source.clone()),
            None => read(path),
        }
    }

    /// The value of a JSON or YAML file.
    #[doc(hidden)]
    pub fn document(&self, path: &Path) -> Result<Document, Diagnostic> {
        Document::parse(self.text(path).map_err(|error| error.into_diagnostic(path))?)
    }

    /// The values of many files, in their order.
    pub fn documents(&self, paths: &[&Path]) -> Vec<Result<Document, Diagnostic>> {
        let parse = |share: &[&Path]| Vec::from_iter(share.iter().map(|path| self.document(path)));
        in_shares(paths, &parse).into_iter().flatten().collect()
    }

    /// Every file that was asked for, whether or not it could be read.
    pub fn asked_for(&self) -> BTreeSet<PathBuf> {
        self.asked().clone()
    }

    fn asked(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.asked_for.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn overlaid(&self, path: &Path) -> Option<&Source> {
        if self.overlays.is_empty() { None } else { self.overlays.get(&tidy(path)) }
    }

    pub(super) fn overlays_under(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        let folder = tidy(folder);
        self.overlays.keys().map(PathBuf::as_path).filter(move |path| path.starts_with(&folder))
    }
}

fn read(path: &Path) -> Result<Source, ReadError> {
    // Opening a pipe or a device could block for ever.
    let metadata = fs::metadata(path).map_err(ReadError::Io)?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "it is a folder" } else { "it is not a regular file" };
        return Err(ReadError::Io(io::Error::other(what)));
    }
    if metadata.len() > MAX_BYTES as u64 {
        return Err(too_large(path));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(ReadError::Io)?;
    if bytes.len() > MAX_BYTES {
        return Err(too_large(path));
    }
    decode::decode(path, &bytes).map_err(ReadError::Refused)
}

fn too_large(path: &Path) -> ReadError {
    let message = format!("the file is larger than the limit of {} MiB", MAX_BYTES >> 20);
    ReadError::Refused(Diagnostic::new(&limit::FILE_SIZE, Location::path(path), message))
}
