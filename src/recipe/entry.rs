//! Recipes and tools for callers that know them only by name, and speak JSON.

use std::fmt;

use agentbind_core::schema::{Canonical, Node};
use serde_json::{Map, Value};

use super::engine::Job;
use super::run::Run;
use super::{Cause, RecipeInfo, ToolInfo};
use crate::Client;

/// A recipe or a tool in the generated `registry`.
#[derive(Clone, Copy)]
pub struct Entry {
    subject: Subject,
    description: &'static str,
    /// Those of its input and its output, as JSON.
    schemas: [&'static str; 2],
    /// The definitions that these may refer to, as a schema. The tools of a catalog share them.
    definitions: [&'static &'static str; 2],
}

#[derive(Clone, Copy)]
enum Subject {
    Recipe(&'static RecipeInfo),
    Tool(&'static ToolInfo),
}

impl Entry {
    #[doc(hidden)]
    pub const fn of_recipe(recipe: &'static RecipeInfo, schemas: [&'static str; 2]) -> Self {
        let (subject, description) = (Subject::Recipe(recipe), recipe.description);
        Self { subject, description, schemas, definitions: [&""; 2] }
    }

    #[doc(hidden)]
    pub const fn of_tool(
        tool: &'static ToolInfo,
        description: &'static str,
        schemas: [&'static str; 2],
        definitions: [&'static &'static str; 2],
    ) -> Self {
        Self { subject: Subject::Tool(tool), description, schemas, definitions }
    }

    /// The recipe's id, or the tool's name.
    pub fn name(&self) -> &'static str {
        match self.subject {
            Subject::Recipe(recipe) => recipe.id,
            Subject::Tool(tool) => tool.name,
        }
    }

    /// The catalog that lists it, if it is a tool.
    pub fn catalog(&self) -> Option<&'static str> {
        self.tool()?.catalog
    }

    /// What it does, in the words of its manifest or its catalog.
    pub fn description(&self) -> &'static str {
        self.description
    }

    /// The JSON Schema of what [`Self::call`] takes. It is self-contained.
    pub fn input_schema(&self) -> Value {
        self.schema(0)
    }

    /// The JSON Schema of what [`Self::call`] gives. It is self-contained.
    pub fn output_schema(&self) -> Value {
        self.schema(1)
    }

    /// Runs the recipe or calls the tool. Input and output are checked as those of typed calls are.
    pub fn call<'a>(&self, client: &'a Client, input: Value) -> Run<'a, Value> {
        match self.subject {
            Subject::Tool(tool) => Run::new(Job::tool(client, tool, input), |it| it.take(0)),
            Subject::Recipe(recipe) => {
                Run::new(Job::from_json(client, recipe, input), |it| it.take_output().into())
            }
        }
    }

    #[cfg(feature = "serve")]
    pub(crate) fn recipe(&self) -> Option<&'static RecipeInfo> {
        match self.subject {
            Subject::Recipe(recipe) => Some(recipe),
            Subject::Tool(_) => None,
        }
    }

    pub(crate) fn tool(&self) -> Option<&'static ToolInfo> {
        match self.subject {
            Subject::Recipe(_) => None,
            Subject::Tool(tool) => Some(tool),
        }
    }

    fn schema(&self, side: usize) -> Value {
        let read = |text| serde_json::from_str(text).unwrap_or_else(|_| Value::Object(Map::new()));
        let root = read(self.schemas[side]);
        let shared = Canonical::read(&read(self.definitions[side])).definitions;
        match shared.is_empty() {
            true => root,
            false => Canonical::bundle(Node::read(&root), |name| shared.get(name)).to_value(),
        }
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry").field("name", &self.name()).finish_non_exhaustive()
    }
}

/// Calls the one entry of this name, which may start with its catalog's and a `/`.
pub fn call_by_name<'a>(
    entries: impl Iterator<Item = &'static Entry>,
    (noun, name): (&str, &str),
    client: &'a Client,
    input: Value,
) -> Run<'a, Value> {
    let is_meant = |entry: &&Entry| {
        let within = entry.catalog().and_then(|it| name.strip_prefix(it)?.strip_prefix('/'));
        entry.name() == name || within == Some(entry.name())
    };
    let shown = name.escape_debug();
    let message = match entries.filter(is_meant).collect::<Vec<_>>()[..] {
        [entry] => return entry.call(client, input),
        [] => format!("there is no {noun} `{shown}`"),
        [first, ..] => format!(
            "several catalogs have a tool `{shown}`; name one, as in `{}/{shown}`",
            first.catalog().unwrap_or_default()
        ),
    };
    Run::new(Job::refused(client, Cause::Options { message }), |_| Value::Null)
}
