//! Printed modules, kept in `OUT_DIR` between runs of a build script.
//!
//! Build scripts are not optimized, and printing the types of a large catalog takes seconds. So an
//! edit to one recipe prints only that recipe again. A cache that fails only costs that time.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::SystemTime;
use std::{env, fs};

use crate::emit::Memo;
use crate::options::Options;

/// A folder with a file for each module, named after its fingerprint.
pub struct Cache {
    folder: PathBuf,
    /// Tells this build of the generator, with these options, from any other.
    generator: u64,
    used: HashSet<PathBuf>,
}

impl Cache {
    pub fn new(folder: PathBuf, options: &Options) -> Self {
        let program = env::current_exe().and_then(fs::metadata);
        // A program that cannot be told from an earlier one counts as new.
        let built = program.and_then(|program| program.modified()).unwrap_or(SystemTime::now());
        let mut hasher = DefaultHasher::new();
        (built, options.json_schema).hash(&mut hasher);
        fs::create_dir_all(&folder).ok();
        Self { folder, generator: hasher.finish(), used: HashSet::new() }
    }

    /// Removes the modules that this run did not ask for.
    pub fn prune(self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if !self.used.contains(&entry.path()) {
                fs::remove_file(entry.path()).ok();
            }
        }
    }
}

impl Memo for Cache {
    fn text(&mut self, fingerprint: &dyn Fn() -> u64, print: &mut dyn FnMut() -> String) -> String {
        let path = self.folder.join(format!("{:016x}{:016x}", self.generator, fingerprint()));
        let text = fs::read_to_string(&path).unwrap_or_else(|_| {
            let (text, partial) = (print(), path.with_extension("partial"));
            // Not the runtime's atomic write, whose wait for the disk would cost more than it saves.
            fs::write(&partial, &text).and_then(|()| fs::rename(&partial, &path)).ok();
            text
        });
        self.used.insert(path);
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_printed_once_until_it_goes_unused_or_the_options_change() {
        let folder = tempfile::tempdir().unwrap();
        let run = |json_schema, fingerprints: &[u64]| {
            let options = Options { json_schema, ..Options::default() };
            let mut cache = Cache::new(folder.path().into(), &options);
            let mut printed = Vec::new();
            for &fingerprint in fingerprints {
                let mut print = || {
                    printed.push(fingerprint);
                    fingerprint.to_string()
                };
                assert_eq!(cache.text(&|| fingerprint, &mut print), fingerprint.to_string());
            }
            cache.prune();
            printed
        };
        assert_eq!(run(false, &[1, 2]), [1, 2]);
        assert_eq!(run(false, &[1, 3]), [3]);
        assert_eq!(run(false, &[1, 2]), [2]);
        assert_eq!(run(true, &[1]), [1]);
    }
}
