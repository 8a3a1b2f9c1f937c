//! Input past a limit is refused, and input at the limit is not.

use std::fs::File;

use crate::folder::{Folder, check, codes, parse};

fn nested(depth: usize) -> [(&'static str, String); 4] {
    let lists = "[".repeat(depth) + &"]".repeat(depth);
    let objects = "{\"a\":".repeat(depth) + "1" + &"}".repeat(depth);
    [
        ("a.json", lists.clone()),
        ("a.json", objects),
        ("a.yaml", lists),
        ("a.yaml", "- ".repeat(depth) + "1"),
    ]
}

#[test]
fn nesting_stops_after_128_levels() {
    for (name, text) in nested(128) {
        parse(name, &text).unwrap();
    }
    for (name, text) in nested(129).into_iter().chain(nested(100_000)) {
        assert_eq!(parse(name, &text).unwrap_err().code(), "limit/nesting", "{}", &text[..20]);
    }
}

#[test]
fn aliases_count_towards_nesting() {
    let level = |n: usize| format!("a{n}: &a{n} [*a{}]\n", n - 1);
    let chain = |length| "a0: &a0 1\n".to_owned() + &(1..=length).map(level).collect::<String>();
    parse("a.yaml", &chain(127)).unwrap();
    assert_eq!(parse("a.yaml", &chain(128)).unwrap_err().code(), "limit/nesting");
}

#[test]
fn aliases_are_measured_before_they_are_expanded() {
    let doubling = |seed: &str, shape: &dyn Fn(usize) -> String| {
        let levels = (1..60).map(|n| format!("a{n}: &a{n} {}\n", shape(n - 1)));
        format!("a0: &a0 {seed}\n{}", levels.collect::<String>())
    };
    for text in [
        doubling("[]", &|n| format!("[*a{n}, *a{n}]")),
        doubling("''", &|n| format!("{{x: *a{n}, y: *a{n}}}")),
        doubling("{k: 1}", &|n| format!("{{<<: [*a{n}, *a{n}]}}")),
        format!("a: &a {}\nb: [{}]", "x".repeat(1 << 16), "*a, ".repeat(300)),
    ] {
        assert_eq!(codes(&check(&[("a.recipes.yaml", &text)])), ["limit/alias-expansion"]);
    }
}

#[test]
fn a_huge_file_is_refused_unread_and_an_unrelated_one_is_ignored() {
    let folder = Folder::new();
    for name in ["a.tools.json", "data.json"] {
        File::create(folder.path(name)).unwrap().set_len(8 << 30).unwrap();
    }
    assert_eq!(codes(&folder.analyze("").diagnostics), ["limit/file-size"]);
}

#[test]
fn tiny_values_count_for_more_than_their_text() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(8));
    let text = "a0: &a0 {'': }\n".to_owned() + &(1..8).map(level).collect::<String>();
    assert_eq!(parse("a.yaml", &text).unwrap_err().code(), "limit/alias-expansion");
}
