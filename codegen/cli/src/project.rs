//! Loading manifests for a command that needs them free of errors.

use std::path::Path;

use agentbind_build::internal::load::Files;
use agentbind_build::internal::{Analysis, Options, analyze};

use crate::failure::{Failure, Outcome};
use crate::output;

/// The options that `check` and `generate` share.
#[derive(clap::Args)]
pub struct Selection {
    /// Take only this recipe (may be repeated)
    #[arg(long = "recipe", value_name = "ID", value_delimiter = ',')]
    recipes: Vec<String>,

    /// Leave out the warnings with this code (may be repeated)
    #[arg(long = "allow", value_name = "CODE", value_delimiter = ',')]
    allowed: Vec<String>,
}

impl Selection {
    pub fn options(self) -> Options {
        Options { recipes: self.recipes, allowed: self.allowed, ..Options::default() }
    }
}

/// Checks a file or a folder and shows its diagnostics. Fails if one is an error.
pub fn load(path: &Path, options: &Options) -> Outcome<Analysis> {
    let analysis = analyze(&[path.to_owned()], &Files::default(), options);
    options.verify(&[&analysis]).map_err(Failure::usage)?;
    output::diagnostics(&analysis.diagnostics);
    if analysis.has_errors() { Err(Failure::Reported) } else { Ok(analysis) }
}
