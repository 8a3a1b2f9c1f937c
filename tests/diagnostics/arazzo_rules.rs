//! The rules of Arazzo workflows: planted mistakes, loose forms, and what a workflow is lowered to.

use agentbind_build::Diagnostic;
use agentbind_build::internal::load::Files;
use agentbind_build::internal::plan::lower;
use agentbind_build::internal::{Analysis, Options, analyze};
use serde_json::{Value, json};

use crate::folder::rendered;

const API: &str = include_str!("../support/arazzo/store-api.yaml");
const FLOWS: &str = include_str!("../support/arazzo/store.arazzo.yaml");

fn analysis(flows: &str, options: &Options) -> Analysis {
    let mut files = Files::default();
    files.overlay(std::path::Path::new("m/store-api.yaml"), API);
    files.overlay(std::path::Path::new("m/store.arazzo.yaml"), flows);
    analyze(&["m".into()], &files, options)
}

fn edited(right: &str, wrong: &str) -> String {
    assert!(FLOWS.contains(right), "{right}");
    FLOWS.replacen(right, wrong, 1)
}

fn check(flows: &str) -> Vec<Diagnostic> {
    analysis(flows, &Options::default()).diagnostics
}

/// The plan of `buy`, as JSON.
fn plan(flows: &str) -> Value {
    let found = analysis(flows, &Options::default());
    assert!(!found.has_errors(), "{}", rendered(&found.diagnostics));
    let buy = found.project.recipes.iter().find(|it| it.id() == "buy").unwrap();
    serde_json::to_value(lower(buy).plan).unwrap()
}

const PAYLOAD: &str =
    "payload: { item: $steps.find.outputs.id, count: 1, to: { city: $inputs.city } }";
const CREATED: &str = "condition: $statusCode == 201";
const RETRY: &str = "{ name: busy, type: retry, criteria: [{ condition: $statusCode == 503 }] }";
const QUERY: &str = "- { name: q, in: query, value: $inputs.name }";
const FOUND: &str = "id: $response.body#/items/0/id";

#[test]
fn the_document_is_clean() {
    assert_eq!(rendered(&check(FLOWS)), "");
}

/// The right text, the wrong one, the code, and the text at which that is reported.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, &str, &str)] = &[
    ("findItems", "findItem", "unknown-operation", "findItem"),
    ("workflowId: pay\n        par", "workflowId: pey\n        par", "unknown-workflow", "pey"),
    ("name: q,", "name: query,", "unknown-parameter", "query"),
    ("name: q, in: query", "name: q, in: cookie", "unknown-parameter", "q"),
    ("name: q, in: query", "name: q, in: header", "unknown-parameter", "q"),
    ("name: order, value", "name: ordre, value", "unknown-parameter", "ordre"),
    ("count: 1", "cuont: 1", "unknown-parameter", "cuont"),
    ("{ city: $", "{ town: $", "unknown-parameter", "town"),
    ("    steps:", "    parameters: [{ name: lang, in: query, value: en }]\n    steps:", "unknown-parameter", "lang"),
    (PAYLOAD, "payload: { item: 1 }\n          replacements: [{ target: /cuont, value: 1 }]", "unknown-parameter", "cuont"),
    (PAYLOAD, r#"payload: '{ "item": 1, "cuont": {$inputs.page} }'"#, "unknown-parameter", "\"cuont\""),
    ("operationId: findItems", "operationId: findItems\n        requestBody: { payload: {} }", "unknown-parameter", "requestBody"),
    ("$inputs.name", "$inputs.nmae", "unknown-input", "nmae"),
    ("$inputs.name", "'a {$inputs.nmae} b'", "unknown-input", "nmae"),
    ("$steps.find.", "$steps.fnid.", "unknown-step", "fnid"),
    (RETRY, "{ name: a, type: goto, stepId: fnid }", "unknown-step", "fnid"),
    ("operationId: placeOrder", "operationId: placeOrder\n        dependsOn: [fnid]", "unknown-step", "fnid"),
    ("find.outputs.id", "find.outputs.key", "unknown-output", "key"),
    ("$outputs.receipt", "$outputs.reciept", "unknown-output", "reciept"),
    ("parameters.page", "parameters.pgae", "unknown-component", "pgae"),
    ("parameters.page", "failureActions.page", "unknown-component", "$components.failureActions.page"),
    ("items/0/id", "items/0/key", "unknown-field", "key"),
    ("items/0/id", "items/id", "unknown-field", "id"),
    ("find.outputs.id", "find.outputs.id#/a", "unknown-field", "a"),
    // Each is a field of the response for another status.
    ("body#/number", "body#/ticket", "unknown-field", "ticket"),
    ("== 201", "== 202", "unknown-field", "number"),
    (CREATED, "condition: $statusCode == 201 && $response.body#/reason == 'a'", "unknown-field", "reason"),
    ("== 503", "== 409 && $response.body#/number == 1", "unknown-field", "number"),
    (CREATED, "{ context: $response.body, condition: $.nubmer, type: jsonpath }", "unknown-field", "nubmer"),
    (CREATED, "{ context: $response.body#/nubmer, condition: a, type: regex }", "unknown-field", "nubmer"),
    (FOUND, "id: { context: $response.body, selector: '$.items[?@.nmae == 1].id', type: jsonpath }", "unknown-field", "nmae"),
    ("count: 1", "count: $inputs.name", "type-mismatch", "$inputs.name"),
    ("count: 1", "count: 'a{$inputs.page}'", "type-mismatch", "'a{$inputs.page}'"),
    ("count: 1", "count: [1]", "type-mismatch", "[1]"),
    ("$inputs.name", "$inputs", "type-mismatch", "$inputs"),
    (PAYLOAD, "payload: $inputs.name", "type-mismatch", "$inputs.name"),
    (PAYLOAD, "payload: $inputs", "type-mismatch", "$inputs"),
    ("value: $steps.order.outputs.number", "value: $inputs.name", "type-mismatch", "$inputs.name"),
    ("count: 1", "count: 0", "refused-value", "0"),
    ("count: 1", "count: 123456789012345678901", "refused-value", "123456789012345678901"),
    ("parameters.page }", "parameters.page, value: two }", "refused-value", "two"),
    ("application/json", "text/xml", "content-type", "text/xml"),
    (QUERY, "- { name: tags, in: query, value: a }", "missing-parameter", "findItems"),
    ("item: $steps.find.outputs.id, ", "", "missing-parameter", "placeOrder"),
    ("{ city: $inputs.city }", "{}", "missing-parameter", "to"),
    ("[{ name: order, value: $steps.order.outputs.number }]", "[]", "missing-parameter", "pay"),
    ("    steps:", "    dependsOn: [pay]\n    steps:", "missing-parameter", "pay"),
    ("$inputs.name", "$steps.order.outputs.number", "not-run", "$steps.order.outputs.number"),
    ("$inputs.name", "$response.body", "not-run", "$response.body"),
    ("$inputs.name", "$workflows.login.outputs.token", "not-run", "$workflows.login.outputs.token"),
    (RETRY, "{ name: on, type: goto, stepId: settle }", "not-run", "$steps.order.outputs.number"),
    ("        outputs:", "        onSuccess: [{ name: on, type: goto, stepId: settle, criteria: [{ condition: $inputs.page > 1 }] }]\n        outputs:", "not-run", "$steps.order.outputs.number"),
    ("== 201", "== 201\n          - condition: $statusCode == 202", "impossible-criterion", "$statusCode == 202"),
    ("== 201", "== 2001", "impossible-criterion", "$statusCode == 2001"),
    ("== 201", "== 201 && $response.body#/state == 'lost'", "impossible-criterion", "'lost'"),
    ("== 201", "== 201 && $response.body#/number == true", "impossible-criterion", "true"),
    ("== 201", "== 201 and true", "syntax", "and true"),
    ("== 201", "== 201 && $response.body#/state", "syntax", "$response.body#/state"),
    ("== 201", "== '{$inputs.page}'", "syntax", "'{$inputs.page}'"),
    ("$inputs.name", "$input.name", "syntax", "$input.name"),
    ("$inputs.name", "a $dependencies.b.c", "syntax", "$dependencies.b.c"),
    ("$inputs.name", "inputs.name", "syntax", "inputs.name"),
    ("$inputs.name", "a/$inputs.name/b", "syntax", "$inputs.name/b"),
    ("body#/number", "body#number", "syntax", "number"),
    (CREATED, "{ context: $statusCode, condition: '(', type: regex }", "syntax", "("),
    (CREATED, "{ context: $response.body, condition: '$[', type: jsonpath }", "syntax", "$["),
    (PAYLOAD, r#"payload: '{ "item": 1, }}'"#, "syntax", r#"'{ "item": 1, }}'"#),
    (QUERY, "- { name: q, in: query, value: a }\n          - { name: q, in: query, value: b }", "duplicate", "q"),
    ("stepId: settle", "stepId: find", "duplicate", "find"),
    ("workflowId: login", "workflowId: buy", "duplicate", "buy"),
    ("  - workflowId: pay\n", "  - workflowId: pay\n    dependsOn: [pay]\n", "cycle", "pay"),
    (FOUND, "id: $steps.find.outputs.id", "cycle", "$steps.find.outputs.id"),
    ("operationId: findItems", "operationId: findItems\n        dependsOn: [order]", "cycle", "order"),
    (QUERY, "- { name: q, in: query, value: a }\n          - { name: Authorization, in: header, value: Bearer abc }", "fixed-secret", "Bearer abc"),
    ("$inputs.pin", "open-sesame", "fixed-secret", "open-sesame"),
    (QUERY, "- { name: q, in: query, value: a }\n          - { name: k, in: query, value: abc }", "fixed-secret", "abc"),
];

/// What is not supported, and the text at which it is refused.
#[rustfmt::skip]
const REFUSED: &[(&str, &str, &str)] = &[
    (CREATED, "{ context: $response.body, condition: /a, type: xpath }", "xpath"),
    (CREATED, "{ context: $response.body, condition: $.a, type: { type: jsonpath, version: draft-goessner-dispatch-jsonpath-00 } }", "draft-goessner-dispatch-jsonpath-00"),
    (FOUND, "id: { context: $response.body, selector: /a, type: xpath }", "xpath"),
    ("operationId: findItems", "x-operation: { url: /a, method: get }", "x-operation"),
    ("operationId: findItems", "operationId: findItems\n        x-security: []", "x-security"),
    (QUERY, "- { name: Host, in: header, value: a }", "Host"),
    (PAYLOAD, r#"payload: '{ "{$inputs.name}": 1 }'"#, r#"'{ "{$inputs.name}": 1 }'"#),
];

fn places(found: &[Diagnostic]) -> Vec<(&str, &str)> {
    let code = |it: &'_ Diagnostic| it.code().len() - it.code().trim_start_matches("arazzo/").len();
    found.iter().map(|it| (&it.code()[code(it)..], it.details().span.text())).collect()
}

#[test]
fn each_planted_mistake_fails_once_at_its_place() {
    let mut failures = String::new();
    for &(right, wrong, code, place) in MISTAKES {
        let found = check(&edited(right, wrong));
        if places(&found) != [(code, place)] || !found[0].is_error() {
            failures += &format!("{wrong}\n{}", rendered(&found));
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn what_is_not_supported_fails_only_the_workflow_that_is_asked_for() {
    let asked = Options { recipes: vec!["buy".to_owned()], ..Options::default() };
    for &(right, wrong, place) in REFUSED {
        let flows = edited(right, wrong);
        assert_eq!(places(&analysis(&flows, &asked).diagnostics), [("unsupported", place)]);
        let all = analysis(&flows, &Options::default());
        assert_eq!(places(&all.diagnostics), [("left-out", place)]);
        assert_eq!(Vec::from_iter(all.project.recipes.iter().map(|it| it.id())), ["pay", "login"]);
    }
}

#[test]
fn a_loose_form_is_read_as_its_fix() {
    let query =
        |text| format!("{{ context: $response.body, condition: \"{text}\", type: jsonpath }}");
    for (right, loose, regular) in [
        ("body#/items/0/id", "body.items[0].id", "body#/items/0/id"),
        ("find.outputs.id", "find.id", "find.outputs.id"),
        ("$inputs.name", "a $inputs.name", "\"a {$inputs.name}\""),
        ("== 201", "=== 201", "== 201"),
        (
            CREATED,
            "condition: $response.body#/state == open",
            "condition: \"$response.body#/state == 'open'\"",
        ),
        (CREATED, &query("$.number == 1"), &query("$[?$.number == 1]")),
        (CREATED, &query("$[?@.number == 1]"), &query("$[?$.number == 1]")),
    ] {
        // Without its criterion on the status, the step may also have another success.
        let edited = |new| edited(right, new).replace("order.outputs.number", "find.outputs.id");
        let (mut flows, regular) = (edited(loose), edited(regular));
        let without_wording = |flows: &str| {
            let mut plan = plan(flows);
            plan["steps"][1]["flow"]["success"][0]["written"].take();
            plan
        };
        assert_eq!(without_wording(&flows), without_wording(&regular));
        let found = check(&flows);
        assert_eq!(crate::folder::codes(&found), ["arazzo/loose-expression"], "{loose}");
        let (span, fix) = found[0].details().fix.clone().unwrap();
        flows.replace_range(span.range, &fix);
        assert_eq!(flows, regular);
        assert_eq!(rendered(&check(&regular)), "");
    }
}

#[test]
fn a_branch_has_the_statuses_that_its_author_named() {
    let statuses = |criterion: &str| {
        let plan = plan(&edited("{ condition: $statusCode == 503 }", criterion));
        let named = plan["steps"][1]["flow"]["on_failure"][0]["statuses"].clone();
        serde_json::from_value::<Option<Vec<u16>>>(named).unwrap().unwrap_or_default()
    };
    let simple = |text: &str| statuses(&format!("{{ condition: '{text}' }}"));
    assert_eq!(simple("$statusCode == 429 || 503 == $statusCode"), [429, 503]);
    assert_eq!(simple("$statusCode >= 500"), Vec::from_iter(500..600));
    assert_eq!(
        statuses("{ context: $statusCode, condition: '^50[23]$', type: regex }"),
        [502, 503]
    );
    for vague in [
        "$statusCode >= 400",
        "$statusCode != 201",
        "!($statusCode == 201)",
        "$statusCode < 300",
        "$inputs.page == 503",
    ] {
        assert_eq!(simple(vague), [0_u16; 0], "{vague}");
    }
}

#[test]
fn a_step_inherits_actions_and_overrides_them_by_name() {
    let actions = "    failureActions: [{ name: busy, type: end }, { name: last, type: retry, retryLimit: 3, retryAfter: 0.5 }]\n    steps:";
    let plan = plan(&edited("    steps:", actions));
    let ways = |step: usize| {
        Vec::from_iter(
            plan["steps"][step]["flow"]["on_failure"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["then"].clone()),
        )
    };
    let retry = |after_ms, limit| json!({ "retry": { "after_ms": after_ms, "limit": limit, "first": null } });
    assert_eq!(ways(0), [json!("end"), retry(500, 3)]);
    assert_eq!(ways(1), [retry(0, 1), retry(500, 3)]);
}

#[test]
fn an_inherited_criterion_must_suit_some_step() {
    let with = |field: &str| {
        let criteria = format!("[{{ condition: $response.body#/{field} == 'a' }}]");
        let actions = format!(
            "  - workflowId: two\n    failureActions: [{{ name: a, type: end, criteria: {criteria} }}]\n    steps:\n      - {{ stepId: a, operationId: findItems, parameters: [{{ name: q, in: query, value: a }}] }}\n      - {{ stepId: b, operationId: placeOrder, requestBody: {{ payload: {{ item: 1 }} }} }}\ncomponents:"
        );
        check(&edited("components:", &actions))
    };
    assert_eq!(places(&with("reason")), []);
    assert_eq!(places(&with("raeson")), [("unknown-field", "raeson")]);
}

#[test]
fn depends_on_orders_steps_as_do_the_outputs_that_they_read() {
    let flows =
        edited("operationId: findItems", "operationId: findItems\n        dependsOn: [1st]");
    let first = "      - { stepId: 1st, operationId: findItems, parameters: [{ name: q, in: query, value: a }] }\n    outputs:\n      receipt: $steps.settle";
    let plan = plan(&flows.replacen("    outputs:\n      receipt: $steps.settle", first, 1));
    assert_eq!((&plan["start"], &plan["steps"][3]["id"]), (&json!(3), &json!("1st")));
    assert_eq!(
        Vec::from_iter((0..4).map(|it| plan["steps"][it]["flow"]["next"].as_u64())),
        [Some(1), Some(2), None, Some(0)]
    );
}

#[test]
fn an_output_is_optional_only_if_its_step_may_not_succeed() {
    let may_be_null = |flows: &str| {
        let found = analysis(flows, &Options::default());
        let schema =
            agentbind_build::internal::plan::schemas::output(&lower(&found.project.recipes[0]));
        schema.validator().is_valid(&json!({ "receipt": null }))
    };
    assert!(!may_be_null(FLOWS));
    let end = "        onSuccess: [{ name: a, type: end, criteria: [{ condition: $inputs.page > 1 }] }]\n        outputs:";
    assert!(may_be_null(&edited("        outputs:", end)));
}

#[test]
fn a_step_that_no_route_reaches_has_a_warning() {
    let found = check(&edited(
        "        onFailure:",
        "        onSuccess: [{ name: a, type: end, criteria: [{ condition: $statusCode == 201 }] }]\n        onFailure:",
    ));
    assert_eq!(places(&found), [("unreachable", "settle")]);
}

#[test]
fn no_damage_to_a_string_makes_the_check_panic() {
    let pieces = [
        "",
        "$",
        "{$",
        "{$inputs.name}",
        "é",
        "#",
        "#/~",
        ".",
        "[",
        "[0]",
        "'",
        "\"",
        "\\",
        "(",
        "!",
        "$[?@",
        " ",
        "$.",
        "{",
        "%",
    ];
    let queries = edited(
        CREATED,
        "{ context: $response.body, condition: '$.a[?@.b == $.c][0]', type: jsonpath }",
    );
    let document = crate::folder::parse("a.yaml", &queries).unwrap().value().clone();
    let step = "/workflows/0/steps/1";
    for place in [
        "requestBody/payload",
        "requestBody/payload/item",
        "successCriteria/0/condition",
        "successCriteria/0/context",
        "onFailure/0/criteria/0/condition",
        "stepId",
    ] {
        let pointer = format!("{step}/{place}");
        let text =
            document.pointer(&pointer).unwrap().as_str().unwrap_or("{\"item\": {$inputs.page}}");
        for (piece, cut) in
            pieces.iter().flat_map(|it| [0, text.len() / 2, text.len()].map(|cut| (it, cut)))
        {
            let mut damaged = document.clone();
            *damaged.pointer_mut(&pointer).unwrap() = format!("{}{piece}", &text[..cut]).into();
            let found = analysis(&damaged.to_string(), &Options::default());
            rendered(&found.diagnostics);
            let sound = found.project.recipes.iter().filter(|it| it.is_sound).map(lower).count();
            assert!(
                sound == found.project.recipes.len() || found.has_errors(),
                "{piece} at {place}"
            );
        }
    }
}
