//! How a value is written in a text.

use agentbind_core::recipe::template::Embedding;

use crate::json::Json;
use crate::select::kind;

/// A string as it is, and any other value as JSON.
pub(super) fn as_text(value: &Json) -> String {
    let is_scalar = !value.is_array() && !value.is_object();
    is_scalar.then(|| value.joined().ok()).flatten().unwrap_or_else(|| value.to_string())
}

/// The text of a value in a hole, or why it has none.
pub fn embedded(value: &Json, embedding: Embedding) -> Result<String, String> {
    match embedding {
        Embedding::Scalar if value.is_array() || value.is_object() => {
            Err(format!("it is {}, and text takes a string, a number or a boolean", kind(value)))
        }
        Embedding::Scalar | Embedding::Json => Ok(as_text(value)),
        Embedding::Xml => for_xml(&as_text(value)),
    }
}

fn for_xml(text: &str) -> Result<String, String> {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\'' => escaped += "&apos;",
            // A parser would make spaces of these in an attribute.
            '\t' | '\n' | '\r' => escaped += &format!("&#{};", u32::from(character)),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => {
                return Err("it holds a control character, which XML cannot carry".to_owned());
            }
            other => escaped.push(other),
        }
    }
    Ok(escaped)
}

#[cfg(test)]
mod tests {
    use agentbind_core::recipe::template::Template;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_hole_says_how_its_value_is_written() {
        let text = "{s.a}{json:s.a}{xml:s.a}";
        let embeddings = Template::parse_extended(text).unwrap().embeddings;
        let value = json!(["<'&>"]).into();
        let [scalar, json, xml] = [0, 1, 2].map(|it| embedded(&value, embeddings[it]));
        assert!(scalar.is_err() && Template::parse(text).is_err());
        assert_eq!(json.unwrap(), r#"["<'&>"]"#);
        assert_eq!(xml.unwrap(), "[&quot;&lt;&apos;&amp;&gt;&quot;]");
        assert_eq!(embedded(&Json::string("a\nb"), Embedding::Xml).unwrap(), "a&#10;b");
        assert!(embedded(&Json::string("\0"), Embedding::Xml).is_err());
    }
}
