//! The stream that an operation answers with, and the schema of an item.
//!
//! Documents describe server-sent events in two ways: as the whole event, which is OpenAPI 3.2's, or
//! as the JSON in its `data`.

use std::rc::Rc;

use agentbind_core::Kinds;
use agentbind_core::exact::Map;
use agentbind_core::recipe::wire::is_json;
use agentbind_core::schema::{Keyword, List, Named, Node, Note, Pick};
use agentbind_schema::Problem;

use super::description::Description;
use super::media_type::MediaEntry;
use super::response::Response;
use crate::check::Context;
use crate::check::catalog::draft::Unread;
use crate::check::catalog::located::Located;
use crate::check::catalog::streaming::{EVENT_FIELDS, framing_of, is_plain_text};
use crate::model::{Framing, Streaming};

/// How many schemas the description of an event may be made of.
const MAX_PARTS: usize = 1000;
const MAX_DEPTH: usize = 16;

/// One kind of event.
#[derive(Clone, Default)]
struct Event<'a> {
    /// None stands for any.
    names: Vec<&'a str>,
    has_data: bool,
    /// If its data is JSON, the schema of that, if there is one.
    json: Option<Option<Located<'a>>>,
}

/// A string of bytes is a download, whatever its media type.
fn framing(api: &Description<'_>, offer: &MediaEntry<'_>) -> Option<Framing> {
    let is_file = || api.schema(offer.schema.as_ref()).is_some_and(|it| it.is_binary());
    framing_of(offer.media_type)
        .filter(|it| *it != Framing::Lines || offer.item_schema.is_some() || !is_file())
}

/// Whether the successes have no body but a stream.
pub fn is_all(api: &Description<'_>, successes: &[Response<'_>]) -> bool {
    successes.iter().flat_map(|(_, offers)| offers).all(|it| framing(api, it).is_some())
}

/// The first stream among the successes.
pub fn offered<'a>(
    cx: &mut Context<'_>,
    api: &Rc<Description<'a>>,
    successes: &[Response<'a>],
) -> Option<(Streaming, Unread<'a>)> {
    let mut offers = successes.iter().flat_map(|(_, offers)| offers);
    let (offer, framing) = offers.find_map(|it| Some((it, framing(api, it)?)))?;
    // A reference that leads nowhere is reported when the schema is read.
    let ((framing, root), _) = cx.capture(|cx| item(cx, api, offer, framing));
    let (api, warnings) = (api.clone(), api.take_warnings());
    let unread: Unread = Box::new(move |cx| {
        api.report(cx, warnings);
        let root = root.map_err(|found| api.report(cx, found)).ok()?;
        Some(api.bundle(root).without_requiring(Note::WriteOnly))
    });
    Some((Streaming { media_type: offer.media_type.to_owned(), framing }, unread))
}

fn item<'a>(
    cx: &mut Context<'_>,
    api: &Description<'a>,
    offer: &MediaEntry<'a>,
    framing: Framing,
) -> (Framing, Result<Node, Vec<Problem>>) {
    let is_text = |entry: &Located| api.schema(Some(entry)).is_some_and(|it| is_plain_text(&it));
    // An older document describes an item, the array of all, or the body as text.
    let written = offer.item_schema.clone().or_else(|| {
        let whole = offer.schema.clone().filter(|it| !is_text(it))?;
        match api.follow(cx, whole.clone()) {
            Ok(array) if array.value["type"] == "array" => array.get("items"),
            _ => Some(whole),
        }
    });
    let events = match written {
        _ if framing == Framing::Lines => {
            return (framing, written.map_or(Ok(Node::default()), |it| api.fragment(&it)));
        }
        Some(entry) if !is_text(&entry) => {
            let mut parts = 0;
            let all = kinds(cx, api, &entry, vec![Event::default()], (&mut parts, 0));
            match all.filter(|all| all.iter().any(|it| it.has_data)) {
                Some(events) => events,
                None => return (Framing::Data, api.fragment(&entry)),
            }
        }
        _ => vec![Event::default()],
    };
    let is_json = events.iter().any(|it| it.names.is_empty() && it.json.is_some());
    let named = events
        .iter()
        .flat_map(|it| it.names.iter().map(|&name| (name.to_owned(), it.json.is_some())));
    let framing = Framing::Events { is_json, by_name: named.collect() };
    let branches: Result<Vec<_>, _> =
        events.iter().map(|it| it.schema(api, events.len() > 1)).collect();
    let root = branches.map(|mut all| match all.len() {
        1 => all.remove(0),
        _ => Keyword::List(List::AnyOf, all).into(),
    });
    (framing, root)
}

/// What becomes of each of these kinds under a schema. `None` if that does not describe events.
fn kinds<'a>(
    cx: &mut Context<'_>,
    api: &Description<'a>,
    entry: &Located<'a>,
    mut events: Vec<Event<'a>>,
    (parts, depth): (&mut usize, usize),
) -> Option<Vec<Event<'a>>> {
    *parts += events.len();
    if *parts > MAX_PARTS || depth > MAX_DEPTH {
        return None;
    }
    let target = entry.get("$ref").and_then(|_| api.follow(cx, entry.clone()).ok());
    let [all_of, one_of, any_of] = ["allOf", "oneOf", "anyOf"]
        .map(|key| entry.get(key).and_then(|it| it.items(cx)).unwrap_or_default());
    for part in target.iter().chain(&all_of) {
        events = kinds(cx, api, part, events, (parts, depth + 1))?;
    }
    for (name, written) in
        entry.get("properties").and_then(|it| it.properties(cx)).unwrap_or_default()
    {
        let field =
            api.follow(cx, written.clone()).ok().filter(|_| EVENT_FIELDS.contains(&name))?;
        let listed = field.get("enum").into_iter().flat_map(|it| it.texts());
        let names: Vec<_> = listed.chain(field.value["const"].as_str()).collect();
        let is_encoded = field.value["contentMediaType"].as_str().is_some_and(is_json);
        for event in &mut events {
            match name {
                "event" if !names.is_empty() => event.names.clone_from(&names),
                "data" if is_encoded => event.json = Some(field.get("contentSchema")),
                "data" if !is_plain_text(&api.schema(Some(&written))?) => {
                    event.json = Some(Some(written.clone()))
                }
                _ => {}
            }
            event.has_data |= name == "data";
        }
    }
    for branches in [one_of, any_of].iter().filter(|it| !it.is_empty()) {
        let each = branches.iter().map(|it| kinds(cx, api, it, events.clone(), (parts, depth + 1)));
        events = each.collect::<Option<Vec<_>>>()?.concat();
    }
    Some(events)
}

impl Event<'_> {
    /// The object that the transport makes of such an event.
    fn schema(&self, api: &Description<'_>, is_branch: bool) -> Result<Node, Vec<Problem>> {
        let data = match &self.json {
            Some(Some(entry)) => api.fragment(entry)?,
            Some(None) => Node::default(),
            None => Kinds::STRING.into(),
        };
        let (mut name, mut required) = (Node::from(Kinds::STRING), vec!["data".to_owned()]);
        if is_branch && !self.names.is_empty() {
            name.set(Keyword::Enum(self.names.iter().map(|&it| it.into()).collect()));
            required.push("event".to_owned());
        }
        let schemas = [data, name, Kinds::STRING.into(), Kinds::INTEGER.into()];
        let properties: Map<Node> =
            EVENT_FIELDS.map(str::to_owned).into_iter().zip(schemas).collect();
        let node = Node(vec![
            Kinds::OBJECT.into(),
            Keyword::Named(Named::Properties, properties),
            Keyword::Required(required),
        ]);
        let values = self.names.iter().map(|&it| it.to_owned()).collect();
        Ok(if is_branch {
            Pick { property: Some("event".to_owned()), values }.mark(node)
        } else {
            node
        })
    }
}
