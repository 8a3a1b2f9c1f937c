//! `diff` on a catalog whose tools share their types.

use super::kinds;
use crate::sandbox::Sandbox;

const ZOO: &str = include_str!("../../../../../tests/recipes/fixtures/zoo.openapi.yaml");

fn edited(from: &str, to: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for side in ["old", "new"] {
        sandbox.file(&format!("{side}/zoo.openapi.yaml"), ZOO);
    }
    sandbox.edit("new/zoo.openapi.yaml", from, to);
    sandbox
}

#[test]
fn a_named_schema_is_reported_once_for_each_form() {
    let mut report = String::new();
    for (from, to, expected) in [
        // It parts the two forms, which were one type.
        ("badge: {", "rank: { enum: [a, b] }\n        badge: {", "compatible compatible"),
        ("required: [name, badge]", "required: [badge, name]", ""),
        ("required: [keeper]", "required: [keeper, added]", "compatible"),
        ("required: [name, diet]", "required: [name, diet, born]", "breaking compatible"),
        ("maxLength: 8", "maxLength: 4", "breaking compatible"),
        ("format: uint64", "format: int64", "breaking breaking"),
        ("required: [animals]", "required: [animals, added]", "breaking"),
        ("operationId: pens/fill", "operationId: pens/stock", "breaking compatible"),
    ] {
        let finished = edited(from, to).run("diff old new");
        report += &finished.stdout;
        assert_eq!(kinds(finished), expected, "{to}\n{report}");
    }
    insta::assert_snapshot!(report);
}

#[test]
fn settings_that_change_types_break_callers() {
    for settings in ["formats: { date: jiff }", "tools: { zoo: [pens/*] }"] {
        let sandbox = edited("", "");
        assert_eq!(
            kinds(sandbox.file("new/agentbind.yaml", settings).run("diff old new")),
            "breaking"
        );
    }
}

#[test]
fn a_kind_of_change_can_be_accepted() {
    let sandbox = edited("format: uint64", "format: int64");
    let accepted =
        sandbox.run("diff old new --accept breaking").exits(0).says("2 of which can break");
    assert!(accepted.stdout.starts_with("breaking"));
    sandbox.run("diff old new --accept cost").exits(1);
    sandbox.run("diff old new --accept cost --deny cost").exits(2);
}

#[test]
fn a_new_parameter_that_takes_the_name_of_an_argument_breaks_callers() {
    let document = |parameters: &str| {
        let get = format!("{{ operationId: a, parameters: [{parameters}] }}");
        format!("openapi: 3.1.0\npaths: {{ /a: {{ get: {get} }} }}")
    };
    let (header, query) = ("{ name: v, in: header }", "{ name: v, in: query }");
    let sandbox = edited("", "");
    sandbox.file("old/x.openapi.yaml", document(header));
    sandbox.file("new/x.openapi.yaml", document(&format!("{query}, {header}")));
    let report = sandbox.run("diff old new").exits(1).stdout;
    assert!(
        report.contains("`v` is now another parameter, and what it was is `header_v`"),
        "{report}"
    );
}

#[test]
fn a_change_to_where_a_credential_goes_is_one_of_permissions() {
    let document = "openapi: 3.1.0
servers: [{ url: 'https://a.example' }]
paths: { /a: { get: { operationId: a, security: [{ login: [read] }] } } }
components: { securitySchemes: {
  key: { type: apiKey, in: header, name: k },
  login: { type: oauth2, flows: { clientCredentials: { tokenUrl: 'https://login.example' } } } } }";
    let sandbox = edited("", "");
    sandbox.file("old/x.openapi.yaml", document);
    for (from, to, report) in [
        ("a.example", "b.example", "is now `https://b.example`"),
        ("login.example", "b.example", "is now `a token from https://b.example`"),
        ("in: header", "in: query", "`key` was `the header k` and is now `k in the query`"),
        ("[read]", "[admin]", "`security` was `login (read)` and is now `login (admin)`"),
    ] {
        sandbox.file("new/x.openapi.yaml", document.replace(from, to));
        let finished = sandbox.run("diff old new --deny permissions").exits(1).says("1 of 1");
        assert!(finished.stdout.contains(report), "{}", finished.stdout);
    }
}
