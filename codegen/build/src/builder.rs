//! `build` and `Builder`, which a build script calls.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::{env, process};

use crate::cache::Cache;
use crate::emit::{Memo, NoMemo};
use crate::error::{Cause, Error};
use crate::load::Files;
use crate::options::{Options, Purpose};
use crate::pipeline::analyze;
use crate::{Diagnostic, cargo, emit};

/// Generates the bindings for a folder of manifests. This is all that a build script needs:
///
/// ```no_run
/// agentbind_build::build("manifests");
/// ```
///
/// # Errors
///
/// If a manifest has an error, every diagnostic is printed and the process exits with status 1,
/// which fails the build. [`Builder`] has options, and returns the diagnostics.
pub fn build(path: impl AsRef<Path>) {
    if let Err(error) = Builder::new(path).build() {
        let color = env::var_os("CARGO_TERM_COLOR").is_some_and(|choice| choice == "always");
        for diagnostic in error.diagnostics() {
            eprintln!("{}\n", diagnostic.render(color));
        }
        eprintln!("error: {}", error.summary());
        process::exit(1);
    }
}

/// Generates bindings with options, and returns problems where [`build`](crate::build) exits.
///
/// The options add to those of the folder's `agentbind.yaml`, which editors and the command line read too.
///
/// ```no_run
/// fn main() -> Result<(), agentbind_build::Error> {
///     agentbind_build::Builder::new("manifests")
///         .recipes(["screen_then_rate"])
///         .allow("recipe/no-catalog")
///         .build()?;
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `build` or `generate` is called"]
pub struct Builder {
    path: PathBuf,
    name: String,
    options: Options,
}

/// Generated source, and the warnings that came with it.
#[derive(Clone, Debug)]
pub struct Bindings {
    source: String,
    warnings: Vec<Diagnostic>,
}

impl Builder {
    /// A generator for a folder of manifests, or for one manifest.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let name = "agentbind".to_owned();
        Self {
            path: path.as_ref().to_owned(),
            name,
            options: Options { purpose: Purpose::Generate, ..Options::default() },
        }
    }

    /// Checks and generates only the recipes with these ids. Calls add up.
    pub fn recipes(mut self, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.recipes.extend(ids.into_iter().map(Into::into));
        self
    }

    /// Leaves out the warnings with this code. An error cannot be allowed.
    pub fn allow(mut self, code: impl Into<String>) -> Self {
        self.options.allowed.push(code.into());
        self
    }

    /// Makes the warnings or notes with this code errors, even if they are allowed.
    pub fn deny(mut self, code: impl Into<String>) -> Self {
        self.options.denied.push(code.into());
        self
    }

    /// Says where the documents that schemas name by URL are kept, since none is ever fetched.
    ///
    /// `path` is the file for `url` itself, or the folder for the URLs below it. Calls add up, and
    /// the longest URL that fits wins.
    ///
    /// ```no_run
    /// agentbind_build::Builder::new("manifests")
    ///     .refs("https://example.com/schemas/", "vendor")
    ///     .build()?;
    /// # Ok::<(), agentbind_build::Error>(())
    /// ```
    pub fn refs(mut self, url: impl Into<String>, path: impl AsRef<Path>) -> Self {
        self.options.refs.push((url.into(), path.as_ref().to_owned()));
        self
    }

    /// Makes the generated types implement `JsonSchema`, for which `agentbind` needs its
    /// `schemars` feature.
    pub fn json_schema(mut self, implement: bool) -> Self {
        self.options.json_schema = implement;
        self
    }

    /// Names the output, for a crate with several: `agentbind::include_bindings!("name")`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// In a build script: writes the bindings for `agentbind::include_bindings!`, and tells Cargo
    /// of the warnings and of the files to watch.
    ///
    /// # Errors
    ///
    /// As for [`generate`](Self::generate). It also fails outside a build script, for a
    /// [`name`](Self::name) that cannot be a file's, and if the bindings cannot be written.
    pub fn build(&self) -> Result<Bindings, Error> {
        let script = cargo::Script::start(&self.name)?;
        let files = Files::default();
        let mut cache = Cache::new(script.cache_folder(), &self.options);
        let bindings = self.generate_from(&files, &mut cache, cargo::package_in_workspace);
        script.watch(&self.path, &files.asked_for());
        let bindings = bindings?;
        cache.prune();
        script.finish(bindings.source(), bindings.warnings())?;
        Ok(bindings)
    }

    /// Anywhere: returns the bindings, and neither writes nor prints anything.
    ///
    /// # Errors
    ///
    /// If a manifest has an error, which [`Error::diagnostics`] lists, or if an option names a
    /// warning or a recipe that does not exist, or contradicts another.
    pub fn generate(&self) -> Result<Bindings, Error> {
        self.generate_from(&Files::default(), &mut NoMemo, PathBuf::new)
    }

    fn generate_from(
        &self,
        files: &Files,
        memo: &mut dyn Memo,
        shown_from: fn() -> PathBuf,
    ) -> Result<Bindings, Error> {
        let mut analysis = analyze(std::slice::from_ref(&self.path), files, &self.options);
        let folder = LazyCell::new(shown_from);
        analysis.diagnostics.iter_mut().for_each(|diagnostic| diagnostic.show_from(&folder));
        if analysis.has_errors() {
            return Err(Cause::Manifests(analysis.diagnostics).into());
        }
        self.options.verify(&[&analysis]).map_err(Cause::Usage)?;
        let source = emit::bindings_with(&analysis.project, &self.options, memo);
        Ok(Bindings { source, warnings: analysis.diagnostics })
    }
}

impl Bindings {
    /// The Rust source.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The warnings, by file and position.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}
