//! `agentbind diff`: what a reviewer should know about a change to manifests.

mod agents;
mod api;
mod arguments;
mod branches;
mod catalog_types;
mod changes;
mod flow;
mod recipes;
mod schema;
mod tools;
mod wire;
mod workflows;
mod writes;

use std::path::{Path, PathBuf};

use agentbind_build::internal::diagnostic::{printable, quoted};
use agentbind_build::internal::emit::{Generator, modules};
use agentbind_build::internal::load::Files;
use agentbind_build::internal::model::Project;
use agentbind_build::internal::model::TypeSettings;
use agentbind_build::internal::{Options, analyze};
use agentbind_build::{Diagnostic, Severity};
use proc_macro2::TokenStream;
use serde_json::json;

use self::api::Api;
use self::changes::{Change, Changes, Impact};
use self::schema::Role;
use self::writes::DecidingTools;
use crate::failure::{Failure, Outcome};
use crate::output::{self, counted};
use crate::project::Refs;

#[derive(clap::Args)]
pub struct Arguments {
    /// The manifests before the change: a folder or a file
    old: PathBuf,

    /// The manifests after it
    new: PathBuf,

    /// Also fail on these: cost, permissions or compatible
    #[arg(
        long,
        value_enum,
        value_name = "KIND",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    deny: Vec<Impact>,

    /// Do not fail on these: breaking, cost or permissions
    #[arg(
        long,
        value_enum,
        value_name = "KIND",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    accept: Vec<Impact>,

    /// human, or json for an object on each line
    #[arg(long, value_enum, default_value_t = Format::Human, hide_possible_values = true)]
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
    if let Some(kind) = arguments.deny.iter().find(|kind| arguments.accept.contains(kind)) {
        return Err(Failure::usage(format!("`{}` is both denied and accepted", kind.name())));
    }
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

    let is_denied = |impact| impact == Impact::Breaking || arguments.deny.contains(&impact);
    let fails = |impact| is_denied(impact) && !arguments.accept.contains(&impact);
    let breaking = changes.iter().filter(|change| change.impact == Impact::Breaking).count();
    let total = counted(changes.len(), "change");
    match changes.iter().filter(|change| fails(change.impact)).count() {
        0 if breaking > 0 => {
            output::status("Accepted", &format!("{total}, {breaking} of which can break callers"));
            Ok(())
        }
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
    let generators = &[old, new].map(Generator::for_comparing);
    settings(&mut changes.within("settings"), &old.type_settings, &new.type_settings);
    changes.each(
        "recipe",
        [&old.recipes, &new.recipes],
        |it| it.id(),
        |changes, old, new| recipes::compare(changes, old, new, false),
    );
    changes.each("workflow", [&old.workflows, &new.workflows], |it| it.id(), workflows::compare);
    changes.each("agent", [&old.agents, &new.agents], |it| it.name(), agents::compare);
    let deciding = &DecidingTools::of([old, new]);
    changes.each(
        "catalog",
        [&old.catalogs, &new.catalogs],
        |it| &it.name,
        |changes, old, new| tools::compare(changes, generators, deciding, old, new),
    );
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
        let changes = &mut Changes::new(&mut list);
        lost_items(
            changes,
            "recipe",
            [&old.recipes, &new.recipes],
            |it| it.id(),
            |it, side| modules::recipe(it, &generators[side]),
        );
        lost_items(
            changes,
            "workflow",
            [&old.workflows, &new.workflows],
            |it| it.id(),
            |it, _| modules::workflow(it),
        );
        lost_items(
            changes,
            "agent",
            [&old.agents, &new.agents],
            |it| it.name(),
            |it, side| modules::agent(it, &generators[side]),
        );
    }
    list.sort_by_key(|change| change.impact);
    list
}

fn settings(changes: &mut Changes<'_>, old: &TypeSettings, new: &TypeSettings) {
    let pairs = |it: &TypeSettings| -> Vec<_> {
        let all =
            it.derives.0.iter().flat_map(|(pattern, all)| all.iter().map(move |it| (pattern, it)));
        all.map(|(pattern, derive)| format!("{} for {}", quoted(derive), quoted(pattern))).collect()
    };
    let (before, after) = (pairs(old), pairs(new));
    before
        .iter()
        .filter(|it| !after.contains(it))
        .for_each(|it| changes.breaking(format!("no longer derive {it}")));
    after
        .iter()
        .filter(|it| !before.contains(it))
        .for_each(|it| changes.compatible(format!("now derive {it}")));
}

/// Reports the first item that each subject's module has lost.
fn lost_items<T>(
    changes: &mut Changes<'_>,
    noun: &str,
    subjects: [&[T]; 2],
    name: impl Fn(&T) -> &str,
    module: impl Fn(&T, usize) -> TokenStream,
) {
    changes.each(noun, subjects, name, |changes, old, new| {
        let losses =
            old.map(|old| Api::of([module(old, 0)]).losses(&Api::of([module(new, 1)]), false));
        if let Some(loss) = losses.into_iter().flatten().next() {
            changes.breaking(loss.message);
        }
    });
}
