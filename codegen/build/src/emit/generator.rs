//! What the modules of one set of bindings have in common: the choices, and the types of the tools.

use std::cell::OnceCell;
use std::collections::HashMap;

use agentbind_schema::{Choices, Schema, TYPES, ToolSchemas, TypeTree, json_literal, names};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::memo;
use crate::model::{Agent, Catalog, Project, Tool, TypeSettings};
use crate::options::Options;

/// The module of [`Generator::data_types`], inside that of its step.
pub(super) const DATA: &str = "data";

/// The types of each tool and catalog, which are worked out once and only if they are needed.
pub struct Generator<'a> {
    pub(super) type_settings: &'a TypeSettings,
    pub(super) json_schema: bool,
    keeps_apart: bool,
    catalogs: HashMap<&'a str, (&'a Catalog, OnceCell<TypeTree>, OnceCell<u64>)>,
}

impl<'a> Generator<'a> {
    pub(super) fn new(project: &'a Project, options: &Options) -> Self {
        let entry = |it: &'a Catalog| (it.name.as_str(), (it, OnceCell::new(), OnceCell::new()));
        Self {
            type_settings: &project.type_settings,
            json_schema: options.json_schema,
            keeps_apart: false,
            catalogs: project.catalogs.iter().map(entry).collect(),
        }
    }

    /// For comparing two versions, in which types that happen to be equal count as two.
    pub fn for_comparing(project: &'a Project) -> Self {
        Self { keeps_apart: true, ..Self::new(project, &Options::default()) }
    }

    /// The name of a tool's module.
    pub fn module_of(&self, tool: &Tool) -> Ident {
        let name = names::snake(&tool.rust_name);
        // No tool's name becomes this one.
        if name == TYPES { format_ident!("{name}_") } else { name }
    }

    /// The types of the tools of a catalog.
    pub fn types_of(&self, catalog: &str) -> &TypeTree {
        let (catalog, types, _) = &self.catalogs[catalog];
        types.get_or_init(|| {
            let schemas = catalog.tools.iter().map(|tool| ToolSchemas {
                module: self.module_of(tool).to_string(),
                input: tool.input.as_ref(),
                output: tool.output.as_ref(),
                failure: tool.failure.as_ref(),
                item: tool.stream.as_ref().map(|(_, item)| item),
                secrets: &tool.secrets,
            });
            let choices = self.choices(format!("tools::{}", names::snake(&catalog.name)));
            TypeTree::of_catalog(&schemas.collect::<Vec<_>>(), choices)
        })
    }

    pub(super) fn has_deep_result(&self, tool: &Tool) -> bool {
        let module = self.module_of(tool).to_string();
        !tool.catalog.is_empty() && self.types_of(&tool.catalog).has_deep_result(&module)
    }

    /// The choices for the types whose module will stand at `path`.
    pub(super) fn choices(&self, path: String) -> Choices {
        Choices {
            path,
            derives: self.type_settings.derives.clone(),
            formats: self.type_settings.formats.clone(),
            json_schema: self.json_schema,
            keeps_apart: self.keeps_apart,
            ..Choices::default()
        }
    }

    /// The types of an agent that replies in JSON.
    pub(super) fn agent_types(&self, agent: &Agent) -> Option<TypeTree> {
        let choices = self.choices(format!("agents::{}", names::snake(agent.name())));
        Some(TypeTree::exact("Response", &agent.response.as_ref()?.schema, choices))
    }

    /// The types of the result of a `builtin:data` step, whose module is at `path`. They are as open
    /// as those of the results that it is made from.
    pub(super) fn data_types(&self, tool: &Tool, path: String) -> TypeTree {
        let (module, output) = (DATA.to_owned(), tool.output.as_ref());
        let schemas =
            ToolSchemas { module, input: None, output, failure: None, item: None, secrets: &[] };
        TypeTree::of_catalog(&[schemas], self.choices(path))
    }

    /// The impl of `JsonSchema` for a type that is made from no schema of its own, if the options ask for it.
    pub(super) fn schema_impl(
        &self,
        name: &Ident,
        schema: impl FnOnce() -> Schema,
    ) -> Option<TokenStream> {
        let schema = self.json_schema.then(|| json_literal(schema().as_value()))?;
        Some(quote! { ::agentbind::exact::json_schema!(#name, #schema); })
    }

    /// Equal for catalogs that give the same code.
    pub fn fingerprint(&self, catalog: &str) -> u64 {
        let (catalog, _, fingerprint) = &self.catalogs[catalog];
        *fingerprint.get_or_init(|| memo::of_catalog(catalog, self.type_settings))
    }
}
