//! The syntax of paths and routes.

use agentbind::tool::Method;
use agentbind_core::plan::{Expected, Schema};
use agentbind_core::recipe::DEEPEST_EXPRESSION;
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
    assert_eq!(hole.paths().map(|it| &it.text).collect::<Vec<_>>(), [r#"a["??"]"#, "b?.y?"]);
    assert_eq!(hole.fallback.as_ref().unwrap().value, "}??{");
    assert_eq!(template.fill(["x".to_owned()]), "<x>{");
    assert!(Condition::parse("!a?.x").unwrap_err().message.contains("no meaning here"));
}

#[test]
fn a_wrong_test_or_function_is_blamed_on_the_right_bytes() {
    for (text, blamed, words) in [
        ("@.x", "@", "only inside"),
        ("$index == 1", "$index", "classify[$index]"),
        ("a.rows[$index]", "[$index]", "right after a step"),
        ("a[?@.x == 1", "[", "never closed"),
        ("a[?@.x = 1]", "=", "a comparison is"),
        ("a[?@.x == ]", "==", "a value must follow"),
        ("a[?@.x == 'é']", "'é'", "double quotes"),
        ("a[?@.x?]", "?", "no meaning here"),
        ("a[?]", "", "empty"),
        ("a[?@.ok]#status", "#status", "before the filter"),
        ("a.x &&", "&&", "a test must follow"),
        ("a.x & a.y", "&", "`&&`"),
        ("a.x and a.y", " ", "`&&`"),
        ("a.x == 1 or a.y", "o", "`||`"),
        ("a.x == a.y == a.z", "=", "unexpected"),
        ("(a.x || a.y", "(", "never closed"),
        ("!a.x == 1", "!", "opposite"),
        ("1 == 1", "1", "must read a path"),
        ("a[?true]", "true", "must read a path"),
        ("true < a.x", "true", "have an order"),
        ("count(a[*]) > 1", "count", "`length`"),
        ("size(a) > 1", "size", "the functions are"),
        ("length(value(a[*])) > 1", "value", "takes a path"),
        ("length(a, 1) > 1", ",", "where `)` belongs"),
        ("length(a)? > 1", "?", "no meaning here"),
        ("value(a.x) == 1", "a.x", "wildcard or a filter"),
        ("join(a.x)", ")", "a path and a string"),
        ("join(a.x, 1)", "1", "a path and a string"),
        ("a.x == match(a.y, \"b\")", "match", "is a test"),
        ("match(a.x, 1)", "1", "a text and a pattern"),
        (r#"match(a.x, "(a)\\1")"#, r#""(a)\\1""#, "backtracking"),
        (r#"search(a.x, "(?=a)")"#, r#""(?=a)""#, "lookaround"),
        (r#"search(a.x, "\\d+")"#, r#""\\d+""#, "`[0-9]`"),
        (r#"search(a.x, "a+?")"#, r#""a+?""#, "repeat"),
        (r#"search(a.x, "[b-a]")"#, r#""[b-a]""#, "range"),
        (r#"search(a.x, "(a{999}){999}")"#, r#""(a{999}){999}""#, "too large"),
    ] {
        let error = Condition::parse(text).unwrap_err();
        assert_eq!(&text[error.range.clone()], blamed, "{text}");
        assert!(error.message.contains(words), "{text}: {error}");
    }
}

#[test]
fn nesting_has_a_limit() {
    for (open, close) in [("(", ")"), ("!", ""), ("a[?", "]"), ("length(a[?", "])")] {
        let nested = |depth| Condition::parse(&(open.repeat(depth) + "a" + &close.repeat(depth)));
        assert!(nested(DEEPEST_EXPRESSION).is_ok());
        for depth in [DEEPEST_EXPRESSION + 1, 100_000] {
            assert!(nested(depth).unwrap_err().message.contains("at most 32 deep"));
        }
    }
}

#[test]
fn a_key_ends_only_at_what_has_a_meaning_where_it_stands() {
    let keys = |path: &Path| path.selectors().map(ToString::to_string).collect::<String>();
    let last = |text| keys(Condition::parse(text).unwrap().all_paths().last().unwrap());
    assert_eq!(last("a.size(px),x==1"), ".size(px),x");
    assert_eq!(last("(a.size)"), ".size");
    assert_eq!(last("a.x&&a[?@.@type]"), ".@type");
    assert_eq!(last("null.x == null"), ".x");
    assert_eq!(Condition::parse("true == 1").unwrap().paths().next().unwrap().step, "true");
    let expression = Expression::parse("length.P/E (ttm) && <b> ?? value.x").unwrap();
    assert_eq!(expression.paths().map(keys).collect::<Vec<_>>(), [".P/E (ttm) && <b>", ".x"]);
    let template = Template::parse(r#"{join(a[?@.x == {"}": 1}].y, "}")}}}"#).unwrap();
    assert_eq!(template.fill(["x".to_owned()]), "x}");
}

#[test]
fn every_path_is_listed_and_keeps_what_is_expected_of_it_in_a_plan() {
    let text = "value(a[?@.t[?@.n == b.n] && !c[$index].x].id) ?? d?[?@ == e]";
    let mut expression = Expression::parse(text).unwrap();
    let steps =
        |paths: &mut dyn Iterator<Item = &Path>| paths.map(|it| &*it.step).collect::<String>();
    assert_eq!(steps(&mut expression.all_paths()), "a@@bcd@e");
    assert_eq!(steps(&mut expression.paths()), "abcde");
    assert_eq!(steps(&mut expression.needed_paths()), "abce");
    assert!(expression.reads_the_item());
    let tested = expression.operands[0].path.tested_paths();
    assert_eq!(
        Vec::from_iter(tested.iter().map(|it| Path::inside(it.selectors()))),
        ["[*].t[*].n", "[*].t[*]"]
    );

    assert_eq!(json!(expression), json!(text));
    let schema = |path: &Path| Some(Schema::new(json!({ "title": path.text })));
    expression.expect(&mut |path| Expected { schema: schema(path), fields: Vec::new() });
    let embedded: Expression = serde_json::from_value(json!(expression)).unwrap();
    assert!(embedded.all_paths().all(|path| path.expected.schema == schema(path)));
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
    fn any_condition_or_text_parses_or_is_blamed_within_itself(text in r"(a|a\[\?@|\$item|\[\$index\]|length\(|match\(|join\(|null|==|&&|#status|\?|\?\?|[.\[\]{}()@,!=<>& 1é]|\[\x22|\x22\]|\x22|\\|\PC){0,12}") {
        let paths = [Condition::parse(&text).map(|it| it.all_paths().cloned().collect::<Vec<_>>()), Expression::parse(&text).map(|it| it.all_paths().cloned().collect()), Template::parse(&text).map(|it| it.all_paths().cloned().collect())];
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
