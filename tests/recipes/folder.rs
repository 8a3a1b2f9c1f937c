//! A folder of manifests in memory, and short ways to write them.

use std::path::Path;

use agentbind_build::Diagnostic;
use agentbind_build::internal::load::Files;
use agentbind_build::internal::model::Tool;
use agentbind_build::internal::{Analysis, Options, analyze, emit};
use serde_json::{Value, json};

const ROOT: &str = "manifests";

#[derive(Default)]
pub struct Folder {
    files: Files,
    pub options: Options,
}

impl Folder {
    pub fn text(mut self, name: &str, text: &str) -> Self {
        self.files.overlay(Path::new(ROOT).join(name), text);
        self
    }

    pub fn json(self, name: &str, value: Value) -> Self {
        self.text(name, &format!("{value:#}"))
    }

    /// Adds a file with one recipe of these steps.
    pub fn steps(self, steps: impl Into<Vec<Value>>) -> Self {
        self.json("x.recipes.json", recipes([recipe("sample", steps)]))
    }

    pub fn analysis(&self) -> Analysis {
        analyze(&[ROOT.into()], &self.files, &self.options)
    }

    /// Each diagnostic as its code and the text that it points at.
    pub fn problems(&self) -> Vec<String> {
        let brief =
            |found: &Diagnostic| format!("{} {}", found.code(), found.details().span.text());
        self.analysis().diagnostics.iter().map(brief).collect()
    }

    pub fn codes(&self) -> Vec<String> {
        self.analysis().diagnostics.iter().map(|found| found.code().to_owned()).collect()
    }

    /// The diagnostics as a user sees them.
    pub fn rendered(&self) -> String {
        self.analysis().diagnostics.iter().map(|found| format!("{found}\n")).collect()
    }

    #[track_caller]
    pub fn valid(&self) -> Analysis {
        let analysis = self.analysis();
        assert!(!analysis.has_errors(), "{}", self.rendered());
        analysis
    }

    #[track_caller]
    pub fn tool(&self, name: &str) -> Tool {
        let catalogs = self.valid().project.catalogs;
        let mut tools = catalogs.iter().flat_map(|catalog| &catalog.tools);
        Tool::clone(tools.find(|tool| tool.name == name).expect("the tool is in a catalog"))
    }

    #[track_caller]
    pub fn bindings(&self) -> String {
        emit::bindings(&self.valid().project, &self.options)
    }
}

/// `base`, with the properties of `changes` put over it.
pub fn with(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

pub fn recipes(recipes: impl Into<Vec<Value>>) -> Value {
    json!({ "version": "1", "generated_at": "2026-01-05T09:00:00Z", "recipes": recipes.into() })
}

pub fn recipe(id: &str, steps: impl Into<Vec<Value>>) -> Value {
    json!({
        "id": id, "title": "Sample", "description": "A recipe.", "market": null,
        "required_tier": "free", "async": false, "llm_required": false, "status": "complete",
        "steps": steps.into(), "output_contract": "The last result.",
    })
}

pub fn step(id: &str, tool: &str, changes: Value) -> Value {
    let plain = json!({
        "id": id, "tool": tool, "description": "A step.", "depends_on": [], "input_map": {},
        "transport": "mcp", "external_call": "none",
    });
    with(plain, changes)
}

/// The schema of an object. A name that ends in `?` is optional.
pub fn object(properties: Value) -> Value {
    let properties = properties.as_object().unwrap();
    let required: Vec<_> = properties.keys().filter(|name| !name.ends_with('?')).collect();
    let named =
        properties.iter().map(|(name, schema)| (name.trim_end_matches('?'), schema.clone()));
    json!({ "type": "object", "properties": Value::from_iter(named), "required": required })
}

pub fn array(items: Value) -> Value {
    json!({ "type": "array", "items": items })
}

pub fn of(kind: &str) -> Value {
    json!({ "type": kind })
}
