//! What a call is sent, if at all, where a path that its recipe maps finds nothing.

use serde_json::json;

use super::scene::Then::{IsRefused, Sends, Skips, Stops};
use super::scene::{Scene, Then, expect, strs};

const USER: &str = "user x-tolerate: [404]";
const PRICE: &str = "price x-for-each: 'rows[*]', input_map: { id: $item.id }, x-tolerate: [404]";
const ROWS: &str = r#"/rows -> [{"id":"a","price":"1","due":true},{"id":"b","price":null},{"id":"c","price":"3","due":true}]"#;
const TOLERATED: &str = "which has no result, as a failure was tolerated";

/// A tool for each place in a request, and its call with no parameter, and with `owner`.
const PLACES: [(&str, &str, &str); 6] = [
    ("purge", "DELETE /docs", "DELETE /docs?owner=u"),
    ("header", "PUT /header", "PUT /header owner: u"),
    ("form", "POST /form", "POST /form owner=u"),
    ("parts", "POST /parts", "POST /parts owner=u"),
    ("json", "POST /json {}", r#"POST /json {"owner":"u"}"#),
    ("json transport: mcp,", "MCP json {}", r#"MCP json {"owner":"u"}"#),
];

#[track_caller]
fn after_user(step: &str, user: &str, then: Then<'_>) {
    expect(&[USER, step], &[&format!("/user -> {user}")], then);
}

/// Replies to `price` for the rows `a`, `b` and `c`, of which the `lost` ones are not found.
fn prices(lost: &str) -> Vec<String> {
    let reply = |id| match lost.contains(id) {
        true => format!("/price/{id} -> 404"),
        false => format!(r#"/price/{id} -> {{"id":"{id}","price":"p{id}"}}"#),
    };
    [ROWS.to_owned()].into_iter().chain(['a', 'b', 'c'].map(reply)).collect()
}

fn priced(steps: &[&str], lost: &str) -> Scene {
    Scene::new(&[&["rows"], steps].concat(), &strs(&prices(lost)))
}

#[test]
fn a_mapped_parameter_is_part_of_its_request_in_every_place() {
    for (tool, bare, whole) in PLACES {
        let absent = "with `user.id?` the call would be sent without `owner`";
        for (path, user, then) in [
            ("user.id", r#"{"id":"u"}"#, Sends(whole)),
            ("user.id", "404", Skips(TOLERATED)),
            ("user.id", "{}", Stops(absent)),
            ("user.team", r#"{"team":null}"#, Stops("it is null")),
            ("user.id?", "{}", Sends(bare)),
            ("user.id?", "404", Skips(TOLERATED)),
            ("user?.id", "404", Sends(bare)),
            ("user?.id", "{}", Stops("is absent; with `user?.id?`")),
            (r#"user.id ?? "u""#, "404", Sends(whole)),
        ] {
            after_user(&format!("{tool} input_map: {{ owner: '{path}' }}"), user, then);
        }
    }
}

#[test]
fn a_text_and_a_dotted_parameter_follow_the_same_rules() {
    let (text, dotted) = ("x-text: { owner: 'by {PATH}' }", "input_map: { filter.owner: 'PATH' }");
    let beside = "fixed_params: { filter.state: old }, x-text: { filter.owner: '{PATH}' }";
    for (keys, bare, whole) in [
        (text, "{}", r#"{"owner":"by u"}"#),
        (dotted, "{}", r#"{"filter":{"owner":"u"}}"#),
        (beside, r#"{"filter":{"state":"old"}}"#, r#"{"filter":{"state":"old","owner":"u"}}"#),
    ] {
        for (transport, call) in [("rest", "POST /json"), ("mcp", "MCP json")] {
            let (bare, whole) = (format!("{call} {bare}"), format!("{call} {whole}"));
            for (path, user, then) in [
                ("user.id", "404", Skips(TOLERATED)),
                ("user.id", "{}", Stops("`user.id` is absent")),
                ("user.team", r#"{"team":null}"#, Stops("it is null")),
                ("user.team?", r#"{"team":null}"#, Sends(&bare)),
                ("user?.id", "404", Sends(&bare)),
                ("user.team ?? user.id", r#"{"id":"u"}"#, Sends(&whole)),
            ] {
                let keys = keys.replace("PATH", path);
                after_user(&format!("json transport: {transport}, {keys}"), user, then);
            }
        }
    }
    let both = "json x-text: { owner: '{user.team?} {user.id}' }";
    after_user(both, "{}", Stops("`user.id` is absent"));
}

#[test]
fn a_stop_names_the_step_the_parameter_and_the_path() {
    let purge = "purge input_map: { owner: user.boss.id }";
    let stop = expect(&["user", purge], &["/user -> {}"], Stops("step `purge`")).stderr;
    let error = stop.lines().find(|it| it.starts_with("error")).unwrap();
    for words in ["`owner`", "`user.boss.id`", "`user.boss` is absent", "with `user.boss.id?`"] {
        assert!(error.contains(words), "{error}");
    }
    for (step, then) in [
        ("purge input_map: { owner: 'user.tags[1]' }", Stops("`user.tags[1]` is absent")),
        ("purge input_map: { owner: 'user.tags[-2]' }", Stops("`user.tags[-2]` is absent")),
        ("purge input_map: { owner: 'user.tags[-1]' }", Sends("DELETE /docs?owner=t")),
        ("header input_map: { owner: 'user#headers.etag' }", Stops("is absent")),
        ("remove input_map: { owner: user.id }", Stops("`??` can give it another value")),
        ("remove input_map: { owner: 'user.id?' }", IsRefused("required")),
        ("remove input_map: { owner: 'user?.id' }", IsRefused("required")),
        (r#"remove input_map: { owner: 'user.id ?? "none"' }"#, Sends("DELETE /docs/none")),
    ] {
        after_user(step, r#"{"tags":["t"]}"#, then);
    }
    after_user("remove input_map: { owner: user.id }", "404", Skips(TOLERATED));
    let scene = Scene::new(
        &["user", "purge input_map: { owner: user.id }"],
        &[r#"/user -> {"error":"busy"}"#],
    );
    scene.lenient().expect("", Stops("`user.id` is absent"));
}

#[test]
fn null_and_an_empty_array_are_sent_only_where_they_show() {
    let user = r#"{"team":null,"tags":[]}"#;
    for (tool, bare, _) in PLACES {
        for (name, value) in [("team", "null"), ("tags", "[]")] {
            let sent = bare.replace("{}", &format!(r#"{{"{name}":{value}}}"#));
            let (plain, marked) = match tool.starts_with("json") {
                true => (Sends(&sent), Sends(&sent)),
                false => (Stops("cannot carry"), Sends(bare)),
            };
            after_user(&format!("{tool} input_map: {{ {name}: user.{name} }}"), user, plain);
            after_user(&format!("{tool} input_map: {{ {name}: 'user.{name}?' }}"), user, marked);
        }
    }
    for (step, then) in [
        (
            "json input_map: { filter.team: user.team }",
            Sends(r#"POST /json {"filter":{"team":null}}"#),
        ),
        ("json input_map: { team: 'user.id ?? null' }", Sends(r#"POST /json {"team":null}"#)),
        ("json input_map: { any: user.team }", Sends(r#"POST /json {"any":null}"#)),
        (
            "form input_map: { filter.tags: user.tags }",
            Sends("POST /form filter=%7B%22tags%22%3A%5B%5D%7D"),
        ),
        // The `?` is for elements, and would take the filter from a write in passing.
        ("purge input_map: { tags: 'user.tags[*]?' }", Stops("it is empty")),
        ("docs input_map: { tags: 'user.tags[*]?' }", Sends("GET /docs")),
    ] {
        after_user(step, user, then);
    }
    let unlisted = Scene::new(
        &["user", "json input_map: { team: user.team }"],
        &[&format!("/user -> {user}")],
    );
    unlisted.without_a_catalog("").expect("", Stops("no schema of the parameter allows"));
    let docs = "docs input_map: { tags: 'rows[*].hold?' }";
    expect(&["rows", docs], &[ROWS], Stops("it is empty"));
}

#[test]
fn a_list_that_lost_its_filter_feeds_no_write() {
    let remove = "remove x-for-each: 'docs[*]', input_map: { owner: $item.id }";
    for (docs, user, then) in [
        (
            "docs input_map: { tags: user.tags }",
            r#"/user -> {"tags":[]}"#,
            Stops("a query cannot carry"),
        ),
        ("docs input_map: { owner: user.id }", "/user -> 404", Skips("remove: it reads `docs[*]`")),
    ] {
        expect(&[USER, docs, remove], &[user, r#"/docs -> [{"id":"theirs"}]"#], then);
    }
}

#[test]
fn a_fallback_is_the_first_value_and_covers_no_damage() {
    for (path, free, then) in [
        (
            r#"free.a ?? free.b ?? "c""#,
            r#"{"a":null,"b":false}"#,
            Sends(r#"POST /json {"any":false}"#),
        ),
        (r#"free.a ?? free.b ?? "c""#, r#"{"b":null}"#, Sends(r#"POST /json {"any":"c"}"#)),
        ("user.id ?? free.a", r#"{"a":""}"#, Sends(r#"POST /json {"any":""}"#)),
        ("user.id ?? free.a", "{}", Skips(TOLERATED)),
        ("free.a ?? user.id", "{}", Skips(TOLERATED)),
        ("user?.id ?? free.a", "{}", Stops("`free.a` is absent")),
        ("free.a ?? user?.id", "{}", Sends("POST /json {}")),
        ("free.a ?? free.b?", "{}", Sends("POST /json {}")),
        ("free.a[*].b ?? []", r#"{"a":[{"b":1},{}]}"#, Stops("`free.a[1].b` is absent")),
        ("free.a.b ?? 1", r#"{"a":"text"}"#, Stops("a string, not an object")),
    ] {
        let step = format!("json input_map: {{ any: '{path}' }}");
        expect(&[USER, "free", &step], &["/user -> 404", &format!("/free -> {free}")], then);
    }
}

#[test]
fn an_element_that_lacks_a_field_stops_the_run_unless_it_may_be_left_out() {
    let each = |path, keys| format!("purge x-for-each: '{path}', input_map: {{ owner: {keys} }}");
    let two = Sends("DELETE /docs?owner=1; DELETE /docs?owner=3");
    for (step, then, left_out) in [
        (
            "json input_map: { tags: 'rows[*].price' }".into(),
            Stops("`rows[1].price` is null"),
            None,
        ),
        ("json input_map: { any: 'rows[*].due' }".into(), Stops("`rows[1].due` is absent"), None),
        (
            "json input_map: { tags: 'rows[*].price?' }".into(),
            Sends(r#"POST /json {"tags":["1","3"]}"#),
            Some("json: 1 without a value"),
        ),
        (
            "json input_map: { prices: 'rows[*].price' }".into(),
            Sends(r#"POST /json {"prices":["1",null,"3"]}"#),
            None,
        ),
        (each("rows[*]", "$item.price"), Stops("it is null"), None),
        (each("rows[*].hold", "$item"), Stops("`rows[0].hold` is absent"), None),
        (each("rows[*].price?", "$item"), two, Some("purge: 1 without a value")),
    ] {
        assert_eq!(expect(&["rows", &step], &[ROWS], then).left_out(), left_out.as_slice());
    }
    let output = expect(&["x-output: { due: 'rows[*].due' }", "rows"], &[ROWS], Sends("")).output();
    assert_eq!(output, json!({ "due": [true, null, true] }));
}

#[test]
fn skipped_and_tolerated_elements_are_left_out_but_an_outage_is_no_empty_list() {
    let (all, chained) =
        ("json input_map: { tags: 'price[*].id' }", "json input_map: { tags: 'stock[*].id' }");
    let never = format!("{PRICE}, x-when: $item.hold");
    let stock = |source| format!("stock x-for-each: '{source}', input_map: {{ id: $item.id }}");
    for (steps, lost, then) in [
        (&[PRICE, all][..], "b", Sends(r#"POST /json {"tags":["a","c"]}"#)),
        (&[PRICE, all], "abc", Skips(TOLERATED)),
        (&[&never, all], "", Sends(r#"POST /json {"tags":[]}"#)),
        (&[PRICE, &stock("price"), chained], "abc", Skips(TOLERATED)),
        (&[PRICE, &stock("price[*]"), chained], "abc", Skips(TOLERATED)),
        (&[PRICE, "json input_map: { owner: 'price[1].id' }"], "b", Skips(TOLERATED)),
        (&[PRICE, "json input_map: { tags: 'price?[*].id' }"], "abc", Sends("POST /json {}")),
        (&[PRICE, "json input_map: { any: price }"], "b", Stops("with `price[*]` such elements")),
        (
            &[PRICE, "json input_map: { any: price#status }"],
            "b",
            Sends(r#"POST /json {"any":[200,404,200]}"#),
        ),
        (&[&never, "json input_map: { any: price }"], "", Stops("`price[0]` was skipped")),
    ] {
        priced(steps, lost).expect("", then);
    }
}

#[test]
fn arrays_from_the_same_elements_stay_in_line_or_the_run_stops() {
    let apart = Stops("`tags` and `prices`");
    for (tags, prices, lost, then) in [
        (
            "rows[*].id",
            "rows[*].price",
            "",
            Sends(r#"POST /json {"tags":["a","b","c"],"prices":["1",null,"3"]}"#),
        ),
        ("rows[*].price?", "rows[*].id", "", apart),
        ("rows[*].id", "price[*].price", "b", apart),
        ("rows[:2].id", "price[:2].price", "b", apart),
        (
            "rows[:1].id",
            "price[:1].price",
            "b",
            Sends(r#"POST /json {"tags":["a"],"prices":["pa"]}"#),
        ),
        (
            "price[*].id",
            "price[*].price",
            "b",
            Sends(r#"POST /json {"tags":["a","c"],"prices":["pa","pc"]}"#),
        ),
        ("rows[:1].id", "rows[2:].price", "", Sends(r#"POST /json {"tags":["a"],"prices":["3"]}"#)),
        // As many, but not the same.
        ("rows[*].price?", "price[*].price", "c", apart),
    ] {
        let step = format!("json input_map: {{ tags: '{tags}', prices: '{prices}' }}");
        priced(&[PRICE, &step], lost).expect("", then);
    }
    // One of them is known before the elements of the step are, and one only with each.
    let step = "json x-for-each: 'free[*]', input_map: { tags: 'rows[*].id', prices: 'price[*].price ?? $item.more' }";
    let replies = [prices("b"), vec!["/free -> [{}]".to_owned()]].concat();
    expect(&["rows", "free", PRICE, step], &strs(&replies), apart);
}

#[test]
fn max_items_bounds_a_fan_out_and_progress_counts_its_calls() {
    let each = |keys| format!("remove input_map: {{ owner: $item.id }}, {keys}");
    let due = each("x-for-each: 'rows[*]', x-when: $item.due, max_items: 2");
    let finished = expect(&["rows", &due], &[ROWS], Sends("DELETE /docs/a; DELETE /docs/c"));
    assert_eq!(finished.left_out(), ["remove: 1 skipped"]);
    assert!(!finished.says("remove: 1 of 2").says("remove: 2 of 2").stderr.contains("of 3"));

    expect(&["rows", &due.replace("max_items: 2", "max_items: 1")], &[ROWS], Stops("2 elements"));
    let first = each("x-for-each: 'rows[:2]', max_items: 2");
    expect(&["rows", &first], &[ROWS], Sends("DELETE /docs/a; DELETE /docs/b"));
    let cut = "json input_map: { tags: 'rows[*].id' }, max_items: 1";
    let finished = expect(&["rows", cut], &[ROWS], Sends(r#"POST /json {"tags":["a"]}"#));
    assert_eq!(finished.left_out(), ["json: 2 cut by `max_items`"]);
}

#[test]
fn a_resumed_run_says_what_its_restored_steps_left_out() {
    let steps = [
        PRICE,
        "json input_map: { tags: 'rows[*].price?' }, max_items: 1",
        "remove x-for-each: 'rows[*]', x-when: '$item.due == true', input_map: { owner: $item.id }",
        "user",
    ];
    let scene = priced(&steps, "b");
    let replies = [prices("b"), vec!["/user -> 400".into(), "/user -> {}".into()]].concat();
    scene.replies(&strs(&replies));
    let (failed, writes) = scene.run("--state s");
    assert_eq!((failed.status, writes.len()), (1, 3), "{}", failed.stderr);
    assert_eq!(
        scene
            .expect("--state s", Sends(""))
            .says("Restored remove")
            .says("Left out price[1]: `GET")
            .left_out()[1..],
        [
            "price: 1 tolerated",
            "json: 2 cut by `max_items`",
            "remove: 1 skipped on an unknown condition"
        ]
    );
}

#[test]
fn a_run_that_stopped_resumes_once_its_recipe_is_mended() {
    let bounded = |limit| {
        format!(
            "remove x-for-each: 'rows[1:]', input_map: {{ owner: $item.id }}, max_items: {limit}"
        )
    };
    let mapped = |path| format!("purge input_map: {{ owner: '{path}' }}");
    for (before, words, after, sent) in [
        (mapped("rows[0].hold"), "is absent", mapped("rows[0].hold?"), "DELETE /docs"),
        (bounded(1), "`max_items`", bounded(2), "DELETE /docs/b; DELETE /docs/c"),
    ] {
        let scene = Scene::new(&["form", "rows", &before], &["POST /form -> {}", ROWS]);
        scene.expect("--state s", Stops(words));
        scene.recipe(&["form", "rows", &after]).replies(&[]).expect("--state s", Sends(sent));
    }
}

#[test]
fn a_recipe_with_inputs_takes_no_other() {
    let inputs = "x-input: { type: object, properties: { who: { type: string } } }";
    let purge = "purge input_map: { owner: '$input.who?' }, x-open: [team]";
    let remove = "remove: { owner: x }";
    for (input, then) in [
        (remove.to_owned(), Sends("DELETE /docs; DELETE /docs/x")),
        (
            format!("who: u\npurge: {{ team: t }}\n{remove}"),
            Sends("DELETE /docs?owner=u&team=t; DELETE /docs/x"),
        ),
        (
            format!("purge: {{ tags: [t] }}\n{remove}"),
            IsRefused("`tags` is not in the step's `x-open`"),
        ),
        (format!("purge: {{ owner: u }}\n{remove}"), IsRefused("`owner` is set by")),
        (format!("team: t\n{remove}"), IsRefused("`team`")),
        ("who: u".to_owned(), IsRefused("`owner`")),
    ] {
        let scene = Scene::new(&[inputs, purge, "remove"], &[]);
        scene.sandbox.file("input", input);
        scene.expect("--input input", then);
    }
    let open = Scene::new(&["purge"], &[]);
    open.sandbox.file("input", "purge: { tags: [t] }");
    open.expect("--input input", Sends("DELETE /docs?tags=t"));

    for (steps, then) in [
        (&[inputs, "docs input_map: { owner: $input.who }"][..], Sends("GET /docs")),
        (&[inputs, "docs input_map: { owner: $input.who }", "json"], IsRefused("$input.who?")),
        (&[inputs, "purge x-text: { owner: 'by {$input.who}' }"], IsRefused("$input.who?")),
        (
            &[inputs, r#"purge input_map: { owner: '$input.who ?? "me"' }"#],
            Sends("DELETE /docs?owner=me"),
        ),
    ] {
        expect(steps, &[], then);
    }
}
