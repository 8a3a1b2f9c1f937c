//! Writes values in a URL as JavaScript's `URLSearchParams` does, wherever that loses nothing.

use std::fmt::Write;

use serde_json::Value;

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

/// A value as text, with an array joined by commas. `None` if it holds an object.
pub fn text(value: &Value) -> Option<String> {
    Some(match value {
        // An integer keeps all its digits: a rounded id names something else.
        Value::Number(number) if number.is_f64() => number_text(number.as_f64()?),
        Value::Null | Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let item_text =
                |item: &Value| if item.is_null() { Some(String::new()) } else { text(item) };
            items.iter().map(item_text).collect::<Option<Vec<_>>>()?.join(",")
        }
        Value::Object(_) => return None,
    })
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
