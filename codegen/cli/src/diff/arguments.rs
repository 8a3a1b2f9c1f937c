//! Changes to what a step sends: the values that the recipe sets, and those left to the caller.

use std::collections::BTreeMap;

use agentbind_build::internal::diagnostic::{listed, quoted};
use agentbind_build::internal::model::Outline;
use agentbind_build::internal::plan::{Caller, Step};
use agentbind_core::credential::names_credential;
use agentbind_core::plan::Setter;
use agentbind_core::recipe::path::Selector;
use agentbind_schema::excerpts;
use serde_json::Value;

use super::changes::Impact::Breaking;
use super::changes::{Changes, Impact};

/// How the value of a parameter, or of a field inside one, is found.
#[derive(Debug, PartialEq)]
enum Origin {
    Literal(Value),
    Computed(Setter),
    Page,
}

/// Where each parameter or field gets its value.
pub fn set(changes: &mut Changes<'_>, impact: Impact, steps: [&Step; 2]) {
    let [before, after] = steps.map(sources);
    for name in before.keys().chain(after.keys().filter(|name| !before.contains_key(*name))) {
        let both @ [old, new] = [before.get(name), after.get(name)];
        if old == new {
            continue;
        }
        // Nothing marks it secret, and yet it may be.
        let is_written = |it: &&Origin| match it {
            Origin::Computed(mapping) => mapping.is_text(),
            _ => true,
        };
        if name.split(['.', '[']).any(names_credential) && both.iter().flatten().any(is_written) {
            changes.add(impact, format!("{} changed", quoted(name)));
            continue;
        }
        let [(old_lead, old_text), (new_lead, new_text)] = both.map(words);
        if (old_lead, &old_text) == (new_lead, &new_text) {
            changes.value(impact, name, [&old, &new], |_| String::new());
            continue;
        }
        let [was, is] = excerpts([&old_text, &new_text])
            .map(|text| if text.is_empty() { text } else { format!("`{text}`") });
        changes
            .add(impact, format!("{} was {old_lead}{was} and is now {new_lead}{is}", quoted(name)));
    }
}

fn words(source: Option<&Origin>) -> (&'static str, String) {
    match source {
        None => ("not set", String::new()),
        Some(Origin::Page) => ("set by paging", String::new()),
        Some(Origin::Literal(value)) => ("", value.to_string()),
        Some(Origin::Computed(it)) if it.is_text() => ("the text ", it.written().to_owned()),
        Some(Origin::Computed(it)) => ("from ", it.written().to_owned()),
    }
}

fn sources(step: &Step) -> BTreeMap<String, Origin> {
    let mut sources = BTreeMap::new();
    step.fixed.iter().for_each(|(name, value)| add_leaves(&mut sources, name.clone(), value));
    for setter in &step.setters {
        // A fixed `null` only holds the place of an element that this sets.
        let name = &setter.parameter;
        for place in name.match_indices(']').map(|(end, _)| &name[..=end]) {
            if sources.get(place) == Some(&Origin::Literal(Value::Null)) {
                sources.remove(place);
            }
        }
        sources.insert(name.clone(), Origin::Computed(setter.clone()));
    }
    sources.extend(step.model.paged_parameter().map(|name| (name.to_owned(), Origin::Page)));
    sources
}

/// Takes a value apart, so that each field is shown or hidden by its own name.
fn add_leaves(sources: &mut BTreeMap<String, Origin>, name: String, value: &Value) {
    let parts: Vec<_> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (Selector::Key(key.into()).to_string(), it)).collect()
        }
        Value::Array(items) if items.iter().any(|it| it.is_object() || it.is_array()) => {
            items.iter().enumerate().map(|(index, it)| (format!("[{index}]"), it)).collect()
        }
        _ => Vec::new(),
    };
    if parts.is_empty() {
        sources.insert(name.clone(), Origin::Literal(value.clone()));
    }
    parts.into_iter().for_each(|(key, part)| add_leaves(sources, format!("{name}{key}"), part));
}

/// The parameters that the caller gives, of two steps that call the same tool.
pub fn left_to_caller(
    changes: &mut Changes<'_>,
    impact: Impact,
    steps: [&Step; 2],
    callers: [&Caller; 2],
) {
    let [Caller::Listed(old), Caller::Listed(new)] = callers else {
        if callers[0] != callers[1] {
            let [before, after] = callers.map(takes);
            changes.add(Breaking | impact, format!("took {before} and now takes {after}"));
        }
        return;
    };
    let is_of_tool = |step: &Step, name: &str| {
        let schema = step.model.tool.as_ref().and_then(|tool| tool.input.as_ref());
        schema.is_some_and(|it| Outline::of(it).lists(name))
    };
    let subject = |name: &str| format!("input {}", quoted(name));
    for gone in old.iter().filter(|old| new.iter().all(|it| it.name != old.name)) {
        changes.within(&subject(&gone.name)).add(Breaking | impact, "removed");
    }
    for parameter in new {
        let changes = &mut changes.within(&subject(&parameter.name));
        let word = if parameter.required { "required" } else { "optional" };
        match old.iter().find(|it| it.name == parameter.name) {
            None => {
                // An option that the tool has only now gained changes no call that is made today.
                let is_opened = parameter.required || is_of_tool(steps[0], &parameter.name);
                let impacts = Breaking.when(parameter.required) | impact.when(is_opened);
                changes.add(impacts, format!("added, and {word}"));
            }
            Some(old) if old.required != parameter.required => {
                changes.add(Breaking | impact.when(old.required), format!("is now {word}"))
            }
            Some(_) => {}
        }
    }
}

fn takes(caller: &Caller) -> String {
    match caller {
        Caller::Nothing => "no input".to_owned(),
        Caller::Anything => "untyped input".to_owned(),
        Caller::Listed(all) => format!("the input [{}]", listed(all.iter().map(|it| &it.name))),
    }
}
