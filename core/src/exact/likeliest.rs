//! Picks the branch whose errors are reported when a value fits no branch of a union.

use super::error::{Error, Violation};

/// Of the ways in which a value fails each branch of a union, those of the branch that it was most
/// likely meant for. Pointers start at the value.
pub(super) fn likeliest(mut branches: Vec<Vec<Error>>) -> Vec<Error> {
    fn nearness(error: &Error) -> usize {
        match (error.pointer().matches('/').count(), error.violation()) {
            (0, Violation::Type { .. }) => 0,
            (0, Violation::NotAllowed { .. }) => 1,
            (1, Violation::NotAllowed { allowed, .. }) if allowed.len() == 1 => 1,
            (0, Violation::MissingProperty { .. }) | (1, Violation::UnknownProperty { .. }) => 2,
            (depth, _) => 3 + depth,
        }
    }
    for errors in &mut branches {
        errors.sort_by_key(|error| nearness(error).min(2));
    }
    let score = |errors: &Vec<Error>| errors.iter().map(nearness).min().unwrap_or(0);
    let best = branches.iter().map(score).max().unwrap_or(0);
    branches.retain(|errors| !errors.is_empty() && score(errors) == best);
    branches.sort_by_key(Vec::len);
    let mut branches = branches.into_iter();
    let Some(mut errors) = branches.next() else { return Vec::new() };
    if best < 2 {
        // The value is of no branch, so only what tells the branches apart is at fault.
        errors.truncate(1);
        branches.for_each(|other| widen(&mut errors[0], &other[0]));
    }
    errors
}

/// Lets `error` also name what `other` would have accepted in the same place.
fn widen(error: &mut Error, other: &Error) {
    if error.pointer() != other.pointer() {
        return;
    }
    match (error.violation_mut(), other.violation()) {
        (Violation::Type { expected, .. }, Violation::Type { expected: more, .. }) => {
            *expected = *expected | *more;
        }
        (Violation::NotAllowed { allowed, .. }, Violation::NotAllowed { allowed: more, .. }) => {
            let new: Vec<_> =
                more.iter().filter(|value| !allowed.contains(value)).cloned().collect();
            allowed.extend(new);
        }
        _ => {}
    }
}
