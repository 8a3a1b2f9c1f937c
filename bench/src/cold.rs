//! Builds from an empty target folder.

use std::fs;

use crate::commands::{agentbind, timed};
use crate::measure::{Unit, long_pairs, report};
use crate::scratch::{BASELINE, SERDE, Scratch, catalog, checkout, memory_recipes, succeed};
use crate::typify_alone;

const TYPIFY: &str = r#"prettyplease = "0.3"
serde_json = "1"
syn = "3"
typify = { version = "0.8", default-features = false }
"#;

const TYPIFY_BUILD_SCRIPT: &str = r#"
mod typify_alone;

fn main() {
    let source = typify_alone::of_catalog(&include_str!("memory.json").parse().unwrap());
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/types.rs", source).unwrap();
}
"#;

fn on_typify(name: &str) -> Scratch {
    let krate = Scratch::krate(name, SERDE, TYPIFY);
    krate.json("memory.json", &catalog("memory"));
    krate.file("build.rs", TYPIFY_BUILD_SCRIPT);
    krate.file("typify_alone.rs", include_str!("typify_alone.rs"));
    krate.file("src/lib.rs", r#"include!(concat!(env!("OUT_DIR"), "/types.rs"));"#);
    krate
}

/// Each build leaves its profile in `target/cargo-timings`.
fn compare(what: &str, ours: &Scratch, other: &Scratch) {
    let build = |krate: &Scratch| {
        succeed(&mut krate.cargo("fetch"));
        succeed(&mut krate.cargo("clean"));
        timed(&krate.cargo("build --offline --timings"), 0).processor
    };
    report(what, Unit::Seconds, &long_pairs(|| build(ours), || build(other)));
}

pub fn default_features() {
    let ours = Scratch::user("cold-ours");
    ours.json("manifests/memory.tools.json", &catalog("memory"));
    ours.json("manifests/memory.recipes.json", &memory_recipes());
    let what = "Cold build with default features, beside plain typify";
    compare(what, &ours, &on_typify("cold-plain"));
}

pub fn committed() {
    let (ours, memory) = (Scratch::library("committed-ours", &[]), catalog("memory"));
    for tool in memory["tools"].as_array().unwrap() {
        for side in ["input", "output"] {
            let file = format!("manifests/{}_{side}.schema.json", tool["name"].as_str().unwrap());
            ours.json(&file, &tool[format!("{side}Schema")]);
        }
    }
    let types = succeed(agentbind().arg("generate").arg(ours.0.join("manifests"))).stdout;
    ours.file("src/lib.rs", types);
    let plain = Scratch::krate("committed-plain", SERDE, "");
    plain.file("src/lib.rs", typify_alone::of_catalog(&memory));
    compare("Cold build of committed types, beside typify's on serde", &ours, &plain);
}

pub fn starter() {
    let ours = Scratch::new("starter-ours");
    succeed(agentbind().arg("init").arg(&ours.0).arg("--path").arg(checkout()));
    fs::copy(checkout().join("Cargo.lock"), ours.0.join("Cargo.lock")).unwrap();
    let what = "Cold build of the crate that `init` makes, beside plain typify";
    compare(what, &ours, &on_typify("starter-plain"));
}

pub fn install() {
    let arguments = "install --locked --offline --timings --path codegen/cli --root installed";
    beside_the_baseline("install", arguments, "`cargo install`");
}

pub fn tests() {
    beside_the_baseline("tests", "test --workspace --all-features", "the README's test command");
}

fn beside_the_baseline(name: &str, arguments: &str, what: &str) {
    let time = |commit| timed(&Scratch::commit(name, commit).cargo(arguments), 0).processor;
    let times = long_pairs(|| time("HEAD"), || time(BASELINE));
    report(&format!("Processor time of {what}, beside `{BASELINE}`"), Unit::Seconds, &times);
}
