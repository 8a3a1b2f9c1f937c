//! Writes the bindings to `OUT_DIR`, and tells Cargo of warnings and of the files to watch.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use crate::diagnostic::{Diagnostic, quoted};
use crate::error::{Cause, Error};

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
