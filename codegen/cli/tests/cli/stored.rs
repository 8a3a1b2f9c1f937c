//! The files in `tests/stored/stored`, which earlier versions wrote, still mean what they meant.
//!
//! They are never edited or written again. If a test fails, the change breaks users' data.

#[path = "../../../../tests/stored/tests/program/server.rs"]
mod server;

use serde_json::{Value, json};

use self::server::Server;
use crate::downstream::{Downstream, checkout};
use crate::sandbox::{Finished, Sandbox};

const KEY: &str = "invented-key-1234";

/// A copy of the crate's folder.
fn folder() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_tree(&checkout().join("tests/stored"), ".");
    sandbox
}

/// Runs the command, which must not show the key, and gives its standard output.
#[track_caller]
fn exits(folder: &Sandbox, status: i32, line: &str) -> String {
    let output = folder.command(line).env("INVENTED_KEY", KEY).output().unwrap();
    let Finished { stdout, stderr, .. } = Finished::from(output).exits(status);
    assert!(!stdout.contains(KEY) && !stderr.contains(KEY), "agentbind {line} shows the key");
    stdout
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_program_opens_stored_states_recordings_and_workflow_runs() {
    let user = Downstream::new("stored").with_build_script();
    user.copy(checkout().join("tests/stored"), ".").passes("test --test program");
}

#[test]
fn run_resumes_stored_states() {
    let (folder, server) = (folder(), Server::start());
    let input = json!({ "read": { "title": "Tea" }, "publish": { "key": KEY } });
    folder.file("share.json", input.to_string());
    let servers = format!("--base-url {} --mcp-url {}", server.url, server.mcp_url());
    let share = format!(
        "run manifests/notes.recipes.yaml share {servers} --input share.json --state stored"
    );
    for name in ["finished-write", "stand-in"] {
        let output = exits(&folder, 0, &format!("{share}/{name}.state.json"));
        assert_eq!(parse(&output)["publish"]["url"], "/notes/old");
    }
    exits(&folder, 1, &format!("{share}/unknown-outcome.state.json"));
    assert_eq!(server.names(), ["announce", "announce"]);
    exits(&folder, 0, &format!("{share}/unknown-outcome.state.json --repeat publish"));
    assert_eq!(server.names()[2..], ["POST /published", "announce"]);
}

#[test]
fn a_stored_catalog_is_as_fresh_as_one_pulled_now() {
    let (folder, server) = (folder(), Server::start());
    let pull =
        format!("catalog pull --mcp-url {} --header-env X-Key=INVENTED_KEY", server.mcp_url());
    exits(&folder, 0, &format!("{pull} --out stored/pulled.tools.json --check"));
    exits(&folder, 0, &format!("{pull} --out untyped/new.tools.json"));
    exits(&folder, 0, "check untyped");
    folder.edit("untyped/new.tools.json", "find_name", "lose_name");
    exits(&folder, 1, &format!("{pull} --out untyped/new.tools.json --check"));
}

#[test]
fn stored_overrides_hold_and_a_stored_recording_teaches_the_same() {
    for is_learned_now in [false, true] {
        let folder = folder();
        folder.file("untyped/pulled.tools.json", folder.read("stored/pulled.tools.json"));
        folder.edit("untyped/bare.recipes.yaml", "rows[*].id", "rows[*].di");
        exits(&folder, 0, "check untyped");
        let overrides = "untyped/pulled.overrides.yaml";
        if is_learned_now {
            exits(&folder, 0, &format!("catalog learn stored/bare.calls.json --out {overrides}"));
        } else {
            folder.file(overrides, folder.read("stored/pulled.overrides.yaml"));
        }
        let lines = exits(&folder, 1, "check untyped --format json");
        assert!(lines.lines().any(|line| parse(line)["code"] == "recipe/unknown-field"));
        folder.edit("untyped/bare.recipes.yaml", "rows[*].di", "rows[*].id");
        exits(&folder, 0, "check untyped");
    }
}
