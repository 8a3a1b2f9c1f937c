//! Changes to where a request goes, and to how arguments and credentials are written in it.

use std::collections::BTreeMap;

use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::model::Wire;
use agentbind_build::internal::model::{
    Carrier, Catalog, Outline, RequestPart, Security, Server, Tool,
};
use agentbind_core::recipe::{Payload, Style, Writing};

use super::changes::Impact::{Breaking, Permissions};
use super::changes::{Changes, Impact};

/// The server of a catalog, where each credential goes, and which of them an operation is sent.
pub fn catalog(changes: &mut Changes<'_>, old: &Catalog, new: &Catalog) {
    let [old, new] = [old, new].map(|catalog| catalog.api.clone().unwrap_or_default());
    let [before, after] =
        [&old, &new].map(|api| if api.url.is_empty() { api.path.clone() } else { api.base_url() });
    changes.setting(Permissions, "server", before, after);
    changes.setting(Permissions, "security", security(&old.security), security(&new.security));
    let place = |carrier: &Carrier| match carrier {
        Carrier::Header(name) => format!("the header {name}"),
        Carrier::Query(name) => format!("{name} in the query"),
        Carrier::Cookie(name) => format!("the cookie {name}"),
        Carrier::Basic => "Authorization: Basic".to_owned(),
        Carrier::Authorization(word) => format!("Authorization: {word}"),
        Carrier::OAuth(url) => format!("a token from {url}"),
    };
    for scheme in &new.schemes {
        if let Some(before) = old.schemes.iter().find(|it| it.name == scheme.name) {
            changes.within("security").setting(
                Permissions,
                &scheme.name,
                place(&before.carrier),
                place(&scheme.carrier),
            );
        }
    }
}

fn security(sets: &Option<Security>) -> String {
    let scheme = |(name, scopes): &(String, String)| match &**scopes {
        "" => name.clone(),
        _ => format!("{name} ({scopes})"),
    };
    let set = |set: &Vec<_>| set.iter().map(scheme).collect::<Vec<_>>().join(" and ");
    match sets.as_ref().map(|sets| sets.iter().map(set).collect::<Vec<_>>().join(" or ")) {
        None => "the usual".to_owned(),
        Some(text) if text.is_empty() => "none".to_owned(),
        Some(text) => text,
    }
}

/// The request of one tool. `impact` is that of any change to its calls.
pub fn tool(changes: &mut Changes<'_>, impact: Impact, tools: [&Tool; 2]) {
    let [old, new] = tools.map(|tool| &tool.wire);
    changes.value(Permissions, "server", [&old.server, &new.server], |server| match server {
        Some(Server::Path(_, path)) => path.clone(),
        Some(Server::Elsewhere(url)) => url.clone(),
        None => "that of its catalog".to_owned(),
    });
    changes.setting(Permissions, "security", security(&old.security), security(&new.security));
    changes.setting(impact, "fixed query", &old.query, &new.query);
    let [before, after] = [old, new].map(|it| it.media_type.as_deref().unwrap_or("none"));
    changes.setting(impact, "media type", before, after);
    changes.value(impact, "body", [&old.needs_body, &new.needs_body], |needs| match needs {
        Some(true) => "always sent".to_owned(),
        Some(false) => "sent if a field is set".to_owned(),
        None => "as its method has it".to_owned(),
    });
    let [asked, asks] = [old, new].map(|it| it.accept.as_deref().unwrap_or("the usual"));
    changes.setting(impact, "accepted media type", asked, asks);
    let [was, is] = [old, new].map(|it| if it.may_be_unchanged { "a result" } else { "a failure" });
    changes.setting(impact, "HTTP 304", was, is);
    let [had, has] = [old, new].map(|it| it.idempotency_key.as_deref().unwrap_or("none"));
    changes.setting(Permissions, "idempotencyKey", had, has);
    arguments(changes, impact, tools);
    // All that is not compared above. The form of a body follows from its media type.
    let rest = Wire {
        placements: new.placements.clone(),
        styles: new.styles.clone(),
        fields: new.fields.clone(),
        query: new.query.clone(),
        media_type: new.media_type.clone(),
        payload: if before == after { old.payload } else { new.payload },
        needs_body: new.needs_body,
        accept: new.accept.clone(),
        may_be_unchanged: new.may_be_unchanged,
        idempotency_key: new.idempotency_key.clone(),
        server: new.server.clone(),
        security: new.security.clone(),
        ..old.clone()
    };
    changes.value(impact, "request", [&rest, new], |it| format!("{:?} by default", it.style));
}

/// Where an argument goes, and how it is written there.
#[derive(Debug, PartialEq)]
struct Slot<'a> {
    place: Option<(RequestPart, &'a str)>,
    writing: Option<Writing>,
    media_types: Option<&'a str>,
}

/// An argument that only one version has is a change of the schema, and is listed there.
fn arguments(changes: &mut Changes<'_>, impact: Impact, tools: [&Tool; 2]) {
    let [before, after] = tools.map(slots);
    for (name, old) in &before {
        let Some(new) = after.get(name) else { continue };
        let has_moved = old.place.is_some() && old.place != new.place;
        match after.iter().find(|(_, it)| has_moved && it.place == old.place) {
            Some((heir, _)) => {
                let (name, heir) = (quoted(name), quoted(heir));
                let message = format!("{name} is now another parameter, and what it was is {heir}");
                changes.add(Breaking | impact, message);
            }
            // A tool that gains or loses its route is listed once.
            None if old.place.is_some() != new.place.is_some() => {}
            None => changes.value(impact, name, [old, new], Slot::words),
        }
    }
}

fn slots(tool: &Tool) -> BTreeMap<&str, Slot<'_>> {
    let in_form = |field: &str, place| {
        let own = tool.wire.fields.iter().find(|(name, ..)| name == field);
        let writing = own.map_or(Writing::of(Style::Parts), |it| it.1);
        let is_form = matches!(tool.wire.payload, Payload::Form | Payload::Multipart);
        Slot {
            place,
            writing: is_form.then_some(writing),
            media_types: own.and_then(|it| it.2.as_deref()),
        }
    };
    let mut slots = BTreeMap::new();
    let parameters = tool.input.as_ref().map_or_else(Outline::any, Outline::of);
    for name in parameters.fields() {
        let place = tool.place_of(name);
        let slot = match place {
            Some((RequestPart::Field, field)) => in_form(field, place),
            _ => Slot {
                place,
                writing: place.map(|_| tool.wire.writing_of(name)),
                media_types: None,
            },
        };
        slots.insert(name, slot);
        // The fields of a form that is one argument.
        if place.is_some_and(|(part, _)| part == RequestPart::Body) {
            for field in parameters.field(name).iter().flat_map(Outline::fields) {
                slots
                    .entry(field)
                    .or_insert_with(|| in_form(field, Some((RequestPart::Field, field))));
            }
        }
    }
    slots
}

impl Slot<'_> {
    fn words(&self) -> String {
        let place = self.place.map(|(part, name)| match part {
            RequestPart::Path => format!("{name} in the path"),
            RequestPart::Query => format!("{name} in the query"),
            RequestPart::Header => format!("the header {name}"),
            RequestPart::Cookie => format!("the cookie {name}"),
            RequestPart::Field => format!("{name} in the body"),
            RequestPart::Body => "the body".to_owned(),
        });
        let style = self.writing.map(|it| format!(", in the style {:?}", it.style).to_lowercase());
        let media_types = self.media_types.map(|it| format!(", as {it}"));
        [place, style, media_types].into_iter().flatten().collect()
    }
}
