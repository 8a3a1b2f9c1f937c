//! `agentbind completions`.

use crate::failure::Outcome;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(arguments: Arguments, mut command: clap::Command) -> Outcome {
    // Written straight to a closed pipe, the generator would panic.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "agentbind", &mut script);
    output::print(&String::from_utf8_lossy(&script))
}
