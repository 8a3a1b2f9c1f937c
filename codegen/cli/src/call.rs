//! `agentbind call`: `run`, on a plan whose one step calls a tool or an agent.

use std::sync::Arc;

use agentbind_build::internal::Options;
use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::model::made_up;

use crate::failure::{Failure, Outcome};
use crate::{lookup, run};

#[derive(clap::Args)]
#[group(skip)]
#[command(
    mut_arg("file", |it| it.help("A folder of manifests, a catalog or an agent's file")),
    mut_arg("recipe", |it| it.value_name("TOOL").help("A tool's name, CATALOG/NAME, or agent:NAME")),
    mut_arg("input", |it| it.help("An object of the arguments; `-` is stdin")),
    mut_arg("text", |it| it.help("The message for an agent; `-` is stdin")),
    mut_args(|it| match it.get_id() == "undo" || it.get_help_heading() == Some("Pi workflows") {
        true => it.hide(true),
        false => it,
    }),
    mut_arg("text", |it| it.help("The message for an agent; `-` is stdin")),
    mut_args(|it| match it.get_help_heading() {
        Some("Pi workflows") => it.hide(true),
        _ => it,
    }),
)]
pub struct Arguments {
    /// Ask for the stream of a tool that also offers JSON
    #[arg(long)]
    stream: bool,

    #[command(flatten)]
    run: run::Arguments,
}

pub fn run(Arguments { stream, run }: Arguments) -> Outcome {
    run::with_replay(run, |arguments| {
        let options =
            Options { allowed: arguments.consent.allowed_codes(), ..arguments.refs.options() };
        let (project, mut tool) = lookup::tool(&arguments.file, &arguments.recipe, options)?;
        if stream {
            let lacks_one = || Failure::usage(format!("{} has no stream", quoted(&tool.name)));
            tool = Arc::new(tool.streaming().ok_or_else(lacks_one)?);
        }
        run::execute(&project, &made_up::call(tool), arguments)
    })
}
