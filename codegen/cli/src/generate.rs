//! `agentbind generate`.

use std::path::PathBuf;

use agentbind_build::internal::emit;

use crate::failure::Outcome;
use crate::output;
use crate::project::{self, Selection};

#[derive(clap::Args)]
pub struct Arguments {
    /// A manifest, or a folder of them
    path: PathBuf,

    #[command(flatten)]
    selection: Selection,
}

pub fn run(arguments: Arguments) -> Outcome {
    let options = arguments.selection.options()?;
    let analysis = project::load(&arguments.path, &options)?;
    output::print(&emit::bindings(&analysis.project, &options))
}
