//! The body of a request: JSON, a form, its parts, or bytes.

use agentbind_core::plan::ToolInfo;
use agentbind_core::recipe::query::Encoding;
use agentbind_core::recipe::wire::is_json;
use agentbind_core::recipe::{Payload, Style, Writing};

use super::style::{Pair, Writer};
use crate::exact::{self, File};
use crate::json::{Json, Shape};
use crate::transport::Error;

#[derive(Default)]
pub(crate) enum Body {
    #[default]
    None,
    Json(Json),
    Form(Vec<Pair>),
    Multipart(Vec<Part>),
    Raw(File),
}

/// One part of a multipart body.
pub(crate) struct Part {
    pub name: String,
    pub content: File,
    pub is_file: bool,
    /// The media types that the document allows.
    pub media_types: Option<String>,
}

/// The name of an argument, its name in the body, and its value.
type Field<'a> = (&'a str, &'a str, &'a Json);

impl Body {
    /// The content of all its parts, or of itself if it is bytes.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        let (parts, whole) = match self {
            Self::Multipart(parts) => (&parts[..], None),
            Self::Raw(file) => (&[][..], Some(file)),
            _ => (&[][..], None),
        };
        parts.iter().map(|it| &it.content).chain(whole)
    }

    /// The body that one argument is.
    pub fn whole(tool: &ToolInfo, name: &str, value: &Json) -> Result<Self, Error> {
        let writer = writer(name, Writing::of(Style::Parts), Encoding::None);
        match (tool.wire.payload, value.text()) {
            (Payload::Json, _) => Ok(Self::Json(value.clone())),
            _ if value.is_null() => Err(writer.refusal("is `null`, which only JSON can carry")),
            (Payload::Raw, Some(text)) if !tool.wire.writing_of(name).is_file => {
                Ok(Self::Raw(File::new(&*text)))
            }
            (Payload::Raw, _) => file(&writer, value).map(Self::Raw),
            _ if value.is_object() => {
                let fields = in_order(tool, value);
                let fields = fields.iter().map(|(key, value)| (name, key.as_str(), value));
                Self::of_fields(tool, fields.collect())
            }
            _ => Err(writer.refusal("must be an object, since it is sent as a form")),
        }
    }

    pub fn of_fields(tool: &ToolInfo, fields: Vec<Field<'_>>) -> Result<Self, Error> {
        if !matches!(tool.wire.payload, Payload::Form | Payload::Multipart) {
            return Ok(Self::Json(Json::object(
                fields.into_iter().map(|(_, key, value)| (key, value.clone())),
            )));
        }
        let (mut pairs, mut parts) = (Vec::new(), Vec::new());
        for (name, key, value) in fields {
            let (writing, media_types) = form_field(tool, key);
            if style_hides(writing.style, value) {
                return Err(writer(name, writing, Encoding::None).refusal(
                    "has a `null`, or an empty array or object, which a form cannot carry",
                ));
            }
            if tool.wire.payload == Payload::Multipart {
                parts.extend(Part::all(
                    &writer(name, writing, Encoding::None),
                    key,
                    value,
                    media_types,
                )?);
            } else {
                let encoding =
                    if writing.keeps_reserved { Encoding::ReservedInQuery } else { Encoding::Form };
                pairs.extend(writer(name, writing, encoding).pairs(key, value)?);
            }
        }
        Ok(if tool.wire.payload == Payload::Form {
            Self::Form(pairs)
        } else {
            Self::Multipart(parts)
        })
    }
}

impl Part {
    fn all(
        writer: &Writer<'_>,
        key: &str,
        value: &Json,
        media_types: Option<&str>,
    ) -> Result<Vec<Self>, Error> {
        let part = |name: &str, content: File, is_file, media_types: Option<&str>| {
            let names = [name, content.name().unwrap_or_default()];
            if name.contains('"') || names.concat().contains(char::is_control) {
                return Err(writer.refusal("has a name that a part cannot have"));
            }
            let media_types = media_types.map(str::to_owned);
            Ok(Self { name: name.to_owned(), content, is_file, media_types })
        };
        if writer.writing.style != Style::Parts {
            let pairs = writer.pairs(key, value)?.into_iter();
            return pairs.map(|(name, text)| part(&name, File::new(text), false, None)).collect();
        }
        let elements = value.elements().unwrap_or_else(|| vec![value.clone()]);
        let element = |value: &Json| match value.shape() {
            _ if writer.writing.is_file => part(key, file(writer, value)?, true, media_types),
            _ if media_types.is_some_and(is_json) => {
                part(key, File::new(value.to_string()), false, media_types)
            }
            Shape::Array(_) | Shape::Object(_) => {
                part(key, File::new(value.to_string()), false, Some("application/json"))
            }
            _ => part(key, File::new(writer.text(key, value)?), false, media_types),
        };
        elements.iter().map(element).collect()
    }
}

/// The entries of an object in the catalog's order, since a `Value` may have lost that.
pub(super) fn in_order(tool: &ToolInfo, object: &Json) -> Vec<(String, Json)> {
    let mut entries: Vec<_> = object.fields().into_iter().flatten().collect();
    entries.sort_by_key(|(name, _)| tool.rank(name));
    entries
}

/// How a field of a form is written, and the media types that it may have.
fn form_field<'a>(tool: &'a ToolInfo, key: &str) -> (Writing, Option<&'a str>) {
    let own = tool.wire.fields.iter().find(|(it, ..)| *it == key);
    own.map_or((Writing::of(Style::Parts), None), |it| (it.1, it.2.as_deref()))
}

/// Whether the body would not show all of this field, or with no `key` all of this whole body.
pub(super) fn hides(tool: &ToolInfo, key: Option<&str>, value: &Json) -> bool {
    match (tool.wire.payload, key, value.fields()) {
        (Payload::Json, ..) => false,
        (Payload::Raw, ..) => value.is_null(),
        (_, Some(key), _) => style_hides(form_field(tool, key).0.style, value),
        (_, None, Some(all)) => all.iter().any(|(key, it)| hides(tool, Some(key), it)),
        (_, None, _) => value.is_null(),
    }
}

/// Whether text in this style would show nothing for the value, or for some part of it.
pub(super) fn style_hides(style: Style, value: &Json) -> bool {
    match (style, value.shape()) {
        (_, Shape::Null) => true,
        // These are written as JSON.
        (Style::Json, _) | (Style::Parts, Shape::Object(_)) => false,
        (Style::Parts, Shape::Array(items)) => items.is_empty() || items.iter().any(Json::is_null),
        (_, Shape::Array(items)) => {
            items.is_empty() || items.iter().any(|it| style_hides(style, it))
        }
        (_, Shape::Object(all)) => all.is_empty() || all.values().any(|it| style_hides(style, it)),
        _ => false,
    }
}

fn writer(name: &str, writing: Writing, encoding: Encoding) -> Writer<'_> {
    Writer { part: "body", name, writing, encoding }
}

fn file(writer: &Writer<'_>, value: &Json) -> Result<File, Error> {
    let file: File =
        exact::from_str(value.as_str()).map_err(|error| writer.refusal(&error.message()))?;
    let is_media_type =
        |it: &str| it.contains('/') && it.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    match file.media_type() {
        Some(media_type) if !is_media_type(media_type) => {
            Err(writer.refusal("has a `media_type` that is none"))
        }
        _ => Ok(file),
    }
}
