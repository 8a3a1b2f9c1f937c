//! A state file and a recording that the system does not let grow.

use std::process::Command;

use serde_json::Value;

use super::scene::Scene;
use crate::sandbox::Finished;

#[test]
fn a_file_that_cannot_grow_stays_whole_and_the_run_goes_on_later() {
    let page = format!(r#"/docs -> [{{ "id": "{}" }}]"#, "x".repeat(3000));
    for flag in ["--state", "--record"] {
        for blocks in 0..3 {
            let scene = Scene::new(&["docs"], &[&page]);
            // With the signal ignored, a write past the limit is short, and the next one fails.
            let script = format!(
                "trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" run m/a.recipes.yaml r --base-url {} {flag} f",
                scene.server.url
            );
            let mut shell = Command::new("sh");
            shell
                .args(["-c", &script, env!("CARGO_BIN_EXE_agentbind")])
                .current_dir(scene.sandbox.path(""));
            Finished::from(shell.output().unwrap()).exits(1).says("cannot use `f`");
            let left = scene.sandbox.read("f");
            assert!(left.is_empty() || left.parse::<Value>().is_ok(), "{left}");
            scene.run(&format!("{flag} f")).0.exits(0);
        }
    }
}
