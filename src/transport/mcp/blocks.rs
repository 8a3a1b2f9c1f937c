//! Reads an array that comes as one text block for each element, as the Python SDK sends a list.

use serde_json::{Value, json};

use crate::json_text::starts_like_container;
use crate::lazy_json::LazyJson;
use crate::tool_info::Returns;
use crate::transport::{Call, body};

/// The array of the blocks, if the tool declares one and their `whole` text is no result of it.
///
/// Only the declaration tells an array of one element from that element, or an empty one from `null`.
pub(super) fn as_array(texts: &[&str], whole: &LazyJson, call: Call<'_>) -> Option<LazyJson> {
    let read = call.reader.filter(|_| call.tool.returns == Returns::Json)?;
    let fits = |json: &LazyJson| read(json, None).is_ok();
    if !fits(&json!([]).into()) || whole.value().is_array() || fits(whole) {
        return None;
    }
    // Prose is an element only where objects are not, and JSON that is cut off never is.
    let is_document = matches!(texts, [only] if starts_like_container(only));
    let strings = LazyJson::from(json!(texts));
    if !is_document && fits(&strings) && !fits(&json!([{}]).into()) {
        return Some(strings);
    }
    let parsed: Option<Value> = texts.iter().map(|&it| body::parse(it.to_owned()).ok()).collect();
    // Several blocks are surely elements, so the check of the result is to name the one that is wrong.
    parsed.map(LazyJson::from).filter(|array| texts.len() > 1 || fits(array))
}
