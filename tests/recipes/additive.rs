//! Seeded additions and reorderings of catalogs, after which the same caller must compile.

use std::fs;

use agentbind_schema::names;
use quote::{format_ident, quote};
use serde_json::{Value, json};

use crate::bindings::{market_tools, screen_then_rate};
use crate::dice::Dice;
use crate::downstream::{Downstream, REAL_CATALOGS, installed, real_catalog, sample};
use crate::folder::{Folder, array, object, of, recipe, recipes, step, with};
use crate::shared_types::ZOO;
use crate::{caller, real};

/// Names that the generator has uses for, or that neighbours are likely to have.
const NAMES: &str = "output args extra builder build new types defs request result item items \
    row label user value exact recipe entity aaa";

/// The files of a folder, by name.
type Files = Vec<(String, Value)>;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A field may only be optional: in arguments, or in a branch that may be named after one.
    Argument,
    Result,
}

struct Vendor {
    dice: Dice,
    additions: usize,
}

impl Vendor {
    fn file(&mut self, name: &str, file: &mut Value) {
        if name.contains(".tools.") {
            let tools = file["tools"].as_array_mut().unwrap();
            // Its definitions are changed apart from those that it copies.
            tools.push(with(self.dice.pick(tools).clone(), json!({ "name": "aaa" })));
            tools.push(json!({ "name": "types", "inputSchema": {} }));
        } else if name.contains(".openapi.") {
            let copy = file["paths"].as_object().unwrap().values().find_map(|it| it.get("get"));
            file["paths"]["/aaa"] = json!({ "get": with(copy.unwrap().clone(), json!({ "operationId": "issues/aaa" })) });
        }
        self.value(file, Role::Argument);
    }

    /// Changes whatever looks like a schema or an operation, at any depth.
    fn value(&mut self, value: &mut Value, role: Role) {
        if let Value::Array(all) = value {
            return all.iter_mut().for_each(|it| self.value(it, role));
        }
        if value["properties"].as_object().is_some_and(|all| !all.is_empty())
            && self.dice.roll(2) == 0
        {
            self.add_property(value, role);
        }
        if let Some(parameters) = value.get_mut("parameters").and_then(Value::as_array_mut) {
            parameters.push(json!({ "name": "added", "in": "query", "schema": { "enum": ["a"] } }));
        }
        let Value::Object(entries) = value else { return };
        for (key, inner) in entries.iter_mut() {
            let role = match key.as_str() {
                "outputSchema" | "responses" => Role::Result,
                "anyOf" | "oneOf" | "$defs" => Role::Argument,
                _ => role,
            };
            match (key.as_str(), inner) {
                ("default" | "example" | "examples" | "const" | "fixed_params", _) => {}
                ("properties" | "$defs" | "schemas" | "paths", Value::Object(named)) => {
                    let mut all: Vec<_> = std::mem::take(named).into_iter().collect();
                    self.dice.shuffle(&mut all);
                    all.iter_mut().for_each(|(_, schema)| self.value(schema, role));
                    *named = all.into_iter().collect();
                }
                (key, inner) => {
                    let is_unordered =
                        "tools required enum anyOf oneOf allOf parameters depends_on steps";
                    if let Some(all) =
                        inner.as_array_mut().filter(|_| is_unordered.split(' ').any(|it| it == key))
                    {
                        self.dice.shuffle(all);
                    }
                    self.value(inner, role);
                }
            }
        }
    }

    fn add_property(&mut self, schema: &mut Value, role: Role) {
        let listed: Vec<_> = schema["properties"].as_object().unwrap().keys().cloned().collect();
        let singular = self.dice.pick(&listed).trim_end_matches('s').to_owned();
        let names: Vec<_> = NAMES.split(' ').chain([&*singular; 5]).collect();
        let name = *self.dice.pick(&names);
        if listed.iter().any(|it| names::snake(it) == names::snake(name)) {
            return;
        }
        let record = object(json!({ "kind": { "enum": ["a", "b"] }, "at?": of("integer") }));
        let schemas = [json!({ "const": "a" }), array(record.clone()), record, of("string")];
        schema["properties"][name] = self.dice.pick(&schemas).clone();
        if let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut) {
            required.extend((role == Role::Result && self.dice.roll(2) == 0).then(|| name.into()));
        }
        self.additions += 1;
    }
}

fn folder(files: &Files) -> Folder {
    files
        .iter()
        .fold(Folder::default(), |folder, (name, file)| folder.text(name, &file.to_string()))
}

/// Compiles a caller of the bindings of `files` against those of `seeds` later versions.
fn same_caller_compiles(name: &str, files: &Files, seeds: u64) {
    let (user, project) = (Downstream::new(name), folder(files).valid().project);
    let mut root = "#![allow(warnings)]\nfn any<T>() -> T { loop {} }\n".to_owned();
    for seed in 0..seeds {
        let (mut vendor, mut changed) = (Vendor { dice: Dice(seed), additions: 0 }, files.clone());
        changed
            .iter_mut()
            .filter(|it| it.0 != "agentbind.yaml")
            .for_each(|(name, it)| vendor.file(name, it));
        assert!(vendor.additions > 2);
        let module = format_ident!("version_{seed}");
        user.file(&format!("src/{module}.rs"), folder(&changed).bindings());
        user.file(
            &format!("src/caller_{seed}.rs"),
            agentbind_schema::print(caller::of(&project, &quote!(#module))),
        );
        root += &format!("mod {module};\nmod caller_{seed};\n");
    }
    user.file("src/lib.rs", root).passes("check --message-format short");
}

fn parse(name: &str, text: &str) -> (String, Value) {
    let analysis = Folder::default().text(name, text).analysis();
    (name.replace("yaml", "json"), analysis.inputs.all().next().unwrap().1.value().clone())
}

#[test]
fn invented_catalogs_and_recipes() {
    let both =
        json!({ "depends_on": ["us", "india"], "input_map": { "symbols": "us.rows[*].symbol" } });
    let steps = [
        step("us", "screen_stocks", json!({})),
        step("india", "screen_stocks", json!({})),
        step("rate", "rate_stocks", both),
    ];
    let files = vec![
        parse("zoo.openapi.yaml", ZOO),
        parse("shop.openapi.yaml", include_str!("fixtures/shop.openapi.yaml")),
        ("market.tools.json".into(), market_tools()),
        ("x.recipes.json".into(), recipes([screen_then_rate(), recipe("two_markets", steps)])),
    ];
    same_caller_compiles("additive-invented", &files, 6);
}

#[test]
#[ignore = "needs the catalogs in target/catalogs"]
fn the_catalogs_of_real_servers() {
    let catalog = |name| (format!("{name}/{name}.tools.json"), real::read(real_catalog(name)));
    let recipes = |name| {
        (format!("{name}/x.recipes.json"), real::read(sample(&format!("{name}.recipes.json"))))
    };
    let files = REAL_CATALOGS.map(catalog).into_iter().chain(["memory", "filesystem"].map(recipes));
    same_caller_compiles("additive-real", &files.collect(), 3);
}

#[test]
#[ignore = "needs @octokit/openapi in target/npm"]
fn the_issues_of_github() {
    let document = fs::read_to_string(installed(crate::large::GITHUB)).unwrap().parse().unwrap();
    let settings = json!({ "tools": { "github": ["issues/*", "repos/*-ruleset"] } });
    let files = vec![("github.openapi.json".into(), document), ("agentbind.yaml".into(), settings)];
    same_caller_compiles("additive-github", &files, 2);
}
