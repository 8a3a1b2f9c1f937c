//! Generates the modules of a catalog's types, and spells the paths between them.

use std::cell::Cell;

use agentbind_core::recipe::path::Selector;
use proc_macro2::TokenStream;
use quote::quote;

use super::Shared;
use super::homes::{DEFS, FAILURE, OUTPUT, REQUEST, TYPES};
use crate::emit::{Emitter, Item, code};
use crate::hint::Key;
use crate::model::{Body, Id};
use crate::names::ident;
use crate::{Mode, docs, inside};

impl Shared {
    /// The items of a module, and whether it names the module `types`.
    pub(super) fn module(&self, here: &[String]) -> (TokenStream, bool) {
        let Some(contents) = self.layout.modules.get(here) else { return Default::default() };
        let names_types = Cell::new(false);
        let spell = |id: Id| {
            let home = &self.layout.homes[id];
            let common = home.iter().zip(here).take_while(|(a, b)| a == b).count();
            let is_from_top = common < here.len() && home[0] == TYPES;
            names_types.set(names_types.get() || is_from_top);
            let (up, skipped) = if is_from_top { (0, 0) } else { (here.len() - common, common) };
            let (up, down) = (std::iter::repeat_n(quote!(super), up), self.path(id, skipped));
            quote!(#(#up::)* #down)
        };
        let item = |&id: &Id| Item {
            id: Some(id),
            definition: &self.definitions[id],
            name: &self.layout.names[id],
            source: self.sources.get(&id).copied(),
        };
        let items: Vec<_> = contents.types.iter().map(item).collect();
        let path = format!("{}::{}", self.choices.path, here.join("::"));
        let emitter = Emitter::new(&self.definitions, &items, &spell).shared();
        let mut tokens = emitter.deriving(&self.choices.derives, &path).items();
        for name in &contents.modules {
            let inner = [here, std::slice::from_ref(name)].concat();
            let (items, needs_types) = self.module(&inner);
            names_types.set(names_types.get() || needs_types);
            let (docs, name) = (about(self.layout.modules[&inner].key.as_ref()), ident(name));
            tokens.extend(quote!(#docs pub mod #name { #items }));
        }
        let imports = match (here.len(), names_types.get()) {
            (1, false) => quote! { use ::agentbind::exact; },
            (1, true) => quote! { use ::agentbind::exact; use super::types; },
            (_, false) => quote! { use super::exact; },
            (_, true) => quote! { use super::{exact, types}; },
        };
        (quote!(#imports #tokens), names_types.get())
    }

    /// A struct called `name` for the module at `path`: a tool's arguments without some properties.
    /// There `tool` is the tool's module and `catalog` the catalog's. If it `is_closed`, it takes no
    /// property that it does not list. `None` if they are no struct.
    pub fn part(
        &self,
        tool: &str,
        (path, name): (&str, &str),
        omit: &[&str],
        is_closed: bool,
    ) -> Option<TokenStream> {
        let root = self.layout.root(tool, Mode::Exact)?;
        let definition = &mut self.definitions[root].without(omit)?;
        if let Body::Struct(body) = &mut definition.body {
            body.extra.take_if(|_| is_closed);
        }
        let spell = |id: Id| {
            let is_own = self.layout.homes[id][0] == self.layout.homes[root][0];
            let (start, rest) =
                (if is_own { quote!(tool) } else { quote!(catalog) }, self.path(id, is_own.into()));
            quote!(#start::#rest)
        };
        let items = [Item { id: None, definition, name, source: None }];
        let emitter = Emitter::new(&self.definitions, &items, &spell).shared();
        Some(emitter.deriving(&self.choices.derives, path).items())
    }

    /// The type at a path in a tool's result, if one type has all that is there. `from` leads to the
    /// catalog's module.
    pub fn type_at(
        &self,
        tool: &str,
        path: &[Selector<'_>],
        from: &TokenStream,
    ) -> Option<TokenStream> {
        let spell = |id| {
            let path = self.path(id, 0);
            quote!(#from::#path)
        };
        inside::type_at(&self.definitions, self.layout.root(tool, Mode::Open)?, path, &spell)
    }

    /// The path of a type from the catalog's module, less its first segments.
    fn path(&self, id: Id, skipped: usize) -> TokenStream {
        let segments = self.layout.homes[id][skipped..].iter().chain([&self.layout.names[id]]);
        let segments = segments.map(|name| ident(name));
        quote!(#(#segments)::*)
    }
}

fn about(key: Option<&Key>) -> TokenStream {
    docs(&match key {
        Some(Key::Text(text)) => format!("The types inside {}.", code(text)),
        Some(Key::Fixed(name)) if name == OUTPUT => "The types inside the result.".into(),
        Some(Key::Fixed(name)) if name == FAILURE => "The types inside the failures.".into(),
        Some(Key::Fixed(name)) if name == DEFS => "The definitions in this tool's schemas.".into(),
        Some(Key::Fixed(name)) if name == REQUEST => "The forms that arguments have.".into(),
        _ => String::new(),
    })
}
