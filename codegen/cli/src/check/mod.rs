//! `agentbind check`.

mod fix;
mod sarif;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use agentbind_build::internal::load::Files;
use agentbind_build::internal::model::PathCount;
use agentbind_build::internal::{Analysis, Purpose, analyze, diagnostic};
use agentbind_build::{Diagnostic, Severity};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::output::{self, counted};
use crate::project::Selection;

#[derive(clap::Args)]
pub struct Arguments {
    /// Manifests, or folders of them. Each folder is a project of its own
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// human, json or sarif
    #[arg(long, value_enum, default_value_t = Format::Human, hide_possible_values = true)]
    format: Format,

    /// First apply the fixes that are certain, in the files themselves
    #[arg(long)]
    fix: bool,

    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,

    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// With source lines, on standard error
    Human,
    /// One JSON object a line
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

pub fn run(arguments: Arguments) -> Outcome {
    let options = arguments.selection.options(Purpose::Check);
    let projects = projects(&arguments.paths);
    projects.iter().filter(|_| arguments.fix).try_for_each(|paths| fix::apply(paths, &options))?;
    let analyses: Vec<_> =
        projects.iter().map(|paths| analyze(paths, &Files::default(), &options)).collect();
    options.verify(&analyses.iter().collect::<Vec<_>>()).map_err(Failure::usage)?;
    let files = analyses.iter().map(|analysis| analysis.inputs.paths().count()).sum();
    let mut diagnostics = analyses.iter().flat_map(|all| &all.diagnostics).cloned().collect();
    let paths = paths(&analyses);
    // The process is about to end, and freeing a large project value by value is slow.
    std::mem::forget(analyses);
    diagnostic::arrange(&mut diagnostics);

    match arguments.format {
        Format::Human => output::diagnostics(&diagnostics),
        Format::Json => output::print_json(&diagnostics.iter().map(json_line).collect::<String>())?,
        Format::Sarif => output::print_json(&format!("{:#}\n", sarif::log(&diagnostics)))?,
    }

    let errors = diagnostics.iter().filter(|d| d.severity() == Severity::Error).count();
    let first_error = diagnostics.iter().find(|d| d.severity() == Severity::Error);
    let warnings = diagnostics.len() - errors;
    let fails = errors > 0 || arguments.deny_warnings && warnings > 0;
    let tally = format!("{}, {}", counted(errors, "error"), counted(warnings, "warning"));
    match (arguments.format, fails) {
        (Format::Human, true) => Err(Failure::input(format!(
            "the check failed: {tally}\nFor more about a code, run `agentbind explain {}`",
            first_error.unwrap_or(&diagnostics[0]).code()
        ))),
        (Format::Human, false) => {
            output::status("Checked", &format!("{}: {tally}{paths}", counted(files, "file")));
            Ok(())
        }
        (_, true) => Err(Failure::Reported),
        (_, false) => Ok(()),
    }
}

/// How many paths of recipes were checked, if there are any.
fn paths(analyses: &[Analysis]) -> String {
    let recipes = analyses.iter().flat_map(|it| &it.project.recipes);
    let PathCount { checked, unchecked } =
        recipes.fold(PathCount::default(), |all, it| all.and(it.paths));
    let counts = format!("; {} checked, {unchecked} unchecked", counted(checked, "path"));
    match (checked, unchecked) {
        (0, 0) => String::new(),
        (_, 0) => counts,
        _ => counts + " (`--deny recipe/unchecked-path` shows which)",
    }
}

/// Each folder is a project, and so are the files that are named from one folder.
fn projects(paths: &[PathBuf]) -> Vec<Vec<PathBuf>> {
    let mut projects: BTreeMap<(bool, &Path), Vec<PathBuf>> = BTreeMap::new();
    for path in paths {
        let key =
            if path.is_dir() { (true, &**path) } else { (false, path.parent().unwrap_or(path)) };
        projects.entry(key).or_default().push(path.clone());
    }
    projects.into_values().collect()
}

fn json_line(diagnostic: &Diagnostic) -> String {
    let mut object = json!({
        "severity": diagnostic.severity().to_string(),
        "code": diagnostic.code(),
        "message": diagnostic.message(),
        "file": diagnostic.file().to_string_lossy(),
        "line": diagnostic.line(),
        "column": diagnostic.column(),
        "pointer": diagnostic.pointer(),
    });
    if let Some(label) = &diagnostic.details().label {
        object["label"] = label.as_str().into();
    }
    if let Some(help) = diagnostic.help() {
        object["help"] = help.into();
    }
    format!("{object}\n")
}
