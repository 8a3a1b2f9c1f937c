//! What agentbind adds to a user's builds after the first.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs;

use agentbind_schema::Resolver;
use serde_json::{Value, json};

use crate::commands::agentbind;
use crate::invented::{recipe, recipes_file};
use crate::measure::{Unit, pairs, report, seconds};
use crate::scratch::{
    FORMATS, GITHUB, SAMPLE_CATALOGS, SERDE, Scratch, catalog, memory_recipes, npm, read_json,
    succeed, try_typify,
};

pub fn rebuild() {
    let krate = Scratch::user("rebuild");
    for name in SAMPLE_CATALOGS {
        krate.json(&format!("manifests/{name}.tools.json"), &catalog(name));
    }
    edits_beside_touches("nine MCP catalogs", &krate, |number| {
        let mut recipes = memory_recipes();
        recipes["recipes"][1]["steps"][1]["max_items"] = number.into();
        recipes
    });

    fs::remove_dir_all(krate.0.join("manifests")).unwrap();
    krate.file("manifests/github.openapi.json", fs::read(npm(GITHUB)).unwrap());
    let document = read_json(&npm(GITHUB));
    let ids = document["paths"]
        .as_object()
        .unwrap()
        .values()
        .filter_map(|it| it["get"]["operationId"].as_str());
    let ids: Vec<_> =
        ids.filter(|id| id.starts_with("issues/")).take(19).chain(["repos/list-tags"]).collect();
    krate.json("manifests/agentbind.yaml", &json!({ "tools": { "github": ids } }));
    edits_beside_touches("20 operations of GitHub's document", &krate, |number| {
        let mut tags = recipe("tags", 1, false, "rest");
        tags["steps"][0]["tool"] = "repos/list-tags".into();
        tags["steps"][0]["fixed_params"] = json!({ "per_page": number });
        recipes_file([tags])
    });
}

fn edits_beside_touches(what: &str, krate: &Scratch, recipes: impl Fn(usize) -> Value) {
    let build = || seconds(1, || succeed(&mut krate.cargo("build")));
    let edits = Cell::new(1);
    let edit = || {
        krate.json("manifests/a.recipes.json", &recipes(edits.replace(edits.get() + 1)));
        build()
    };
    let touch = || {
        krate.file("src/lib.rs", "agentbind::include_bindings!();");
        build()
    };
    edit();
    let what = format!("Rebuild after an edit to a recipe, beside one after a touch: {what}");
    report(&what, Unit::Seconds, &pairs(5, edit, touch));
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
    report(&what, Unit::Lines, &[(lines(&ours, "src/lib.rs"), plain_lines)]);

    let check = |krate: &Scratch| {
        succeed(krate.cargo("check").env("CARGO_INCREMENTAL", "0"));
        krate.file("src/lib.rs", fs::read(krate.0.join("src/lib.rs")).unwrap());
        seconds(1, || succeed(krate.cargo("check").env("CARGO_INCREMENTAL", "0")))
    };
    report(
        "`cargo check` of those lines",
        Unit::Seconds,
        &pairs(5, || check(&ours), || check(&plain)),
    );
}
