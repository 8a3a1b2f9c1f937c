//! The headings of a Markdown document.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

/// What a reader sees of a heading with this title, which is how titles are compared.
pub fn heading_text(title: &str) -> String {
    let line = format!("# {}", single_spaced(title));
    headings(&line).pop().map(|(_, text)| text).unwrap_or_default()
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The level and text of each of a document's own headings: not those in a quote or a list.
pub fn headings(markdown: &str) -> Vec<(u8, String)> {
    let mut found = Vec::new();
    let mut text: Option<String> = None;
    let mut depth = 0_usize;
    for event in Parser::new(markdown.trim_start_matches('\u{feff}')) {
        match event {
            Event::Start(tag) => {
                if depth == 0 && matches!(tag, Tag::Heading { .. }) {
                    text = Some(String::new());
                }
                depth += 1;
            }
            Event::End(tag) => {
                depth -= 1;
                if let TagEnd::Heading(level) = tag {
                    found.extend(text.take().map(|text| (level as u8, single_spaced(&text))));
                }
            }
            Event::Text(part) | Event::Code(part) | Event::InlineHtml(part) => {
                text = text.map(|text| text + &part);
            }
            Event::SoftBreak | Event::HardBreak => text = text.map(|text| text + " "),
            _ => {}
        }
    }
    found
}
