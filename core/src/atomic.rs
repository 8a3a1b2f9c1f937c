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
    #[cfg(unix)]
    return replace(path, contents, Some(std::os::unix::fs::PermissionsExt::from_mode(0o600)));
    #[cfg(not(unix))]
    write(path, contents)
}

fn replace(path: &Path, contents: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // A device or a pipe must not be replaced by a file.
    if fs::metadata(&path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, contents);
    }
    let mut options = OpenOptions::new();
    // Whoever opened the draft before its mode was narrowed could go on reading it.
    #[cfg(unix)]
    if let Some(permissions) = &permissions {
        use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
        options.mode(permissions.mode());
    }
    let (draft, mut file) = create_draft(&path, &mut options)?;
    // The umask may have taken some away.
    let written = (permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions)))
        .and_then(|()| file.write_all(contents))
        .and_then(|()| file.sync_all());
    drop(file);
    written.and_then(|()| fs::rename(&draft, &path)).inspect_err(|_| {
        // The first error is the one to report.
        let _ = fs::remove_file(&draft);
    })
}

/// A new file beside `path`. A name that is taken, by a file or by a link, is passed over.
fn create_draft(path: &Path, options: &mut OpenOptions) -> io::Result<(PathBuf, File)> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);

    loop {
        let count = DRAFTS.fetch_add(1, Ordering::Relaxed);
        let draft = path.with_file_name(format!(".agentbind-{}-{count}.tmp", std::process::id()));
        match options.write(true).create_new(true).open(&draft) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            opened => return opened.map(|file| (draft, file)),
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
