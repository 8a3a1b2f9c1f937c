//! Generates the types that the run-time rows compare: ours, and plain typify's.

#[allow(dead_code)]
#[path = "src/invented.rs"]
mod invented;
#[allow(dead_code)]
#[path = "src/typify_alone.rs"]
mod typify_alone;

use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Value, json};

fn main() {
    println!("cargo::rustc-env=OPT_LEVEL={}", env::var("OPT_LEVEL").unwrap());
    let out = PathBuf::from(env::var("OUT_DIR").unwrap());
    // An unchanged file is left alone, because cargo watches the manifests.
    let write = |name: &str, text: String| {
        if fs::read_to_string(out.join(name)).ok().as_ref() != Some(&text) {
            fs::write(out.join(name), text).unwrap();
        }
    };
    write("plain_rows.rs", typify_alone::types(invented::rows_schema()));
    write(
        "plain_recipes.rs",
        typify_alone::types(agentbind_build::internal::manifest::schemas::RECIPES.parse().unwrap()),
    );

    let recipes = [("chain", 10, true), ("fan", 8, false), ("single", 1, false)];
    let recipes = recipes.map(|(id, steps, chained)| invented::recipe(id, steps, chained, "rest"));
    fs::create_dir_all(out.join("manifests")).unwrap();
    write(
        "manifests/bench.recipes.json",
        invented::recipes_file(recipes.into_iter().chain([invented::each("each")])).to_string(),
    );
    write("manifests/bench.tools.json", invented::catalog(1).to_string());
    write("manifests/bench.overrides.json", invented::overrides().to_string());
    write("manifests/feed.openapi.json", feed().to_string());
    write("manifests/rows.schema.json", invented::rows_schema().to_string());
    write("manifests/store.openapi.json", invented::store().to_string());
    agentbind_build::build(out.join("manifests"));
}

/// An API whose one operation streams rows.
fn feed() -> Value {
    let content = json!({ "text/event-stream": { "schema": invented::rows_schema()["properties"]["rows"]["items"] } });
    let watch = json!({ "operationId": "watch", "responses": { "200": { "description": "", "content": content } } });
    json!({ "openapi": "3.1.0", "paths": { "/": { "get": watch } } })
}
