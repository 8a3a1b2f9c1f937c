//! Changes to the types that the tools of a catalog share. A named schema is compared once.

use std::collections::{HashMap, HashSet};

use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::emit::{Generator, modules};
use agentbind_build::internal::model::{Catalog, Tool};
use agentbind_schema::{Mode, Schema, TYPES, TypeTree};

use super::api::Api;
use super::changes::Changes;
use super::schema::{Role, Subject, Types};

/// The old and the new types of one catalog.
pub struct CatalogTypes<'a> {
    generators: &'a [Generator<'a>; 2],
    trees: [&'a TypeTree; 2],
    types: Types,
    /// The named schemas that tools have led to.
    named: Vec<(String, Mode, [Schema; 2])>,
}

impl<'a> CatalogTypes<'a> {
    pub fn new(generators: &'a [Generator<'a>; 2], catalogs: [&Catalog; 2]) -> Self {
        let apis =
            [0, 1].map(|side| Api::of(modules::of_catalog(catalogs[side], &generators[side])));
        let trees = [0, 1].map(|side| generators[side].types_of(&catalogs[side].name));
        Self { generators, trees, types: Types::new(apis, Role::Arguments), named: Vec::new() }
    }

    /// Reports the changes to the arguments or the result of a tool.
    pub fn report(
        &mut self,
        changes: &mut Changes<'_>,
        tools: [&Tool; 2],
        mode: Mode,
        schemas: [&Schema; 2],
    ) {
        let subject =
            self.subject(tools, schemas, |tree, module| tree.places(Some((module, mode))));
        self.compare(changes, mode, subject);
    }

    /// The same for the items of its stream.
    pub fn report_items(
        &mut self,
        changes: &mut Changes<'_>,
        tools: [&Tool; 2],
        schemas: [&Schema; 2],
    ) {
        let subject = self.subject(tools, schemas, TypeTree::places_of_item);
        self.compare(changes, Mode::Open, subject);
    }

    fn subject<'s>(
        &self,
        tools: [&Tool; 2],
        schemas: [&'s Schema; 2],
        places: impl Fn(&TypeTree, &str) -> HashMap<String, Vec<String>>,
    ) -> Subject<'s> {
        let modules = [0, 1].map(|side| self.generators[side].module_of(tools[side]).to_string());
        let [old, new] = [0, 1].map(|side| code(self.trees[side], &modules[side]));
        let places = [0, 1].map(|side| places(self.trees[side], &modules[side]));
        Subject { places, schemas, is_unchanged: old == new }
    }

    /// Reports the changes to named schemas, and whatever else callers lose outside removed tools.
    pub fn finish(mut self, changes: &mut Changes<'_>) {
        let [old, new] = self.trees.map(|tree| code(tree, TYPES));
        let mut seen = HashSet::new();
        while let Some((label, mode, [before, after])) = self.named.pop() {
            let uses = if mode == Mode::Exact { "arguments" } else { "results" };
            if seen.insert((label.clone(), uses)) {
                let places = self.trees.map(|tree| tree.places_of_named(&label, mode));
                let subject =
                    Subject { places, schemas: [&before, &after], is_unchanged: old == new };
                self.compare(
                    &mut changes.within(&format!("schema {} in {uses}", quoted(&label))),
                    mode,
                    subject,
                );
            }
        }
        let is_explained = changes.has_breaking();
        self.types
            .unreported()
            .take(usize::from(!is_explained))
            .for_each(|it| changes.breaking(it));
    }

    fn compare(&mut self, changes: &mut Changes<'_>, mode: Mode, subject: Subject<'_>) {
        let role = if mode == Mode::Exact { Role::Arguments } else { Role::Result };
        let (differences, named) = subject.schemas[0].differences_above_named(subject.schemas[1]);
        self.named.extend(named.into_iter().map(|(label, schemas)| (label, mode, schemas)));
        self.types.explain(changes, role, &subject, &differences);
    }
}

fn code(tree: &TypeTree, module: &str) -> String {
    tree.module(Some(module))[1].to_string()
}
