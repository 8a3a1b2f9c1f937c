//! Paging gives every row once, or fails.

use serde_json::{Value, json};

use super::scene::Then::{IsRefused, Sends, Stops};
use super::scene::{Scene, Then, describe, strs};

const SEND: &str = "json input_map: { any: 'list[*].rows[*].id' }";
const CURSOR: &str = "pages: { cursor: c, next: next }";
const NUMBER: &str = "pages: { number: p, items: rows, start: 1 }";
const SCHEMA: &str =
    "outputSchema: { properties: { next: { type: string }, rows: { type: array } } }";

/// A script in which `<1 2>` stands for the rows with those ids.
fn expand(pages: &[&str]) -> Vec<String> {
    let page = |text: &&str| {
        let Some((before, rest)) = text.split_once("{<") else { return text.to_string() };
        let (ids, after) = rest.split_once('>').unwrap();
        let rows: Vec<_> = ids.split_whitespace().map(|id| format!(r#"{{"id":{id}}}"#)).collect();
        format!(r#"{before}{{"rows":[{}]{after}"#, rows.join(","))
    };
    pages.iter().map(page).collect()
}

/// Lists the pages of a tool with these overrides and no catalog, and sends on the id of each row.
fn listing(overrides: &str, pages: &[&str]) -> Scene {
    let scene = Scene::new(&["list x-pages: 4", SEND], &strs(&expand(pages)));
    let route = if overrides.contains("route") { "" } else { "route: GET /list," };
    scene.without_a_catalog(&format!("list: {{ {route} {overrides} }}"));
    scene
}

/// The server is asked for exactly these pages, in this order.
#[track_caller]
fn pages(overrides: &str, pages: &[&str], then: Then<'_>) -> Vec<String> {
    let scene = listing(overrides, pages);
    let finished = scene.expect("", then);
    let asked = scene.server.requests().iter().map(describe).collect::<Vec<_>>();
    let asked =
        asked.iter().map(|it| it.trim_start_matches("GET ")).filter(|it| !it.contains("/json"));
    let scripted = pages.iter().map(|it| it.split(" -> ").next().unwrap());
    assert_eq!(asked.collect::<Vec<_>>(), scripted.collect::<Vec<_>>());
    finished.left_out().into_iter().map(str::to_owned).collect()
}

const ALL: Then<'_> = Sends(r#"POST /json {"any":[1,2,3]}"#);

#[test]
fn a_cursor_goes_on_until_there_is_none() {
    for end in [
        "",
        r#","next":null"#,
        r#","next":false"#,
        r#","next":"""#,
        r#","next":[]"#,
        r#","next":{}"#,
    ] {
        let last = format!("/list?c=b -> {{<3>{end}}}");
        let script = [r#"/list -> {<1 2>,"next":"a"}"#, r#"/list?c=a -> {<>,"next":"b"}"#, &last];
        assert_eq!(pages(CURSOR, &script, ALL), [""; 0]);
    }
    let same =
        [r#"/list -> {<1>,"next":"s"}"#, r#"/list?c=s -> {<2>,"next":"s"}"#, "/list?c=s -> {<3>}"];
    pages(CURSOR, &same, ALL);
    let by_id = ["/list -> {<1 2>}", "/list?c=2 -> {<3>}", "/list?c=3 -> {<>}"];
    pages("pages: { cursor: c, next: 'rows[-1].id' }", &by_id, ALL);

    let endless = [
        r#"/list -> {<1 2>,"next":"a","more":true,"total":3}"#,
        r#"/list?c=a -> {<3>,"next":"b","more":false,"total":3}"#,
        r#"/list?c=b -> {<>,"next":"c"}"#,
    ];
    for (keys, count) in
        [("items: rows, end: [empty]", 3), ("more: more", 2), ("items: rows, total: total", 2)]
    {
        pages(&format!("pages: {{ cursor: c, next: next, {keys} }}"), &endless[..count], ALL);
    }
}

#[test]
fn a_cursor_that_may_be_mistyped_is_pointed_out() {
    let only = [r#"/list -> {<1 2 3>,"nxt":"a"}"#];
    assert!(pages(CURSOR, &only, ALL)[0].contains("if the cursor `next` is mistyped"));
    assert_eq!(pages(&format!("{CURSOR}, {SCHEMA}"), &only, ALL), [""; 0]);
}

#[test]
fn counting_starts_where_the_overrides_or_the_schema_say() {
    for (pages_keys, schema, places) in [
        ("number: p, start: 0", "default: 1", [0, 1, 2]),
        ("number: p", "default: 1, minimum: 0", [1, 2, 3]),
        ("number: p", "minimum: 0", [0, 1, 2]),
        ("offset: p", "default: 1", [1, 3, 4]),
        ("offset: p", "", [0, 2, 3]),
    ] {
        let script = places.iter().zip(["1 2", "3", ""]);
        let script: Vec<_> =
            script.map(|(at, ids)| format!("/list?p={at} -> {{<{ids}>}}")).collect();
        let input = format!(
            "inputSchema: {{ type: object, properties: {{ p: {{ type: integer, {schema} }} }} }}"
        );
        let overrides = format!("pages: {{ {pages_keys}, items: rows }}, {input}");
        pages(&overrides, &strs(&script), ALL);
    }
    pages("pages: { number: p, items: rows }", &[], IsRefused("count from 0 or from 1"));
}

#[test]
fn a_dotted_parameter_pages_over_rest_and_mcp() {
    for (transport, call) in [("rest", "POST /list"), ("mcp", "MCP list")] {
        let page = |(number, ids)| {
            format!(r#"{call} {{"window":{{"size":2,"page":{number}}}}} -> {{<{ids}>}}"#)
        };
        let script = [(1, "1 2"), (2, "3"), (3, "")].map(page);
        let overrides = "route: POST /list, pages: { number: window.page, items: rows }, inputSchema: {
            type: object, properties: { window: { properties: { size: {}, page: { type: integer, minimum: 1 } } } } }";
        let list =
            format!("list x-pages: 2, transport: {transport}, fixed_params: {{ window.size: 2 }}");
        let scene = listing(overrides, &strs(&script));
        scene.recipe(&[&list, SEND]).expect("", ALL);
    }
}

#[test]
fn a_url_is_followed_from_where_it_was_given_and_within_its_origin() {
    let moved = "/list -> 301 /new/list";
    let linked = [moved, "/new/list -> 200 <?p=2>; rel=next | {<1 2>}", "/new/list?p=2 -> {<3>}"];
    pages("pages: link", &linked, ALL);
    pages("pages: { link: true, items: rows }", &linked, ALL);
    let url = "pages: { url: next }";
    pages(
        url,
        &[moved, r#"/new/list -> {<1 2>,"next":"more?p=2"}"#, "/new/more?p=2 -> {<3>}"],
        ALL,
    );

    let (scene, other) = (listing(url, &[]), Scene::new(&["free"], &[]));
    let script = |origin: &str| {
        expand(&[
            &format!(r#"/list -> {{<1 2>,"next":"{origin}/list?p=2"}}"#),
            "/list?p=2 -> {<3>}",
        ])
    };
    for (origin, then) in [(&scene.server.url, ALL), (&other.server.url, Stops("origin"))] {
        scene.replies(&strs(&script(origin))).expect("", then);
    }
    assert_eq!(other.server.lines(), [""; 0]);
}

#[test]
fn only_an_ending_that_pages_describes_is_one() {
    let (ends, listed) =
        (NUMBER.replace(" }", ", end: [404, empty] }"), format!("{NUMBER}, {SCHEMA}"));
    for (overrides, last, then) in [
        (&*ends, "404 {}", ALL),
        (&ends, "null", ALL),
        (&ends, "200", Stops("the reply is empty")),
        (&ends, "400 {}", Stops("400")),
        (NUMBER, "404 {}", Stops("404")),
        (NUMBER, "202", Stops("the reply is empty")),
        (NUMBER, "null", Stops("the reply is empty")),
        (NUMBER, r#"{"error":"busy"}"#, Stops("none of the fields that the first page has")),
        (&listed, r#"{"error":"busy"}"#, Stops("none of the fields that its schema lists")),
        (NUMBER, "{<1 2 3>}", Stops("the rows of page 1 again")),
    ] {
        pages(overrides, &["/list?p=1 -> {<1 2 3>}", &format!("/list?p=2 -> {last}")], then);
    }
    pages(&ends, &["/list?p=1 -> 404 {}"], Stops("404"));

    let first = r#"/list -> {<1 2>,"next":"a","more":true,"total":4}"#;
    for (keys, second, words) in [
        ("", r#"{"ok":false}"#, "none of the fields"),
        ("", r#"{<1 2>,"next":"b"}"#, "the rows of page 1 again"),
        ("more: more", r#"{<3>,"more":true}"#, "they end while `more` is true"),
        ("more: more", "{<3>}", "`more` finds nothing"),
        ("items: rows, total: total", r#"{<3>,"total":4}"#, "after 3 of 4 rows"),
        ("items: rows, total: total", r#"{<2 3>,"total":4}"#, "after 3 of 4 rows"),
    ] {
        let overrides = format!("pages: {{ cursor: c, next: next, {keys} }}");
        pages(&overrides, &[first, &format!("/list?c=a -> {second}")], Stops(words));
    }
    let zero = [
        r#"/list -> {<1>,"next":7}"#,
        r#"/list?c=7 -> {<2>,"next":0}"#,
        r#"/list?c=0 -> {<1>,"next":7}"#,
    ];
    pages(CURSOR, &zero, Stops("the rows of page 1 again"));
    pages(
        "pages: link",
        &["/list -> 200 </list>; rel=next | {<1>}"; 2],
        Stops("the rows of page 1 again"),
    );
}

#[test]
fn when_the_total_falls_the_page_before_is_read_again() {
    let overrides = "pages: { offset: p, items: rows, total: total }";
    let (first, fallen) = (r#"/list?p=0 -> {<1 2>,"total":4}"#, r#"/list?p=2 -> {<3>,"total":3}"#);
    pages(overrides, &[first, fallen, r#"/list?p=0 -> {<1 2>,"total":3}"#], ALL);
    pages(
        overrides,
        &[first, fallen, r#"/list?p=0 -> {<2 9>,"total":3}"#],
        Stops("rows have moved"),
    );
    let twice = [r#"/list?p=0 -> {<1>,"total":5}"#, r#"/list?p=1 -> {<2>,"total":4}"#, fallen];
    pages(overrides, &twice, Stops("rows have moved"));
}

#[test]
fn a_link_or_a_cursor_may_count_rows_too() {
    for keys in ["link: true", "url: url", "cursor: c, next: next"] {
        let overrides = format!("pages: {{ {keys}, items: rows, total: total }}");
        let first = r#"/list -> 200 <?c=a>; rel=next | {<1 2>,"next":"a","url":"?c=a","total":4}"#;
        let fallen = r#"/list?c=a -> {<3>,"total":3}"#;
        pages(&overrides, &[first, fallen, r#"/list -> {<1 2>,"total":3}"#], ALL);
        pages(
            &overrides,
            &[first, fallen, r#"/list -> {<2 9>,"total":3}"#],
            Stops("rows have moved"),
        );
    }
    // As when a reader deletes each row that it gets: none is missing, however often the total falls.
    let consumed = [
        r#"/list -> {<1>,"next":"a","total":3}"#,
        r#"/list?c=a -> {<2>,"next":"b","total":2}"#,
        r#"/list?c=b -> {<3>,"total":1}"#,
    ];
    pages("pages: { cursor: c, next: next, items: rows, total: total }", &consumed, ALL);
}

#[test]
fn a_resumed_run_asks_again_for_a_bad_page_and_leaves_out_the_same_rows() {
    let script = [
        "/list?p=1 -> {<1 2>}",
        "/list?p=2 -> {<2 3>}",
        r#"/list?p=3 -> {"error":"busy"}"#,
        "/list?p=3 -> {<>}",
        "/user -> 400",
        "/user -> {}",
    ];
    let scene = listing(NUMBER, &script);
    scene.recipe(&["list x-pages: 4", "user", SEND]);
    scene.expect("--state s", Stops("failed at page 3"));
    scene.expect("--state s", Stops("step `user`"));
    let finished = scene.expect("--state s", ALL);
    assert_eq!(finished.left_out(), ["list: 1 repeated from an earlier page"]);
    let rows =
        |ids: &[u8]| json!({ "rows": ids.iter().map(|id| json!({ "id": id })).collect::<Value>() });
    assert_eq!(finished.output()["list"], json!([rows(&[1, 2]), rows(&[3])]));
    assert_eq!(scene.server.lines().len(), script.len() + 1);
}

#[test]
fn a_page_of_a_cursor_that_the_server_keeps_is_asked_for_once() {
    let script = [
        r#"/list -> {<1>,"next":"s"}"#,
        r#"/list?c=s -> {<2>,"next":"s"}"#,
        "/list?c=s -> 502",
        "/list?c=s -> {<4>}",
    ];
    let scene = listing(CURSOR, &script);
    scene.expect("--state s", Stops("cannot be asked for again"));
    scene.expect("--state s", Stops("cannot be asked for again"));
    assert_eq!(scene.server.lines().len(), 3);
}

#[test]
fn a_row_that_shifts_and_changes_is_a_failure() {
    let script = ["/list?p=1 -> {<1 2>}", r#"/list?p=2 -> {"rows":[{"id":2,"v":1},{"id":3}]}"#];
    pages(NUMBER, &script, Stops("has come again, and has changed"));
}
