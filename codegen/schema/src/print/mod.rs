//! Formats generated tokens as source text.
//!
//! prettyplease formats each item. The space between items is decided here, from the syntax tree.

mod long_lines;
mod table;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{File, Item, ItemImpl, ItemMod, ItemTrait, parse_quote};

use self::long_lines::{INDENT, WIDTH};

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
            Item::Macro(call) if table::is_table(&call) => {
                self.source += &table::print(&call.mac, self.depth);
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
            let broken = long_lines::broken(file.into_token_stream(), 0);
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
