//! The `agentbind` command. Each subcommand is a module with `Arguments` and `run`.

mod approve;
mod call;
mod catalog;
mod check;
mod client;
mod completions;
mod diff;
mod explain;
mod failure;
mod generate;
mod graph;
mod help;
mod hooks;
mod init;
mod inspect;
mod interrupt;
mod logging;
mod login;
mod lookup;
mod lsp;
mod new;
mod output;
mod project;
mod run;
mod serve;
mod servers;
mod types;
mod uri;
#[doc(hidden)]
pub mod worker;

use std::process::ExitCode;

use clap::CommandFactory;
use clap::{Parser, Subcommand};

use self::help::examples;

/// Checks, draws and runs agent manifests, and generates typed Rust from them
#[derive(Parser)]
#[command(name = "agentbind", version, styles = output::HELP_STYLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// auto, always or never
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        display_order = 100,
        hide_possible_values = true
    )]
    color: clap::ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    /// Report every problem in manifests
    #[command(after_help = examples(&["check manifests --fix"]))]
    Check(check::Arguments),
    /// Write the Rust bindings of manifests
    #[command(after_help = examples(&["generate manifests --out src/bindings.rs"]))]
    Generate(generate::Arguments),
    /// Print the exact Rust types of a JSON Schema
    #[command(after_help = examples(&["types order.schema.json --name Order"]))]
    Types(types::Arguments),
    /// List the changes between two versions of manifests, and fail if one breaks callers
    #[command(after_help = examples(&["diff old/manifests manifests --deny cost"]))]
    Diff(diff::Arguments),
    /// Draw recipes and workflows
    #[command(after_help = examples(&["graph manifests --only order --format svg"]))]
    Graph(graph::Arguments),
    /// Run a recipe or a workflow, or print its plan
    #[command(after_help = examples(&["run manifests order --input order.json --base-url http://localhost:8080", "run manifests order --input order.json --replay calls.json --ignore find.since", "run manifests work --text 'Fix the login.' --model gpt-4.1 --allow byo_key"]))]
    Run(Box<run::Arguments>),
    /// Call one tool or agent, and print its result
    #[command(after_help = examples(&["call manifests repoGet --input repo.json --base-url http://localhost:3000/api/v1", "call manifests agent:analyst --text 'Pick one.' --allow byo_key"]))]
    Call(Box<call::Arguments>),
    /// Tell what a saved run did: its writes, what it skipped, and its output
    #[command(after_help = examples(&["inspect order.state.json --format json"]))]
    Inspect(inspect::Arguments),
    /// Decide the approval or the gate at which a saved run waits, or answer its pause
    #[command(after_help = examples(&["approve order.state.json --reject --comment 'Too many.'"]))]
    Approve(approve::Arguments),
    /// Offer recipes as the tools of an MCP server
    #[command(after_help = examples(&["serve manifests --http 8080 --token-env TOKEN --servers mcp.json"]))]
    Serve(Box<serve::Arguments>),
    /// Log in to an MCP server with OAuth
    #[command(after_help = examples(&["login --mcp-url https://mcp.example.com/mcp"]))]
    Login(login::Arguments),
    /// Save a server's tools, or learn their output schemas
    #[command(after_help = examples(&["catalog pull --servers mcp.json --out manifests"]))]
    Catalog(catalog::Arguments),
    /// Make a crate that uses agentbind, or add agentbind to one
    #[command(after_help = examples(&["init app"]))]
    Init(init::Arguments),
    /// Write a new recipe, workflow or agent that passes `check`
    #[command(after_help = examples(&["new agent analyst --in manifests"]))]
    New(new::Arguments),
    /// Describe a diagnostic, with a wrong and a right example
    #[command(after_help = examples(&["explain recipe/unknown-field"]))]
    Explain(explain::Arguments),
    /// Run the language server, on standard input and output
    #[command(after_help = examples(&["lsp"]))]
    Lsp(lsp::Arguments),
    /// Print a completion script for a shell
    #[command(after_help = examples(&["completions bash"]))]
    Completions(completions::Arguments),
}

/// Runs the command with the arguments of this process.
pub fn main() -> ExitCode {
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
        Command::Call(arguments) => interrupt::watch().and_then(|()| call::run(*arguments)),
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

#[cfg(test)]
mod tests {
    use super::*;

    /// The name and the `--help` of each command below this one.
    fn pages(command: &mut clap::Command) -> Vec<(String, String)> {
        let commands = command.get_subcommands_mut().filter(|it| it.get_name() != "help");
        let of_command = |it: &mut clap::Command| {
            let name = it.get_bin_name().unwrap().to_owned();
            let asked = Cli::try_parse_from(name.split(' ').chain(["--help"]));
            [(name, asked.err().unwrap().to_string())].into_iter().chain(pages(it))
        };
        commands.flat_map(of_command).collect()
    }

    fn all_pages() -> Vec<(String, String)> {
        let mut command = Cli::command();
        command.build();
        pages(&mut command)
    }

    #[test]
    fn each_command_has_examples_that_parse() {
        for (name, page) in all_pages() {
            let (_, section) = page.split_once("\nExample").expect(&name);
            let lines: Vec<_> = section.lines().skip(1).map(str::trim).collect();
            assert!(!lines.is_empty(), "{name}");
            for line in lines {
                assert!(line.starts_with(&name), "{line}");
                let parsed = Cli::try_parse_from(shlex::split(line).unwrap());
                assert!(parsed.is_ok(), "{line}: {}", parsed.err().unwrap());
            }
        }
    }

    #[test]
    fn each_flag_has_one_line_in_a_small_group() {
        for (name, page) in all_pages() {
            let fits = |line: &str| line.chars().count() <= 100 || line.starts_with("Usage:");
            assert!(page.lines().all(fits), "{page}");
            for group in page.split("\n\n").filter(|it| it.contains("      --")) {
                let flags: Vec<_> = group.lines().skip(1).map(str::trim).collect();
                let is_whole = |line: &&str| line.starts_with('-') && line.contains("  ");
                assert!(flags.len() <= 12 && flags.iter().all(is_whole), "{name}\n{group}");
            }
        }
    }
}
