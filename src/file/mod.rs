//! The bytes of an upload or a download.

pub(crate) mod kept;
pub(crate) mod stored;
pub(crate) mod target;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

use agentbind_core::exact::__support::{AsView, At, Object, Text, View, refuse};
use agentbind_core::exact::Exact;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserializer;
use serde_json::Value;

use self::stored::{Disk, Stored};
use self::target::Target;

/// The size up to which a file is not worth streaming.
pub(crate) const SMALL: u64 = 1 << 20;

/// Bytes to send or that were received, with a name and a media type if they have one. They are in
/// memory, on the disk or in a reader.
///
/// As JSON it is an object with `text`, or with `base64` if the bytes are not UTF-8, and with `name`
/// and `media_type`. A string is no file, in JSON or in Rust, since it may as well be the name of one:
/// choose between [`File::new`] and [`File::open`].
///
/// One that is not in memory has a `handle` in place of its bytes. That can be read back only in this
/// process, while the file, a clone or a [`Json`](crate::Json) with that handle lives. Such a file
/// equals only its clones.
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
    content: Content,
    name: Option<String>,
    media_type: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Content {
    /// Text stays text in a journal, so that a secret in it is found.
    Text(String),
    Binary(Binary),
    Stored(Arc<Stored>),
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Binary(Vec<u8>);

impl File {
    /// A file of these bytes.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let content = match String::from_utf8(bytes.into()) {
            Ok(text) => Content::Text(text),
            Err(error) => Content::Binary(Binary(error.into_bytes())),
        };
        Self { content, name: None, media_type: None }
    }

    pub(crate) fn of_stored(stored: Arc<Stored>) -> Self {
        Self { content: Content::Stored(stored), name: None, media_type: None }
    }

    /// Opens the file at `path`, and takes its name.
    ///
    /// One of more than 1 MiB is read only as it is sent, and a call fails if it has changed by then.
    /// A smaller one, and a pipe, is read at once.
    ///
    /// # Errors
    ///
    /// If it cannot be read. The error names the path.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let (path, label) = (path.as_ref(), format!("`{}`", path.as_ref().display()));
        let open = || {
            let (mut file, mut bytes) = (fs::File::open(path)?, Vec::new());
            match file.metadata().map(|it| it.is_file() && it.len() > SMALL)? {
                true => Ok(Self::of_stored(Stored::on_disk(Disk::new(file, label.clone(), None)?))),
                false => file.read_to_end(&mut bytes).map(|_| Self::new(bytes)),
            }
        };
        let file = open().map_err(|error| {
            io::Error::new(error.kind(), format!("cannot read {label}: {error}"))
        })?;
        let name = path.file_name().map(|name| name.to_string_lossy().into_owned());
        Ok(Self { name, ..file })
    }

    /// A file that is read from `reader` as it is sent. It and its clones can be sent only once, so a
    /// call that has begun to read it is neither retried nor redirected.
    ///
    /// With a `size` the request states its length, and fails if the reader gives another. Without
    /// one it is sent in chunks, which some servers refuse.
    #[cfg(feature = "rest")]
    pub fn from_reader(
        reader: impl tokio::io::AsyncRead + Send + 'static,
        size: Option<u64>,
    ) -> Self {
        let mut reader = Box::pin(reader);
        let read = move |context: &mut std::task::Context<'_>, buffer: &mut [u8]| {
            let mut buffer = tokio::io::ReadBuf::new(buffer);
            reader.as_mut().poll_read(context, &mut buffer).map_ok(|()| buffer.filled().len())
        };
        Self::of_stored(Stored::of_reader(Box::new(read), size))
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

    /// Its bytes. Those on the disk are read whole at the first call, and kept.
    ///
    /// # Errors
    ///
    /// If it is a reader, or the disk fails.
    pub fn try_bytes(&self) -> io::Result<&[u8]> {
        match &self.content {
            Content::Text(text) => Ok(text.as_bytes()),
            Content::Binary(binary) => Ok(&binary.0),
            Content::Stored(stored) => match stored.loaded.get() {
                Some(bytes) => Ok(bytes),
                None => stored.disk()?.read().map(|it| &**stored.loaded.get_or_init(|| it)),
            },
        }
    }

    /// Its bytes, for a file that is in memory.
    ///
    /// # Panics
    ///
    /// For any other file, where [`try_bytes`](Self::try_bytes) fails. No bytes would pass for an empty file.
    pub fn bytes(&self) -> &[u8] {
        self.try_bytes().unwrap_or_else(|error| {
            panic!("`File::bytes` has none to give, so call `try_bytes`: {error}")
        })
    }

    /// The same, without a copy of what is in memory.
    ///
    /// # Panics
    ///
    /// Where [`bytes`](Self::bytes) does.
    pub fn into_bytes(self) -> Vec<u8> {
        match self.content {
            Content::Text(text) => text.into_bytes(),
            Content::Binary(binary) => binary.0,
            Content::Stored(_) => self.bytes().to_vec(),
        }
    }

    /// How many bytes it has. `None` for a reader whose size was not stated.
    pub fn size(&self) -> Option<u64> {
        self.stored().map_or_else(|| Some(self.bytes().len() as u64), |it| it.size())
    }

    /// Writes it to `path`, whole or not at all, in place of any file there.
    ///
    /// # Errors
    ///
    /// If it is a reader, or cannot be read or written.
    pub fn save_to(&self, path: impl Into<PathBuf>) -> io::Result<()> {
        self.save(&Target::Path(path.into())).map(drop)
    }

    /// Writes it into `folder`, whole or not at all, and gives its path. The folder is made if it is missing.
    ///
    /// Its name is first made that of a plain, visible file, and gets a number if it is taken.
    ///
    /// # Errors
    ///
    /// If it is a reader, or cannot be read or written.
    pub fn save_in(&self, folder: impl Into<PathBuf>) -> io::Result<PathBuf> {
        self.save(&Target::Folder(folder.into()))
    }

    pub(crate) fn save(&self, target: &Target) -> io::Result<PathBuf> {
        match self.stored() {
            Some(stored) => target.save(Err(stored.disk()?), self.name()),
            None => target.save(Ok(self.bytes()), self.name()),
        }
    }

    pub(crate) fn stored(&self) -> Option<&Arc<Stored>> {
        if let Content::Stored(stored) = &self.content { Some(stored) } else { None }
    }

    pub(crate) fn sha256(&self) -> io::Result<[u8; 32]> {
        match self.stored() {
            Some(stored) => stored.disk()?.sha256(),
            None => Ok(hmac_sha256::Hash::hash(self.bytes())),
        }
    }

    /// Whether it is UTF-8 and not only ASCII. Of a file on the disk, only the start is looked at.
    pub(crate) fn needs_charset(&self) -> bool {
        match &self.content {
            Content::Text(text) => !text.is_ascii(),
            Content::Binary(_) => false,
            Content::Stored(stored) => {
                stored.disk().and_then(|it| it.chunk(0)).is_ok_and(|start| {
                    // The chunk may end within a character.
                    !start.is_ascii()
                        && str::from_utf8(&start).err().is_none_or(|it| it.error_len().is_none())
                })
            }
        }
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
        let file = match (take("text")?, take("base64")?, take("handle")?, parts.is_empty()) {
            (Some(text), None, None, true) => Self::new(text),
            (None, Some(encoded), None, true) => Self::new(
                STANDARD.decode(encoded).map_err(|_| "has a `base64` that is not Base64")?,
            ),
            (None, None, Some(handle), true) => Self::of_stored(
                Stored::find(&handle)
                    .ok_or("has the `handle` of no file that this process holds")?,
            ),
            _ => return Err(FORM),
        };
        Ok(Self { name, media_type, ..file })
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
            .field("size", &self.size())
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
            Content::Text(text) => visit("text", text),
            Content::Binary(binary) => visit("base64", binary),
            Content::Stored(stored) => visit("handle", &stored.handle),
        }
    }
}

impl Exact for File {
    fn view_of(value: &Self) -> View<'_> {
        View::Object(value)
    }

    fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
        Self::of(Value::read(source, at)?).map_err(|fault| refuse(at, fault))
    }
}

agentbind_core::__exact_serde!(File);
