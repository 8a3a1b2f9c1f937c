//! A user's program, which opens the files that earlier versions wrote.
//!
//! The files in `stored` are never edited or written again. If a test fails, the change breaks
//! users' data. All the data is invented.

mod recipe_runs;
mod server;
mod workflow_runs;

use std::fs;
use std::path::{Path, PathBuf};

agentbind::include_bindings!();

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// A copy of a stored file, in an empty folder of its own.
fn copy(name: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = root.join("scratch").join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    fs::copy(root.join("stored").join(name), folder.join(name)).unwrap();
    folder.join(name)
}
