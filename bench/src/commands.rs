//! The speed of `agentbind check`, `generate` and `run`.

use std::process::{Command, Stdio};
use std::sync::Once;
use std::time::Duration;

use serde_json::json;

use crate::invented::{catalog, recipe, recipes_file};
use crate::loopback;
use crate::measure::Target::{AtMost, FasterBy};
use crate::measure::{Unit, pairs, report, seconds};
use crate::scratch::{Scratch, checkout, succeed};

/// The command, in a release build.
pub fn agentbind() -> Command {
    static BUILD: Once = Once::new();
    BUILD.call_once(|| {
        succeed(
            Command::new(env!("CARGO"))
                .args(["build", "--release", "-p", "agentbind-cli", "-p", "agentbind-bench"])
                .current_dir(checkout()),
        );
    });
    Command::new(std::env::current_exe().unwrap().with_file_name("agentbind"))
}

pub fn beside_ajv() {
    let npm = Scratch::new("ajv");
    succeed(
        Command::new("npm").args(["install", "ajv-cli@5", "ajv-formats@2", "--prefix"]).arg(&npm.0),
    );
    for (count, what, factor) in [(1, "1 manifest", 10.0), (1000, "1,000 manifests", 3.0)] {
        let folder = Scratch::new("manifests");
        folder.json("a.tools.json", &catalog(10));
        for file in 0..count {
            let recipes =
                (0..3).map(|index| recipe(&format!("file{file}_recipe{index}"), 5, true, "mcp"));
            folder.json(&format!("m{file}.recipes.json"), &recipes_file(recipes));
        }
        let mut ours = agentbind();
        ours.args(["check", "--deny-warnings"]).arg(&folder.0);
        let mut ajv = Command::new(npm.0.join("node_modules/.bin/ajv"));
        ajv.args(["validate", "--spec=draft2020", "--strict=false", "-c", "ajv-formats", "-s"]);
        ajv.arg(checkout().join("schemas/finmagine-recipes.schema.json")).current_dir(&npm.0);
        ajv.arg("-d").arg(folder.0.join("*.recipes.json"));
        let times =
            pairs(11, || seconds(1, || succeed(&mut ours)), || seconds(1, || succeed(&mut ajv)));
        report(&format!("`check` on {what}, beside Ajv"), Unit::Seconds, FasterBy(factor), &times);
    }
}

pub fn scaling() {
    for (what, [recipes, steps, tools]) in
        [("recipes", [10, 1, 1]), ("steps", [1, 10, 1]), ("tools", [1, 1, 10])]
    {
        let folder = |name, [recipes, steps, tools]: [usize; 3]| {
            let folder = Scratch::new(name);
            folder.json("a.tools.json", &catalog(tools));
            let recipes =
                (0..recipes).map(|index| recipe(&format!("recipe{index}"), steps, true, "mcp"));
            folder.json("a.recipes.json", &recipes_file(recipes));
            folder
        };
        // Only what grows is large to begin with, so that nothing else hides its cost.
        let base = [recipes, steps, tools].map(|factor| if factor == 10 { 200 } else { 2 });
        let small = folder("small", base);
        let large = folder("large", [base[0] * recipes, base[1] * steps, base[2] * tools]);
        for command in ["check", "generate"] {
            let [large, small] =
                [&large, &small].map(|folder| [command, folder.0.to_str().unwrap()]);
            growth(&format!("`{command}` on 2,000 {what}, beside 200"), &large, &small);
        }
    }
}

/// A fan-out over the array in its input, against a loopback server.
pub fn fan_out() {
    let (folder, url) = (Scratch::new("fan-out"), loopback::serve(Duration::ZERO));
    let mut each = recipe("each", 1, false, "rest");
    each["x-input"] = json!({ "required": ["all"], "properties": { "all": { "type": "array" } } });
    each["steps"][0]["x-for-each"] = "$input.all".into();
    each["steps"][0]["input_map"] = json!({ "symbols": "$item" });
    folder.json("a.tools.json", &catalog(1));
    folder.json("a.overrides.json", &json!({ "tools": { "tool0": { "route": "POST /rows" } } }));
    folder.json("a.recipes.json", &recipes_file([each]));
    let path = |name: &str| folder.0.join(name).to_str().unwrap().to_owned();
    let inputs = [10_000, 1_000].map(|count| {
        let all: Vec<_> = (0..count).map(|index| [format!("S{index}")]).collect();
        folder.json(&format!("{count}.json"), &json!({ "all": all }));
        path(&format!("{count}.json"))
    });
    let (recipes, state, calls) = (path("a.recipes.json"), path("state.json"), path("calls.json"));
    for (what, files) in [
        ("", &[][..]),
        (" with `--state` and `--record`", &["--state", &state, "--record", &calls]),
    ] {
        let [large, small] = inputs.each_ref().map(|input| {
            [&["run", &recipes, "each", "--base-url", &url, "--input", input], files].concat()
        });
        growth(&format!("A fan-out of 10,000{what}, beside 1,000"), &large, &small);
    }
}

/// The rows for the time and the memory of the command, on ten times the input.
fn growth(what: &str, large: &[&str], small: &[&str]) {
    let runs = pairs(7, || time_and_memory(large), || time_and_memory(small));
    for (index, (name, unit)) in
        [("time", Unit::Seconds), ("memory", Unit::Kibibytes)].into_iter().enumerate()
    {
        let figures: Vec<_> =
            runs.iter().map(|(large, small)| (large[index], small[index])).collect();
        report(&format!("{what}: {name}"), unit, AtMost(12.0), &figures);
    }
}

fn time_and_memory(arguments: &[&str]) -> [f64; 2] {
    // A state file would let the next run make no call.
    if let Some(state) = arguments.iter().skip_while(|it| **it != "--state").nth(1) {
        let _ = std::fs::remove_file(state);
    }
    let mut timed = Command::new("time");
    timed.args(["-f", "%M"]).arg(agentbind().get_program()).args(arguments).stdout(Stdio::null());
    let mut printed = Vec::new();
    let time = seconds(1, || printed = succeed(&mut timed).stderr);
    [time, String::from_utf8_lossy(&printed).lines().last().unwrap().parse().unwrap()]
}
