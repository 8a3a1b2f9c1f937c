//! Loading manifests for a command that needs them free of errors.

use std::path::{Path, PathBuf};

use agentbind_build::internal::load::Files;
use agentbind_build::internal::{Analysis, Options, Purpose, analyze};

use crate::failure::{Failure, Outcome};
use crate::output;

/// The option of every command that reads schemas.
#[derive(clap::Args)]
pub struct Refs {
    /// Read the schemas at or below URL from PATH
    #[arg(long, value_name = "URL=PATH", value_parser = url_and_path)]
    refs: Vec<(String, PathBuf)>,
}

impl Refs {
    pub fn options(&self) -> Options {
        Options { refs: self.refs.clone(), purpose: Purpose::Use, ..Options::default() }
    }
}

/// Splits at the last `=`, since a URL's query has them too.
fn url_and_path(flag: &str) -> Result<(String, PathBuf), String> {
    match flag.rsplit_once('=') {
        Some((url, path)) if agentbind_schema::has_scheme(url) && !path.is_empty() => {
            Ok((url.to_owned(), path.into()))
        }
        _ => {
            Err("write a whole URL and a path, as in `https://example.com/schemas/=vendor`".into())
        }
    }
}

/// The options that `check` and `generate` share.
#[derive(clap::Args)]
pub struct Selection {
    /// Take only this recipe (may be repeated)
    #[arg(long = "recipe", value_name = "ID", value_delimiter = ',')]
    recipes: Vec<String>,

    /// Leave out the warnings with this code (may be repeated)
    #[arg(long = "allow", value_name = "CODE", value_delimiter = ',')]
    allowed: Vec<String>,

    /// Make the warnings or notes with this code errors (may be repeated)
    #[arg(long = "deny", value_name = "CODE", value_delimiter = ',')]
    denied: Vec<String>,

    #[command(flatten)]
    refs: Refs,
}

impl Selection {
    pub fn options(self, purpose: Purpose) -> Options {
        let Self { recipes, allowed, denied, refs } = self;
        Options { recipes, allowed, denied, purpose, ..refs.options() }
    }
}

/// Checks a file or a folder and shows its diagnostics. Fails if one is an error.
pub fn load(path: &Path, options: &Options) -> Outcome<Analysis> {
    accept(analyze(&[path.to_owned()], &Files::default(), options), options)
}

/// The same for manifests that have been checked.
pub fn accept(analysis: Analysis, options: &Options) -> Outcome<Analysis> {
    options.verify(&[&analysis]).map_err(Failure::usage)?;
    output::diagnostics(&analysis.diagnostics);
    if analysis.has_errors() { Err(Failure::Reported) } else { Ok(analysis) }
}
