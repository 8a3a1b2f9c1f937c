//! What an Arazzo document refers to, read before it is checked: the catalogs are read for the
//! operations that its steps call.

use agentbind_core::pointer;
use agentbind_schema::percent_decode;
use serde_json::Value;

use super::{Document, METHODS};

/// What starts a reference to a source description.
pub const SOURCES: &str = "$sourceDescriptions.";

/// An operation or a workflow, as a step names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference<'a> {
    /// The name of its source description.
    pub source: Option<&'a str>,
    /// Its id.
    pub id: &'a str,
}

impl<'a> Reference<'a> {
    /// `ID` or `$sourceDescriptions.NAME.ID`.
    pub fn parse(text: &'a str) -> Self {
        let inner = text.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(text);
        match inner.strip_prefix(SOURCES).map(|rest| rest.split_once('.').unwrap_or((rest, ""))) {
            Some((source, id)) => Self { source: Some(source), id },
            None => Self { source: None, id: text },
        }
    }

    /// The same for a workflow, which early documents name as `$sourceDescriptions.NAME.workflows.ID`.
    pub fn of_workflow(text: &'a str) -> Self {
        let Self { source, id } = Self::parse(text);
        Self {
            source,
            id: id.strip_prefix("workflows.").filter(|_| source.is_some()).unwrap_or(id),
        }
    }

    /// `NAME.ID`, which is a way to read an id that no operation has.
    pub fn short(text: &'a str) -> Option<Self> {
        text.split_once('.').map(|(source, id)| Self { source: Some(source), id })
    }
}

/// An `operationPath`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OperationPath<'a> {
    /// What stands for the source: its name, its `url`, or nothing.
    pub source: &'a str,
    /// What follows the `#`.
    pub pointer: &'a str,
    /// The operation as `METHOD /path`. If it names only a path, each that this may have.
    pub routes: Vec<String>,
}

impl<'a> OperationPath<'a> {
    /// `None` unless it ends in a pointer to an operation or a path.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (start, pointer) = text.split_once('#')?;
        let source = match Reference::parse(start) {
            Reference { source: Some(source), id: "" | "url" } => source,
            _ => start,
        };
        let decoded = percent_decode(pointer);
        let segments: Vec<_> = pointer::segments(&decoded).collect();
        let routes = match &segments.iter().map(|it| &**it).collect::<Vec<_>>()[..] {
            ["paths", path, method] | ["paths", path, "additionalOperations", method] => {
                vec![format!("{} {path}", method.to_ascii_uppercase())]
            }
            ["paths", path] => {
                METHODS.map(|it| format!("{} {path}", it.to_ascii_uppercase())).into()
            }
            _ => return None,
        };
        decoded.starts_with('/').then_some(Self { source, pointer, routes })
    }

    /// Whether it may mean this source description.
    pub fn fits(&self, source: &Value) -> bool {
        self.source.is_empty() || source["name"] == self.source || source["url"] == self.source
    }
}

/// A workflow that has not been checked.
#[derive(Clone, Copy)]
pub struct Workflow<'a> {
    root: &'a Value,
    value: &'a Value,
}

/// The workflows of a document.
pub fn workflows(document: &Document) -> impl Iterator<Item = Workflow<'_>> {
    let root = document.value();
    items(&root["workflows"]).map(move |value| Workflow { root, value })
}

/// The elements of what should be an array.
pub fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or(&[][..], Vec::as_slice).iter()
}

impl<'a> Workflow<'a> {
    /// Its `workflowId`.
    pub fn id(&self) -> &'a str {
        self.value["workflowId"].as_str().unwrap_or_default()
    }

    /// The ids of the workflows that it runs, in whichever document.
    pub fn runs(&self) -> Vec<&'a str> {
        let steps = || items(&self.value["steps"]);
        let lists = steps().flat_map(|step| [&step["onSuccess"], &step["onFailure"]]);
        let lists = lists.chain([&self.value["successActions"], &self.value["failureActions"]]);
        let actions = lists.flat_map(items).map(|action| self.reused(action).unwrap_or(action));
        let named = steps().chain(actions).map(|it| &it["workflowId"]);
        let named = named.chain(items(&self.value["dependsOn"])).filter_map(Value::as_str);
        named.map(|text| Reference::of_workflow(text).id).collect()
    }

    fn reused(&self, action: &Value) -> Option<&'a Value> {
        let rest = action["reference"].as_str()?.strip_prefix("$components.")?;
        rest.split_once('.').map(|(sort, name)| &self.root["components"][sort][name])
    }

    /// The names of the operations that it may call in the source of this name.
    pub fn operations(&self, name: &str) -> Vec<String> {
        let source = items(&self.root["sourceDescriptions"]).find(|it| it["name"] == name);
        let Some(source) = source else { return Vec::new() };
        let mut all = Vec::new();
        for step in items(&self.value["steps"]) {
            let id = step["operationId"].as_str().into_iter();
            let ids =
                id.flat_map(|it| [Some(Reference::parse(it)), Reference::short(it)]).flatten();
            let ids = ids.filter(|it| it.source.is_none_or(|it| it == name));
            all.extend(ids.map(|it| it.id.to_owned()));
            let path = step["operationPath"].as_str().and_then(OperationPath::parse);
            all.extend(path.filter(|it| it.fits(source)).into_iter().flat_map(|it| it.routes));
        }
        all
    }
}
