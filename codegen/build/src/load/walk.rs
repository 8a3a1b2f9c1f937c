//! Finding the JSON and YAML files under a folder.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Files, Kind, Syntax, tidy};

/// What a walk found.
#[derive(Default)]
pub(super) struct Walk {
    /// Sorted, so that nothing depends on the order in which the disk lists them.
    pub files: BTreeSet<PathBuf>,
    pub unreadable: Vec<(PathBuf, io::Error)>,
    links: BTreeSet<PathBuf>,
    visited: HashSet<PathBuf>,
}

impl Walk {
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
