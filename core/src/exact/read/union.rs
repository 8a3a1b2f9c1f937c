//! Choosing the variant of a union.

use serde::de::{Deserialize, Deserializer};
use serde_json::Value;

use super::{Exact, read_value};
use crate::exact::at::At;
use crate::exact::error::{Error, Violation};
use crate::exact::likeliest::likeliest;

/// A variant of the union `U`, given by its constructor.
pub trait Variant<U> {
    fn untyped(&self, value: &Value) -> usize;
    fn read(&self, value: &Value, is_open: bool) -> Result<U, Error>;
}

impl<T: Exact, U> Variant<U> for fn(T) -> U {
    fn untyped(&self, value: &Value) -> usize {
        T::untyped(value)
    }

    /// Looks at the tag first: that is quicker, and tells a wrong variant from a wrong value.
    fn read(&self, value: &Value, is_open: bool) -> Result<U, Error> {
        match T::CONSTANTS.iter().find_map(|(name, tag)| tag.mismatch(name, value.get(name)?)) {
            Some(error) => Err(error),
            None => read_value(value, is_open).map(self),
        }
    }
}

pub fn fewest<U>(value: &Value, variants: &[&dyn Variant<U>]) -> usize {
    variants.iter().map(|variant| variant.untyped(value)).min().unwrap_or(0)
}

/// Of the variants that accept the value, the first with a field for most of its properties.
pub fn choose<'de, U, D: Deserializer<'de>>(
    source: D,
    at: &At<'_>,
    variants: &[&dyn Variant<U>],
) -> Result<U, D::Error> {
    let value = Value::deserialize(source)?;
    let mut failures = vec![Vec::new(); variants.len()];
    for index in best_first(variants.iter().map(|variant| variant.untyped(&value)).collect()) {
        match variants[index].read(&value, at.is_open()) {
            Ok(variant) => return Ok(variant),
            Err(error) => failures[index].push(error),
        }
    }
    Err(match likeliest(failures).pop() {
        Some(error) => at.raise(error),
        None => at.fail(Violation::rule("anyOf", "is not allowed")),
    })
}

/// Not generic, so that the sort is compiled once and not for each union.
fn best_first(untyped: Vec<usize>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..untyped.len()).collect();
    order.sort_by_key(|&index| untyped[index]);
    order
}
