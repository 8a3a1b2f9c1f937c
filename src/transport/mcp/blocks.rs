//! Reads an array that comes as one text block for each element, as the Python SDK sends a list.

use agentbind_core::plan::Returns;
use serde_json::json;

use crate::json::{Json, starts_like_container};
use crate::transport::{Call, body};

/// The array of the blocks, if the tool declares one and their `whole` text is no result of it.
///
/// Only the declaration tells an array of one element from that element, or an empty one from `null`.
pub(super) fn as_array(texts: &[&str], whole: &Json, call: Call<'_>) -> Option<Json> {
    let read = call.reader.filter(|_| call.tool.returns == Returns::Json)?;
    let fits = |json: &Json| read(json, None).is_ok();
    if !fits(&json!([]).into()) || whole.is_array() || fits(whole) {
        return None;
    }
    // Prose is an element only where objects are not, and JSON that is cut off never is.
    let is_document = matches!(texts, [only] if starts_like_container(only));
    let strings = Json::from(json!(texts));
    if !is_document && fits(&strings) && !fits(&json!([{}]).into()) {
        return Some(strings);
    }
    let parsed: Option<Vec<_>> = texts.iter().map(|&it| body::parse(it.to_owned()).ok()).collect();
    // Several blocks are surely elements, so the check of the result is to name the one that is wrong.
    parsed.map(Json::array).filter(|array| texts.len() > 1 || fits(array))
}
