//! Recipes and tools for callers that know them only by name, and speak JSON.

use std::fmt;
use std::sync::Arc;

use agentbind_core::plan::ToolInfo;
use agentbind_core::schema::{Canonical, Node};
use serde_json::{Map, Value};

use super::run::Run;
use crate::Client;
use crate::cause::Cause;
use crate::driver::Job;
use crate::hooks::{Embedded, Recipe};
use crate::json::Json;

/// A recipe or a tool in the generated `registry`.
#[derive(Clone)]
pub struct Entry {
    subject: Subject,
    /// The definitions that its schemas may refer to, as a schema. The tools of a catalog share them.
    definitions: [&'static &'static str; 2],
    /// A recipe as JSON that needs nothing else, if the settings ask for that.
    snapshot: Option<&'static str>,
}

#[derive(Clone)]
enum Subject {
    Embedded(&'static Embedded, About<&'static str>),
    Loaded(Arc<Recipe>, About<Arc<str>>),
}

/// What an [`Entry`] tells those who choose among entries.
#[derive(Clone, Copy)]
pub struct About<Text> {
    /// A recipe's name for people.
    pub title: Text,
    /// What it does.
    pub description: Text,
    /// What else to know before running a recipe, with a labelled line for each thing.
    pub terms: Text,
    /// Those of its input and its output, as JSON.
    pub schemas: [Text; 2],
}

impl Entry {
    #[doc(hidden)]
    pub const fn of_recipe(recipe: &'static Embedded, about: About<&'static str>) -> Self {
        Self { subject: Subject::Embedded(recipe, about), definitions: [&""; 2], snapshot: None }
    }

    #[doc(hidden)]
    pub const fn of_tool(
        tool: &'static Embedded,
        description: &'static str,
        schemas: [&'static str; 2],
        definitions: [&'static &'static str; 2],
    ) -> Self {
        let about = About { title: "", description, terms: "", schemas };
        Self { subject: Subject::Embedded(tool, about), definitions, snapshot: None }
    }

    #[doc(hidden)]
    #[must_use]
    pub const fn with_snapshot(mut self, snapshot: &'static str) -> Self {
        self.snapshot = Some(snapshot);
        self
    }

    #[doc(hidden)]
    pub fn snapshot(&self) -> Option<&'static str> {
        self.snapshot
    }

    /// For a recipe that was read from its file while the program runs.
    #[doc(hidden)]
    pub fn loaded(recipe: Arc<Recipe>, about: About<Arc<str>>) -> Self {
        Self { subject: Subject::Loaded(recipe, about), definitions: [&""; 2], snapshot: None }
    }

    /// The recipe's id, or the tool's name.
    pub fn name(&self) -> &str {
        &self.runnable().plan.id
    }

    /// The catalog that lists it, if it is a tool.
    pub fn catalog(&self) -> Option<&str> {
        self.tool()?.catalog.as_deref()
    }

    /// What it does, in the words of its manifest or its catalog.
    pub fn description(&self) -> &str {
        self.about().description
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
        match self.recipe() {
            None => Run::new(Job::tool(client, self.runnable(), input), |it| it.take(0)),
            Some(recipe) => Run::new(Job::from_json(client, recipe, input), |it| {
                Json::object(it.take_output()).to_value()
            }),
        }
        .in_memory()
    }

    /// Whether an input of this name is secret, or a parameter of any of its steps.
    pub(crate) fn has_secret(&self, name: &str) -> bool {
        let plan = &self.runnable().plan;
        let parameters = plan.steps.iter().flat_map(|it| &it.tool.secrets);
        plan.input.iter().flat_map(|it| &it.secrets).chain(parameters).any(|it| it == name)
    }

    pub(crate) fn recipe(&self) -> Option<&Arc<Recipe>> {
        Some(self.runnable()).filter(|it| !it.plan.is_tool)
    }

    pub(crate) fn tool(&self) -> Option<&ToolInfo> {
        Some(self.runnable()).filter(|it| it.plan.is_tool).map(|it| &**it.tool())
    }

    fn runnable(&self) -> &Arc<Recipe> {
        match &self.subject {
            Subject::Embedded(embedded, _) => embedded.get(),
            Subject::Loaded(recipe, _) => recipe,
        }
    }

    pub(crate) fn about(&self) -> About<&str> {
        match &self.subject {
            Subject::Embedded(_, about) => *about,
            Subject::Loaded(_, About { title, description, terms, schemas: [input, output] }) => {
                About { title, description, terms, schemas: [input, output] }
            }
        }
    }

    fn schema(&self, side: usize) -> Value {
        let read = |text| serde_json::from_str(text).unwrap_or_else(|_| Value::Object(Map::new()));
        let root = read(self.about().schemas[side]);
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
