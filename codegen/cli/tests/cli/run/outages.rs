//! Seeded recipes whose lookups lose fields or fail: each write that the server gets is one of the
//! undisturbed run, unless the recipe allows the difference.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::Leeway::{Exact, Fewer, Instead, Whole};
use super::scene::{Scene, strs};
use crate::dice::Dice;

const RECIPES: u64 = 44;
const RUNS_OF_EACH: usize = 4;
const ROWS: usize = 3;

/// How a write may differ, after one of these losses.
#[derive(Clone, Copy)]
enum Leeway {
    Exact,
    /// It maps whole results, and passes on each as it came.
    Whole,
    /// `owner` has this value, or is left out.
    Instead(Option<&'static str>, &'static [&'static str]),
    /// Each of its arrays lacks the same rows.
    Fewer(&'static [&'static str]),
}

const PRICED: Leeway = Fewer(&["rows.due", "price"]);
const STOCKED: Leeway = Fewer(&["rows.due", "price", "stock"]);

const WRITES: [(&str, Leeway); 22] = [
    ("input_map: { owner: user.team }", Exact),
    ("input_map: { filter.owner: user.team, filter.state: 'rows[-1].price' }", Exact),
    ("x-text: { owner: '{user.id} of {user.team}' }", Exact),
    ("input_map: { owner: 'price[0].price' }", Exact),
    ("input_map: { any: price }", Whole),
    ("input_map: { tags: 'rows[*].id', filter.tags: 'price[*].price' }, x-when: 'price[*]'", Exact),
    ("input_map: { tags: 'rows[*].id', filter.tags: 'rows[*].price?' }", Exact),
    (
        "x-for-each: 'rows[*]', input_map: { owner: $item.price }, x-when: '$item.due != false'",
        Exact,
    ),
    ("x-for-each: 'stock[*]', x-text: { owner: '{$item.price} for {user.team}' }", Exact),
    ("x-for-each: 'price[*].price?', input_map: { owner: $item }", Exact),
    ("x-when: 'user.age != 0'", Exact),
    ("x-when: '!user.locked'", Exact),
    ("x-when: '!price[*].hold'", Exact),
    ("x-when: '!stock[*].hold'", Exact),
    ("input_map: { owner: 'user.team?' }", Instead(None, &["user.team"])),
    ("input_map: { owner: 'user?.team' }", Instead(None, &["user"])),
    ("x-text: { owner: 'of {user.team?}' }", Instead(None, &["user.team"])),
    (
        r#"input_map: { owner: 'user.team ?? "none"' }"#,
        Instead(Some("none"), &["user", "user.team"]),
    ),
    ("input_map: { owner: 'user.team ?? user.id' }", Instead(Some("u"), &["user.team"])),
    ("input_map: { tags: 'price[*].id', filter.tags: 'price[*].price' }", PRICED),
    ("input_map: { tags: 'price[*].id', filter.tags: 'stock[*].price' }", STOCKED),
    ("input_map: { tags: 'rows[*].price?' }", Fewer(&["rows.price"])),
];

/// A lookup or one of its fields, and the row that it is of.
type Loss = (&'static str, usize);

const LOSSES: [&str; 12] = [
    "user",
    "user.age",
    "user.id",
    "user.team",
    "rows",
    "rows.id",
    "rows.price",
    "rows.due",
    "price",
    "price.price",
    "stock",
    "stock.price",
];

/// A result without the fields that are lost. Some that may be `null` are that instead.
fn damaged(source: &str, row: usize, mut value: Value, losses: &[Loss]) -> Value {
    for (what, at) in losses.iter().filter(|(_, at)| *at == row || source == "user") {
        match what.strip_prefix(source).and_then(|it| it.strip_prefix('.')) {
            Some(field @ ("team" | "price")) if at % 2 == 0 => value[field] = Value::Null,
            Some(field) => drop(value.as_object_mut().unwrap().remove(field)),
            None => {}
        }
    }
    value
}

/// The replies of a world that `seed` decides, without what is lost.
fn replies(seed: u64, losses: &[Loss]) -> Vec<String> {
    let mut dice = Dice(!seed);
    let damaged = |source, row, value| damaged(source, row, value, losses);
    let reply = |source: &str, row: Option<usize>, value: Value| {
        let is_lost = losses.iter().any(|it| it.0 == source && row.is_none_or(|row| row == it.1));
        let path = row.map_or(format!("/{source}"), |row| format!("/{source}/{row}"));
        format!("{path} -> {}", if is_lost { "404".to_owned() } else { value.to_string() })
    };
    let user =
        json!({ "id": "u", "team": "ops", "age": dice.roll(2), "locked": dice.roll(2) == 0 });
    let (mut all, mut rows) = (vec![reply("user", None, damaged("user", 0, user))], Vec::new());
    let held = dice.roll(ROWS as u64 * 2) as usize;
    for row in 0..ROWS {
        let of = |source| json!({ "id": row.to_string(), "price": format!("{source}-{row}"), "due": true });
        rows.push(damaged("rows", row, of("rows")));
        for source in ["price", "stock"] {
            let mut value = of(source);
            value["hold"] = if row == held { "held" } else { "" }.into();
            value.as_object_mut().unwrap().retain(|_, it| it != "");
            all.push(reply(source, Some(row), damaged(source, row, value)));
        }
    }
    all.push(reply("rows", None, rows.into()));
    all
}

/// What the write may be instead, after these losses.
fn allowed(write: &Value, leeway: Leeway, losses: &[Loss]) -> Option<Value> {
    let mut write = write.clone();
    let rows = |causes: &[&str]| -> Vec<_> {
        losses.iter().filter(|it| causes.contains(&it.0)).map(|it| it.1.to_string()).collect()
    };
    match leeway {
        Instead(Some(owner), causes) if !rows(causes).is_empty() => write["owner"] = owner.into(),
        Instead(None, causes) if !rows(causes).is_empty() => {
            drop(write.as_object_mut()?.remove("owner"))
        }
        Whole => {
            for (row, it) in write["any"].as_array_mut()?.iter_mut().enumerate() {
                *it = damaged("price", row, it.take(), losses);
            }
        }
        Fewer(causes) => {
            let is_kept =
                |it: &Value| !rows(causes).iter().any(|row| it.as_str().unwrap().ends_with(row));
            for pointer in ["/tags", "/filter/tags"] {
                let array = write.pointer_mut(pointer).and_then(Value::as_array_mut);
                array.into_iter().for_each(|it| it.retain(is_kept));
            }
        }
        _ => return None,
    }
    Some(write)
}

/// Runs one recipe again and again, and gives the kinds of case and of outcome that it met.
fn disturb(seed: u64) -> Vec<String> {
    let mut dice = Dice(seed);
    let chosen = [seed as usize % WRITES.len(), dice.roll(WRITES.len() as u64) as usize];
    let each = "input_map: { id: $item.id }, x-tolerate: [404], x-for-each";
    let transport = *dice.pick(&["rest", "mcp"]);
    let mut steps = vec![
        "user x-tolerate: [404]".to_owned(),
        "rows x-tolerate: [404]".to_owned(),
        format!("price {each}: 'rows[*]', x-when: '$item.due == true'"),
        format!("stock {each}: '{}'", dice.pick(&["price", "price[*]"])),
    ];
    steps.extend(chosen.iter().enumerate().map(|(place, &at)| {
        let keys = WRITES[at].0;
        format!("write{place} tool: json, transport: {transport}, fixed_params: {{ note: '{at}' }}, {keys}")
    }));
    let scene = Scene::new(&strs(&steps), &[]);
    let run = |losses: &[Loss]| {
        let (finished, calls) = scene.replies(&strs(&replies(seed, losses))).run("");
        let body = |call: &String| call[call.find('{').expect(call)..].parse::<Value>().unwrap();
        (finished, calls.iter().map(body).collect::<Vec<_>>())
    };
    let (finished, undisturbed) = run(&[]);
    finished.exits(0);
    let kind = |write: &Value| write["note"].as_str().unwrap().parse::<usize>().unwrap();
    let mut met: Vec<_> = undisturbed.iter().map(|it| format!("write {}", kind(it))).collect();
    for _ in 0..RUNS_OF_EACH {
        // Most losses are of what the writes read.
        let is_read = |what: &&str| chosen.iter().any(|&at| WRITES[at].0.contains(&what[..4]));
        let causes = [LOSSES.into_iter().filter(is_read).collect(), LOSSES.to_vec()];
        let losses: Vec<Loss> = (0..1 + dice.roll(2) as usize)
            .map(|nth| (*dice.pick(&causes[nth]), dice.roll(ROWS as u64) as usize))
            .collect();
        let (finished, writes) = run(&losses);
        let context =
            format!("seed {seed}, {losses:?}, {steps:#?}\n{undisturbed:?}\n{}", finished.stderr);
        let mut left = undisturbed.clone();
        for write in &writes {
            let leeway = WRITES[kind(write)].1;
            let is_it =
                |it: &Value| it == write || allowed(it, leeway, &losses).as_ref() == Some(write);
            let at = left
                .iter()
                .position(is_it)
                .unwrap_or_else(|| panic!("{write} was sent, {context}"));
            let outcome = match leeway {
                _ if left.remove(at) == *write => "the same write",
                Whole => "the same write",
                Instead(None, _) => "a parameter left out",
                Instead(..) => "a fallback",
                _ => "fewer elements",
            };
            met.push(outcome.to_owned());
        }
        if finished.status != 0 {
            assert!(finished.status == 1 && finished.stderr.contains("error: step"), "{context}");
            met.push("a stop".to_owned());
        } else if !left.is_empty() {
            assert!(
                finished.stderr.contains("Skipped") || !finished.left_out().is_empty(),
                "{context}"
            );
            met.push("a skip".to_owned());
        }
        met.extend(losses.iter().map(|it| it.0.to_owned()));
    }
    met
}

#[test]
fn each_write_is_one_of_the_undisturbed_run_unless_its_recipe_allows_another() {
    let met: BTreeSet<_> = std::thread::scope(|scope| {
        let share =
            |first| move || (first..RECIPES).step_by(4).flat_map(disturb).collect::<Vec<_>>();
        let threads: Vec<_> = (0..4).map(|first| scope.spawn(share(first))).collect();
        threads.into_iter().flat_map(|it| it.join().unwrap()).collect()
    });
    let outcomes = [
        "the same write",
        "a parameter left out",
        "a fallback",
        "fewer elements",
        "a stop",
        "a skip",
    ];
    let writes = (0..WRITES.len()).map(|at| format!("write {at}"));
    let all: BTreeSet<_> =
        outcomes.into_iter().chain(LOSSES).map(String::from).chain(writes).collect();
    assert_eq!(all.difference(&met).collect::<Vec<_>>(), [""; 0]);
}
