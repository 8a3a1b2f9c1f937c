//! `registry`: every agent, workflow, recipe and tool, for code that does not know them by name.

use agentbind_schema::{names, print};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::memo::{self, Memo};
use super::top_module::{run_errors, top_module};
use super::{Generator, entries};
use crate::model::{Project, Recipe};
use crate::plan::lower;

/// The lists, and a look-up in each.
pub fn all(project: &Project, generator: &Generator, memo: &mut dyn Memo) -> String {
    let has = [
        ("agents", !project.agents.is_empty()),
        ("recipes", !project.recipes.is_empty()),
        ("workflows", !project.workflows.is_empty()),
    ];
    let (has_recipes, has_manifests) = (has[1].1, has.iter().any(|(_, has)| *has));
    let has_tools = !project.catalogs.is_empty();
    if !has_manifests && !has_tools {
        return String::new();
    }
    let modules = has.into_iter().chain([("tools", has_tools)]).filter(|(_, has)| *has);
    let modules = modules.map(|(name, _)| format_ident!("{name}"));
    let imports = (has_recipes || has_tools).then(|| {
        quote!(
            use ::agentbind::{__private, Client, Entry, Run, exact::Value};
        )
    });
    let (lists, run, call) =
        (has_manifests.then(|| lists(project)), has_recipes.then(run), has_tools.then(call));
    let workflows = (!project.workflows.is_empty()).then(|| workflow_list(project));
    let mut items =
        print(quote!(use super::{#(#modules),*}; #imports #lists #workflows #run #call));
    if has_recipes {
        items += "\nstatic RECIPE_ENTRIES: &[Entry] = &[\n";
        for recipe in selected(project) {
            let of_module =
                || memo::of_recipe(recipe, generator.type_settings, |it| generator.fingerprint(it));
            items += &memo.text(&|| memo::of_entries(of_module()), &mut || {
                entries::of_recipe(&lower(recipe), generator)
            });
        }
        items += "];\n";
    }
    if has_tools {
        items += "\nstatic TOOL_ENTRIES: &[&[Entry]] = &[\n";
        for catalog in &project.catalogs {
            let fingerprint = || memo::of_entries(generator.fingerprint(&catalog.name));
            items += &memo.text(&fingerprint, &mut || entries::of_catalog(catalog, generator));
        }
        items += "];\n";
    }
    top_module("registry", "Every agent, workflow, recipe and tool.", &items)
}

/// A recipe that is there only for another to run is not offered by name, which would go around that one.
fn selected(project: &Project) -> impl Iterator<Item = &Recipe> {
    project.recipes.iter().filter(|recipe| recipe.is_selected)
}

fn lists(project: &Project) -> TokenStream {
    let agents = project.agents.iter().map(|agent| names::snake(agent.name()));
    let recipes = selected(project).map(|recipe| names::snake(recipe.id()));
    quote! {
        use ::agentbind::{agent::AgentInfo, recipe::RecipeInfo};

        /// Every agent, in the order of their files.
        pub static AGENTS: &[&AgentInfo] = &[#(&agents::#agents::AGENT),*];
        /// Every recipe, in the order written.
        pub static RECIPES: &[&RecipeInfo] = &[#(&recipes::#recipes::RECIPE),*];

        /// The agent with this name.
        #[must_use]
        pub fn agent(name: &str) -> Option<&'static AgentInfo> {
            AGENTS.iter().copied().find(|agent| agent.name == name)
        }

        /// The recipe with this id.
        #[must_use]
        pub fn recipe(id: &str) -> Option<&'static RecipeInfo> {
            RECIPES.iter().copied().find(|recipe| recipe.id == id)
        }
    }
}

/// Bindings without a workflow do not name the driver, which is a feature.
fn workflow_list(project: &Project) -> TokenStream {
    let workflows = project.workflows.iter().map(|workflow| names::snake(workflow.id()));
    quote! {
        use ::agentbind::workflow::WorkflowInfo;

        /// Every workflow, in the order of their files.
        pub static WORKFLOWS: &[&WorkflowInfo] = &[#(&workflows::#workflows::WORKFLOW),*];

        /// The workflow with this id.
        #[must_use]
        pub fn workflow(id: &str) -> Option<&'static WorkflowInfo> {
            WORKFLOWS.iter().copied().find(|workflow| workflow.id == id)
        }
    }
}

fn run() -> TokenStream {
    let errors = run_errors();
    quote! {
        /// Runs the recipe with this id. `input` and the output are `Input` and `Output` as JSON.
        #errors
        /// Also if no recipe has that id.
        pub fn run<'a>(client: &'a Client, id: &str, input: Value) -> Run<'a, Value> {
            __private::call_by_name(recipe_entries(), ("recipe", id), client, input)
        }

        /// Every recipe, with its description and its schemas.
        pub fn recipe_entries() -> impl Iterator<Item = &'static Entry> {
            RECIPE_ENTRIES.iter()
        }
    }
}

fn call() -> TokenStream {
    let errors = run_errors();
    quote! {
        /// Calls the tool with this name, which is `CATALOG/NAME` where two catalogs have it.
        #errors
        /// Also if not exactly one tool has that name.
        pub fn call<'a>(client: &'a Client, name: &str, arguments: Value) -> Run<'a, Value> {
            __private::call_by_name(tool_entries(), ("tool", name), client, arguments)
        }

        /// Every tool, with its description and its schemas.
        pub fn tool_entries() -> impl Iterator<Item = &'static Entry> {
            TOOL_ENTRIES.iter().copied().flatten()
        }
    }
}
