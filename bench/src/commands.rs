//! The command, how to time it, and its speed beside Ajv's.

use std::process::{Command, Stdio};
use std::sync::Once;
use std::time::Instant;

use crate::invented::{catalog, recipe, recipes_file};
use crate::measure::{Unit, pairs, report, seconds};
use crate::scratch::{Scratch, checkout, succeed};

/// The command, as `cargo install` builds it.
pub fn agentbind() -> Command {
    static BUILD: Once = Once::new();
    BUILD.call_once(|| {
        succeed(
            Command::new(env!("CARGO"))
                .args(["build", "--release", "-p", "agentbind-cli"])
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
    for (count, what) in [(1, "1 manifest"), (1000, "1,000 manifests")] {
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
        report(&format!("`check` on {what}, beside Ajv"), Unit::Seconds, &times);
    }
}

pub struct Cost {
    pub wall: f64,
    pub processor: f64,
    pub kibibytes: f64,
}

/// Runs a command under GNU `time`. It must end with this status.
pub fn timed(command: &Command, status: i32) -> Cost {
    let mut timed = Command::new("time");
    timed.args(["-f", "%U %S %M"]).arg(command.get_program()).args(command.get_args());
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    timed.current_dir(command.get_current_dir().unwrap_or(checkout())).stdout(Stdio::null());
    let start = Instant::now();
    let output = timed.output().unwrap();
    let (wall, printed) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr));
    assert_eq!(output.status.code(), Some(status), "{command:?}: {printed}");
    let figures: Vec<f64> =
        printed.lines().last().unwrap().split(' ').map(|it| it.parse().unwrap()).collect();
    Cost { wall, processor: figures[0] + figures[1], kibibytes: figures[2] }
}
