//! Edits a `Cargo.toml`, and leaves the rest of it as it is written.

use std::path::{Path, PathBuf};
use std::{fs, io};

use agentbind_build::internal::write_if_changed;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Value};

use crate::failure::{Failure, Outcome};

pub struct CargoToml {
    pub path: PathBuf,
    /// The text on disk, if there is any.
    original: Option<String>,
    document: DocumentMut,
}

impl CargoToml {
    /// The `Cargo.toml` of the package in this folder, or a new one. The path is absolute.
    pub fn of_package(folder: &Path) -> Outcome<Self> {
        let package = Self::read(folder)?.unwrap_or_else(|| {
            let name = package_name(&folder.file_name().unwrap_or_default().to_string_lossy());
            let text =
                format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n");
            let document = text.parse().expect("the name is plain");
            Self { path: folder.join("Cargo.toml"), original: None, document }
        });
        if !package.document.contains_key("package") {
            let cause = "it has no `[package]`; in a workspace, name a member's folder";
            return Err(Failure::cannot("add to", &package.path, cause));
        }
        Ok(package)
    }

    fn read(folder: &Path) -> Outcome<Option<Self>> {
        let path = folder.join("Cargo.toml");
        let text = match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(Failure::cannot("read", &path, error)),
        };
        let document = text.parse().map_err(|error| Failure::cannot("read", &path, error))?;
        Ok(Some(Self { path, original: Some(text), document }))
    }

    /// The workspace above that Cargo would build this package in.
    pub fn workspace(&self) -> Outcome<Option<Self>> {
        let is_placed = self.document["package"].get("workspace").is_some();
        if is_placed || self.document.contains_key("workspace") {
            return Ok(None);
        }
        for top in self.folder().ancestors().skip(1) {
            let Some(above) = Self::read(top)? else { continue };
            let is_under = |key| above.listed(key).any(|it| self.folder().starts_with(it));
            if above.document.contains_key("workspace")
                && (!is_under("exclude") || is_under("members"))
            {
                return Ok(Some(above));
            }
        }
        Ok(None)
    }

    fn folder(&self) -> &Path {
        self.path.parent().expect("it is a file")
    }

    /// The paths under a key of `[workspace]`.
    fn listed(&self, key: &str) -> impl Iterator<Item = PathBuf> {
        let list = self.document.get("workspace").and_then(|it| it.get(key)?.as_array());
        list.into_iter().flatten().filter_map(Value::as_str).map(|it| self.folder().join(it))
    }

    /// Lists the package among this workspace's members, unless a pattern there takes it.
    pub fn add_member(&mut self, package: &Self) -> Outcome {
        let folder = package.folder();
        if self.listed("members").any(|pattern| matches(&pattern, folder)) {
            return Ok(());
        }
        let names = folder.iter().skip(self.folder().iter().count());
        let member = names.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/");
        let table = self.document["workspace"].as_table_like_mut();
        let members = table.and_then(|it| it.entry("members").or_insert(list()).as_array_mut());
        let wrong = || Failure::cannot("add to", &self.path, "`workspace.members` is not a list");
        push(members.ok_or_else(wrong)?, &member);
        Ok(())
    }

    /// Whether the members of this workspace can inherit the dependency.
    pub fn shares(&self, name: &str) -> bool {
        self.document["workspace"].get("dependencies").is_some_and(|it| it.get(name).is_some())
    }

    /// Whether it names no Rust edition, or one that is too old for the bindings.
    pub fn has_old_edition(&self) -> bool {
        let edition = self.document["package"].get("edition");
        edition.is_none_or(|it| it.as_str().is_some_and(|year| year < "2021"))
    }

    pub fn has(&self, section: &str, name: &str) -> bool {
        self.document.get(section).is_some_and(|it| it.get(name).is_some())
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

    /// Adds a dependency from `source` if it is missing, and then the features that it lacks.
    /// Returns whether that changed anything.
    pub fn depend(
        &mut self,
        section: &str,
        name: &str,
        source: InlineTable,
        features: &[&str],
    ) -> Outcome<bool> {
        let before = self.document.to_string();
        let wrong = |what| Failure::cannot("add to", &self.path, format!("`{section}{what}"));
        let table = self.document.entry(section).or_insert_with(toml_edit::table);
        let table = table.as_table_like_mut().ok_or_else(|| wrong("` is not a table".into()))?;
        let dependency = table.entry(name).or_insert(toml_edit::value(source));
        for &feature in features {
            let listed = dependency.get("features").and_then(Item::as_array);
            let covers = |it: &Value| it.as_str().is_some_and(|it| [feature, "full"].contains(&it));
            if !listed.is_some_and(|list| list.iter().any(covers)) {
                let list = features_of(dependency);
                push(
                    list.ok_or_else(|| wrong(format!(".{name}` has no list of features")))?,
                    feature,
                );
            }
        }
        Ok(self.document.to_string() != before)
    }

    /// Writes it with the line ends and the byte-order mark that it had. Returns whether it changed.
    pub fn save(&self) -> Outcome<bool> {
        let original = self.original.as_deref().unwrap_or("");
        if original.parse().is_ok_and(|it: DocumentMut| it.to_string() == self.document.to_string())
        {
            return Ok(false);
        }
        let mut text = self.document.to_string();
        if original.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        if original.starts_with('\u{feff}') && !text.starts_with('\u{feff}') {
            text.insert(0, '\u{feff}');
        }
        fs::create_dir_all(self.folder())
            .and_then(|()| write_if_changed(&self.path, &text))
            .map_err(|error| Failure::cannot("write", &self.path, error))?;
        Ok(true)
    }
}

fn list() -> Item {
    toml_edit::value(Array::new())
}

/// The list of a dependency's features. A bare version becomes a table to hold one.
fn features_of(dependency: &mut Item) -> Option<&mut Array> {
    if let Some(version) = dependency.as_value_mut().filter(|it| it.is_str()) {
        let decor = std::mem::take(version.decor_mut());
        *version = InlineTable::from_iter([("version", version.clone())]).into();
        *version.decor_mut() = decor;
    }
    if dependency.get("features").is_none() {
        dependency.as_table_like_mut()?.insert("features", list());
        dependency.as_inline_table_mut().into_iter().for_each(InlineTable::fmt);
    }
    dependency["features"].as_array_mut()
}

/// Appends to a list, on a line of its own if the last element has one.
fn push(list: &mut Array, text: &str) {
    let before = list.iter().last().and_then(|it| it.decor().prefix()?.as_str());
    let Some((_, indent)) = before.and_then(|it| it.rsplit_once('\n')) else {
        return list.push(text);
    };
    let indent = format!("\n{indent}");
    // What follows the last element, such as its comment, stays on that element's line.
    let last = list.iter_mut().last().expect("it has an indent").decor_mut();
    let mut after = last.suffix().and_then(|it| it.as_str()).unwrap_or("").to_owned();
    last.set_suffix("");
    after += list.trailing().as_str().unwrap_or("");
    let (comment, closing) = after.rsplit_once('\n').unwrap_or(("", &after));
    list.push_formatted(Value::from(text).decorated(comment.to_owned() + &indent, ""));
    list.set_trailing(format!("\n{closing}"));
}

/// Whether a path in which a name may hold one `*` stands for this folder.
fn matches(pattern: &Path, folder: &Path) -> bool {
    pattern.iter().count() == folder.iter().count()
        && pattern.iter().zip(folder).all(|(pattern, name)| {
            let (pattern, name) = (pattern.to_string_lossy(), name.to_string_lossy());
            match pattern.split_once('*') {
                Some((head, tail)) => name.starts_with(head) && name.ends_with(tail),
                None => pattern == name,
            }
        })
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
