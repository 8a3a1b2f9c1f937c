//! The arguments of each generated `new`, for `agentbind diff`.

use std::collections::BTreeMap;

use agentbind_schema::{Mode, Module, Schema};
use proc_macro2::{TokenStream, TokenTree};

pub use super::recipes::constructor as of_recipe;

/// For each struct of a schema whose type is `root`, the properties that its `new` takes, in order.
///
/// They are read from the `object!` table of the code itself, so the two cannot disagree.
pub fn of_schema(root: &str, schema: &Schema, mode: Mode) -> BTreeMap<String, Vec<String>> {
    let mut module = Module::new();
    module.add(root, schema, mode);
    let tables = after("object", module.tokens(), 2).into_iter().filter_map(|call| {
        let mut call = call.into_iter();
        let (name, TokenTree::Group(table)) = (call.next()?, call.next()?) else { return None };
        let required = after("required", table.stream(), 1).into_iter();
        let properties = required.filter_map(|it| syn::parse2::<syn::LitStr>(it).ok());
        Some((name.to_string(), properties.map(|it| it.value()).collect()))
    });
    tables.collect()
}

/// What is inside each group that stands `distance` tokens after `word`.
fn after(word: &str, tokens: TokenStream, distance: usize) -> Vec<TokenStream> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let inside = |window: &[TokenTree]| match window {
        [TokenTree::Ident(name), .., TokenTree::Group(group)] if name == word => {
            Some(group.stream())
        }
        _ => None,
    };
    tokens.windows(distance + 1).filter_map(inside).collect()
}
