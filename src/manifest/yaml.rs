//! Writes a JSON value as YAML that readers of YAML 1.1 and 1.2 both take back as that value.

use serde_json::Value;

/// YAML allows a key of up to 1024 characters on the line of its value.
const MAX_SIMPLE_KEY: usize = 1000;

/// The value in block style, with a line break at its end.
pub fn document(value: &Value) -> String {
    let mut yaml = String::new();
    write_node(&mut yaml, value, "");
    yaml
}

/// Writes `value` at the end of the current line. Any further lines begin with `indent`.
fn write_node(yaml: &mut String, value: &Value, indent: &str) {
    let inner = format!("{indent}  ");
    let start_line = |yaml: &mut String, index| *yaml += if index > 0 { indent } else { "" };
    match value {
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                start_line(yaml, index);
                *yaml += "- ";
                write_node(yaml, item, &inner);
            }
        }
        Value::Object(members) if !members.is_empty() => {
            for (index, (key, member)) in members.iter().enumerate() {
                start_line(yaml, index);
                *yaml += &match one_line(key) {
                    key if key.len() > MAX_SIMPLE_KEY => format!("? {key}\n{indent}:"),
                    key => key + ":",
                };
                *yaml += &if is_block(member) { format!("\n{inner}") } else { " ".to_owned() };
                write_node(yaml, member, &inner);
            }
        }
        Value::String(text) if !indent.is_empty() && suits_literal_block(text) => {
            *yaml += if text.ends_with('\n') { "|\n" } else { "|-\n" };
            for line in text.lines() {
                yaml.extend([if line.is_empty() { "" } else { indent }, line, "\n"]);
            }
        }
        Value::String(text) => *yaml += &(one_line(text) + "\n"),
        Value::Number(number) => {
            // YAML 1.1 reads an exponent only after a point, and with a sign.
            let mut number = number.to_string();
            if let Some((digits, exponent)) = number.split_once('e') {
                let point = if digits.contains('.') { "" } else { ".0" };
                let sign = if exponent.starts_with(['+', '-']) { "" } else { "+" };
                number = format!("{digits}{point}e{sign}{exponent}");
            }
            *yaml += &(number + "\n");
        }
        _ => *yaml += &format!("{value}\n"),
    }
}

fn is_block(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty())
        || value.as_object().is_some_and(|members| !members.is_empty())
}

fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Whether the text has several lines, and a `|` block keeps it as it is.
fn suits_literal_block(text: &str) -> bool {
    text.trim_end().contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && !text.contains(|c| c != '\n' && needs_escape(c))
        && text.lines().all(|line| !line.ends_with(' '))
}

/// The text bare if it can be nothing but a string, and otherwise in double quotes.
fn one_line(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let bare = text.starts_with(|c: char| c.is_alphabetic() || "$_/".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(|c: char| needs_escape(c) || (c.is_whitespace() && c != ' '))
        && !KEYWORDS.iter().any(|keyword| text.eq_ignore_ascii_case(keyword));
    if bare {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted += "\\n",
            _ if needs_escape(character) => quoted += &format!("\\u{:04X}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
