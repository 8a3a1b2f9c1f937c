//! Finds the settings file that applies to some manifests.

use std::path::{Component, Path, PathBuf};

use super::Files;

const NAMES: [&str; 4] = ["agentbind.yaml", "agentbind.yml", "agentbind.json", "agentbind.jsonc"];

/// The nearest one in or above the folder that holds all `manifests`, within its crate or repository.
pub(super) fn find<'a>(
    manifests: impl Iterator<Item = &'a Path>,
    files: &Files,
) -> Option<PathBuf> {
    let mut folder = manifests.filter_map(Path::parent).map(Path::to_owned).reduce(|a, b| {
        a.components().zip(b.components()).take_while(|(a, b)| a == b).map(|it| it.0).collect()
    })?;
    loop {
        let exists = |path: &PathBuf| path.is_file() || files.overlaid(path).is_some();
        if let Some(found) = NAMES.iter().map(|name| folder.join(name)).find(exists) {
            return Some(found);
        }
        let is_top =
            Path::new(".").join(&folder).canonicalize().is_ok_and(|it| it.parent().is_none());
        if is_top || ["Cargo.toml", ".git"].iter().any(|mark| folder.join(mark).exists()) {
            return None;
        }
        match folder.components().next_back() {
            Some(Component::Normal(_)) if !folder.is_symlink() => drop(folder.pop()),
            _ if Path::new(".").join(&folder).is_dir() => folder.push(".."),
            _ => return None,
        }
    }
}
