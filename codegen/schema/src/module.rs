//! The types of one Rust module.

use std::cell::OnceCell;
use std::collections::HashMap;

use agentbind_core::schema::{Keyword, Named};
use proc_macro2::TokenStream;

use crate::emit::Emitter;
use crate::model::{Body, Definition, Origin};
use crate::{Mode, Schema, boxes, names, shape, share, type_names};

/// The types of one Rust module. Equal types with one name are shared between its schemas.
#[derive(Default)]
pub struct Module {
    json_schema: bool,
    non_exhaustive: bool,
    reserved: Vec<String>,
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

    /// Keeps the types of parts from taking names that the module has other uses for.
    pub fn reserve(mut self, names: &[&str]) -> Self {
        self.reserved.extend(names.iter().map(|&name| name.to_owned()));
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
        Emitter::new(definitions, names, None).module(self.non_exhaustive)
    }

    /// A struct called `name` for another module: the struct `root` without some properties.
    /// `path` leads from there to this module. `None` if `root` is not a struct.
    ///
    /// It keeps the rules of each property, but not those that look at several.
    #[doc(hidden)]
    pub fn part(
        &self,
        root: &str,
        name: &str,
        omit: &[&str],
        path: &TokenStream,
    ) -> Option<TokenStream> {
        let (definitions, names) = self.finished();
        let is_root = |found: &&Definition| found.hint.origin == Origin::Root && found.root == root;
        let mut part = definitions.iter().find(is_root)?.clone();
        let Body::Struct(body) = &mut part.body else { return None };
        body.fields.retain(|field| !omit.contains(&field.property.as_str()));
        body.constants.retain(|(property, _)| !omit.contains(&property.as_str()));
        if !omit.is_empty() {
            part.schema = None;
            part.rules = part.rules.and_then(|rules| {
                let mut properties = rules.root().named(Named::Properties)?.clone();
                properties.retain(|property, rule| {
                    !omit.contains(&property.as_str()) && !rule.0.is_empty()
                });
                (!properties.is_empty())
                    .then(|| rules.with_root(Keyword::Named(Named::Properties, properties).into()))
            });
        }
        Some(Emitter::new(definitions, names, Some(path)).alone(&part, &names::root_text(name)))
    }

    /// The paths of the values that each `Type` and `Type.field` under `root` stands for.
    #[doc(hidden)]
    pub fn places(&self, root: &str) -> HashMap<String, Vec<String>> {
        let (definitions, names) = self.finished();
        crate::places::places(definitions, names, &names::root_text(root))
    }

    fn finished(&self) -> &(Vec<Definition>, Vec<String>) {
        self.finished.get_or_init(|| {
            let mut definitions = share::share(self.definitions.clone());
            boxes::box_cycles(&mut definitions);
            let names = type_names::type_names(&definitions, &self.reserved);
            (definitions, names)
        })
    }
}
