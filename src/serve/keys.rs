//! Other names for the inputs whose own would make a host, or its model provider, refuse the tool.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

const LONGEST: usize = 64;

/// The name that hosts see, for each input that needs another.
pub(super) struct Keys(BTreeMap<String, String>);

impl Keys {
    /// Renames the top-level properties of the schema. None gets a name that is `reserved`.
    pub fn adapt<'a>(
        schema: &mut Map<String, Value>,
        reserved: impl Iterator<Item = &'a str>,
    ) -> Self {
        let properties = schema.get("properties").and_then(Value::as_object);
        let names: Vec<_> = properties.into_iter().flat_map(Map::keys).cloned().collect();
        let mut taken: BTreeSet<_> = reserved.map(str::to_owned).chain(names.clone()).collect();
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let is_fit =
            |name: &str| (1..=LONGEST).contains(&name.len()) && name.chars().all(is_allowed);
        let mut shown = BTreeMap::new();
        for name in names.into_iter().filter(|name| !is_fit(name)) {
            let plain = name.replace(|c| !is_allowed(c), "_");
            let spelled = |number: usize| {
                let end = if number == 1 { String::new() } else { format!("_{number}") };
                format!("{}{end}", &plain[..plain.len().min(LONGEST - end.len())])
            };
            let free = (1..).map(spelled).find(|it| is_fit(it) && taken.insert(it.clone()));
            shown.extend(free.map(|free| (name, free)));
        }
        // The root of a recipe's input names them nowhere else.
        let rename = |name: &str| shown.get(name).map_or(name, String::as_str).to_owned();
        if let Some(Value::Object(all)) = schema.get_mut("properties") {
            *all = std::mem::take(all).into_iter().map(|(name, it)| (rename(&name), it)).collect();
        }
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            *required =
                required.iter().filter_map(Value::as_str).map(|it| rename(it).into()).collect();
        }
        Self(shown)
    }

    /// Gives a host's arguments the names of the recipe.
    pub fn restore(&self, arguments: &mut Map<String, Value>) -> Result<(), String> {
        for (own, shown) in &self.0 {
            let Some(value) = arguments.shift_remove(shown) else { continue };
            if arguments.insert(own.clone(), value).is_some() {
                return Err(format!(
                    "`{shown}` and `{own}` are the same input; give only `{shown}`"
                ));
            }
        }
        Ok(())
    }
}
