//! What `length`, `value` and `join` make of the value of their path.

use agentbind_core::recipe::path::{Function, Path};
use serde_json::json;

use crate::json::Json;
use crate::select::{Found, Nothing, kind};

/// Why an operand has no value.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Failure {
    Nothing(Nothing),
    /// The run cannot go on, whatever a schema or a fallback says.
    Stop(String),
}

impl From<Nothing> for Failure {
    fn from(nothing: Nothing) -> Self {
        Self::Nothing(nothing)
    }
}

/// The result still says what the path left out.
pub(super) fn apply(function: &Function, path: &Path, mut found: Found) -> Result<Found, Failure> {
    let (value, text) = (&found.value, &path.text);
    let misfit = |wanted| Nothing::Misfit(format!("`{text}` is {}, not {wanted}", kind(value)));
    let none = || Nothing::Absent(format!("`{text}` has no element"));
    found.value = match (function, value.elements()) {
        _ if value.is_null() => return Err(Nothing::Absent(format!("`{text}` is null")).into()),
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
