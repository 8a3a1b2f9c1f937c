//! Files that do not parse, and what YAML's scalars mean.

use serde_json::json;

use crate::folder::{Folder, check, codes, parse, rendered};

/// One message for each text, with the text's own lines.
fn messages(name: &str, texts: &[&str]) -> String {
    let one = |text: &&str| {
        let found = check(&[(name, text)]);
        assert_eq!(found.len(), 1, "{text}: {found:?}");
        rendered(&found)
    };
    texts.iter().map(one).collect()
}

#[test]
fn broken_json() {
    insta::assert_snapshot!(messages(
        "a.recipes.json",
        &[
            "",
            "// only a comment\n",
            "{\n  \"a\": 1\n  \"b\": 2\n}",
            "{\n  \"a\": \"open,\n  \"b\": 2\n}",
            "{\n  \"a\": [1, 2,\n",
            "{\n  \"a\": 1,\n  \"b\": {},\n  \"a\": 2\n}",
            "{ a: 1 }",
            "{ 'a': 1 }",
            "{ “a”: 1 }",
            "{ \"a\": True }",
            "{ \"a\": \"C:\\dir\" }",
            "{ \"a\": \"\u{1b}[2J\" }",
            "{ \"a\": 1e999 }",
            "{ \"a\": [1,, 2] }",
            "{}\n{}\n",
            "{} }",
            "<!DOCTYPE html>",
            "{\n<<<<<<< HEAD\n  \"a\": 1\n=======\n  \"a\": 2\n>>>>>>> main\n}",
        ]
    ));
}

#[test]
fn broken_yaml() {
    insta::assert_snapshot!(messages(
        "a.recipes.yaml",
        &[
            "---\n# nothing\n",
            "a: 1\nb: 2\na: 3\n",
            "a: 1\n---\nb: 2\n",
            "a:\n\tb: 1\n",
            "a: note: this\n",
            "a: \"open\nb: 2\n",
            "a: *nowhere\n",
            "a: &a [*a]\n",
            "a: {{name}}\n",
            "a: !include b.yaml\n",
            "a: .inf\n",
            "a:\n  <<: 1\n",
            "a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> main\n",
        ]
    ));
}

#[test]
fn yaml_has_the_core_schema() {
    let text = "\
words: [yes, no, on, 2024-01-31, 1.2.3, 1_000, 12:30, inf, -inf, .e, '1', !!str 1, ! 2, 0x, '']
nothing: [~, null, Null]
empty:
truth: [true, False]
numbers: [1, -1, +1, 0x1f, 0o17, 1.0, .5, 1e3, 18446744073709551615, !!int '3']
200: a key is text
";
    let expected = json!({
        "words": ["yes", "no", "on", "2024-01-31", "1.2.3", "1_000", "12:30", "inf", "-inf", ".e",
            "1", "1", "2", "0x", ""],
        "nothing": [null, null, null],
        "empty": null,
        "truth": [true, false],
        "numbers": [1, -1, 1, 31, 15, 1.0, 0.5, 1000.0, u64::MAX, 3],
        "200": "a key is text",
    });
    assert_eq!(*parse("a.yaml", text).unwrap().value(), expected);
}

#[test]
fn own_keys_win_over_merged_ones_and_an_earlier_merge_over_a_later() {
    let text =
        "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2, w: 2}\nc: {w: 3, <<: [*a, *b], x: 3, '<<': 4}";
    let merged = parse("a.yaml", text).unwrap().value()["c"].to_string();
    assert_eq!(merged, r#"{"w":3,"x":3,"y":1,"z":2,"<<":4}"#);
}

#[test]
fn a_no_break_space_is_named_when_a_later_line_fails() {
    let found = check(&[("a.schema.yaml", "type:\u{a0}object\ntitle: a\n")]);
    assert!(rendered(&found).contains("line 1 has a no-break space"), "{found:?}");
}

#[test]
fn another_encoding_is_named_at_its_first_bad_byte() {
    let folder = Folder::new();
    folder.file("a.recipes.yaml", b"note: ok\ntitle: caf\xe9\n");
    let found = folder.analyze("").diagnostics;
    assert_eq!(codes(&found), ["syntax/encoding"]);
    assert_eq!((found[0].line(), found[0].column()), (2, 11));

    folder.file("a.recipes.yaml", b"a\0:\0 \0\xe9\0");
    let found = folder.analyze("").diagnostics;
    assert!(found[0].message().contains("UTF-16 with no byte-order mark"), "{found:?}");

    for bytes in
        [&b"\xff\xfe{\0}"[..], b"\xff\xfe\0\xd8a\0", b"\xff\xfe\0\0{\0\0\0", b"\x1f\x8b\x08"]
    {
        folder.file("a.recipes.yaml", bytes);
        assert_eq!(codes(&folder.analyze("").diagnostics), ["syntax/encoding"], "{bytes:?}");
    }
}

#[test]
fn a_minified_file_shows_only_the_part_at_fault() {
    let text = format!("[{}oops{}]", "\"é\",".repeat(5000), ",1".repeat(5000));
    let shown = parse("a.json", &text).unwrap_err().to_string();
    assert!(
        shown.contains("a.json:1:20002") && shown.contains("^^^^") && shown.len() < 800,
        "{shown}"
    );
}

#[test]
fn text_under_a_tag_of_another_type_is_refused() {
    for text in ["a: !!int ten", "a: !!bool yes", "a: !!map text"] {
        assert_eq!(parse("a.yaml", text).unwrap_err().code(), "syntax/yaml", "{text}");
    }
}

#[test]
fn half_a_surrogate_pair_is_named() {
    let error = parse("a.json", r#""\ud800""#).unwrap_err();
    assert!(error.help().unwrap().contains("half of a character"), "{error}");
}
