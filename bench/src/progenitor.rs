//! Generating and checking the client of a real API, beside progenitor.

use crate::measure::{Unit, report, seconds};
use crate::scratch::{FORMATS, SERDE, Scratch, corpus, succeed};

const MID_SIZED: std::ops::Range<usize> = 40_000..400_000;

const RUNTIME: &str = r#"base64 = "0.22"
futures = "0.3"
progenitor-client = "0.16"
reqwest = { version = "0.13", default-features = false, features = ["json", "query", "stream"] }
"#;

const GENERATOR: &str = r#"prettyplease = "0.3"
progenitor = { version = "0.16", default-features = false }
serde_json = "1"
syn = "3"
"#;

/// It formats the code, as progenitor's manual does.
const BUILD_SCRIPT: &str = r#"
fn main() {
    println!("cargo::rerun-if-changed=api.json");
    let document = serde_json::from_slice(&std::fs::read("api.json").unwrap()).unwrap();
    let tokens = progenitor::Generator::default().generate_tokens(&document).unwrap();
    let source = prettyplease::unparse(&syn::parse2(tokens).unwrap());
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/api.rs", source).unwrap();
}
"#;

/// Takes the first ten mid-sized documents of the corpus whose code from progenitor compiles.
pub fn row() {
    let theirs = Scratch::krate("progenitor", &format!("{SERDE}{FORMATS}{RUNTIME}"), GENERATOR);
    theirs.file("build.rs", BUILD_SCRIPT);
    theirs.file(
        "src/lib.rs",
        "#![allow(warnings)]\ninclude!(concat!(env!(\"OUT_DIR\"), \"/api.rs\"));",
    );
    let ours = Scratch::user("progenitor-ours");
    let check = |krate: &Scratch| {
        let mut command = krate.cargo("check");
        command.env("CARGO_INCREMENTAL", "0");
        command
    };
    let give = |document: &[u8]| {
        theirs.file("api.json", document);
        ours.file("manifests/api.openapi.json", document);
    };
    // The dependencies are built beforehand.
    give(br#"{"openapi":"3.0.0","info":{"title":"Empty","version":"1"},"paths":{}}"#);
    succeed(&mut check(&theirs));
    succeed(&mut check(&ours));

    let documents = corpus().map(|(_, text)| text.into_bytes());
    let measure = |document: Vec<u8>| {
        give(&document);
        let mut compiles = false;
        let time = seconds(1, || compiles = check(&theirs).output().unwrap().status.success());
        compiles.then(|| (seconds(1, || succeed(&mut check(&ours))), time))
    };
    let times: Vec<_> =
        documents.filter(|it| MID_SIZED.contains(&it.len())).filter_map(measure).take(10).collect();
    report("Generating and `cargo check` of a real API, beside progenitor", Unit::Seconds, &times);
}
