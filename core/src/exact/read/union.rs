//! Chooses the variant of a union, and remembers how each nested union came out while the outermost
//! is read.
//!
//! Variants that share a recursive property each read it again. Without this, that would double the
//! work at each level of a document.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;

use serde::Deserializer;
use serde_json::Value;

use super::{Exact, Origin, Variant, read_value};
use crate::exact::error::{At, Error, Violation, likeliest};
use crate::schema::node;

/// What picks a variant before any is tried.
#[derive(Clone, Copy)]
pub enum By {
    Nothing,
    Property(&'static str),
    Status,
}

/// The values that pick each variant.
type Picks = &'static [&'static [&'static str]];

/// A status that picks the variant with this value.
pub fn status_for(pick: &str) -> Option<u16> {
    pick.replace('X', "0").parse().ok()
}

impl<T: Exact, U> Variant<U> for fn(T) -> U {
    fn untyped(&self, value: &Value) -> usize {
        T::untyped(value)
    }

    /// Looks at the tag first: that is quicker, and tells a wrong variant from a wrong value.
    fn read(&self, value: &Value, origin: Origin) -> Result<U, Error> {
        let mut tags = T::CONSTANTS.iter().chain(T::TAGS);
        match tags.find_map(|(name, tag)| tag.mismatch(name, value.get(name)?)) {
            Some(error) => Err(error),
            None => read_value(value, origin).map(self),
        }
    }
}

/// Of the variants that are picked and accept the value, the first with a field for most of its
/// properties.
pub fn choose<'de, U: Exact, D: Deserializer<'de>>(
    source: D,
    at: &At<'_>,
    by: By,
    picks: Picks,
) -> Result<U, D::Error> {
    let value = Value::read(source, at)?;
    let mut chosen = None;
    let untyped = |index: usize, value: &Value| U::VARIANTS[index].untyped(value);
    let mut read = |index: usize, value: &Value| {
        U::VARIANTS[index].read(value, Origin::of(at)).map(|variant| chosen = Some(variant))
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
        (By::Property(name), _) => Vec::from_iter(value.get(name).and_then(node::tag)),
        (By::Status, Some(status)) => {
            vec![status.to_string(), format!("{}XX", status / 100), "default".to_owned()]
        }
        _ => Vec::new(),
    };
    let brought: Vec<_> = brought.iter().map(String::as_str).collect();
    let mut groups = node::candidates(picks, &brought, at.is_open());
    groups.iter_mut().for_each(|group| group.sort_by_cached_key(|&index| untyped(index)));
    groups.concat()
}

/// The variant that took the value, or why none did.
pub(super) type TrialResult = Result<usize, Error>;

#[derive(Default)]
struct Trials {
    open: usize,
    begun: usize,
    /// By the union, and whether it was read as part of a reply.
    verdicts: Option<HashMap<(TypeId, bool), HashMap<Value, TrialResult>>>,
}

thread_local! {
    static TRIALS: RefCell<Trials> = RefCell::default();
}

/// The reading of one value as one union.
pub(super) struct Trial {
    key: (TypeId, bool),
    number: usize,
}

impl Trial {
    pub fn begin(union: TypeId, is_open: bool) -> Self {
        TRIALS.with_borrow_mut(|trials| {
            (trials.open, trials.begun) = (trials.open + 1, trials.begun.wrapping_add(1));
            Self { key: (union, is_open), number: trials.begun }
        })
    }

    pub fn earlier(&self, value: &Value) -> Option<TrialResult> {
        TRIALS.with_borrow(|trials| trials.verdicts.as_ref()?.get(&self.key)?.get(value).cloned())
    }

    /// Only a union that has others both around it and inside it can multiply the work.
    pub fn keep(&self, value: Value, verdict: TrialResult) {
        TRIALS.with_borrow_mut(|trials| {
            if trials.open > 1 && trials.begun != self.number {
                trials
                    .verdicts
                    .get_or_insert_default()
                    .entry(self.key)
                    .or_default()
                    .insert(value, verdict);
            }
        });
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        TRIALS.with_borrow_mut(|trials| {
            trials.open -= 1;
            trials.verdicts.take_if(|_| trials.open == 0);
        });
    }
}
