//! Files that agentbind writes and later reads back.

use std::path::Path;
use std::{fs, io};

use agentbind_core::remove_key;
use serde::de::{Error as _, IgnoredAny};
use serde_json::{Map, Value};

use crate::json::is_too_deep;

/// How many levels a file may have beyond those that serde_json reads.
const OUTER_LEVELS: usize = 32;

/// A kind of JSON file that names itself and its version.
pub(crate) struct Format {
    pub name: &'static str,
    pub version: u64,
}

impl Format {
    /// The file's other fields, or `None` if there is no such file or it is empty.
    pub fn read(&self, path: &Path) -> Result<Option<Map<String, Value>>, String> {
        read(path)?.map(|bytes| Ok(self.parse(&bytes)?.1)).transpose()
    }

    /// The version and the other fields of a file in this format.
    pub fn parse(&self, bytes: &[u8]) -> Result<(u64, Map<String, Value>), String> {
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let document =
            parse(json).map_err(|error| format!("it is not an {} file: {error}", self.name))?;
        let version = document.get("version").and_then(Value::as_u64).unwrap_or_default();
        Ok((version, self.open(document)?))
    }

    /// The other fields of a document that names this format, in this version or an earlier one.
    pub fn open(&self, mut document: Map<String, Value>) -> Result<Map<String, Value>, String> {
        if remove_key(&mut document, "format").is_none_or(|name| name != self.name) {
            return Err(format!("it is not an {} file", self.name));
        }
        match remove_key(&mut document, "version").unwrap_or_default() {
            version if (1..=self.version).any(|known| version == known) => Ok(document),
            version => Err(format!(
                "it has version {version}, and this agentbind reads none later than version {}",
                self.version
            )),
        }
    }

    /// Replaces the file. Only its owner can read it, since results are often private.
    pub fn write(&self, path: &Path, fields: &Map<String, Value>) -> Result<(), String> {
        let fields = serde_json::to_string_pretty(fields).map_err(|error| error.to_string())?;
        let (name, version, rest) = (self.name, self.version, &fields[1..]);
        let text = format!("{{\n  \"format\": \"{name}\",\n  \"version\": {version},{rest}\n");
        agentbind_core::atomic::write_private(path, text.as_bytes())
            .map_err(|error| error.to_string())
    }
}

/// The bytes of a file, or `None` if there is no such file or it is empty.
pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>, String> {
    check_regular(path)?;
    match fs::read(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.to_string()),
        read => Ok(read.ok().filter(|bytes| !bytes.is_empty())),
    }
}

/// Opening a pipe could block for ever.
pub(crate) fn check_regular(path: &Path) -> Result<(), String> {
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => Err("it is not a regular file".to_owned()),
        _ => Ok(()),
    }
}

/// A result may be as deep as serde_json reads, and lies some levels down in the file.
pub(crate) fn parse(mut json: &[u8]) -> serde_json::Result<Map<String, Value>> {
    match serde_json::from_slice(json) {
        Err(error) if is_too_deep(&error) => {
            // This checks the syntax, at any depth.
            serde_json::from_slice::<IgnoredAny>(json)?;
            match take_value(&mut json, OUTER_LEVELS)? {
                Value::Object(fields) => Ok(fields),
                _ => Err(error),
            }
        }
        parsed => parsed,
    }
}

/// Takes the next value off sound JSON. serde_json is given only what lies below `levels`.
fn take_value(json: &mut &[u8], levels: usize) -> serde_json::Result<Value> {
    if levels > 0 && take_mark(json, b'[') {
        let mut items = Vec::new();
        while !take_mark(json, b']') {
            items.push(take_value(json, levels - 1)?);
            take_mark(json, b',');
        }
        Ok(items.into())
    } else if levels > 0 && take_mark(json, b'{') {
        let mut fields = Map::new();
        while !take_mark(json, b'}') {
            let key = serde_json::from_value(take_value(json, 0)?)?;
            take_mark(json, b':');
            fields.insert(key, take_value(json, levels - 1)?);
            take_mark(json, b',');
        }
        Ok(fields.into())
    } else {
        let mut values = serde_json::Deserializer::from_slice(json).into_iter();
        let value = values.next().ok_or_else(|| serde_json::Error::custom("it ends early"))?;
        *json = &json[values.byte_offset()..];
        value
    }
}

fn take_mark(json: &mut &[u8], mark: u8) -> bool {
    json.trim_ascii_start().strip_prefix(&[mark]).map(|rest| *json = rest).is_some()
}
