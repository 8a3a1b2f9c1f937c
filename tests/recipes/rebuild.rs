//! What is printed again after an edit.

use std::collections::HashMap;

use agentbind_build::internal::emit::{self, Memo};
use serde_json::{Value, json};

use crate::bindings::{market_tools, screen_then_rate};
use crate::folder::{Folder, recipe, recipes, step};

#[derive(Default)]
struct Kept(HashMap<u64, String>);

impl Memo for Kept {
    fn text(&mut self, fingerprint: &dyn Fn() -> u64, print: &mut dyn FnMut() -> String) -> String {
        self.0.entry(fingerprint()).or_insert_with(print).clone()
    }
}

impl Kept {
    /// How many modules had to be printed. The bindings must be as if all were.
    fn build(&mut self, files: &Value) -> usize {
        let files = files.as_object().unwrap().iter();
        let folder = files.fold(Folder::default(), |f, (name, value)| f.json(name, value.clone()));
        let before = self.0.len();
        let bindings = emit::bindings_with(&folder.analysis().project, &folder.options, self);
        assert_eq!(bindings, folder.bindings());
        // Each has a second text, its entries in the registry.
        (self.0.len() - before).div_ceil(2)
    }
}

#[test]
fn an_edit_prints_only_the_modules_that_it_reaches() {
    let other = recipe("other", [step("rate", "rate_stocks", json!({}))]);
    let apart = recipe("apart", [step("ping", "ping", json!({}))]);
    let mut files = json!({
        "market.tools.json": market_tools(),
        "spare.tools.json": { "tools": [{ "name": "ping", "inputSchema": {} }] },
        "x.overrides.json": { "tools": { "screen_stocks": {} } },
        "x.recipes.json": recipes([screen_then_rate(), other, apart]),
    });
    let mut kept = Kept::default();
    assert_eq!(kept.build(&files), 5);
    assert_eq!(kept.build(&files), 0);

    // An edit of a tool reaches its catalog and each recipe that uses that catalog.
    let reordered = json!({ "market": { "type": "string" }, "preset": { "type": "string" } });
    for (pointer, value, printed) in [
        ("/x.recipes.json/recipes/0/steps/1/max_items", json!(5), 1),
        ("/x.recipes.json/version", json!("2"), 3),
        ("/x.overrides.json/tools/screen_stocks", json!({ "rename": "screen" }), 3),
        ("/market.tools.json/tools/0/inputSchema/properties", reordered, 3),
        ("/market.tools.json/tools/1/inputSchema/required", json!([]), 3),
    ] {
        *files.pointer_mut(pointer).unwrap() = value;
        assert_eq!(kept.build(&files), printed, "{pointer}");
    }
}
