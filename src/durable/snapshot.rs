//! Reads the snapshot of a recipe that the build makes, and gives its steps validators for hooks.

use std::sync::Arc;

use agentbind_core::plan::{Callee, Plan, ToolInfo};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::exact::__support::Validator;
use crate::exact::Map;
use crate::hooks::{Hooks, Recipe};

#[derive(Deserialize)]
struct Snapshot<'a> {
    /// Each comes after those that it runs.
    #[serde(borrow)]
    recipes: Vec<SavedRecipe<'a>>,
    parts: Vec<Value>,
}

#[derive(Deserialize)]
struct SavedRecipe<'a> {
    #[serde(borrow)]
    plan: &'a RawValue,
    steps: Vec<SavedStep>,
}

#[derive(Deserialize)]
struct SavedStep {
    tool: Option<ToolInfo>,
    recipe: Option<usize>,
    undo: Option<ToolInfo>,
    schemas: [Option<SavedSchema>; 4],
    sets: Vec<String>,
}

/// Its root and its definitions, as indices of parts.
type SavedSchema = (usize, std::collections::BTreeMap<String, usize>);

pub(super) fn read(text: &str) -> Result<Arc<Recipe>, String> {
    const DAMAGED: &str = "it refers to a part that it lacks";
    let Snapshot { recipes, parts } = serde_json::from_str(text).map_err(|it| it.to_string())?;
    let validator = |(root, definitions): SavedSchema| {
        let mut schema = parts.get(root)?.clone();
        if let Some(keywords) = schema.as_object_mut() {
            let all =
                definitions.into_iter().map(|(name, it)| Some((name, parts.get(it)?.clone())));
            keywords.insert("$defs".to_owned(), Value::from_iter(all.collect::<Option<Map<_>>>()?));
        }
        Some(Validator::new(&schema))
    };
    let mut all: Vec<Arc<Recipe>> = Vec::new();
    for SavedRecipe { plan, steps } in recipes {
        let (mut callees, mut hooks) = (Vec::new(), Vec::new());
        for SavedStep { tool, recipe, undo, schemas, sets } in steps {
            let inner = recipe.map(|it| all.get(it).cloned().ok_or(DAMAGED)).transpose()?;
            callees.push(match (tool, &inner) {
                (Some(tool), _) => Callee::Tool(tool.into()),
                (None, Some(inner)) => Callee::Plan(inner.plan.clone().into()),
                (None, None) => Callee::Data,
            });
            callees.extend(undo.map(|it| Callee::Tool(it.into())));
            let [a, b, c, d] =
                schemas.map(|it| it.map(|it| validator(it).ok_or(DAMAGED)).transpose());
            hooks.push(Hooks { inner, ..Hooks::of_schemas([a?, b?, c?, d?], sets) });
        }
        let plan = Plan::from_json(plan.get(), callees).map_err(|it| it.to_string())?;
        all.push(Arc::new(Recipe { read_outputs: vec![None; plan.outputs.len()], plan, hooks }));
    }
    all.pop().ok_or_else(|| DAMAGED.to_owned())
}
