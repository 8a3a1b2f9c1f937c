//! `build` and `Builder`, which a build script calls. They write the bindings to `OUT_DIR`, and
//! tell Cargo of warnings and of the files to watch.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::process::{self, Command};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use crate::cache::Cache;
use crate::diagnostic::{Diagnostic, quoted};
use crate::emit::{self, Memo, NoMemo};
use crate::error::{Cause, Error};
use crate::load::Files;
use crate::options::{Options, Purpose};
use crate::pipeline::analyze;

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
        let script = Script::start(&self.name)?;
        let files = Files::default();
        let mut cache = Cache::new(script.cache_folder(), &self.options);
        let bindings = self.generate_from(&files, &mut cache, package_in_workspace);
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

/// The outputs that this process has written. A second use of one would drop the first.
static WRITTEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// One output of a running build script.
pub(crate) struct Script {
    output: PathBuf,
}

impl Script {
    pub fn start(name: &str) -> Result<Self, Cause> {
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            let message = format!("the name {} is not letters, digits, `-` and `_`", quoted(name));
            return Err(Cause::Usage(message));
        }
        let folder = env::var_os("OUT_DIR").ok_or_else(|| {
            Cause::Usage("`OUT_DIR` is not set; outside a build script, call `generate`".into())
        })?;
        Ok(Self { output: Path::new(&folder).join(format!("{name}.rs")) })
    }

    /// Where this output's printed modules are kept between runs.
    pub fn cache_folder(&self) -> PathBuf {
        self.output.with_extension("cache")
    }

    /// Asks for another run when a manifest, or a file that one refers to, comes, goes or changes.
    pub fn watch(&self, path: &Path, read: &BTreeSet<PathBuf>) {
        // A single manifest may gain a catalog beside it.
        let folder = if path.is_file() { path.parent().unwrap_or(path) } else { path };
        let is_inside = |file: &&PathBuf| {
            let rest = file.strip_prefix(folder);
            rest.is_ok_and(|rest| rest.components().all(|c| matches!(c, Component::Normal(_))))
        };
        if !contains(folder, &self.output) {
            rerun_if_changed(folder);
            read.iter().filter(|file| !is_inside(file)).for_each(|file| rerun_if_changed(file));
        } else if read.iter().any(|file| is_hidden(file) || !contains(Path::new("."), file)) {
            read.iter().for_each(|file| rerun_if_changed(file));
            let folders: BTreeSet<_> = read.iter().filter_map(|file| file.parent()).collect();
            folders.into_iter().filter(|at| !contains(at, &self.output)).for_each(rerun_if_changed);
        }
        // A folder that holds the target folder changes with every build, so it cannot be watched.
        // Told nothing, Cargo watches the files of the package, but outside Git no hidden ones.
    }

    pub fn finish(self, source: &str, warnings: &[Diagnostic]) -> Result<(), Error> {
        if !WRITTEN.lock().unwrap_or_else(PoisonError::into_inner).insert(self.output.clone()) {
            let message = "the build script generates bindings twice under one name; \
                give each its own with `Builder::name`";
            return Err(Cause::Usage(message.to_owned()).into());
        }
        for warning in warnings {
            let file = warning.details().shown(warning.file());
            let (line, column, code) = (warning.line(), warning.column(), warning.code());
            println!("cargo::warning={file}:{line}:{column}: {} [{code}]", warning.message());
            if let Some(help) = warning.help() {
                println!("cargo::warning=  help: {help}");
            }
        }
        write_if_changed(&self.output, source)
            .map_err(|error| Cause::Write(self.output, error).into())
    }
}

/// The way from the workspace's root, from which rustc's paths start, to where a build script runs.
pub(crate) fn package_in_workspace() -> PathBuf {
    let way = || {
        let mut cargo = Command::new(env::var_os("CARGO")?);
        let found =
            cargo.args(["locate-project", "--workspace", "--message-format=plain"]).output();
        let manifest = PathBuf::from(String::from_utf8(found.ok()?.stdout).ok()?.trim_end());
        Some(env::current_dir().ok()?.strip_prefix(manifest.parent()?).ok()?.to_owned())
    };
    way().or_else(|| env::current_dir().ok()).unwrap_or_default()
}

/// Leaves a file that is up to date alone, so that nothing that watches it is woken.
#[doc(hidden)]
pub fn write_if_changed(path: &Path, text: &str) -> std::io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    agentbind_core::atomic::write(path, text.as_bytes())
}

fn contains(folder: &Path, file: &Path) -> bool {
    let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
    real(folder).zip(file.parent().and_then(real)).is_some_and(|(a, b)| b.starts_with(a))
}

/// Whether the way from the package's root to a file has a hidden folder, such as `.pi`.
fn is_hidden(file: &Path) -> bool {
    let root = env::current_dir().unwrap_or_default();
    let mut parts = file.strip_prefix(root).unwrap_or(file).components();
    parts.any(
        |part| matches!(part, Component::Normal(name) if name.as_encoded_bytes().starts_with(b".")),
    )
}

fn rerun_if_changed(path: &Path) {
    // A line break in a file's name would start another instruction to Cargo.
    println!("cargo::rerun-if-changed={}", path.to_string_lossy().replace(['\n', '\r'], "?"));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_inside_the_package_hides_a_file() {
        assert!(is_hidden(Path::new("./.pi/a.workflow.yaml")));
        assert!(!is_hidden(Path::new("./b/../a.workflow.yaml")));
        assert!(!is_hidden(&env::current_dir().unwrap().join("a.workflow.yaml")));
    }
}
