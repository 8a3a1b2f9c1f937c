//! `agentbind graph`: the model becomes diagrams, and a diagram becomes any of three formats.

mod diagram;
mod dot;
mod layout;
mod mermaid;
mod subjects;
mod svg;

use std::path::PathBuf;

use agentbind_build::internal::diagnostic::{listed, quoted};
use agentbind_build::internal::plan::lower;

use crate::failure::{Failure, Outcome};
use crate::project::Refs;
use crate::{output, project};

#[derive(clap::Args)]
pub struct Arguments {
    /// A recipes, workflow or Arazzo file, or a folder of manifests
    path: PathBuf,

    /// mermaid, dot or svg
    #[arg(long, value_enum, default_value_t = Format::Mermaid, hide_possible_values = true)]
    format: Format,

    /// Draw only this recipe or workflow (may be repeated)
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,

    #[command(flatten)]
    refs: Refs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A flowchart for Markdown, which GitHub and GitLab draw
    Mermaid,
    /// A graph for Graphviz
    Dot,
    /// A finished picture
    Svg,
}

pub fn run(Arguments { path, format, only, refs }: Arguments) -> Outcome {
    let project = project::load(&path, &refs.options())?.project;
    let recipes =
        project.recipes.iter().map(|recipe| (recipe.id(), subjects::recipe(&lower(recipe))));
    let workflows = project.workflows.iter().map(|flow| (flow.id(), subjects::workflow(flow)));
    let all: Vec<_> = recipes.chain(workflows).collect();
    if all.is_empty() {
        return Err(Failure::input(format!("`{}` has no recipe or workflow", path.display())));
    }
    if let Some(unknown) = only.iter().find(|wanted| all.iter().all(|(id, _)| id != wanted)) {
        let (unknown, known) = (quoted(unknown), listed(all.iter().map(|(id, _)| id)));
        return Err(Failure::usage(format!("no recipe or workflow {unknown}; there are {known}")));
    }
    let is_wanted = |id| only.is_empty() || only.iter().any(|wanted| wanted == id);
    let diagrams: Vec<_> = all.into_iter().filter(|(id, _)| is_wanted(*id)).map(|x| x.1).collect();

    let write = match format {
        Format::Mermaid => mermaid::write,
        Format::Dot => dot::write,
        Format::Svg => svg::write,
    };
    let mut text = String::new();
    write(&mut text, &diagrams).map_err(Failure::input)?;
    output::print(&text)
}
