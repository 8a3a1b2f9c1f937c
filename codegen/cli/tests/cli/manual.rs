//! The manual's pages that are followed step by step.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::downstream::checkout;
use crate::notes::{self, RECIPES};
use crate::sandbox::Finished;
use crate::{init, sandbox::Sandbox};

/// The first code block in this language on a page, or after a heading of it, as in `page.md#Heading`.
pub fn block(page: &str, language: &str) -> String {
    let (page, heading) = page.split_once('#').unwrap_or((page, ""));
    let page = fs::read_to_string(checkout().join("docs").join(page)).unwrap();
    let (_, section) = page.split_once(&format!("# {heading}")).unwrap();
    let (_, rest) = section.split_once(&format!("```{language}\n")).unwrap();
    rest.split("```").next().unwrap().to_owned()
}

/// A `PATH` on which `agentbind` and the real servers are installed.
pub fn search_path() -> OsString {
    let command = Path::new(env!("CARGO_BIN_EXE_agentbind")).parent().unwrap().to_owned();
    let first = [command, checkout().join("target/npm/node_modules/.bin")];
    env::join_paths(first.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())))
        .unwrap()
}

#[test]
#[ignore = "needs node, and @modelcontextprotocol/server-memory in target/npm"]
fn getting_started_leads_to_a_typed_call_on_a_real_server() {
    const PAGE: &str = "getting-started.md";
    let (app, sandbox) = (init::started("followed"), Sandbox::new());
    let run = |mut command: Command| {
        command.current_dir(&app.root).env("PATH", search_path());
        Finished::from(command.env("MEMORY_FILE_PATH", sandbox.path("memory")).output().unwrap())
    };
    let pull = "catalog pull --mcp-command mcp-server-memory --out manifests/memory.tools.json";
    run(sandbox.command(pull)).exits(0);
    let recipe = block(PAGE, "yaml");
    app.file("manifests/memory.recipes.yaml", &recipe)
        .file("src/main.rs", block(PAGE, "rust,ignore"));
    assert_eq!(run(app.cargo("run")).exits(0).stdout, "Tea: [\"grows in Assam\"]\n");

    app.file("manifests/memory.recipes.yaml", recipe.replace("[*].name", "[*].nmae"));
    run(app.cargo("build")).exits(101).says(block(PAGE, "text").trim());
    app.file("manifests/memory.recipes.yaml", recipe.replace("id: recall", "id: reread"));
    run(app.cargo("build")).exits(101).says("no field `recall`");
}

#[cfg(unix)]
fn shell(sandbox: &Sandbox, script: &str) -> Finished {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(sandbox.path("")).env("PATH", search_path());
    shell.env("MEMORY_FILE_PATH", sandbox.path("memory")).output().unwrap().into()
}

#[cfg(unix)]
#[test]
#[ignore = "needs node, and @modelcontextprotocol/server-memory in target/npm"]
fn the_pages_that_go_on_from_getting_started_work_on_a_real_server() {
    let sandbox = Sandbox::new();
    let follow = |page: &str| shell(&sandbox, &block(page, "sh")).exits(0);
    let recipe = block("getting-started.md", "yaml") + &block("recipes.md#Fan-out", "yaml");
    sandbox.file("manifests/memory.recipes.yaml", recipe);
    let pull = "catalog pull --mcp-command mcp-server-memory --out manifests/memory.tools.json";
    shell(&sandbox, &format!("agentbind {pull}")).exits(0);

    let printed = follow("getting-started.md#Run it without Rust").stdout;
    let output: serde_json::Value = printed.parse().unwrap();
    assert_eq!(output["related"][0]["entities"][0]["name"], "Mint");
    assert!(follow("calling.md").stdout.contains("Mint"));
    // The server has the plant by now, so it returns no new entity.
    let again = follow("resuming.md").says("Done related: no elements");
    assert!(again.stdout.contains("create_entities"), "{}", again.stdout);
}

#[cfg(unix)]
#[test]
#[ignore = "needs git"]
fn the_pre_commit_hook_checks_what_is_staged() {
    let sandbox = Sandbox::new();
    let shell = |script: &str| shell(&sandbox, script);
    let hook = block("review.md#A pre-commit hook", "sh");
    sandbox.file("manifests/notes.tools.yaml", notes::TOOLS);
    sandbox.file("manifests/notes.recipes.yaml", notes::misspelt());
    shell("git init --quiet && git add .").exits(0);
    sandbox.file("manifests/notes.recipes.yaml", RECIPES);
    shell(&hook).exits(1).says("recipe/unknown-field");
    shell("git add .").exits(0);
    shell(&hook).exits(0);
}
