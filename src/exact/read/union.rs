//! Choosing the variant of a union.

use serde::de::{Deserialize, Deserializer};
use serde_json::Value;

use super::Exact;
use crate::exact::error::{At, Error, Violation, likeliest};
use crate::exact::from_value;
use crate::exact::view::Json;

/// Reads a value as one variant.
pub type Attempt<T> = fn(&Value) -> Result<T, Error>;

/// Reads `T`, looking at its tag first: that is quicker, and tells a wrong variant from a wrong value.
pub fn attempt<T: Exact>(value: &Value) -> Result<T, Error> {
    let mut tags = T::CONSTANTS.iter();
    match tags.find_map(|(name, tag)| tag.mismatch(name, value.get(name)?)) {
        Some(error) => Err(error),
        None => from_value(value),
    }
}

/// Of the variants that accept the value, the first with a field for most of its properties.
pub fn choose<'de, T: Json, D: Deserializer<'de>>(
    source: D,
    at: &At<'_>,
    variants: &[Attempt<T>],
) -> Result<T, D::Error> {
    let value = Value::deserialize(source)?;
    let mut best: Option<T> = None;
    let mut failures = Vec::new();
    for read in variants {
        match read(&value) {
            Ok(variant) if variant.untyped() == 0 => return Ok(variant),
            Ok(variant)
                if best.as_ref().is_some_and(|best| best.untyped() <= variant.untyped()) => {}
            Ok(variant) => best = Some(variant),
            Err(error) => failures.push(vec![error]),
        }
    }
    best.ok_or_else(|| match likeliest(failures).pop() {
        Some(error) => at.raise(error),
        None => at.fail(Violation::rule("anyOf", "is not allowed")),
    })
}
