//! `agentbind catalog`: keeps the files that describe a server's tools.

mod edit;
mod files;
mod infer;
mod learn;
mod order;
mod pull;

use crate::failure::Outcome;
use crate::help::examples;
use crate::interrupt;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Save the tools of an MCP server, or check that the saved ones are current
    #[command(after_help = examples(&["catalog pull --mcp-command mcp-server-memory --out manifests/memory.tools.json"]))]
    Pull(pull::Arguments),
    /// Infer the output schemas that a catalog lacks from a recorded run
    #[command(after_help = examples(&["catalog learn calls.json"]))]
    Learn(learn::Arguments),
}

pub fn run(arguments: Arguments) -> Outcome {
    match arguments.command {
        Command::Pull(arguments) => interrupt::watch().and_then(|()| pull::run(arguments)),
        Command::Learn(arguments) => learn::run(arguments),
    }
}
