//! Replaces a file in one step.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// Writes `path` so that a reader, or a crash, finds the old contents or the new and never a part.
///
/// A file that is already there keeps its permissions, and a symbolic link to one stays a link.
pub fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace(path, contents, fs::metadata(path).ok().map(|metadata| metadata.permissions()))
}

/// As [`write()`], but on Unix the file is then for its owner alone, whatever it was before.
pub fn write_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace(path, contents, private())
}

fn replace(path: &Path, contents: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let path = resolved(path);
    // A device or a pipe must not be replaced by a file.
    if fs::metadata(&path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, contents);
    }
    let (draft, mut file) = Draft::new(&path.with_file_name(""), permissions)?;
    file.write_all(contents)?;
    file.sync_all()?;
    drop(file);
    draft.replace(&path)
}

/// The file that a path leads to, so that a symbolic link to it is not itself replaced.
pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn private() -> Option<Permissions> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::from_mode(0o600));
    #[cfg(not(unix))]
    None
}

/// The name of a file that is being written. Unless it gets another, it is removed when this is dropped.
#[derive(Debug)]
pub struct Draft {
    path: PathBuf,
    is_renamed: bool,
}

impl Draft {
    /// Makes a file in `folder`. A name that is taken, by a file or by a link, is passed over.
    pub fn new(folder: &Path, permissions: Option<Permissions>) -> io::Result<(Self, File)> {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);

        let mut options = OpenOptions::new();
        // Whoever opened the draft before its mode was narrowed could go on reading it.
        #[cfg(unix)]
        if let Some(permissions) = &permissions {
            use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
            options.mode(permissions.mode());
        }
        let (draft, file) = loop {
            let count = DRAFTS.fetch_add(1, Ordering::Relaxed);
            let path = folder.join(format!(".agentbind-{}-{count}.tmp", std::process::id()));
            match options.read(true).write(true).create_new(true).open(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                opened => break opened.map(|file| (Self { path, is_renamed: false }, file))?,
            }
        };
        // The umask may have taken some away.
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        Ok((draft, file))
    }

    /// The same, and on Unix for its owner alone.
    pub fn private(folder: &Path) -> io::Result<(Self, File)> {
        Self::new(folder, private())
    }

    /// Whether a file's name is that of a draft.
    pub fn is_name(name: &str) -> bool {
        name.starts_with(".agentbind-") && name.ends_with(".tmp")
    }

    /// Whether it was made in this folder.
    pub fn is_in(&self, folder: &Path) -> bool {
        self.path.parent() == Some(folder)
    }

    /// Puts the file in the place of whatever is at `path`.
    pub fn replace(mut self, path: &Path) -> io::Result<()> {
        fs::rename(&self.path, path).map(|()| self.is_renamed = true)
    }

    /// Puts the file at `path`, or fails with `AlreadyExists` if anything is there, even a broken link.
    pub fn add(&mut self, path: &Path) -> io::Result<()> {
        match fs::hard_link(&self.path, path) {
            // Some file systems have no links. There an empty file holds the name for a moment.
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                File::create_new(path)?;
                let renamed = fs::rename(&self.path, path).map(|()| self.is_renamed = true);
                renamed.inspect_err(|_| drop(fs::remove_file(path)))
            }
            linked => linked,
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_renamed {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_replaced_file_keeps_its_mode_and_its_links() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        write(&file, b"old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&file, &link).unwrap();

        write(&link, b"new").unwrap();
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
        assert!(link.is_symlink());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_private_file_is_private_whatever_was_there_and_no_other_file_is_touched() {
        let folder = tempfile::tempdir().unwrap();
        let (file, other) = (folder.path().join("file"), folder.path().join("other"));
        for path in [&file, &other] {
            fs::write(path, b"old").unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(0o644)).unwrap();
        }
        for count in 0..50 {
            let name = format!(".agentbind-{}-{count}.tmp", std::process::id());
            symlink(&other, folder.path().join(name)).unwrap();
        }

        write_private(&file, b"new").unwrap();
        assert_eq!([&file, &other].map(|path| fs::read(path).unwrap()), [b"new", b"old"]);
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
