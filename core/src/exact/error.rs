//! The error that says which rule a value breaks, and where.

use std::fmt;

use serde_json::Value;

use crate::Kinds;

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
