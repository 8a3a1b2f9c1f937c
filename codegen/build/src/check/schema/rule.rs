//! The rule that a value breaks, in words, also where it is one of the patterns of a format.

use agentbind_core::exact;
use agentbind_core::exact::__support::Violation;

/// What the formats' patterns mean.
const PATTERNS: [(&str, &str); 12] = [
    ("^[a-z][a-z0-9_]*$", "must be lower-case letters, digits and `_`, starting with a letter"),
    (
        "^[a-z][a-z0-9-]{0,63}$",
        "must be up to 64 lower-case letters, digits and `-`, starting with a letter",
    ),
    (
        "^[a-zA-Z][a-zA-Z0-9]*$",
        "must be letters and digits, starting with a letter, as in `camelCase`",
    ),
    ("^[0-9a-f]{8}-[0-9a-f]{4}-", "must be a UUID in lower case"),
    (r"^(?:\$done|", "must be a step's id, `$done` or `$pause`"),
    (r"^\S(?:.*\S)?$", "must be one line that neither starts nor ends with a space"),
    (r"^\S+$", "must be one word, with no spaces"),
    (
        "^[a-z0-9][a-z0-9-]*(?:",
        "must be lower-case letters, digits and `-`, in parts joined by `.`",
    ),
    ("^[A-Za-z0-9_@./:+-]+$", "must be made of letters, digits and `_@./:+-`"),
    ("^[A-Za-z0-9_./+-]+$", "must be one program, made of letters, digits and `_./+-`"),
    ("^[A-Za-z0-9_.:-]+$", "must be made of letters, digits and `_.:-`"),
    (
        "^[A-Za-z0-9_.:-]+(?:/",
        "must be `server` or `server/tool`, made of letters, digits and `_.:-`",
    ),
];

/// The rule that an error is about, as the end of a sentence.
pub(super) fn rule(error: &exact::Error) -> String {
    worded(error.violation())
}

pub(super) fn worded(violation: &Violation) -> String {
    let message = violation.to_string();
    let known = PATTERNS.iter().find(|(pattern, _)| message.contains(pattern));
    known.map_or(message, |(_, words)| (*words).to_owned())
}
