//! The bytes of an upload or a download.

use std::path::Path;
use std::{fmt, fs, io};

use agentbind_core::exact::__support::{AsView, At, Object, Text, View, refuse};
use agentbind_core::exact::Exact;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserializer;
use serde_json::Value;

/// Bytes to send or that were received, with a name and a media type if they have one.
///
/// As JSON it is an object with `text`, or with `base64` if the bytes are not UTF-8, and with `name`
/// and `media_type`. A string is no file, in JSON or in Rust, since it may as well be the name of one:
/// choose between [`File::new`] and [`File::open`].
///
/// ```
/// use agentbind::exact::File;
///
/// let notes = File::new("milk, eggs").with_name("notes.txt");
/// assert_eq!(notes.bytes(), b"milk, eggs");
/// ```
///
/// ```compile_fail,E0277
/// let report: agentbind::exact::File = "report.pdf".into();
/// ```
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct File {
    /// Text stays text in a journal, so that a secret in it is found.
    content: Result<String, Binary>,
    name: Option<String>,
    media_type: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Binary(Vec<u8>);

impl File {
    /// A file of these bytes.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let content = String::from_utf8(bytes.into()).map_err(|error| Binary(error.into_bytes()));
        Self { content, name: None, media_type: None }
    }

    /// Reads all of the file at `path`, and takes its name.
    ///
    /// # Errors
    ///
    /// If it cannot be read. The error names the path.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot read `{}`: {error}", path.display()))
        })?;
        let name = path.file_name().map(|name| name.to_string_lossy().into_owned());
        Ok(Self { name, ..Self::new(bytes) })
    }

    /// Gives it the name that a multipart body sends.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Gives it a media type. Without one, that follows from its name.
    #[must_use]
    pub fn with_media_type(self, media_type: impl Into<String>) -> Self {
        Self { media_type: Some(media_type.into()), ..self }
    }

    /// Its bytes.
    pub fn bytes(&self) -> &[u8] {
        self.content.as_ref().map_or_else(|binary| &binary.0[..], String::as_bytes)
    }

    /// Its bytes, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.content.map_or_else(|binary| binary.0, String::into_bytes)
    }

    /// Its name.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its media type.
    pub fn media_type(&self) -> Option<&str> {
        self.media_type.as_deref()
    }

    fn of(value: Value) -> Result<Self, &'static str> {
        const FORM: &str = "must be a file: an object with `text` or `base64`, and perhaps `name` and `media_type`";
        let Value::Object(mut parts) = value else { return Err(FORM) };
        let mut take = |key| match parts.remove(key) {
            Some(Value::String(text)) => Ok(Some(text)),
            other => other.map_or(Ok(None), |_| Err(FORM)),
        };
        let (name, media_type) = (take("name")?, take("media_type")?);
        let bytes = match (take("text")?, take("base64")?, parts.is_empty()) {
            (Some(text), None, true) => text.into_bytes(),
            (None, Some(encoded), true) => {
                STANDARD.decode(encoded).map_err(|_| "has a `base64` that is not Base64")?
            }
            _ => return Err(FORM),
        };
        Ok(Self { name, media_type, ..Self::new(bytes) })
    }
}

impl Default for File {
    fn default() -> Self {
        Self::new("")
    }
}

impl From<Vec<u8>> for File {
    fn from(bytes: Vec<u8>) -> Self {
        Self::new(bytes)
    }
}

impl From<&[u8]> for File {
    fn from(bytes: &[u8]) -> Self {
        Self::new(bytes)
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("File")
            .field("bytes", &self.bytes().len())
            .field("name", &self.name)
            .field("media_type", &self.media_type)
            .finish()
    }
}

impl Text for Binary {
    fn text(&self) -> String {
        STANDARD.encode(&self.0)
    }
}

impl AsView for Binary {
    fn view(&self) -> View<'_> {
        View::Text(self)
    }
}

impl Object for File {
    fn each<'a>(&'a self, visit: &mut dyn FnMut(&'a str, &'a dyn AsView)) {
        self.name.iter().for_each(|name| visit("name", name));
        self.media_type.iter().for_each(|media_type| visit("media_type", media_type));
        match &self.content {
            Ok(text) => visit("text", text),
            Err(binary) => visit("base64", binary),
        }
    }
}

impl AsView for File {
    fn view(&self) -> View<'_> {
        View::Object(self)
    }
}

impl Exact for File {
    fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
        Self::of(Value::read(source, at)?).map_err(|fault| refuse(at, fault))
    }
}

agentbind_core::__exact_serde!(File);
