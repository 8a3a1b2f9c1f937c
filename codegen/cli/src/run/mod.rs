//! `agentbind run`: runs a recipe on the machine that generated code uses.

mod condition;
mod dry_run;
mod files;
mod input;
mod polling;
mod progress;
mod saving;
mod step_id;

use std::fmt::Display;
use std::path::PathBuf;

use agentbind::__private::{refuse_stand_ins, run_for_printing};
use agentbind::exact::Map;
use agentbind::history::{History, UndoStatus};
use agentbind::transport::Reply;
use agentbind::{Cause, Json, Run};
use agentbind_build::internal::Options;
use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::model::Outline;
use agentbind_build::internal::plan::{Recipe, lower, schemas};

use self::saving::Saver;
use crate::client::{self, Consent};
use crate::failure::{Failure, Outcome};
use crate::project::Refs;
use crate::{approve, hooks, inspect, interrupt, output, project};

const HIDDEN: &str =
    "what is known to be secret is hidden in the output; `--show-secrets` prints it";
const NOT_SAVED: &str =
    "the output lacks a secret that only an earlier run had, since none is saved";

#[derive(clap::Args)]
pub struct Arguments {
    /// The recipes file, whose catalogs are beside it, or the Arazzo file
    file: PathBuf,

    /// The id of the recipe or of the workflow
    recipe: String,

    /// A JSON object of the inputs, and for a recipe of step id -> parameters; `-` reads standard input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,

    #[command(flatten)]
    consent: Consent,

    /// Save the run's state here after each call, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,

    /// Send this step again although the state file says that it may have taken effect
    #[arg(long, value_name = "STEP", requires = "state")]
    repeat: Vec<String>,

    /// Say that this step's write in doubt took effect. FILE holds its result, as JSON
    #[arg(long, value_name = "STEP[=FILE]", requires = "state")]
    assume_done: Vec<String>,

    /// Start a new run if the state file holds one that has finished
    #[arg(long, requires = "state")]
    again: bool,

    /// In place of running, take back each write in the state file that has an `x-undo`, latest first
    #[arg(long, requires = "state", conflicts_with_all = ["again", "full"])]
    undo: bool,

    /// Say that the servers are those of the state file, although they look different
    #[arg(long, requires = "state")]
    same_server: bool,

    /// Save the files of the output in this folder, and print their paths in their place
    #[arg(long, value_name = "DIR", conflicts_with = "undo")]
    save_to: Option<PathBuf>,

    /// Print each step's whole reply: value, status, headers and content
    #[arg(long)]
    full: bool,

    /// Print the secrets in the output, for a job that makes one. Files never hold them
    #[arg(long)]
    show_secrets: bool,

    /// Print the plan, and with `--state` what is left of it. Nothing is called
    #[arg(long)]
    dry_run: bool,

    /// How to write progress to standard error
    #[arg(long, value_name = "FORM", default_value = "text")]
    progress: output::Progress,

    #[command(flatten)]
    refs: Refs,

    #[command(flatten)]
    client: client::Flags,

    #[command(flatten)]
    polling: polling::Flags,
}

pub fn run(arguments: Arguments) -> Outcome {
    let allowed = arguments.consent.allowed_codes();
    let options =
        Options { recipes: vec![arguments.recipe.clone()], allowed, ..arguments.refs.options() };
    let project = project::load(&arguments.file, &options)?.project;
    let model = project.recipes.iter().find(|recipe| recipe.id() == arguments.recipe);
    let model = model.ok_or_else(|| {
        Failure::usage(format!("there is no recipe {}", quoted(&arguments.recipe)))
    })?;
    let plan = &lower(model);
    let recipe = &hooks::runnable(plan, &project.type_settings);
    let mut opened = Vec::new();
    let inputs = input::read(arguments.input.as_deref(), plan, &mut opened)?;
    let conditions =
        arguments.polling.conditions(plan, recipe, arguments.client.times_polling())?;
    let is_unpolled = plan.lacks_polling() && conditions.is_empty();
    let client = arguments.consent.given(arguments.client.build(
        &project,
        std::slice::from_ref(plan),
        arguments.dry_run,
    )?);
    interrupt::block_on(async move {
        let mut run = run_for_printing(&client, recipe, inputs.clone(), arguments.show_secrets);
        run = conditions.into_iter().fold(run, |run, until| run.polling(until));
        run = resuming(run, &arguments)?;
        if arguments.state.is_none() && approve::has_terminal() {
            run = run.approve_with(approve::ask);
        }
        if arguments.dry_run && arguments.undo {
            let calls = run.dry_undo().map_err(|error| progress::failure(&error))?;
            output::status("Would send", &output::counted(calls.len(), "undo"));
            return output::print(
                &calls.iter().map(|it| approve::line(it) + "\n").collect::<String>(),
            );
        } else if arguments.dry_run {
            let remaining = || run.dry_run().map(|all| arguments.state.is_some().then_some(all));
            let preview =
                dry_run::preview(&client, (plan, recipe), &inputs, is_unpolled, &remaining)?;
            let history = arguments.state.as_ref().and_then(|it| History::open(it).ok());
            return output::print(
                &(preview + &history.as_ref().map(inspect::approvals).unwrap_or_default()),
            );
        }

        refuse_stand_ins(recipe, &inputs).map_err(Failure::input)?;
        if let Some(name) = plan
            .made_secret(&arguments.client.secret)
            .filter(|_| !arguments.show_secrets && !arguments.undo)
        {
            return Err(Failure::usage(format!(
                "the output {} holds a secret that a write makes, and it would be hidden and lost; pass \
             `--show-secrets` to print it",
                quoted(name),
            )));
        }
        arguments.save_to.as_deref().map_or(Ok(()), saving::check)?;
        output::begin_run(arguments.progress);
        let run = run.stop_on(interrupt::signal()).observe(progress::show);
        let outcome = if arguments.undo {
            undo(run, plan).await
        } else {
            progress::announce(plan, is_unpolled);
            finish(run, plan, &arguments).await
        };
        progress::tokens(client.usage());
        if !interrupt::has_come() {
            client.close().await;
        }
        outcome
    })
}

/// Runs the recipe, and prints its output or as much as there is.
async fn finish(run: Run<'_, Map<Reply>>, plan: &Recipe<'_>, arguments: &Arguments) -> Outcome {
    let error = match run.with_replies().with_tolerated().await {
        Ok(((results, replies), tolerated)) => {
            progress::tolerated(&tolerated);
            return print(Some(results), &replies, plan, arguments)
                .map(|()| progress::conclude(plan));
        }
        Err(error) => error,
    };
    progress::tolerated(&error.history().tolerated);
    let mut replies = error.replies().clone();
    if let (Some(step), Cause::Call(call), true) = (error.step(), error.cause(), arguments.full) {
        replies.extend(call.reply().map(|reply| (step.to_owned(), reply.clone())));
    }
    let is_waiting = matches!(error.cause(), Cause::Waiting(_));
    // They may have been paid for, and no file has the secrets in them.
    let is_wanted = !interrupt::has_come() && !is_waiting || arguments.show_secrets;
    // A workflow promises its outputs, and says nothing of what its steps give.
    let is_wanted =
        is_wanted && (!plan.model.is_workflow() || arguments.full || arguments.show_secrets);
    if let Some(saved) = error.saved_output().and_then(Json::fields) {
        let saved = saved.into_iter().map(|(name, it)| (name, it.into())).collect();
        let _ = print(Some(saved), &Map::new(), plan, arguments).map_err(output::report);
    } else if !replies.is_empty() && is_wanted {
        let _ = print(None, &replies, plan, arguments).map_err(output::report);
    } else if is_waiting {
        progress::omissions(&replies);
    }
    Err(match (error.cause(), &arguments.state) {
        (Cause::Waiting(approval), Some(state)) => approve::waiting(approval, state),
        _ => progress::failure(&error),
    })
}

/// Prints the output, or without one the results so far.
fn print(
    output: Option<Map<Reply>>,
    replies: &Map<Reply>,
    plan: &Recipe<'_>,
    arguments: &Arguments,
) -> Outcome {
    progress::omissions(replies);
    // A run that can be resumed saves its files when it finishes.
    let folder =
        arguments.save_to.as_deref().filter(|_| output.is_some() || arguments.state.is_none());
    let mut saver = Saver::new(folder, arguments.state.as_deref());
    let is_full = arguments.full && !replies.is_empty();
    let fields = match output.filter(|_| !is_full) {
        Some(output) if output.values().any(|it| saver.wants(it)) => {
            let schema = schemas::output(plan);
            let save = |(name, reply): (String, Reply)| {
                let outline = Outline::of(&schema).field(&name).unwrap_or_else(Outline::any);
                (name, saver.save(&reply.json(), &outline).into())
            };
            output.into_iter().map(save).collect()
        }
        Some(output) => output,
        None => {
            let show = |(id, reply): (&String, &Reply)| {
                let saved = saver.wants(reply).then(|| {
                    let schema =
                        plan.steps().find(|it| it.id == *id).map(|it| schemas::call_result(&it));
                    saver.save(
                        &reply.json(),
                        &schema.as_ref().map_or_else(Outline::any, Outline::of),
                    )
                });
                let shown = match saved {
                    Some(saved) if is_full => {
                        let parts = reply.full().fields().into_iter().flatten();
                        Json::object(parts.chain([("value".to_owned(), saved)])).into()
                    }
                    None if is_full => reply.full().into(),
                    saved => saved.map_or_else(|| reply.clone(), Reply::from),
                };
                (id.clone(), shown)
            };
            replies.iter().map(show).collect()
        }
    };
    output::print_fields(&fields)?;
    saver.finish()?;
    let has_stand_in = fields.values().flat_map(Reply::pieces).any(|it| it.contains("[secret "));
    match (has_stand_in, arguments.show_secrets) {
        (true, false) => output::status("Note", HIDDEN),
        (true, true) if arguments.state.is_some() => return Err(Failure::input(NOT_SAVED)),
        _ => {}
    }
    Ok(())
}

/// Takes the run's writes back, and prints what has become of each.
async fn undo(run: Run<'_, Map<Reply>>, plan: &Recipe<'_>) -> Outcome {
    output::status("Undoing", &format!("{}: {}", plan.id, plan.model.manifest.title));
    let outcome = run.undo().await;
    let history = outcome.as_ref().unwrap_or_else(|error| error.history());
    output::print(&inspect::writes(history))?;
    let history = outcome.map_err(|error| progress::failure(&error))?;
    let count = |status| history.calls.iter().filter(|it| it.undo == Some(status)).count();
    let (done, missing) =
        (output::counted(count(UndoStatus::Done), "write"), count(UndoStatus::Missing));
    output::status(
        "Undone",
        &format!("{}: {done} taken back, and {missing} with no undo", plan.id),
    );
    Ok(())
}

/// Gives the run its state file, and all that the caller says of that.
fn resuming<'a, T: 'a>(mut run: Run<'a, T>, arguments: &Arguments) -> Outcome<Run<'a, T>> {
    let Some(path) = &arguments.state else { return Ok(run) };
    run = arguments.repeat.iter().fold(run.state_file(path), |run, step| run.repeat(step));
    for flag in &arguments.assume_done {
        let (step, file) =
            flag.split_once('=').map_or((&**flag, None), |(step, it)| (step, Some(it)));
        let read = |path: &str| {
            let cannot =
                |cause: &dyn Display| Failure::cannot("read a result from", path.as_ref(), cause);
            let text = std::fs::read_to_string(path).map_err(|it| cannot(&it))?;
            text.trim_start_matches('\u{feff}').parse().map_err(|it| cannot(&it))
        };
        run = run.assume_done(step, file.map(read).transpose()?);
    }
    if arguments.same_server {
        run = run.same_server();
    }
    Ok(if arguments.again { run.again() } else { run })
}
