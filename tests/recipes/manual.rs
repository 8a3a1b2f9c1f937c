//! What the manual's pages show, held against the demo's manifests.

use serde_json::json;

use crate::folder::Folder;
use crate::jobs::MANIFESTS;

const README: &str = include_str!("../../README.md");
const TOOLS: &str = include_str!("../../generated/manifests/market.tools.json");
const RECIPES: &str = include_str!("../../generated/manifests/market.recipes.json");

/// The first code block of a language.
fn block<'a>(page: &'a str, language: &str) -> &'a str {
    page.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
}

#[test]
fn the_overrides_load() {
    let overrides = block(include_str!("../../docs/overrides.md"), "yaml");
    let folder = Folder::default().text("market.tools.json", TOOLS);
    assert!(folder.text("market.overrides.yaml", overrides).tool("screen_stocks").route.is_some());
}

#[test]
fn the_diagnostic_is_the_real_one() {
    let mistyped = RECIPES.replacen("[*].symbol", "[*].symbl", 1);
    let folder = Folder::default().text("market.tools.json", TOOLS);
    let rendered = folder.text("market.recipes.json", &mistyped).rendered();
    let page = include_str!("../../docs/recipes.md");
    assert_eq!(rendered.trim(), block(page, "text").trim());
}

#[test]
fn the_first_recipe_is_the_demos() {
    assert!(RECIPES.contains(block(include_str!("../../docs/recipes.md"), "json")));
}

/// Another test follows that page against the real server.
#[test]
fn the_readme_quotes_getting_started() {
    let page = include_str!("../../docs/getting-started.md");
    for language in ["yaml", "rust,ignore"] {
        let mut lines = block(page, language).lines();
        for line in block(README, language).lines() {
            assert!(lines.any(|it| it.trim() == line.trim()), "{line}");
        }
    }
    assert!(block(README, "text").starts_with(block(page, "text")));
}

#[test]
fn the_settings_load() {
    let settings = block(include_str!("../../docs/settings.md"), "yaml");
    let folder =
        Folder::default().text("market.tools.json", TOOLS).text("agentbind.yaml", settings);
    let folder = folder.text("market.recipes.json", RECIPES);
    assert_eq!(folder.rendered(), "");
    assert!(!folder.bindings().contains("save_watchlist"));
}

/// Other tests run those files against real servers.
#[test]
fn the_jobs_are_the_tested_ones_without_the_keys_that_all_have() {
    const LEFT_OUT: &str = "title description market required_tier async llm_required status \
                            output_contract transport external_call";
    let abridged = |name: &str| -> String {
        let (_, file) = MANIFESTS.into_iter().find(|it| it.0 == name).unwrap();
        let is_shown = |line: &&str| {
            !LEFT_OUT.split(' ').any(|key| line.trim_start().starts_with(&format!("{key}: ")))
        };
        file.split_once("recipes:\n").unwrap().1.split_inclusive('\n').filter(is_shown).collect()
    };
    let (example, rest) =
        include_str!("../../docs/jobs.md").split_once("## Build a value").unwrap();
    assert_eq!(block(example, "yaml"), abridged("forge.recipes.yaml"));
    assert!(abridged("triage.recipes.yaml").contains(block(rest, "yaml")));
}

#[test]
fn the_overrides_of_a_body_and_of_a_stream_load() {
    let object = json!({ "schema": { "type": "object" } });
    let body = json!({ "content": { "application/json": object } });
    let api = json!({ "openapi": "3.1.0", "paths": {
        "/cover": { "post": { "operationId": "addCover", "requestBody": body } },
        "/complete": { "post": { "operationId": "complete" } },
    } });
    for page in [include_str!("../../docs/openapi.md"), include_str!("../../docs/streams.md")] {
        let folder = Folder::default().json("x.openapi.json", api.clone());
        assert_eq!(folder.text("x.overrides.yaml", block(page, "yaml")).rendered(), "");
    }
}

#[test]
fn the_page_on_agents_has_settings_that_load_and_the_demos_step() {
    let page = include_str!("../../docs/agents.md");
    let (settings, step) = page.split_once("## Ask an agent from a recipe").unwrap();
    assert_eq!(Folder::default().text("agentbind.yaml", block(settings, "yaml")).rendered(), "");
    let recipe = include_str!("../../generated/manifests/pick.recipes.yaml");
    assert!(recipe.contains(block(step, "yaml")));
}
