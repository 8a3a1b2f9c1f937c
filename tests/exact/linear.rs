//! Inputs that would take for ever if a value were read or checked again for each way to it.

use agentbind::exact::__support::Validator;
use agentbind::exact::{Value, json};
use agentbind_schema::{Resolver, Schema};

use crate::compiled::source;
use crate::downstream::Downstream;

/// Both variants read `next` before they find out whether `mark` fits them.
fn chain(keyword: &str) -> Schema {
    let variant = |kind| {
        let properties = json!({ "next": { "$ref": "#" }, "mark": { "type": kind } });
        json!({ "type": "object", "required": ["mark"], "properties": properties })
    };
    Resolver::new(&json!({ keyword: [variant("string"), variant("boolean")] })).schema("").unwrap()
}

fn nested(last_mark: Value) -> Value {
    (0..60).fold(json!({ "mark": last_mark }), |next, _| json!({ "next": next, "mark": true }))
}

#[test]
fn the_validator_judges_a_deep_union_once_for_each_value() {
    for keyword in ["anyOf", "oneOf"] {
        let validator = Validator::new(chain(keyword).as_value());
        assert!(validator.is_valid(&nested(json!(true))));
        assert_eq!(validator.errors(&nested(json!(1)))[0].pointer(), "/next".repeat(60) + "/mark");
    }
}

#[test]
fn generated_types_read_a_deep_union_without_doubling() {
    let krate = Downstream::new("deep_unions");
    krate.file("src/any.rs", source("Chain", &chain("anyOf")));
    krate.file("src/one.rs", source("Chain", &chain("oneOf")));
    krate.file("src/right.json", nested(json!(true)).to_string());
    krate.file("src/wrong.json", nested(json!(1)).to_string());
    krate.file(
        "src/main.rs",
        r#"mod any;
mod one;
use agentbind::exact::{Exact, from_str, to_value};
fn read<T: Exact>() {
    let right = include_str!("right.json");
    assert_eq!(to_value(&from_str::<T>(right).unwrap()), from_str::<agentbind::exact::Value>(right).unwrap());
    println!("{}", from_str::<T>(include_str!("wrong.json")).err().unwrap().pointer());
}
fn main() {
    read::<any::Chain>();
    read::<one::Chain>();
}"#,
    );
    assert_eq!(krate.passes("run --quiet").stdout, ("/next".repeat(60) + "/mark\n").repeat(2));
}
