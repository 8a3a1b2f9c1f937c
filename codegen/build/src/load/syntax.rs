//! Tells JSON from YAML.

use std::path::Path;

use crate::source::Source;

/// How a file is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// JSON, with comments and trailing commas.
    Json,
    /// YAML 1.2.
    Yaml,
}

impl Syntax {
    /// The syntax that a file's extension stands for.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" | "jsonc" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }

    /// The syntax by the file's extension, or else by its first character.
    pub fn of(source: &Source) -> Self {
        Self::of_path(source.path()).unwrap_or_else(|| {
            let is_json = source.text().trim_start().starts_with(['{', '[', '/']);
            if is_json { Self::Json } else { Self::Yaml }
        })
    }
}
