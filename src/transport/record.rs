//! Writes a reply or an error into a JSON record, and reads it back.

use serde_json::{Map, Value, json};

use super::{Error, Reply, RequestLine};

/// Adds how a call ended to its record.
pub(crate) fn add_outcome(record: &mut Value, outcome: Result<&Reply, &Error>) {
    let error = match outcome {
        Ok(reply) => return add_reply(record, "result", reply),
        Err(error) => error,
    };
    let (kind, status) = (error.kind().as_str(), error.status());
    record["error"] = json!({ "kind": kind, "status": status, "message": error.message() });
    if let Some(RequestLine { method, url }) = error.request.as_deref() {
        record["error"]["method"] = method.as_str().into();
        record["error"]["url"] = url.as_str().into();
    }
    if let Some(code) = error.code() {
        record["error"]["code"] = code.into();
    }
    if let Some(reply) = error.reply() {
        add_reply(&mut record["error"], "data", reply);
    }
}

/// The reply in the record of a call that finished.
pub(crate) fn reply(record: &Value) -> Option<Reply> {
    read_reply(record, "result")
}

/// The error in the record of a call that failed.
pub(crate) fn error(record: &Value) -> Option<Error> {
    let saved = record.get("error")?;
    let mut error = Error::new(saved["kind"].as_str()?.parse().ok()?, saved["message"].as_str()?);
    (error.status, error.code) = (status(saved), saved["code"].as_i64());
    error.reply = read_reply(saved, "data").map(Box::new);
    let text = |key: &str| saved[key].as_str().map(str::to_owned);
    let request = text("method").zip(text("url"));
    Some(error.of_request(request.map(|(method, url)| RequestLine { method, url })))
}

fn add_reply(record: &mut Value, key: &str, reply: &Reply) {
    record[key] = reply.value().clone();
    let parts = [
        ("status", reply.status().map(Value::from)),
        ("headers", reply.headers().next().map(|_| reply.headers_as_json())),
        ("content", reply.content().first().map(|_| reply.content().into())),
        ("meta", reply.meta().cloned()),
        ("url_path", reply.url_path.as_deref().map(Value::from)),
        ("follows_a_loss", reply.follows_a_loss.then_some(true.into())),
    ];
    for (key, part) in parts {
        if let Some(part) = part {
            record[key] = part;
        }
    }
}

fn read_reply(record: &Value, key: &str) -> Option<Reply> {
    let mut reply = Reply::new(record.get(key)?.clone());
    (reply.status, reply.meta) = (status(record), record.get("meta").cloned().map(Box::new));
    reply.url_path = record["url_path"].as_str().map(Box::from);
    reply.follows_a_loss = record["follows_a_loss"] == true;
    reply.content = record["content"].as_array().cloned().unwrap_or_default();
    for (name, values) in record["headers"].as_object().unwrap_or(&Map::new()) {
        let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
        reply = values
            .iter()
            .filter_map(Value::as_str)
            .fold(reply, |all, it| all.with_header(name, it));
    }
    Some(reply)
}

fn status(record: &Value) -> Option<u16> {
    record["status"].as_u64()?.try_into().ok()
}
