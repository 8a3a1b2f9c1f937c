//! Formats generated tokens as source text, with prettyplease. Long doc lines, long strings and the
//! calls of `exact` macros, which it lays out badly, are laid out here.
//!
//! prettyplease formats each item. The space between items is decided here, from the syntax tree.

use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    File, Item, ItemImpl, ItemMacro, ItemMod, ItemTrait, Lit, Macro, MacroDelimiter, parse_quote,
};

/// Formats items as Rust source, with the imports of each module at its top.
///
/// Long docs and strings are broken over lines. Indenting the lines changes the value of no string.
///
/// # Panics
///
/// If `items` is not a sequence of Rust items.
pub fn print(items: TokenStream) -> String {
    print_at(0, items)
}

/// The same for items that stand in a module, after its [`print_opening`].
pub fn print_nested(items: TokenStream) -> String {
    print_at(1, items)
}

/// An empty module without its closing brace.
pub fn print_opening(module: TokenStream) -> String {
    let mut printer = Printer::new(0);
    printer.open(syn::parse2(module).expect("generated tokens are a module"));
    printer.source.trim_end().to_owned()
}

fn print_at(depth: usize, items: TokenStream) -> String {
    let file: File = syn::parse2(items).expect("generated tokens are Rust items");
    let mut printer = Printer::new(depth);
    printer.source = prettyplease::unparse(&File { attrs: file.attrs, ..printer.file.clone() });
    printer.items(file.items);
    printer.source
}

struct Printer {
    source: String,
    /// How many modules are open.
    depth: usize,
    /// An empty file and an empty module, to put an item in.
    file: File,
    module: ItemMod,
}

impl Printer {
    fn new(depth: usize) -> Self {
        let (file, module) = (parse_quote! {}, parse_quote! { mod outer {} });
        Self { source: String::new(), depth, file, module }
    }

    fn items(&mut self, mut items: Vec<Item>) {
        items.sort_by_key(|item| !matches!(item, Item::Use(_)));
        for (index, item) in items.into_iter().enumerate() {
            // Imports stand together, and a macro call stays with the type that it is for.
            let is_attached = match &item {
                Item::Use(import) => import.attrs.is_empty(),
                Item::Macro(call) => call.attrs.is_empty(),
                _ => false,
            };
            if index > 0 && !is_attached {
                self.source.push('\n');
            }
            self.item(item);
        }
    }

    fn item(&mut self, item: Item) {
        match item {
            Item::Mod(mut module) if module.content.as_ref().is_some_and(|it| !it.1.is_empty()) => {
                let items = module.content.as_mut().map(|content| std::mem::take(&mut content.1));
                self.open(Item::Mod(module));
                self.depth += 1;
                self.items(items.unwrap_or_default());
                self.depth -= 1;
                self.close();
            }
            Item::Impl(mut block) if block.items.len() > 1 => {
                let members = std::mem::take(&mut block.items);
                self.members(Item::Impl(block.clone()), members, |member| {
                    Item::Impl(ItemImpl { items: vec![member], ..block.clone() })
                });
            }
            Item::Trait(mut block) if block.items.len() > 1 => {
                let members = std::mem::take(&mut block.items);
                self.members(Item::Trait(block.clone()), members, |member| {
                    Item::Trait(ItemTrait { items: vec![member], ..block.clone() })
                });
            }
            Item::Macro(call) if is_table(&call) => {
                self.source += &macro_call(&call.mac, self.depth);
            }
            other => self.source += &self.format(other),
        }
    }

    /// A block with a line between its members. `holding` gives the block with one member alone.
    fn members<T>(&mut self, empty: Item, members: Vec<T>, holding: impl Fn(T) -> Item) {
        let head = self.open(empty);
        let members = members.into_iter().map(|it| inside(&self.format(holding(it)), head, 1));
        self.source += &members.collect::<Vec<_>>().join("\n");
        self.close();
    }

    /// Writes an empty block without its closing brace, and gives the number of its lines.
    fn open(&mut self, empty: Item) -> usize {
        let text = self.format(empty);
        self.source.extend([text.trim_end().trim_end_matches('}').trim_end(), "\n"]);
        text.lines().count()
    }

    fn close(&mut self) {
        self.source.extend([&INDENT.repeat(self.depth), "}\n"]);
    }

    /// Modules around the item make prettyplease indent it, and break it to the room that is left.
    fn format(&self, mut item: Item) -> String {
        for _ in 0..self.depth {
            let content = Some((Default::default(), vec![item]));
            item = Item::Mod(ItemMod { content, ..self.module.clone() });
        }
        let file = File { items: vec![item], ..self.file.clone() };
        let mut text = prettyplease::unparse(&file);
        if text.lines().any(|line| line.len() > WIDTH + INDENT.len() * self.depth) {
            let broken = break_long_lines(file.into_token_stream(), 0);
            text = prettyplease::unparse(&syn::parse2(broken).expect("only literals changed"));
        }
        join_derives(inside(&text, self.depth, self.depth), WIDTH + INDENT.len() * self.depth)
    }
}

/// Joins two lines of derives that fit on one. In a nested module prettyplease would give each derive a line.
fn join_derives(text: String, width: usize) -> String {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let names = |line: &str| {
        Some(line.trim_start().strip_prefix("#[derive(")?.strip_suffix(")]\n")?.to_owned())
    };
    let joined = lines.windows(2).find_map(|pair| {
        let (_, second) = names(pair[0]).zip(names(pair[1]))?;
        let line = pair[0].replace(")]", &format!(", {second})]"));
        (line.len() <= width).then(|| text.replacen(&pair.concat(), &line, 1))
    });
    joined.unwrap_or(text)
}

/// The text without some lines at its start and its end.
fn inside(text: &str, before: usize, after: usize) -> String {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    lines[before..lines.len() - after].concat()
}

/// The width that tables and long docs are broken to.
const WIDTH: usize = 100;
const INDENT: &str = "    ";
/// Text up to this length reads better whole than broken at any character.
const LONGEST: usize = 200;
/// The length of a piece of a broken string, unless no word ends there.
const PIECE: usize = 72;

/// The same code with short literals. `depth` is the number of blocks around it.
fn break_long_lines(tokens: TokenStream, depth: usize) -> TokenStream {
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
                Group::new(group.delimiter(), break_long_lines(group.stream(), depth)).into()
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
fn literal(literal: Literal, depth: usize) -> Literal {
    let written = literal.to_string();
    // A raw string of several lines is laid out already, and escapes would only obscure it.
    let is_laid_out = written.starts_with('r')
        && written.contains('\n')
        && written.lines().all(|line| line.len() <= 2 * LONGEST);
    let is_long = written.len() > LONGEST && !is_laid_out;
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

const CLAUSES: [&str; 3] = ["where", "with", "tagged"];

fn is_table(call: &ItemMacro) -> bool {
    let module = call.mac.path.segments.iter().nth_back(1);
    call.attrs.is_empty()
        && matches!(call.mac.delimiter, MacroDelimiter::Paren(_))
        && module.is_some_and(|module| module.ident == "exact")
}

/// The call on one line, or broken only between its entries and before its clauses.
fn macro_call(call: &Macro, depth: usize) -> String {
    let indent = INDENT.repeat(depth);
    let path: Vec<_> = call.path.segments.iter().map(|part| part.ident.to_string()).collect();
    let root = if call.path.leading_colon.is_some() { "::" } else { "" };
    let mut source = format!("{indent}{root}{}!(", path.join("::"));

    let mut pieces = Vec::new();
    let mut last = Chunk::default();
    split(call.tokens.clone(), true, depth + 1, &mut pieces, &mut last);
    pieces.push(last);
    let whole = pieces.iter().map(|piece| piece.text.as_str()).collect::<Vec<_>>().join(" ");
    if source.len() + whole.len() + ");".len() <= WIDTH {
        return format!("{source}{whole});\n");
    }

    let mut room = 0;
    for (index, Chunk { text, is_clause }) in pieces.into_iter().enumerate() {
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
struct Chunk {
    text: String,
    is_clause: bool,
}

/// Writes `tokens` to `piece`, which moves to `pieces` after each comma and before each clause.
fn split(
    tokens: TokenStream,
    is_top: bool,
    depth: usize,
    pieces: &mut Vec<Chunk>,
    piece: &mut Chunk,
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
            TokenTree::Literal(text) => piece.text += &literal(text, depth).to_string(),
            other => piece.text += &other.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use quote::quote;

    use super::print;

    #[test]
    fn imports_come_first_and_items_stand_apart() {
        let printed = print(quote! {
            mod a {
                struct B;
                exact::object!(B(with = required("a, where b"), ..extra) with("c" = Integer(-1)) in Open);
                use c::d;
                impl B { const E: u8 = 1; fn f() {} }
            }
        });
        let expected = r#"mod a {
    use c::d;

    struct B;
    exact::object!(B(with = required("a, where b"), ..extra) with("c" = Integer(-1)) in Open);

    impl B {
        const E: u8 = 1;

        fn f() {}
    }
}
"#;
        assert_eq!(printed, expected);
    }

    #[test]
    fn a_long_string_is_broken_and_keeps_its_value_when_indented() {
        for piece in ["word ", " ", "x", "\n", "\\", "\"'", "é\u{a0}", "\u{202e}", "\t \r\n"] {
            let text = piece.repeat(700);
            let printed = print(quote! {
                const A: &str = #text;
                exact::newtype!(B(String) where #text);
                #[doc = #text]
                struct C;
            });
            assert!(printed.lines().all(|line| line.chars().count() < 300), "{printed}");
            let file = syn::parse_file(&printed.replace('\n', "\n    ")).unwrap();
            let syn::Item::Const(constant) = &file.items[0] else { panic!("{printed}") };
            let value = &constant.expr;
            assert_eq!(syn::parse2::<syn::LitStr>(quote!(#value)).unwrap().value(), text);
        }
    }

    #[test]
    fn a_long_doc_line_is_wrapped_where_that_starts_no_block() {
        let text = format!(" {}", "some - 1. # words ".repeat(40).trim_end());
        let printed = print(quote! { #[doc = #text] struct A; });
        let lines: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("///")).collect();
        assert!(lines.len() > 5 && lines.iter().all(|line| line[1..].starts_with(['s', 'w'])));
        assert_eq!(lines.concat(), text);
    }
}
