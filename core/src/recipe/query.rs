//! Writes values in a URL as JavaScript's `URLSearchParams` does, wherever that loses nothing.

use std::fmt::{self, Write};

use serde_json::Value;

use crate::exact::number::is_long;

/// The query for these names and their encoded values, without its `?`.
pub fn string(mut parameters: Vec<(String, String)>) -> String {
    // A JavaScript object lists the keys that are array indices first, in numeric order.
    parameters.sort_by_key(|(name, _)| {
        let index = name.parse::<u32>().ok().filter(|index| index.to_string() == *name);
        index.unwrap_or(u32::MAX)
    });
    let mut query = String::new();
    for (position, (name, value)) in parameters.into_iter().enumerate() {
        if position > 0 {
            query.push('&');
        }
        encode(&name, Encoding::Form, &mut query);
        query.push('=');
        query.push_str(&value);
    }
    query
}

/// Why a value cannot be written as text. `Display` gives words that follow the value's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwritable {
    /// It is an object, or holds one.
    Object,
    /// An element holds this delimiter, so it would be read as several.
    Delimiter(char),
}

impl fmt::Display for Unwritable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object => f.write_str("holds an object, and only text can go there"),
            Self::Delimiter(it) => write!(f, "has an element that holds its delimiter `{it}`"),
        }
    }
}

/// A value as text, with an array joined by commas.
///
/// # Errors
///
/// If it holds an object, or an element holds a comma.
pub fn joined(value: &Value) -> Result<String, Unwritable> {
    Ok(match value {
        // An integer keeps all its digits: a rounded id names something else.
        Value::Number(number) => match (number.as_i64(), number.as_f64()) {
            (Some(integer), _) => integer.to_string(),
            (_, Some(float)) if number.is_f64() && !is_long(number) => number_text(float),
            _ => number.to_string(),
        },
        Value::Null | Value::Bool(_) => value.to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) => delimited(items, ',')?,
        Value::Object(_) => return Err(Unwritable::Object),
    })
}

/// The elements as one text.
///
/// # Errors
///
/// If one holds an object or the delimiter.
pub fn delimited(items: &[Value], delimiter: char) -> Result<String, Unwritable> {
    let text = |item: &Value| if item.is_null() { Ok(String::new()) } else { joined(item) };
    let texts = items.iter().map(text).collect::<Result<Vec<_>, _>>()?;
    if texts.iter().any(|text| text.contains(delimiter)) {
        return Err(Unwritable::Delimiter(delimiter));
    }
    Ok(texts.join(&delimiter.to_string()))
}

/// As [`joined`], where the reason does not matter.
pub fn text(value: &Value) -> Option<String> {
    joined(value).ok()
}

/// Rust and JavaScript choose the same digits. They differ in when they use an exponent.
fn number_text(number: f64) -> String {
    match number.abs() {
        0.0 => "0".to_owned(),
        ..1e-6 => format!("{number:e}"),
        1e21.. => format!("{number:e}").replace('e', "e+"),
        _ => number.to_string(),
    }
}

/// Which characters are written as they are.
#[derive(Clone, Copy)]
pub enum Encoding {
    /// `application/x-www-form-urlencoded`
    Form,
    /// One segment of a path: only what RFC 3986 calls unreserved stays.
    Segment,
    /// A query that keeps reserved characters and escapes, less those that would end the value.
    ReservedInQuery,
    /// Any number of segments of a path, whose reserved characters and escapes stay.
    ReservedInPath,
    /// The value of a cookie: what RFC 6265 allows there stays, except for `%`.
    Cookie,
    /// All of them.
    None,
}

/// The text with percent escapes.
pub fn encoded(text: &str, encoding: Encoding) -> String {
    let mut out = String::with_capacity(text.len());
    encode(text, encoding, &mut out);
    out
}

fn encode(text: &str, encoding: Encoding, out: &mut String) {
    if let Encoding::None = encoding {
        return out.push_str(text);
    }
    let is_escape = |at: usize| {
        text.as_bytes().get(at + 1..at + 3).is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit))
    };
    for (at, byte) in text.bytes().enumerate() {
        match (byte, encoding) {
            (b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'.' | b'_', _)
            | (b'*', Encoding::Form)
            | (b'~', Encoding::Segment)
            | (b'?', Encoding::ReservedInQuery)
            | (b'&' | b'=' | b'+', Encoding::ReservedInPath) => out.push(byte.into()),
            (_, Encoding::ReservedInQuery | Encoding::ReservedInPath)
                if b"~:/@!$'()*,;".contains(&byte) || byte == b'%' && is_escape(at) =>
            {
                out.push(byte.into())
            }
            (b'!'..=b'~', Encoding::Cookie) if !b"\",;\\%".contains(&byte) => out.push(byte.into()),
            (b' ', Encoding::Form) => out.push('+'),
            _ => write!(out, "%{byte:02X}").expect("a string takes any text"),
        }
    }
}
