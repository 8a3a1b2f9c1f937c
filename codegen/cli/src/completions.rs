//! `agentbind completions`.

use clap::CommandFactory;

use crate::failure::Outcome;
use crate::{Cli, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(arguments: Arguments) -> Outcome {
    // Written straight to a closed pipe, the generator would panic.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "agentbind", &mut script);
    output::print(&String::from_utf8_lossy(&script))
}
