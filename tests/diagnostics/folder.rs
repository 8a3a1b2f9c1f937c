//! Manifests for a test, in memory or on disk.

use std::fs;
use std::path::{Path, PathBuf};

use agentbind_build::Diagnostic;
use agentbind_build::internal::load::{Document, Files, Source};
use agentbind_build::internal::{Analysis, Options, analyze};
use tempfile::TempDir;

/// The diagnostics of a folder `m` that exists only in memory.
pub fn check(texts: &[(&str, &str)]) -> Vec<Diagnostic> {
    let mut files = Files::default();
    for (path, text) in texts {
        files.overlay(Path::new("m").join(path), *text);
    }
    analyze(&["m".into()], &files, &Options::default()).diagnostics
}

pub fn parse(name: &str, text: &str) -> Result<Document, Diagnostic> {
    Document::parse(Source::new(name, text))
}

pub fn codes(diagnostics: &[Diagnostic]) -> Vec<&str> {
    diagnostics.iter().map(Diagnostic::code).collect()
}

pub fn rendered(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n\n")).collect()
}

/// A folder on disk.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("agentbind").unwrap())
    }

    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn analyze(&self, name: &str) -> Analysis {
        analyze(&[self.path(name)], &Files::default(), &Options::default())
    }
}
