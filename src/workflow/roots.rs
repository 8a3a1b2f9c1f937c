//! Checks that a path is inside the allowed roots, after following its links.

use std::io::{self, ErrorKind};
use std::path::{self, Component, Path, PathBuf};

use super::{Denied, DeniedKind};

/// Where `path` really leads, if that is inside one of `roots`. Both are relative to `base`.
pub(super) fn confine(base: &Path, roots: &[&str], path: &Path) -> Result<PathBuf, Denied> {
    let denied = |reason| Denied::new(DeniedKind::OutsideRoots, reason);
    let real = resolve(base, path)
        .map_err(|error| denied(format!("cannot tell where {path:?} leads: {error}")))?;
    // A root that cannot be resolved allows nothing.
    let real_roots: Vec<_> =
        roots.iter().filter_map(|root| resolve(base, Path::new(root)).ok()).collect();
    if real_roots.iter().any(|root| real.starts_with(root)) {
        return Ok(real);
    }
    Err(denied(format!("{path:?} leads to {real:?}, outside the allowed roots {real_roots:?}")))
}

/// An absolute path with no `..` and no symbolic link. Its last parts need not exist yet.
fn resolve(base: &Path, path: &Path) -> io::Result<PathBuf> {
    let whole = match path.strip_prefix("~") {
        Ok(rest) => std::env::home_dir()
            .ok_or_else(|| io::Error::other("there is no home folder"))?
            .join(rest),
        Err(_) => base.join(path),
    };
    let whole = path::absolute(whole)?;
    let mut missing = Vec::new();
    let mut existing = whole.components();
    // A dangling link counts as existing, so that `canonicalize` refuses it: writing through it
    // would make a file wherever it points.
    while let Err(error) = existing.as_path().symlink_metadata() {
        match existing.next_back() {
            Some(Component::Normal(name)) if error.kind() == ErrorKind::NotFound => {
                missing.push(name);
            }
            _ => return Err(error),
        }
    }
    let mut real = existing.as_path().canonicalize()?;
    real.extend(missing.iter().rev());
    Ok(real)
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_path_leaves_its_root() {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        for name in ["root/sub", "root-beside", "outside/deep"] {
            fs::create_dir_all(base.join(name)).unwrap();
        }
        symlink("../outside/deep", base.join("root/out")).unwrap();
        symlink("../outside/new", base.join("root/dangling")).unwrap();
        symlink("loop", base.join("root/loop")).unwrap();
        symlink("sub", base.join("root/in")).unwrap();
        symlink("root", base.join("alias")).unwrap();
        let confine = |path: &str| confine(&base, &["missing", "alias"], Path::new(path));

        for (path, real) in [
            ("root", "root"),
            ("root/sub/../new/file", "root/new/file"),
            ("root/in/file", "root/sub/file"),
            ("outside/../root/./sub/", "root/sub"),
            ("missing/file", "missing/file"),
        ] {
            assert_eq!(confine(path), Ok(base.join(real)));
        }
        for path in [
            "",
            "root/..",
            "root-beside",
            "root/../outside",
            "root/out",
            "root/out/new",
            "root/out/../file",
            "root/new/../out/file",
            "root/new/../../outside",
            "root/dangling",
            "root/dangling/",
            "root/dangling/file",
            "root/loop",
            "root/a\0b",
            base.join("outside").to_str().unwrap(),
        ] {
            assert_eq!(confine(path).unwrap_err().kind(), DeniedKind::OutsideRoots, "{path}");
        }
    }

    #[test]
    fn a_tilde_is_the_home_folder() {
        let home = std::env::home_dir().unwrap().canonicalize().unwrap();
        let path = home.join("no-such-root/tree");
        assert_eq!(confine(Path::new("."), &["~/no-such-root"], &path), Ok(path));
    }
}
