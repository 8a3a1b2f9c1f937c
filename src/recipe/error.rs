//! The error of a run, with the failed step and the results so far.

use std::convert::Infallible;
use std::fmt;

use serde_json::{Map, Value};

use super::checked::Checked;
use super::{Cause, RecipeInfo, ToolInfo};
use crate::exact;
use crate::journal::record::Position;
use crate::tool_info::Read;
use crate::transport::Reply;

/// A failed run: the step, the cause and the results so far.
///
/// `Display` and `Debug` show no result and no secret, so it is safe to log.
#[derive(Clone)]
pub struct Error(pub(super) Box<Report>);

#[derive(Clone)]
pub(super) struct Report {
    pub recipe: Option<&'static RecipeInfo>,
    pub step: Option<&'static str>,
    pub position: Position,
    pub tool: Option<&'static ToolInfo>,
    pub cause: Cause,
    pub results: Map<String, Value>,
    pub replies: exact::Map<Reply>,
    pub not_run: Vec<&'static str>,
}

impl Error {
    fn of(cause: Cause) -> Self {
        let (recipe, step, position, tool, results, replies, not_run) = Default::default();
        Self(Box::new(Report { recipe, step, position, tool, cause, results, replies, not_run }))
    }

    pub(super) fn of_tool(tool: &'static ToolInfo, cause: Cause) -> Self {
        let mut error = Self::of(cause);
        (error.0.step, error.0.tool) = (Some(tool.name), Some(tool));
        error
    }

    pub(super) fn at_page(mut self, page: usize) -> Self {
        self.0.position.page = Some(page);
        self
    }

    /// The recipe. `None` for a tool that was called on its own.
    pub fn recipe(&self) -> Option<&'static RecipeInfo> {
        self.0.recipe
    }

    /// The id of the step that failed, or the name of a tool that was called on its own. `None` if
    /// the run as a whole was refused.
    pub fn step(&self) -> Option<&'static str> {
        self.0.step
    }

    /// The index of the element whose call failed, in a fan-out.
    pub fn element(&self) -> Option<usize> {
        self.0.position.element
    }

    /// The number of the page whose call failed, from 1.
    pub fn page(&self) -> Option<usize> {
        self.0.position.page
    }

    /// Why it failed.
    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }

    /// The result of each step that has one, by step id and in file order.
    ///
    /// A recipe's `Finished::of` gives them in their types.
    pub fn results(&self) -> &Map<String, Value> {
        &self.0.results
    }

    /// The whole reply behind each of the [`results`](Self::results).
    pub fn replies(&self) -> &exact::Map<Reply> {
        &self.0.replies
    }

    /// The ids of the other steps for which nothing was sent.
    pub fn not_run(&self) -> &[&'static str] {
        &self.0.not_run
    }

    /// What the recipe's author says to do now: its `failure_fallback`.
    pub fn fallback(&self) -> Option<&'static str> {
        self.0.recipe?.failure_fallback
    }
}

/// The result of the step `id`, if the error is of this recipe and holds one that fits `T`.
pub fn finished<T: exact::Exact>(error: &Error, recipe: &RecipeInfo, id: &str) -> Option<T> {
    error.recipe().filter(|&failed| std::ptr::eq(failed, recipe))?;
    let reply = error.replies().get(id)?;
    reply.json.read(reply.status).ok()
}

/// The same for a step that may have no value, or several.
pub fn finished_as<Outcome>(
    error: &Error,
    recipe: &RecipeInfo,
    id: &str,
    outcome: fn(Checked) -> Outcome,
) -> Option<Outcome> {
    error.recipe().filter(|&failed| std::ptr::eq(failed, recipe))?;
    let reply = error.replies().get(id)?;
    let step = recipe.steps.iter().find(|step| step.id == id)?;
    let is_read = |read: Read| read(&reply.json, reply.status).is_ok();
    let fits = !reply.has_value() || reply.has_parts() || step.reader().is_none_or(is_read);
    fits.then(|| outcome(reply.clone().into()))
}

/// The body with which the server of `tool` failed the call, if that is the error.
pub fn failure<T: exact::Exact>(error: &Error, tool: &ToolInfo) -> Option<T> {
    error.0.tool.filter(|failed| (failed.catalog, failed.name) == (tool.catalog, tool.name))?;
    let Cause::Call(call) = error.cause() else { return None };
    let status = call.status().filter(|status| *status >= 300)?;
    call.reply().map_or(&Value::Null.into(), |reply| &reply.json).read(Some(status)).ok()
}

/// So that `?` takes a value that cannot be made into arguments, in a function that makes calls.
impl From<exact::Error> for Error {
    fn from(error: exact::Error) -> Self {
        Self::of(Cause::Arguments { pointer: error.pointer().to_owned(), message: error.message() })
    }
}

/// The same, where the two forms of a type are one.
impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = match (self.element(), self.page()) {
            (Some(element), Some(page)) => format!(" at element {element}, page {page}"),
            (Some(element), None) => format!(" at element {element}"),
            (None, Some(page)) => format!(" at page {page}"),
            (None, None) => String::new(),
        };
        let subject = match (self.recipe(), self.step()) {
            (Some(recipe), Some(step)) => {
                format!("step `{step}` of recipe `{}` failed{at}", recipe.id)
            }
            (Some(recipe), None) => format!("recipe `{}` cannot run", recipe.id),
            (None, Some(tool)) => format!("tool `{tool}` failed{at}"),
            (None, None) => "the call cannot be made".to_owned(),
        };
        let fallback = self.fallback().map(|text| format!(" (fallback: {text})"));
        let line = format!("{subject}: {}{}", self.cause(), fallback.unwrap_or_default());
        // Servers and manifests are quoted here, and must not drive a terminal or forge log lines.
        line.chars().try_for_each(|character| match character {
            '\n' | '\t' => f.write_str(" "),
            _ if character.is_control() => write!(f, "{}", character.escape_default()),
            _ => write!(f, "{character}"),
        })
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("recipe", &self.recipe().map(|recipe| recipe.id))
            .field("step", &self.step())
            .field("cause", self.cause())
            .field("finished", &self.results().keys().collect::<Vec<_>>())
            .field("not_run", &self.not_run())
            .field("fallback", &self.fallback())
            .finish()
    }
}

impl std::error::Error for Error {}
