//! Tells the keys of a result that are data, such as addresses and ids, from the names of fields.
//!
//! A key that is wrongly taken for data is only left out of the schema. One that is wrongly taken
//! for a name is copied into a file that gets committed, so doubt counts for data.

use agentbind_core::Kinds;
use serde_json::{Map, Value};

/// What the name of a field that identifies its row ends in.
const IDS: [&str; 8] = ["code", "handle", "id", "key", "login", "name", "slug", "symbol"];
const LONGEST_NAME: usize = 64;
/// From this many keys on, objects that all have the same fields are rows.
const FEWEST_ROWS: usize = 4;

/// Whether all keys of an object are data, also those that look like names.
pub fn is_map(object: &Map<String, Value>) -> bool {
    let Some(first) = object.values().find(|it| !it.is_null()).or(object.values().next()) else {
        return false;
    };
    let kind = |value: &Value| if value.is_number() { Kinds::NUMBER } else { Kinds::of(value) };
    let is_uniform = object.values().all(|it| it.is_null() || kind(it) == kind(first));
    let data = object.iter().filter(|(key, value)| is_data(key, value)).count();
    let is_code = |key: &String| {
        key.is_ascii() && (!key.contains(char::is_lowercase) || key.ends_with(char::is_numeric))
    };
    let is_row = |value: &Value| {
        let both = value.as_object().zip(first.as_object());
        both.is_some_and(|(row, first)| !row.is_empty() && row.keys().eq(first.keys()))
    };
    data * 2 > object.len()
        || is_uniform && (data * 2 == object.len() || object.keys().all(is_code))
        || object.len() >= FEWEST_ROWS && object.values().all(is_row)
}

/// Whether a key is data by its own looks, or because its value repeats it as an id or a name.
pub fn is_data(key: &str, value: &Value) -> bool {
    let is_id = |name: &str| IDS.iter().any(|it| name.to_ascii_lowercase().ends_with(it));
    let is_repeated =
        value.as_object().is_some_and(|row| row.iter().any(|(name, it)| it == key && is_id(name)));
    is_repeated || !is_name(key)
}

fn is_name(key: &str) -> bool {
    // As in `@odata.nextLink` and `$schema`.
    let marked = key.strip_prefix(['@', '$', '#']);
    let separators: &[char] = if marked.is_some() { &['_', '-', '.'] } else { &['_', '-'] };
    let words: Vec<_> = marked.unwrap_or(key).split(separators).collect();
    let count = |has: fn(&char) -> bool| key.chars().filter(has).count();
    let digits = count(char::is_ascii_digit);
    let is_ticket = digits > 0 && key.contains('-') && count(|it| it.is_lowercase()) == 0;
    let has_random_tail = words[1..].iter().any(|word| {
        word.len() >= 12
            && word.chars().filter(char::is_ascii_uppercase).count() * 3 >= word.len()
            && word.contains(char::is_lowercase)
    });
    key.chars().count() <= LONGEST_NAME
        && (key.starts_with(char::is_alphabetic) || count(|it| it.is_alphabetic()) > digits)
        && words.iter().all(|word| is_word(word))
        && !is_ticket
        && !has_random_tail
}

/// Letters, with at most one short number among them, as in `sha256`.
fn is_word(word: &str) -> bool {
    let mut numbers = word.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty());
    word.chars().all(char::is_alphanumeric)
        && numbers.next().is_none_or(|it| it.len() < 4)
        && numbers.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_told_from_data() {
        let names = "id ID nextPageToken created_at content-type _links @odata.nextLink $schema sha256 \
            ipv4Address sma_200 52w_high line1 p95 名前";
        for name in names.split(' ') {
            assert!(is_name(name), "{name}");
        }
        let data = "ann@example.test,2026-01-05,42,10.0.0.1,example.test,src/main.rs,https://a.test,Ann Lee,\
            123e4567-e89b-42d3-a456-426614174000,U024BE7LH,cus_NffrFeUfNVxHib,PROJ-12,user_10442,9f86d08,+4912,";
        for key in data.split(',') {
            assert!(!is_name(key), "{key}");
        }
    }
}
