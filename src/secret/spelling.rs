//! The encodings, such as JSON or URL escapes, in which a hidden secret can be put back.

use std::fmt::Write;

use agentbind_core::recipe::query::{self, Encoding};
use agentbind_core::words;
use serde_json::Value;

words! {
    /// How a secret was written where it was found. It says nothing of the secret itself.
    Spelling {
        /// As it is.
        Plain = "plain",
        /// As in a JSON string.
        Json = "json",
        /// As in a JSON string, with `\/` for a slash.
        JsonSlashes = "json_slashes",
        /// As in a JSON string that holds only ASCII.
        JsonAscii = "json_ascii",
        /// As in a query.
        Query = "query",
        /// As in a segment of a path.
        Segment = "segment",
        /// As in a path, whose slashes stay.
        Path = "path",
        /// As a JSON number.
        Number = "number",
        /// In some other way, so it cannot be put back.
        Other = "other",
        /// It is the whole of a secret parameter, of any type.
        Parameter = "parameter",
    }
}

impl Spelling {
    /// The spelling that makes `found` of `secret`.
    pub(super) fn of(found: &str, secret: &str) -> Self {
        use Spelling::*;
        let mut all = [Plain, Json, JsonSlashes, JsonAscii, Query, Segment, Path].into_iter();
        all.find(|it| it.write(secret).as_deref() == Some(found)).unwrap_or(Other)
    }

    pub(super) fn write(self, secret: &str) -> Option<String> {
        let json = || {
            let quoted = Value::from(secret).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        Some(match self {
            Self::Plain => secret.to_owned(),
            Self::Json => json(),
            Self::JsonSlashes => json().replace('/', "\\/"),
            Self::JsonAscii => json().encode_utf16().fold(String::new(), |mut text, unit| {
                match u8::try_from(unit).ok().filter(u8::is_ascii) {
                    Some(ascii) => text.push(ascii.into()),
                    None => write!(text, "\\u{unit:04x}").expect("a string takes any text"),
                }
                text
            }),
            Self::Query => query::encoded(secret, Encoding::Form),
            Self::Segment => query::encoded(secret, Encoding::Segment),
            Self::Path => query::encoded(secret, Encoding::Segment).replace("%2F", "/"),
            Self::Number | Self::Other | Self::Parameter => return None,
        })
    }
}
