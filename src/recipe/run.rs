//! `Run`, which generated functions return.

use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use agentbind_core::plan;
use serde_json::Value;

use crate::Client;
use crate::approval::{Approval, Decision, Outcome, ProposedCall};
use crate::cause::Cause;
use crate::driver::event::Event;
use crate::driver::until::Until;
use crate::driver::{self, Destination, Job, Remaining};
use crate::error::Error;
use crate::exact::{self, Exact, Map};
use crate::file::stored::{self, Stored};
use crate::hooks::Recipe;
use crate::journal::history::History;
use crate::json::Json;
use crate::left_out::ToleratedFailure;
use crate::lock::lock;
use crate::machine::{Outputs, Position};
use crate::secret::find_stand_in;
use crate::select::Gap;
use crate::transport::{Boxed, Reply};

/// A run of a recipe, of one step or of one tool. Set its options, and then await it.
///
/// To cancel a run, drop it. Calls in flight are abandoned and no other is made.
/// [`stop_on`](Self::stop_on) lets a write finish first.
///
/// It implements [`IntoFuture`], which is all that `.await` and Tokio's `join!`, `select!` and
/// `timeout` need. Call `into_future()` for whatever takes only a [`Future`]. That future is `Send`.
///
/// `Step` names a step for [`repeat`](Self::repeat). It is the recipe's own enum, or text for a tool
/// and for a recipe that is run by its name.
///
/// # Errors
///
/// Awaiting it gives an [`Error`] if the run is refused or a step fails. [`Cause`](crate::Cause)
/// lists the reasons.
#[must_use = "a run does nothing until it is awaited"]
pub struct Run<'a, T, Step = String> {
    job: Job<'a>,
    signal: Option<Boxed<'a, ()>>,
    finish: Finish<'a, T>,
    steps: PhantomData<fn(Step)>,
}

/// Makes what the caller gets of how the run ended.
type Finish<'a, T> = Box<dyn FnOnce(Result<&mut Outputs, Error>) -> Result<T, Error> + Send + 'a>;

type Failure = Box<dyn Fn(Cause) -> Error + Send + Sync>;

impl<'a, T: 'a, Step> Run<'a, T, Step> {
    pub(super) fn new(job: Job<'a>, finish: fn(&mut Outputs) -> T) -> Self {
        Self {
            job,
            signal: None,
            finish: Box::new(move |ended| ended.map(finish)),
            steps: PhantomData,
        }
    }

    /// Keeps a journal of the calls in this file, and goes on from it if it exists.
    ///
    /// Each call is answered from the file if its step has sent the same request before. A call
    /// without an answer is sent, unless it is a write that took effect or may have. A file whose run
    /// has finished is an error, which carries the output.
    pub fn state_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.job.options.state_file = Some(path.into());
        self
    }

    /// Gives your word that this step may be sent again, although the state file says that an
    /// earlier attempt may have taken effect. A tool that is called on its own is a step of its name.
    ///
    /// While the step has a write in doubt, this does not cover its finished writes that have changed.
    pub fn repeat(mut self, step: impl Into<Step>) -> Self
    where
        Step: fmt::Display,
    {
        self.job.options.repeat.push(step.into().to_string());
        self
    }

    /// Gives your word that this step's write, whose outcome the state file does not know, took
    /// effect. Give its `result` if a later step or the output needs one.
    pub fn assume_done(mut self, step: impl Into<Step>, result: Option<Json>) -> Self
    where
        Step: fmt::Display,
    {
        self.job.options.assumed.push((step.into().to_string(), result));
        self
    }

    /// Starts a new run if the state file holds one that has finished. One that has not is resumed.
    pub fn again(mut self) -> Self {
        self.job.options.is_again = true;
        self
    }

    /// If the state file holds a run that has finished and made the same calls, gives its output in
    /// place of an error. That is for a caller who may have been killed just after the end.
    pub fn reuse_output(mut self) -> Self {
        self.job.options.reuses_output = true;
        self
    }

    /// Stops the run when `signal` is ready, with [`Cause::Interrupted`](crate::Cause::Interrupted).
    /// Nothing more is sent, and a write in flight has five seconds to finish.
    pub fn stop_on(mut self, signal: impl Future<Output = ()> + Send + 'a) -> Self {
        self.signal = Some(Box::pin(signal));
        self
    }

    /// Says what is left to do for each step, by the state file if there is one. Nothing is sent or written.
    ///
    /// # Errors
    ///
    /// The run would stop before its first call.
    pub fn dry_run(&self) -> Result<Vec<Remaining>, Error> {
        driver::rehearse(&self.job)
    }

    /// Gives your word that the servers are those that the state file was saved with, although a
    /// URL, a route, a header or a command differs.
    pub fn same_server(mut self) -> Self {
        self.job.options.is_same_server = true;
        self
    }

    /// Lets the output of a resumed run hold a stand-in, such as `[secret fetch.token]`, where a
    /// saved result held a secret that this run does not have. A stand-in is never sent.
    pub fn allow_stand_ins(mut self) -> Self {
        self.job.options.allows_stand_ins = true;
        self
    }

    /// Sends a credential with each REST request of this run, in place of the client's header of
    /// that name. Its value is kept out of errors, logs and files, unless it is plainly a setting.
    /// A run whose REST transports have several origins is refused.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.job.options.add_header(name, &value.into(), true);
        self
    }

    /// The same for a header that is no secret, such as a request id.
    pub fn public_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.job.options.add_header(name, &value.into(), false);
        self
    }

    /// For results that go to someone who is not to see secrets.
    pub(crate) fn hiding_secrets(mut self) -> Self {
        self.job.options.hide_secrets_in_results = true;
        self
    }

    /// For results that leave as JSON, in which a large download would be only a handle.
    pub(crate) fn in_memory(mut self) -> Self {
        self.job.options.destination = Some(Destination::Memory);
        self
    }

    /// The run's future, and what makes an error of a failure to deliver its file.
    pub(super) fn with_destination(
        mut self,
        destination: Destination<'a>,
    ) -> (Failure, Boxed<'a, Result<T, Error>>) {
        self.job.options.destination = Some(destination);
        let (recipe, step) =
            (self.job.recipe.clone(), self.job.given.parameters.iter().position(Option::is_some));
        let failure = move |cause| {
            Error::new(&recipe, step.map(|it| &recipe.plan.steps[it]), Position::default(), cause)
        };
        (Box::new(failure), self.into_future())
    }

    pub(super) fn map<U: 'a>(self, change: fn(T) -> U) -> Run<'a, U, Step> {
        let Self { job, signal, finish, steps } = self;
        Run { job, signal, finish: Box::new(move |ended| finish(ended).map(change)), steps }
    }

    /// Polls a step until a condition holds. Its tool must be read-only or idempotent.
    pub fn polling(mut self, until: Until) -> Self {
        self.job.options.polling.push(until);
        self
    }

    /// Calls `observer` with each [`Event`] of the run.
    pub fn observe(mut self, observer: impl FnMut(Event<'_>) + Send + 'a) -> Self {
        let observer = Mutex::new(observer);
        self.job.options.observer = Some(Box::new(move |event| lock(&observer)(event)));
        self
    }

    /// Also gives the whole [`Reply`] of each step: its status, headers and content blocks, and what
    /// it [left out](Reply::left_out).
    ///
    /// The replies are in file order, by step id. That of a tool that is called on its own is
    /// `replies[0]`.
    pub fn with_replies(self) -> Run<'a, (T, Map<Reply>), Step> {
        let mut run = self.with(Outputs::replies);
        run.job.options.wants_replies = true;
        run
    }

    /// Also gives each step and element whose failure `x-tolerate` covered, with the cause.
    pub fn with_tolerated(self) -> Run<'a, (T, Vec<ToleratedFailure>), Step> {
        self.with(|outputs| outputs.tolerated.clone())
    }

    fn with<More: Default + 'a>(self, more: fn(&Outputs) -> More) -> Run<'a, (T, More), Step> {
        let Self { job, signal, finish, steps } = self;
        let finish: Finish<'a, _> = Box::new(move |ended| {
            let more = ended.as_deref().map(more).unwrap_or_default();
            Ok((finish(ended)?, more))
        });
        Run { job, signal, finish, steps }
    }

    /// Has `handler` decide each [`Approval`] that the state file has no decision for.
    ///
    /// It should ask a person. With `None` the run waits, as it does without a handler.
    pub fn approve_with<F>(mut self, handler: impl FnMut(Approval) -> F + Send + 'a) -> Self
    where
        F: Future<Output = Option<Decision>> + Send + 'a,
    {
        self.job.options.approver = Some(Box::new((Mutex::new(handler), PhantomData::<fn() -> F>)));
        self
    }

    /// Gives an [`Outcome`], so that waiting for an approval is not among the errors.
    pub fn or_waiting(self) -> Run<'a, Outcome<T>, Step> {
        let Self { job, signal, finish, steps } = self;
        let finish: Finish<'a, _> = Box::new(move |ended| match finish(ended) {
            Ok(output) => Ok(Outcome::Finished(output)),
            Err(error) => match error.cause() {
                Cause::Waiting(approval) => Ok(Outcome::Waiting(Approval::clone(approval))),
                _ => Err(error),
            },
        });
        Run { job, signal, finish, steps }
    }

    /// In place of running, sends the `x-undo` of each write that the [state file](Self::state_file)
    /// holds, latest first. Give it the input that the run had.
    ///
    /// The [`History`] says of each write whether it was [taken back](crate::history::PastCall::undo) or has no undo.
    /// A write in doubt is taken back if you [assume it done](Self::assume_done), and passed over if you
    /// say with [`repeat`](Self::repeat) that it had no effect.
    /// To call this again goes on where it stopped. A run that has been undone is not resumed.
    ///
    /// # Errors
    ///
    /// An undo cannot be made or has failed, or a write's outcome is unknown. The error has the history too.
    pub fn undo(mut self) -> impl Future<Output = Result<History, Error>> + Send + 'a {
        self.job.options.is_undoing = true;
        start_undo(self.job, self.signal)
    }

    /// The calls that [`undo`](Self::undo) would make, in order. Nothing is sent or written.
    ///
    /// # Errors
    ///
    /// It would stop before its first call.
    pub fn dry_undo(mut self) -> Result<Vec<ProposedCall>, Error> {
        self.job.options.is_undoing = true;
        driver::rehearse_undo(&self.job)
    }
}

impl<'a, T: 'a, Step> IntoFuture for Run<'a, T, Step> {
    type Output = Result<T, Error>;
    type IntoFuture = Boxed<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let recipe = self.job.recipe.clone();
        let (running, finish) = (start(self.job, self.signal), self.finish);
        Box::pin(async move {
            match running.await {
                Ok(mut outputs) => {
                    let files = large_files(&outputs);
                    let output = finish(Ok(&mut outputs))?;
                    drop(outputs);
                    refuse_lost(&files, &recipe).map(|()| output)
                }
                Err(error) => finish(Err(error)),
            }
        })
    }
}

fn large_files(outputs: &Outputs) -> Vec<Weak<Stored>> {
    let fields = outputs.fields().filter(|_| stored::has_any());
    fields
        .flat_map(|(.., it)| Vec::from_iter(it.json().files().iter().map(Arc::downgrade)))
        .collect()
}

/// A `Value` has only the handle of a large file, and nothing holds its content once the run has ended.
fn refuse_lost(files: &[Weak<Stored>], recipe: &Arc<Recipe>) -> Result<(), Error> {
    if files.iter().all(|it| it.strong_count() > 0) {
        return Ok(());
    }
    let reason = "the run finished, but its output has a file that is too large for memory where its \
                  type is not `File`; raise `max_response_bytes`";
    Err(Error::new(recipe, None, Position::default(), Cause::transfer(reason)))
}

/// It is not generic, so that the driver is compiled once, and not in each user's crate.
pub(super) fn start<'a>(
    job: Job<'a>,
    signal: Option<Boxed<'a, ()>>,
) -> Boxed<'a, Result<Outputs, Error>> {
    Box::pin(driver::run(job, signal))
}

fn start_undo<'a>(
    job: Job<'a>,
    signal: Option<Boxed<'a, ()>>,
) -> Boxed<'a, Result<History, Error>> {
    Box::pin(driver::undo(job, signal))
}

impl<T, Step> fmt::Debug for Run<'_, T, Step> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").finish_non_exhaustive()
    }
}

/// Runs every step. `inputs` holds the caller's parameters by step id, and the recipe's own as `$input`.
pub fn run_recipe<'a, T: 'a, Step>(
    client: &'a Client,
    recipe: &Arc<Recipe>,
    inputs: Vec<(&str, Value)>,
    finish: fn(&mut Outputs) -> T,
) -> Run<'a, T, Step> {
    Run::new(Job::recipe(client, recipe, inputs), finish)
}

/// The input of a whole recipe's run as one object, as a run by name takes it.
pub fn input_of<T, Step>(Run { job, .. }: &Run<'_, T, Step>) -> Json {
    let steps = job.recipe.plan.steps.iter().zip(&job.given.parameters);
    let steps = steps
        .filter_map(|(step, it)| Some((step.id.clone(), it.clone().filter(|it| !it.is_null())?)));
    Json::object(job.given.input.fields().into_iter().flatten().chain(steps))
}

/// Runs the step at `index`. `parents` holds the replies that it reads, by step index.
/// `inputs` are the step's parameters and the recipe's own input.
pub fn run_step<'a, T: 'a, Step>(
    client: &'a Client,
    recipe: &Arc<Recipe>,
    index: usize,
    parents: Vec<(usize, Reply)>,
    inputs: [Value; 2],
    finish: fn(&mut Outputs) -> T,
) -> Run<'a, T, Step> {
    Run::new(Job::step(client, recipe, index, parents, inputs), finish)
}

/// The reply that a caller means by the result of the step at `index`, in which `null` may be a gap.
pub fn given(recipe: &Recipe, index: usize, result: &impl Exact) -> Reply {
    let step = &recipe.plan.steps[index];
    reply_of(step, exact::to_value(result), step.depth())
}

/// `depth` arrays lie around the result of each call.
fn reply_of(step: &plan::Step, value: Value, depth: usize) -> Reply {
    match value {
        // `None` does not say why, so the worse reason is assumed where it is possible.
        Value::Null if step.may_lose_elements => Reply::skipped(Gap::Tolerated),
        Value::Null if step.has_gaps => Reply::skipped(Gap::Skipped),
        Value::Array(parts) if depth > 0 => {
            Reply::of_parts(parts.into_iter().map(|it| reply_of(step, it, depth - 1)).collect())
        }
        other => Reply::new(other),
    }
}

/// Runs every step for a program that prints the results, so secrets are hidden in them too.
pub fn run_for_display<'a>(
    client: &'a Client,
    recipe: &Arc<Recipe>,
    input: Value,
) -> Run<'a, Map<Json>> {
    run_for_json(client, recipe, input).in_memory().hiding_secrets().allow_stand_ins()
}

/// Runs every step for the command, which prints each field of the output in its [pieces](Reply::pieces).
pub fn run_for_printing<'a>(
    client: &'a Client,
    recipe: &Arc<Recipe>,
    input: Value,
    shows_secrets: bool,
) -> Run<'a, Map<Reply>> {
    let run = Run::new(Job::from_json(client, recipe, input), Outputs::take_fields);
    if shows_secrets { run } else { run.hiding_secrets() }.allow_stand_ins()
}

/// For a run whose caller will save the files of its output, which then need not be in memory.
pub fn saving_files<T>(mut run: Run<'_, T>) -> Run<'_, T> {
    run.job.options.destination = Some(Destination::Later);
    run
}

/// Has the run of a lone tool give `take` each item of its stream, checked and hidden as a result is.
pub fn with_items<'a, T>(
    mut run: Run<'a, T>,
    take: impl Fn(&Json) + Send + Sync + 'a,
) -> Run<'a, T> {
    run.job.options.on_item = Some(Box::new(take));
    run
}

/// Runs every step, and gives the output as the servers sent it.
pub fn run_for_json<'a>(
    client: &'a Client,
    recipe: &Arc<Recipe>,
    input: Value,
) -> Run<'a, Map<Json>> {
    Run::new(Job::from_json(client, recipe, input), Outputs::take_output)
}

/// Whoever read a stand-in in an output would otherwise write it back in place of the data.
#[doc(hidden)]
pub fn refuse_stand_ins(recipe: &Recipe, input: &Value) -> Result<(), String> {
    let writes = recipe.plan.steps.iter().any(|step| !step.tool.read_only);
    find_stand_in(input, &|_| writes).map_or(Ok(()), |it| {
        Err(format!(
            "`{}` only stands for a secret, and must not be sent in its place",
            it.escape_debug()
        ))
    })
}
