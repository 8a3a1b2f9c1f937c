//! What agentbind adds to a user's builds.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs;

use agentbind_schema::Resolver;
use serde_json::{Value, json};

use crate::commands::agentbind;
use crate::measure::Target::AtMost;
use crate::measure::{Unit, pairs, report, seconds};
use crate::scratch::{
    FORMATS, SAMPLE_CATALOGS, SERDE, Scratch, read_json, shared, succeed, try_typify,
};

const TYPIFY: &str = r#"prettyplease = "0.3"
serde_json = "1"
syn = "3"
typify = { version = "0.8", default-features = false }
"#;

const TYPIFY_BUILD_SCRIPT: &str = r#"
mod typify_alone;

fn main() {
    let catalog: serde_json::Value = include_str!("memory.json").parse().unwrap();
    let tools = catalog["tools"].as_array().unwrap();
    let schemas = tools.iter().flat_map(|tool| [&tool["inputSchema"], &tool["outputSchema"]]);
    let module = |(index, schema): (usize, &serde_json::Value)| {
        format!("pub mod m{index} {{ {} }}", typify_alone::types(schema.clone()))
    };
    let source: String = schemas.enumerate().map(module).collect();
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/types.rs", source).unwrap();
}
"#;

fn catalog(name: &str) -> Value {
    read_json(&shared(&format!("samples/catalogs/{name}.json")))
}

fn memory_recipes() -> Value {
    read_json(&shared("samples/live/memory.recipes.json"))
}

pub fn cold() {
    let ours = Scratch::user("cold-ours");
    ours.json("manifests/memory.tools.json", &catalog("memory"));
    ours.json("manifests/memory.recipes.json", &memory_recipes());

    let plain = Scratch::krate("cold-plain", SERDE, TYPIFY);
    plain.json("memory.json", &catalog("memory"));
    plain.file("build.rs", TYPIFY_BUILD_SCRIPT);
    plain.file("typify_alone.rs", include_str!("typify_alone.rs"));
    plain.file("src/lib.rs", r#"include!(concat!(env!("OUT_DIR"), "/types.rs"));"#);

    let build = |krate: &Scratch| {
        succeed(&mut krate.cargo("fetch"));
        succeed(&mut krate.cargo("clean"));
        seconds(1, || succeed(&mut krate.cargo("build --offline")))
    };
    let times = pairs(3, || build(&ours), || build(&plain));
    report("Cold build, beside plain typify", Unit::Seconds, AtMost(1.5), &times);
}

pub fn rebuild() {
    let krate = Scratch::user("rebuild");
    for name in SAMPLE_CATALOGS {
        krate.json(&format!("manifests/{name}.tools.json"), &catalog(name));
    }
    let build = || seconds(1, || succeed(&mut krate.cargo("build")));
    let edits = Cell::new(1);
    let edit = || {
        let mut recipes = memory_recipes();
        recipes["recipes"][1]["steps"][1]["max_items"] = edits.replace(edits.get() + 1).into();
        krate.json("manifests/memory.recipes.json", &recipes);
        build()
    };
    let touch = || {
        krate.file("src/lib.rs", "agentbind::include_bindings!();");
        build()
    };
    edit();
    report(
        "Rebuild after an edit to a recipe, beside one after a touch",
        Unit::Seconds,
        AtMost(1.5),
        &pairs(9, edit, touch),
    );
}

/// A tool's schema without the definitions that it does not use, which typify would also generate.
fn pruned(schema: &Value) -> Value {
    let mut schema = schema.clone();
    let used = Resolver::new(&schema).schema("").unwrap();
    if let Some(Value::Object(definitions)) = schema.get_mut("$defs") {
        definitions.retain(|name, _| used.as_value()["$defs"].get(name).is_some());
    }
    schema
}

pub fn size() {
    let tools_of = |name| {
        catalog(name)["tools"].as_array().unwrap().clone().into_iter().map(move |tool| (name, tool))
    };
    let tools: Vec<_> = SAMPLE_CATALOGS.into_iter().flat_map(tools_of).collect();

    let plain = Scratch::krate("size-plain", &format!("{SERDE}{FORMATS}"), "");
    let mut generated = BTreeSet::new();
    for (index, (_, tool)) in tools.iter().enumerate() {
        let schemas = [("input", "inputSchema"), ("output", "outputSchema")].into_iter();
        let modules = schemas.filter_map(|(name, key)| Some((name, tool.get(key)?)));
        let module = |(name, schema)| {
            Some(format!("pub mod {name} {{\n{}}}\n", try_typify(&pruned(schema))?))
        };
        if let Some(source) = modules.map(module).collect::<Option<String>>() {
            plain.file(&format!("src/m{index}.rs"), source);
            generated.insert(index);
        }
    }
    let handled = plain.keep_compiling(generated, |modules| {
        plain.file(
            "src/lib.rs",
            modules.iter().map(|index| format!("pub mod m{index};\n")).collect::<String>(),
        );
    });

    let ours = Scratch::user("size-ours");
    fs::remove_file(ours.0.join("build.rs")).unwrap();
    for name in SAMPLE_CATALOGS {
        let own = handled.iter().map(|&index| &tools[index]).filter(|tool| tool.0 == name);
        ours.json(
            &format!("manifests/{name}.tools.json"),
            &json!({ "tools": Vec::from_iter(own.map(|tool| &tool.1)) }),
        );
    }
    ours.file(
        "src/lib.rs",
        succeed(agentbind().arg("generate").arg(ours.0.join("manifests"))).stdout,
    );

    let lines = |krate: &Scratch, file: &str| {
        fs::read_to_string(krate.0.join(file)).unwrap().lines().count() as f64
    };
    let plain_lines = handled.iter().map(|index| lines(&plain, &format!("src/m{index}.rs"))).sum();
    let what = format!(
        "Generated lines for {} of {} tools, beside plain typify",
        handled.len(),
        tools.len()
    );
    report(&what, Unit::Lines, AtMost(0.7), &[(lines(&ours, "src/lib.rs"), plain_lines)]);

    let check = |krate: &Scratch| {
        succeed(krate.cargo("check").env("CARGO_INCREMENTAL", "0"));
        krate.file("src/lib.rs", fs::read(krate.0.join("src/lib.rs")).unwrap());
        seconds(1, || succeed(krate.cargo("check").env("CARGO_INCREMENTAL", "0")))
    };
    report(
        "`cargo check` of those lines",
        Unit::Seconds,
        AtMost(0.7),
        &pairs(5, || check(&ours), || check(&plain)),
    );
}
