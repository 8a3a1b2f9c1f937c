//! `agentbind diff`: what a reviewer should know about a change to manifests.

mod agents;
mod api;
mod changes;
mod recipes;
mod schema;
mod tools;
mod workflows;

use std::path::{Path, PathBuf};

use agentbind_build::internal::diagnostic::printable;
use agentbind_build::internal::emit::modules;
use agentbind_build::internal::load::Files;
use agentbind_build::internal::model::Project;
use agentbind_build::internal::{Options, analyze};
use agentbind_build::{Diagnostic, Severity};
use proc_macro2::TokenStream;
use serde_json::json;

use self::api::Api;
use self::changes::{Change, Changes, Impact};
use self::schema::Role;
use crate::failure::{Failure, Outcome};
use crate::output::{self, counted};
use crate::project::Refs;

#[derive(clap::Args)]
pub struct Arguments {
    /// The manifests before the change: a folder or a file
    old: PathBuf,

    /// The manifests after it
    new: PathBuf,

    /// Also fail on changes of this kind (may be repeated)
    #[arg(long, value_enum, value_name = "KIND", value_delimiter = ',')]
    deny: Vec<Impact>,

    /// The format to print
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,

    #[command(flatten)]
    refs: Refs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A line for each change
    Human,
    /// A JSON object for each change, one a line
    Json,
}

pub fn run(arguments: Arguments) -> Outcome {
    let options = arguments.refs.options();
    let (old, new) = (load(&arguments.old, &options), load(&arguments.new, &options));
    let changes = compare(&old?, &new?);
    let line = |Change { impact, subject, message }: &Change| match arguments.format {
        Format::Human => printable(&format!("{:<11} {subject}: {message}", impact.name())) + "\n",
        Format::Json => {
            format!(
                "{}\n",
                json!({ "kind": impact.name(), "subject": subject, "message": message })
            )
        }
    };
    output::print(&changes.iter().map(line).collect::<String>())?;

    let fails = |impact| impact == Impact::Breaking || arguments.deny.contains(&impact);
    let total = counted(changes.len(), "change");
    match changes.iter().filter(|change| fails(change.impact)).count() {
        0 => {
            output::status("Compared", &format!("{total}, none of which breaks callers"));
            Ok(())
        }
        count if arguments.deny.is_empty() => {
            Err(Failure::input(format!("{count} of {total} can break callers")))
        }
        count => Err(Failure::input(format!("{count} of {total} denied"))),
    }
}

/// Warnings are left to `check`: here each would show twice.
fn load(path: &Path, options: &Options) -> Outcome<Project> {
    let mut analysis = analyze(&[path.to_owned()], &Files::default(), options);
    analysis.diagnostics.retain(|found: &Diagnostic| found.severity() == Severity::Error);
    output::diagnostics(&analysis.diagnostics);
    if analysis.has_errors() { Err(Failure::Reported) } else { Ok(analysis.project) }
}

/// Every change, the gravest kinds first.
fn compare(old: &Project, new: &Project) -> Vec<Change> {
    let mut list = Vec::new();
    let mut changes = Changes::new(&mut list);
    changes.each("recipe", [&old.recipes, &new.recipes], |it| it.id(), recipes::compare);
    changes.each("workflow", [&old.workflows, &new.workflows], |it| it.id(), workflows::compare);
    changes.each("agent", [&old.agents, &new.agents], |it| it.name(), agents::compare);
    changes.each("catalog", [&old.catalogs, &new.catalogs], |it| &it.name, tools::compare);
    changes.each(
        "type",
        [&old.types, &new.types],
        |it| &it.name,
        |changes, old, new| match old {
            Some(old) => {
                schema::compare(changes, Role::Both, &new.name, [&old.schema, &new.schema])
            }
            None => changes.compatible("added"),
        },
    );
    // The rules above give the reasons. This holds whatever they have missed.
    if list.iter().all(|change| change.impact != Impact::Breaking) {
        let (changes, options) = (&mut Changes::new(&mut list), &Options::default());
        lost_items(
            changes,
            "recipe",
            [&old.recipes, &new.recipes],
            |it| it.id(),
            |it| modules::recipe(it, options),
        );
        lost_items(
            changes,
            "workflow",
            [&old.workflows, &new.workflows],
            |it| it.id(),
            modules::workflow,
        );
        lost_items(
            changes,
            "agent",
            [&old.agents, &new.agents],
            |it| it.name(),
            |it| modules::agent(it, options),
        );
    }
    list.sort_by_key(|change| change.impact);
    list
}

/// Reports the first item that each subject's module has lost.
fn lost_items<T>(
    changes: &mut Changes<'_>,
    noun: &str,
    subjects: [&[T]; 2],
    name: impl Fn(&T) -> &str,
    module: impl Fn(&T) -> TokenStream,
) {
    changes.each(noun, subjects, name, |changes, old, new| {
        let losses = old.map(|old| Api::of(module(old)).losses(&Api::of(module(new)), false));
        if let Some(loss) = losses.into_iter().flatten().next() {
            changes.breaking(loss.message);
        }
    });
}
