//! A copy of the demo's manifests, to edit.

use std::fs;
use std::path::Path;

use crate::downstream::checkout;
use crate::sandbox::Sandbox;

impl Sandbox {
    /// Copies `generated/manifests` to `folder`.
    pub fn demo(&self, folder: &str) -> &Self {
        self.copy_tree(&checkout().join("generated/manifests"), folder);
        self
    }

    /// Copies a file or a folder to `to`.
    pub fn copy_tree(&self, from: &Path, to: &str) {
        let Ok(entries) = fs::read_dir(from) else {
            self.file(to, fs::read(from).unwrap());
            return;
        };
        for entry in entries.map(Result::unwrap) {
            self.copy_tree(&entry.path(), &format!("{to}/{}", entry.file_name().display()));
        }
    }

    /// Replaces the first occurrence of a text, which must be there.
    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(from), "no `{from}` in {name}");
        self.file(name, text.replacen(from, to, 1))
    }
}
