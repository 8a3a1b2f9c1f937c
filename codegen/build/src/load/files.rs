//! Where text comes from: the files under a folder, on the disk or in an editor's unsaved buffers,
//! and their encodings.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use agentbind_schema::tidy;

use super::{Document, Kind, Location, MAX_BYTES, Source, Syntax};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::{limit, syntax};
use crate::parallel::in_shares;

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
    decode(path, &bytes).map_err(ReadError::Refused)
}

fn too_large(path: &Path) -> ReadError {
    let message = format!("the file is larger than the limit of {} MiB", MAX_BYTES >> 20);
    ReadError::Refused(Diagnostic::new(&limit::FILE_SIZE, Location::path(path), message))
}

fn decode(path: &Path, bytes: &[u8]) -> Result<Source, Diagnostic> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let source = Source::new(path, text);
    let (at, message) = if let Some(at) = source.text().find('\0') {
        let causes = "it is binary, or its encoding is UTF-32 or UTF-16 with no byte-order mark";
        (at, format!("the file holds a NUL byte: {causes}"))
    } else if is_malformed {
        let at = source.text().find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        (at, format!("the file's encoding is not valid {}", encoding.name()))
    } else {
        return Ok(source);
    };
    let refusal = Diagnostic::new(&syntax::ENCODING, source.at(at..at + 1), message);
    Err(refusal.with_help("save the file as UTF-8"))
}

/// What a walk found.
#[derive(Default)]
pub(super) struct FoundFiles {
    /// Sorted, so that nothing depends on the order in which the disk lists them.
    pub files: BTreeSet<PathBuf>,
    pub unreadable: Vec<(PathBuf, io::Error)>,
    links: BTreeSet<PathBuf>,
    visited: HashSet<PathBuf>,
}

impl FoundFiles {
    /// The files directly in a folder.
    pub fn shallow(folder: &Path, files: &Files) -> Self {
        let mut walk = Self::default();
        walk.list(folder);
        walk.files.extend(walk.links.iter().filter(|link| is_candidate(link)).cloned());
        walk.add_overlays(folder, files);
        walk.files.retain(|path| path.parent() == Some(folder));
        walk
    }

    /// The files at any depth. Links come last, so that a file is known by its own path.
    pub fn deep(root: &Path, files: &Files) -> Self {
        let mut walk = Self::default();
        let real_root = root.canonicalize().unwrap_or_default();
        walk.descend(root);
        while let Some(link) = walk.links.pop_first() {
            match link.canonicalize() {
                // A link to the root, or to a folder above it, is a loop.
                Ok(target) if real_root.starts_with(&target) => {}
                Ok(target) if target.is_dir() && is_skipped(&link) => {}
                Ok(target) if target.is_dir() => walk.descend(&link),
                Ok(target) if walk.repeats(&link, &target, root, &real_root) => {}
                _ if is_candidate(&link) => drop(walk.files.insert(link)),
                _ => {}
            }
        }
        walk.add_overlays(root, files);
        walk
    }

    fn descend(&mut self, start: &Path) {
        let mut pending = vec![start.to_owned()];
        while let Some(folder) = pending.pop() {
            if folder.canonicalize().is_ok_and(|real| !self.visited.insert(real)) {
                continue;
            }
            pending.extend(self.list(&folder));
        }
    }

    /// Notes the files and links of one folder, and returns its folders.
    fn list(&mut self, folder: &Path) -> Vec<PathBuf> {
        let opened = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let entries = fs::read_dir(opened).and_then(|all| all.collect::<io::Result<Vec<_>>>());
        let entries = entries.unwrap_or_else(|error| {
            self.unreadable.push((folder.to_owned(), error));
            Vec::new()
        });
        let mut folders = Vec::new();
        for entry in entries {
            let path = folder.join(entry.file_name());
            match entry.file_type() {
                Ok(kind) if kind.is_symlink() => drop(self.links.insert(path)),
                Ok(kind) if kind.is_dir() && Kind::of_path(&path).is_none() => {
                    folders.extend(Some(path).filter(|path| !is_skipped(path)));
                }
                _ if is_candidate(&path) => drop(self.files.insert(path)),
                _ => {}
            }
        }
        folders
    }

    /// Whether a link is a second name for a manifest that was found. A catalog counts again in
    /// another folder, since it serves the recipes beside it.
    fn repeats(&self, link: &Path, target: &Path, root: &Path, real_root: &Path) -> bool {
        let Ok(found) = target.strip_prefix(real_root).map(|inside| root.join(inside)) else {
            return false;
        };
        let kind = Kind::of_path(link);
        self.files.contains(&found)
            && (kind.is_none() || kind == Kind::of_path(&found))
            && (!kind.is_some_and(Kind::is_catalog) || found.parent() == link.parent())
    }

    fn add_overlays(&mut self, root: &Path, files: &Files) {
        for path in files.overlays_under(root) {
            let mut folders = path.ancestors().skip(1).take_while(|&folder| folder != root);
            if is_candidate(path) && !folders.any(is_skipped) {
                // Spelled as the walk would spell it, so that it is not read twice.
                self.files.insert(root.join(path.strip_prefix(tidy(root)).unwrap_or(path)));
            }
        }
    }
}

/// Hidden files are editors' locks and the like, such as `._a.recipes.json`.
fn is_candidate(path: &Path) -> bool {
    Syntax::of_path(path).is_some() && !path.file_name().is_some_and(is_hidden)
}

fn is_skipped(folder: &Path) -> bool {
    let Some(name) = folder.file_name() else { return false };
    match name.to_str() {
        Some(".pi") => false,
        Some("node_modules" | "__MACOSX") => true,
        // An agent's folder has the agent's name.
        Some("target") => !folder.parent().is_some_and(|parent| parent.ends_with("agents")),
        _ => is_hidden(name) || folder.join("CACHEDIR.TAG").exists(),
    }
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}
