//! Each Arazzo document with its sources, and the operation or the workflow that a step names.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use crate::check::catalog::{Coverage, ToolIndex};
use crate::check::{Context, schema};
use crate::diagnostic::codes::sources;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::load::arazzo::{OperationPath, Reference, SOURCES, items};
use crate::load::sources::SourceFile;
use crate::load::{Document, Inputs, Kind, Location};
use crate::model::Tool;

/// An Arazzo document that has been held against its schema.
///
/// Its values are as they were written. [`Context::is_sound`] is false for each that the schema
/// refused, and nothing more is reported inside such a one.
pub struct Described<'a> {
    pub document: &'a Document,
    /// By name, in the document's order.
    pub sources: IndexMap<&'a str, Source<'a>>,
}

/// What a source description stands for.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// The operations of an API. Only those that a needed workflow names have their schemas.
    OpenApi(&'a ToolIndex),
    /// Another document, with its index among all documents.
    Arazzo(usize, &'a Document),
    /// An AsyncAPI document, which no step can use.
    AsyncApi,
    /// Nothing, for a reason that is reported.
    Broken,
}

/// What a step calls.
pub enum Operation {
    /// `is_in_doubt` if an error that is reported may be why the tool lacks something.
    Found { tool: Arc<Tool>, is_in_doubt: bool },
    /// Something of AsyncAPI, named at this place. That is not reported yet.
    AsyncApi(Location),
    /// Nothing, for a reason that is reported.
    Missing,
}

/// Every Arazzo document, in the order of their paths.
pub fn documents<'a>(
    cx: &mut Context<'_>,
    inputs: &'a Inputs,
    apis: &'a HashMap<String, ToolIndex>,
) -> Vec<Described<'a>> {
    let all: Vec<_> = inputs.of(Kind::Arazzo).collect();
    let described = |&document: &&'a Document| {
        schema::arazzo::check(cx, document);
        let mut sources = IndexMap::new();
        let written = items(&document.value()["sourceDescriptions"]);
        for (written, file) in written.zip(inputs.sources(document)) {
            let name = written["name"].as_str().unwrap_or_default();
            let source = match file {
                SourceFile::OpenApi => apis.get(name).map(Source::OpenApi),
                SourceFile::Arazzo(path) => all
                    .iter()
                    .position(|it| it.path() == path)
                    .map(|it| Source::Arazzo(it, all[it])),
                SourceFile::AsyncApi => Some(Source::AsyncApi),
                SourceFile::Broken => None,
            };
            sources.insert(name, source.unwrap_or(Source::Broken));
        }
        Described { document, sources }
    };
    all.iter().map(described).collect()
}

impl<'a> Described<'a> {
    /// The operation of the step at a pointer, by its `operationId`, `operationPath` or `channelPath`.
    pub fn operation(&self, cx: &mut Context<'_>, step: &str) -> Operation {
        let text = |key: &str| {
            let pointer = format!("{step}/{key}");
            Some((self.document.value().pointer(&pointer)?.as_str()?, pointer))
        };
        if let Some((_, pointer)) = text("channelPath").or_else(|| text("action")) {
            return Operation::AsyncApi(self.document.at(&pointer));
        }
        let found = match (text("operationId"), text("operationPath")) {
            (Some((id, pointer)), _) => self.by_id(cx, id, &pointer),
            (_, Some((path, pointer))) => self.by_path(cx, path, &pointer),
            _ => None,
        };
        found.unwrap_or(Operation::Missing)
    }

    /// The workflow that the text at a pointer names: the index of its document, if that is another,
    /// and its own index there. If there is none, that is reported.
    pub fn workflow(&self, cx: &mut Context<'_>, pointer: &str) -> Option<(Option<usize>, usize)> {
        let (text, at) =
            (self.document.value().pointer(pointer)?.as_str()?, self.document.at(pointer));
        let Reference { source, id } = Reference::of_workflow(text);
        let (other, document) = match source {
            None => (None, self.document),
            Some(name) => match self.source(cx, name, &at)? {
                Source::Arazzo(index, document) => (Some(index), document),
                _ => return wrong_sort(cx, name, "workflows", &at),
            },
        };
        let ids: Vec<_> =
            items(&document.value()["workflows"]).map(|it| it["workflowId"].as_str()).collect();
        if let Some(index) = ids.iter().position(|it| *it == Some(id)) {
            source.inspect(|name| self.warn(cx, pointer, text, format!("{SOURCES}{name}.{id}")));
            return Some((other, index));
        }
        // A workflow whose id was refused may be the one.
        let ids = ids.into_iter().collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())?;
        let owner = source.map_or("this document".to_owned(), quoted);
        let message = format!("{owner} has no workflow {}", quoted(id));
        let error =
            Diagnostic::new(&sources::UNKNOWN_WORKFLOW, self.ending(pointer, text, id), message);
        cx.report_unknown(error, |it| {
            it.with_label(format!("it has {}", listed(&ids))).with_suggestion(id, &ids)
        });
        None
    }

    fn by_id(&self, cx: &mut Context<'_>, text: &str, pointer: &str) -> Option<Operation> {
        let is_whole = self.sources.values().any(|source| has(source, text));
        let short = Reference::short(text).filter(|it| {
            !is_whole && it.source.is_some_and(|name| self.sources.contains_key(name))
        });
        let Reference { source, id } = short.unwrap_or_else(|| Reference::parse(text));
        let found = self.find(cx, source, id, self.ending(pointer, text, id))?;
        let is_api = |it: &&Source| !matches!(it, Source::Arazzo(..));
        if let Operation::Found { tool, .. } = &found
            && (source.is_some() || self.sources.values().filter(is_api).count() > 1)
        {
            self.warn(cx, pointer, text, format!("{SOURCES}{}.{id}", tool.catalog));
        }
        Some(found)
    }

    fn by_path(&self, cx: &mut Context<'_>, text: &str, pointer: &str) -> Option<Operation> {
        let at = self.document.at(pointer);
        let Some(path) = OperationPath::parse(text) else {
            let named = Reference::parse(text.split('#').next().unwrap_or_default()).source;
            if let Some(Source::AsyncApi) = named.and_then(|name| self.sources.get(name)) {
                return Some(Operation::AsyncApi(at));
            }
            let message = "this does not end in a pointer to an operation";
            let help = "write `{$sourceDescriptions.NAME.url}#/paths/~1pets~1{id}/get`, with `~1` for each `/` of the path";
            cx.report(Diagnostic::new(&sources::UNKNOWN_OPERATION, at, message).with_help(help));
            return None;
        };
        let written = items(&self.document.value()["sourceDescriptions"]).find(|it| path.fits(it));
        let name = written.and_then(|it| it["name"].as_str()).unwrap_or(path.source);
        let source = Some(name).filter(|_| !path.source.is_empty());
        // A path that has one operation stands for that.
        let among = || self.sources.iter().filter(|it| source.is_none_or(|name| name == *it.0));
        let exists = |route: &&String| among().any(|it| has(it.1, route));
        let route = match path.routes.iter().filter(exists).collect::<Vec<_>>()[..] {
            [] => &path.routes[0],
            [only] => only,
            ref several => {
                let error = Diagnostic::new(
                    &sources::AMBIGUOUS_OPERATION,
                    at,
                    "this names a path, and not one of its operations",
                );
                cx.report(
                    error
                        .with_label(format!("it has {}", listed(several)))
                        .with_help("add the method, as in `/get`"),
                );
                return None;
            }
        };
        let found = self.find(cx, source, route, at)?;
        if let Operation::Found { tool, .. } = &found {
            let mut regular = format!("{{{SOURCES}{}.url}}#{}", tool.catalog, path.pointer);
            let method = route.split(' ').next().filter(|_| path.routes.len() > 1);
            regular.extend(method.map(|it| format!("/{}", it.to_ascii_lowercase())));
            self.warn(cx, pointer, text, regular);
        }
        Some(found)
    }

    /// The operation of this name in one source, or else in the only one that has it.
    fn find(
        &self,
        cx: &mut Context<'_>,
        source: Option<&str>,
        name: &str,
        at: Location,
    ) -> Option<Operation> {
        let among: Vec<_> = match source {
            Some(source) => match self.source(cx, source, &at)? {
                Source::Arazzo(..) => return wrong_sort(cx, source, "operations", &at),
                one => vec![one],
            },
            None => self.sources.values().copied().collect(),
        };
        let apis = || {
            among
                .iter()
                .filter_map(|it| if let Source::OpenApi(api) = it { Some(*api) } else { None })
        };
        let tools: Vec<_> =
            apis().flat_map(|api| api.named(name).iter().map(move |it| (api, it))).collect();
        let owner =
            source.map_or("no source has an".to_owned(), |it| format!("{} has no", quoted(it)));
        match &tools[..] {
            [(api, tool)] => {
                return Some(Operation::Found {
                    tool: (*tool).clone(),
                    is_in_doubt: api.is_in_doubt(name),
                });
            }
            [] => {}
            [(_, first), ..] => {
                let message = format!("{} stands for more than one operation", quoted(name));
                let help = match tools.iter().all(|it| it.1.catalog == first.catalog) {
                    true => "name the one that is meant with `operationPath`".to_owned(),
                    false => format!(
                        "name its source, as in {}",
                        quoted(&format!("{SOURCES}{}.{name}", first.catalog))
                    ),
                };
                let error =
                    Diagnostic::new(&sources::AMBIGUOUS_OPERATION, at, message).with_help(help);
                cx.report(
                    tools
                        .iter()
                        .fold(error, |error, it| error.with_related(it.1.at.clone(), "here")),
                );
                return None;
            }
        }
        if let Some(reason) = apis().find_map(|api| api.lost(name)) {
            let message = format!("the operation {} cannot be called", quoted(name));
            cx.report(
                Diagnostic::new(&sources::UNKNOWN_OPERATION, at, message)
                    .with_label(reason.message()),
            );
        } else if among.iter().any(|it| matches!(it, Source::AsyncApi)) && apis().next().is_none() {
            return Some(Operation::AsyncApi(at));
        } else if self.are_all_read(cx, &among) {
            let error = Diagnostic::new(
                &sources::UNKNOWN_OPERATION,
                at,
                format!("{owner} operation {}", quoted(name)),
            );
            let known = || apis().flat_map(|api| api.names().iter().chain(api.aliases()));
            cx.report_unknown(error, |it| it.with_suggestion(name, known()));
        }
        None
    }

    /// Whether an operation that these sources lack does not exist.
    fn are_all_read(&self, cx: &Context<'_>, sources: &[Source]) -> bool {
        let is_read = |source: &Source| match source {
            Source::OpenApi(api) => api.coverage == Coverage::Complete,
            other => !matches!(other, Source::Broken),
        };
        cx.is_sound(self.document, "/sourceDescriptions") && sources.iter().all(is_read)
    }

    /// The source of this name, unless it is broken. An unknown name is reported.
    pub fn source(&self, cx: &mut Context<'_>, name: &str, at: &Location) -> Option<Source<'a>> {
        let found = self.sources.get(name).copied();
        if found.is_none() && cx.is_sound(self.document, "/sourceDescriptions") {
            let message = format!("there is no source description {}", quoted(name));
            let error = Diagnostic::new(&sources::UNKNOWN_SOURCE, at.clone(), message);
            cx.report(error.with_help(format!("the document has {}", listed(self.sources.keys()))));
        }
        found.filter(|it| !matches!(it, Source::Broken))
    }

    /// The place of an id in the text that holds it.
    fn ending(&self, pointer: &str, text: &str, id: &str) -> Location {
        let start = text.rfind(id).unwrap_or_default();
        self.document.within(pointer, start..start + id.len())
    }

    /// Warns of a reference that has one meaning, but not the form that the specification gives.
    fn warn(&self, cx: &mut Context<'_>, pointer: &str, text: &str, regular: String) {
        if text != regular {
            let (at, message) = (
                self.document.at(pointer),
                "the specification has another form for this reference",
            );
            let fix = (at.span(), Value::from(regular.as_str()).to_string());
            let warning = Diagnostic::new(&sources::LOOSE_REFERENCE, at, message);
            cx.report(warning.with_help(format!("write `{regular}`")).with_fix(Some(fix)));
        }
    }
}

fn has(source: &Source, name: &str) -> bool {
    matches!(source, Source::OpenApi(api) if !api.named(name).is_empty() || api.lost(name).is_some())
}

fn wrong_sort<T>(cx: &mut Context<'_>, source: &str, wanted: &str, at: &Location) -> Option<T> {
    let message = format!("the source {} has no {wanted}", quoted(source));
    let help = "`workflowId` names a workflow of an Arazzo document, and `operationId` an operation of an API";
    cx.report(Diagnostic::new(&sources::UNKNOWN_SOURCE, at.clone(), message).with_help(help));
    None
}
