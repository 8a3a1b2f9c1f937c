//! One `--until PATH=VALUE`. One that could never hold is refused before the first call.

use agentbind::Json;
use agentbind_build::internal::check::{Found, follow};
use agentbind_build::internal::diagnostic::{did_you_mean, quoted};
use agentbind_build::internal::model::{Outline, facet};
use agentbind_build::internal::plan::Recipe;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{CURRENT, Facet, Operand, Path};
use serde_json::Value;

pub struct Condition {
    /// The index of the step that is polled.
    pub step: usize,
    operand: Operand,
    written: String,
    /// What `written` may mean: that string, and the value that it spells if it is JSON.
    wanted: Vec<Json>,
}

impl Condition {
    pub fn parse(flag: &str, recipe: &Recipe) -> Result<Self, String> {
        if !recipe.model.manifest.r#async && !recipe.is_tool {
            return Err(format!("recipe `{}` is not `async`", recipe.id));
        }
        // What comes before an `=` inside a quoted key or a filter is no path.
        let splits = || flag.match_indices('=').map(|(at, _)| (&flag[..at], &flag[at + 1..]));
        let split =
            splits().find(|(text, _)| Expression::parse(text).is_ok()).or(splits().next_back());
        let (text, written) = split.ok_or("it takes PATH=VALUE")?;
        let operand = polled(text)?;
        let id = &operand.path.step;
        let step = recipe.index_of(id).ok_or_else(|| {
            let hint = did_you_mean(id, recipe.steps.iter().map(|step| step.id.as_str()));
            format!("recipe `{}` has no step {}{hint}", recipe.id, quoted(id))
        })?;
        let wanted = [Json::string(written)].into_iter().chain(written.parse()).collect();
        let condition = Self { step, operand, written: written.to_owned(), wanted };

        let tool = recipe.step(step).model.tool.as_ref();
        let result =
            tool.and_then(|tool| tool.output.as_ref()).map_or_else(Outline::any, Outline::of);
        condition.check(result).map_err(|reason| match tool.filter(|tool| tool.inferred) {
            Some(tool) => format!(
                "{reason}\n  note: the schema of {} is inferred; if it is too narrow, record a run \
                 and learn from it",
                quoted(&tool.name)
            ),
            None => reason,
        })?;
        Ok(condition)
    }

    /// The path, and the values of which it must find one.
    pub fn into_test(self) -> (Expression, Vec<Json>) {
        let text = self.operand.text.clone();
        let operands = vec![self.operand];
        (Expression { text, operands, fallback: None, around: Vec::new() }, self.wanted)
    }

    /// Fails if the two cannot both hold.
    pub fn check_beside(&self, other: &Self) -> Result<(), String> {
        let [ours, theirs] = [self, other].map(|it| it.operand.to_string());
        if ours != theirs || other.wanted.iter().any(|value| self.wanted.contains(value)) {
            return Ok(());
        }
        let [path, first, second] =
            [&self.operand.text, &other.written, &self.written].map(|it| quoted(it));
        Err(format!("all conditions must hold, and {path} cannot be both {first} and {second}"))
    }

    fn check(&self, result: Outline) -> Result<(), String> {
        let mut found = found_at(&self.operand.path, &result, &result)?;
        if let Some(function) = &self.operand.function {
            found.outline = facet::of_function(function).map_or(found.outline, Outline::of);
            found.has_wildcard = false;
        }
        if self.wanted.iter().any(|value| found.may_be(&value.to_value())) {
            return Ok(());
        }
        let outline = &found.outline;
        let kind = if found.has_wildcard { outline.in_array() } else { outline.to_string() };
        let hint =
            did_you_mean(&self.written, outline.values().into_iter().filter_map(Value::as_str));
        Err(format!(
            "{} is {kind}, and never {}{hint}",
            quoted(&self.operand.text),
            quoted(&self.written)
        ))
    }
}

/// Reads what comes before the `=`.
fn polled(text: &str) -> Result<Operand, String> {
    let mut expression = Expression::parse(text).map_err(|error| error.message)?;
    let step = &expression.operands[0].path.step;
    for path in expression.paths() {
        path.clone().unmarked().map_err(|error| error.message)?;
        if path.facet != Facet::Value {
            return Err("it reads only a result; `x-until` also reads a status or a header".into());
        } else if path.step != *step || path.has_position() {
            return Err(format!("it reads only the result of {}", quoted(step)));
        }
    }
    let operand = expression.operands.remove(0);
    match operand.text == text && !operand.is_optional {
        true => Ok(operand),
        false => Err("it takes one path or function, with no `?` or `??`".into()),
    }
}

/// What a path finds in `start`, if the paths in its filters find something too.
fn found_at<'a>(
    path: &Path,
    start: &Outline<'a>,
    result: &Outline<'a>,
) -> Result<Found<'a>, String> {
    let found = follow(path, start.clone()).map_err(|end| {
        let help = end.help.map(|help| format!("; {help}")).unwrap_or_default();
        format!("{} ({}){help}", end.message, end.label)
    })?;
    for ((_, filter), element) in path.filters().zip(&found.filtered) {
        for Operand { path, .. } in filter.test.operands() {
            found_at(path, if path.step == CURRENT { element } else { result }, result)?;
        }
    }
    Ok(found)
}
