//! Finds a workflow with the catalogs beside it, and asks a server that has none for its tools.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use agentbind::__private::{About, preview, recall, remember, server_tools};
use agentbind::tool::Protocol;
use agentbind::{Cause, Client, Entry};
use agentbind_build::internal::diagnostic::{did_you_mean, quoted};
use agentbind_build::internal::load::{Files, Inputs, Kind};
use agentbind_build::internal::model::{Catalog, Project, Tool, Workflow, made_up};
use agentbind_build::internal::plan::lower;
use agentbind_build::internal::{Analysis, Options, analyze};
use agentbind_core::recipe::AGENT_PREFIX;
use serde_json::json;

use crate::client::remedy;
use crate::failure::{Failure, Outcome};
use crate::run::powers;
use crate::{hooks, project};

/// The files from which a workflow is run.
pub struct Manifests {
    paths: Vec<PathBuf>,
    options: Options,
    pub analysis: Analysis,
    /// Every file that the check looked for, which includes prompts, schemas and settings.
    pub sources: Vec<PathBuf>,
    /// The servers that steps list, and whose tools no file does.
    pub unlisted: Vec<String>,
}

/// The paths to read, if `id` at this path can only mean a Pi workflow.
pub fn paths(path: &Path, id: &str) -> Option<Vec<PathBuf>> {
    if path.is_file() && Kind::of_path(path).is_some_and(|it| it != Kind::Workflow) {
        return None;
    }
    let (inputs, _) = Inputs::load(&[path.to_owned()], &Files::default());
    let mut workflows = inputs.of(Kind::Workflow);
    if path.is_dir() {
        let is_meant =
            workflows.any(|it| it.value()["id"] == id) && !inputs.recipe_ids().contains(&id);
        return is_meant.then(|| vec![path.to_owned()]);
    }
    let has_agent = workflows.next()?.value().to_string().contains(&format!("\"{AGENT_PREFIX}"));
    let is_needed = |kind: Kind| kind.is_catalog() || kind == Kind::Agent && has_agent;
    let names =
        std::fs::read_dir(Path::new(".").join(path).parent()?).into_iter().flatten().flatten();
    let beside = names.map(|it| path.with_file_name(it.file_name()));
    Some(
        beside
            .filter(|it| Kind::of_path(it).is_some_and(is_needed))
            .chain([path.to_owned()])
            .collect(),
    )
}

impl Manifests {
    /// Also gives the workflow. Warnings wait for [`Self::accept`], since a server's tools may change them.
    pub fn read(paths: Vec<PathBuf>, id: &str, mut options: Options) -> Outcome<(Self, Workflow)> {
        // The run says that itself, unless a flag names the server.
        options.allowed.push("workflow/no-mcp-server".to_owned());
        let files = Files::default();
        let mut analysis = analyze(&paths, &files, &options);
        if analysis.has_errors() {
            analysis = project::accept(analysis, &options)?;
        }
        let all = &analysis.project.workflows;
        let Some(workflow) = all.iter().find(|it| it.id() == id).cloned() else {
            let ids = || all.iter().map(Workflow::id);
            let hint = Some(did_you_mean(id, ids())).filter(|it| !it.is_empty());
            let hint =
                hint.or_else(|| ids().next().map(|it| format!("; the file has {}", quoted(it))));
            let message =
                format!("there is no workflow {}{}", quoted(id), hint.unwrap_or_default());
            return Err(Failure::usage(message));
        };
        let sources =
            files.asked_for().into_iter().filter(|it| !Path::new(".").join(it).is_dir()).collect();
        Ok((Self { paths, options, analysis, sources, unlisted: Vec::new() }, workflow))
    }

    /// Gives each server without a catalog an empty one, so that a flag can name it.
    pub fn expect_servers(&mut self, workflow: &Workflow) {
        let catalogs = &mut self.analysis.project.catalogs;
        for name in powers::servers(workflow) {
            let has_list = |it: &Catalog| Kind::of_path(&it.file) != Some(Kind::Overrides);
            if !catalogs.iter().any(|it| it.name == name && has_list(it)) {
                let (name, file) = (name.to_owned(), catalog_file(workflow, name));
                self.unlisted.push(name.clone());
                catalogs.push(Catalog {
                    name,
                    file,
                    tools: Vec::new(),
                    left_out: Vec::new(),
                    api: None,
                });
            }
        }
    }

    /// Reaches each MCP server that a step lists, and gives the lists of those without a catalog.
    pub async fn ask_servers(
        &self,
        workflow: &Workflow,
        client: &Client,
        is_replay: bool,
    ) -> Outcome<Vec<String>> {
        let (tools, mut lists) = (powers::tools(workflow, &self.analysis.project), Vec::new());
        for name in powers::servers(workflow) {
            let is_unlisted = self.unlisted.iter().any(|it| it == name);
            let failure =
                |cause: &Cause| unreachable(&format!("the server {}", quoted(name)), cause);
            let list = if is_replay && is_unlisted {
                let list = recall(client, listing(name)).await.map_err(|it| failure(it.cause()))?;
                let lacks =
                    || Failure::input(format!("the recording has no server {}", quoted(name)));
                list.ok_or_else(lacks)?.as_str().unwrap_or_default().to_owned()
            } else if is_unlisted
                || !is_replay
                    && tools.iter().any(|it| it.catalog == name && it.protocol == Protocol::Mcp)
            {
                json!({ "tools": server_tools(client, name).await.map_err(|it| failure(&it))? })
                    .to_string()
            } else {
                continue;
            };
            lists.extend(is_unlisted.then_some(list));
        }
        Ok(lists)
    }

    /// Adds those lists to the client's recording, since a replay has no server to ask.
    pub async fn record(&self, lists: &[String], client: &Client) -> Outcome {
        for (name, list) in self.unlisted.iter().zip(lists) {
            remember(client, listing(name), list.as_str().into()).await.map_err(Failure::input)?;
        }
        Ok(())
    }

    /// Reads those lists as catalogs beside the workflow, and shows the diagnostics of it all.
    pub fn accept(mut self, workflow: &Workflow, lists: &[String]) -> Outcome<Project> {
        if !lists.is_empty() {
            let mut files = Files::default();
            for (name, list) in self.unlisted.iter().zip(lists) {
                self.paths.push(catalog_file(workflow, name));
                files.overlay(catalog_file(workflow, name), list);
            }
            self.analysis = analyze(&self.paths, &files, &self.options);
        }
        Ok(project::accept(self.analysis, &self.options)?.project)
    }
}

fn catalog_file(workflow: &Workflow, name: &str) -> PathBuf {
    workflow.file.with_file_name(format!("{name}.tools.json"))
}

fn listing(server: &str) -> (&'static str, serde_json::Value) {
    ("tools", json!({ "server": server }))
}

fn unreachable(what: &str, cause: &Cause) -> Failure {
    let help = remedy(cause, "").map(|it| format!("\n  help: {it}")).unwrap_or_default();
    Failure::input(format!(
        "a step lists {what}, which cannot be used, so nothing was sent: {cause}{help}"
    ))
}

/// A tool as the generated registry has it, if the client could send it.
pub fn entry(tool: &Arc<Tool>, project: &Project, client: &Client) -> Outcome<Entry> {
    let recipe = hooks::runnable(&lower(&made_up::call(tool.clone())), &project.type_settings);
    let obstacle = preview(client, &recipe)
        .map(|it| it.stages.into_iter().flatten().find_map(|it| it.obstacle));
    if let Ok(Some(cause)) | Err(cause) = obstacle {
        return Err(unreachable(&format!("the tool {}", quoted(&tool.name)), &cause));
    }
    let schemas = [&tool.input, &tool.output]
        .map(|it| it.as_ref().map_or("{}".into(), |it| it.as_value().to_string().into()));
    let (title, terms) = Default::default();
    Ok(Entry::loaded(recipe, About { title, description: tool.about().into(), terms, schemas }))
}
