//! The `agentbind` command. Each subcommand is a module with `Arguments` and `run`.

mod approve;
mod catalog;
mod check;
mod client;
mod completions;
mod diff;
mod explain;
mod failure;
mod generate;
mod graph;
mod hooks;
mod init;
mod inspect;
mod interrupt;
mod logging;
mod login;
mod lsp;
mod new;
mod output;
mod project;
mod run;
mod serve;
mod servers;
mod types;
mod uri;

use std::process::ExitCode;

use clap::CommandFactory;
use clap::{Parser, Subcommand};

/// Checking makes many small values on several threads, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Checks, draws and runs agent manifests, and generates typed Rust from them
#[derive(Parser)]
#[command(name = "agentbind", version, styles = output::HELP_STYLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 100)]
    color: clap::ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    /// Report every problem in manifests
    Check(check::Arguments),
    /// Write the Rust bindings of manifests
    Generate(generate::Arguments),
    /// Print the exact Rust types of a JSON Schema
    Types(types::Arguments),
    /// List the changes between two versions of manifests, and fail on those that break callers
    Diff(diff::Arguments),
    /// Draw recipes and workflows
    Graph(graph::Arguments),
    /// Run a recipe or an Arazzo workflow, or print its plan
    Run(Box<run::Arguments>),
    /// Tell what a saved run did: its writes, what it skipped, and its output
    Inspect(inspect::Arguments),
    /// Decide the approval at which a saved run waits
    Approve(approve::Arguments),
    /// Offer recipes as the tools of an MCP server
    Serve(Box<serve::Arguments>),
    /// Log in to an MCP server with OAuth
    Login(login::Arguments),
    /// Save a server's tools, or learn their output schemas
    Catalog(catalog::Arguments),
    /// Make a crate that uses agentbind, or add agentbind to one
    Init(init::Arguments),
    /// Write a new recipe, workflow or agent that passes `check`
    New(new::Arguments),
    /// Describe a diagnostic, with a wrong and a right example
    Explain(explain::Arguments),
    /// Run the language server, on standard input and output
    Lsp(lsp::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    output::set_color(cli.color);
    logging::start();
    let outcome = match cli.command {
        Command::Check(arguments) => check::run(arguments),
        Command::Generate(arguments) => generate::run(arguments),
        Command::Types(arguments) => types::run(arguments),
        Command::Diff(arguments) => diff::run(arguments),
        Command::Graph(arguments) => graph::run(arguments),
        Command::Run(arguments) => interrupt::watch().and_then(|()| run::run(*arguments)),
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Approve(arguments) => approve::run(arguments),
        Command::Serve(arguments) => {
            interrupt::watch_server().and_then(|()| serve::run(*arguments))
        }
        Command::Login(arguments) => interrupt::watch().and_then(|()| login::run(arguments)),
        Command::Catalog(arguments) => catalog::run(arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::New(arguments) => new::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Lsp(arguments) => lsp::run(arguments),
        Command::Completions(arguments) => completions::run(arguments, Cli::command()),
    };
    outcome.map_or_else(output::report, |()| ExitCode::SUCCESS)
}
