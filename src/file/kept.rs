//! The folder beside a state file or a recording, with the large downloads that its records name.
//!
//! Each is there under its handle, so a record means in a later process what it meant in this one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use agentbind_core::atomic::Draft;

use super::stored::{Disk, Stored, handles};
use super::target::Target;

pub(crate) struct Kept(PathBuf);

impl Kept {
    pub fn beside(path: &Path) -> Self {
        let mut folder = path.as_os_str().to_owned();
        folder.push(".files");
        Self(folder.into())
    }

    pub fn target(&self) -> Target {
        Target::Private(self.0.clone())
    }

    /// Where the file with this handle is, if it is there.
    fn path(&self, handle: &str) -> Option<PathBuf> {
        Some(self.0.join(handle)).filter(|it| is_handle(handle) && it.is_file())
    }

    /// Gives the handles their content. Records that are read while this is held go on holding it.
    pub fn open(&self) -> Vec<Arc<Stored>> {
        let open = |(handle, path): (String, PathBuf)| {
            let (file, label) = (fs::File::open(&path).ok()?, format!("`{}`", path.display()));
            Some(Stored::under(handle, Disk::new(file, label, None).ok()?))
        };
        self.files().filter(|(name, _)| is_handle(name)).filter_map(open).collect()
    }

    pub fn add(&self, stored: &Stored) -> io::Result<()> {
        if self.path(&stored.handle).is_none() {
            self.target().save(Err(stored.disk()?), Some(&stored.handle))?;
        }
        Ok(())
    }

    /// Removes the files that none of these texts names.
    pub fn retain<'a>(&self, texts: impl Iterator<Item = &'a str>) {
        let mut files = self.files().filter(|(name, _)| is_handle(name)).peekable();
        if files.peek().is_some() {
            let named: HashSet<_> = texts.flat_map(handles).collect();
            files.filter(|it| !named.contains(&*it.0)).for_each(|it| drop(fs::remove_file(it.1)));
        }
    }

    /// Removes what a run that was killed had begun to download, and the folder if it is then empty.
    pub fn tidy(&self) {
        self.files().filter(|it| Draft::is_name(&it.0)).for_each(|it| drop(fs::remove_file(it.1)));
        let _ = fs::remove_dir(&self.0);
    }

    /// No link counts, since a recording may come from someone else.
    fn files(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let files = entries.filter(|it| it.file_type().is_ok_and(|it| it.is_file()));
        files.filter_map(|it| Some((it.file_name().into_string().ok()?, it.path())))
    }
}

/// Where a state file keeps this download, if it does.
#[doc(hidden)]
pub fn kept_path(state: &Path, handle: &str) -> Option<PathBuf> {
    Kept::beside(state).path(handle)
}

fn is_handle(name: &str) -> bool {
    handles(name).next() == Some(name)
}
