//! Values that may be missing: the warning, the override `required`, `?`, `??` and slices.

use serde_json::{Value, json};
use syn::Item;

use crate::folder::{Folder, recipe, recipes, step, with};

const TOOLS: &str = "
tools:
  - name: find
    annotations: { readOnlyHint: true }
    inputSchema: { type: object, properties: { page: { type: integer, minimum: 1 } } }
    outputSchema:
      type: object
      required: [id, rows, note]
      properties:
        id: &text { type: string }
        team: *text
        note: { type: [string, 'null'] }
        boss: { type: object, properties: { name: *text } }
        rows:
          type: array
          items: { type: object, required: [id], properties: { id: *text, tag: *text } }
  - name: other
    annotations: { readOnlyHint: true }
    inputSchema: { type: object }
    outputSchema: { type: object, properties: { team: *text } }
  - name: send
    inputSchema:
      type: object
      required: [to, ids]
      properties:
        to: *text
        ids: { type: array, items: *text }
        cc: *text
        count: { type: integer, minimum: 1 }
        state: { enum: [open, closed] }
        due: { type: string, format: date }
        clear: { type: [string, 'null'] }
";

/// A recipe in which `a` calls `find`, `b` calls `other`, and `c` calls `send`, with these keys of
/// `a`, of `c` and of the recipe.
fn sample(a: Value, c: Value, keys: Value) -> Folder {
    let c = step("c", "send", with(json!({ "depends_on": ["a", "b"] }), c));
    let steps = [step("a", "find", a), step("b", "other", json!({})), c];
    Folder::default()
        .text("x.tools.yaml", TOOLS)
        .json("x.recipes.json", recipes([with(recipe("sample", steps), keys)]))
}

fn sending(keys: Value) -> Folder {
    sample(json!({}), keys, json!({}))
}

fn mapping(parameter: &str, path: &str) -> Folder {
    sending(json!({ "input_map": { parameter: path } }))
}

fn requiring(folder: Folder, fields: &str) -> Folder {
    folder.text("x.overrides.yaml", &format!("tools: {{ find: {{ required: [{fields}] }} }}"))
}

/// The override in the help of each warning.
fn suggestions(folder: &Folder) -> Vec<String> {
    let all = folder.analysis().diagnostics;
    let helps = all.iter().map(|it| it.details().help.clone().unwrap_or_default());
    helps.filter_map(|it| Some(it.split_once("write `")?.1.split_once('`')?.0.to_owned())).collect()
}

/// Each field of the generated struct at `path`, as `name: Type`.
#[track_caller]
pub fn fields(folder: &Folder, path: &str) -> Vec<String> {
    let (modules, name) = path.rsplit_once("::").unwrap();
    let mut items = syn::parse_file(&folder.bindings()).unwrap().items;
    for module in modules.split("::") {
        let inner = items.into_iter().find_map(|item| match item {
            Item::Mod(it) if it.ident == module => it.content,
            _ => None,
        });
        items = inner.expect(module).1;
    }
    let found = items.into_iter().find_map(|item| match item {
        Item::Struct(it) if it.ident == name => Some(it.fields),
        _ => None,
    });
    let spell = |syn::Field { ident, ty, .. }| {
        format!("{}: {}", ident.unwrap(), quote::quote!(#ty).to_string().replace(' ', ""))
    };
    found.expect(name).into_iter().map(spell).collect()
}

#[test]
fn one_warning_for_a_tool_has_the_override_that_ends_it() {
    let each = |path, to| json!({ "x-for-each": path, "input_map": { "to": to } });
    let all = json!({ "to": "a.team", "cc": "a.boss.name", "ids": "a.rows[*].tag" });
    let cases = [
        (json!({ "input_map": { "cc": "a.team" } }), r#""team""#),
        (json!({ "input_map": { "to": "a.note" } }), r#""note""#),
        (json!({ "input_map": { "to": "a.team", "cc": "a.team" } }), r#""team""#),
        (json!({ "input_map": { "to": "a.rows[-1].tag" } }), r#""rows[*].tag""#),
        (json!({ "input_map": { "ids": "a.rows[:3].tag" } }), r#""rows[*].tag""#),
        (json!({ "input_map": all }), r#""team", "boss", "boss.name", "rows[*].tag""#),
        (json!({ "x-text": { "to": "{a.team} {a.note}" } }), r#""team", "note""#),
        (each("a.rows", "$item.tag"), r#""rows[*].tag""#),
        (each("a.rows[*].tag", "$item"), r#""rows[*].tag""#),
    ];
    for (keys, fields) in cases {
        let folder = sending(keys.clone());
        let expected = format!(r#"tools: {{ "find": {{ required: [{fields}] }} }}"#);
        assert_eq!(folder.codes(), ["recipe/may-be-absent"], "{keys}");
        assert_eq!(suggestions(&folder), [&*expected], "{keys}");
        assert_eq!(folder.text("x.overrides.yaml", &expected).rendered(), "", "{keys}");
    }
}

#[test]
fn each_tool_has_its_own_warning() {
    let folder = sending(json!({ "input_map": { "to": "a.team", "cc": "b.team" } }));
    let [find, other] = &suggestions(&folder)[..] else { panic!("{}", folder.rendered()) };
    let folder = folder.text("x.overrides.yaml", find);
    assert_eq!(suggestions(&folder), [r#"tools: { "other": { required: ["team"] } }"#]);
    assert_eq!(folder.text("more.overrides.yaml", other).rendered(), "");
}

#[test]
fn the_override_for_a_paged_step_names_the_field_of_one_page() {
    let c = json!({ "input_map": { "ids": "a[*].rows[*].tag" } });
    let folder = sample(json!({ "x-pages": 3 }), c, json!({}))
        .text("pages.overrides.yaml", "tools: { find: { pages: { number: page, items: rows } } }");
    assert_eq!(suggestions(&folder), [r#"tools: { "find": { required: ["rows[*].tag"] } }"#]);
    assert_eq!(requiring(folder, "'rows[*].tag'").rendered(), "");
}

#[test]
fn a_path_that_says_what_happens_instead_gets_no_warning() {
    for (parameter, path) in [
        ("cc", "a.team?"),
        ("cc", "a.boss.name?"),
        ("ids", "a.rows[*].tag?"),
        ("to", "a.team ?? a.id"),
        ("to", "a.team ?? b.team ?? \"none\""),
        ("clear", "a.note"),
        ("clear", "a.team ?? null"),
    ] {
        assert_eq!(mapping(parameter, path).rendered(), "", "{path}");
    }
    for (parameter, path, field) in [
        ("cc", "a?.team", "team"),
        ("to", "a.team ?? a.note", "note"),
        ("ids", "a.rows[*].tag ?? [\"none\"]", "tag"),
    ] {
        let expected = format!("recipe/may-be-absent {field}");
        assert_eq!(mapping(parameter, path).problems(), [expected], "{path}");
    }
}

#[test]
fn a_required_field_is_no_option_in_the_result() {
    let team = |folder: &Folder| fields(folder, "tools::x::find::Output")[1].clone();
    assert_eq!(team(&sending(json!({}))), "team: Option<String>");
    assert_eq!(team(&requiring(sending(json!({})), "team")), "team: String");
}

#[test]
fn required_names_a_field_of_the_result() {
    for (field, problem) in [
        ("taem", "catalog/unknown-field taem"),
        ("'rows[*].tga'", "catalog/unknown-field tga"),
        ("'rows[*]'", "catalog/invalid 'rows[*]'"),
    ] {
        assert_eq!(requiring(sending(json!({})), field).problems(), [problem]);
    }
}

#[test]
fn a_question_mark_cannot_leave_out_a_required_parameter() {
    for (key, parameter, path) in [
        ("input_map", "to", "a.id?"),
        ("input_map", "to", "a?.id"),
        ("input_map", "to", "a.team ?? a.id?"),
        ("input_map", "ids", "a?.rows[*].id"),
        ("x-text", "to", "Dear {a.id?}"),
    ] {
        let folder = sending(json!({ key: { parameter: path } }));
        assert_eq!(folder.problems(), ["recipe/required-parameter ?"], "{path}");
        assert!(folder.analysis().has_errors());
    }
    assert_eq!(mapping("to", "a?.team ?? \"none\"").rendered(), "");
}

#[test]
fn a_fallback_must_be_a_value_that_the_parameter_takes() {
    for (parameter, path, problem) in [
        ("to", "a.team ?? 7", "recipe/refused-value 7"),
        ("to", "a.team ?? null", "recipe/refused-value null"),
        ("ids", "a.rows[*].id ?? [1]", "recipe/refused-value [1]"),
        ("state", r#"a.team ?? "shut""#, r#"recipe/refused-value \"shut\""#),
        ("due", r#"a.team ?? "1/2/2026""#, r#"recipe/refused-value \"1/2/2026\""#),
    ] {
        assert_eq!(mapping(parameter, path).problems(), [problem], "{path}");
    }
    for (text, problem) in [
        ("{a.team ?? null}", "recipe/not-text null"),
        ("{a.team ?? 1.10}", "recipe/unsendable-value 1.10"),
    ] {
        assert_eq!(sending(json!({ "x-text": { "to": text } })).problems(), [problem]);
    }
}

#[test]
fn an_output_is_an_option_where_it_may_find_nothing() {
    let (plain, skipped) = (json!({}), json!({ "depends_on": ["b"], "x-when": "b.team" }));
    let cases = [
        (&plain, "a.id", "String"),
        (&plain, "a.team", "Option<String>"),
        (&plain, "a.team?", "Option<String>"),
        (&plain, "a.team ?? a.id", "String"),
        (&plain, "a.team ?? b.team", "Option<String>"),
        (&plain, "a.team ?? \"none\"", "String"),
        (&plain, "a.note ?? \"none\"", "String"),
        (&plain, "a.team ?? null", "Option<String>"),
        (&plain, "a.rows[*].tag", "Vec<Option<String>>"),
        (&plain, "a.rows[*].tag?", "Vec<String>"),
        (&plain, "a.rows[:2].id", "Vec<String>"),
        (&plain, "a.rows[-2:].tag", "Vec<Option<String>>"),
        (&plain, "a.rows[-1].id", "Option<String>"),
        (&plain, "a.rows[-1].id ?? \"none\"", "String"),
        (&skipped, "a.id", "Option<String>"),
        (&skipped, "a.id ?? \"none\"", "String"),
        (&skipped, "a?.id ?? \"none\"", "String"),
        (&skipped, "a.rows[:2].id", "Option<Vec<String>>"),
    ];
    let typed = |(a, path, _): &(&Value, &str, &str)| {
        let folder = sample(Value::clone(a), json!({}), json!({ "x-output": { "it": path } }));
        format!("{path} is {}", fields(&folder, "recipes::sample::Output").concat())
    };
    let expected = cases.map(|(_, path, ty)| format!("{path} is it: {ty}"));
    assert_eq!(Vec::from_iter(cases.iter().map(typed)), expected);
}

#[test]
fn a_slice_bounds_the_calls_of_a_fan_out() {
    for (path, max_items, most) in [
        ("a.rows[:10]", None, Some(10)),
        ("a.rows[2:5].id", None, Some(3)),
        ("a.rows[-3:]", None, Some(3)),
        ("a.rows[-5:-1]", None, Some(4)),
        ("a.rows[:10]", Some(4), Some(4)),
        ("a.rows[:10]", Some(40), Some(10)),
        ("a.rows[2:]", None, None),
        ("a.rows[:-1]", None, None),
        ("a.rows[:2] ?? a.rows[:5]", None, Some(5)),
        ("a.rows[:2] ?? a.rows[*]", None, None),
    ] {
        let keys =
            json!({ "x-for-each": path, "max_items": max_items, "external_call": "byo_key" });
        let folder = sending(keys);
        let bindings = folder.bindings();
        for (name, most) in [("MAX_CALLS", most.map(|it| it + 2)), ("MAX_PAID_CALLS", most)] {
            let line = bindings.lines().find(|it| it.contains(&format!("const {name}:"))).unwrap();
            assert!(line.ends_with(&format!("= {most:?};")), "{path}: {line}");
        }
        assert_eq!(folder.codes(), most.map_or(&["recipe/unbounded-cost"][..], |_| &[]), "{path}");
    }
}

#[test]
fn the_overrides_in_the_manual_fit_the_tracker() {
    const API: &str = include_str!("../../generated/manifests/tracker/tracker.openapi.yaml");
    const RECIPES: &str = include_str!("../../generated/manifests/tracker/tracker.recipes.yaml");
    let only_block = |page: &'static str| {
        let blocks = page.split("```yaml\n").skip(1).map(|it| it.split("```").next().unwrap());
        let [block] = blocks.collect::<Vec<_>>()[..] else { panic!("each block needs a test") };
        block
    };
    let folder = Folder::default()
        .text("tracker.openapi.yaml", API)
        .text("tracker.recipes.yaml", RECIPES)
        .text("pages.overrides.yaml", only_block(include_str!("../../docs/paging.md")));
    assert_eq!(folder.rendered(), "");
    assert!(folder.bindings().contains("MAX_CALLS: Option<u64> = Some(74);"));

    let reading = RECIPES.replace("$input.repo, number", "$item.milestone, number");
    let folder = folder.text("tracker.recipes.yaml", &reading);
    assert_eq!(folder.problems(), ["recipe/may-be-absent milestone"]);
    let required = only_block(include_str!("../../docs/missing-values.md"));
    assert_eq!(folder.text("tracker.overrides.yaml", required).rendered(), "");
}
