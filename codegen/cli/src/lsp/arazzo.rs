//! The names that may stand at a place in an Arazzo document. Completion lists them, and hover and
//! go-to look up the one that is there.
//!
//! They are read from the bare value, so that it works in a workflow with errors.

use agentbind_build::internal::load::arazzo::{OperationPath, Reference, SOURCES, items};
use agentbind_build::internal::load::{Document, Location, SourceFile};
use agentbind_build::internal::model::{Outline, RequestPart, Tool};
use agentbind_core::pointer;
use serde_json::Value;

use super::site::children;
use super::workspace::Focus;

/// What a runtime expression starts with, after its `$`.
const STARTS: [(&str, &str); 9] = [
    ("inputs", "the workflow's inputs"),
    ("steps", "the outputs of other steps"),
    ("statusCode", "the status of the response"),
    ("response", "the body and the headers of the response"),
    ("outputs", "the outputs of the workflow that the step runs"),
    ("workflows", "the outputs of other workflows"),
    ("components", "what the document shares"),
    ("url", "the URL of the request"),
    ("method", "the method of the request"),
];

pub struct Name<'a> {
    pub text: String,
    /// A few words on what it is.
    pub detail: String,
    pub about: Option<String>,
    /// Where it is declared.
    pub at: Option<Location>,
    /// The operation, if it names one.
    pub tool: Option<&'a Tool>,
}

impl<'a> Name<'a> {
    fn new(text: &str, detail: impl ToString, about: Option<&str>, at: Option<Location>) -> Self {
        let (text, about) = (text.to_owned(), about.map(str::to_owned));
        Self { text, detail: detail.to_string(), about, at, tool: None }
    }

    fn of_tool(text: &str, tool: &'a Tool) -> Self {
        let about = tool.title.as_deref().or(tool.description.as_deref());
        let detail = tool.names().last().unwrap_or_default();
        Self { tool: Some(tool), ..Self::new(text, detail, about, Some(tool.at.clone())) }
    }
}

/// The name that the cursor is on, in a text that parses.
pub fn under_cursor<'a>(focus: &Focus<'a>) -> Option<Name<'a>> {
    let (root, cursor) = (focus.document?.value(), focus.document?.cursor(focus.offset)?);
    let text = root.pointer(&cursor.pointer)?.as_str().filter(|_| !cursor.on_key)?;
    if ["/operationId", "/operationPath"].iter().any(|key| cursor.pointer.ends_with(key)) {
        let tool = Scope::new(focus, root, &cursor.pointer).operation()?;
        return Some(Name::of_tool(&tool.name, tool));
    }
    let (start, all) = names(focus, root, &cursor.pointer, text.get(..cursor.offset)?)?;
    let goes_on =
        |rest: &str| rest.starts_with(|it: char| it.is_alphanumeric() || "_-".contains(it));
    let is_there =
        |it: &Name| text[start..].strip_prefix(&it.text).is_some_and(|rest| !goes_on(rest));
    all.into_iter().filter(is_there).max_by_key(|it| it.text.len())
}

/// Where the last name starts in `typed`, which is the string at `at` up to the cursor, and all that
/// may stand there.
pub fn names<'a>(
    focus: &Focus<'a>,
    root: &Value,
    at: &str,
    typed: &str,
) -> Option<(usize, Vec<Name<'a>>)> {
    let scope = Scope::new(focus, root, at);
    let keys: Vec<_> = at
        .split('/')
        .skip(1)
        .map(|it| if it.parse::<usize>().is_ok() { "N" } else { it })
        .collect();
    match keys[..] {
        [.., "steps", "N", "operationId"] => {
            Some(scope.qualified(typed, &|source| scope.operations(source)))
        }
        [.., "steps", "N", "operationPath"] => scope.pointers(typed),
        ["workflows", "N", "workflowId"] | [.., "steps", "N", "stepId"] => None,
        ["workflows", "N", "dependsOn", "N"] | [.., "workflowId"] => {
            Some(scope.qualified(typed, &|source| scope.workflows(source)))
        }
        [.., "stepId"] | [.., "dependsOn", "N"] if !typed.starts_with('$') => {
            Some((0, scope.steps()))
        }
        [.., "steps", "N", "parameters", "N", "name"] => Some((0, scope.parameters()?)),
        [.., "description" | "summary" | "title"] => None,
        _ => {
            let start = typed.rfind('$')? + 1;
            let (word, all) = scope.expression(&typed[start..])?;
            Some((typed.len() - word.len(), all))
        }
    }
}

/// A value, with its pointer and its file. There is no file while the text does not parse.
#[derive(Clone)]
struct Part<'v> {
    value: &'v Value,
    pointer: String,
    document: Option<&'v Document>,
}

impl<'v> Part<'v> {
    fn root(document: &'v Document) -> Self {
        Self { value: document.value(), pointer: String::new(), document: Some(document) }
    }

    fn at(&self, rest: &str) -> Self {
        let value = self.value.pointer(rest).unwrap_or(&Value::Null);
        Self { value, pointer: format!("{}{rest}", self.pointer), ..*self }
    }

    fn parts(&self) -> impl Iterator<Item = Self> + use<'v> {
        let document = self.document;
        children(&self.pointer, self.value).into_iter().map(move |(pointer, value)| Self {
            value,
            pointer,
            document,
        })
    }

    /// The element of a list that has this id.
    fn find(&self, key: &str, id: &str) -> Option<Self> {
        self.parts().find(|it| it.value[key] == id)
    }

    /// The elements of a list, by their ids.
    fn ids<'a>(&self, key: &str, noun: &str) -> Vec<Name<'a>> {
        let name = |it: Self| {
            let about = it.value["summary"].as_str().or(it.value["description"].as_str());
            let at = it.document.map(|file| file.at(&pointer::join(&it.pointer, key)));
            Some(Name::new(it.value[key].as_str()?, noun, about, at))
        };
        self.parts().filter_map(name).collect()
    }

    /// The entries of an object, by their keys.
    fn keys<'a>(&self, noun: &str) -> Vec<Name<'a>> {
        let name = |it: Self| {
            let detail = it.value.as_str().or(it.value["type"].as_str()).unwrap_or(noun);
            let (key, at) = (
                pointer::split_last(&it.pointer)?.1,
                it.document.map(|file| file.key(&it.pointer)),
            );
            Some(Name::new(&key, detail, it.value["description"].as_str(), at))
        };
        self.parts().filter_map(name).collect()
    }

    /// The properties of a workflow's inputs, in the document at `root`.
    fn inputs<'a>(&self, root: &Self) -> Vec<Name<'a>> {
        let own = self.at("/inputs");
        let shared =
            own.value["$ref"].as_str().and_then(|it| it.strip_prefix('#')).map(|it| root.at(it));
        shared.iter().chain([&own]).flat_map(|it| it.at("/properties").keys("input")).collect()
    }
}

/// The document, the workflow and the step that hold a place. The last two may be `null`.
struct Scope<'v, 'a> {
    focus: &'v Focus<'a>,
    root: Part<'v>,
    workflow: Part<'v>,
    step: Part<'v>,
}

impl<'v, 'a> Scope<'v, 'a> {
    fn new(focus: &'v Focus<'a>, value: &'v Value, at: &str) -> Self {
        let root = Part { value, pointer: String::new(), document: focus.document };
        let index = |position: usize, list: &str| {
            let mut keys = at.split('/').skip(position);
            let index = keys.next().filter(|it| *it == list).and(keys.next());
            format!("/{list}/{}", index.unwrap_or("none"))
        };
        let workflow = root.at(&index(1, "workflows"));
        Self { focus, step: workflow.at(&index(3, "steps")), workflow, root }
    }

    /// The names of a source after `$sourceDescriptions.NAME.`, and else those that need no source.
    fn qualified(
        &self,
        typed: &str,
        of: &dyn Fn(Option<&str>) -> Vec<Name<'a>>,
    ) -> (usize, Vec<Name<'a>>) {
        match typed.strip_prefix(SOURCES).map(|rest| rest.split_once('.')) {
            Some(Some((source, word))) => (typed.len() - word.len(), of(Some(source))),
            Some(None) => {
                (SOURCES.len(), self.root.at("/sourceDescriptions").ids("name", "source"))
            }
            None => (0, of(None)),
        }
    }

    /// The operations of the sources that `fits` accepts.
    fn tools(&self, fits: impl Fn(&Value) -> bool) -> Vec<&'a Tool> {
        let is_source = |name: &str| {
            items(&self.root.value["sourceDescriptions"]).any(|it| it["name"] == name && fits(it))
        };
        let catalogs = self.focus.analysis.project.catalogs.iter().filter(|it| is_source(&it.name));
        catalogs.flat_map(|it| it.all_tools()).collect()
    }

    fn operations(&self, source: Option<&str>) -> Vec<Name<'a>> {
        let all = self.tools(|it| source.is_none_or(|name| it["name"] == name));
        let has_several = all.iter().any(|it| it.catalog != all[0].catalog);
        let name = |tool: &'a Tool| match has_several {
            true => Name::of_tool(&format!("{SOURCES}{}.{}", tool.catalog, tool.name), tool),
            false => Name::of_tool(&tool.name, tool),
        };
        // One with no id of its own is named by its route.
        all.iter().copied().filter(|it| !it.name.contains(" /")).map(name).collect()
    }

    /// What may follow the `#` of an `operationPath`.
    fn pointers(&self, typed: &str) -> Option<(usize, Vec<Name<'a>>)> {
        let start = typed.find('#')? + 1;
        let any = format!("{}/paths/~1/get", &typed[..start]);
        let path = OperationPath::parse(&any)?;
        let name = |tool: &'a Tool| {
            let (method, path) = tool.names().find(|it| it.contains(" /"))?.split_once(' ')?;
            Some(Name::of_tool(
                &format!("{}/{}", pointer::join("/paths", path), method.to_lowercase()),
                tool,
            ))
        };
        Some((start, self.tools(|it| path.fits(it)).into_iter().filter_map(name).collect()))
    }

    /// The operation of the step.
    fn operation(&self) -> Option<&'a Tool> {
        let named = |all: Vec<&'a Tool>, name: &str| {
            all.into_iter().find(|it| it.names().any(|it| it == name))
        };
        let Some(text) = self.step.value["operationId"].as_str() else {
            let path = OperationPath::parse(self.step.value["operationPath"].as_str()?)?;
            return path
                .routes
                .iter()
                .find_map(|route| named(self.tools(|it| path.fits(it)), route));
        };
        let mut readings = [Reference::parse(text)].into_iter().chain(Reference::short(text));
        readings.find_map(|Reference { source, id }| {
            named(self.tools(|it| source.is_none_or(|name| it["name"] == name)), id)
        })
    }

    /// This document, or the one that is the source of this name.
    fn document(&self, source: Option<&str>) -> Option<Part<'v>> {
        let Some(name) = source else { return Some(self.root.clone()) };
        let (inputs, own) = (&self.focus.analysis.inputs, self.focus.document?);
        let index = items(&own.value()["sourceDescriptions"]).position(|it| it["name"] == name)?;
        let SourceFile::Arazzo(path) = inputs.sources(own).get(index)? else { return None };
        Some(Part::root(inputs.get(path)?.1?))
    }

    fn workflows(&self, source: Option<&str>) -> Vec<Name<'a>> {
        let all = self.document(source).map(|it| it.at("/workflows").ids("workflowId", "workflow"));
        let is_own = |it: &Name| source.is_none() && self.workflow.value["workflowId"] == it.text;
        all.into_iter().flatten().filter(|it| !is_own(it)).collect()
    }

    /// The workflow that the step runs, and its document.
    fn inner(&self) -> Option<(Part<'v>, Part<'v>)> {
        let Reference { source, id } =
            Reference::of_workflow(self.step.value["workflowId"].as_str()?);
        let root = self.document(source)?;
        Some((root.at("/workflows").find("workflowId", id)?, root))
    }

    fn steps(&self) -> Vec<Name<'a>> {
        self.workflow.at("/steps").ids("stepId", "step")
    }

    /// The parameters of the step's operation by their names in a request, or the inputs of its workflow.
    fn parameters(&self) -> Option<Vec<Name<'a>>> {
        if let Some((workflow, root)) = self.inner() {
            return Some(workflow.inputs(&root));
        }
        let tool = self.operation()?;
        let all = Outline::of(tool.input.as_ref()?);
        let name = |parameter: &str| {
            let ((part, name), field) = (tool.place_of(parameter)?, all.field(parameter)?);
            let detail =
                format!("{field}{}", if all.requires(parameter) { "" } else { ", optional" });
            (part < RequestPart::Field)
                .then(|| Name::new(name, detail, field.description(), Some(tool.at.clone())))
        };
        Some(all.fields().into_iter().filter_map(name).collect())
    }

    /// The last word of a runtime expression without its `$`, and what may stand there.
    fn expression<'t>(&self, typed: &'t str) -> Option<(&'t str, Vec<Name<'a>>)> {
        if let Some(path) = typed.strip_prefix("response.body#/") {
            return self.fields(path);
        }
        let words =
            |all: &[&str]| all.iter().map(|it| Name::new(it, "keyword", None, None)).collect();
        let (steps, workflows) = (self.workflow.at("/steps"), self.root.at("/workflows"));
        let parts: Vec<_> = typed.split('.').collect();
        let (word, before) = parts.split_last()?;
        let all = match before {
            [] => STARTS.iter().map(|(word, about)| Name::new(word, about, None, None)).collect(),
            ["inputs"] => self.workflow.inputs(&self.root),
            ["steps"] => self.steps(),
            ["steps" | "workflows", _] => words(&["outputs"]),
            ["steps", id, "outputs"] => steps.find("stepId", id)?.at("/outputs").keys("output"),
            ["outputs"] => self.inner()?.0.at("/outputs").keys("output"),
            ["workflows"] => self.workflows(None),
            ["workflows", id, "outputs"] => {
                workflows.find("workflowId", id)?.at("/outputs").keys("output")
            }
            ["response"] => words(&["body", "header"]),
            ["components"] => self.root.at("/components").keys("components"),
            ["components", sort] => {
                self.root.at(&pointer::join("/components", sort)).keys("component")
            }
            _ => return None,
        };
        Some((word, all))
    }

    /// The same for a pointer into the response, without its first `/`.
    fn fields<'t>(&self, path: &'t str) -> Option<(&'t str, Vec<Name<'a>>)> {
        let (tool, word) = (self.operation()?, path.rsplit('/').next()?);
        let holder = format!("/{}", &path[..path.len() - word.len()]);
        let mut holder = pointer::segments(&holder[..holder.len() - 1]);
        let outline = holder.try_fold(Outline::of(tool.output.as_ref()?), |outline, key| {
            key.parse()
                .ok()
                .and_then(|index| outline.element(index))
                .or_else(|| outline.field(&key))
        })?;
        let name = |key: &str| {
            let field = outline.field(key)?;
            Some(Name::new(
                &pointer::join("", key)[1..],
                &field,
                field.description(),
                Some(tool.at.clone()),
            ))
        };
        Some((word, outline.fields().into_iter().filter_map(name).collect()))
    }
}
