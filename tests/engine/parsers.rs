//! The syntax of paths and routes.

use agentbind::tool::Method;
use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Path, Selector, Slice};
use agentbind_core::recipe::route::Route;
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
        ("list.rows[-0]", "[-0]", "the last element is `-1`"),
        ("list.rows[::2]", "[::2]", "no step"),
        ("list.rows[3:1]", "[3:1]", "no element"),
        ("list.rows[:0]", "[:0]", "no element"),
        ("list.rows[1:x]", "[1:x]", "brackets hold"),
        ("list.a?.b", "?", "after the step or at the end"),
        ("list?[0]?.b", "?", "after the step or at the end"),
        ("list.?", ".", "field name must follow"),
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
fn a_wrong_fallback_is_blamed_on_the_right_bytes() {
    for (text, blamed, words) in [
        ("a.x ??", "??", "must follow"),
        ("a.x ?? ?? b.y", "??", "must follow"),
        ("?? a.x", "", "empty"),
        ("a.x ?? 'none'", "'none'", "double quotes"),
        (r#"a.x ?? "none" ?? b.y"#, "?", "comes last"),
        ("a.x ?? 99999999999999999999", "99999999999999999999", "64 bits"),
        ("a.x ?? b..y", ".", "field name must follow"),
    ] {
        let error = Expression::parse(text).unwrap_err();
        assert_eq!(&text[error.range.clone()], blamed, "{text}");
        assert!(error.message.contains(words), "{text}: {error}");
    }
    let template = Template::parse(r#"<{a["??"] ?? b?.y? ?? "}??{"}>{{"#).unwrap();
    let (_, hole) = &template.holes[0];
    assert_eq!(hole.paths.iter().map(|it| &it.text).collect::<Vec<_>>(), [r#"a["??"]"#, "b?.y?"]);
    assert_eq!(hole.fallback.as_ref().unwrap().value, "}??{");
    assert_eq!(template.fill(["x".to_owned()]), "<x>{");
    assert!(Condition::parse("!a?.x").unwrap_err().message.contains("no meaning here"));
}

/// The expected ranges are those of RFC 9535, section 2.3.4.2.2, for a step of 1.
#[test]
fn a_slice_takes_what_the_standard_says_and_never_more_than_its_bound() {
    let bounds = || [None].into_iter().chain((-7..=7).map(Some));
    for (start, end) in bounds().flat_map(|start| bounds().map(move |end| (start, end))) {
        let (slice, mut most) = (Slice { start, end }, 0);
        for length in 0..20_i64 {
            let clamp = |it: i64| (if it < 0 { length + it } else { it }).clamp(0, length) as usize;
            let expected = clamp(start.unwrap_or(0))..clamp(end.unwrap_or(length));
            assert!(slice.range(length as usize).eq(expected.clone()), "{slice:?} of {length}");
            most = most.max(expected.len() as u64);
        }
        assert!(slice.max_len().map_or(most > 0, |bound| bound == most), "{slice:?}");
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
    fn any_text_parses_or_is_blamed_within_itself(text in r"(a|GET /)?([.\[\]*{}/0-9a$' ?:-]|\[\x22|\x22\]|\\|\[\*\]|\[1\]|\.a|\PC|\n){0,12}") {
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
                let unmarked = text.char_indices().filter(|(at, _)| ![path.optional_step, path.optional_value].contains(&Some(*at)));
                let unmarked: String = unmarked.map(|(_, it)| it).collect();
                prop_assert_eq!(format!("{}{}", path.step, written.collect::<String>()), unmarked);
            }
        }
    }

    #[test]
    fn any_condition_or_text_parses_or_is_blamed_within_itself(text in r"(a|\$item|#status|\?|\?\?|[.\[\]{}!=<>& 1é]|\[\x22|\x22\]|\x22|\\|\PC){0,12}") {
        let paths = [Condition::parse(&text).map(|it| vec![it.path]), Expression::parse(&text).map(|it| it.paths), Template::parse(&text).map(|it| it.expressions().flat_map(|it| it.paths.clone()).collect())];
        for parsed in paths {
            match parsed {
                Err(error) => prop_assert!(text.get(error.range).is_some()),
                Ok(paths) => prop_assert!(paths.iter().all(|path| text[path.offset..].starts_with(&path.text))),
            }
        }
    }

    #[test]
    fn a_written_path_reads_back(
        step in "[a-z][a-z0-9_]{0,8}",
        parts in prop::collection::vec((0..4, r"[\w$@é-]([\w ]{0,4}\w)?|[.\[\]*?\x22\\ \na]{0,4}", any::<i64>()), 0..8),
    ) {
        let (mut text, mut expected) = (step.clone(), Vec::new());
        for (choice, key, index) in &parts {
            let (written, selector) = match choice {
                0 => (Selector::Key(key.into()).to_string(), Selector::Key(key.into())),
                2 => (format!("[{}]", json!(key)), Selector::Key(key.into())),
                1 => (format!("[{index}]"), Selector::Index(*index)),
                _ => ("[*]".to_owned(), Selector::ALL),
            };
            text += &written;
            expected.push(selector);
        }
        let path = Path::parse(&text).unwrap();
        prop_assert_eq!(path.step, step);
        prop_assert_eq!(path.parts.into_iter().map(|part| part.selector).collect::<Vec<_>>(), expected);
    }
}
