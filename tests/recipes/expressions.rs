//! Filters, logic, functions, `$index` and arrays in names: their types, and the place of each mistake.

use agentbind_build::internal::plan::lower;
use serde_json::{Value, json};

use crate::folder::{Folder, recipe, recipes, step, with};
use crate::missing::fields;

const TOOLS: &str = include_str!("fixtures/labels.tools.yaml");
const RECIPES: &str = include_str!("fixtures/labels.recipes.yaml");

/// The example with the last `old` replaced.
#[track_caller]
fn edited(old: &str, new: &str) -> Folder {
    let (before, after) = RECIPES.rsplit_once(old).expect(old);
    let recipes = format!("{before}{new}{after}");
    Folder::default().text("labels.tools.yaml", TOOLS).text("labels.recipes.yaml", &recipes)
}

const WHEN: &str = "x-when: issues[?!@.labels && @.author != $input.owner]";
const COUNT: &str = "count: length(label[*])";
const LOOKUP: &str = "value(labels[?@.name == classify[$index].kind].id)";
const NAME: &str = "entities[0].name: $input.owner";
const TYPE: &str = "entities[0].type: person";

/// What is replaced, by what, the code and the text that it points at, and words of its message.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, &str, &str)] = &[
    // Filters
    ("@.name ==", "@.nmae ==", "recipe/unknown-field nmae", "did you mean `name`"),
    ("kind].id)", "kind].idd)", "recipe/unknown-field idd", "did you mean `id`"),
    ("@.name ==", "@.name.first ==", "recipe/not-an-object first", "its type is string"),
    ("value(labels[?", "value($item[?", "recipe/not-an-array [?@.name == classify[$index].kind]", "an object with"),
    (LOOKUP, "labels[?@.name == $item.title].id", "recipe/type-mismatch labels[?@.name == $item.title].id", "`value(…)`"),
    (COUNT, "count: issues[?@.labels[?@.name]]", "recipe/not-an-object name", "its type is string"),
    (COUNT, "count: issues[?@.state == \"opne\"]", "recipe/impossible-condition \"opne\"", "did you mean `open`"),
    (COUNT, "count: issues[?\"opne\" != @.state]", "recipe/impossible-condition \"opne\"", "always holds"),
    (COUNT, "count: issues[?@.comments > \"3\"]", "recipe/impossible-condition \"3\"", "remove the quotes"),
    (COUNT, "count: issues[?@.author == $input.ownr]", "recipe/unknown-field ownr", "did you mean `owner`"),
    (COUNT, "count: issues[?@.title == lables[0].name]", "recipe/unknown-step lables", "did you mean `labels`"),
    (COUNT, "count: issues[?@.title == $item.title]", "recipe/unknown-start $item", "`x-for-each`"),
    ("[issues, labels, classify]", "[issues, labels]", "recipe/missing-dependency classify", "add `classify`"),
    ("text: $item.title", "text: '@.title'", "recipe/path-syntax @", "filter"),
    ("text: $item.title", "text: 'value(issues[?@.milstone].milestone)'", "recipe/unknown-field milstone", "did you mean `milestone`"),
    // Conditions
    ("@.name ==", "@.id ==", "recipe/impossible-condition @.id == classify[$index].kind", "`@.id` is integer"),
    ("@.name ==", "$item.state ==", "recipe/impossible-condition $item.state == classify[$index].kind", "one of `open`, `closed`"),
    (COUNT, "count: issues[?@.locked < @.locked]", "recipe/impossible-condition @.locked < @.locked", "have an order"),
    (COUNT, "count: issues[?@.title == labels[*].name]", "recipe/impossible-condition @.title == labels[*].name", "array of string"),
    (WHEN, "x-when: label[0] && (label[1].numbr > 1 || label[2])", "recipe/unknown-field numbr", "did you mean `number`"),
    (WHEN, "x-when: length(label[*]) == \"0\"", "recipe/impossible-condition \"0\"", "remove the quotes"),
    (WHEN, "x-when: length(label[*]) == $input.owner", "recipe/impossible-condition length(label[*]) == $input.owner", "is string"),
    (COUNT, "count: labels[?@.id > 1 && !issues[*].locked]", "recipe/ambiguous-condition issues[*].locked", "`issues[?@.locked]`"),
    (COUNT, "count: labels[?issues[?@.comments > 1].locked]", "recipe/ambiguous-condition issues[?@.comments > 1].locked", "array of booleans"),
    (COUNT, "count: issues[?match(@.comments, \"1+\")]", "recipe/wrong-argument @.comments", "its type is integer"),
    (COUNT, "count: issues[?search(@.labels[*], \"bug\")]", "recipe/wrong-argument @.labels[*]", "array of string"),
    (COUNT, "count: issues[?match(@.title, \"(a\")]", "recipe/path-syntax \"(a\"", "pattern"),
    // Functions
    (COUNT, "count: length(label[0].number)", "recipe/wrong-argument label[0].number", "its type is integer"),
    (COUNT, "count: length(label[0])", "recipe/wrong-argument label[0]", "an object with"),
    (COUNT, "count: value(label[0].number)", "recipe/path-syntax label[0].number", "wildcard or a filter"),
    (COUNT, "count: length(issues[0].milestone?)", "recipe/path-syntax ?", "after the `)`"),
    (COUNT, "count: length(labels[*].nam)", "recipe/unknown-field nam", "did you mean `name`"),
    ("label[*].number, ", "label[*], ", "recipe/wrong-argument label[*]", "array of object"),
    ("label[*].number, ", "label[0].number, ", "recipe/wrong-argument label[0].number", "its type is integer"),
    ("kind].id)", "kind].name)", "recipe/type-mismatch value(labels[?@.name == classify[$index].kind].name)", "takes integer, and gets string"),
    ("text: $item.title", "text: 'length($item.title)'", "recipe/type-mismatch length($item.title)", "takes string, and gets integer"),
    ("number: $item.number", "number: join($item.labels, \"\")", "recipe/type-mismatch join($item.labels, \"\")", "takes integer, and gets string"),
    ("{length(label[*])}", "{value(label[*])}", "recipe/not-text value(label[*])", "an object with"),
    ("{length(label[*])}", "{label[?@.number > 1].number}", "recipe/not-text label[?@.number > 1].number", "`join`"),
    (WHEN, "x-for-each: length(label[*])", "recipe/not-an-array length(label[*])", "its type is integer"),
    // `$index`
    (COUNT, "count: classify[$index].kind", "recipe/bad-index [$index]", "`x-for-each`"),
    ("{length(label[*])}", "{label[$index].number}", "recipe/bad-index [$index]", "`x-for-each`"),
    ("&& @.author != $input.owner]\n        input_map:\n", "]\n        input_map:\n", "recipe/bad-index [$index]", "fans out over something else"),
    ("classify[$index].kind", "labels[$index].name", "recipe/bad-index [$index]", "`labels` does not fan out"),
    ("classify[$index].kind", "$item.labels[$index]", "recipe/path-syntax [$index]", "right after a step"),
    ("classify[$index].kind", "classify[$index].knid", "recipe/unknown-field knid", "did you mean `kind`"),
    ("!@.labels && @.author != $input.owner]\n        input_map: {", "!@.lables]\n        input_map: {", "recipe/unknown-field lables", "did you mean `labels`"),
    ("x-tolerate: [refused]", "x-until: classify[$index].kind", "recipe/bad-index [$index]", "no `$index` here"),
    // Arrays in names
    (NAME, "entities[3].name: $input.owner", "recipe/unknown-parameter [3]", "what its schema allows"),
    (TYPE, "entities[0].type: a\n          entities[0].notes[99999999999]: b", "recipe/array-gap [99999999999]", "nothing sets"),
    ("labels[0]:", "labels[1]:", "recipe/array-gap [1]", "nothing sets `labels[0]`"),
    (TYPE, "entities[0].type: a\n          entities[2]: { name: b, type: c }", "recipe/array-gap [2]", "nothing sets `entities[1]`"),
    (NAME, "entities[0].name: $input.owner\n          entities[0].notes[0]: $input.owner?\n          entities[0].notes[1]: $input.owner", "recipe/array-gap ?", "would leave a gap"),
    (TYPE, "entities[0].notes: []", "recipe/incomplete-parameter entities[0].name", "`entities[0].type`"),
    (TYPE, "entities[0].type: a\n          entities[1].name: b", "recipe/incomplete-parameter entities[1].name", "`entities[1]` also needs `type`"),
    (NAME, "entities[0].nmae: $input.owner", "recipe/unknown-parameter nmae", "did you mean `name`"),
    (NAME, "entites[0].name: $input.owner", "recipe/unknown-parameter entites", "did you mean `entities`"),
    (NAME, "entities[0].name[0]: $input.owner", "recipe/unknown-parameter [0]", "its type is string"),
    (NAME, "entities[-1].name: $input.owner", "recipe/unknown-parameter [-1]", "count from 0"),
    (NAME, "entities[0].name: $input.owner?", "recipe/required-parameter ?", "is required"),
    (TYPE, "entities[0].type: 7", "recipe/refused-value 7", "put it in quotes"),
    (TYPE, "entities[0]: { name: a, type: b }", "recipe/set-twice entities[0].name", "is set whole"),
];

#[test]
fn each_planted_mistake_is_one_diagnostic_at_its_place() {
    assert_eq!(edited("", "").rendered(), "");
    let mut wrong = Vec::new();
    for (old, new, problem, words) in MISTAKES {
        let folder = edited(old, new);
        if folder.problems() != [*problem] || !folder.rendered().contains(words) {
            let found = folder.rendered();
            wrong.push(format!("`{new}` should give `{problem}` and say {words}:\n{found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The reads of the example, and a step `last` with these keys in a recipe with those.
fn sample(keys: Value, of_recipe: Value) -> Folder {
    let classify = json!({
        "depends_on": ["issues"], "x-for-each": "issues[*]", "input_map": { "text": "$item.title" },
    });
    let parents = json!({ "depends_on": ["issues", "labels", "classify", "lossy", "maybe"] });
    let steps = [
        step("issues", "list_issues", json!({})),
        step("labels", "list_labels", json!({})),
        step("classify", "classify", classify.clone()),
        step("lossy", "classify", with(classify, json!({ "x-tolerate": ["refused"] }))),
        step("maybe", "classify", json!({ "x-tolerate": ["refused"] })),
        step("last", "open_issue", with(parents, keys)),
    ];
    let recipe = with(recipe("sample", steps), of_recipe);
    Folder::default().text("labels.tools.yaml", TOOLS).json("x.recipes.json", recipes([recipe]))
}

fn output_type(expression: &str) -> String {
    let folder = sample(json!({}), json!({ "x-output": { "it": expression } }));
    fields(&folder, "recipes::sample::Output").concat().replace("it: ", "")
}

#[test]
fn an_output_has_the_type_of_its_expression() {
    let cases = [
        ("issues[?@.locked].number", "Vec<i64>"),
        ("issues[?@.locked].milestone", "Vec<Option<String>>"),
        ("issues[?@.locked].milestone?", "Vec<String>"),
        ("labels[?@.color]", "Vec<tools::labels::list_labels::output::Item>"),
        ("labels[?@.name == maybe.kind].id", "Option<Vec<i64>>"),
        ("labels[?@.name == maybe.kind].id ?? []", "Vec<i64>"),
        ("length(issues)", "i64"),
        ("length(lossy[*])", "i64"),
        ("length(issues[0].title)", "Option<i64>"),
        ("length(maybe.reason) ?? 0", "i64"),
        ("length(labels[?@.name == maybe.kind])", "Option<i64>"),
        ("value(issues[?@.locked].labels)", "Option<Vec<String>>"),
        ("value(issues[*].milestone)", "Option<String>"),
        ("value(classify[*].kind)", "Option<tools::labels::classify::output::Kind>"),
        ("value(labels[*].id) ?? length(labels)", "i64"),
        ("join(issues[*].number, \"\")", "Option<String>"),
        ("join(classify[*].kind, \"\") ?? maybe.kind", "Option<String>"),
    ];
    assert_eq!(
        cases.map(|(it, _)| (it, output_type(it))),
        cases.map(|(it, ty)| (it, ty.to_owned()))
    );
}

#[test]
fn a_step_or_an_element_is_an_option_where_what_it_reads_may_have_no_result() {
    let each = |title: &str| json!({ "x-for-each": "issues", "input_map": { "title": title } });
    let when = |condition: &str| with(each("$item.title"), json!({ "x-when": condition }));
    let count = |count: &str| json!({ "input_map": { "count": count } });
    for (keys, expected) in [
        (each("classify[$index].kind"), "Vec<_>"),
        (each("lossy[$index].kind"), "Vec<Option<_>>"),
        (each("lossy[$index].kind ?? \"none\""), "Vec<_>"),
        (each("value(labels[?@.id == lossy[$index]#status].name)"), "Vec<_>"),
        (each("value(labels[?@.name == lossy[$index].kind].name)"), "Vec<Option<_>>"),
        (each("value(labels[?@.name == maybe.kind].name)"), "Option<Vec<_>>"),
        (when("labels[?@.name == $item.title]"), "Vec<Option<_>>"),
        (when("labels && classify[$index].reason"), "Vec<Option<_>>"),
        (when("labels[?@.name == \"bug\"]"), "Option<Vec<_>>"),
        (json!({ "x-for-each": "labels[?@.name == maybe.kind]" }), "Option<Vec<_>>"),
        (json!({ "x-for-each": "classify[?@.reason]" }), "Vec<_>"),
        (json!({ "x-for-each": "lossy[?@.reason]" }), "Option<Vec<_>>"),
        (count("length(classify[*])"), "_"),
        (count("length(lossy[*])"), "Option<_>"),
        (count("length(lossy?[*])"), "_"),
    ] {
        let last = fields(&sample(keys.clone(), json!({})), "recipes::sample::Output").remove(5);
        assert_eq!(last.replace("last::LastOutput", "_"), format!("last: {expected}"), "{keys}");
    }
}

#[test]
fn a_true_test_vouches_for_the_values_that_it_needs() {
    let warns = |keys: Value| {
        let codes = sample(keys.clone(), json!({})).codes();
        assert!(codes.iter().all(|it| it == "recipe/may-be-absent"), "{keys}: {codes:?}");
        !codes.is_empty()
    };
    for (test, vouches) in [
        ("@.milestone", true),
        ("@.locked && @.milestone", true),
        ("@.locked || @.milestone", false),
        ("@.milestone || @.locked", false),
        ("!@.milestone", false),
        ("!(@.locked || !@.milestone)", true),
        ("!(@.locked && !@.milestone)", false),
        ("@.milestone != null", true),
        ("null == @.milestone", false),
        ("!(@.milestone == null)", true),
        ("@.title == @.milestone", true),
        ("match(@.milestone, \"v.*\")", true),
        ("length(@.milestone) > 1", true),
    ] {
        let (filter, when) = (format!("issues[?{test}]"), test.replace('@', "$item"));
        let read = json!({ "input_map": { "body": "$item.milestone" } });
        for keys in [
            with(read.clone(), json!({ "x-for-each": filter })),
            with(read, json!({ "x-for-each": "issues", "x-when": when })),
            json!({ "input_map": { "body": format!("value({filter}.milestone)") } }),
            json!({ "x-when": test.replace('@', "issues[0]"), "input_map": { "body": "issues[0].milestone" } }),
        ] {
            assert_eq!(warns(keys.clone()), !vouches, "{keys}");
        }
    }
    let body = |text: &str| json!({ "x-text": { "body": format!("{{{text}}}") } });
    for (keys, is_warned_of) in [
        (body("join(issues[*].milestone, \"\")"), true),
        (body("join(issues[*].milestone?, \"\")"), false),
        (body("value(issues[*].milestone)?"), true),
        (body("value(issues[*].milestone?)"), false),
        (body("length(issues[0].milestone)"), true),
        (body("length(issues[0].milestone)?"), false),
        (body("length(issues[0].milestone) ?? 0"), false),
        (body("length(issues[?@.milestone == \"v1\"])"), false),
        // That some element has one says nothing of the others.
        (
            with(
                body("join(issues[*].milestone, \"\")"),
                json!({ "x-when": "issues[*].milestone" }),
            ),
            true,
        ),
        (
            with(
                body("issues[0].milestone"),
                json!({ "x-for-each": "labels", "x-when": "$item && issues[0].milestone" }),
            ),
            true,
        ),
    ] {
        assert_eq!(warns(keys.clone()), is_warned_of, "{keys}");
    }
}

#[test]
fn the_override_for_a_filtered_field_names_every_element() {
    let keys =
        json!({ "x-for-each": "issues[?@.locked]", "input_map": { "body": "$item.milestone" } });
    let required = r#"tools: { "list_issues": { required: ["[*].milestone"] } }"#;
    let folder = sample(keys, json!({}));
    assert!(folder.rendered().contains(required), "{}", folder.rendered());
    let folder = folder.text("labels.overrides.yaml", required);
    assert_eq!(folder.rendered(), "");
    let filtered = sample(json!({}), json!({}))
        .text("labels.overrides.yaml", &required.replace('*', "?@.locked"));
    assert_eq!(filtered.problems(), ["catalog/invalid [?@.locked]"]);
}

#[test]
fn each_path_of_a_test_has_its_schema_in_the_plan() {
    let project = edited("", "").valid().project;
    let plan = lower(&project.recipes[0]).plan;
    let label = &plan.steps[3];
    let expressions = label.each.iter().chain(label.setters[1].expressions());
    let paths = expressions.flat_map(|it| it.all_paths()).chain(plan.steps[5].when[0].all_paths());
    let expected =
        paths.filter_map(|it| Some((&*it.text, it.expected.schema.as_ref()?.as_value().clone())));
    assert_eq!(
        Value::from_iter(expected),
        json!({
            "@.labels": { "type": "array" },
            "@.author": { "type": "string" },
            "@.name": { "type": "string" },
            "classify[$index].kind": { "enum": ["bug", "feature"] },
            "issues[?!@.labels && @.author != $input.owner]": { "type": "object" },
        })
    );
}

#[test]
fn names_build_arrays_from_fixed_and_mapped_parts() {
    let more = "entities[1].name: b\n          entities[1].type: c";
    let folder = edited(
        &format!("{NAME}\n        fixed_params:\n          {TYPE}"),
        &format!(
            "{NAME}\n          entities[0].type: $input.owner\n          entities[0].notes[0]: $input.owner?\n        fixed_params:\n          {more}"
        ),
    );
    assert_eq!(folder.rendered(), "");
    let project = folder.valid().project;
    let step = lower(&project.recipes[0]).plan.steps.remove(4);
    assert_eq!(
        Value::from(step.fixed),
        json!({ "entities": [null, { "name": "b", "type": "c" }] })
    );
    let keys = Value::from_iter(step.setters.iter().map(|it| json!([it.nested, it.optional])));
    assert_eq!(
        keys,
        json!([
            [["entities", 0, "name"], false],
            [["entities", 0, "type"], false],
            [["entities", 0, "notes", 0], true],
        ])
    );
}

#[test]
fn a_name_that_the_schema_lists_whole_builds_nothing() {
    let tools = TOOLS.replace(
        "        labels: { type: array, items: { type: integer } }\n",
        "        labels: { type: array }\n        labels[0]: { type: integer }\n",
    );
    let project = edited("", "").text("labels.tools.yaml", &tools).valid().project;
    assert_eq!(lower(&project.recipes[0]).plan.steps[3].setters[1].name(), "labels[0]");
}

#[test]
fn an_array_needs_as_many_elements_as_its_schema_says() {
    let folder =
        edited("", "").text("labels.tools.yaml", &TOOLS.replace("maxItems: 3", "minItems: 2"));
    assert_eq!(folder.problems(), ["recipe/incomplete-parameter entities[0].name"]);
    assert!(folder.rendered().contains("set `entities[1]` too"));
}

#[test]
fn a_filter_may_be_long_or_as_deep_as_the_limit() {
    let long = format!("issues[?{}].milestone", ["@.milestone"; 5000].join(" && "));
    assert_eq!(output_type(&long), "Vec<Option<String>>");
    let deep = |depth| format!("length({}@.locked{})", "issues[?".repeat(depth), "]".repeat(depth));
    assert_eq!(output_type(&deep(32)), "i64");
    let folder = sample(json!({}), json!({ "x-output": { "it": deep(33) } }));
    assert_eq!(folder.problems(), ["recipe/path-syntax ["]);
}

#[test]
fn the_manual_shows_what_the_build_does() {
    const PAGE: &str = include_str!("../../docs/expressions.md");
    let blocks = |language: &str| {
        let blocks = PAGE
            .split(&format!("```{language}\n"))
            .skip(1)
            .map(|it| it.split("```").next().unwrap())
            .collect::<Vec<_>>();
        assert!(!blocks.is_empty());
        blocks
    };
    for block in blocks("yaml") {
        let mut lines = RECIPES.lines();
        block.lines().for_each(|line| assert!(lines.any(|it| it == line), "{line}"));
    }
    assert_eq!(edited("@.name", "@.nmae").rendered().trim(), blocks("text")[0].trim());

    let rows = |heading: &str| {
        let lines = PAGE.split_once(heading).unwrap().1.lines().skip(2);
        let cells = |line: &str| {
            line.split(" | ")
                .map(|it| it.trim_matches(['|', ' ', '`']).replace("\\|", "|"))
                .collect::<Vec<_>>()
        };
        lines.take_while(|it| !it.is_empty()).map(cells).collect::<Vec<_>>()
    };
    let input = json!({ "x-input": { "required": ["owner"], "properties": { "owner": { "type": "string" } } } });
    let conditions: Vec<_> = rows("| Condition |").into_iter().map(|mut it| it.remove(0)).collect();
    assert_eq!(sample(json!({ "x-when": conditions }), input).rendered(), "");
    for row in rows("| Function |") {
        assert_eq!(output_type(&row[0]), row[2]);
    }
}
