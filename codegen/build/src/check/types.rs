//! JSON Schemas: the `*.schema.*` files, and those inside catalogs and agents.

use agentbind_schema::{Problem, ProblemKind, Resolver, Schema, names};
use serde_json::Value;

use super::{Context, Unique};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::types;
use crate::load::{Document, Inputs, Kind};
use crate::model::Types;

/// The schemas that stand in files of their own.
pub(super) fn check(cx: &mut Context<'_>, inputs: &Inputs) -> Vec<Types> {
    let mut stems = Unique::new("schema name", &types::NAME_CLASH, &types::NAME_CLASH);
    let resolve = |document: &Document| {
        let name = document.stem();
        stems.claim(cx, &name, &[&names::snake(&name)], document.at(""));
        Some(Types { name, schema: schema(cx, document, "")? })
    };
    inputs.of(Kind::Schema).filter_map(resolve).collect()
}

/// The schema whose root is at a pointer. If there is none, the reasons have been reported.
pub fn schema(cx: &mut Context<'_>, document: &Document, pointer: &str) -> Option<Schema> {
    let mut resolver = resolver(cx, document, document.value().pointer(pointer)?);
    let resolved = resolver.schema("");
    report(cx, document, pointer, resolver.take_warnings());
    resolved.map_err(|problems| report(cx, document, pointer, problems)).ok()
}

/// A resolver for a part of a document, which follows `$ref` to other local files.
pub fn resolver<'a>(cx: &Context<'a>, document: &Document, root: &'a Value) -> Resolver<'a> {
    let (files, refs) = (cx.files, cx.options.refs.iter());
    let resolver = refs.fold(Resolver::new(root), |resolver, (url, path)| resolver.refs(url, path));
    resolver.files(document.path(), |path| {
        files.document(path).map(|other| other.value().clone()).map_err(|error| cause(&error))
    })
}

/// Reports the problems of a resolver whose root is at `base`.
pub fn report(cx: &mut Context<'_>, document: &Document, base: &str, problems: Vec<Problem>) {
    let root = document.value().pointer(base).unwrap_or(&Value::Null);
    let may_be_draft_4 = root["id"].is_string() && root["$schema"].is_null();
    for problem in problems {
        let code = match problem.kind {
            ProblemKind::UnresolvedRef if is_already_reported(cx, &problem) => continue,
            ProblemKind::UnresolvedRef => &types::UNRESOLVED_REF,
            ProblemKind::Unsupported => &types::UNSUPPORTED,
            ProblemKind::Pattern => &types::PATTERN,
            ProblemKind::DoubtfulPattern => &types::DOUBTFUL_PATTERN,
            ProblemKind::SlowPattern => &types::SLOW_PATTERN,
            _ => &types::INVALID_SCHEMA,
        };
        let at = match problem.file.and_then(|path| cx.files.document(&path).ok()) {
            Some(other) => other.at(&problem.pointer),
            None => document.at(&format!("{base}{}", problem.pointer)),
        };
        let diagnostic = Diagnostic::new(code, at, problem.message);
        cx.report(match problem.url {
            None if problem.kind == ProblemKind::UnresolvedRef && may_be_draft_4 => diagnostic
                .with_help(
                    "`id` counts only in draft 4: write `$id`, or name that draft in `$schema`",
                ),
            None if problem.kind == ProblemKind::SlowPattern => diagnostic.with_help(
                "simplify it, or allow this warning if you trust the text",
            ),
            Some(url) => diagnostic.with_help(format!(
                "save a copy, and name it with `--refs {url}=PATH`, or under `refs` in `agentbind.yaml`"
            )),
            None => diagnostic,
        });
    }
}

/// Whether the reference leads to a file that has a syntax error of its own.
fn is_already_reported(cx: &Context<'_>, problem: &Problem) -> bool {
    cx.unloadable().iter().any(|error| problem.message.contains(&cause(error)))
}

/// Why a file that is referred to cannot be read.
pub fn cause(error: &Diagnostic) -> String {
    if error.details().span.source.text().is_empty() {
        return error.message().to_owned();
    }
    let name = error.file().file_name().unwrap_or_default().display();
    format!("{name}:{}:{}: {}", error.line(), error.column(), error.message())
}
