//! Adapts a tool's schema to what providers take. The whole schema is enforced when it is called.

use serde_json::{Map, Value, json};

use super::Provider;
use super::json::{items, text};

const UNIONS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// Anthropic's limit on a key.
const LONGEST_KEY: usize = 64;

/// How many unions and references are followed to find the fields of the root.
const MAX_BRANCHES: usize = 256;

pub(super) struct Tool {
    pub name: String,
    pub description: String,
    pub schema: Value,
    /// Each key that the provider would refuse, and the one that stands for it.
    renamed: Vec<(String, String)>,
}

impl Tool {
    pub fn new(offer: &Value, maker: Option<Provider>) -> Self {
        let mut schema = plain_root(&offer["schema"]);
        add_items(&mut schema);
        let renamed = match maker {
            Some(Provider::Anthropic) => rename_keys(&mut schema),
            _ => Vec::new(),
        };
        let (name, description) = (text(&offer["name"]), text(&offer["description"]));
        Self { name, description, schema, renamed }
    }

    pub fn to_sent_keys(&self, arguments: &mut Value) {
        self.renamed.iter().for_each(|(own, sent)| rename(arguments, own, sent));
    }

    pub fn to_own_keys(&self, arguments: &mut Value) {
        self.renamed.iter().for_each(|(own, sent)| rename(arguments, sent, own));
    }
}

/// Where both keys are there, neither value is dropped.
fn rename(object: &mut Value, from: &str, to: &str) {
    if let Some(fields) = object.as_object_mut().filter(|it| !it.contains_key(to))
        && let Some(value) = fields.remove(from)
    {
        fields.insert(to.to_owned(), value);
    }
}

/// An object with the fields of all its branches, and in words what a root may not say.
fn plain_root(schema: &Value) -> Value {
    let mut root = schema.as_object().cloned().unwrap_or_default();
    let unsent = UNIONS.into_iter().chain(["$ref", "const", "enum", "not"]);
    let unsent: Map<_, _> = unsent.filter_map(|key| root.remove_entry(key)).collect();
    let mut root = Value::from(root);
    if !unsent.is_empty() {
        let rule = format!("The arguments must also meet {}.", Value::from(unsent));
        root["description"] = format!("{} {rule}", text(&root["description"])).trim().into();
    }
    let mut fields = schema["properties"].as_object().cloned().unwrap_or_default();
    let (mut branches, mut next) = (vec![schema], 0);
    while let Some(&branch) = branches.get(next).filter(|_| next < MAX_BRANCHES) {
        next += 1;
        let target = branch["$ref"].as_str().and_then(|it| schema.pointer(it.strip_prefix('#')?));
        branches.extend(UNIONS.iter().flat_map(|key| items(&branch[key])).chain(target));
        for (name, field) in branch["properties"].as_object().into_iter().flatten() {
            let known = fields.entry(name).or_insert_with(|| field.clone());
            if known != field && schema["properties"].get(name).is_none() {
                *known = json!({ "anyOf": [known.take(), field] });
            }
        }
    }
    (root["type"], root["properties"]) = ("object".into(), fields.into());
    root
}

/// OpenAI refuses an array that does not say what it holds.
fn add_items(schema: &mut Value) {
    let is_array = schema["type"] == "array" || items(&schema["type"]).any(|it| it == "array");
    let Some(keywords) = schema.as_object_mut() else { return };
    if is_array {
        keywords.entry("items").or_insert(json!({}));
    }
    for (keyword, inner) in keywords {
        match (keyword.as_str(), inner) {
            ("properties" | "$defs" | "definitions", Value::Object(all)) => {
                all.values_mut().for_each(add_items);
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(all)) => {
                all.iter_mut().for_each(add_items);
            }
            ("items" | "additionalProperties", one) => add_items(one),
            _ => {}
        }
    }
}

fn rename_keys(schema: &mut Value) -> Vec<(String, String)> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let is_taken = |key: &str| (1..=LONGEST_KEY).contains(&key.len()) && key.chars().all(is_plain);
    let keys = schema["properties"].as_object().into_iter().flat_map(Map::keys);
    let refused: Vec<_> = keys.filter(|it| !is_taken(it)).cloned().collect();
    let mut renamed = Vec::new();
    for own in refused {
        let plain = own.chars().map(|c| if is_plain(c) { c } else { '_' });
        let plain: String = plain.take(LONGEST_KEY - 8).collect();
        let sent = std::iter::once(plain.clone())
            .chain((2..).map(|number| format!("{plain}_{number}")))
            .find(|it| is_taken(it) && schema["properties"].get(it).is_none())
            .expect("numbers do not run out");
        // Errors and descriptions still speak of the tool's own key.
        let field = &mut schema["properties"][&own];
        if field.is_object() {
            let about = format!("This is `{own}`. {}", text(&field["description"]));
            field["description"] = about.trim().into();
        }
        rename(&mut schema["properties"], &own, &sent);
        let required = schema.get_mut("required").and_then(Value::as_array_mut);
        required.into_iter().flatten().filter(|it| **it == *own).for_each(|it| *it = json!(sent));
        renamed.push((own, sent));
    }
    renamed
}
