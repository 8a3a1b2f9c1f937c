//! Exact types: those of a plain schema, and those of the manifest formats.

use agentbind::exact::{self, Exact, Integer, Map, Value, json};
use agentbind::manifest::{self, Agent, Recipes, Workflow};

use crate::Outcome;
use crate::types::pet::{Age, Keeper, Name, Pet, Shelter, Species};

fn round_trip<T: Exact>(document: &Value) -> T {
    let value: T = exact::from_value(document).unwrap();
    assert!(value.validate().is_ok() && exact::equal(&exact::to_value(&value), document));
    value
}

#[test]
fn a_plain_schema() -> Outcome {
    let mother = Pet::new(Name::try_from("Mia".to_owned())?, Species::Cat);
    let labels = Map::from_iter([("fur".to_owned(), "red".to_owned())]);
    let pet = Pet {
        name: "Bo".parse()?,
        species: Species::GuineaPig,
        age: Some(Age::try_from(3)?),
        chip: Some(Integer::from(u64::MAX)),
        indoor: Some(false),
        nickname: Some(Some("B".to_owned())),
        position: Some((1.5, 2.5)),
        labels: Some(labels.clone()),
        keeper: Some(Keeper::Shelter(Shelter { city: "Oslo".to_owned() })),
        mother: Some(Box::new(mother.clone())),
        extra: Map::new(),
    };
    let built = Pet::new("Bo".try_into()?, "guinea-pig".parse()?)
        .age("3".parse()?)
        .chip(u64::MAX)
        .indoor(false)
        .nickname("B")
        .position((1.5, 2.5))
        .labels(labels)
        .keeper(Shelter::new("Oslo"))
        .mother(mother.clone());
    assert_eq!(built, pet);
    assert!(mother.indoor_or_default() && pet.validate().is_ok());
    let document = json!({
        "version": 1, "name": "Bo", "species": "guinea-pig", "age": 3, "chip": u64::MAX,
        "indoor": false, "nickname": "B", "position": [1.5, 2.5], "labels": { "fur": "red" },
        "keeper": { "city": "Oslo" }, "mother": { "version": 1, "name": "Mia", "species": "cat" },
    });
    assert_eq!(round_trip::<Pet>(&document), pet);
    assert_eq!(serde_json::from_str::<Pet>(&serde_json::to_string(&pet)?)?, pet);

    match Keeper::from("Ann") {
        Keeper::String(name) => assert_eq!(name, "Ann"),
        Keeper::Shelter(_) => panic!(),
    }
    match pet.species {
        Species::GuineaPig => assert_eq!(pet.species.to_string(), "guinea-pig"),
        Species::Cat => panic!(),
    }
    let age = pet.age.unwrap();
    assert!(age == 3 && age < 4 && *age == 3 && pet.name == "Bo" && pet.name.len() == 2);
    assert_eq!(pet.name.into_inner(), "Bo");

    let old = r#"{ "version": 1, "name": "Bo", "species": "cat", "age": 41 }"#;
    let error: exact::Error = exact::from_str::<Pet>(old).unwrap_err();
    let (keyword, message): (&'static str, String) = (error.keyword(), error.message());
    assert_eq!((error.pointer(), keyword, message.is_empty()), ("/age", "maximum", false));
    Ok(())
}

#[test]
fn integers() -> Outcome {
    let seven: Integer = "7".parse()?;
    assert_eq!((seven.as_i64(), seven.as_u64(), seven.to_f64()), (Some(7), Some(7), 7.0));
    assert!(seven == 7 && seven > Integer::default() && seven.to_string() == "7");
    assert!(exact::equal(&json!(1), &json!(1.0)));
    let _: Option<exact::Never> = None;
    Ok(())
}

#[test]
fn a_type_gives_its_schema() {
    let schema = schemars::SchemaGenerator::default()
        .into_root_schema_for::<crate::described::types::pet::Pet>();
    assert!(schema.as_value().to_string().contains("guinea-pig"));
}

#[test]
fn manifests() -> Outcome {
    use manifest::workflow::{Bash, BashRule, Gate, Mode};

    let mut bash = Bash::new(Mode::AllowList).allow([BashRule::new("git".parse()?)]);
    let expected = json!({ "mode": "allow-list", "allow": [{ "executable": "git" }] });
    assert_eq!(exact::to_value(&bash), expected);
    bash.mode = Mode::Deny;
    assert_eq!(bash.validate().unwrap_err().pointer(), "/allow");
    assert_eq!(Gate::new().timeout_ms(5000.try_into()?).timeout_ms_or_default(), 5000);

    let step = json!({ "prompt": { "file": "a.md" }, "transitions": { "ready": "$done" } });
    let workflow: Workflow = round_trip(&json!({
        "version": 1, "id": "w", "command": "w", "description": "Invented.", "start": "a",
        "steps": { "a": step },
    }));
    assert!(workflow.steps.contains_key("a") && workflow.to_yaml()?.contains("a.md"));

    let id = "5b1c9e0a-3f47-4d28-9a66-0c7e2d84b1f3";
    let agent: Agent = round_trip(&json!({
        "universalIdentifier": id, "standardId": id, "name": "a", "label": "A",
        "prompt": "An invented prompt.", "modelId": "auto", "responseFormat": { "type": "text" },
    }));
    assert_eq!(exact::from_str::<manifest::agent::Agent>(&agent.to_json()?)?, agent);

    let step = json!({
        "id": "s", "tool": "t", "description": "Invented.", "depends_on": [], "input_map": {},
        "transport": "mcp", "external_call": "none",
    });
    let recipe = json!({
        "id": "r", "title": "R", "description": "Invented.", "market": null, "required_tier": "free",
        "async": false, "llm_required": false, "status": "complete", "output_contract": "Any.",
        "steps": [step],
    });
    let file =
        json!({ "version": "1", "generated_at": "2026-01-01T00:00:00Z", "recipes": [recipe] });
    let recipes: Recipes = round_trip(&file);
    assert!(recipes.recipes[0].steps[0].tool == "t" && recipes.extra.is_empty());
    Ok(())
}
