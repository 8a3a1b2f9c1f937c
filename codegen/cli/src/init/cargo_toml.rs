//! Adding dependencies to a `Cargo.toml`, and leaving the rest of it as it is written.

use std::path::{Path, PathBuf};
use std::{fs, io};

use toml_edit::{Array, DocumentMut, InlineTable, Item, Value};

use super::origin::{Origin, VERSION};
use crate::failure::{Failure, Outcome};

pub struct CargoToml {
    path: PathBuf,
    /// The text on disk, if there is any.
    original: Option<String>,
    document: DocumentMut,
}

impl CargoToml {
    /// The folder's `Cargo.toml`, or a new one.
    pub fn open(folder: &Path) -> Outcome<Self> {
        let path = folder.join("Cargo.toml");
        let original = match fs::read_to_string(&path) {
            Ok(text) => Some(text),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(Failure::cannot("read", &path, error)),
        };
        let text = original.clone().unwrap_or_else(|| new_text(folder));
        let document: DocumentMut = text.parse().map_err(|e| Failure::cannot("read", &path, e))?;
        if !document.contains_key("package") {
            let cause = "it has no `[package]`; in a workspace, name a member's folder";
            return Err(Failure::cannot("add to", &path, cause));
        }
        Ok(Self { path, original, document })
    }

    pub fn is_new(&self) -> bool {
        self.original.is_none()
    }

    /// The build script's path, unless the package has turned it off.
    pub fn build_script(&self) -> Option<&str> {
        match self.document["package"].get("build") {
            Some(setting) if setting.as_bool() == Some(false) => None,
            setting => Some(setting.and_then(Item::as_str).unwrap_or("build.rs")),
        }
    }

    /// Returns whether either dependency was missing.
    pub fn add_agentbind(&mut self, origin: &Origin) -> Outcome<bool> {
        let runtime = with_features(origin.dependency(&[]), &["mcp", "rest"]);
        let generator = origin.dependency(&["codegen", "build"]);
        Ok(self.add("dependencies", "agentbind", runtime)?
            | self.add("build-dependencies", "agentbind-build", generator)?)
    }

    /// The generator is only for the test of the committed bindings, and the run time is without
    /// the feature that needs a part of it. A package must give a version for what it depends on.
    pub fn add_agentbind_to_library(&mut self, origin: &Origin) -> Outcome<bool> {
        let mut runtime = origin.dependency(&[]);
        runtime.insert("version", VERSION.into());
        runtime.insert("default-features", false.into());
        let generator = origin.dependency(&["codegen", "build"]);
        Ok(self.add("dependencies", "agentbind", with_features(runtime, &["mcp", "rest"]))?
            | self.add("dev-dependencies", "agentbind-build", generator)?)
    }

    pub fn add_tokio(&mut self) -> Outcome<bool> {
        let version = InlineTable::from_iter([("version", "1")]);
        self.add("dependencies", "tokio", with_features(version, &["macros", "rt"]))
    }

    fn add(&mut self, section: &str, name: &str, dependency: InlineTable) -> Outcome<bool> {
        let table = self.document.entry(section).or_insert_with(toml_edit::table);
        let table = table.as_table_like_mut().ok_or_else(|| {
            Failure::cannot("add to", &self.path, format!("`{section}` is not a table"))
        })?;
        let is_missing = !table.contains_key(name);
        if is_missing {
            table.insert(name, toml_edit::value(dependency));
        }
        Ok(is_missing)
    }

    /// The new text, with the line ends and the byte-order mark of the old.
    pub fn text(&self) -> String {
        let original = self.original.as_deref().unwrap_or("");
        let mut text = self.document.to_string();
        if original.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        if original.starts_with('\u{feff}') && !text.starts_with('\u{feff}') {
            text.insert(0, '\u{feff}');
        }
        text
    }
}

fn with_features(mut dependency: InlineTable, features: &[&str]) -> InlineTable {
    dependency.insert("features", Value::Array(Array::from_iter(features.iter().copied())));
    dependency
}

fn new_text(folder: &Path) -> String {
    let folder = folder.canonicalize().or_else(|_| std::path::absolute(folder)).unwrap_or_default();
    let name = package_name(&folder.file_name().unwrap_or_default().to_string_lossy());
    let mut text =
        format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n");
    if is_stray(&folder) {
        text += "\n# Not a member of the workspace above.\n[workspace]\n";
    }
    text
}

/// The folder's name, changed as far as Cargo needs.
fn package_name(folder: &str) -> String {
    let words = folder.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
    let taken =
        ["agentbind", "agentbind-build", "build", "deps", "examples", "incremental", "tokio"];
    if name.starts_with(char::is_alphabetic) && !taken.contains(&name.as_str()) {
        name
    } else {
        format!("app-{name}").trim_end_matches('-').to_owned()
    }
}

/// Whether the folder lies in a workspace that does not list it, where Cargo would not build it.
fn is_stray(folder: &Path) -> bool {
    let lists_it = folder.ancestors().skip(1).find_map(|top| {
        let manifest: DocumentMut =
            fs::read_to_string(top.join("Cargo.toml")).ok()?.parse().ok()?;
        let members = manifest.get("workspace")?.get("members").and_then(Item::as_array);
        Some(members.into_iter().flatten().filter_map(Value::as_str).any(|member| {
            let member = top.join(member);
            member.iter().count() == folder.iter().count()
                && member.iter().zip(folder).all(|(pattern, name)| {
                    let (pattern, name) = (pattern.to_string_lossy(), name.to_string_lossy());
                    match pattern.split_once('*') {
                        Some((head, tail)) => name.starts_with(head) && name.ends_with(tail),
                        None => pattern == name,
                    }
                })
        }))
    });
    lists_it == Some(false)
}
