//! Seeded properties: no input makes a loader or the path parser panic or hang.

use agentbind_build::internal::load::{Document, Files};
use agentbind_core::pointer;
use agentbind_core::recipe::path::Path;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::folder::{Folder, parse};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Random bytes rarely get past the first token, so texts are made of pieces that mean something.
fn soup(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..24).prop_map(|pieces| pieces.concat())
}

const PIECES: &[&str] = &[
    "{", "}", "[", "]", ",", ":", ": ", "\"", "'", "\\", "\\u", "d83d", "\n", "\n  ", "\r", "\t",
    " ", "- ", "? ", "a", "a: ", "\"a\":", "é", "😀", "1", "-", ".", "e", "null", "&x ", "*x",
    "<<: ", "!!str ", "!", "|", ">", "#", "//", "/*", "*/", "---\n", "...", "%YAML ", "\u{feff}",
    "\u{85}", "\0",
];

pub fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        soup(PIECES).prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((soup(PIECES), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

pub fn pointers(here: String, value: &Value) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Array(all) => all.iter().zip(0..).map(|(v, i)| (format!("{here}/{i}"), v)).collect(),
        Value::Object(all) => all.iter().map(|(k, v)| (pointer::join(&here, k), v)).collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|(at, child)| pointers(at, child)).chain([here]).collect()
}

fn assert_all_is_located(document: &Document) {
    let length = document.source().text().len();
    for at in pointers(String::new(), document.value()) {
        for location in [document.at(&at), document.key(&at), document.within(&at, 1..3)] {
            assert!(location.span().range.end <= length && location.span().end().line > 0);
        }
    }
    for offset in 0..=length {
        let cursor = document.cursor(offset).unwrap();
        assert!(document.value().pointer(&cursor.pointer).is_some());
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_text_gives_a_located_value_or_a_diagnostic(text in soup(PIECES)) {
        for name in ["a.json", "a.yaml"] {
            match parse(name, &text) {
                Ok(document) => assert_all_is_located(&document),
                Err(error) => {
                    let shown = error.to_string();
                    prop_assert!(shown.starts_with("error[syntax/"));
                    prop_assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
                }
            }
        }
    }

    #[test]
    fn any_path_parses_or_fails_inside_its_text(
        text in soup(&["a", "b_1", ".", "[", "]", "*", "0", "99999999999999999999", "-", "$", " ", "é", "\""]),
    ) {
        match Path::parse(&text) {
            Ok(path) => prop_assert!(path.parts.iter().all(|part| text.get(part.range.clone()).is_some())),
            Err(error) => prop_assert!(text.get(error.range).is_some()),
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn json_is_read_as_serde_json_wrote_it_and_each_span_holds_its_value(value in value()) {
        let document = parse("a.json", &format!("{value:#}")).unwrap();
        prop_assert_eq!(document.value(), &value);
        for at in pointers(String::new(), &value) {
            let written: Value = serde_json::from_str(document.at(&at).span().text()).unwrap();
            prop_assert_eq!(Some(&written), value.pointer(&at));
        }
    }

    #[test]
    fn any_bytes_give_a_value_or_a_diagnostic(
        mark in prop::sample::select(vec![&b""[..], b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"{\0"]),
        bytes in prop::collection::vec(any::<u8>(), 0..12),
    ) {
        let folder = Folder::new();
        folder.file("a.yaml", [mark, &bytes].concat());
        match Files::default().document(&folder.path("a.yaml")) {
            Ok(document) => assert_all_is_located(&document),
            Err(error) => prop_assert!(error.to_string().starts_with("error[syntax/")),
        }
    }
}
