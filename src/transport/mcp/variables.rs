//! Fills in `${NAME}` in a host's `mcp.json`.

use std::env::{self, VarError};
use std::path::{MAIN_SEPARATOR_STR, Path};

use agentbind_core::credential::is_credential;

use crate::secret::Credential;

/// How many references may lie inside one another.
const MAX_DEPTH: usize = 16;

pub(super) struct Variables<'a> {
    pub workspace: &'a Path,
    /// Those that were read from the environment and may be credentials, wherever they went.
    pub used: Vec<Credential>,
}

impl<'a> Variables<'a> {
    pub fn new(workspace: &'a Path) -> Self {
        Self { workspace, used: Vec::new() }
    }

    /// A default may hold further references, but a variable's value is never searched for them.
    pub fn expand(&mut self, mut text: &str) -> Result<String, String> {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${") {
            expanded += before;
            if rest.split_once('}').is_some_and(|(start, _)| is_reference(start)) {
                let end = end_of_reference(rest)?;
                expanded += &self.value(&rest[..end])?;
                text = &rest[end + 1..];
            } else {
                expanded += "${";
                text = rest;
            }
        }
        Ok(expanded + text)
    }

    fn value(&mut self, reference: &str) -> Result<String, String> {
        let (name, default) =
            reference.split_once(":-").map_or((reference, None), |(name, it)| (name, Some(it)));
        let name = match name.strip_prefix("env:").unwrap_or(name) {
            "workspaceFolder" | "workspaceRoot" => return Ok(self.workspace.display().to_string()),
            "workspaceFolderBasename" => {
                return Ok(self.workspace.file_name().unwrap_or_default().display().to_string());
            }
            "pathSeparator" | "/" => return Ok(MAIN_SEPARATOR_STR.to_owned()),
            "userHome" => {
                let home = env::home_dir().ok_or("needs a home folder")?;
                return Ok(home.display().to_string());
            }
            name if name.contains(':') => {
                return Err(format!(
                    "has `${{{name}}}`, which only an editor can fill in; write `${{VAR}}` for an environment variable"
                ));
            }
            name => name,
        };
        match (env::var(name), default) {
            (Err(VarError::NotUnicode(_)), _) => {
                Err(format!("needs the variable `{name}`, which is not text"))
            }
            (Err(_), None) => Err(format!("needs the variable `{name}`, which is not set")),
            (Err(_), Some(default)) => self.expand(default),
            (Ok(value), Some(default)) if value.is_empty() => self.expand(default),
            (Ok(value), _) => {
                if is_credential(name, &value) {
                    self.used.push(Credential::secret(name, &value));
                }
                Ok(value)
            }
        }
    }
}

/// Where the brace is that closes the reference with which `text` starts.
fn end_of_reference(text: &str) -> Result<usize, String> {
    let mut depth = 1;
    for (at, brace) in text.match_indices(['{', '}']) {
        match brace {
            "}" if depth == 1 => return Ok(at),
            "}" => depth -= 1,
            _ => depth += usize::from(text[..at].ends_with('$')),
        }
        if depth > MAX_DEPTH {
            return Err(format!("has more than {MAX_DEPTH} variables inside one another"));
        }
    }
    Err("has a `${` that is not closed".to_owned())
}

/// Anything else is text, such as a part of a password or of a shell's script.
fn is_reference(reference: &str) -> bool {
    let name = reference.split(":-").next().unwrap_or_default().trim_start_matches("env:");
    name == "/"
        || ["input:", "command:", "config:"].iter().any(|kind| name.starts_with(kind))
        || name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
