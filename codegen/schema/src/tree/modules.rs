//! Generates the modules of a tree, and spells the paths between them.

use std::cell::Cell;

use agentbind_core::recipe::path::Selector;
use proc_macro2::TokenStream;
use quote::quote;

use super::layout::{DEFS, FAILURE, ITEM, OUTPUT, REQUEST, TYPES, WHOLE};
use super::{TypeTree, paths};
use crate::emit::{Emitter, Item, Member, code};
use crate::model::{Body, Id, Key, Type};
use crate::names::{ident, snake_text};
use crate::{Mode, docs};

/// A tool's arguments without some properties.
pub struct Part {
    /// The struct and its impls.
    pub items: TokenStream,
    /// The Rust names of its required fields.
    pub required: Vec<String>,
}

impl TypeTree {
    /// The items of an exact tree, with the imports that they need.
    pub fn tokens(&self) -> TokenStream {
        self.module(None).into_iter().collect()
    }
}

#[doc(hidden)]
impl TypeTree {
    /// The imports and the other items of a tool's module, of [`TYPES`], or with no name of an exact tree,
    /// whose outermost type comes first.
    pub fn module(&self, name: Option<&str>) -> [TokenStream; 2] {
        let (items, names_types) = self.items(&[name.unwrap_or(WHOLE).replace("r#", "")]);
        let types = names_types.then(|| quote! { use super::types; });
        [quote! { use ::agentbind::exact; #types }, items]
    }

    /// Whether a catalog has the module [`TYPES`].
    pub fn has_named_types(&self) -> bool {
        self.layout.modules.contains_key(&[TYPES.to_owned()][..])
    }

    /// The items of a module less its imports, and whether they name the module `types`.
    fn items(&self, here: &[String]) -> (TokenStream, bool) {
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
            is_renamed: matches!(self.definitions[id].body, Body::Alias(Type::Named(target)) if self.layout.names[target] != self.layout.names[id]),
        };
        let items: Vec<_> = contents.types.iter().map(item).collect();
        let mut path = self.choices.path.clone();
        here.iter().filter(|name| *name != WHOLE).for_each(|name| path.extend(["::", name]));
        let mut tokens = self.emit(&items, &spell, &path);
        // The module of an exact tree is most likely named after its root.
        let outer = match &here[here.len() - 1] {
            name if name == WHOLE => snake_text(items[0].name),
            name => name.clone(),
        };
        for name in &contents.modules {
            let inner = [here, std::slice::from_ref(name)].concat();
            let (items, needs_types) = self.items(&inner);
            names_types.set(names_types.get() || needs_types);
            let imports = if needs_types { quote!({exact, types}) } else { quote!(exact) };
            let allow = (*name == outer).then(|| quote!(#[allow(clippy::module_inception)]));
            let (docs, name) =
                (about(&inner, self.layout.modules[&inner].key.as_ref()), ident(name));
            tokens.extend(quote!(#docs #allow pub mod #name { use super::#imports; #items }));
        }
        (tokens, names_types.get())
    }

    fn emit(
        &self,
        items: &[Item<'_>],
        spell: &dyn Fn(Id) -> TokenStream,
        path: &str,
    ) -> TokenStream {
        let mut emitter = Emitter::new(&self.definitions, items, spell);
        emitter.non_exhaustive = self.choices.non_exhaustive;
        emitter.omits_builders = self.choices.omits_builders;
        emitter.stands_alone = self.choices.path.is_empty();
        emitter.derives = Some((&self.choices.derives, path));
        emitter.items()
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
    ) -> Option<Part> {
        let root = self.layout.root(tool, Mode::Exact)?;
        let definition = &mut self.definitions[root].without(omit)?;
        definition.description = Some("The parameters that are left to the caller.".to_owned());
        let Body::Struct(body) = &mut definition.body else { return None };
        body.extra.take_if(|_| is_closed);
        let members = self.elsewhere(&quote!(catalog), |emitter| emitter.members(body));
        let required = members.into_iter().map(|it| it.parameter).filter(|it| it.is_required);
        let required = required.map(|it| ident(&it.name).to_string()).collect();
        let spell = |id: Id| {
            let is_own = self.layout.homes[id][0] == self.layout.homes[root][0];
            let (start, rest) =
                (if is_own { quote!(tool) } else { quote!(catalog) }, self.path(id, is_own.into()));
            quote!(#start::#rest)
        };
        let items = [Item { id: None, definition, name, source: None, is_renamed: false }];
        Some(Part { items: self.emit(&items, &spell, path), required })
    }

    /// The type at a path in a tool's result or in an exact tree, if one type has all that is there.
    /// `from` leads to the top of the tree.
    pub fn type_at(
        &self,
        tool: Option<&str>,
        path: &[Selector],
        from: &TokenStream,
    ) -> Option<TokenStream> {
        let root = self.root(tool.map(|tool| (tool, Mode::Open)))?;
        let ty = paths::type_at(&self.definitions, root, path)?;
        Some(self.elsewhere(from, |emitter| emitter.ty(&ty)))
    }

    /// The fields of the outermost struct of an exact tree. `from` leads to the tree's module.
    pub fn members(&self, from: &TokenStream) -> Vec<Member> {
        match self.root(None).map(|root| &self.definitions[root].body) {
            Some(Body::Struct(body)) => self.elsewhere(from, |emitter| emitter.members(body)),
            _ => Vec::new(),
        }
    }

    /// Spells types for code that stands outside the tree, where `from` leads to its top.
    fn elsewhere<T>(&self, from: &TokenStream, write: impl FnOnce(&Emitter<'_>) -> T) -> T {
        let spell = |id| {
            let path = self.path(id, 0);
            quote!(#from::#path)
        };
        let mut emitter = Emitter::new(&self.definitions, &[], &spell);
        emitter.exact = quote!(::agentbind::exact);
        write(&emitter)
    }

    /// The path of a type from the top of the tree, less its first segments.
    fn path(&self, id: Id, skipped: usize) -> TokenStream {
        let segments = self.layout.segments(id, skipped);
        quote!(#(#segments)::*)
    }
}

fn about(path: &[String], key: Option<&Key>) -> TokenStream {
    docs(&match key {
        Some(Key::Text(text)) => format!("The types inside {}.", code(text)),
        _ if path[0] == WHOLE => "The definitions in the schema.".into(),
        Some(Key::Fixed(name)) if name == OUTPUT => "The types inside the result.".into(),
        Some(Key::Fixed(name)) if name == FAILURE => "The types inside the failures.".into(),
        Some(Key::Fixed(name)) if name == ITEM => "The types inside an item of the stream.".into(),
        Some(Key::Fixed(name)) if name == DEFS => "The definitions in this tool's schemas.".into(),
        Some(Key::Fixed(name)) if name == REQUEST => "The forms that arguments have.".into(),
        _ => String::new(),
    })
}
