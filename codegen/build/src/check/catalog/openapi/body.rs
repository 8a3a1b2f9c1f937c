//! The body that an operation declares: which of its media types is sent, and in what form.

use agentbind_core::recipe::wire::{essence, is_json, is_text};
use agentbind_core::recipe::{Payload, Style, Writing};
use agentbind_core::schema::Node;

use super::description::{Description, Unusable, left_out};
use super::media_type::{self, MediaEntry, is_concrete, is_valid};
use super::parameter::Parameter;
use super::style;
use crate::check::Context;
use crate::check::catalog::body_choice::BodyChoice;
use crate::check::catalog::located::Located;
use crate::diagnostic::quoted;
use crate::load::Location;
use crate::model::{Kinds, Outline, RequestPart, Wire};

const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

/// A body as it is declared.
pub struct Declared<'a> {
    pub at: Location,
    pub required: bool,
    pub description: Option<String>,
    pub offers: Vec<MediaEntry<'a>>,
    /// Swagger's `formData`, in place of a schema.
    pub fields: Vec<Parameter<'a>>,
}

impl Declared<'_> {
    /// Those in which it can be sent. Swagger's `formData` is a form whatever else is listed.
    pub fn media_types(&self) -> Vec<String> {
        let is_form = |it: &str| it == FORM || it.starts_with("multipart/");
        let all = self.offers.iter().map(|it| it.media_type.to_owned());
        let all: Vec<_> =
            all.filter(|it| self.fields.is_empty() || is_form(&essence(it))).collect();
        if all.is_empty() && !self.fields.is_empty() { vec![FORM.to_owned()] } else { all }
    }
}

/// A body as it is sent.
pub struct Body<'a> {
    pub declared: Declared<'a>,
    pub offer: MediaEntry<'a>,
    /// With [`Payload::Raw`], a list of them.
    pub media_type: String,
    pub payload: Payload,
    /// Whether it is a file, and not text.
    pub is_file: bool,
}

impl<'a> Description<'a> {
    /// The `requestBody` of an operation, or what Swagger has for it among the `parameters`.
    pub fn body(
        &self,
        cx: &mut Context<'_>,
        operation: &Located<'a>,
        parameters: &mut Vec<Parameter<'a>>,
    ) -> Result<Option<Declared<'a>>, Unusable> {
        let mut fields: Vec<_> =
            parameters.extract_if(.., |it| it.part >= RequestPart::Field).collect();
        if !fields.is_empty() {
            let required = fields.iter().any(|field| field.required);
            let whole = fields
                .iter()
                .rposition(|it| it.part == RequestPart::Body)
                .map(|at| fields.remove(at));
            fields.retain(|_| whole.is_none());
            let (description, schema) =
                whole.map(|it| (it.description, it.schema)).unwrap_or_default();
            let offers = self.swagger_offers(operation, "consumes", schema);
            return Ok(Some(Declared {
                at: operation.at_key(),
                required,
                description,
                offers,
                fields,
            }));
        }
        let Some(entry) = operation.get("requestBody") else { return Ok(None) };
        let entry = self.follow(cx, entry)?;
        entry.need(cx, "content").ok_or(Unusable::Faulty)?;
        let (required, description) =
            (entry.flag(cx, "required").unwrap_or(false), entry.text(cx, "description"));
        let offers = self.offers(cx, &entry)?;
        Ok(Some(Declared { at: entry.at_key(), required, description, offers, fields }))
    }

    /// JSON is sent before a form, and a form before text or bytes. A file needs a multipart body.
    pub fn choose(&self, declared: Declared<'a>, choice: &BodyChoice) -> Option<Body<'a>> {
        let offers = &declared.offers;
        let of_type =
            |fits: fn(&str) -> bool| offers.iter().find(|it| fits(&essence(it.media_type)));
        let (form, parts) = (of_type(|it| it == FORM), of_type(|it| it.ends_with("/form-data")));
        let parts = parts.or_else(|| of_type(|it| it.starts_with("multipart/")));
        let schema = |offer: &MediaEntry| self.schema(offer.schema.as_ref());
        let is_object = |offer: &&MediaEntry| {
            schema(offer).is_none_or(|it| Outline::of(&it).kinds().meets(Kinds::OBJECT))
        };
        let (form, parts) = (form.filter(is_object), parts.filter(is_object));
        let has_file = |entry: Option<&Located>| self.schema(entry).is_some_and(|it| it.has_file());
        let is_binary = |offer: &&MediaEntry| schema(offer).is_some_and(|it| it.is_binary());
        let json = media_type::json(offers).filter(|it| !is_binary(it));
        // An `inputSchema` that names no file describes the JSON that is offered beside the upload.
        let is_upload = |parts: &&MediaEntry| match (&choice.arguments, schema(parts), json) {
            (Some(arguments), Some(schema), Some(_)) => {
                let outline = Outline::of(&schema);
                let is_file = |it: &str| {
                    outline.fields().contains(&it) && outline.field_schema(it).has_file()
                };
                arguments.iter().any(|it| it == "body" || is_file(it))
            }
            _ => true,
        };

        let (offer, payload) = if !declared.fields.is_empty() {
            let needs_parts = declared.fields.iter().any(|it| has_file(it.schema.as_ref()));
            let is_parts = needs_parts || form.is_none() && parts.is_some();
            (offers.first()?, if is_parts { Payload::Multipart } else { Payload::Form })
        } else if let Some(parts) = parts.filter(|it| has_file(it.schema.as_ref()) && is_upload(it))
        {
            (parts, Payload::Multipart)
        } else {
            let unnamed = offers.iter().find(|it| !is_valid(it.media_type));
            let ranked =
                [(json, Payload::Json), (form, Payload::Form), (parts, Payload::Multipart)];
            let raw = offers.iter().find(|it| is_valid(it.media_type));
            let ranked = ranked.into_iter().chain([(raw, Payload::Raw), (unnamed, Payload::Json)]);
            ranked.into_iter().find_map(|(offer, payload)| Some((offer?, payload)))?
        };
        let own = Some(offer.media_type).filter(|it| is_concrete(it));
        let is_file = payload == Payload::Raw && (is_binary(&offer) || !is_text(offer.media_type));
        let media_type = match payload {
            Payload::Form => FORM.to_owned(),
            Payload::Multipart => {
                let own = own.map(essence).filter(|it| it.starts_with("multipart/"));
                own.unwrap_or_else(|| MULTIPART.to_owned())
            }
            Payload::Raw if is_file => {
                let all = offers
                    .iter()
                    .map(|it| it.media_type)
                    .filter(|it| is_valid(it) && !it.contains(','));
                all.collect::<Vec<_>>().join(", ")
            }
            Payload::Raw => own.unwrap_or("text/plain").to_owned(),
            _ => own.unwrap_or(Wire::JSON).to_owned(),
        };
        Some(Body { offer: offer.clone(), declared, media_type, payload, is_file })
    }
}

impl Body<'_> {
    /// How a field of a form is written, and its media types, if that is not the usual way.
    pub fn field(
        &self,
        cx: &mut Context<'_>,
        api: &Description<'_>,
        (name, schema): (&str, &Node),
    ) -> Option<(String, Writing, Option<String>)> {
        let usual = Writing::of(Style::Parts);
        let encoding = self.offer.encoding.as_ref().and_then(|all| all.get(name));
        let has_style = |it: &&Located| {
            ["style", "explode", "allowReserved"].iter().any(|key| it.get(key).is_some())
        };
        let media_types = encoding
            .as_ref()
            .and_then(|it| it.value["contentType"].as_str())
            .filter(|it| is_valid(it));
        let schema = api.bundle(schema.clone());
        let writing = match (
            self.declared.fields.iter().find(|it| it.name == name),
            encoding.as_ref().filter(has_style),
        ) {
            _ if self.payload == Payload::Multipart && schema.has_file() => usual.file(),
            (Some(field), _) => field.writing,
            (_, Some(encoding)) => match style::of_openapi(cx, encoding, RequestPart::Field) {
                Some(writing) => style::fitted(writing, Some(&Outline::of(&schema)), Style::Parts),
                None => {
                    cx.report(left_out(
                        encoding.at(),
                        format!("the style of {} is not one for a form", quoted(name)),
                    ));
                    usual
                }
            },
            _ if self.payload == Payload::Form && media_types.is_some_and(is_json) => {
                Writing::of(Style::Json)
            }
            _ => usual,
        };
        let media_types =
            media_types.filter(|_| self.payload == Payload::Multipart).map(str::to_owned);
        (writing != usual || media_types.is_some()).then(|| (name.to_owned(), writing, media_types))
    }
}
