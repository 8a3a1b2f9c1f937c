//! The output of a hosted run, on its way to whoever started it.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::checked::Checked;
use crate::exact::Map;
use crate::hooks::{Read, Recipe};
use crate::json::Json;
use crate::machine::Outputs;
use crate::recipe::RecipeInput;
use crate::select::Gap;
use crate::transport::Reply;
use crate::transport::reply::Lack;

/// What a run gives that has finished.
#[derive(Deserialize)]
pub struct Finished {
    /// With a stand-in for each secret.
    pub output: Json,
    /// Whether it has any.
    pub has_stand_ins: bool,
    /// The output with the secrets that the session knows, if it has any.
    #[serde(default)]
    pub exact: Option<Json>,
    /// Whether even that has a stand-in.
    pub lacks_secrets: bool,
    /// In the shape of the output, the status of each reply: 0 if it has none, and `null` for a step
    /// or an element that has no result. A status may choose the variant of a type.
    pub statuses: Value,
    /// Each failure that `x-tolerate` has covered.
    pub tolerated: Json,
    /// For each step that was skipped or left something out, what and why.
    pub skipped: Json,
}

pub(super) fn statuses(reply: &Reply) -> Value {
    match reply.has_value() {
        false => Value::Null,
        true if reply.has_parts() => reply.parts().iter().map(statuses).collect(),
        true if reply.has_more_than_a_value() => {
            reply.output_fields().map(|(name, it)| (name, statuses(it))).collect()
        }
        true => json!(reply.status.unwrap_or_default()),
    }
}

impl Finished {
    /// What it is read from again. The secrets are not among them.
    pub fn fields(&self) -> [(String, Json); 6] {
        let fields = [
            ("output", self.output.clone()),
            ("has_stand_ins", json!(self.has_stand_ins).into()),
            ("lacks_secrets", json!(self.lacks_secrets).into()),
            ("tolerated", self.tolerated.clone()),
            ("skipped", self.skipped.clone()),
            ("statuses", (&self.statuses).into()),
        ];
        fields.map(|(name, it)| (name.to_owned(), it))
    }

    /// Reads `output` as the recipe's `Output`, which may be of another version than the run's.
    ///
    /// # Errors
    ///
    /// If it does not fit that type.
    pub fn typed<I: RecipeInput>(&self, output: &Json) -> Result<I::Output, String> {
        // This sees to the shape. It is read again by its statuses.
        serde_json::from_str::<I::Output>(output.as_str()).map_err(|it| it.to_string())?;
        Ok(Checked::from(of_recipe(I::recipe(), output, &self.statuses)?).output(I::finish))
    }
}

/// The reply that a step which runs this recipe would have for this output.
fn of_recipe(recipe: &Recipe, output: &Json, statuses: &Value) -> Result<Reply, String> {
    let mut values = output.fields().unwrap_or_default();
    let field = |(name, step, read): (&str, Option<usize>, Option<&Read>)| {
        let value = values.shift_remove(name).ok_or_else(|| format!("it lacks `{name}`"))?;
        let reply = match step {
            Some(step) => {
                of_step((recipe, step), value, &statuses[name], recipe.plan.steps[step].depth())
            }
            None => checked(read, value, &statuses[name]),
        };
        Ok((name.to_owned(), (reply.map_err(|it| format!("in `{name}`: {it}"))?, Lack::None)))
    };
    Outputs::layout(recipe)
        .into_iter()
        .map(field)
        .collect::<Result<Map<_>, String>>()
        .map(Reply::of_output)
}

/// `depth` arrays lie around the result of each call.
fn of_step(
    (recipe, step): (&Recipe, usize),
    value: Json,
    statuses: &Value,
    depth: usize,
) -> Result<Reply, String> {
    let hooks = &recipe.hooks[step];
    match (depth.checked_sub(1), &hooks.inner) {
        _ if value.is_null() && statuses.is_null() => Ok(Reply::skipped(Gap::Skipped)),
        (Some(depth), _) => {
            let parts = value.elements().ok_or("it is no array")?.into_iter().enumerate();
            let parts =
                parts.map(|(index, it)| of_step((recipe, step), it, &statuses[index], depth));
            parts.collect::<Result<_, _>>().map(Reply::of_parts)
        }
        (None, Some(inner)) => of_recipe(inner, &value, statuses),
        (None, None) => checked(hooks.read_result.as_ref(), value, statuses),
    }
}

fn checked(read: Option<&Read>, value: Json, status: &Value) -> Result<Reply, String> {
    let mut reply = Reply::of(value);
    reply.status = status.as_u64().and_then(|it| it.try_into().ok()).filter(|&it| it > 0);
    read.map(|read| read(&reply.json, reply.status)).transpose().map_err(|it| it.to_string())?;
    Ok(reply)
}
