//! Holds an Arazzo document against its schema, and against the rules on which keys go together.
//!
//! Those are not in the schema, since an error of `oneOf` cannot say what is wrong.

use serde_json::Value;

use super::{Format, diagnose};
use crate::check::Context;
use crate::diagnostic::codes::{schema, sources};
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::arazzo::items;
use crate::load::{Document, Kind};

/// Reports each mistake, and marks its place as refused.
pub fn check(cx: &mut Context<'_>, document: &Document) {
    let Some(format) = Format::of(Kind::Arazzo) else { return };
    if let Some(first) = format.errors(document.value()).first() {
        diagnose(cx, document, format, first, &|_, diagnostic| diagnostic);
    }
    let root = Object { document, pointer: String::new(), value: document.value() };
    root.since_1_1(cx, &["$self"]);
    let components = root.get("components");
    for parameter in components.get("parameters").fields() {
        parameter.parameter(cx, false);
    }
    for sort in ["successActions", "failureActions"] {
        components.get(sort).fields().for_each(|action| action.action(cx));
    }
    for workflow in root.list("workflows") {
        workflow.list("parameters").for_each(|it| it.parameter(cx, false));
        workflow
            .list("successActions")
            .chain(workflow.list("failureActions"))
            .for_each(|it| it.action(cx));
        workflow.list("steps").for_each(|step| step.step(cx));
    }
}

struct Object<'a> {
    document: &'a Document,
    pointer: String,
    value: &'a Value,
}

impl<'a> Object<'a> {
    fn get(&self, key: &str) -> Self {
        let pointer = agentbind_core::pointer::join(&self.pointer, key);
        Self { document: self.document, pointer, value: &self.value[key] }
    }

    fn has(&self, key: &str) -> bool {
        self.value.get(key).is_some()
    }

    fn list(&self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        let Self { document, pointer, value } = self.get(key);
        let all = items(value).enumerate().filter(|(_, item)| item.is_object());
        all.map(move |(index, value)| Self {
            document,
            pointer: format!("{pointer}/{index}"),
            value,
        })
    }

    fn fields(&self) -> impl Iterator<Item = Self> {
        let keys = self.value.as_object().into_iter().flat_map(|it| it.keys());
        keys.map(|key| self.get(key)).filter(|it| it.value.is_object())
    }

    fn step(&self, cx: &mut Context<'_>) {
        self.since_1_1(cx, &["timeout", "dependsOn", "channelPath", "action", "correlationId"]);
        // That extension stands in their place, and is refused by name.
        if !self.has("x-operation") {
            self.one_of(
                cx,
                "this step",
                &["operationId", "operationPath", "workflowId", "channelPath"],
            );
        }
        if self.has("channelPath") {
            self.needs(cx, "a step with `channelPath`", &["action"]);
        }
        for other in ["workflowId", "operationPath"].into_iter().filter(|it| self.has(it)) {
            self.refuse(cx, "action", &format!("beside `{other}`"));
        }
        if self.value["action"] != "receive" {
            self.refuse(cx, "correlationId", "without `action: receive`");
        }
        self.list("parameters").for_each(|it| it.parameter(cx, !self.has("workflowId")));
        self.list("successCriteria").for_each(|it| it.criterion(cx));
        self.list("onSuccess").chain(self.list("onFailure")).for_each(|it| it.action(cx));
    }

    fn parameter(&self, cx: &mut Context<'_>, is_of_operation: bool) {
        if !self.is_reference(cx) {
            let keys = &["name", "value", "in"][..2 + usize::from(is_of_operation)];
            self.needs(cx, "this parameter", keys);
        }
    }

    fn action(&self, cx: &mut Context<'_>) {
        if self.is_reference(cx) {
            return;
        }
        self.since_1_1(cx, &["parameters"]);
        self.needs(cx, "this action", &["name", "type"]);
        self.refuse(cx, "value", "in an action");
        if self.value["type"] == "goto" || self.has("stepId") {
            self.one_of(cx, "this action", &["stepId", "workflowId"]);
        }
        if !self.has("workflowId") {
            self.refuse(cx, "parameters", "without `workflowId`");
        }
        self.list("parameters").for_each(|it| it.parameter(cx, false));
        self.list("criteria").for_each(|it| it.criterion(cx));
    }

    fn criterion(&self, cx: &mut Context<'_>) {
        // A simple condition names what it reads, so many documents give it no context.
        if self.has("type")
            && self.value["type"] != "simple"
            && cx.is_sound(self.document, &self.get("type").pointer)
        {
            self.needs(cx, "a criterion of this type", &["context"]);
        }
    }

    /// Whether it stands for a component. It then has at most a `value` of its own.
    fn is_reference(&self, cx: &mut Context<'_>) -> bool {
        let keys = self.value.as_object().into_iter().flat_map(|it| it.keys());
        let others = keys
            .filter(|it| !["reference", "value"].contains(&it.as_str()) && !it.starts_with("x-"));
        others
            .filter(|_| self.has("reference"))
            .for_each(|it| self.refuse(cx, it, "beside `reference`"));
        self.has("reference")
    }

    /// Whether a key that is absent may be one that is misspelt, which is reported.
    fn has_unknown_key(&self, cx: &Context<'_>) -> bool {
        let known = Format::of(Kind::Arazzo).map(|it| it.keys(&self.pointer)).unwrap_or_default();
        let mut keys = self.value.as_object().into_iter().flat_map(|it| it.keys());
        keys.any(|key| {
            !known.contains(&key.as_str()) && !cx.is_sound(self.document, &self.get(key).pointer)
        })
    }

    fn needs(&self, cx: &mut Context<'_>, subject: &str, keys: &[&str]) {
        let absent: Vec<_> = keys.iter().filter(|it| !self.has(it)).map(|it| quoted(it)).collect();
        if !absent.is_empty() {
            self.lacks(cx, format!("{subject} lacks {}", absent.join(" and ")));
        }
    }

    fn one_of(&self, cx: &mut Context<'_>, subject: &str, keys: &[&str]) {
        let mut present = keys.iter().filter(|it| self.has(it));
        match present.next() {
            Some(first) => present.for_each(|it| self.refuse(cx, it, &format!("beside `{first}`"))),
            None => {
                let keys = keys.iter().filter(|it| **it != "channelPath").map(|it| quoted(it));
                self.lacks(
                    cx,
                    format!("{subject} needs {}", keys.collect::<Vec<_>>().join(" or ")),
                );
            }
        }
    }

    fn lacks(&self, cx: &mut Context<'_>, message: String) {
        if !self.has_unknown_key(cx) {
            let at = self.document.key(&self.pointer);
            cx.report(Diagnostic::new(&schema::MISSING_PROPERTY, at, message));
        }
        cx.mark_fault(self.document, &self.pointer);
    }

    fn refuse(&self, cx: &mut Context<'_>, key: &str, place: &str) {
        if self.has(key) {
            let (pointer, message) =
                (self.get(key).pointer, format!("{} cannot stand {place}", quoted(key)));
            cx.report(Diagnostic::new(
                &schema::UNKNOWN_PROPERTY,
                self.document.key(&pointer),
                message,
            ));
            cx.mark_fault(self.document, &pointer);
        }
    }

    fn since_1_1(&self, cx: &mut Context<'_>, keys: &[&str]) {
        let version = self.document.value()["arazzo"].as_str().unwrap_or_default();
        for key in keys.iter().filter(|key| version.starts_with("1.0.") && self.has(key)) {
            let (at, message) =
                (self.document.key(&self.get(key).pointer), format!("version 1.0 has no `{key}`"));
            let fix = (self.document.at("/arazzo").span(), "\"1.1.0\"".to_owned());
            let warning = Diagnostic::new(&sources::NEWER_KEY, at, message);
            cx.report(
                warning
                    .with_help("it is read as in 1.1, so write `arazzo: 1.1.0`")
                    .with_fix(Some(fix)),
            );
        }
    }
}
