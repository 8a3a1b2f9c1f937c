//! What an operation answers: the body of any of its successes, and those of its failures.

use std::rc::Rc;

use agentbind_core::Kinds;
use agentbind_core::recipe::wire::{essence, is_json, is_text};
use agentbind_core::schema::{Keyword, List, Node, Note, Pick};
use agentbind_schema::{failures, file_schema};

use super::description::{Description, Unusable};
use super::media_type::{self, MediaEntry, is_concrete, is_valid};
use crate::check::Context;
use crate::check::catalog::draft::Unread;
use crate::check::catalog::located::Located;
use crate::model::{Returns, Wire};

/// A status, and what it is offered in.
pub type Response<'a> = (String, Vec<MediaEntry<'a>>);

/// What one success holds.
enum SuccessBody<'a> {
    Nothing,
    Json(Located<'a>),
    Text(&'a str),
    File(&'a str),
    Undescribed,
}

impl<'a> Description<'a> {
    /// The successes of an operation, or else its failures. Beside a success, `default` is a failure.
    pub fn responses(
        &self,
        cx: &mut Context<'_>,
        operation: &Located<'a>,
        successes: bool,
    ) -> Result<Vec<Response<'a>>, Unusable> {
        let mut responses = self.entries(cx, operation, "responses")?;
        let has_success = responses.iter().any(|(status, _)| status.starts_with('2'));
        responses.retain(|(status, _)| match status.as_bytes() {
            b"default" => successes != has_success,
            [b'2', ..] => successes,
            [b'3'..=b'5', _, _] => !successes,
            _ => false,
        });
        let read = |(status, entry): (&str, _)| {
            let response = self.follow(cx, entry)?;
            let offers = if self.is_swagger {
                self.produced(operation, status, &response)
            } else {
                self.offers(cx, &response)?
            };
            Ok((status.replace('x', "X"), offers))
        };
        responses.into_iter().map(read).collect()
    }

    /// The media types in which the successes are read, if they are not what `returns` implies.
    pub fn accept(
        &self,
        operation: &Located<'a>,
        successes: &[Response<'a>],
        returns: &Returns,
    ) -> Option<String> {
        let produced = self.is_swagger.then(|| self.swagger_offers(operation, "produces", None));
        let mut all = Vec::new();
        for offers in successes.iter().map(|(_, offers)| offers).chain(&produced) {
            let named = offers.iter().map(|it| it.media_type).filter(|it| is_valid(it));
            let read: Vec<_> = match media_type::json(offers) {
                Some(json) => vec![json.media_type],
                None if named.clone().all(is_text) => named.take(1).collect(),
                None => named.collect(),
            };
            for media_type in read.into_iter().filter(|it| is_valid(it) && essence(it) != "*/*") {
                all.extend((!all.contains(&media_type)).then_some(media_type));
            }
        }
        let implied = match returns {
            Returns::Text(media_type) | Returns::File(media_type) => media_type,
            Returns::Stream(_) => return None,
            _ => Wire::JSON,
        };
        Some(all.join(", ")).filter(|all| !all.is_empty() && all != implied)
    }

    /// Whether an operation declares the response 304, "not modified".
    pub fn may_be_unchanged(&self, cx: &mut Context<'_>, operation: &Located<'a>) -> bool {
        let (responses, _) = cx.capture(|cx| self.entries(cx, operation, "responses"));
        responses.is_ok_and(|all| all.iter().any(|(status, _)| *status == "304"))
    }

    fn produced(
        &self,
        operation: &Located<'a>,
        status: &str,
        response: &Located<'a>,
    ) -> Vec<MediaEntry<'a>> {
        let mut offers = self.swagger_offers(operation, "produces", response.get("schema"));
        // No schema means no body, though a download often has only its media type.
        let is_download = status == "200" && media_type::json(&offers).is_none();
        offers.retain(|offer| offer.schema.is_some() || is_download);
        offers
    }

    fn content(&self, offers: &[MediaEntry<'a>]) -> SuccessBody<'a> {
        let json = media_type::json(offers);
        let is_binary = |offer: &MediaEntry| {
            self.schema(offer.schema.as_ref()).is_some_and(|it| it.is_binary())
        };
        let mut valid = offers.iter().filter(|offer| is_valid(offer.media_type));
        match (json, valid.clone().next()) {
            _ if offers.is_empty() => SuccessBody::Nothing,
            (Some(json), _) if is_binary(json) => SuccessBody::File("*/*"),
            (Some(json), _) => {
                json.schema.clone().map_or(SuccessBody::Undescribed, SuccessBody::Json)
            }
            (None, Some(first))
                if valid.clone().all(|it| is_text(it.media_type) && !is_binary(it)) =>
            {
                SuccessBody::Text(first.media_type)
            }
            (None, Some(first)) => {
                SuccessBody::File(if valid.nth(1).is_some() { "*/*" } else { first.media_type })
            }
            _ => SuccessBody::Undescribed,
        }
    }
}

/// How the successes are read, and their schema if the document gives that of each.
///
/// The schemas are resolved now, so that all of a document's tools get one table of definitions.
/// What is wrong with them is reported only if no override replaces them.
pub fn result<'a>(
    api: &Rc<Description<'a>>,
    successes: &[Response<'a>],
) -> (Returns, Option<Unread<'a>>) {
    let contents: Vec<_> = successes.iter().map(|(_, offers)| api.content(offers)).collect();
    let returns = returns(successes, &contents);
    let is_described = contents.iter().any(|it| !matches!(it, SuccessBody::Nothing))
        && !contents.iter().any(|it| matches!(it, SuccessBody::Undescribed));
    if !is_described {
        return (returns, None);
    }
    let schema = |content: &SuccessBody| match content {
        SuccessBody::Json(entry) => api.fragment(entry),
        SuccessBody::Text(_) => Ok(Kinds::STRING.into()),
        SuccessBody::File(_) => Ok(file_schema()),
        SuccessBody::Nothing | SuccessBody::Undescribed => Ok(Kinds::NULL.into()),
    };
    let resolved = contents.iter().map(schema).collect::<Result<Vec<_>, _>>();
    let root = resolved
        .map(|schemas| either(successes.iter().map(|(status, _)| status.clone()).zip(schemas)));
    let (api, warnings) = (api.clone(), api.take_warnings());
    let unread: Unread = Box::new(move |cx| {
        api.report(cx, warnings);
        let root = root.map_err(|found| api.report(cx, found)).ok()?;
        Some(api.bundle(root).without_requiring(Note::WriteOnly))
    });
    (returns, Some(unread))
}

/// The schema of any of these bodies. Where two have one of their own, the status picks.
fn either(bodies: impl Iterator<Item = (String, Node)>) -> Node {
    let mut alternatives = Vec::<(Node, Vec<String>)>::new();
    for (status, schema) in bodies {
        match alternatives.iter_mut().find(|(it, _)| *it == schema) {
            Some((_, statuses)) => statuses.push(status),
            None => alternatives.push((schema, vec![status])),
        }
    }
    if let [(only, _)] = &alternatives[..] {
        return only.clone();
    }
    let is_picked = alternatives.iter().filter(|(it, _)| it.kinds() != Kinds::NULL).count() > 1;
    let branch = |(schema, mut values): (Node, Vec<String>)| {
        values.sort();
        if is_picked { Pick { property: None, values }.mark(schema) } else { schema }
    };
    Keyword::List(List::AnyOf, alternatives.into_iter().map(branch).collect()).into()
}

fn returns(successes: &[Response<'_>], contents: &[SuccessBody<'_>]) -> Returns {
    let bodies: Vec<_> = contents.iter().filter(|it| !matches!(it, SuccessBody::Nothing)).collect();
    let all = |is_alike: fn(&SuccessBody) -> bool| bodies.iter().all(|it| is_alike(it));
    match bodies.first() {
        Some(SuccessBody::Text(first)) if all(|it| matches!(it, SuccessBody::Text(_))) => {
            Returns::Text((*first).to_owned())
        }
        Some(SuccessBody::File(first)) if all(|it| matches!(it, SuccessBody::File(_))) => {
            Returns::File((*first).to_owned())
        }
        _ if !all(|it| matches!(it, SuccessBody::Json(_) | SuccessBody::Undescribed)) => {
            Returns::ByMediaType
        }
        _ => by_media_types(
            &successes
                .iter()
                .flat_map(|(_, offers)| offers)
                .map(|it| it.media_type)
                .collect::<Vec<_>>(),
        ),
    }
}

fn by_media_types(media_types: &[&str]) -> Returns {
    // Servers declare these for whatever they have no better name for.
    let says_nothing = |it: &&str| {
        !is_valid(it)
            || ["*/*", "application/*", "application/octet-stream"].contains(&&*essence(it))
    };
    let text = media_types.iter().find(|it| !is_json(it) && !says_nothing(it));
    match (media_types.iter().any(|it| is_json(it)), text) {
        (false, None) => Returns::Unknown,
        (true, None) => Returns::Json,
        (false, Some(text)) if !media_types.iter().any(says_nothing) => {
            Returns::Text(if is_concrete(text) { text } else { "text/*" }.to_owned())
        }
        (_, Some(_)) => Returns::JsonOrText,
    }
}

/// The schema of the failures that have a JSON body. One whose schema is faulty stays plain JSON.
pub fn failure<'a>(api: &Rc<Description<'a>>, responses: &[Response<'a>]) -> Option<Unread<'a>> {
    let body = |(status, offers): &Response<'a>| {
        Some((status.clone(), api.fragment(media_type::json(offers)?.schema.as_ref()?).ok()?))
    };
    let mut bodies: Vec<_> = responses.iter().filter_map(body).collect();
    bodies.sort_by(|a, b| a.0.cmp(&b.0));
    bodies.dedup_by(|a, b| a.0 == b.0);
    let (api, root) = (api.clone(), (!bodies.is_empty()).then(|| failures(bodies))?);
    Some(Box::new(move |_| Some(api.bundle(root).without_requiring(Note::WriteOnly))))
}
