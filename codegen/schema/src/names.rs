//! Rust names for any text.

use std::collections::HashSet;

use heck::{ToPascalCase, ToSnakeCase};
use proc_macro2::{Ident, Span};

const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// A name for a module, function or field: `page_size`, `r#type`, `self_`, `_1x`, `plus`.
pub fn snake(text: &str) -> Ident {
    ident(&snake_text(text))
}

/// A name for a type or variant: `PageSize`, `Self_`, `_1x`, `Plus`.
pub fn pascal(text: &str) -> Ident {
    ident(&pascal_text(text))
}

/// A name for each of some methods, which is none of `reserved`.
pub fn distinct_snake(reserved: &[&str], texts: &[&str]) -> Vec<Ident> {
    let names = Scope::with(reserved).distinct(texts, snake_text, "_");
    names.iter().map(|name| ident(name)).collect()
}

pub(crate) fn snake_text(text: &str) -> String {
    legal(words(text).to_snake_case())
}

pub(crate) fn pascal_text(text: &str) -> String {
    legal(words(text).to_pascal_case())
}

/// The caller's own spelling, such as `HTTPConfig`, if it is a type's name already.
pub(crate) fn root_text(text: &str) -> String {
    let is_pascal = text.starts_with(|first: char| first.is_ascii_uppercase())
        && text.chars().all(|character| character.is_ascii_alphanumeric());
    if is_pascal { legal(text.to_owned()) } else { pascal_text(text) }
}

/// The identifier for a name that this module made.
pub fn ident(name: &str) -> Ident {
    if KEYWORDS.contains(&name) {
        Ident::new_raw(name, Span::call_site())
    } else {
        Ident::new(name, Span::call_site())
    }
}

fn legal(name: String) -> String {
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        format!("_{name}")
    } else if matches!(name.as_str(), "self" | "Self" | "super" | "crate") {
        format!("{name}_")
    } else {
        name
    }
}

/// The text as ASCII words. Symbols are spelled out only where nothing else is left.
///
/// rustc normalizes other letters and warns of those that look alike, so they are left out of names.
fn words(text: &str) -> String {
    if text.is_empty() {
        return "empty".to_owned();
    }
    if !text.chars().any(|character| character.is_ascii_alphanumeric()) {
        return spelled(text);
    }
    let mut words = String::new();
    for character in text.chars() {
        match character {
            '\'' => {}
            _ if character.is_ascii() => words.push(character),
            _ => words.push(unaccented(character).unwrap_or(' ')),
        }
    }
    words
}

fn unaccented(letter: char) -> Option<char> {
    const LATIN_1: &[u8] = b"AAAAAAACEEEEIIIIDNOOOOO OUUUUYTsaaaaaaaceeeeiiiidnooooo ouuuuyty";
    LATIN_1.get((letter as usize).checked_sub(0xC0)?).map(|&byte| char::from(byte))
}

/// The text with each symbol as a word, which tells `c++` from `c#` and `+1` from `-1`.
pub(crate) fn spelled(text: &str) -> String {
    const SYMBOLS: &str = "+plus -minus *star /slash \\backslash =eq <lt >gt !not &and |or ^caret \
        %percent $dollar #hash @at ~tilde ?question .dot ,comma :colon ;semicolon _underscore";
    let mut words = String::new();
    for character in text.chars() {
        if character.is_ascii_alphanumeric() {
            words.push(character);
        } else if character == ' ' {
            words += " space ";
        } else {
            match SYMBOLS.split(' ').find_map(|entry| entry.strip_prefix(character)) {
                Some(word) => words += &format!(" {word} "),
                None => words += &format!(" u{:x} ", u32::from(character)),
            }
        }
    }
    words
}

/// The names that are taken in one Rust namespace.
#[derive(Default)]
pub(crate) struct Scope(HashSet<String>);

impl Scope {
    pub(crate) fn with(reserved: &[&str]) -> Self {
        Self(reserved.iter().map(|&name| name.to_owned()).collect())
    }

    /// Takes the name, if it is free.
    pub(crate) fn claim(&mut self, name: &str) -> bool {
        self.0.insert(name.to_owned())
    }

    /// Takes the first candidate that is free, or else the first with a number after it.
    pub(crate) fn take(&mut self, candidates: &[String], separator: &str) -> String {
        let stem = candidates[0].trim_end_matches('_');
        // Past a few clashes, counting from the number of names keeps this linear.
        let numbers = (2..10).chain(self.0.len()..);
        let numbered = numbers.map(|number| format!("{stem}{separator}{number}"));
        let mut all = candidates.iter().cloned().chain(numbered);
        all.find(|name| self.0.insert(name.clone())).expect("numbers do not run out")
    }

    /// Distinct names for the properties of an object or the values of an enum.
    ///
    /// Text that is a Rust name already keeps it, and each text gets one name however they are ordered.
    pub(crate) fn distinct(
        &mut self,
        texts: &[&str],
        case: fn(&str) -> String,
        separator: &str,
    ) -> Vec<String> {
        let plain: Vec<String> = texts.iter().map(|text| case(text)).collect();
        let mut uses = std::collections::HashMap::new();
        for name in &plain {
            *uses.entry(name).or_insert(0) += 1;
        }
        let kept: Vec<bool> = (texts.iter().zip(&plain))
            .map(|(text, name)| text == name && self.0.insert(name.clone()))
            .collect();
        let mut order: Vec<_> = (0..texts.len()).filter(|&index| !kept[index]).collect();
        order.sort_by_key(|&index| texts[index]);
        let mut names = plain.clone();
        for index in order {
            let (text, plain) = (texts[index], &plain[index]);
            names[index] = if uses[plain] > 1 && !text.is_empty() {
                self.take(&[case(&spelled(text))], separator)
            } else {
                self.take(&[plain.clone(), format!("{plain}_")], separator)
            };
        }
        names
    }
}

/// The name for one element of a list that is called `plural`.
pub(crate) fn singular(plural: &str) -> String {
    let lower = plural.to_ascii_lowercase();
    let ends = |endings: &[&str]| endings.iter().any(|ending| lower.ends_with(ending));
    let without = |count: usize| &plural[..plural.len() - count];
    if ends(&["series", "species", "ss", "us", "is"]) || plural.len() < 3 {
        format!("{plural} item")
    } else if ends(&["children"]) {
        without(3).to_owned()
    } else if ends(&["ies"]) && !ends(&["cookies", "movies"]) {
        format!("{}y", without(3))
    } else if ends(&["sses", "xes", "ches", "shes", "tuses", "iases"]) {
        without(2).to_owned()
    } else if ends(&["s"]) {
        without(1).to_owned()
    } else {
        format!("{plural} item")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_a_name() {
        let cases = [
            ("pageSize", "page_size", "PageSize"),
            ("API-get-user", "api_get_user", "ApiGetUser"),
            ("type", "r#type", "Type"),
            ("Self", "self_", "Self_"),
            ("1x", "_1x", "_1x"),
            ("", "empty", "Empty"),
            ("<=", "lt_eq", "LtEq"),
            ("café", "cafe", "Cafe"),
            ("株", "u682a", "U682a"),
        ];
        for (text, field, variant) in cases {
            assert_eq!(
                (snake(text).to_string(), pascal(text).to_string()),
                (field.into(), variant.into())
            );
        }
    }

    #[test]
    fn texts_that_meet_are_told_apart() {
        let fields =
            Scope::with(&["new"]).distinct(&["aB", "a_b", "new", "$id", "id"], snake_text, "_");
        assert_eq!(fields, ["a_b_2", "a_b", "new_", "dollar_id", "id"]);
        let variants = Scope::default().distinct(&["c", "c++", "+1", "-1"], pascal_text, "");
        assert_eq!(variants, ["C", "CPlusPlus", "Plus1", "Minus1"]);
    }
}
