//! Choosing the variant of a union.

use std::any::TypeId;

use serde::Deserializer;
use serde_json::Value;

use super::trials::Trial;
use super::{Exact, Origin, read_value};
use crate::exact::at::At;
use crate::exact::error::{Error, Violation};
use crate::exact::likeliest::likeliest;
use crate::schema::pick;

/// What picks a variant before any is tried.
#[derive(Clone, Copy)]
pub enum By {
    Nothing,
    Property(&'static str),
    Status,
}

/// The values that pick each variant.
type Picks = &'static [&'static [&'static str]];

/// A status that picks the variant with these values.
pub fn status_for(values: &[&str]) -> Option<u16> {
    values.first()?.replace('X', "0").parse().ok()
}

/// A variant of the union `U`, given by its constructor.
pub trait Variant<U> {
    fn untyped(&self, value: &Value) -> usize;
    fn read(&self, value: &Value, origin: Origin) -> Result<U, Error>;
}

impl<T: Exact, U> Variant<U> for fn(T) -> U {
    fn untyped(&self, value: &Value) -> usize {
        T::untyped(value)
    }

    /// Looks at the tag first: that is quicker, and tells a wrong variant from a wrong value.
    fn read(&self, value: &Value, origin: Origin) -> Result<U, Error> {
        match T::CONSTANTS.iter().find_map(|(name, tag)| tag.mismatch(name, value.get(name)?)) {
            Some(error) => Err(error),
            None => read_value(value, origin).map(self),
        }
    }
}

pub fn fewest<U>(value: &Value, variants: &[&dyn Variant<U>]) -> usize {
    variants.iter().map(|variant| variant.untyped(value)).min().unwrap_or(0)
}

/// Of the variants that are picked and accept the value, the first with a field for most of its
/// properties.
pub fn choose<'de, U: 'static, D: Deserializer<'de>>(
    source: D,
    at: &At<'_>,
    (by, picks): (By, Picks),
    variants: &[&dyn Variant<U>],
) -> Result<U, D::Error> {
    let value = Value::read(source, at)?;
    let mut chosen = None;
    let untyped = |index: usize, value: &Value| variants[index].untyped(value);
    let mut read = |index: usize, value: &Value| {
        variants[index].read(value, Origin::of(at)).map(|variant| chosen = Some(variant))
    };
    let failure = try_each(TypeId::of::<U>(), (by, picks), value, at, &untyped, &mut read);
    chosen.ok_or_else(|| match failure {
        Some(error) => at.raise(error),
        None => at.fail(Violation::rule("anyOf", "is not allowed")),
    })
}

/// Reads variants until one takes the value, and otherwise gives the likeliest failure. It is not
/// generic, so that it is compiled once and not for each union.
fn try_each(
    union: TypeId,
    (by, picks): (By, Picks),
    value: Value,
    at: &At<'_>,
    untyped: &dyn Fn(usize, &Value) -> usize,
    read: &mut dyn FnMut(usize, &Value) -> Result<(), Error>,
) -> Option<Error> {
    let trial = Trial::begin(union, at.is_open());
    if let Some(verdict) = trial.earlier(&value) {
        return verdict.and_then(|index| read(index, &value)).err();
    }
    let mut failures = vec![Vec::new(); picks.len()];
    let order = best_first((by, picks), &value, at, &|index| untyped(index, &value));
    for (attempt, index) in order.into_iter().enumerate() {
        match read(index, &value) {
            Ok(()) if attempt == 0 => return None,
            Ok(()) => {
                trial.keep(value, Ok(index));
                return None;
            }
            Err(error) => failures[index].push(error),
        }
    }
    failures.retain(|errors| !errors.is_empty());
    let error = likeliest(failures).pop()?;
    trial.keep(value, Err(error.clone()));
    Some(error)
}

fn best_first(
    (by, picks): (By, Picks),
    value: &Value,
    at: &At<'_>,
    untyped: &dyn Fn(usize) -> usize,
) -> Vec<usize> {
    let brought = match (by, at.body().flatten()) {
        (By::Property(name), _) => Vec::from_iter(value.get(name).and_then(pick::tag)),
        (By::Status, Some(status)) => {
            vec![status.to_string(), format!("{}XX", status / 100), "default".to_owned()]
        }
        _ => Vec::new(),
    };
    let brought: Vec<_> = brought.iter().map(String::as_str).collect();
    let mut groups = pick::candidates(picks, &brought, at.is_open());
    groups.iter_mut().for_each(|group| group.sort_by_cached_key(|&index| untyped(index)));
    groups.concat()
}
