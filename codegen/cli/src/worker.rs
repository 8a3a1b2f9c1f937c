//! What the worker of a durable engine shares with `run`: its flags, its checks and how it reports.

use std::path::PathBuf;
use std::sync::Arc;

use agentbind::Client;
use agentbind_build::internal::Options;
use agentbind_build::internal::model::Project;
use agentbind_build::internal::plan::{Recipe, lower, snapshot};

use crate::client::{self, Consent};
pub use crate::failure::{Failure, Outcome};
pub use crate::inspect::writes;
pub use crate::interrupt::Signals;
pub use crate::logging::start as start_logging;
pub use crate::output::{HELP_STYLES, counted, print, print_pretty, report, status};
use crate::project::{self, Refs};

/// The manifests to serve, and how to reach their servers.
#[derive(clap::Args)]
pub struct Manifests {
    /// A folder of manifests, a recipes file or an Arazzo file
    path: PathBuf,

    /// Serve only this recipe (may be repeated)
    #[arg(long = "recipe", value_name = "ID", value_delimiter = ',')]
    recipes: Vec<String>,

    #[command(flatten)]
    refs: Refs,

    #[command(flatten)]
    consent: Consent,

    #[command(flatten)]
    client: client::Flags,
}

impl Manifests {
    /// Checks them, and gives the snapshot of each recipe and the client.
    pub fn load(&self) -> Outcome<(Vec<String>, Client)> {
        let project = self.project()?;
        let plans = plans(&project);
        if plans.is_empty() {
            return Err(Failure::input(format!("there is no recipe in `{}`", self.path.display())));
        }
        let client = self.consent.given(self.client.build(&project, &plans, false)?);
        let snapshots = plans.iter().map(|it| snapshot(it, &project.type_settings).to_string());
        Ok((snapshots.collect(), client))
    }

    /// The same recipes as `run` has them, for comparing the two drivers.
    pub fn load_for_local_runs(&self) -> Outcome<Vec<Arc<agentbind::__private::Recipe>>> {
        let project = self.project()?;
        Ok(plans(&project)
            .iter()
            .map(|it| crate::hooks::runnable(it, &project.type_settings))
            .collect())
    }

    fn project(&self) -> Outcome<Project> {
        let (recipes, allowed) = (self.recipes.clone(), self.consent.allowed_codes());
        Ok(project::load(&self.path, &Options { recipes, allowed, ..self.refs.options() })?.project)
    }
}

fn plans(project: &Project) -> Vec<Recipe<'_>> {
    project.recipes.iter().filter(|it| it.is_selected).map(lower).collect()
}
