//! Finds the tool or agent that a command line names, or the command that takes a name of another kind.

use std::path::Path;
use std::sync::Arc;

use agentbind_build::internal::diagnostic::{closest, listed, quoted};
use agentbind_build::internal::load::{Files, Kind};
use agentbind_build::internal::model::{Project, Tool};
use agentbind_build::internal::{Analysis, Options, analyze};
use agentbind_core::recipe::AGENT_PREFIX;

use crate::failure::{Failure, Outcome};
use crate::project;

/// Checks the manifests for a call of `name`, and gives them with that tool or agent.
pub fn tool(path: &Path, name: &str, options: Options) -> Outcome<(Project, Arc<Tool>)> {
    let options = Options { tool: Some(name.to_owned()), ..options };
    let analysis = project::accept(read(path, &options), &options)?;
    let tool = match matching(&analysis.project, path, name)[..] {
        [tool] => tool.clone(),
        [] => return Err(Failure::usage(unknown(&analysis, path, name))),
        ref several => {
            let names = listed(several.iter().map(|it| format!("{}/{}", it.catalog, it.name)));
            let message =
                format!("{} stands for several tools; write one of {names}", quoted(name));
            return Err(Failure::usage(message));
        }
    };
    Ok((analysis.project, tool))
}

/// What to tell someone who has given `run` the name of a tool or an agent, or a name that is close
/// to no recipe's.
pub fn instead_of_run(path: &Path, name: &str, options: Options) -> Option<Failure> {
    let options = Options { tool: Some(name.to_owned()), ..options };
    // A recipes file brings only the agents that it calls.
    let beside = path.is_file().then(|| folder_of(path));
    let all = Vec::from_iter([path].into_iter().chain(beside).map(|it| (it, read(it, &options))));
    let exact = all.iter().find_map(|(path, analysis)| {
        let names = [name.to_owned(), format!("{AGENT_PREFIX}{name}")];
        let meant = names.iter().find(|it| !matching(&analysis.project, path, it).is_empty())?;
        let (noun, flag) = match meant.starts_with(AGENT_PREFIX) {
            true => ("an agent", "--text TEXT"),
            false => ("a tool", "--input FILE"),
        };
        let line = line("call", path, meant);
        Some(Failure::usage(format!("{} is {noun}\n  help: use `{line} {flag}`", quoted(name))))
    });
    let (_, analysis) = &all[0];
    let (project, recipes) = (&analysis.project, analysis.inputs.recipe_ids());
    if exact.is_some() || recipes.contains(&name) || closest(name, &recipes).is_some() {
        return exact;
    }
    let workflows = || project.workflows.iter().map(|it| it.id());
    let tools = project.catalogs.iter().flat_map(|it| it.all_tools());
    let tools = tools.chain(project.agent_tools.iter().map(|it| &**it)).map(|it| it.name.clone());
    let help = match (closest(name, workflows()), nearest(name, tools)) {
        (Some(id), _) => format!("did you mean the workflow {}?", quoted(id)),
        (_, Some(tool)) => format!("did you mean `{}`?", line("call", path, &tool)),
        _ => match listed(recipes.iter().copied().chain(workflows())) {
            none if none.is_empty() => {
                "`agentbind new recipe NAME` makes one, and `agentbind call` needs none".to_owned()
            }
            known => format!("`{}` has {known}", path.display()),
        },
    };
    Some(Failure::usage(format!("there is no recipe {}\n  help: {help}", quoted(name))))
}

/// The name that is misspelt, or else written in another order, as `repoGet` is in `getRepo`.
fn nearest(name: &str, known: impl Iterator<Item = String>) -> Option<String> {
    let letters = |text: &str| {
        let mut all = Vec::from_iter(text.to_lowercase().chars().filter(|c| c.is_alphanumeric()));
        all.sort_unstable();
        all
    };
    let known = Vec::from_iter(known.filter(|it| it != name));
    closest(name, &known).or_else(|| known.iter().find(|it| letters(it) == letters(name))).cloned()
}

/// A catalog that is named alone still has its overrides, which say what is secret and what writes.
fn read(path: &Path, options: &Options) -> Analysis {
    let mut paths = vec![path.to_owned()];
    if path.is_file() && Kind::of_path(path).is_none_or(Kind::is_catalog) {
        let names = std::fs::read_dir(folder_of(path)).into_iter().flatten().flatten();
        let beside = names.map(|it| path.with_file_name(it.file_name()));
        paths.extend(beside.filter(|it| it != path && Kind::of_path(it) == Some(Kind::Overrides)));
    }
    analyze(&paths, &Files::default(), options)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".as_ref())
}

/// The tools that a name may mean. If PATH is a catalog, only its own count.
fn matching<'a>(project: &'a Project, path: &Path, name: &str) -> Vec<&'a Arc<Tool>> {
    let is_catalog = project.catalogs.iter().any(|it| it.file == path);
    let catalogs = project.catalogs.iter().filter(|it| !is_catalog || it.file == path);
    let all: Vec<_> = catalogs.flat_map(|it| &it.tools).chain(&project.agent_tools).collect();
    let named: Vec<_> = all.iter().copied().filter(|it| it.is_written(&it.name, name)).collect();
    let is_alias = |tool: &&Arc<Tool>| tool.names().any(|it| tool.is_written(it, name));
    if named.is_empty() { all.into_iter().filter(is_alias).collect() } else { named }
}

fn unknown(analysis: &Analysis, path: &Path, name: &str) -> String {
    let (project, shown) = (&analysis.project, quoted(name));
    let id = name.strip_prefix(agentbind_core::recipe::RECIPE_PREFIX).unwrap_or(name);
    let run = line("run", path, id);
    if project.workflows.iter().any(|it| it.id() == id) {
        return format!("{shown} is a workflow\n  help: use `{run} --text TEXT`");
    } else if analysis.inputs.recipe_ids().contains(&id) {
        return format!("{shown} is a recipe\n  help: use `{run}`");
    }
    let mut left_out = project.catalogs.iter().flat_map(|it| &it.left_out);
    if left_out.any(|tool| tool.names().any(|it| tool.is_written(it, name))) {
        return format!(
            "no tool could be made of the operation {shown}; `agentbind check` says why"
        );
    }
    let agents = project.agent_tools.iter().map(|it| &**it);
    let tools = || project.catalogs.iter().flat_map(|it| it.all_tools()).chain(agents.clone());
    let in_catalog =
        tools().filter(|it| it.agent.is_none()).map(|it| format!("{}/{}", it.catalog, it.name));
    let agent = name.strip_prefix(AGENT_PREFIX);
    let meant = closest(agent.unwrap_or(name), project.agents.iter().map(|it| it.name()))
        .or(project.agents.iter().map(|it| it.name()).find(|it| *it == name))
        .map(|it| format!("{AGENT_PREFIX}{it}"));
    let names = tools().flat_map(Tool::names).map(str::to_owned).chain(in_catalog);
    let meant = nearest(name, names).filter(|_| agent.is_none()).or(meant);
    let known = tools().filter(|it| agent.is_none() || it.agent.is_some()).map(|it| &it.name);
    let help = match (meant, listed(known)) {
        (Some(meant), _) => format!("; did you mean {}?", quoted(&meant)),
        (None, known) if known.is_empty() => String::new(),
        (None, known) => format!(", which has {known}"),
    };
    let noun = if agent.is_some() { "agent" } else { "tool" };
    format!("there is no {noun} {shown} in `{}`{help}", path.display())
}

fn line(command: &str, path: &Path, name: &str) -> String {
    let path = path.to_string_lossy();
    let [path, name] = [&*path, name].map(|it| shlex::try_quote(it).unwrap_or(it.into()));
    format!("agentbind {command} {path} {name}")
}
