//! Turns text from a schema or a manifest into rustdoc that shows it and runs none of it.

use proc_macro2::TokenStream;
use quote::quote;

/// `#[doc]` attributes that show `text` as it was written.
///
/// Nothing in it becomes a doc test, an image, HTML, a heading or a list. Only code spans and links
/// to `http` and `https` addresses keep their meaning, if they open and close on one line.
pub fn docs(text: &str) -> TokenStream {
    let lines = lines(text);
    quote!(#(#[doc = #lines])*)
}

fn lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in text.trim().lines() {
        // Indentation would start a code block, which rustdoc runs.
        let line = visible(line);
        let line = line.trim();
        if line.is_empty() {
            if lines.last().is_some_and(|last| !last.is_empty()) {
                lines.push(String::new());
            }
            continue;
        }
        let marker = block_marker(line);
        // An escaped list item would run on from the line above.
        if marker.is_some() && lines.last().is_some_and(|last| !last.is_empty()) {
            lines.push(String::new());
        }
        lines.push(match marker {
            Some(at) => format!(" {}\\{}{}", &line[..at], &line[at..=at], inline(&line[at + 1..])),
            None => format!(" {}", inline(line)),
        });
    }
    lines
}

/// Without the control and direction characters that rustc refuses in comments.
fn visible(line: &str) -> String {
    let hidden = |character: char| {
        character.is_control()
            || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    line.replace(hidden, " ")
}

/// Where the character is that would make this line a heading, a list item or a table.
fn block_marker(line: &str) -> Option<usize> {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let rest = &line[digits..];
    let numbered = rest.starts_with(['.', ')']) && (rest.len() == 1 || rest[1..].starts_with(' '));
    let marked = if digits == 0 {
        rest.starts_with(['#', '-', '+', '=', '*', '>', '|', ':'])
    } else {
        numbered
    };
    marked.then_some(digits)
}

fn inline(line: &str) -> String {
    let mut escaped = String::new();
    let mut rest = line;
    while let Some(character) = rest.chars().next() {
        let taken = if let Some(span) = code_span(rest).filter(|_| !escaped.ends_with('`')) {
            escaped += span;
            span.len()
        } else if let Some((link, length)) = link(rest) {
            if escaped.ends_with('!') {
                // That would make it an image, which a reader's browser fetches unasked.
                escaped.insert(escaped.len() - 1, '\\');
            }
            escaped += &link;
            length
        } else if let Some(url) = url(rest).filter(|_| !escaped.ends_with('`')) {
            // rustdoc warns of a bare URL, and a link is more than text.
            escaped += &format!("`{url}`");
            url.len()
        } else {
            let within_word = escaped.ends_with(char::is_alphanumeric)
                && rest[character.len_utf8()..].starts_with(char::is_alphanumeric);
            let breaks_url = character == ':' && rest.starts_with("://");
            if "\\`*[]<>&~".contains(character) || (character == '_' && !within_word) {
                escaped.push('\\');
            }
            escaped.push(character);
            if breaks_url {
                escaped.push('\u{2060}');
            }
            character.len_utf8()
        };
        rest = &rest[taken..];
    }
    escaped
}

fn code_span(text: &str) -> Option<&str> {
    let length = text.strip_prefix('`')?.find('`').filter(|&length| length > 0)?;
    let (span, after) = text.split_at(length + 2);
    (!after.starts_with('`')).then_some(span)
}

/// The link that `text` starts with, as `[label](address)` or `<address>`, and its length there.
fn link(text: &str) -> Option<(String, usize)> {
    if let Some(rest) = text.strip_prefix('<') {
        let address = address(rest).filter(|address| rest[address.len()..].starts_with('>'))?;
        return Some((format!("<{address}>"), address.len() + 2));
    }
    let rest = text.strip_prefix('[')?;
    let (label, rest) = rest.split_at(rest.find(['[', ']'])?);
    let rest = rest.strip_prefix("](")?;
    let address = address(rest)?;
    let rest = &rest[address.len()..];
    // A title is left out.
    let rest = rest.strip_prefix(" \"").and_then(|it| it.split_once('"')).map_or(rest, |it| it.1);
    let rest = rest.strip_prefix(')')?;
    // `[^` starts a footnote, and one link cannot hold another.
    let is_plain = !label.trim().is_empty() && !label.starts_with('^') && !label.contains("<http");
    is_plain.then(|| (format!("[{}]({address})", inline(label)), text.len() - rest.len()))
}

/// The web address that `text` starts with, whose own parentheses are in pairs.
fn address(text: &str) -> Option<&str> {
    let host = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://"))?;
    let mut open = 0;
    let end = text.find(|character: char| {
        open += i32::from(character == '(') - i32::from(character == ')');
        open < 0 || character.is_whitespace() || "`<>\"\\".contains(character)
    })?;
    (open <= 0 && host.starts_with(char::is_alphanumeric)).then(|| &text[..end])
}

fn url(text: &str) -> Option<&str> {
    if !text.starts_with("http://") && !text.starts_with("https://") {
        return None;
    }
    let end =
        text.find(|character: char| character.is_whitespace() || "`<>\")".contains(character));
    let url = text[..end.unwrap_or(text.len())].trim_end_matches(['.', ',', ';', '\'']);
    (!text[url.len()..].starts_with('`')).then_some(url)
}

#[cfg(test)]
mod tests {
    use super::lines;

    #[test]
    fn markup_is_escaped() {
        let cases: &[(&str, &[&str])] = &[
            ("Uses `a<b>` and page_size.", &[" Uses `a<b>` and page_size."]),
            ("```rust\n    panic!()\n```", &[r" \`\`\`rust", " panic!()", r" \`\`\`"]),
            ("[a](b) <b>&amp;", &[r" \[a\](b) \<b\>\&amp;"]),
            ("See https://example.com/a_b.", &[" See `https://example.com/a_b`."]),
            ("[a *b*](https://example.com/c_(d)).", &[r" [a \*b\*](https://example.com/c_(d))."]),
            ("[a](http://example.com \"b\")", &[" [a](http://example.com)"]),
            ("<https://example.com>", &[" <https://example.com>"]),
            ("![a](https://example.com)", &[r" \![a](https://example.com)"]),
            ("[a](javascript:b) [c](crate::d)", &[r" \[a\](javascript:b) \[c\](crate::d)"]),
            ("Steps:\n1. one\n- two", &[" Steps:", "", r" 1\. one", "", r" \- two"]),
            ("a\rb\u{202E}c", &[" a b c"]),
        ];
        for (text, expected) in cases {
            assert_eq!(lines(text), *expected);
        }
    }
}
