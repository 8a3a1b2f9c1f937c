//! The error that says which rule a value breaks and where, and the branch whose errors are
//! reported when a value fits none of a union.

use std::cell::Cell;
use std::fmt;

use serde_json::Value;

use crate::{Kinds, pointer};

/// A rule of a schema that a value breaks.
///
/// It prints the place and the rule but never the value, which may be a secret.
#[derive(Clone, PartialEq)]
pub struct Error(Box<(String, Violation)>);

impl Error {
    /// The JSON Pointer of the value: `/rows/0/price`, or `""` for the whole document.
    pub fn pointer(&self) -> &str {
        &self.0.0
    }

    /// The rule, in words: `must be at least 1`.
    pub fn message(&self) -> String {
        self.0.1.to_string()
    }

    /// The schema's keyword for the rule: `minimum`. Empty for text that is not JSON.
    pub fn keyword(&self) -> &'static str {
        match self.violation() {
            Violation::Type { .. } => "type",
            Violation::MissingProperty { .. } => "required",
            Violation::UnknownProperty { .. } => "additionalProperties",
            Violation::PropertyName { .. } => "propertyNames",
            Violation::NotAllowed { allowed, .. } if allowed.len() == 1 => "const",
            Violation::NotAllowed { .. } => "enum",
            Violation::Unequal { .. } => "const",
            Violation::Rule { keyword, .. } => keyword,
        }
    }

    #[doc(hidden)]
    pub fn violation(&self) -> &Violation {
        &self.0.1
    }

    pub(super) fn violation_mut(&mut self) -> &mut Violation {
        &mut self.0.1
    }

    /// The error of a value that is at `pointer` in a larger document.
    pub(super) fn under(mut self, pointer: &str) -> Self {
        self.0.0.insert_str(0, pointer);
        self
    }

    pub(super) fn new(pointer: String, violation: Violation) -> Self {
        Self(Box::new((pointer, violation)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.pointer(), self.violation()) {
            (
                "",
                violation @ (Violation::MissingProperty { .. }
                | Violation::Rule { keyword: "", .. }),
            ) => violation.fmt(f),
            ("", violation) => write!(f, "the value {violation}"),
            (pointer, violation) => write!(f, "{}: {violation}", Quoted(pointer)),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut error = f.debug_struct("Error");
        error.field("pointer", &self.pointer()).field("message", &self.message()).finish()
    }
}

impl std::error::Error for Error {}

/// So that `?` takes a conversion between two forms of a type, also where they are one type.
impl From<std::convert::Infallible> for Error {
    fn from(never: std::convert::Infallible) -> Self {
        match never {}
    }
}

/// A broken rule, with what a diagnostic needs to suggest a fix.
#[derive(Clone, Debug, PartialEq)]
pub enum Violation {
    Type {
        expected: Kinds,
        found: Kinds,
    },
    /// Points at the object.
    MissingProperty {
        name: String,
    },
    /// Points at the property.
    UnknownProperty {
        name: String,
        known: Vec<String>,
    },
    /// Points at the property.
    PropertyName {
        name: String,
        cause: Box<Violation>,
    },
    NotAllowed {
        found: Value,
        allowed: Vec<Value>,
    },
    /// `const` with `$data`: `other` is the path of the value to equal, from their common parent.
    Unequal {
        other: String,
    },
    Rule {
        keyword: &'static str,
        message: String,
    },
}

impl Violation {
    pub(super) fn rule(keyword: &'static str, message: impl Into<String>) -> Self {
        Self::Rule { keyword, message: message.into() }
    }

    pub(super) fn wrong_type(expected: Kinds, found: Kinds) -> Self {
        Self::Type { expected, found: expected.contrast(found) }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type { expected: Kinds::NONE, .. } => f.write_str("is not allowed"),
            Self::Type { expected, found } => write!(f, "must be {expected}, not {found}"),
            Self::MissingProperty { name } => write!(f, "missing property {}", Quoted(name)),
            Self::UnknownProperty { name, .. } => write!(f, "unknown property {}", Quoted(name)),
            Self::PropertyName { name, cause } => write!(f, "the name {} {cause}", Quoted(name)),
            Self::NotAllowed { allowed, .. } => match allowed.as_slice() {
                [] => f.write_str("is not allowed"),
                [only] => write!(f, "must be {}", listed(std::slice::from_ref(only))),
                _ => write!(f, "must be one of {}", listed(allowed)),
            },
            Self::Unequal { other } => write!(f, "must equal {}", Quoted(other)),
            Self::Rule { message, .. } => f.write_str(message),
        }
    }
}

/// Text in backticks, with control characters escaped.
pub(super) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("`")?;
        for character in self.0.chars() {
            if character.is_control() {
                character.escape_default().fmt(f)?;
            } else {
                character.fmt(f)?;
            }
        }
        f.write_str("`")
    }
}

pub(super) fn listed(values: &[Value]) -> String {
    const SHOWN: usize = 12;
    let quote = |value: &Value| match value {
        Value::String(text) if !text.is_empty() => Quoted(text).to_string(),
        other => Quoted(&other.to_string()).to_string(),
    };
    let shown = values.iter().take(SHOWN).map(quote).collect::<Vec<_>>().join(", ");
    match values.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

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

/// The way from the top of a document to a value. It lives on the stack, and costs nothing until
/// there is an error.
#[derive(Clone, Copy)]
pub enum At<'a> {
    /// serde's errors hold only text, so a caller that wants an [`Error`] gives a place for it.
    Top(Option<&'a Cell<Option<Error>>>),
    Property(&'a At<'a>, &'a str),
    Element(&'a At<'a>, usize),
    /// The same place, inside a type that is for what a server sends.
    Open(&'a At<'a>),
    /// The same, where that type is a struct whose fields may all be missing or unfit.
    Lenient(&'a At<'a>),
    /// The same place, which is the whole body of a reply. It has this status if it came over HTTP.
    Body(&'a At<'a>, Option<u16>),
}

impl At<'_> {
    pub(super) fn pointer(&self) -> String {
        match self {
            Self::Top(_) => String::new(),
            Self::Property(parent, name) => pointer::join(&parent.pointer(), name),
            Self::Element(parent, index) => format!("{}/{index}", parent.pointer()),
            Self::Open(place) | Self::Lenient(place) | Self::Body(place, _) => place.pointer(),
        }
    }

    /// Whether `null` in an optional property reads as absent here. It depends on the place, since
    /// arguments and results may share a type.
    pub(super) fn is_open(&self) -> bool {
        match self {
            Self::Top(_) => false,
            Self::Property(parent, _) | Self::Element(parent, _) => parent.is_open(),
            Self::Open(_) | Self::Lenient(_) | Self::Body(..) => true,
        }
    }

    /// If this is the whole body of a reply, its status.
    pub(super) fn body(&self) -> Option<Option<u16>> {
        match self {
            Self::Body(_, status) => Some(*status),
            Self::Open(place) | Self::Lenient(place) => place.body(),
            _ => None,
        }
    }

    #[cold]
    pub(super) fn fail<E: serde::de::Error>(&self, violation: Violation) -> E {
        self.raise(Error::new(String::new(), violation))
    }

    /// Fails with an error whose pointer starts at this value.
    #[cold]
    pub(super) fn raise<E: serde::de::Error>(&self, error: Error) -> E {
        E::custom(self.record(error))
    }

    /// Gives the text for serde's error, which nobody reads if there is a place for the error itself.
    fn record(&self, error: Error) -> String {
        let error = error.under(&self.pointer());
        let mut at = self;
        while let Self::Property(parent, _)
        | Self::Element(parent, _)
        | Self::Open(parent)
        | Self::Lenient(parent)
        | Self::Body(parent, _) = at
        {
            at = parent;
        }
        let Self::Top(Some(slot)) = at else { return error.to_string() };
        slot.set(Some(error));
        String::new()
    }
}
