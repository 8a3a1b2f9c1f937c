//! The error of a run, with the failed step and the results so far.

use std::convert::Infallible;
use std::fmt;
use std::sync::{Arc, OnceLock};

use agentbind_core::plan::{Step, ToolInfo};
use serde_json::{Map, Value};

use crate::cause::Cause;
use crate::checked::Checked;
use crate::exact;
use crate::hooks::{Read, Recipe};
use crate::journal::history::History;
use crate::json::Json;
use crate::machine::Position;
use crate::transport::Reply;

/// A failed run: the step, the cause and the results so far.
///
/// `Display` and `Debug` show no result and no secret, so it is safe to log.
#[derive(Clone)]
pub struct Error(pub(crate) Box<Report>);

#[derive(Clone)]
pub(crate) struct Report {
    pub recipe: Arc<Recipe>,
    /// The id and the tool of the step that failed.
    step: Option<(String, Arc<ToolInfo>)>,
    pub position: Position,
    pub cause: Cause,
    /// Trees of the replies, once a caller asks.
    pub results: OnceLock<Map<String, Value>>,
    pub replies: exact::Map<Reply>,
    pub not_run: Vec<String>,
    pub history: History,
}

impl Error {
    pub(crate) fn new(
        recipe: &Arc<Recipe>,
        step: Option<&Step>,
        position: Position,
        cause: Cause,
    ) -> Self {
        let (results, replies, not_run, history) = Default::default();
        let (recipe, step) = (recipe.clone(), step.map(|it| (it.id.clone(), it.tool.clone())));
        Self(Box::new(Report { recipe, step, position, cause, results, replies, not_run, history }))
    }

    pub(crate) fn of_tool(recipe: &Arc<Recipe>, cause: Cause) -> Self {
        Self::new(recipe, recipe.plan.steps.first(), Position::default(), cause)
    }

    pub(crate) fn at_page(mut self, page: usize) -> Self {
        self.0.position.page = Some(page);
        self
    }

    /// The id of the recipe. `None` for a tool that was called on its own.
    pub fn recipe(&self) -> Option<&str> {
        self.0.recipe.plan.recipe_id()
    }

    /// The id of the step that failed, or the name of a tool that was called on its own. `None` if
    /// the run as a whole was refused.
    ///
    /// A step inside another recipe has the id of its caller first, as in `repos/create`, and an
    /// undo has `:undo` last.
    pub fn step(&self) -> Option<&str> {
        Some(&self.0.step.as_ref()?.0)
    }

    /// The same with its element, and that of each step around it, as in `repos[2]/create`.
    pub fn place(&self) -> Option<String> {
        Some(self.0.position.name(self.step()?))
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
    /// A recipe's `Finished::of` gives them in their types, and [`Self::replies`] with every digit.
    pub fn results(&self) -> &Map<String, Value> {
        self.0.results.get_or_init(|| {
            self.replies().iter().map(|(id, it)| (id.clone(), it.json().to_value())).collect()
        })
    }

    /// The whole reply behind each of the [`results`](Self::results).
    pub fn replies(&self) -> &exact::Map<Reply> {
        &self.0.replies
    }

    /// The ids of the other steps for which nothing was sent.
    pub fn not_run(&self) -> &[String] {
        &self.0.not_run
    }

    /// Each call of the run and what became of it, also those of a fan-out that did not end.
    pub fn history(&self) -> &History {
        &self.0.history
    }

    /// For [`Cause::Finished`], the output that the state file holds, with every digit.
    ///
    /// It has a field for each output, or else for each step. A secret that this run does not have
    /// is a stand-in there. [`Run::reuse_output`](crate::Run::reuse_output) gives it in its type.
    pub fn saved_output(&self) -> Option<&Json> {
        self.0.history.output.as_ref()
    }

    /// What the recipe's author says to do now: its `failure_fallback`.
    pub fn fallback(&self) -> Option<&str> {
        self.0.recipe.plan.terms.fallback.as_deref()
    }
}

/// The result of the step `id`, if the error is of this recipe and holds one that fits `T`.
pub fn finished<T: exact::Exact>(error: &Error, recipe: &Arc<Recipe>, id: &str) -> Option<T> {
    let reply = error.replies().get(id).filter(|_| Arc::ptr_eq(&error.0.recipe, recipe))?;
    reply.json.read(reply.status).ok()
}

/// The same for a step that may have no value, or several.
pub fn finished_as<Outcome>(
    error: &Error,
    recipe: &Arc<Recipe>,
    id: &str,
    outcome: fn(Checked) -> Outcome,
) -> Option<Outcome> {
    let reply = error.replies().get(id).filter(|_| Arc::ptr_eq(&error.0.recipe, recipe))?;
    let reader = recipe.hooks[recipe.plan.index_of(id)?].read_result.as_ref();
    let is_read = |read: &Read| read(&reply.json, reply.status).is_ok();
    let fits = !reply.has_value() || reply.has_parts() || reader.is_none_or(is_read);
    fits.then(|| outcome(reply.clone().into()))
}

/// The body with which the server of `tool` failed the call, if that is the error.
pub fn failure<T: exact::Exact>(error: &Error, tool: &ToolInfo) -> Option<T> {
    error.0.step.as_ref().filter(|(_, it)| it.catalog == tool.catalog && it.name == tool.name)?;
    let Cause::Call(call) = error.cause() else { return None };
    let status = call.status().filter(|status| *status >= 300)?;
    call.reply().map_or(&Value::Null.into(), |reply| &reply.json).read(Some(status)).ok()
}

/// So that `?` takes a value that cannot be made into arguments, in a function that makes calls.
impl From<exact::Error> for Error {
    fn from(error: exact::Error) -> Self {
        let cause =
            Cause::Arguments { pointer: error.pointer().to_owned(), message: error.message() };
        Self::new(&Recipe::empty(), None, Position::default(), cause)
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
            (None, None) if self.0.position.visit > 0 => {
                format!(" at visit {}", self.0.position.visit + 1)
            }
            (None, None) => String::new(),
        };
        let is_waiting = matches!(self.cause(), Cause::Waiting(_));
        let noun = if self.0.recipe.plan.start.is_some() { "workflow" } else { "recipe" };
        let subject = match (self.recipe(), self.step()) {
            (Some(recipe), Some(step)) => {
                let verb = if is_waiting { "waits" } else { "failed" };
                format!(
                    "step `{}` of {noun} `{recipe}` {verb}{at}",
                    self.0.position.within.name(step)
                )
            }
            (Some(recipe), None) if matches!(self.cause(), Cause::NotAllUndone { .. }) => {
                format!("{noun} `{recipe}` is not wholly undone")
            }
            (Some(recipe), None) if matches!(self.cause(), Cause::Interrupted { .. }) => {
                format!("{noun} `{recipe}` did not finish")
            }
            (Some(recipe), None) => format!("{noun} `{recipe}` cannot run"),
            (None, Some(_)) => format!("tool `{}` failed{at}", self.0.recipe.plan.id),
            (None, None) => "the call cannot be made".to_owned(),
        };
        let fallback = self
            .fallback()
            .filter(|_| {
                !is_waiting
                    && !matches!(self.cause(), Cause::Finished { .. } | Cause::Undone { .. })
            })
            .map(|text| format!(" (fallback: {text})"));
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
            .field("recipe", &self.recipe())
            .field("step", &self.step())
            .field("cause", self.cause())
            .field("finished", &self.replies().keys().collect::<Vec<_>>())
            .field("not_run", &self.not_run())
            .field("fallback", &self.fallback())
            .finish()
    }
}

impl std::error::Error for Error {}
