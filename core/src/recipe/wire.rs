//! How values are written in an HTTP request.

use crate::embed::as_object;

/// How an array or an object is written as text. The examples are of `[1, 2]` and `{ "a": 1 }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Style {
    /// `id=1%2C2`: joined with commas and then encoded, as JavaScript's `URLSearchParams` does.
    Joined,
    /// `id=1&id=2` and `a=1`, which is OpenAPI's default. A path and a header have commas.
    Repeated,
    /// `id=1,2` and `id=a,1`.
    Commas,
    /// `id=1%202`
    Spaces,
    /// `id=1%7C2`
    Pipes,
    /// `id=1%092`
    Tabs,
    /// `id[0]=1&id[1]=2` and `id[a]=1`, to any depth.
    Deep,
    /// `1,2` and `a=1`, in a path or a header.
    SimpleExploded,
    /// `.1,2` and `.a,1`, in a path.
    Label,
    /// `.1.2` and `.a=1`, in a path.
    LabelExploded,
    /// `;id=1,2` and `;id=a,1`, in a path.
    Matrix,
    /// `;id=1;id=2` and `;a=1`, in a path.
    MatrixExploded,
    /// The value as JSON.
    Json,
    /// A field of a form for each element, with an object as JSON.
    Parts,
}

#[doc(hidden)]
impl Style {
    /// What parts the elements of an array, so that none may hold it. `is_named` says whether the
    /// place has names, as a query has, under which each element could stand alone.
    pub fn delimiter(self, is_named: bool) -> Option<char> {
        match self {
            Self::Json | Self::Parts | Self::MatrixExploded => None,
            Self::Repeated | Self::Deep if is_named => None,
            Self::Spaces => Some(' '),
            Self::Pipes => Some('|'),
            Self::Tabs => Some('\t'),
            Self::LabelExploded => Some('.'),
            _ => Some(','),
        }
    }
}

/// How one parameter, or one field of a form, is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Writing {
    /// Its style.
    pub style: Style,
    /// Whether it may hold an object. One that the style has no place for is written as JSON.
    pub takes_objects: bool,
    /// Whether the characters that have a meaning in a URL are left as they are.
    pub keeps_reserved: bool,
    /// Whether it is a file, or a list of them.
    pub is_file: bool,
}

as_object!(Writing { style, takes_objects, keeps_reserved, is_file });

impl Default for Writing {
    fn default() -> Self {
        Self::of(Style::Joined)
    }
}

#[doc(hidden)]
impl Writing {
    pub const fn of(style: Style) -> Self {
        let takes_objects = matches!(style, Style::Deep | Style::Json | Style::Parts);
        Self { style, takes_objects, keeps_reserved: false, is_file: false }
    }

    pub const fn objects(self) -> Self {
        Self { takes_objects: true, ..self }
    }

    pub const fn reserved(self) -> Self {
        Self { keeps_reserved: true, ..self }
    }

    pub const fn file(self) -> Self {
        Self { is_file: true, ..self }
    }
}

/// The form of a request's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Payload {
    /// JSON.
    Json,
    /// `application/x-www-form-urlencoded`
    Form,
    /// A part for each field.
    Multipart,
    /// Text, or the bytes of a file, as they are.
    Raw,
}

/// A media type in lower case, without its parameters.
pub fn essence(media_type: &str) -> String {
    without_parameters(media_type).to_ascii_lowercase()
}

fn without_parameters(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

/// Whether a media type is JSON, or is built on it.
pub fn is_json(media_type: &str) -> bool {
    let last = without_parameters(media_type).rsplit(['/', '+']).next();
    last.is_some_and(|it| it.eq_ignore_ascii_case("json"))
}

/// Whether a media type is for text that is not JSON.
pub fn is_text(media_type: &str) -> bool {
    const ENDINGS: &str = "csv ecmascript graphql html javascript jsonl jwt ndjson php python \
        rtf ruby seq sql toml urlencoded xml yaml";
    let essence = essence(media_type);
    let ending = essence.rsplit(['/', '+', '-']).next().unwrap_or_default();
    !is_json(media_type)
        && (essence.starts_with("text/") || ENDINGS.split(' ').any(|it| it == ending))
}

/// Whether a header or a cookie can have this name.
pub fn is_header_name(name: &str) -> bool {
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    !name.is_empty() && name.bytes().all(is_token)
}

/// Whether a step may send this header unasked. Those that say where a request goes and where it
/// ends are the transport's.
pub fn can_be_added(header: &str) -> bool {
    const FRAMING: &str = "connection content-length host te trailer transfer-encoding upgrade";
    is_header_name(header) && !FRAMING.split(' ').any(|it| it.eq_ignore_ascii_case(header))
}
