//! Recipes that nobody wrote as such: the manifests behind an Arazzo workflow, and the call of one tool.

use std::sync::Arc;

use agentbind_core::recipe::Protocol;
use serde_json::{Value, json};

use super::{Action, Caller, FileHeader, Outline, Parameter, Recipe, Step, Tool};
use crate::manifest::recipes::defs;

const FITS: &str = "what is made up fits the schema of recipes";

/// The manifest of a recipe, without its id or its steps.
pub(crate) fn recipe(title: &str, description: &str) -> defs::Recipe {
    let manifest = json!({
        "id": "recipe", "title": title, "description": description,
        "market": null, "required_tier": "free", "async": false, "llm_required": false, "status": "complete",
        "steps": [step_value("", "", Protocol::Rest)], "output_contract": "",
    });
    defs::Recipe { steps: Vec::new(), ..serde_json::from_value(manifest).expect(FITS) }
}

/// The manifest of a step, without its id.
pub(crate) fn step(tool: &str, description: &str, protocol: Protocol) -> defs::recipe::steps::Step {
    serde_json::from_value(step_value(tool, description, protocol)).expect(FITS)
}

fn step_value(tool: &str, description: &str, protocol: Protocol) -> Value {
    json!({
        "id": "step", "tool": tool, "description": description, "depends_on": [], "input_map": {},
        "transport": if protocol == Protocol::Rest { "rest" } else { "mcp" }, "external_call": "none",
    })
}

/// The recipe whose one step calls this tool or agent, and leaves every parameter to its caller.
pub fn call(tool: Arc<Tool>) -> Recipe {
    let caller = tool.input.as_ref().map(Outline::of).map_or(Caller::Anything, |all| {
        let parameter =
            |name: &str| Parameter { name: name.to_owned(), required: all.requires(name) };
        Caller::Listed(all.fields().into_iter().map(parameter).collect())
    });
    let summary = tool.description.as_deref().and_then(|it| it.lines().next());
    let manifest = recipe(tool.title.as_deref().or(summary).unwrap_or("a tool"), "");
    let step = Step {
        id: tool.name.clone(),
        manifest: step(&tool.name, "", tool.protocol),
        tool: Some(tool),
        action: Action::Call,
        depends_on: Vec::new(),
        mappings: Vec::new(),
        fixed_params: Default::default(),
        undeclared: Vec::new(),
        max_items: None,
        caller,
        is_closed: false,
        control: Default::default(),
        expectations: Default::default(),
        approve: None,
        undo: None,
        flow: None,
    };
    Recipe {
        id: step.id.clone(),
        file: Default::default(),
        pointer: String::new(),
        header: Arc::new(FileHeader {
            version: String::new(),
            generated_at: String::new(),
            note: None,
        }),
        manifest,
        max_symbols: None,
        steps: vec![step],
        order: vec![0],
        is_tool: true,
        start: None,
        input: None,
        outputs: Vec::new(),
        paths: Default::default(),
        is_selected: true,
        is_sound: true,
    }
}
