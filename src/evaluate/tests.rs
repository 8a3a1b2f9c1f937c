//! The evaluator alone, with plain values for results.

use agentbind_core::plan::{Expected, Schema};
use agentbind_core::recipe::condition::Condition;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::rows::WALKS;
use super::*;

/// `a` is one reply, `gone` was skipped, and without a cache each filter is a plain scan.
struct Sample<'a> {
    a: &'a Reply,
    item: Reply,
    gone: Reply,
    cache: Option<&'a Cache>,
}

impl<'a> Sample<'a> {
    fn new(a: &'a Reply, item: &Value, cache: Option<&'a Cache>) -> Self {
        Self { a, item: item.clone().into(), gone: Reply::skipped(Gap::Skipped), cache }
    }

    fn resolve(&self, expression: &Expression) -> Result<Found, Nothing> {
        Evaluator::new(self).resolve(expression, Gather::default(), false).outcome
    }

    fn judge(&self, condition: &Condition) -> Result<Option<bool>, String> {
        let truth = Evaluator::new(self).judge(&condition.test)?;
        Ok((!matches!(truth, Truth::Unknown(_))).then_some(truth == Truth::True))
    }
}

impl Starts for Sample<'_> {
    fn reply(&self, path: &Path) -> &Reply {
        match &*path.step {
            ITEM => &self.item,
            "gone" => &self.gone,
            _ => self.a,
        }
    }

    fn element(&self) -> Option<(usize, &Cache)> {
        self.cache.map(|cache| (0, cache))
    }
}

fn shop() -> Reply {
    Reply::new(json!({
        "rows": [
            { "id": 1, "name": "bug", "ok": true, "tags": ["x", "y"] },
            { "id": 2, "name": "débt", "ok": false, "tags": [], "note": null },
            { "id": 3, "name": "v12", "tags": ["y"], "note": "n" },
        ],
        "two": 2, "yes": true, "no": false, "null": null, "none": [], "holes": ["p", null, 1.5],
        "pattern": "b.*", "wrong": "(",
    }))
}

#[test]
fn filters_and_functions_give_values() {
    let shop = shop();
    let sample = Sample::new(&shop, &json!({ "kind": "bug" }), None);
    for (text, expected) in [
        ("a.rows[?@.name == $item.kind].id", json!([1])),
        ("a.rows[? ( $item.kind!=@.name ) ].id", json!([2, 3])),
        ("a.rows[?@.ok].id", json!([1])),
        ("a.rows[?!@.ok].id", json!([2, 3])),
        ("a.rows[?2 <= @.id && @.id < 2.5 || @.ok].id", json!([1, 2])),
        ("a.rows[?@.id >= a.two && (@.id < 2.5 || @.ok)].id", json!([2])),
        ("a.rows[?@.note == null].id", json!([1, 2])),
        ("a.rows[?@.note != \"n\"].id", json!([2])),
        ("a.rows[?@.tags[?@ == \"y\"]].id", json!([1, 3])),
        ("a.rows[?@.id > 1].tags[?@ != \"x\"]", json!(["y"])),
        ("a.rows[?length(@.tags) == a.two].tags[*]", json!(["x", "y"])),
        ("a.rows[?@.id == value(a.rows[?@.ok].id)].name", json!(["bug"])),
        ("a.rows[?match(@.name, \"v[0-9]\")].id", json!([])),
        ("a.rows[?search(@.name, \"v[0-9]\")].id", json!([3])),
        ("a.rows[?match(@.name, a.pattern)].id", json!([1])),
        ("a.rows[?@.id > 1].note?", json!(["n"])),
        ("length(a.rows)", json!(3)),
        ("length(a.rows[*].tags[*])", json!(3)),
        ("length(a.rows[?@.id > 9])", json!(0)),
        ("length(a.rows[1].name)", json!(4)),
        ("length(a.rows[*].note?)", json!(1)),
        ("length(a.null) ?? length(a.absent) ?? 0", json!(0)),
        ("value(a.rows[?@.id == 1].tags)", json!(["x", "y"])),
        ("value(a.rows[?@.id == 9].id) ?? a.two", json!(2)),
        ("value(a.rows[?@.id == gone.id].id) ?? a.two", json!(2)),
        ("join(a.rows[*].id, \", \")", json!("1, 2, 3")),
        ("join(a.holes?, \"\\n\")", json!("p\n1.5")),
        ("join(a.none, \",\") ?? \"none\"", json!("none")),
    ] {
        assert_eq!(
            sample.resolve(&Expression::parse(text).unwrap()).unwrap().value,
            expected,
            "{text}"
        );
    }
    let reason = |text: &str| text.to_owned();
    for (text, nothing) in [
        ("a.absent[?@.ok]", Nothing::Absent(reason("`a.absent` is absent"))),
        ("a.two[?@.ok].x", Nothing::Misfit(reason("`a.two` is a number, not an array"))),
        ("a.rows[?@.id > 1].ok", Nothing::Incomplete(reason("`a.rows[2].ok` is absent"))),
        ("a.rows[*].note[?@].x", Nothing::Incomplete(reason("`a.rows[0].note` is absent"))),
        (
            "a.rows[?@.name > 1] ?? []",
            Nothing::Misfit(reason("`@.name` is a string, not a number")),
        ),
        ("a.none[?a.yes || gone.x]", Nothing::Gap(Gap::Skipped)),
        ("a?.rows[?@.tags[?@ == gone.x]]", Nothing::Gap(Gap::Skipped)),
        ("value(a.none[*])", Nothing::Absent(reason("`a.none[*]` has no element"))),
        (
            "value(a.rows[*]) ?? 1",
            Nothing::Misfit(reason("`a.rows[*]` has 3 elements, and `value` takes one")),
        ),
        ("length(a.two)", Nothing::Misfit(reason("`a.two` is a number, not an array or a string"))),
        (
            "join(a.holes, \"\") ?? \"\"",
            Nothing::Incomplete(reason("an element of `a.holes` is null")),
        ),
    ] {
        assert_eq!(sample.resolve(&Expression::parse(text).unwrap()), Err(nothing), "{text}");
    }
}

#[test]
fn a_condition_is_true_false_or_unknown() {
    let shop = shop();
    let judge =
        |text| Sample::new(&shop, &Value::Null, None).judge(&Condition::parse(text).unwrap());
    let (yes, no, unknown) = (Some(true), Some(false), None);
    for (text, expected) in [
        ("a.yes || gone.x", yes),
        ("gone.x || a.yes", yes),
        ("gone.x || a.no", unknown),
        ("gone.x && a.no", no),
        ("a.yes && gone.x", unknown),
        ("!gone.x", unknown),
        ("!(a.absent == 1)", unknown),
        ("!(a.no || a.absent)", yes),
        ("a.two == a.rows[1].id", yes),
        ("a.null == a.null", unknown),
        ("a.two != a.absent", unknown),
        ("null == a.absent", yes),
        ("a.null != 1", yes),
        ("a.rows[?@.id == 9]", no),
        ("a.rows[?@.ok == true]", unknown),
        ("length(a.rows[?@.ok == true]) > 0", unknown),
        ("a.rows[?@.ok == null || @.ok == true]", yes),
        ("a.holes[?@ == null]", yes),
        ("length(a.none)", no),
        ("value(a.none[*]) == null", yes),
        ("value(a.none[*]) != 1", unknown),
        ("!match(a.absent, \"a\")", unknown),
        ("match(a.two, \"2\")", no),
        ("a.no && a.pattern > 1", no),
    ] {
        assert_eq!(judge(text), Ok(expected), "{text}");
    }
    for (text, words) in [
        ("value(a.rows[*].id) == 1", "3 elements"),
        ("\"2\" == a.two", "`a.two` is a number, not a string"),
        ("a.yes > a.no", "have an order"),
        ("a.rows[?@.id < 3].ok", "array of booleans"),
        ("!search(a.pattern, a.wrong)", "not a pattern"),
    ] {
        assert!(judge(text).unwrap_err().contains(words), "{text}");
    }
}

#[test]
fn a_condition_compares_every_digit() {
    for (text, number, holds) in [
        ("s == 0.1", "0.10000000000000000001", false),
        ("s > 0.1", "0.10000000000000000001", true),
        ("s > 18446744073709551615", "18446744073709551616", true),
        ("s == 5", "0.50e1", true),
        ("s", "1e-400", true),
        ("s", "-0.0", false),
    ] {
        let (reply, condition) =
            (Reply::of(number.parse().unwrap()), Condition::parse(text).unwrap());
        assert_eq!(Evaluator::new(&reply).judge(&condition.test), Ok(holds.into()), "{text}");
    }
}

#[test]
fn a_filter_does_not_trust_an_element_that_does_not_fit_its_schema() {
    let rows = json!([{ "state": "open" }, { "state": 1 }, { "error": "busy" }, null, {}]);
    let mut expression = Expression::parse("a[?!@.state || @.state != \"closed\"]").unwrap();
    let schema = Some(Schema::new(json!({ "type": "string" })));
    let expected = Expected { schema, fields: vec!["state".to_owned()] };
    expression.expect(&mut |_| expected.clone());
    let found = Sample::new(&rows.into(), &Value::Null, None).resolve(&expression).unwrap();
    assert_eq!((found.value.as_str(), found.undecided), (r#"[{"state":"open"},{}]"#, 3));
}

#[test]
fn a_filter_sees_what_is_missing_inside_a_fan_out_of_pages() {
    let pages = |last| Reply::of_parts(vec![json!({ "n": 1 }).into(), last]);
    let all = Reply::of_parts(vec![
        pages(json!({ "n": 2 }).into()),
        pages(Reply::skipped(Gap::Tolerated)),
    ]);
    let resolve =
        |text| Sample::new(&all, &Value::Null, None).resolve(&Expression::parse(text).unwrap());
    let found = resolve("a[?!@[1].x][*].n").unwrap();
    assert_eq!((found.value.as_str(), found.undecided), ("[1,2]", 1));
    let found = resolve("a[?@[0].n == 1][*].n").unwrap();
    assert_eq!((found.value.as_str(), found.gap), ("[1,2,1]", Some(Gap::Tolerated)));
}

/// The rows in one result, in pages of three, and as the results of a fan-out, each with its path.
/// A number stands for an element or a page with no result.
fn layouts(rows: &[Value]) -> [(Reply, &'static str); 3] {
    let gap = |row: &Value| {
        Some(Reply::skipped([Gap::Skipped, Gap::Tolerated][row.as_u64()? as usize % 2]))
    };
    let page = |rows: &[Value]| match &rows[0] {
        Value::Null => Reply::new(json!({})),
        first => gap(first).unwrap_or_else(|| json!({ "rows": rows }).into()),
    };
    let result = |row: &Value| gap(row).unwrap_or_else(|| row.clone().into());
    [
        (json!({ "rows": rows }).into(), "a.rows"),
        (Reply::of_parts(rows.chunks(3).map(page).collect()), "a[*].rows"),
        (Reply::of_parts(rows.iter().map(result).collect()), "a"),
    ]
}

#[test]
fn ten_times_the_elements_and_rows_take_ten_times_the_walks() {
    let walks = |size: usize, form: &str, layout: usize| {
        let row = |id: usize| match id % 4 {
            1 => json!({ "id": null, "x": id / 20, "y": id % 20 }),
            _ => json!({ "id": id, "x": id / 20, "y": id % 20, "on": !id.is_multiple_of(3) }),
        };
        let rows = Vec::from_iter((0..size).map(row));
        let (a, path) = &layouts(&rows)[layout];
        let (expression, cache) =
            (Expression::parse(&form.replace("ROWS", path)).unwrap(), Cache::default());
        WALKS.set(0);
        rows.iter().for_each(|item| {
            drop(Sample::new(a, item, Some(&cache)).resolve(&expression).unwrap())
        });
        WALKS.get()
    };
    for form in [
        "ROWS[?@.id == $item.id].x",
        "ROWS[?@.on && $item.id == @.id && @.y <= $item.y].x",
        "ROWS[?@.y == $item.y && @.x == $item.x].x",
        "ROWS[?@.id == $item.id && @.x == $item.x].x",
        "ROWS[?@.id == $item.id && @.y < length(ROWS[?@.on])].x",
        "length(ROWS[?@.on])",
    ] {
        for layout in 0..3 {
            let (small, large) = (walks(40, form, layout), walks(400, form, layout));
            assert!(large <= 12 * small, "{form} in layout {layout}: {large} and {small}");
        }
    }
}

fn any_row() -> impl Strategy<Value = Value> {
    let keys = json!([1, 1, 2, 2, 1.0, "a", "a", "b", null, "absent", true, [1], { "k": 1 }]);
    let rare = json!(["1", "1.0", "true", ""]);
    let [keys, rare] = [keys, rare].map(|it| select(it.as_array().unwrap().clone()));
    let key = || prop_oneof![40 => keys.clone(), 1 => rare.clone()];
    let object = [key(), key(), key()].prop_map(|values| {
        ["k", "l", "v"].into_iter().zip(values).filter(|it| it.1 != "absent").collect()
    });
    prop_oneof![10 => object, 1 => select(vec![json!(0), json!(1), json!(null), json!("text")])]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(400)
    })]

    #[test]
    fn a_lookup_gives_the_answers_of_a_scan(
        rows in prop::collection::vec(any_row(), 0..9),
        items in prop::collection::vec(any_row(), 4),
        tests in prop::collection::vec(select(&[
            "@.k == $item.k", "$item.l == @.l", "@.k == $item.l", "@ == $item", "@.v", "@.v != 1",
            "@.v > 1", "@.l != $item.v", "(@.k == $item.k || @.v)", "@.k.k == $item.k", "$item.v",
            "length(@.l) == $item.k", "@.k == value($item.l[*])", "@.k == @.l",
        ][..]), 1..4),
        form in select(&["ROWS[?TEST]", "ROWS[?TEST].v", "ROWS[?TEST].v?", "ROWS[?@.l].k[?@ == $item.k]", "ROWS[?TEST].v[?@ == $item.k]?"][..]),
        has_schemas: bool,
    ) {
        let schema = Schema::new(json!({ "type": ["integer", "string", "array", "object"] }));
        let expected = Expected { schema: has_schemas.then_some(schema), fields: Vec::new() };
        for (a, path) in layouts(&rows) {
            let text = form.replace("ROWS", path).replace("TEST", &tests.join(" && "));
            let mut expression = Expression::parse(&text).unwrap();
            let mut condition = Condition::parse(text.trim_end_matches('?')).unwrap();
            expression.expect(&mut |_| expected.clone());
            condition.expect(&mut |_| expected.clone());
            let cache = Cache::default();
            for item in &items {
                let [lookup, scan] = [Some(&cache), None].map(|cache| {
                    let sample = Sample::new(&a, item, cache);
                    let found = sample.resolve(&expression);
                    (found.map(|it| Found { undecided: it.undecided.min(1), ..it }), sample.judge(&condition))
                });
                prop_assert_eq!(lookup, scan, "{} for {}", text, item);
            }
        }
    }
}
