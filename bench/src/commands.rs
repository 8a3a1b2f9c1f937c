//! The speed of `agentbind check` and `generate`.

use std::process::{Command, Stdio};
use std::sync::Once;

use crate::invented::{catalog, recipe, recipes_file};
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
            let runs =
                pairs(7, || time_and_memory(command, &large), || time_and_memory(command, &small));
            for (index, (name, unit)) in
                [("time", Unit::Seconds), ("memory", Unit::Kibibytes)].into_iter().enumerate()
            {
                let figures: Vec<_> =
                    runs.iter().map(|(large, small)| (large[index], small[index])).collect();
                report(
                    &format!("`{command}` on 2,000 {what}, beside 200: {name}"),
                    unit,
                    AtMost(12.0),
                    &figures,
                );
            }
        }
    }
}

fn time_and_memory(command: &str, folder: &Scratch) -> [f64; 2] {
    let mut timed = Command::new("time");
    timed
        .args(["-f", "%M"])
        .arg(agentbind().get_program())
        .arg(command)
        .arg(&folder.0)
        .stdout(Stdio::null());
    let mut printed = Vec::new();
    let time = seconds(1, || printed = succeed(&mut timed).stderr);
    [time, String::from_utf8_lossy(&printed).lines().last().unwrap().parse().unwrap()]
}
