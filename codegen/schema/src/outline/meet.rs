//! Whether a value of one outline can also be of another.

use agentbind_core::Kinds;
use agentbind_core::exact::equal;
use agentbind_core::recipe::path::Selector;

use super::{Case, Outline};

/// How many pairs of cases are compared. Past this, as in a recursive type, they are said to meet.
const MAX_PAIRS: usize = 4096;
/// How far into arrays and objects the comparison goes.
const MAX_DEPTH: usize = 16;

/// Why no value of the source fits the target.
pub struct Clash {
    /// Where in the value, as a path such as `[*].name`. Empty for the value itself.
    pub at: String,
    pub reason: Reason,
}

pub enum Reason {
    Types {
        found: String,
        wanted: String,
    },
    /// The target requires a field that the source does not have.
    Lacks(String),
    /// The source always has a field that the target refuses.
    Brings(String),
}

impl Clash {
    fn here(reason: Reason) -> Self {
        Self { at: String::new(), reason }
    }

    fn under(mut self, part: &str) -> Self {
        self.at.insert_str(0, part);
        self
    }

    fn of_types(source: &Outline, target: &Outline) -> Self {
        Self::here(Reason::Types { found: source.to_string(), wanted: target.to_string() })
    }
}

/// Compares a source with the parameter that it feeds.
pub fn clash(source: &Outline, target: &Outline) -> Option<Clash> {
    Comparison { pairs: 0 }.outlines(source, target, 0)
}

/// The same, for the array that a wildcard makes of `elements`.
pub fn clash_of_array(elements: &Outline, target: &Outline) -> Option<Clash> {
    if !target.kinds().meets(Kinds::ARRAY) {
        let reason = Reason::Types { found: elements.in_array(), wanted: target.to_string() };
        return Some(Clash::here(reason));
    }
    Some(clash(elements, &target.elements()?)?.under("[*]"))
}

struct Comparison {
    pairs: usize,
}

impl Comparison {
    fn outlines(&mut self, source: &Outline, target: &Outline, depth: usize) -> Option<Clash> {
        let mut inside = None;
        for (from, source) in source.alternatives() {
            for (to, target) in target.alternatives() {
                self.pairs += 1;
                if self.pairs > MAX_PAIRS || depth > MAX_DEPTH {
                    return None;
                }
                let shared = shared_kinds(from, to);
                let clash = match shared {
                    Kinds::NONE => continue,
                    Kinds::ARRAY => self.arrays(&source, &target, depth + 1)?,
                    Kinds::OBJECT => self.objects((from, &source), (to, &target), depth + 1)?,
                    _ => return None,
                };
                inside.get_or_insert(clash);
            }
        }
        Some(inside.unwrap_or_else(|| Clash::of_types(source, target)))
    }

    /// The empty array is of both types, but a recipe that can pass on nothing else is wrong.
    fn arrays(&mut self, source: &Outline, target: &Outline, depth: usize) -> Option<Clash> {
        let (has, takes) = (source.lengths(), target.lengths());
        let lengths = |found, wanted| Some(Clash::here(Reason::Types { found, wanted }));
        let at_least = |count: &usize| format!("at least {}", elements(*count));
        let at_most = |count: &usize| format!("at most {}", elements(*count));
        if has.end() < takes.start() {
            return lengths(at_most(has.end()), at_least(takes.start()));
        }
        if has.start() > takes.end() {
            return lengths(at_least(has.start()), at_most(takes.end()));
        }
        Some(self.outlines(&source.elements()?, &target.elements()?, depth)?.under("[*]"))
    }

    fn objects(
        &mut self,
        (from, source): (&Case, &Outline),
        (to, target): (&Case, &Outline),
        depth: usize,
    ) -> Option<Clash> {
        let only_in_source = from.required().filter(|name| !target.requires(name));
        to.required().chain(only_in_source).find_map(|name| {
            match (source.field(name), target.field(name)) {
                (Some(source), Some(target)) => Some(
                    self.outlines(&source, &target, depth)?
                        .under(&Selector::Key(name.into()).to_string()),
                ),
                (None, _) => Some(Clash::here(Reason::Lacks(name.into()))),
                (_, None) => to.is_sealed().then(|| Clash::here(Reason::Brings(name.into()))),
            }
        })
    }
}

fn elements(count: usize) -> String {
    format!("{count} element{}", if count == 1 { "" } else { "s" })
}

/// The types of the values that both cases allow.
fn shared_kinds(from: &Case, to: &Case) -> Kinds {
    let kinds = (from.kinds() & to.kinds()) - Kinds::NULL;
    let nulls = from.kinds() & to.kinds() & Kinds::NULL;
    match (from.values(), to.values()) {
        (Some(from), Some(to)) if !from.iter().any(|a| to.iter().any(|b| equal(a, b))) => {
            Kinds::NONE
        }
        // That both may be `null` does not make a string fit a number.
        _ if from.kinds() == Kinds::NULL => nulls,
        _ => kinds,
    }
}
