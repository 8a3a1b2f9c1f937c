//! Plain typify on the JSON Schema Test Suite. Our own figure is held by a test.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::scratch::{FORMATS, SERDE, Scratch, read_json, shared, succeed, try_typify};

pub const SUITE: &str = "cases/json-schema-test-suite";

/// Prints a document as a type writes it back, or nothing. One process reads one document, because
/// some of typify's types overflow the stack.
const MAIN: &str = r#"
#![allow(warnings)]

fn read<T: serde::de::DeserializeOwned + serde::Serialize>(document: &str) {
    if let Ok(value) = serde_json::from_str::<T>(document) {
        println!("{}", serde_json::to_string(&value).unwrap());
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    READERS.iter().find(|reader| reader.0 == arguments[1]).unwrap().1(&arguments[2]);
}
"#;

fn groups() -> Vec<Value> {
    let folder = |draft| fs::read_dir(shared(SUITE).join("tests").join(draft)).unwrap();
    let files =
        ["draft4", "draft6", "draft7", "draft2019-09", "draft2020-12"].into_iter().flat_map(folder);
    files.flat_map(|file| read_json(&file.unwrap().path()).as_array().unwrap().clone()).collect()
}

pub fn of_plain_typify() {
    let groups = groups();
    let krate = Scratch::krate("suite", &format!("{SERDE}{FORMATS}"), "");
    // Most schemas are in several drafts, and equal types are compiled once.
    let (mut sources, mut module_of) = (BTreeMap::new(), BTreeMap::new());
    for (index, group) in groups.iter().enumerate() {
        let schema = if group["schema"].is_object() {
            group["schema"].clone()
        } else {
            json!({ "allOf": [group["schema"]] })
        };
        if let Some(types) = try_typify(&schema) {
            module_of.insert(index, *sources.entry(types).or_insert(index));
        }
    }
    let mut generated = BTreeSet::new();
    for (types, index) in sources {
        let source = types + "pub const READ: fn(&str) = crate::read::<Root>;";
        krate.file(&format!("src/m{index}.rs"), source);
        generated.insert(index);
    }
    let compiled = krate.keep_compiling(generated, |modules| {
        let declared: String = modules.iter().map(|index| format!("mod m{index};\n")).collect();
        let readers: String =
            modules.iter().map(|index| format!("(\"{index}\", m{index}::READ),")).collect();
        krate.file(
            "src/main.rs",
            format!("{MAIN}{declared}const READERS: &[(&str, fn(&str))] = &[{readers}];"),
        );
    });
    succeed(&mut krate.cargo("build"));

    let (mut right, mut wrong, mut changed, mut refused) = (0, 0, 0, 0);
    for (index, group) in groups.iter().enumerate() {
        for case in group["tests"].as_array().unwrap() {
            let Some(module) = module_of.get(&index).filter(|it| compiled.contains(it)) else {
                refused += 1;
                continue;
            };
            let mut read = Command::new(krate.0.join("target/debug/suite"));
            let output =
                read.args([module.to_string(), case["data"].to_string()]).output().unwrap();
            let written = serde_json::from_slice::<Value>(&output.stdout).ok();
            if output.status.success() && written.is_some() == case["valid"] {
                right += 1;
                changed += usize::from(
                    written
                        .is_some_and(|written| !agentbind::exact::equal(&written, &case["data"])),
                );
            } else {
                wrong += 1;
            }
        }
    }
    println!(
        "\nPlain typify on the JSON Schema Test Suite: {right} right (of which {changed} are written back changed), \
         {wrong} wrong, {refused} with no type that compiles."
    );
}
