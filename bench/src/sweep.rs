//! How much of a corpus of public OpenAPI documents becomes tools, and whether their bindings compile.

use std::collections::BTreeMap;

use agentbind_build::internal::load::Files;
use agentbind_build::internal::{Options, Purpose, analyze, emit};
use serde_json::Value;

use crate::scratch::{Scratch, corpus, succeed};

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
/// The bindings of every ninth document are compiled.
const STRIDE: usize = 9;

/// Tables of its own, since it has nothing to stand beside.
pub fn tables() {
    let user = Scratch::library("sweep", &["client"]);
    let (mut operations, mut tools, mut whole, mut failed, mut compiled) = (0, 0, 0, 0, 0);
    let mut reasons = BTreeMap::<_, usize>::new();
    for (index, (name, text)) in corpus().enumerate() {
        let listed = count_operations(&text.parse().unwrap());
        let mut files = Files::default();
        files.overlay("m/api.openapi.json", text);
        let options = Options { purpose: Purpose::Generate, ..Options::default() };
        let analysis = analyze(&["m".into()], &files, &options);
        let made: usize = analysis.project.catalogs.iter().map(|it| it.tools.len()).sum();
        (operations, tools) = (operations + listed, tools + made);
        whole += usize::from(made == listed);
        for found in analysis.diagnostics.iter().filter(|it| !it.code().ends_with("-pattern")) {
            *reasons.entry(reason(found)).or_default() += 1;
        }
        if analysis.has_errors() {
            failed += 1;
            continue;
        }
        let bindings = emit::bindings(&analysis.project, &options);
        if index % STRIDE == 0 {
            user.file(
                "src/lib.rs",
                format!("//! {name}\n#![recursion_limit = \"1024\"]\n{bindings}"),
            );
            succeed(user.cargo("clippy -- -D warnings").env("CARGO_INCREMENTAL", "0"));
            compiled += 1;
        }
    }
    let (documents, share) = (corpus().count(), 100.0 * tools as f64 / operations as f64);
    println!(
        "\n| Operations | Tools | Documents | Read whole | Failed | Compiled |\n|---|---|---|---|---|---|"
    );
    println!(
        "| {operations} | {tools} ({share:.2}%) | {documents} | {whole} | {failed} | {compiled} |"
    );
    println!("\n| Diagnostics | Reason |\n|---|---|");
    reasons.iter().for_each(|(reason, count)| println!("| {count} | {reason} |"));
}

/// Counted here, and not by the code that is measured.
fn count_operations(document: &Value) -> usize {
    let items = document["paths"].as_object().into_iter().flatten();
    let items = items.filter(|(key, _)| !key.starts_with("x-")).map(|(_, item)| {
        let target = item["$ref"].as_str().map(|it| it.replace("%7B", "{").replace("%7D", "}"));
        target.and_then(|target| document.pointer(target.strip_prefix('#')?)).unwrap_or(item)
    });
    items.map(|item| METHODS.iter().filter(|&&method| item.get(method).is_some()).count()).sum()
}

/// A diagnostic without the names in it.
fn reason(found: &agentbind_build::Diagnostic) -> String {
    let message =
        found.message().split_once(" left out: ").map_or(found.message(), |(_, cause)| cause);
    let words: Vec<_> = message.split('`').step_by(2).collect();
    format!("`{}`: {}", found.code(), words.join("…"))
}
