//! Tells which keywords hold subschemas, and checks the values of the others.

use agentbind_core::schema::{Data, List, Named, Note, One};
use serde_json::Value;

use crate::ProblemKind::{self, Invalid, Unsupported};

pub(super) const TYPES: [&str; 7] =
    ["null", "boolean", "integer", "number", "string", "array", "object"];

pub(super) type BadKeyword = (ProblemKind, String);

/// How a keyword holds its subschemas.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nesting {
    One,
    List,
    Named,
}

/// `None` for a keyword that holds no subschema in the canonical form.
pub(super) fn applicator(keyword: &str) -> Option<Nesting> {
    let (one, list) =
        (One::called(keyword).map(|_| Nesting::One), List::called(keyword).map(|_| Nesting::List));
    one.or(list).or(Named::called(keyword).map(|_| Nesting::Named))
}

/// Whether a keyword never refuses a value.
pub(super) fn is_annotation(keyword: &str) -> bool {
    keyword == "$defs" || Note::called(keyword).is_some()
}

/// Checks a keyword's value. `Ok(false)` for a keyword that the canonical form leaves out.
pub(super) fn check(keyword: &str, value: &Value) -> Result<bool, BadKeyword> {
    let (holds, expected) = match keyword {
        "title" | "description" | "format" => return Ok(value.is_string()),
        "deprecated" | "readOnly" | "writeOnly" => return Ok(value.is_boolean()),
        "default" => return Ok(true),
        "const" => (true, ""),
        "enum" => (value.is_array(), "a list of values"),
        "type" => return check_type(value).map(|()| true),
        "pattern" => (value.is_string(), "a string"),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
            (value.is_number(), "a number")
        }
        "multipleOf" => (value.as_f64().is_some_and(|number| number > 0.0), "a number above 0"),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties"
        | "minContains" | "maxContains" => {
            let is_count = |number: f64| number >= 0.0 && number.fract() == 0.0;
            (value.as_f64().is_some_and(is_count), "a whole number that is not negative")
        }
        "uniqueItems" => (value.is_boolean(), "`true` or `false`"),
        "required" => (is_names(value), "a list of property names"),
        "dependentRequired" => (
            value.as_object().is_some_and(|lists| lists.values().all(is_names)),
            "an object whose values are lists of property names",
        ),
        _ => return Ok(false),
    };
    match Data::read(value) {
        Some(data) => check_data(keyword, data).map(|()| true),
        None if holds => Ok(true),
        None => Err((Invalid, format!("`{keyword}` must be {expected}"))),
    }
}

pub(super) fn is_names(value: &Value) -> bool {
    value.as_array().is_some_and(|names| names.iter().all(Value::is_string))
}

fn check_type(value: &Value) -> Result<(), BadKeyword> {
    let names = match value {
        Value::Array(names) if !names.is_empty() => names,
        single => std::slice::from_ref(single),
    };
    let Some(unknown) = names.iter().find(|name| !TYPES.iter().any(|known| name == known)) else {
        return Ok(());
    };
    Err((Invalid, format!("{unknown} is not a type: the types are `{}`", TYPES.join("`, `"))))
}

fn check_data(keyword: &str, data: Option<Data>) -> Result<(), BadKeyword> {
    if !matches!(keyword, "const" | "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum")
    {
        return Err((Unsupported, format!("`$data` cannot be enforced in `{keyword}`")));
    }
    match data {
        Some(_) => Ok(()),
        None => Err((
            Unsupported,
            "`$data` must be a relative pointer to a value, like `1/name`".into(),
        )),
    }
}
