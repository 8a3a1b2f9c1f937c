//! Random schemas and documents: generated types against the `jsonschema` crate.

use agentbind::exact::{Value, json};
use agentbind_schema::{Mode, ProblemKind, Resolver};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};

use crate::compiled::{Group, assert_exact, read};

// Small alphabets, so that documents often come close to a schema.
const NAMES: &[&str] = &["a", "b", "ab"];
const TYPES: &[&str] = &["null", "boolean", "integer", "number", "string", "array", "object"];

fn scalar() -> impl Strategy<Value = Value> {
    select(
        json!([null, true, false, 0, 1, 2.0, 3, -1, 1.5, "", "a", "b", "ab", "é"])
            .as_array()
            .unwrap()
            .clone(),
    )
}

fn named(
    values: impl Strategy<Value = Value>,
    names: &'static [&str],
) -> impl Strategy<Value = Value> {
    prop::collection::btree_map(select(names), values, 0..4).prop_map(Value::from_iter)
}

fn document() -> impl Strategy<Value = Value> {
    let nested = scalar().prop_recursive(2, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            named(inner, NAMES)
        ]
    });
    prop_oneof![nested.clone(), named(nested, NAMES)]
}

fn keyword<T: Into<Value> + std::fmt::Debug>(
    names: &'static [&str],
    values: impl Strategy<Value = T> + 'static,
) -> BoxedStrategy<(&'static str, Value)> {
    (select(names), values).prop_map(|(name, value)| (name, value.into())).boxed()
}

fn value_keyword() -> impl Strategy<Value = (&'static str, Value)> + Clone {
    prop_oneof![
        6 => keyword(&["type"], select(TYPES)),
        2 => keyword(&["type"], subsequence(TYPES, 2..4)),
        2 => keyword(&["const", "default"], scalar()),
        2 => keyword(&["enum"], prop::collection::vec(scalar(), 1..4)),
        2 => keyword(&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"], 1..3),
        3 => keyword(&["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "maxContains"], 0..3),
        1 => keyword(&["pattern"], select(&["^a", "b$"][..])),
        1 => keyword(&["uniqueItems"], Just(true)),
        2 => keyword(&["required"], subsequence(NAMES, 1..3)),
        1 => keyword(&["dependentRequired"], Just(json!({ "a": ["b"] }))),
        2 => keyword(&["$ref"], Just("#/$defs/shared")),
    ]
}

fn schema() -> impl Strategy<Value = Value> {
    let object = |keywords: BoxedStrategy<_>| {
        prop::collection::vec(keywords, 1..4).prop_map(Value::from_iter)
    };
    let leaf =
        prop_oneof![1 => any::<bool>().prop_map(Value::from), 9 => object(value_keyword().boxed())];
    leaf.prop_recursive(3, 40, 2, move |inner| {
        let keywords = prop_oneof![
            5 => value_keyword(),
            4 => keyword(&["properties"], named(inner.clone(), NAMES)),
            1 => keyword(&["patternProperties"], named(inner.clone(), &["^a", "b$"])),
            1 => keyword(&["dependentSchemas"], named(inner.clone(), NAMES)),
            1 => keyword(&["additionalProperties", "unevaluatedProperties", "unevaluatedItems"], Just(false)),
            3 => keyword(&["items", "additionalProperties", "contains", "propertyNames"], inner.clone()),
            2 => keyword(&["not", "if", "then", "else"], inner.clone()),
            5 => keyword(&["allOf", "anyOf", "oneOf", "prefixItems"], prop::collection::vec(inner, 1..4)),
        ];
        object(keywords.boxed())
    })
}

/// `AGENTBIND_SEED` picks other schemas.
fn groups() -> Vec<Group> {
    let seed = std::env::var("AGENTBIND_SEED").map_or(1, |seed| seed.parse().unwrap());
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut runner = TestRunner::new_with_rng(ProptestConfig::default(), random);
    let (schemas, documents) = ((schema(), schema()), prop::collection::vec(document(), 150));
    let mut groups = Vec::new();
    while groups.len() < 120 {
        let (root, shared) = schemas.new_tree(&mut runner).unwrap().current();
        let whole = json!({ "allOf": [root], "$defs": { "shared": shared } });
        let schema = match Resolver::new(&whole).schema("") {
            Ok(schema) => schema,
            // `shared` came out as a loop.
            Err(problems) if problems[0].kind == ProblemKind::Invalid => continue,
            Err(problems) => panic!("{whole}: {problems:?}"),
        };
        let oracle = jsonschema::draft202012::new(&whole).unwrap();
        let documents = documents.new_tree(&mut runner).unwrap().current().into_iter();
        let documents: Vec<_> =
            documents.map(|document| (document.clone(), oracle.is_valid(&document))).collect();
        // A schema that takes all or nothing shows little.
        if documents.iter().any(|case| case.1) && documents.iter().any(|case| !case.1) {
            groups.push(Group { name: whole.to_string(), root: "Root".into(), schema, documents });
        }
    }
    groups
}

#[test]
fn generated_types_agree_with_the_jsonschema_crate() {
    assert_exact("differential", &groups());
}

/// `agentbind run` has no generated types, and checks results against the open schema instead.
#[test]
fn open_types_accept_what_the_open_schema_does() {
    let groups = groups();
    let mut refused = 0;
    for (group, outcomes) in groups.iter().zip(read("open", &groups, Mode::Open).1) {
        let open = group.schema.open(&[]).validator();
        for ((document, _), outcome) in group.documents.iter().zip(outcomes) {
            let is_read = outcome.get("written").is_some();
            let facts = format!("{}: {document} gives {outcome}", group.name);
            assert_eq!(is_read, open.is_valid(document), "{facts}");
            refused += usize::from(!is_read);
        }
    }
    assert!(refused > 1000, "only {refused} documents were refused");
}
