//! The flags of `run` and `call`.

use std::path::PathBuf;

use super::{polling, powers};
use crate::client::{self, Consent};
use crate::output;
use crate::project::Refs;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of manifests, or a file of recipes or workflows
    #[arg(value_name = "PATH")]
    pub file: PathBuf,

    /// The id of a recipe or of a workflow
    #[arg(value_name = "ID")]
    pub recipe: String,

    /// An object of the inputs, and of step id -> parameters; `-` is stdin
    #[arg(long, value_name = "FILE")]
    pub(super) input: Option<PathBuf>,

    /// The message for an agent or a Pi workflow; `-` is stdin
    #[arg(long, value_name = "TEXT", conflicts_with = "input", allow_hyphen_values = true)]
    pub(super) text: Option<String>,

    #[command(flatten)]
    pub(super) client: client::Flags,

    #[command(flatten)]
    pub consent: Consent,

    /// Save the run here, and resume from it if it exists
    #[arg(long, value_name = "FILE", help_heading = "Resuming")]
    pub(super) state: Option<PathBuf>,

    /// Send this step again, although it may have taken effect
    #[arg(long, value_name = "STEP", requires = "state", help_heading = "Resuming")]
    pub(super) repeat: Vec<String>,

    /// Say that its write took effect; FILE holds the result
    #[arg(long, value_name = "STEP[=FILE]", requires = "state", help_heading = "Resuming")]
    pub(super) assume_done: Vec<String>,

    /// Start a new run if the saved one has finished
    #[arg(long, requires = "state", help_heading = "Resuming")]
    pub(super) again: bool,

    /// Take back each saved write that has an `x-undo`
    #[arg(long, requires = "state", conflicts_with_all = ["again", "full"], help_heading = "Resuming")]
    pub(super) undo: bool,

    /// Say that the servers are the saved ones, and have only moved
    #[arg(long, requires = "state", help_heading = "Resuming")]
    pub(super) same_server: bool,

    /// Save the output's files in this folder, and print their paths
    #[arg(long, value_name = "DIR", conflicts_with = "undo", help_heading = "Output")]
    pub(super) save_to: Option<PathBuf>,

    /// Print whole replies: value, status, headers and content
    #[arg(long, help_heading = "Output")]
    pub(super) full: bool,

    /// Print the secrets in the output; files never hold them
    #[arg(long, help_heading = "Output")]
    pub(super) show_secrets: bool,

    /// Print the plan and what is left of it, and call nothing
    #[arg(long)]
    pub(super) dry_run: bool,

    /// text, or json for an object on each line
    #[arg(
        long,
        value_name = "FORM",
        default_value = "text",
        help_heading = "Output",
        hide_possible_values = true
    )]
    pub(super) progress: output::Progress,

    #[command(flatten)]
    pub refs: Refs,

    #[command(flatten)]
    pub(super) polling: polling::Flags,

    #[command(flatten)]
    pub(super) workflow: powers::Flags,

    #[command(flatten)]
    pub(super) replay: client::replay::Flags,
}
