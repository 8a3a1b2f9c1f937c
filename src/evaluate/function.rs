//! What `length`, `value`, `join` and `pick` make of the value of their path.

use agentbind_core::recipe::path::{Function, Path};
use serde_json::json;

use super::failure::Failure;
use super::pick::pick;
use crate::json::Json;
use crate::select::{Found, Nothing, kind};

/// What a function makes of a value, if anything.
pub fn applied(function: &Function, path: &Path, value: Json) -> Option<Json> {
    Some(apply(function, path, Found { value, ..Found::default() }).ok()?.value)
}

/// The result still says what the path left out.
pub(super) fn apply(function: &Function, path: &Path, mut found: Found) -> Result<Found, Failure> {
    let (value, text) = (&found.value, &path.text);
    let misfit = |wanted| Nothing::Misfit(format!("`{text}` is {}, not {wanted}", kind(value)));
    let none = || Nothing::Absent(format!("`{text}` has no element"));
    found.value = match (function, value.elements()) {
        _ if value.is_null() => return Err(Nothing::Absent(format!("`{text}` is null")).into()),
        (Function::Pick { selectors, takes_all }, _) => pick(selectors, *takes_all, path, value)?,
        (Function::Length, Some(elements)) => json!(elements.len()).into(),
        (Function::Length, None) => {
            json!(value.text().ok_or_else(|| misfit("an array or a string"))?.chars().count())
                .into()
        }
        (_, None) => return Err(misfit("an array").into()),
        (Function::Value, Some(elements)) if elements.len() > 1 => {
            let count = elements.len();
            return Err(Failure::Stop(format!(
                "`{text}` has {count} elements, and `value` takes one"
            )));
        }
        (Function::Value, Some(mut elements)) => elements.pop().ok_or_else(none)?,
        (Function::Join(between), Some(elements)) => {
            let mut texts = Vec::new();
            for element in elements {
                let reason = || format!("an element of `{text}` is {}", kind(&element));
                if element.is_array() || element.is_object() {
                    let takes = "`join` takes strings, numbers and booleans";
                    return Err(Nothing::Misfit(format!("{}, and {takes}", reason())).into());
                } else if !element.is_null() {
                    texts.extend(element.joined());
                } else if path.optional_value.is_some() {
                    found.lacking += 1;
                } else {
                    return Err(Nothing::Incomplete(reason()).into());
                }
            }
            Json::string(&(!texts.is_empty()).then(|| texts.join(between)).ok_or_else(none)?)
        }
    };
    Ok(found)
}
