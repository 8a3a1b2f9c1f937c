//! Sets a place in the body of a request, whichever arguments hold that body.

use agentbind_core::plan::{Key, RequestPart, ToolInfo};
use agentbind_core::pointer;
use agentbind_core::recipe::route::Route;

use crate::evaluate::{index, locate};
use crate::json::Json;
use crate::select::kind;

/// The arguments with `value` at `target` in their body, or why that cannot be. The reason names no
/// key that only the value has, as that may be a secret.
pub(super) fn set(
    tool: &ToolInfo,
    arguments: &Json,
    target: &str,
    value: &Json,
) -> Result<Json, String> {
    let wire = &tool.wire;
    if let Some(whole) = wire.placements.iter().find(|it| it.part == RequestPart::Body) {
        let body = arguments.get(&whole.parameter).unwrap_or_default();
        return Ok(arguments.with(&[&whole.parameter], replaced(&body, target, value)?));
    }
    let route = tool.route.as_deref().and_then(|it| Route::parse(it).ok());
    let route = route.ok_or("its tool has no route, and so no body")?;
    let (mut fields, mut others) = (Vec::new(), Vec::new());
    for (name, value) in arguments.fields().into_iter().flatten() {
        match wire.place_of(&route, &name) {
            (RequestPart::Field, key) => fields.push((key.to_owned(), value)),
            _ => others.push((name, value)),
        }
    }
    let body = replaced(&Json::object(fields), target, value)?;
    let misfit = || format!("it is {}, and the body is an object", kind(&body));
    for (key, value) in body.fields().ok_or_else(misfit)? {
        let mut placed = wire.placements.iter().filter(|it| it.part == RequestPart::Field);
        let name = placed.find(|it| it.wire_name == key).map_or(&key, |it| &it.parameter);
        if wire.place_of(&route, name) != (RequestPart::Field, &key) {
            return Err(match route.method.has_body() {
                true => format!("the body declares no `{key}`, which is a parameter's name"),
                false => "it has a field that the body does not declare".to_owned(),
            });
        }
        others.push((name.clone(), value));
    }
    Ok(Json::object(others))
}

fn replaced(body: &Json, target: &str, value: &Json) -> Result<Json, String> {
    let mut ways = match target.starts_with('$') {
        true => locate(target, body)?,
        false => vec![way(body, target)?],
    };
    if ways.is_empty() {
        return Err(format!("`{target}` finds nothing in the body"));
    }
    // Of two nodes that lie in one another, the outer has the last word.
    ways.sort_by_key(|it| std::cmp::Reverse(it.len()));
    Ok(ways.iter().fold(body.clone(), |body, way| body.with_at(way, value.clone())))
}

/// The keys of a pointer, which may end in fields that are not there yet, or just past an array.
fn way(body: &Json, target: &str) -> Result<Vec<Key>, String> {
    let mut at = body.clone();
    let key = |token: std::borrow::Cow<'_, str>| {
        let is_like_an_index = token == "-" || index(&token).is_some();
        if let Some(elements) = at.elements() {
            let index = if token == "-" { elements.len() } else { index(&token)? };
            at = elements.get(index).cloned().unwrap_or_default();
            return (index <= elements.len()).then_some(Key::Index(index));
        }
        let has_fields = at.is_object() || at.is_null() && !is_like_an_index;
        at = at.get(&token).unwrap_or_default();
        has_fields.then(|| Key::Name(token.into_owned()))
    };
    let keys: Option<_> = pointer::segments(target).map(key).collect();
    keys.ok_or_else(|| format!("the body has no place `{target}`"))
}
