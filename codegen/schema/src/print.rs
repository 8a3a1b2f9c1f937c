//! Tokens to source text.

use proc_macro2::TokenStream;

const WIDTH: usize = 100;

/// Formats items as Rust source.
///
/// # Panics
///
/// If `items` is not a sequence of Rust items.
pub fn print(items: TokenStream) -> String {
    let file = syn::parse2(items).expect("generated tokens are Rust items");
    let printed = prettyplease::unparse(&file);

    // prettyplease leaves no line between items, and breaks a macro call at any token.
    let mut source = String::with_capacity(printed.len());
    let mut lines = printed.lines();
    let mut after_item = false;
    while let Some(line) = lines.next() {
        let code = line.trim_start_matches(' ');
        if after_item
            && ["///", "#[", "impl", "pub ", "async ", "fn "]
                .iter()
                .any(|start| code.starts_with(start))
        {
            source.push('\n');
        }
        source += line;
        source.push('\n');
        let is_comment = code.starts_with("//");
        after_item = !is_comment && code.ends_with(['}', ';']);
        if !is_comment
            && code.ends_with("!(")
            && code.trim_start_matches("::agentbind::").starts_with("exact::")
        {
            let arguments: Vec<_> =
                lines.by_ref().map(str::trim_start).take_while(|line| *line != ");").collect();
            source += &table(&arguments.join(" "), &line[..line.len() - code.len()]);
            after_item = true;
        }
    }
    source
}

/// The rest of a macro call, broken only between its entries and before its clauses.
fn table(arguments: &str, indent: &str) -> String {
    let mut source = String::new();
    let mut line = String::new();
    for piece in pieces(arguments) {
        let is_clause = piece.starts_with("where ") || piece.starts_with("with(");
        if !line.is_empty()
            && (is_clause || indent.len() + 4 + line.len() + 1 + piece.len() > WIDTH)
        {
            source += &format!("{indent}    {line}\n");
            line = if is_clause { String::new() } else { "   ".to_owned() };
        }
        line += if line.is_empty() { "" } else { " " };
        line += piece;
    }
    format!("{source}{indent}    {line}\n{indent});\n")
}

fn pieces(arguments: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let (mut start, mut in_string, mut escaped) = (0, false, false);
    let bytes = arguments.as_bytes();
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            // A raw string is the last argument.
            b'#' if !in_string && matches!(bytes.get(at + 1), Some(b'"' | b'#')) => break,
            b' ' if !in_string => {
                let rest = &arguments[at + 1..];
                if bytes[at - 1] == b',' || rest.starts_with("where ") || rest.starts_with("with(")
                {
                    pieces.push(&arguments[start..at]);
                    start = at + 1;
                }
            }
            _ => {}
        }
    }
    pieces.push(&arguments[start..]);
    pieces
}
