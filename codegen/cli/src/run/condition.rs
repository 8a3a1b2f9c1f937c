//! One `--until PATH=VALUE`. One that could never hold is refused before the first call.

use agentbind::Json;
use agentbind_build::internal::check::follow;
use agentbind_build::internal::diagnostic::{did_you_mean, quoted};
use agentbind_build::internal::model::Outline;
use agentbind_build::internal::plan::Recipe;
use agentbind_core::recipe::path::{Facet, Path};
use serde_json::Value;

pub struct Condition {
    /// The index of the step that is polled.
    pub step: usize,
    path: Path,
    written: String,
    /// What `written` may mean: that string, and the value that it spells if it is JSON.
    wanted: Vec<Json>,
}

impl Condition {
    pub fn parse(flag: &str, recipe: &Recipe) -> Result<Self, String> {
        if !recipe.model.manifest.r#async {
            return Err(format!("recipe `{}` is not `async`", recipe.id));
        }
        // What comes before an `=` inside a quoted key is no path.
        let splits = || flag.match_indices('=').map(|(at, _)| (&flag[..at], &flag[at + 1..]));
        let split = splits().find(|(text, _)| Path::parse(text).is_ok()).or(splits().next_back());
        let (text, written) = split.ok_or("it takes PATH=VALUE")?;
        let path = Path::parse(text).and_then(Path::unmarked).map_err(|error| error.message)?;
        if path.facet != Facet::Value {
            return Err(
                "it reads only a result; `x-until` also reads a status or a header".to_owned()
            );
        }
        let step = super::step_id::index(recipe, &path.step)?;
        let wanted = [Json::string(written)].into_iter().chain(written.parse()).collect();
        let condition = Self { step, path, written: written.to_owned(), wanted };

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
    pub fn into_test(self) -> (Path, Vec<Json>) {
        (self.path, self.wanted)
    }

    /// Fails if the two cannot both hold.
    pub fn check_beside(&self, other: &Self) -> Result<(), String> {
        let [ours, theirs] = [self, other].map(|it| it.path.parts.iter().map(|it| &it.selector));
        if ours.ne(theirs) || other.wanted.iter().any(|value| self.wanted.contains(value)) {
            return Ok(());
        }
        let [path, first, second] =
            [&self.path.text, &other.written, &self.written].map(|it| quoted(it));
        Err(format!("all conditions must hold, and {path} cannot be both {first} and {second}"))
    }

    fn check(&self, result: Outline) -> Result<(), String> {
        let found = follow(&self.path, result).map_err(|end| {
            let help = end.help.map(|help| format!("; {help}")).unwrap_or_default();
            format!("{} ({}){help}", end.message, end.label)
        })?;
        if self.wanted.iter().any(|value| found.may_be(&value.to_value())) {
            return Ok(());
        }
        let outline = &found.outline;
        let kind = if found.has_wildcard { outline.in_array() } else { outline.to_string() };
        let hint =
            did_you_mean(&self.written, outline.values().into_iter().filter_map(Value::as_str));
        Err(format!(
            "{} is {kind}, and never {}{hint}",
            quoted(&self.path.text),
            quoted(&self.written)
        ))
    }
}
