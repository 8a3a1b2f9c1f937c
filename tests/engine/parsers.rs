//! The syntax of paths and routes.

use agentbind::recipe::Method;
use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::path::{Path, Selector};
use agentbind_core::recipe::reach::Reach;
use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::select::select;
use agentbind_core::recipe::template::Template;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

#[test]
fn a_wrong_path_is_blamed_on_the_right_bytes() {
    for (text, blamed, words) in [
        ("", "", "empty"),
        ("$.list.rows", "$", "`$input` or `$item`"),
        ("$inputs.a", "$inputs", "`$input` or `$item`"),
        ("list#state", "#state", "`#status`"),
        ("$item#status", "#", "unexpected"),
        (".rows", ".", "id of a step"),
        ("list..rows", ".", "field name must follow"),
        ("list.", ".", "field name must follow"),
        ("list.rows[*.isbn", "[", "never closed"),
        ("list.rows[[0]]", "[", "never closed"),
        ("list.rows[-1]", "[-1]", "negative"),
        ("list.rows[+1]", "[+1]", "brackets hold"),
        ("list.rows[]", "[]", "brackets hold"),
        ("list['é']", "['é']", "`.name`"),
        (r#"list["a]"#, "\"", "never closed"),
        (r#"list["a\"]"#, "\"", "never closed"),
        (r#"list["a""#, "[", "never closed"),
        (r#"list["a"b]"#, "b", "where `]` belongs"),
        (r#"list["\x"]"#, r#""\x""#, "JSON string"),
        ("list[name]", "[name]", r#"`["name"]`"#),
        ("list[99999999999999999999]", "[99999999999999999999]", "too large"),
        ("list.*", ".*", "`[*]`"),
        ("list.rows ", "rows ", "space"),
        ("list[0]é", "é", "unexpected"),
        ("list.a]", "]", "unexpected"),
    ] {
        let error = Path::parse(text).unwrap_err();
        assert_eq!(&text[error.range.clone()], blamed, "{text}");
        assert!(error.message.contains(words), "{text}: {error}");
    }
}

#[test]
fn routes_name_their_parameters_and_stay_below_the_base_url() {
    let route = Route::parse("PUT /users/{user}/files/{file name}.json").unwrap();
    assert_eq!(route.method, Method::Put);
    assert_eq!(route.parameters().collect::<Vec<_>>(), ["user", "file name"]);
    for (text, blamed) in [
        ("/rows", "/rows"),
        ("get /rows", "get"),
        ("GET http://localhost/rows", "http://localhost/rows"),
        ("GET /a/{b", "{"),
        ("GET /a/{}", "{}"),
        ("GET /a}", "}"),
        ("GET /a?b=1", "?b=1"),
        ("GET /a/../b", ".."),
        ("GET /a/%2E%2e", "%2E%2e"),
        ("GET /a\\b", "\\"),
        ("GET /a\nb", "\n"),
    ] {
        assert_eq!(&text[Route::parse(text).unwrap_err().range], blamed, "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_parses_or_is_blamed_within_itself(text in r"(a|GET /)?([.\[\]*{}/0-9a$' -]|\[\x22|\x22\]|\\|\[\*\]|\[1\]|\.a|\PC|\n){0,12}") {
        if let Err(error) = Route::parse(&text) {
            prop_assert!(text.get(error.range).is_some());
        }
        match Path::parse(&text) {
            Err(error) => prop_assert!(text.get(error.range).is_some()),
            Ok(path) => {
                let written = path.parts.iter().map(|part| match part.selector {
                    Selector::Key(_) if !text[part.range.clone()].starts_with('[') => format!(".{}", &text[part.range.clone()]),
                    _ => text[part.range.clone()].to_owned(),
                });
                prop_assert_eq!(&format!("{}{}", path.step, written.collect::<String>()), &text);
                let result = json!({ "a": [{ "a": [1, null] }, []] });
                let found = select(&path, Reach::of(&path.parts, &result), None);
                prop_assert!(!found.is_ok_and(|value| value.is_null()));
            }
        }
    }

    #[test]
    fn any_condition_or_text_parses_or_is_blamed_within_itself(text in r"(a|\$item|#status|[.\[\]{}!=<>& 1é]|\[\x22|\x22\]|\x22|\\|\PC){0,12}") {
        let paths = [Condition::parse(&text).map(|it| vec![it.path]), Template::parse(&text).map(|it| it.paths().cloned().collect())];
        for parsed in paths {
            match parsed {
                Err(error) => prop_assert!(text.get(error.range).is_some()),
                Ok(paths) => prop_assert!(paths.iter().all(|path| text[path.offset..].starts_with(path.text))),
            }
        }
    }

    #[test]
    fn a_written_path_reads_back(
        step in "[a-z][a-z0-9_]{0,8}",
        parts in prop::collection::vec((0..4, r"[\w$@é-]([\w ]{0,4}\w)?|[.\[\]*\x22\\ \na]{0,4}", any::<usize>()), 0..8),
    ) {
        let (mut text, mut expected) = (step.clone(), Vec::new());
        for (choice, key, index) in &parts {
            let (written, selector) = match choice {
                0 => (Selector::Key(key.into()).to_string(), Selector::Key(key.into())),
                2 => (format!("[{}]", json!(key)), Selector::Key(key.into())),
                1 => (format!("[{index}]"), Selector::Index(*index)),
                _ => ("[*]".to_owned(), Selector::Each),
            };
            text += &written;
            expected.push(selector);
        }
        let path = Path::parse(&text).unwrap();
        prop_assert_eq!(path.step, step);
        prop_assert_eq!(path.parts.into_iter().map(|part| part.selector).collect::<Vec<_>>(), expected);
    }
}
