//! `agentbind run`: runs a recipe on the engine that generated code uses.

mod condition;
mod dry_run;
mod files;
mod input;
mod polling;
mod progress;
mod step_id;

use std::path::PathBuf;
use std::sync::Mutex;

use agentbind::__private::{refuse_stand_ins, run_for_display, run_for_json};
use agentbind::transport::Reply;
use agentbind::{Cause, Event, exact};
use agentbind_build::internal::Options;
use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::plan::lower;
use serde_json::{Map, Value, json};

use crate::client::{self, Consent};
use crate::failure::{Failure, Outcome};
use crate::project::Refs;
use crate::{describe, interrupt, output, project};

const HIDDEN: &str =
    "what is known to be secret is hidden in the output; `--show-secrets` prints it";
const NOT_SAVED: &str =
    "the output lacks a secret that only an earlier run had, since none is saved";
const NO_PANIC: &str = "nothing panics while it is held";

#[derive(clap::Args)]
pub struct Arguments {
    /// The recipes file. The catalogs beside it are used
    file: PathBuf,

    /// The id of the recipe
    recipe: String,

    /// A JSON object of step id -> parameters, beside the recipe's own inputs; `-` reads standard input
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

    /// Say that the servers are those of the state file, although they look different
    #[arg(long, requires = "state")]
    same_server: bool,

    /// Print each step's whole reply: value, status, headers and content
    #[arg(long)]
    full: bool,

    /// Print the secrets in the output, for a job that makes one. Files never hold them
    #[arg(long)]
    show_secrets: bool,

    /// Print the plan, and call nothing
    #[arg(long)]
    dry_run: bool,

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
    let plan = describe::leak(lower(model));
    let recipe = describe::recipe(plan, &project.type_settings);
    let inputs = input::read(arguments.input.as_deref(), plan, recipe)?;
    let conditions =
        arguments.polling.conditions(plan, recipe, arguments.client.times_polling())?;
    let is_unpolled = plan.lacks_polling() && conditions.is_empty();
    let client =
        arguments.consent.given(arguments.client.build(&project, &[plan], arguments.dry_run)?);
    if arguments.dry_run {
        return output::print(&dry_run::preview(&client, plan, recipe, &inputs, is_unpolled)?);
    }

    refuse_stand_ins(recipe, &inputs).map_err(Failure::input)?;
    if let Some(name) =
        plan.made_secret(&arguments.client.secret).filter(|_| !arguments.show_secrets)
    {
        return Err(Failure::usage(format!(
            "the output {} holds a secret that a write makes, and it would be hidden and lost; pass \
             `--show-secrets` to print it",
            quoted(name),
        )));
    }
    progress::announce(recipe, is_unpolled);
    // No file has the secrets in these, so they are printed if the run is interrupted.
    let unprinted = &Mutex::new(Map::new());
    let outcome = interrupt::until_interrupted(async move {
        let start = if arguments.show_secrets { run_for_json } else { run_for_display };
        let mut run = start(&client, recipe, inputs).allow_stand_ins().observe(|event| {
            if let (Event::Finished { step, result, .. }, true) = (&event, arguments.show_secrets) {
                unprinted.lock().expect(NO_PANIC).insert(step.id.to_owned(), (*result).clone());
            }
            progress::show(event);
        });
        if let Some(path) = &arguments.state {
            run = run.state_file(path);
        }
        if arguments.same_server {
            run = run.same_server();
        }
        run = arguments.repeat.iter().fold(run, |run, step| run.repeat(step));
        run = conditions.into_iter().fold(run, |run, until| run.polling(until));
        let print = |results: &Map<String, Value>, replies: &exact::Map<Reply>| {
            progress::omissions(replies);
            let whole = || replies.iter().map(|(id, reply)| (id, json!(reply))).collect();
            let json: Value = if arguments.full { whole() } else { results.clone().into() };
            let text = format!("{json:#}\n");
            unprinted.lock().expect(NO_PANIC).clear();
            output::print_json(&text)?;
            match (text.contains("[secret "), arguments.show_secrets) {
                (true, false) => output::status("Note", HIDDEN),
                (true, true) if arguments.state.is_some() => return Err(Failure::input(NOT_SAVED)),
                _ => {}
            }
            Ok(())
        };
        let outcome = match run.with_replies().await {
            Ok((results, replies)) => {
                print(&results, &replies).map(|()| progress::conclude(recipe))
            }
            Err(error) => {
                let mut replies = error.replies().clone();
                if let (Some(step), Cause::Call(call), true) =
                    (error.step(), error.cause(), arguments.full)
                {
                    replies.extend(call.reply().map(|reply| (step.to_owned(), reply.clone())));
                }
                // They may have been paid for.
                if !replies.is_empty() {
                    let _ = print(error.results(), &replies).map_err(output::report);
                }
                Err(progress::failure(&error, recipe))
            }
        };
        progress::tokens(client.usage());
        client.close().await;
        outcome
    });
    let results = Value::from(std::mem::take(&mut *unprinted.lock().expect(NO_PANIC)));
    if results != json!({}) {
        output::print_json(&format!("{results:#}\n"))?;
    }
    outcome
}
