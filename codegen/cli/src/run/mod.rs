//! `agentbind run`: runs a recipe on the machine that generated code uses.

mod arguments;
mod condition;
mod dry_run;
mod files;
mod input;
mod polling;
mod powers;
mod progress;
mod result;
mod saving;
mod workflow;

use agentbind::__private::{refuse_stand_ins, run_for_printing, saving_files, with_items};
use agentbind::exact::Map;
use agentbind::history::{History, UndoStatus};
use agentbind::tool::Protocol;
use agentbind::transport::Reply;
use agentbind::{Cause, Json, Run};
use agentbind_build::internal::Options;
use agentbind_build::internal::diagnostic::{listed, quoted};
use agentbind_build::internal::model::{self, Outline, Project};
use agentbind_build::internal::plan::{Recipe, lower, schemas};

pub use self::arguments::Arguments;
use self::saving::Saver;
use crate::failure::{Failure, Outcome};
use crate::{approve, client, hooks, inspect, interrupt, lookup, output, project};

const HIDDEN: &str =
    "what is known to be secret is hidden in the output; `--show-secrets` prints it";
const NOT_SAVED: &str =
    "the output lacks a secret that only an earlier run had, since none is saved";

pub fn run(arguments: Arguments) -> Outcome {
    with_replay(arguments, start)
}

/// Does `work`, which a recording answers if the flags name one.
pub fn with_replay(mut arguments: Arguments, work: impl FnOnce(Arguments) -> Outcome) -> Outcome {
    let (state, is_dry) = (arguments.state.as_deref(), arguments.dry_run);
    match arguments.replay.open(&mut arguments.client, state, is_dry)? {
        Some(session) => session.conclude(work(arguments)),
        None => work(arguments),
    }
}

fn start(arguments: Arguments) -> Outcome {
    if let Some(paths) = workflow::paths(&arguments.file, &arguments.recipe) {
        return workflow::run(paths, arguments);
    }
    let allowed = arguments.consent.allowed_codes();
    let options =
        Options { recipes: vec![arguments.recipe.clone()], allowed, ..arguments.refs.options() };
    let redirected = |failure| match failure {
        Failure::Usage(_) => {
            lookup::instead_of_run(&arguments.file, &arguments.recipe, arguments.refs.options())
                .unwrap_or(failure)
        }
        _ => failure,
    };
    let project = project::load(&arguments.file, &options).map_err(redirected)?.project;
    let model = project.recipes.iter().find(|recipe| recipe.id() == arguments.recipe);
    let model = model.ok_or_else(|| {
        Failure::usage(format!("there is no recipe {}", quoted(&arguments.recipe)))
    })?;
    execute(&project, model, arguments)
}

/// Runs a recipe, which may be made up for the call of one tool.
pub fn execute(project: &Project, model: &model::Recipe, arguments: Arguments) -> Outcome {
    arguments.workflow.refuse()?;
    let plan = &lower(model);
    let recipe = &hooks::runnable(plan, &project.type_settings);
    let mut opened = Vec::new();
    let inputs = match &arguments.text {
        Some(text) => input::message(text, plan)?,
        None => input::read(arguments.input.as_deref(), plan, &mut opened)?,
    };
    let conditions =
        arguments.polling.conditions(plan, recipe, arguments.client.times_polling())?;
    let is_unpolled = plan.lacks_polling() && conditions.is_empty();
    let client = arguments.consent.given(arguments.client.build(
        project,
        std::slice::from_ref(plan),
        arguments.dry_run,
    )?);
    interrupt::block_on(async move {
        let mut run = run_for_printing(&client, recipe, inputs.clone(), arguments.show_secrets);
        run = conditions.into_iter().fold(run, |run, until| run.polling(until));
        run = resuming(run, &arguments)?;
        if folder_for_files(plan, &arguments).is_some() {
            run = saving_files(run);
        }
        if arguments.state.is_none() && arguments.client.is_replay() {
            run = run.approve_with(client::replay::approve);
        } else if arguments.state.is_none() && approve::has_terminal() {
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
            .filter(|_| !arguments.show_secrets && !arguments.undo && !arguments.client.is_replay())
        {
            return Err(Failure::usage(format!(
                "the {} {} holds a secret that a write makes, and it would be hidden and lost; pass \
             `--show-secrets` to print it",
                if plan.is_tool { "result of" } else { "output" },
                quoted(name),
            )));
        }
        arguments.save_to.as_deref().map_or(Ok(()), saving::check)?;
        output::begin_run(arguments.progress);
        let show = if plan.is_tool { progress::show_call } else { progress::show };
        let mut run = run.stop_on(interrupt::signal()).observe(show);
        if result::tool(plan).is_some_and(result::is_stream) && !arguments.full {
            run = with_items(run, result::print_item);
        }
        let outcome = if arguments.undo {
            undo(run, plan).await
        } else {
            progress::announce(plan, is_unpolled);
            result::while_read(finish(run, (project, plan), &arguments)).await
        };
        progress::tokens(client.usage());
        if !interrupt::has_come() {
            client.close().await;
        }
        outcome
    })
}

/// Runs the recipe, and prints its output or as much as there is.
async fn finish(
    run: Run<'_, Map<Reply>>,
    (project, plan): (&Project, &Recipe<'_>),
    arguments: &Arguments,
) -> Outcome {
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
        _ => match (progress::failure(&error), advice(&error, (project, plan), arguments)) {
            (Failure::Input(message), Some(it)) => {
                Failure::Input(format!("{message}\n  help: {it}"))
            }
            (failure, _) => failure,
        },
    })
}

/// The remedy for a failure, where that depends on the flags or the catalog.
fn advice(
    error: &agentbind::Error,
    (project, plan): (&Project, &Recipe<'_>),
    arguments: &Arguments,
) -> Option<String> {
    let step = plan.steps().find(|it| Some(&*it.id) == error.step())?;
    match error.cause() {
        Cause::Arguments { .. }
            if plan.is_tool && arguments.input.is_none() && arguments.text.is_none() =>
        {
            Some(
                "pass its arguments with `--input FILE`; `--dry-run` lists those that it needs"
                    .into(),
            )
        }
        Cause::Call(call) if call.status() == Some(401) && step.protocol == Protocol::Rest => {
            let catalogs =
                project.catalogs.iter().filter(|it| Some(&it.name) == step.tool.catalog.as_ref());
            let schemes = catalogs.flat_map(|it| &it.api).flat_map(|it| &it.schemes);
            let flag = match listed(schemes.map(|it| &it.name)) {
                none if none.is_empty() => "`--header-env NAME=VAR`".to_owned(),
                names => format!("`--credential-env SCHEME=VAR`; its schemes are {names}"),
            };
            Some(format!("pass a credential that the server accepts with {flag}"))
        }
        _ => None,
    }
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
        folder_for_files(plan, arguments).filter(|_| output.is_some() || arguments.state.is_none());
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
    match result::tool(plan).zip(fields.values().next()) {
        Some((tool, only)) => result::print(tool, &only.json())?,
        None => output::print_fields(&fields)?,
    }
    saver.finish()?;
    let has_stand_in = result::has_hidden()
        || fields.values().flat_map(Reply::pieces).any(|it| it.contains("[secret "));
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
        let (step, result) = input::assumption(flag)?;
        run = run.assume_done(step, result);
    }
    if arguments.same_server {
        run = run.same_server();
    }
    Ok(if arguments.again { run.again() } else { run })
}

/// Where every file of the output is saved, if all are.
fn folder_for_files<'a>(
    plan: &Recipe<'_>,
    arguments: &'a Arguments,
) -> Option<&'a std::path::Path> {
    let is_download = result::tool(plan).is_some_and(result::may_be_file);
    arguments.save_to.as_deref().or(is_download.then_some(saving::DEFAULT_FOLDER.as_ref()))
}
