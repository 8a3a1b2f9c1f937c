//! Lays out a call of an `exact` macro, which prettyplease would break at any token.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::{ItemMacro, Macro, MacroDelimiter};

use super::long_lines::{self, INDENT, WIDTH};

const CLAUSES: [&str; 3] = ["where", "with", "tagged"];

pub(super) fn is_table(call: &ItemMacro) -> bool {
    let module = call.mac.path.segments.iter().nth_back(1);
    call.attrs.is_empty()
        && matches!(call.mac.delimiter, MacroDelimiter::Paren(_))
        && module.is_some_and(|module| module.ident == "exact")
}

/// The call on one line, or broken only between its entries and before its clauses.
pub(super) fn print(call: &Macro, depth: usize) -> String {
    let indent = INDENT.repeat(depth);
    let path: Vec<_> = call.path.segments.iter().map(|part| part.ident.to_string()).collect();
    let root = if call.path.leading_colon.is_some() { "::" } else { "" };
    let mut source = format!("{indent}{root}{}!(", path.join("::"));

    let mut pieces = Vec::new();
    let mut last = Piece::default();
    split(call.tokens.clone(), true, depth + 1, &mut pieces, &mut last);
    pieces.push(last);
    let whole = pieces.iter().map(|piece| piece.text.as_str()).collect::<Vec<_>>().join(" ");
    if source.len() + whole.len() + ");".len() <= WIDTH {
        return format!("{source}{whole});\n");
    }

    let mut room = 0;
    for (index, Piece { text, is_clause }) in pieces.into_iter().enumerate() {
        if is_clause || text.len() >= room {
            let indent = INDENT.repeat(depth + if index == 0 || is_clause { 1 } else { 2 });
            room = WIDTH.saturating_sub(indent.len() + text.len());
            source.extend(["\n", &indent, &text]);
        } else {
            room -= 1 + text.len();
            source.extend([" ", &text]);
        }
    }
    format!("{source}\n{indent});\n")
}

/// What stays on one line.
#[derive(Default)]
struct Piece {
    text: String,
    is_clause: bool,
}

/// Writes `tokens` to `piece`, which moves to `pieces` after each comma and before each clause.
fn split(
    tokens: TokenStream,
    is_top: bool,
    depth: usize,
    pieces: &mut Vec<Piece>,
    piece: &mut Piece,
) {
    let mut after_word = false;
    for token in tokens {
        let is_word = matches!(token, TokenTree::Ident(_) | TokenTree::Literal(_));
        if is_top && matches!(&token, TokenTree::Ident(word) if CLAUSES.iter().any(|it| word == it))
        {
            pieces.push(std::mem::take(piece));
            piece.is_clause = true;
        } else if is_word && after_word {
            piece.text.push(' ');
        }
        after_word = !matches!(token, TokenTree::Punct(_));
        match token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => ("(", ")"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Brace => ("{", "}"),
                    Delimiter::None => ("", ""),
                };
                piece.text += open;
                split(group.stream(), false, depth, pieces, piece);
                piece.text += close;
            }
            TokenTree::Punct(punct) if punct.as_char() == ',' => {
                piece.text.push(',');
                pieces.push(std::mem::take(piece));
            }
            TokenTree::Punct(punct) if punct.as_char() == '=' => piece.text += " = ",
            TokenTree::Literal(text) => piece.text += &long_lines::literal(text, depth).to_string(),
            other => piece.text += &other.to_string(),
        }
    }
}
