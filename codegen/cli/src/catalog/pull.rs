//! `agentbind catalog pull`: how a server differs from its saved catalog, and which steps that
//! breaks.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use agentbind::__private::{list_tools, stray_line};
use agentbind::exact;
use agentbind::transport::Mcp;
use agentbind_build::Severity;
use agentbind_build::internal::diagnostic::{did_you_mean, printable, quoted};
use agentbind_build::internal::load::{Files, Kind, tidy};
use agentbind_build::internal::model::{Caller, Parameter, Step};
use agentbind_build::internal::{Analysis, Options};
use serde_json::{Value, json};

use super::files::{examine, folder_of, save, saved_tools, unreadable};
use super::order;
use crate::failure::{Failure, Outcome};
use crate::interrupt;
use crate::output::{self, counted};
use crate::project::Refs;
use crate::servers::{self, Header};

const ENDING: &str = ".tools.json";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("server").required(true))]
pub struct Arguments {
    /// An MCP server to start
    #[arg(long, value_name = "CMD", group = "server", help_heading = "Servers")]
    mcp_command: Option<String>,

    /// An MCP server that speaks streamable HTTP
    #[arg(long, value_name = "URL", group = "server", help_heading = "Servers")]
    mcp_url: Option<String>,

    /// The servers of an mcp.json, or the one that --out is named for
    #[arg(long, value_name = "FILE", group = "server", help_heading = "Servers")]
    servers: Option<PathBuf>,

    /// Send a header from an environment variable
    #[arg(long, value_name = "HEADER=VAR", conflicts_with_all = ["mcp_command", "servers"], help_heading = "Servers")]
    header_env: Vec<String>,

    /// The catalog, or with --servers the folder for all
    #[arg(long, value_name = "PATH")]
    out: PathBuf,

    /// Write nothing, and fail if a server differs from its catalog
    #[arg(long)]
    check: bool,

    #[command(flatten)]
    refs: Refs,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut catalogs = arguments.catalogs()?;
    if catalogs.len() == 1 {
        let (path, server) = catalogs.remove(0);
        return arguments.pull(&path, server);
    }
    // One server that is down does not keep the others from being pulled.
    let (total, mut failed) = (catalogs.len(), 0);
    for (path, server) in catalogs {
        match arguments.pull(&path, server) {
            Err(failure) if interrupt::has_come() => return Err(failure),
            Err(Failure::Input(why) | Failure::Usage(why)) => {
                output::error(&format!("{}: {why}", path.display()))
            }
            Err(Failure::Reported | Failure::Waiting) => {}
            Ok(()) => continue,
        }
        failed += 1;
    }
    if failed == 0 {
        Ok(())
    } else {
        Err(Failure::input(format!("{failed} of {total} servers failed")))
    }
}

impl Arguments {
    /// Each file, and its server.
    fn catalogs(&self) -> Outcome<Vec<(PathBuf, Mcp)>> {
        let headers: Vec<_> =
            self.header_env.iter().map(|flag| Header::from_env(flag)).collect::<Outcome<_>>()?;
        let server = match (&self.servers, &self.mcp_url) {
            (Some(file), _) => return self.catalogs_of(file),
            (None, Some(url)) => servers::mcp_over_http(url, &headers)?,
            (None, None) => servers::mcp_child(self.mcp_command.as_deref().unwrap_or_default())?,
        };
        Ok(vec![(self.out.clone(), server)])
    }

    fn catalogs_of(&self, file: &Path) -> Outcome<Vec<(PathBuf, Mcp)>> {
        let servers = servers::of_file(file)?;
        let lacks =
            |what: String| Failure::input(format!("`{}` has no server{what}", file.display()));
        if Kind::of_path(&self.out) != Some(Kind::Tools) {
            let catalog = |(name, server): (&str, &Mcp)| {
                (self.out.join(format!("{name}{ENDING}")), server.clone())
            };
            let all: Vec<_> = servers.iter().map(catalog).collect();
            return if all.is_empty() { Err(lacks(String::new())) } else { Ok(all) };
        }
        let name = self.out.file_name().unwrap_or_default().to_string_lossy();
        let name = name.rsplit_once(".tools.").map_or(&*name, |(name, _)| name);
        let hint = || did_you_mean(name, servers.iter().map(|(name, _)| name));
        let (_, server) = servers
            .iter()
            .find(|it| it.0 == name)
            .ok_or_else(|| lacks(format!(" {}{}", quoted(name), hint())))?;
        Ok(vec![(self.out.clone(), server.clone())])
    }

    fn pull(&self, path: &Path, server: Mcp) -> Outcome {
        let mut tools = interrupt::until_interrupted(listed(server))?;
        // A server may list them in any order, and a diff should show only real changes.
        tools.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
        tools.dedup();
        // A file that is missing or broken has no order to keep.
        if let Ok(saved) = Files::default().document(path) {
            order::keep(saved_tools(saved.value()), &mut tools);
        }

        let text = format!("{:#}\n", json!({ "tools": tools }));
        if self.check {
            return report(path, &tools, text, &self.refs.options());
        }
        save(path, &text)?;
        let mut found =
            examine(folder_of(path), &Files::default(), &self.refs.options()).diagnostics;
        found.retain(|diagnostic| tidy(diagnostic.file()) == tidy(path));
        output::diagnostics(&found);
        output::status("Saved", &format!("{} to {}", counted(tools.len(), "tool"), path.display()));
        if Kind::of_path(path) != Some(Kind::Tools) {
            output::status(
                "Note",
                "recipes find a catalog only under a name like `NAME.tools.json`",
            );
        }
        Ok(())
    }
}

async fn listed(server: Mcp) -> Outcome<Vec<Value>> {
    // It is shown at once, since a program that is no server may go on to wait for ever.
    let warning = async {
        let line = stray_line(&server).await;
        output::status("Warning", &format!("the server wrote a line that is not JSON: {line}"));
        std::future::pending().await
    };
    let tools = tokio::select! {
        biased;
        tools = warning => tools,
        tools = list_tools(&server) => tools,
    };
    agentbind::Client::new(server).close().await;
    tools.map_err(|error| Failure::input(format!("cannot list the server's tools: {error}")))
}

/// What reaches generated code. A catalog that another program saved may hold more.
const COMPARED: [&str; 7] = [
    "/inputSchema",
    "/outputSchema",
    "/annotations/readOnlyHint",
    "/annotations/idempotentHint",
    "/annotations/title",
    "/title",
    "/description",
];

/// Fails if the `live` tools, whose catalog is `live_text`, are not those saved at `path`.
pub fn report(path: &Path, live: &[Value], live_text: String, options: &Options) -> Outcome {
    let saved = Files::default().document(path).map_err(unreadable)?;
    let changes = changes(saved_tools(saved.value()), live);
    if changes.is_empty() {
        output::status("Current", &format!("{}: {}", path.display(), counted(live.len(), "tool")));
        return Ok(());
    }
    let breaks = broken_steps(path, live_text, options);
    output::print(
        &changes.iter().chain(&breaks).map(|it| printable(it) + "\n").collect::<String>(),
    )?;
    Err(Failure::input(format!(
        "the server differs from `{}` in {}\n  help: pull again without `--check` to update it",
        path.display(),
        counted(changes.len(), "tool"),
    )))
}

fn changes(saved: &[Value], live: &[Value]) -> Vec<String> {
    let mut pairs = BTreeMap::<&str, [Option<&Value>; 2]>::new();
    for (side, tools) in [saved, live].into_iter().enumerate() {
        for tool in tools {
            pairs.entry(tool["name"].as_str().unwrap_or_default()).or_default()[side] = Some(tool);
        }
    }
    let describe = |(name, pair): (&str, [Option<&Value>; 2])| match pair {
        [None, _] => Some(format!("added: tool {}", quoted(name))),
        [_, None] => Some(format!("removed: tool {}", quoted(name))),
        [Some(old), Some(new)] => {
            let differs = |pointer: &&str| {
                let [old, new] = [old, new].map(|it| it.pointer(pointer).unwrap_or(&Value::Null));
                !exact::equal(old, new)
            };
            let parts: Vec<_> = COMPARED.into_iter().filter(differs).map(|it| &it[1..]).collect();
            (!parts.is_empty())
                .then(|| format!("changed: tool {} ({})", quoted(name), parts.join(", ")))
        }
    };
    pairs.into_iter().filter_map(describe).collect()
}

/// Checks the folder as it is and as it would be after a pull, and reports what is new.
fn broken_steps(path: &Path, live_text: String, options: &Options) -> Vec<String> {
    let mut files = Files::default();
    let before = examine(folder_of(path), &files, options);
    files.overlay(path, live_text);
    let after = examine(folder_of(path), &files, options);

    let mut breaks = new_errors(&before, &after);
    let old_steps: HashMap<_, _> = steps(&before).collect();
    for (ids @ (recipe, id), step) in steps(&after) {
        let changes = old_steps.get(&ids).into_iter().flat_map(|old| caller_changes(old, step));
        breaks.extend(changes.map(|it| format!("breaks: step `{id}` of recipe `{recipe}`: {it}")));
    }
    breaks
}

fn new_errors(before: &Analysis, after: &Analysis) -> Vec<String> {
    let known: HashSet<_> =
        before.diagnostics.iter().map(|it| (it.file(), it.pointer(), it.code())).collect();
    let errors = after.diagnostics.iter().filter(|it| it.severity() == Severity::Error);
    let errors = errors.filter(|it| !known.contains(&(it.file(), it.pointer(), it.code())));
    let describe = |error: &agentbind_build::Diagnostic| {
        let step = step_at(after, error.file(), error.pointer()).unwrap_or_default();
        let place = format!("{}:{}:{}", error.file().display(), error.line(), error.column());
        format!("breaks: {step}{} ({place})", error.message())
    };
    errors.map(describe).collect()
}

/// Names the step that holds `/recipes/N/steps/M/...`.
fn step_at(analysis: &Analysis, file: &Path, pointer: &str) -> Option<String> {
    let (Kind::Recipes, Some(document)) = analysis.inputs.get(file)? else { return None };
    let segments: Vec<_> = pointer.split('/').collect();
    let id = |depth| document.value().pointer(&segments.get(..depth)?.join("/"))?["id"].as_str();
    Some(format!("step `{}` of recipe `{}`: ", id(5)?, id(3)?))
}

/// Each step whose tool is known, by the ids of its recipe and itself.
fn steps(analysis: &Analysis) -> impl Iterator<Item = ((&str, &str), &Step)> {
    let recipes = analysis.project.recipes.iter();
    let steps = recipes.flat_map(|it| it.steps.iter().map(|step| ((it.id(), step.id()), step)));
    steps.filter(|(_, step)| step.tool.is_some())
}

/// What no manifest shows: changes to the parameters that are left to the caller.
fn caller_changes(old: &Step, new: &Step) -> Vec<String> {
    let (Some(old), Some(new)) = (left_to_caller(old), left_to_caller(new)) else {
        return Vec::new();
    };
    let owed = new.iter().filter(|it| it.required && !old.contains(it));
    let gone = old.iter().filter(|it| new.iter().all(|kept| kept.name != it.name));
    let owed = owed.map(|it| format!("its caller must now give {}", quoted(&it.name)));
    owed.chain(gone.map(|it| format!("its caller can no longer give {}", quoted(&it.name))))
        .collect()
}

fn left_to_caller(step: &Step) -> Option<&[Parameter]> {
    match &step.caller {
        Caller::Nothing => Some(&[]),
        Caller::Listed(parameters) => Some(parameters),
        Caller::Anything => None,
    }
}
