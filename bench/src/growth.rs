//! The time and the memory of the command, on ten times the input.

use std::convert::identity;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use serde_json::{Value, json};

use crate::commands::{agentbind, timed};
use crate::invented::{catalog, each, overrides, recipe, recipes_file, rows, rows_schema};
use crate::loopback;
use crate::measure::{Unit, pairs, report};
use crate::scratch::Scratch;

/// Runs the command in folders that `fill` makes of `size` and of a tenth of it.
fn growth(
    what: &str,
    size: usize,
    (arguments, status): (&str, i32),
    fill: impl Fn(&Scratch, usize),
) {
    let [large, small] = [("large", size), ("small", size / 10)].map(|(name, size)| {
        let folder = Scratch::new(name);
        folder.json("a.tools.json", &catalog(2));
        folder.json("a.overrides.json", &overrides());
        fill(&folder, size);
        move || {
            // The run in a state file has finished.
            let _ = fs::remove_file(folder.0.join("state"));
            timed(agentbind().args(arguments.split(' ')).current_dir(&folder.0), status)
        }
    });
    let runs = pairs(5, large, small);
    let times: Vec<_> = runs.iter().map(|(large, small)| (large.wall, small.wall)).collect();
    let memory: Vec<_> =
        runs.iter().map(|(large, small)| (large.kibibytes, small.kibibytes)).collect();
    report(&format!("{what}: time"), Unit::Seconds, &times);
    report(&format!("{what}: memory"), Unit::Kibibytes, &memory);
}

fn write(folder: &Scratch, recipes: impl IntoIterator<Item = Value>) {
    folder.file("a.recipes.json", recipes_file(recipes).to_string());
}

/// A chain whose steps after the second also depend on `other`.
fn needing(other: &str, steps: usize) -> Value {
    let mut chain = recipe("chain", steps, true, "mcp");
    for step in &mut chain["steps"].as_array_mut().unwrap()[2..] {
        step["depends_on"].as_array_mut().unwrap().push(other.into());
    }
    chain
}

pub fn of_manifests() {
    for command in ["check", "generate"] {
        let (what, arguments) =
            (|parts| format!("`{command}` on 2,000 {parts}"), format!("{command} ."));
        growth(&what("recipes"), 2000, (&arguments, 0), |folder, size| {
            write(folder, (0..size).map(|index| recipe(&format!("recipe{index}"), 2, true, "mcp")));
        });
        growth(&what("steps"), 2000, (&arguments, 0), |folder, size| {
            write(folder, ["one", "two"].map(|id| recipe(id, size, true, "mcp")));
        });
        growth(&what("tools"), 2000, (&arguments, 0), |folder, size| {
            folder.json("a.tools.json", &catalog(size));
            write(folder, [recipe("chain", 2, true, "mcp")]);
        });
    }
    growth("`check` on 3,000 errors in one line", 3000, ("check .", 1), |folder, size| {
        write(folder, [needing("login", size)]);
    });
    growth(
        "An SVG of 2,000 steps that all need the first",
        2000,
        ("graph . --format svg", 0),
        |folder, size| {
            write(folder, [needing("step0", size)]);
        },
    );
}

pub fn of_runs() {
    let run = format!("run a.recipes.json it --base-url {}", loopback::serve(Duration::ZERO));
    let kept = format!("{run} --state state --record calls");
    let symbols = |size| (0..size).map(|index| format!("invented-symbol-{index}"));
    growth(
        "A run of 2,000 steps with `--state` and `--record`",
        2000,
        (&kept, 0),
        |folder, size| {
            write(folder, [recipe("it", size, true, "rest")]);
        },
    );
    let secret = format!("{kept} --input input --secret symbols");
    let hashed = |it| format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(it));
    for (what, spell) in [("numbered", identity as fn(String) -> String), ("random", hashed)] {
        let what = format!("A run with 20,000 {what} secrets");
        growth(&what, 20_000, (&secret, 0), |folder, size| {
            write(folder, [recipe("it", 1, false, "rest")]);
            let secrets = Vec::from_iter(symbols(size).map(spell));
            folder.json("input", &json!({ "step0": { "symbols": secrets } }));
        });
    }
    growth("2,000 pages with `--state` and `--record`", 2000, (&kept, 0), |folder, size| {
        let (mut tools, mut overrides, mut paged) =
            (catalog(1), overrides(), recipe("it", 1, false, "rest"));
        let parameters = &mut tools["tools"][0]["inputSchema"]["properties"];
        (parameters["page"], parameters["pages"]) =
            (json!({ "type": "integer" }), json!({ "type": "integer" }));
        overrides["tools"]["tool0"]["pages"] =
            json!({ "number": "page", "start": 1, "items": "rows" });
        paged["steps"][0]["x-pages"] = size.into();
        paged["steps"][0]["fixed_params"] = json!({ "pages": size });
        folder.json("a.tools.json", &tools);
        folder.json("a.overrides.json", &overrides);
        write(folder, [paged]);
    });
    for (what, run) in [("", run), (" with `--state` and `--record`", kept)] {
        let arguments = format!("{run} --input input");
        growth(&format!("A fan-out of 10,000{what}"), 10_000, (&arguments, 0), |folder, size| {
            write(folder, [each("it")]);
            folder.json("input", &json!({ "all": Vec::from_iter(symbols(size).map(|it| [it])) }));
        });
    }
}

/// A fan-out in which each element finds its one row, among as many rows as there are elements.
pub fn of_lookups() {
    let url = loopback::serve(Duration::ZERO);
    let arguments = format!("run a.recipes.json it --base-url {url} --input input");
    let what = "A fan-out of 10,000 that each look up one of 10,000 rows";
    growth(what, 10_000, (&arguments, 0), |folder, size| {
        let mut lookup = each("it");
        lookup["x-input"] = rows_schema();
        lookup["steps"][0]["x-for-each"] = "$input.rows".into();
        lookup["steps"][0]["input_map"]["symbols"] =
            "$input.rows[?@.sector == $item.sector && $item.name == @.name].symbol".into();
        write(folder, [lookup]);
        folder.json("input", &rows(size));
    });
}

/// The peak memory of a fan-out with a state file, and of its resume, beside the bytes of its replies.
pub fn of_memory() {
    const SIZE: usize = 10_000;
    let folder = Scratch::new("memory");
    folder.json("a.tools.json", &catalog(1));
    folder.json("a.overrides.json", &overrides());
    write(&folder, [each("it")]);
    folder.json("input", &json!({ "all": Vec::from_iter((0..SIZE).map(|it| [format!("S{it}")])) }));
    let url = loopback::serve(Duration::ZERO);
    let arguments = format!("run a.recipes.json it --base-url {url} --input input --state state");
    let run = || timed(agentbind().args(arguments.split(' ')).current_dir(&folder.0), 0).kibibytes;
    let replies = (SIZE * rows(10).to_string().len()) as f64 / 1024.0;
    let (mut first, mut resumed) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        let state = folder.0.join("state");
        let _ = fs::remove_file(&state);
        first.push((run(), replies));
        // As if it was killed just before its end.
        let saved = fs::read_to_string(&state).unwrap();
        fs::write(&state, &saved[..saved.rfind(r#",{"record":"finished""#).unwrap()]).unwrap();
        resumed.push((run(), replies));
    }
    report("A fan-out of 10,000 with `--state`, beside its replies", Unit::Kibibytes, &first);
    report("Its resume, beside its replies", Unit::Kibibytes, &resumed);
}
