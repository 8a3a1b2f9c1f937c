//! Writes a reply or an error into a JSON record, and reads it back.

use serde_json::{Value, json};

use super::{Error, Reply, RequestLine};
use crate::exact::Map;
use crate::json::Json;

/// Adds how a call ended to its record.
pub(crate) fn add_outcome(record: &mut Map<Json>, outcome: Result<&Reply, &Error>) {
    let error = match outcome {
        Ok(reply) => return add_reply(record, "result", reply),
        Err(error) => error,
    };
    let (kind, status) = (error.kind().as_str(), error.status());
    let mut saved =
        Json::from(json!({ "kind": kind, "status": status, "message": error.message() }))
            .fields()
            .unwrap_or_default();
    if let Some(RequestLine { method, url }) = error.request.as_deref() {
        saved.insert("method".to_owned(), Json::string(method));
        saved.insert("url".to_owned(), Json::string(url));
    }
    if let Some(code) = error.code() {
        saved.insert("code".to_owned(), json!(code).into());
    }
    if let Some(reply) = error.reply() {
        add_reply(&mut saved, "data", reply);
    }
    record.insert("error".to_owned(), Json::object(saved));
}

/// The reply in the record of a call that finished.
pub(crate) fn reply(record: &Map<Json>) -> Option<Reply> {
    read_reply(record, "result")
}

/// The error in the record of a call that failed.
pub(crate) fn error(record: &Map<Json>) -> Option<Error> {
    let saved = &record.get("error")?.fields()?;
    let mut error =
        Error::new(saved.get("kind")?.text()?.parse().ok()?, saved.get("message")?.text()?);
    (error.status, error.code) = (status(saved), part(saved, "code").as_i64());
    error.reply = read_reply(saved, "data").map(Box::new);
    let text = |key: &str| Some(saved.get(key)?.text()?.into_owned());
    let request = text("method").zip(text("url"));
    Some(error.of_request(request.map(|(method, url)| RequestLine { method, url })))
}

fn add_reply(record: &mut Map<Json>, key: &str, reply: &Reply) {
    record.insert(key.to_owned(), reply.json());
    let parts = [
        ("status", reply.status().map(Value::from)),
        ("headers", reply.headers().next().map(|_| reply.headers_as_json())),
        ("content", reply.content().first().map(|_| reply.content().into())),
        ("meta", reply.meta().cloned()),
        ("url_path", reply.url_path.as_deref().map(Value::from)),
        ("request_url", reply.url.as_deref().map(Value::from)),
        ("follows_a_loss", reply.follows_a_loss.then_some(true.into())),
    ];
    for (key, part) in parts {
        if let Some(part) = part {
            record.insert(key.to_owned(), part.into());
        }
    }
}

fn read_reply(record: &Map<Json>, key: &str) -> Option<Reply> {
    let mut reply = Reply::of(record.get(key)?.clone());
    (reply.status, reply.meta) =
        (status(record), record.get("meta").map(|it| it.to_value().into()));
    reply.url_path = part(record, "url_path").as_str().map(Box::from);
    reply.url = part(record, "request_url").as_str().map(Box::from);
    reply.follows_a_loss = part(record, "follows_a_loss") == true;
    reply.content = part(record, "content").as_array().cloned().unwrap_or_default();
    for (name, values) in part(record, "headers").as_object().into_iter().flatten() {
        let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
        reply = values
            .iter()
            .filter_map(Value::as_str)
            .fold(reply, |all, it| all.with_header(name, it));
    }
    Some(reply)
}

fn status(record: &Map<Json>) -> Option<u16> {
    part(record, "status").as_u64()?.try_into().ok()
}

fn part(record: &Map<Json>, key: &str) -> Value {
    record.get(key).map(Json::to_value).unwrap_or_default()
}
