//! Files that agentbind writes and later reads back.

use std::fs::{self, OpenOptions};
use std::io;
use std::path::Path;

use serde_json::{Map, Value};

/// A kind of JSON file that names itself and its version.
pub(crate) struct Format {
    pub name: &'static str,
    pub version: u64,
}

impl Format {
    /// The file's other fields, or `None` if there is no such file or it is empty.
    pub fn read(&self, path: &Path) -> Result<Option<Map<String, Value>>, String> {
        // Reading a pipe could block for ever.
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return Err("it is not a regular file".to_owned());
        }
        let bytes = match fs::read(path) {
            Ok(bytes) if !bytes.is_empty() => bytes,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.to_string()),
            _ => return Ok(None),
        };
        let document = serde_json::from_slice(&bytes)
            .map_err(|error| format!("it is not an {} file: {error}", self.name))?;
        self.open(document).map(Some)
    }

    /// The other fields of a document that names this format and version.
    pub fn open(&self, mut document: Map<String, Value>) -> Result<Map<String, Value>, String> {
        if document.shift_remove("format").is_none_or(|name| name != self.name) {
            return Err(format!("it is not an {} file", self.name));
        }
        match document.shift_remove("version").unwrap_or_default() {
            version if version == self.version => Ok(document),
            version => Err(format!(
                "it has version {version}, and this agentbind reads version {}",
                self.version
            )),
        }
    }

    /// Replaces the file. Only its owner can read it, since results are often private.
    pub fn write(&self, path: &Path, fields: &Map<String, Value>) -> Result<(), String> {
        let fields = serde_json::to_string_pretty(fields).map_err(|error| error.to_string())?;
        let (name, version, rest) = (self.name, self.version, &fields[1..]);
        let text = format!("{{\n  \"format\": \"{name}\",\n  \"version\": {version},{rest}\n");
        create_private(path)
            .and_then(|()| crate::atomic::write(path, text.as_bytes()))
            .map_err(|error| error.to_string())
    }
}

/// Creates an empty file for its owner alone, unless there is one. Replacing it keeps its mode.
fn create_private(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path).map(drop)
}
