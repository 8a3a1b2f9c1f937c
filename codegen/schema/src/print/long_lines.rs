//! Breaks the two things that prettyplease cannot: long doc lines and long strings.

use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};
use quote::quote;
use syn::Lit;

/// The width that tables and long docs are broken to.
pub(super) const WIDTH: usize = 100;
pub(super) const INDENT: &str = "    ";
/// Text up to this length reads better whole than broken at any character.
const LONGEST: usize = 200;
/// The length of a piece of a broken string, unless no word ends there.
const PIECE: usize = 72;

/// The same code with short literals. `depth` is the number of blocks around it.
pub(super) fn broken(tokens: TokenStream, depth: usize) -> TokenStream {
    let mut tokens = tokens.into_iter().peekable();
    let mut broken = TokenStream::new();
    let mut in_example = false;
    while let Some(token) = tokens.next() {
        let is_attribute = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '#');
        if let Some(text) = tokens.peek().filter(|_| is_attribute).and_then(doc_text) {
            tokens.next();
            in_example ^= text.trim_start().starts_with("```");
            let room = WIDTH.saturating_sub(INDENT.len() * depth + "///".len()).max(PIECE);
            let lines = if in_example { vec![text] } else { wrapped(&text, room) };
            broken.extend(lines.iter().map(|line| doc(line, depth)));
            continue;
        }
        broken.extend([match token {
            TokenTree::Group(group) => {
                let depth = depth + usize::from(group.delimiter() == Delimiter::Brace);
                Group::new(group.delimiter(), self::broken(group.stream(), depth)).into()
            }
            TokenTree::Literal(text) => literal(text, depth).into(),
            other => other,
        }]);
    }
    broken
}

/// The text of `[doc = "text"]`.
fn doc_text(token: &TokenTree) -> Option<String> {
    let TokenTree::Group(group) = token else { return None };
    match &group.stream().into_iter().collect::<Vec<_>>()[..] {
        [TokenTree::Ident(name), _, TokenTree::Literal(text)] if name == "doc" => string(text),
        _ => None,
    }
}

fn string(literal: &Literal) -> Option<String> {
    match Lit::new(literal.clone()) {
        Lit::Str(text) => Some(text.value()),
        _ => None,
    }
}

fn doc(line: &str, depth: usize) -> TokenStream {
    if line.len() <= LONGEST {
        return quote!(#[doc = #line]);
    }
    // A comment cannot be continued, and prettyplease makes one of any plain literal.
    let line = literal(Literal::string(line), depth);
    quote!(#[doc = concat!(#line)])
}

/// A line of Markdown as lines that mean the same.
fn wrapped(line: &str, room: usize) -> Vec<String> {
    let text = line.trim_start_matches(' ');
    let margin = line.len() - text.len();
    if margin > 4 || text.starts_with(['#', '|', '>']) || text.contains('\n') {
        return vec![line.to_owned()];
    }
    let first = text.split(' ').next().unwrap_or_default();
    let is_item = matches!(first, "-" | "*" | "+")
        || first.strip_suffix('.').is_some_and(|number| number.parse::<u32>().is_ok());
    let hanging = margin + if is_item { first.len() + 1 } else { 0 };

    // Any other start could open a block, and more than one space may be part of a code span.
    let can_break = |&at: &usize| {
        let (before, after) = (&line[..at], &line[at + 1..]);
        let is_code = after.starts_with('`') && !after.starts_with("``");
        at > hanging
            && !before.ends_with([' ', '\\'])
            && (is_code || after.starts_with(|first: char| first.is_alphabetic() || first == '"'))
    };
    let breaks = line.match_indices(' ').map(|(at, _)| at).filter(can_break);
    let mut lines = vec![String::new()];
    let mut start = 0;
    for end in breaks.chain([line.len()]) {
        let words = &line[start..end];
        match lines.last_mut() {
            Some(last) if start == 0 || last.len() + words.len() <= room => *last += words,
            _ => lines.push(" ".repeat(hanging) + &words[1..]),
        }
        start = end;
    }
    lines
}

/// A long string continued with `\`, after which Rust skips the line break and any indentation.
pub(super) fn literal(literal: Literal, depth: usize) -> Literal {
    let is_long = literal.to_string().len() > LONGEST;
    let Some(text) = is_long.then(|| string(&literal)).flatten() else { return literal };
    let mut source = String::from('"');
    let (mut start, mut previous) = (0, ' ');
    for character in text.chars() {
        let length = source.len() - start;
        let after_word = matches!(previous, ' ' | ',' | '\n') && !character.is_whitespace();
        let is_first = length >= if after_word { PIECE } else { WIDTH };
        if is_first {
            source.extend(["\\\n", &INDENT.repeat(depth + 1)]);
            start = source.len();
        }
        match character {
            '\'' => source.push(character),
            ' ' if is_first => source += "\\x20",
            _ => source.extend(character.escape_debug()),
        }
        previous = character;
    }
    (source + "\"").parse().expect("each character is escaped")
}
