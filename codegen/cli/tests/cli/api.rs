//! An OpenAPI document and a recipe over it, written in YAML as a person would write them.

use crate::http::Server;
use crate::sandbox::{Finished, Sandbox};

/// A REST step that calls the tool of its name, with more `keys`.
pub fn step(id: &str, keys: &str) -> String {
    let usual = [
        ("tool", id),
        ("depends_on", "[]"),
        ("input_map", "{}"),
        ("transport", "rest"),
        ("external_call", "none"),
    ];
    let usual = usual.iter().filter(|(key, _)| !keys.contains(&format!("{key}:")));
    let usual: String = usual.map(|(key, value)| format!("{key}: {value}, ")).collect();
    format!("      - {{ id: {id}, description: A step., {usual}{keys} }}\n")
}

/// A file with the one recipe `r`, which has `keys` as a line of its own.
pub fn recipe(keys: &str, steps: &[String]) -> String {
    format!(
        "version: '1'
generated_at: '2026-01-05T09:00:00Z'
recipes:
  - id: r
    title: A recipe
    description: Invented.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: Nothing.
    {keys}
    steps:
{}",
        steps.concat()
    )
}

impl Sandbox {
    /// Puts a document with these `paths`, and the recipes, in `folder`.
    pub fn api(&self, folder: &str, paths: &str, recipes: &str) -> &Self {
        self.file(&format!("{folder}/a.openapi.yaml"), format!("openapi: 3.1.0\npaths:\n{paths}"))
            .file(&format!("{folder}/a.recipes.yaml"), recipes)
    }

    /// Runs the recipe in `m` with this input, which is JSON if it starts with a brace.
    pub fn run_with(&self, server: &Server, input: &str) -> Finished {
        self.file("input", input)
            .run(&format!("run m/a.recipes.yaml r --input input --base-url {}", server.url))
    }
}
