//! Separates the imports of a module's types from the types, so that all imports can stand first.

use proc_macro2::{TokenStream, TokenTree};

/// The `use` items with which `items` starts, and the rest.
pub fn split(items: TokenStream) -> (TokenStream, TokenStream) {
    let mut tokens = items.into_iter().peekable();
    let mut imports = Vec::new();
    let is_end = |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.as_char() == ';');
    while matches!(tokens.peek(), Some(TokenTree::Ident(word)) if word == "use") {
        imports.extend(std::iter::from_fn(|| tokens.next_if(|token| !is_end(token))));
        imports.extend(tokens.next());
    }
    (imports.into_iter().collect(), tokens.collect())
}
