//! Every value, key and part of a string can be found in the text.

use agentbind_build::internal::load::{Cursor, Location};

use crate::folder::parse;

#[track_caller]
fn assert_shows(location: Location, text: &str, line: usize, column: usize) {
    let span = location.span();
    assert_eq!((span.text(), span.start().line, span.start().column), (text, line, column));
}

#[test]
fn values_and_keys_in_json() {
    let document =
        parse("a.json", "\u{feff}{\r\n  \"é/~\": [1, {\"b\": null}], // c\r\n}").unwrap();
    assert_shows(document.key("/é~1~0"), "\"é/~\"", 2, 3);
    assert_shows(document.at("/é~1~0/1"), "{\"b\": null}", 2, 14);
    assert_shows(document.at("/é~1~0/1/b"), "null", 2, 20);
    assert_shows(document.at("/é~1~0/7/absent"), "\"é/~\"", 2, 3);
}

#[test]
fn values_and_keys_in_yaml() {
    let text = "é: &a\n  - 1\n  - {b: x}\nempty:\ncopy: *a\nlast: 'q' # c\n";
    let document = parse("a.yaml", text).unwrap();
    assert_shows(document.at("/é"), "- 1\n  - {b: x}", 2, 3);
    assert_shows(document.at("/é/1"), "{b: x}", 3, 5);
    assert_shows(document.at("/empty"), "empty", 4, 1);
    assert_shows(document.at("/copy/1/b"), "x", 3, 9);
    assert_shows(document.at("/last"), "'q'", 6, 7);
}

#[test]
fn a_word_inside_a_string_is_found_past_escapes_and_line_breaks() {
    for (name, text, line, column) in [
        ("a.json", r#"{"a": "\"\u00e9\ud83d\ude00\n é word!"}"#, 1, 33),
        ("a.yaml", "a: é.word!", 1, 6),
        ("a.yaml", "a: 'it''s word!'", 1, 11),
        ("a.yaml", "a: \"\\x41\\U0001F600 b\\\n   word!\"", 2, 4),
        ("a.yaml", "a: one\n  two word!", 2, 7),
        ("a.yaml", "a: |\n  \"one\"\n\n    two word!\n", 4, 9),
        ("a.yaml", "a: >-\n  one\n  two\n\n  word!\n", 5, 3),
    ] {
        let document = parse(name, text).unwrap();
        let start = document.value()["a"].as_str().unwrap().find("word").unwrap();
        assert_shows(document.within("/a", start..start + 4), "word", line, column);

        let cursor = Cursor { pointer: "/a".to_owned(), on_key: false, offset: start + 1 };
        assert_eq!(document.cursor(text.find("word").unwrap() + 1), Some(cursor), "{text}");
    }
}
