//! The keys that agentbind adds to recipes: each mistake is found at its place.

use std::fs;

use crate::downstream::checkout;
use crate::folder::Folder;

/// The demo's tracker, with the first `old` in one of its files replaced.
#[track_caller]
fn edited(old: &str, new: &str) -> Folder {
    let mut is_edited = old.is_empty();
    let folder =
        ["recipes", "overrides", "openapi"].iter().fold(Folder::default(), |folder, kind| {
            let name = format!("tracker.{kind}.yaml");
            let text =
                fs::read_to_string(checkout().join("generated/manifests/tracker").join(&name))
                    .unwrap();
            let is_here = !is_edited && text.contains(old);
            is_edited |= is_here;
            folder.text(&name, &if is_here { text.replacen(old, new, 1) } else { text })
        });
    assert!(is_edited, "no file has `{old}`");
    folder
}

/// What is replaced, by what, the code and the text that it points at, and words of its message.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, &str, &str)] = &[
    ("repo: $input.repo }", "repo: $input.rep }", "recipe/unknown-field rep", "did you mean `repo`"),
    ("repo: $input.repo }", "repo: $inputs.repo }", "recipe/path-syntax $inputs", "`$input` or `$item`"),
    ("repo: $input.repo }", "repo: input.repo }", "recipe/unknown-step input", "did you mean `$input`"),
    ("number: $item.number", "number: $input.repo", "recipe/type-mismatch $input.repo", "takes integer, and gets string"),
    ("repo: $input.repo }", "repo: $input.token }", "recipe/optional-input token", "this recipe writes"),
    ("repo: { type: string }\n", "repo: { type: string }\n        list: {}\n", "recipe/duplicate-id list", "used twice"),
    ("repo: { type: string }\n", "repo: { type: string }\n        tag: {}\n", "recipe/unused-input tag", "`$input.tag`"),
    ("repo: { type: string }\n", "repo: { type: text }\n", "types/invalid-schema text", "not a type"),
    ("token: { type: string }", "token: { type: string, default: hunter22 }", "recipe/fixed-secret token", "compiled in"),
    ("default: next", "default: 7", "recipe/bad-input 7", "does not fit"),
    ("      type: object\n      required: [repo]", "      type: array", "recipe/bad-input x-input", "an object"),
    ("url: wait.url", "url: wait.uri", "recipe/unknown-field uri", "did you mean `url`"),
    ("url: wait.url", "url: wiat.url", "recipe/unknown-step wiat", "did you mean `wait`"),
    ("url: wait.url", "url: $item.url", "recipe/unknown-start $item", "`x-for-each`"),
    ("url: wait.url", "url: wait.url\n      Url: wait.id", "recipe/name-clash Url", "both become"),
    ("detail#status", "detail#state", "recipe/path-syntax #state", "`#status`"),
    ("detail#status", "wait#headers.ETag", "recipe/unknown-field ETag", "did you mean `etag`"),
    ("detail#status", "wait#content", "recipe/unknown-field #content", "only MCP"),
    ("x-for-each: list[*].items[*]", "x-for-each: list[0].total", "recipe/not-an-array list[0].total", "integer"),
    ("x-for-each: list[*].items[*]", "x-for-each: list.items", "recipe/not-an-object items", "`list[*].items`"),
    ("x-for-each: list[*].items[*]", "x-for-each: [list]", "schema/wrong-type [list]", "string"),
    ("depends_on: [list]", "depends_on: []", "recipe/missing-dependency list", "add `list`"),
    ("$item.number", "$item.numbr", "recipe/unknown-field numbr", "did you mean `number`"),
    ("$item.number", "$item.kind", "recipe/type-mismatch $item.kind", "takes integer"),
    ("\"detail[*].id\"", "detail.id", "recipe/not-an-object id", "`detail[*].id`"),
    ("        max_items: 50\n", "        max_items: 0\n", "recipe/bad-limit 0", "at least 1"),
    ("x-pages: 20", "x-pages: 0", "schema/invalid-value 0", "at least 1"),
    ("pages: { number: page, items: items }", "readOnly: true", "recipe/no-paging x-pages", "`tracker.overrides.yaml`"),
    ("number: page,", "number: pgae,", "catalog/unknown-parameter pgae", "did you mean `page`"),
    ("items: items }", "items: itmes }", "catalog/unknown-field itmes", "did you mean `items`"),
    ("items: items }", "items: total }", "catalog/invalid total", "are an array, and this is integer"),
    ("number: page, items: items", "cursor: page, next: items", "catalog/invalid items", "`page` takes integer"),
    ("number: page, items:", "number: page, item:", "catalog/unknown-key item", "did you mean `items`"),
    ("{ number: page, items: items }", "links", "catalog/invalid links", "or `link`"),
    ("total > 0", "total > \"0\"", "recipe/impossible-condition \"0\"", "remove the quotes"),
    ("total > 0", "total = 0", "recipe/path-syntax =", "`==`"),
    ("total > 0", "total > 0 & list[1]", "recipe/path-syntax &", "`&&`"),
    ("total > 0", "totl > 0", "recipe/unknown-field totl", "did you mean `total`"),
    ("!= \"chore\"", "!= \"chores\"", "recipe/impossible-condition \"chores\"", "always holds"),
    ("!= \"chore\"", "!= chore", "recipe/path-syntax chore", "double quotes"),
    ("x-when: list[0].total > 0", "x-when: [detail, '!$item.id']", "recipe/unknown-start $item", "no `$item`"),
    ("x-when: list[0].total > 0", "x-wehn: list[0].total > 0", "schema/mistyped-key x-wehn", "did you mean `x-when`"),
    ("x-when: list[0].total > 0", "when: list[0].total > 0", "schema/mistyped-key when", "did you mean `x-when`"),
    ("x-when: list[0].total > 0", "if: list[0].total > 0", "schema/mistyped-key if", "did you mean `x-when`"),
    ("x-when: list[0].total > 0", "x-unless: list[0].total > 0", "schema/mistyped-key x-unless", "the opposite"),
    ("max_items: 50", "max_item: 50", "schema/mistyped-key max_item", "did you mean `max_items`"),
    ("state: closed", "state: null", "recipe/unsendable-value null", "a query cannot show it"),
    ("meta.source: tracker", "meta.source: 07", "recipe/refused-value 07", "put it in quotes"),
    ("x-open: [draft]", "x-open: [meta.source]", "recipe/bad-open meta.source", "whole parameters"),
    ("== \"ready\"", "== \"raedy\"", "recipe/impossible-condition \"raedy\"", "did you mean `ready`"),
    ("x-until: wait.state", "x-until: publish.state", "recipe/unknown-start publish", "starts with `wait`"),
    ("x-when: list[0].total > 0", "x-until: publish.id", "recipe/not-repeatable x-until", "`idempotent`"),
    ("x-pages: 20", "x-pages: 20\n        x-until: list.total", "recipe/not-repeatable x-until", "both paged and polled"),
    ("{list[0].total}", "{list[0]}", "recipe/not-text list[0]", "an object with"),
    ("{list[0].total}", "{detail[*].id}", "recipe/not-text detail[*].id", "array of integer"),
    ("{list[0].total}", "{ list[0].tota }", "recipe/unknown-field tota", "did you mean `total`"),
    ("{list[0].total}", "{list[0].total", "recipe/path-syntax {", "`{{`"),
    ("{list[0].total}", "{detail[0].milestone}", "recipe/may-be-absent milestone", "`title` needs it"),
    ("input_map: { repo: $input.repo, number: $item.number }", "input_map: { repo: $input.repo }\n        x-text: { number: one }", "recipe/type-mismatch number", "takes integer"),
    ("{ title: \"", "{ repo: zoo, title: \"", "recipe/set-twice repo", "both `input_map` and `x-text`"),
    ("[404]", "[refused]", "recipe/never-tolerated refused", "HTTP statuses"),
    ("[404]", "[404, 200]", "schema/invalid-value 200", "300"),
    ("meta.issue_ids:", "meta.issue_id:", "recipe/unknown-parameter issue_id", "did you mean `issue_ids`"),
    ("meta.issue_ids:", "meat.issue_ids:", "recipe/unknown-parameter meat", "did you mean `meta`"),
    ("meta.issue_ids:", "title.ids:", "recipe/unknown-parameter ids", "its type is string"),
    ("detail[*].id", "detail[*].kind", "recipe/type-mismatch detail[*].kind", "takes integer"),
    ("meta.source: tracker", "meta.source: 7", "recipe/refused-value 7", "string"),
    ("meta.source: tracker", "meta: { source: a }", "recipe/set-twice meta.issue_ids", "is set whole"),
    ("meta.source: tracker", "meta.source: a, meta.issue_ids: []", "recipe/set-twice meta.issue_ids", "both"),
    ("{ meta.source: tracker }", "{}", "recipe/incomplete-parameter meta.issue_ids", "`meta.source`"),
];

#[test]
fn each_planted_mistake_is_one_diagnostic_at_its_place() {
    assert_eq!(edited("", "").rendered(), "");
    let mut wrong = Vec::new();
    for (old, new, problem, words) in MISTAKES {
        let folder = edited(old, new);
        if folder.problems() != [*problem] || !folder.rendered().contains(words) {
            wrong.push(format!(
                "`{new}` should give `{problem}` and say {words}:\n{}",
                folder.rendered()
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_condition_vouches_for_a_value_that_may_be_absent() {
    let steps =
        "x-when: [list, 'detail[0].milestone']\n        x-text: { title: \"{detail[0].milestone} ";
    assert_eq!(
        edited("x-when: list[0].total > 0\n        x-text: { title: \"", steps).rendered(),
        ""
    );
}

#[test]
fn a_paid_fan_out_needs_a_limit_for_its_cost_to_have_one() {
    let tail = "x-tolerate: [404]\n        transport: rest\n        external_call: none";
    let paid = tail.replace("none", "byo_key");
    assert!(edited(tail, &paid).bindings().contains("MAX_PAID_CALLS: Option<u64> = Some(50);"));

    let head = "max_items: 50\n        x-when: $item.kind != \"chore\"\n        input_map: { repo: $input.repo, number: $item.number }\n        ";
    let unbounded =
        edited(&format!("{head}{tail}"), &format!("{}{paid}", head.replace("50", "null")));
    assert_eq!(unbounded.problems(), ["recipe/unbounded-cost x-for-each"]);
    assert!(unbounded.bindings().contains("MAX_PAID_CALLS: Option<u64> = None;"));
}

#[test]
fn an_async_recipe_with_no_polling_says_so() {
    let says = |folder: Folder| folder.bindings().contains("No step waits for that job");
    assert!(!says(edited("", "")) && says(edited("x-until: wait.state == \"ready\"", "")));
}

#[test]
fn the_manual_quotes_the_tracker() {
    let read = |path: &str| fs::read_to_string(checkout().join(path)).unwrap();
    let page = read("docs/recipes.md");
    let file = read("generated/manifests/tracker/tracker.recipes.yaml");
    let mut lines = file.lines();
    let block = page.split("```yaml\n").nth(1).unwrap();
    for line in block.split("```").next().unwrap().lines() {
        assert!(lines.any(|it| it == line), "{line}");
    }
}

#[test]
fn the_bindings_of_the_tracker() {
    let bindings = edited("", "").bindings();
    insta::assert_snapshot!(bindings[..bindings.find("/// The tools of each catalog.").unwrap()]);
}
