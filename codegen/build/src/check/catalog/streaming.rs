//! Which media types are streams, and the override `stream`.

use agentbind_core::recipe::wire::essence;
use agentbind_schema::Schema;

use super::draft::unread;
use super::located::Located;
use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Framing, Kinds, Outline, Returns, Streaming, Tool};

/// The keys of `stream`.
pub const KEYS: &[&str] = &["type", "itemSchema", "always"];

/// The fields of a server-sent event.
pub const EVENT_FIELDS: [&str; 4] = ["data", "event", "id", "retry"];

/// JSON Lines has no registered media type.
const LINES: [&str; 5] = ["jsonl", "jsonlines", "json-lines", "ndjson", "ldjson"];

/// How a stream of this media type is cut into items, if nothing is known of them.
pub fn framing_of(media_type: &str) -> Option<Framing> {
    let essence = essence(media_type);
    let subtype = essence.split_once('/')?.1.rsplit('+').next()?.trim_start_matches("x-");
    match essence == Framing::EVENT_STREAM {
        true => Some(Framing::Events { is_json: false, by_name: Vec::new() }),
        false => LINES.contains(&subtype).then_some(Framing::Lines),
    }
    .filter(|_| media_type.bytes().all(|byte| (b' '..=b'~').contains(&byte)))
}

/// Whether a schema is that of a string, or says nothing of the type.
pub fn is_plain_text(schema: &Schema) -> bool {
    let kinds = Outline::of(schema).kinds() - Kinds::NULL;
    kinds == Kinds::STRING
        || kinds == Kinds::ALL - Kinds::NULL && Outline::of(schema).fields().is_empty()
}

/// Gives a tool the stream that an override describes. `None` if that has an error.
pub fn apply(cx: &mut Context<'_>, tool: &mut Tool, entry: &Located<'_>) -> Option<()> {
    let declared = tool.stream.take();
    let media_type = match (entry.get("type"), &declared) {
        (None, Some((streaming, _))) => streaming.media_type.clone(),
        _ => entry.need(cx, "type")?.string(cx)?.to_owned(),
    };
    let Some(framing) = framing_of(&media_type) else {
        let error = Diagnostic::new(
            &catalog::INVALID,
            entry.get("type")?.at(),
            format!("{} is no stream", quoted(&media_type)),
        );
        cx.report(error.with_help("write `text/event-stream` for server-sent events, or `application/jsonl` for JSON Lines"));
        return None;
    };
    let has_json = matches!(tool.returns, Returns::Json | Returns::JsonOrText);
    let json = tool.output.clone().filter(|it| has_json && !Outline::of(it).is_unknown());
    let is_always = entry.flag(cx, "always").unwrap_or(json.is_none());
    let is_alike =
        |(it, _): &(Streaming, _)| (it.framing == Framing::Lines) == (framing == Framing::Lines);
    let (framing, item) = match (entry.get("itemSchema"), declared.filter(is_alike)) {
        (Some(own), _) => described(framing, Some(unread(own)(cx)?)),
        (None, Some((streaming, item))) => (streaming.framing, item),
        (None, None) => described(framing, json.filter(|_| is_always)),
    };
    let streaming = Streaming { media_type, framing };
    if is_always {
        tool.returns = Returns::Stream(streaming.clone());
    } else if matches!(tool.returns, Returns::Stream(_)) {
        tool.returns = Returns::Unknown;
    }
    tool.stream = Some((streaming, item));
    Some(())
}

/// An override's schema is that of the item as a caller gets it.
fn described(framing: Framing, item: Option<Schema>) -> (Framing, Schema) {
    let Some(item) = item else {
        let (text, number) =
            (serde_json::json!({ "type": "string" }), serde_json::json!({ "type": "integer" }));
        let properties =
            serde_json::json!({ "data": text, "event": text, "id": text, "retry": number });
        let event =
            serde_json::json!({ "type": "object", "properties": properties, "required": ["data"] });
        let item =
            if framing == Framing::Lines { Schema::any() } else { Schema::of_canonical(&event) };
        return (framing, item);
    };
    let outline = Outline::of(&item);
    let is_event =
        outline.lists("data") && outline.fields().iter().all(|it| EVENT_FIELDS.contains(it));
    let framing = match framing {
        Framing::Lines => framing,
        _ if is_event => {
            let is_json = Outline::of(&outline.field_schema("data")).kinds() != Kinds::STRING;
            Framing::Events { is_json, by_name: Vec::new() }
        }
        _ => Framing::Data,
    };
    (framing, item)
}
