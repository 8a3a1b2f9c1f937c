//! The parameters that an operation declares.

use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::wire::{essence, is_header_name};
use agentbind_core::recipe::{Style, Writing};
use indexmap::IndexMap;

use super::description::{Description, Unusable, left_out};
use super::operation::{self, PathKey};
use super::{media_type, style};
use crate::check::Context;
use crate::check::catalog::located::Located;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::model::{Kinds, Outline, RequestPart};

/// The client sets these headers, so parameters with their names are ignored.
const CLIENT_HEADERS: [&str; 4] = ["accept", "authorization", "content-length", "content-type"];

/// A parameter. In Swagger 2.0 that may be the body, or a field of it.
pub struct Parameter<'a> {
    pub name: String,
    /// Its name in the request.
    pub wire_name: String,
    pub part: RequestPart,
    pub required: bool,
    pub deprecated: bool,
    pub description: Option<String>,
    pub schema: Option<Located<'a>>,
    pub writing: Writing,
}

impl Parameter<'_> {
    fn new(name: &str, wire_name: &str, part: RequestPart) -> Self {
        let (name, wire_name) = (name.to_owned(), wire_name.to_owned());
        let writing = Writing::of(Style::Repeated);
        Self {
            name,
            wire_name,
            part,
            required: true,
            deprecated: false,
            description: None,
            schema: None,
            writing,
        }
    }
}

/// Reads the parameters of one operation.
pub struct Parameters<'r, 'a> {
    pub api: &'r Description<'a>,
    pub route: Route<'r>,
    pub key: &'r PathKey,
}

impl<'a> Parameters<'_, 'a> {
    /// Those of the path come first, whether or not they are declared.
    pub fn read(
        &self,
        cx: &mut Context<'_>,
        owners: [&Located<'a>; 2],
    ) -> Result<Vec<Parameter<'a>>, Unusable> {
        let in_path =
            self.route.parameters().map(|name| Parameter::new(name, name, RequestPart::Path));
        let in_query = self
            .key
            .slots()
            .map(|(wire_name, name)| Parameter::new(name, wire_name, RequestPart::Query));
        let mut all: IndexMap<_, _> =
            in_path.chain(in_query).map(|it| ((it.part, it.wire_name.clone()), it)).collect();
        for list in owners.into_iter().filter_map(|owner| owner.get("parameters")) {
            for entry in self.api.follow(cx, list)?.items(cx).ok_or(Unusable::Faulty)? {
                let entry = self.api.follow(cx, entry)?;
                // The operation's own parameter replaces that of its path.
                all.extend(
                    self.parameter(cx, &entry)?.map(|it| ((it.part, it.wire_name.clone()), it)),
                );
            }
        }
        Ok(all.into_values().collect())
    }

    fn parameter(
        &self,
        cx: &mut Context<'_>,
        entry: &Located<'a>,
    ) -> Result<Option<Parameter<'a>>, Unusable> {
        let name =
            entry.need(cx, "name").and_then(|name| name.string(cx)).ok_or(Unusable::Faulty)?;
        let required = entry.flag(cx, "required").unwrap_or(false);
        let subject = format!("the parameter {}", quoted(name));
        let unsupported = |cx: &mut Context<'_>, why: &str| match required {
            true => Err(Unusable::Unsupported(entry.at(), format!("{subject} {why}"))),
            false => {
                cx.report(left_out(entry.at(), format!("{subject} {why}")));
                Ok(None)
            }
        };
        let mut parameter =
            Parameter { required, ..Parameter::new(name, name, self.part(cx, entry)?) };
        match parameter.part {
            RequestPart::Path => {
                let exact = self.route.parameters().find(|it| *it == name);
                let in_path = exact.or(self
                    .route
                    .parameters()
                    .find(|it| operation::bare(it) == operation::bare(name)));
                let in_query = self.key.slots().find(|(_, slot)| *slot == name).map(|(it, _)| it);
                let Some(wire_name) = in_path.or(in_query) else {
                    cx.report(left_out(entry.at(), format!("{subject} is not in the path")));
                    return Ok(None);
                };
                parameter.part =
                    if in_path.is_some() { RequestPart::Path } else { RequestPart::Query };
                (parameter.wire_name, parameter.required) = (wire_name.to_owned(), true);
            }
            RequestPart::Query if self.key.fixes(name) => return Ok(None),
            RequestPart::Header if CLIENT_HEADERS.contains(&&*name.to_ascii_lowercase()) => {
                return Ok(None);
            }
            RequestPart::Header | RequestPart::Cookie if !is_header_name(name) => {
                return unsupported(cx, "has a name that a header cannot hold");
            }
            _ => {}
        }
        parameter.deprecated = entry.value["deprecated"] == true;
        parameter.description = entry.text(cx, "description");
        let Some((writing, schema)) = self.writing(cx, entry, parameter.part)? else {
            return unsupported(cx, "is written in a style that is not for its place");
        };
        let resolved = self.api.schema(schema.as_ref());
        let outline = resolved.as_ref().map(Outline::of).filter(|outline| !outline.is_unknown());
        let usual =
            if parameter.part == RequestPart::Field { Style::Parts } else { Style::Repeated };
        (parameter.writing, parameter.schema) =
            (style::fitted(writing, outline.as_ref(), usual), schema);

        let lists_objects =
            outline.and_then(|it| it.elements()).is_some_and(|it| it.kinds() == Kinds::OBJECT);
        if lists_objects
            && parameter.part < RequestPart::Field
            && !matches!(writing.style, Style::Deep | Style::Json)
        {
            let message = format!("OpenAPI does not say how the objects in {subject} are written");
            cx.report(
                Diagnostic::new(&catalog::UNSUPPORTED, entry.at(), message)
                    .with_label("so each is sent as JSON"),
            );
        }
        Ok(Some(parameter))
    }

    fn part(&self, cx: &mut Context<'_>, entry: &Located<'a>) -> Result<RequestPart, Unusable> {
        use RequestPart::{Body, Cookie, Field, Header, Path, Query};
        let own = match self.api.is_swagger {
            true => [("formData", Field), ("body", Body)],
            false => [("cookie", Cookie), ("querystring", Query)],
        };
        let places = [("path", Path), ("query", Query), ("header", Header), own[0], own[1]];
        let place = entry.need(cx, "in").ok_or(Unusable::Faulty)?;
        let written = place.string(cx).ok_or(Unusable::Faulty)?;
        places.iter().find(|(name, _)| *name == written).map(|(_, part)| *part).ok_or_else(|| {
            let names = places.map(|(name, _)| name);
            let error = Diagnostic::new(
                &catalog::INVALID,
                place.at(),
                format!("`in` must be one of {}", listed(names)),
            );
            Unusable::reported(cx, error.with_suggestion(written, names))
        })
    }

    /// How a parameter is written, and its schema. `None` if it cannot be.
    fn writing(
        &self,
        cx: &mut Context<'_>,
        entry: &Located<'a>,
        part: RequestPart,
    ) -> Result<Option<(Writing, Option<Located<'a>>)>, Unusable> {
        if self.api.is_swagger {
            let schema =
                entry.get("schema").or_else(|| (part != RequestPart::Body).then(|| entry.clone()));
            return Ok(style::of_swagger(cx, entry).map(|writing| (writing, schema)));
        }
        let offers = self.api.offers(cx, entry)?;
        let Some(offer) = media_type::json(&offers).or(offers.first()) else {
            return Ok(
                style::of_openapi(cx, entry, part).map(|writing| (writing, entry.get("schema")))
            );
        };
        let is_form = essence(offer.media_type) == "application/x-www-form-urlencoded";
        let style = match (entry.value["in"] == "querystring", media_type::json(&offers)) {
            (true, _) if is_form => Style::Repeated,
            (true, _) => return Ok(None),
            (false, Some(_)) => Style::Json,
            (false, None) => Style::Joined,
        };
        Ok(Some((Writing::of(style), offer.schema.clone())))
    }
}
