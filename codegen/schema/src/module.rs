//! The types of one Rust module.

use std::cell::OnceCell;
use std::collections::HashMap;

use agentbind_core::recipe::path::Selector;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::emit::{Emitter, Item};
use crate::hint::Origin;
use crate::model::{Body, Definition, Id, Type};
use crate::{Derives, Member, Mode, Schema, boxes, inside, names, shape, share, type_names};

/// The types of one Rust module. Equal types with one name are shared between its schemas.
#[derive(Default)]
pub struct Module {
    json_schema: bool,
    non_exhaustive: bool,
    /// With the path of the module.
    derives: (Derives, String),
    definitions: Vec<Definition>,
    finished: OnceCell<(Vec<Definition>, Vec<String>)>,
}

impl Module {
    /// A module with no types.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the types that are added next implement `JsonSchema`, which needs the `schemars`
    /// feature of `agentbind`.
    pub fn json_schema(mut self, enabled: bool) -> Self {
        self.json_schema = enabled;
        self
    }

    /// Marks structs and enums `#[non_exhaustive]`, for a library whose schemas may grow.
    pub fn non_exhaustive(mut self) -> Self {
        self.non_exhaustive = true;
        self
    }

    /// Adds derives to the types, whose module is at `path`.
    #[doc(hidden)]
    pub fn deriving(mut self, derives: &Derives, path: String) -> Self {
        self.derives = (derives.clone(), path);
        self
    }

    /// Keeps properties of these names out of the `Debug` output of each struct added so far.
    #[doc(hidden)]
    pub fn hide_secrets(&mut self, properties: &[String]) {
        self.finished.take();
        for definition in &mut self.definitions {
            let Body::Struct(body) = &mut definition.body else { continue };
            body.fields
                .iter_mut()
                .for_each(|field| field.secret |= properties.contains(&field.property));
        }
    }

    /// Adds a type called `name`, and the types of its parts. A name that is not in PascalCase
    /// is made so. Each root of a module needs a name of its own.
    pub fn add(&mut self, name: &str, schema: &Schema, mode: Mode) {
        self.finished.take();
        shape::add(&mut self.definitions, &names::root_text(name), schema, mode, self.json_schema);
    }

    /// The items of the module.
    pub fn tokens(&self) -> TokenStream {
        let (definitions, names) = self.finished();
        if definitions.is_empty() {
            return TokenStream::new();
        }
        let item =
            |(id, definition)| Item { id: Some(id), definition, name: &names[id], source: None };
        let items: Vec<_> = definitions.iter().enumerate().map(item).collect();
        let spell = |id: Id| names::ident(&names[id]).into_token_stream();
        let mut emitter =
            Emitter::new(definitions, &items, &spell).deriving(&self.derives.0, &self.derives.1);
        emitter.non_exhaustive = self.non_exhaustive;
        let items = emitter.items();
        quote! { use ::agentbind::exact; #items }
    }

    /// The type at a path in `root`, if one type has all that is there. `from` leads to this module.
    #[doc(hidden)]
    pub fn type_at(
        &self,
        root: &str,
        path: &[Selector<'_>],
        from: &TokenStream,
    ) -> Option<TokenStream> {
        inside::type_at(&self.finished().0, self.root(root)?, path, &self.spelling(from))
    }

    /// The fields of the struct `root`. `from` leads to this module.
    #[doc(hidden)]
    pub fn members(&self, root: &str, from: &TokenStream) -> Vec<Member> {
        let definitions = &self.finished().0;
        match self.root(root).map(|root| &definitions[root].body) {
            Some(Body::Struct(body)) => {
                inside::elsewhere(definitions, &self.spelling(from)).members(body)
            }
            _ => Vec::new(),
        }
    }

    fn spelling(&self, from: &TokenStream) -> impl Fn(Id) -> TokenStream {
        move |id| {
            let name = names::ident(&self.finished().1[id]);
            quote!(#from::#name)
        }
    }

    /// The paths of the values that each `Type` and `Type.field` under `root` stands for.
    #[doc(hidden)]
    pub fn places(&self, root: &str) -> HashMap<String, Vec<String>> {
        let (definitions, names) = self.finished();
        let Some(root) = self.root(&names::root_text(root)) else { return HashMap::new() };
        crate::places::places(definitions, &|id| Some(names[id].clone()), &Type::Named(root))
    }

    fn root(&self, name: &str) -> Option<Id> {
        self.finished().0.iter().position(|it| it.hint.origin == Origin::Root && it.root == name)
    }

    fn finished(&self) -> &(Vec<Definition>, Vec<String>) {
        self.finished.get_or_init(|| {
            let mut definitions = share::share(self.definitions.clone());
            boxes::box_cycles(&mut definitions);
            let names = type_names::type_names(&definitions);
            (definitions, names)
        })
    }
}
