//! A condition is true, false or unknown, and only true runs a step or ends polling.

use super::scene::Then::{IsRefused, Sends, Skips, Stops};
use super::scene::{Scene, Then, expect};

const RUNS: Then<'_> = Sends("DELETE /docs");
const FALSE: Then<'_> = Skips("is false");
const UNKNOWN: Then<'_> = Skips("is unknown");

#[test]
fn a_guard_that_was_not_really_read_runs_nothing() {
    for (guard, user, then) in [
        ("!user.locked", r#"{"locked":false}"#, RUNS),
        ("!user.locked", r#"{"id":"u"}"#, RUNS),
        ("!user.locked", r#"{"locked":null}"#, RUNS),
        ("!user.locked", r#"{"locked":true}"#, FALSE),
        ("!user.locked", "403 {}", UNKNOWN),
        ("!user.locked", "204", UNKNOWN),
        ("!user.locked", r#"{"error":"busy"}"#, UNKNOWN),
        ("!user.locked", r#"{"locked":0}"#, UNKNOWN),
        ("user.locked", r#"{"locked":"false"}"#, UNKNOWN),
        ("user.team == null", "403 {}", UNKNOWN),
        ("user.team == null", r#"{"id":"u"}"#, RUNS),
        ("user.team != null", r#"{"id":"u"}"#, FALSE),
        (r#"user.team != "ops""#, r#"{"id":"u"}"#, UNKNOWN),
        (r#"user.team != "ops""#, r#"{"team":null}"#, RUNS),
        (r#"user.id != "root""#, r#"{"id":null}"#, UNKNOWN),
        ("user.age < 3", r#"{"id":"u"}"#, UNKNOWN),
        ("user.age < 3", r#"{"age":2}"#, RUNS),
        ("user#status == 403", "403 {}", RUNS),
        ("!user#headers.link", "403 </next> | {}", FALSE),
        ("!user.checks[*].error", r#"{"checks":[{"ok":true},{}]}"#, RUNS),
        ("!user.checks[*].error", r#"{"checks":[{},{"error":"e"}]}"#, FALSE),
        ("user.checks[*].ok", r#"{"checks":[{"ok":false}]}"#, IsRefused("boolean")),
    ] {
        let steps = ["user x-tolerate: [403]", &format!("purge x-when: '{guard}'")];
        Scene::new(&steps, &[&format!("/user -> {user}")]).lenient().expect("", then);
    }
    let skipped = ["free", "user x-when: free.go", "purge x-when: '!user.locked'"];
    expect(&skipped, &["/free -> {}"], Skips("is unknown, as `user` was skipped"));
}

#[test]
fn without_a_schema_a_value_of_the_wrong_type_stops_the_run() {
    for (guard, free, then) in [
        ("free.checks[*].ok", r#"{"checks":[{"ok":false}]}"#, Stops("array of booleans")),
        ("free.code != 200", r#"{"code":"200"}"#, Stops("is a string, not a number")),
        ("!free.doc.locked", r#"{"doc":"gone"}"#, Stops("a string, not an object")),
        ("!free.locked", "202", UNKNOWN),
    ] {
        expect(
            &["free", &format!("purge x-when: '{guard}'")],
            &[&format!("/free -> {free}")],
            then,
        );
    }
}

#[test]
fn a_wildcard_that_left_out_an_unread_element_is_unknown() {
    let price = "price x-for-each: 'rows[*]', input_map: { id: $item.id }, x-tolerate: [404]";
    let rows = r#"/rows -> [{"id":"a","due":true,"price":"1"},{"id":"b"}]"#;
    let (found, stocked) =
        (r#"{"id":"b"}"#, [r#"/stock/a -> {"id":"a"}"#, r#"/stock/b -> {"id":"b"}"#]);
    for (keys, second, then) in [
        ("", found, RUNS),
        ("", "404", UNKNOWN),
        ("x-when: $item.due", found, RUNS),
        (r#"x-when: '$item.price != "0"'"#, found, UNKNOWN),
    ] {
        let (price, second) = (format!("{price}, {keys}"), format!("/price/b -> {second}"));
        let replies = [rows, r#"/price/a -> {"id":"a"}"#, &second, stocked[0], stocked[1]];
        expect(&["rows", &price, "purge x-when: '!price[*].hold'"], &replies, then);
        // The element is no better known for having been left out one step earlier.
        for (each, id) in
            [("price", "$item.id"), ("price[*]", "$item.id"), ("price[*].id", "$item")]
        {
            let stock = format!("stock x-for-each: '{each}', input_map: {{ id: {id} }}");
            expect(&["rows", &price, &stock, "purge x-when: '!stock[*].hold'"], &replies, then);
        }
    }
    let replies = [rows, r#"/price/a -> {"id":"a"}"#, r#"/price/b -> {"error":"busy"}"#];
    expect(&["rows", price, "purge x-when: '!price[*].hold'"], &replies, UNKNOWN);
    let replies = [rows, "/price/a -> 404", "/price/b -> 404"];
    expect(&["rows", price, "purge x-when: price"], &replies, UNKNOWN);
}

#[test]
fn polling_goes_on_while_its_condition_is_unknown() {
    for (tool, condition, early) in [
        ("user", r#"user.id != "running""#, "404 {}"),
        ("user", "!user.locked", "404 {}"),
        ("user", "!user.locked", "202"),
        ("user", "!user.locked", r#"{"error":"busy"}"#),
        ("user", r#"user.id != "running""#, r#"{"age":1}"#),
        ("user", r#"user.id != "running""#, r#"{"id":7}"#),
        ("free", r#"free.id != "running""#, "202"),
    ] {
        let job = format!("{tool} x-tolerate: [404], x-until: '{condition}'");
        let (early, done) =
            (format!("/{tool} -> {early}"), format!(r#"/{tool} -> {{"id":"done"}}"#));
        let scene = Scene::new(&[&job, "purge"], &[&early, &early, &done]);
        assert_eq!(scene.expect("--poll-every 0", RUNS).output()[tool]["id"], "done");
        assert_eq!(scene.server.lines().len(), 4, "{condition} after {early}");
    }
    let steps = [r#"user x-until: 'user.id == "done"'"#, "purge"];
    expect(&steps, &[r#"/user -> {"id":"done","age":"old"}"#], Stops("`/age`"));
}
