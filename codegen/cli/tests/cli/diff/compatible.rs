//! Seeded edits to schemas: where `diff` finds nothing breaking, every old item is still there.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::sandbox::Sandbox;

const EDITS: usize = 300;
// Few names, so that types often want the same one.
const NAMES: [&str; 5] = ["item", "items", "kind", "Item", "new"];

fn schema(dice: &mut Dice, depth: u8) -> Value {
    let name = *dice.pick(&NAMES);
    match dice.roll(if depth == 0 { 7 } else { 13 }) {
        0 => json!({ "type": dice.pick(&["string", "integer", "boolean", "object"]) }),
        1 => json!({ "type": "string", "enum": [name] }),
        2 => json!({ "enum": [name, "other"] }),
        3 => json!({ "type": "integer", "minimum": 0, "maximum": 9, "default": 1 }),
        4 => json!({ "type": ["string", "null"], "maxLength": 9 }),
        5 => json!({ "type": "string" }),
        6 => json!({ "$ref": "#/$defs/item" }),
        7 => json!({ "type": "array", "items": schema(dice, depth - 1) }),
        8 => json!({ "anyOf": [object(dice, depth - 1), schema(dice, depth - 1)] }),
        9 => json!({ "allOf": [object(dice, depth - 1), object(dice, depth - 1)] }),
        _ => object(dice, depth - 1),
    }
}

fn object(dice: &mut Dice, depth: u8) -> Value {
    let names = [*dice.pick(&NAMES), *dice.pick(&NAMES)];
    let properties: Value = names.iter().map(|name| (*name, schema(dice, depth))).collect();
    json!({ "type": "object", "properties": properties, "required": names[..dice.roll(2) as usize] })
}

/// Changes one keyword of the schema, or of one inside it.
fn edit(dice: &mut Dice, schema: &mut Value, is_root: bool) {
    let mut parts = Vec::new();
    for (keyword, value) in schema.as_object_mut().unwrap() {
        match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(all)) => parts.extend(all.values_mut()),
            ("anyOf" | "allOf", Value::Array(all)) => parts.extend(all),
            ("items", part) => parts.push(part),
            _ => {}
        }
    }
    if !parts.is_empty() && dice.roll(4) > 0 {
        let index = dice.roll(parts.len() as u64) as usize;
        return edit(dice, parts[index], false);
    }
    let name = *dice.pick(&NAMES);
    match dice.roll(8) {
        0 => schema["title"] = name.into(),
        1 => schema["description"] = name.into(),
        2 if schema["enum"].is_array() => schema["enum"].as_array_mut().unwrap().push("x".into()),
        3 if !is_root => schema[*dice.pick(&["maximum", "maxLength"])] = 99.into(),
        4 if schema["properties"].is_object() => {
            let properties = schema["properties"].as_object_mut().unwrap();
            *properties = std::mem::take(properties).into_iter().rev().collect();
        }
        5 => schema["additionalProperties"] = (dice.roll(2) == 0).into(),
        _ => schema["properties"][name] = self::schema(dice, 1),
    }
}

/// The public lines of generated code, each after the lines of the blocks that it is in.
fn items(source: &str) -> BTreeSet<String> {
    let (mut all, mut blocks) = (BTreeSet::new(), Vec::<(usize, &str)>::new());
    let mut lines = source.lines();
    while let Some(line) = lines.next() {
        let (mut text, indent) = (line.trim().to_owned(), line.len() - line.trim_start().len());
        if text.is_empty() || text.starts_with(['/', '#', '}']) {
            continue;
        }
        blocks.retain(|block| block.0 < indent);
        while text.starts_with("pub fn ") && !text.ends_with('{') {
            text += lines.next().unwrap().trim();
        }
        let is_variant = blocks.last().is_some_and(|block| block.1.starts_with("pub enum "));
        if text.starts_with("pub ") && !text.starts_with("pub static") || is_variant {
            all.insert(blocks.iter().map(|block| block.1).collect::<String>() + &text);
        }
        blocks.push((indent, line.trim()));
    }
    all
}

#[test]
fn a_compatible_edit_keeps_every_item() {
    let (sandbox, dice) = (Sandbox::new(), &mut Dice(1));
    let root = |dice: &mut Dice| {
        let mut root = object(dice, 2);
        root["$defs"] = json!({ "item": object(dice, 1) });
        root
    };
    let mut edits = Vec::new();
    for index in 0..EDITS {
        let old = [root(dice), root(dice)];
        let mut new = old.clone();
        edit(dice, &mut new[index % 2], true);
        for (side, [input, output]) in [("old", &old), ("new", &new)] {
            let tool = json!([{ "name": "t", "inputSchema": input, "outputSchema": output }]);
            let (file, text) = if index % 3 == 0 { ("schema", input) } else { ("tools", &tool) };
            sandbox.file(&format!("{side}/case{index}.{file}.json"), text.to_string());
        }
        edits.push(format!("{} -> {}", old[index % 2], new[index % 2]));
    }
    let report = sandbox.run("diff old new").exits(1).stdout;
    let generated = |side| items(&sandbox.run(&format!("generate {side}")).exits(0).stdout);
    let (old, new) = (generated("old"), generated("new"));
    let lost: Vec<_> = old.difference(&new).collect();
    let mut counts = [0; 2];
    for (index, edit) in edits.iter().enumerate() {
        let about = |line: &&str| line.contains(&format!("`case{index}`"));
        let is_breaking = report.lines().filter(about).any(|line| line.starts_with("breaking"));
        let lost = lost.iter().find(|item| item.contains(&format!("pub mod case{index} {{")));
        assert!(is_breaking || lost.is_none(), "{edit}\nhas lost {lost:?}");
        counts[0] += usize::from(!is_breaking);
        counts[1] += usize::from(lost.is_some());
    }
    assert!(counts.iter().all(|count| *count > EDITS / 10), "the edits show little: {counts:?}");
}
