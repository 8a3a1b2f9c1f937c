//! Plain data as the JSON literal that generated code embeds, laid out for a person to read.

use proc_macro2::TokenStream;
use serde_json::{Result, Value};

const WIDTH: usize = 100;

/// A raw string with this value, for an item that stands `depth` modules deep.
pub fn json(value: Result<Value>, depth: usize) -> TokenStream {
    let mut text = String::new();
    let value = value.expect("every key of a plan is a string");
    write(&mut text, &value, depth * 4, WIDTH);
    // With these escaped, nothing can end the literal or hide from a reader.
    let mut plain = String::new();
    for character in text.chars() {
        match character {
            '#' if plain.ends_with('"') => plain += "\\u0023",
            ' '..='~' | '\n' => plain.push(character),
            _ => (character.encode_utf16(&mut [0; 2]).iter())
                .for_each(|unit| plain += &format!("\\u{unit:04x}")),
        }
    }
    let hash = if plain.contains('"') { "#" } else { "" };
    format!("r{hash}\"{plain}\"{hash}").parse().expect("that is a raw string")
}

/// Writes the value on one line if that fits after what is `taken`, and else a line for each part.
fn write(text: &mut String, value: &Value, indent: usize, taken: usize) {
    let line = one_line(value);
    let (parts, [open, close]) = parts(value);
    if parts.is_empty() || taken + line.len() < WIDTH {
        return text.push_str(&line);
    }
    text.push(open);
    for (index, (label, part)) in parts.into_iter().enumerate() {
        *text +=
            &format!("{}\n{}{label}", if index > 0 { "," } else { "" }, " ".repeat(indent + 2));
        write(text, part, indent + 2, indent + 2 + label.len());
    }
    *text += &format!("\n{}{close}", " ".repeat(indent));
}

fn one_line(value: &Value) -> String {
    let (parts, [open, close]) = parts(value);
    let parts: Vec<_> = parts.into_iter().map(|(label, part)| label + &one_line(part)).collect();
    if parts.is_empty() { value.to_string() } else { format!("{open}{}{close}", parts.join(", ")) }
}

/// The elements, or the fields with their keys, and the brackets around them.
fn parts(value: &Value) -> (Vec<(String, &Value)>, [char; 2]) {
    let label = |key: &str| format!("{}: ", Value::from(key));
    match value {
        Value::Object(all) => (all.iter().map(|(key, it)| (label(key), it)).collect(), ['{', '}']),
        _ => {
            let elements = value.as_array().into_iter().flatten();
            (elements.map(|it| (String::new(), it)).collect(), ['[', ']'])
        }
    }
}
