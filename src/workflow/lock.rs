//! The lock on a saved run.
//!
//! Saving replaces the run's file, so the lock is on a second one beside it. That one also lists the
//! writes since the last save, and is left behind only by a run that ends without saving them.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use super::writes::Writes;
use crate::lock::lock;
use crate::saved::check_regular;

pub(super) struct RunLock {
    run: PathBuf,
    file: File,
    /// Where `file` is, unless it is the run's own.
    beside: Option<PathBuf>,
    unsaved: Mutex<Writes>,
}

impl RunLock {
    /// Locks the run at `path`, which need not exist yet.
    pub fn take(path: &Path) -> Result<Self, String> {
        check_regular(path)?;
        let run = resolved(path).map_err(|error| error.to_string())?;
        let mut beside = run.clone().into_os_string();
        beside.push(".lock");
        let beside = PathBuf::from(beside);
        check_regular(&beside).map_err(|reason| format!("its lock is in the way: {reason}"))?;
        loop {
            let (mut file, is_beside) = open(&run, &beside).map_err(|error| error.to_string())?;
            file.try_lock().map_err(|error| match error {
                TryLockError::WouldBlock => {
                    "a run that was loaded from it holds its lock; wait, or drop that run"
                        .to_owned()
                }
                TryLockError::Error(error) => format!("it cannot be locked: {error}"),
            })?;
            // Its last holder may have removed it meanwhile.
            if is_beside && !is_at(&file, &beside) {
                continue;
            }
            let unsaved = if is_beside { read_writes(&mut file, &run) } else { Writes::default() };
            let beside = is_beside.then_some(beside);
            return Ok(Self { run, file, beside, unsaved: unsaved.into() });
        }
    }

    pub fn is_for(&self, path: &Path) -> bool {
        resolved(path).is_ok_and(|path| path == self.run)
    }

    /// The tools that have written since the run was saved.
    pub fn unsaved(&self) -> Vec<String> {
        lock(&self.unsaved).tools()
    }

    /// Changes those writes. `edit` says whether their tools are now others.
    pub fn edit(&self, edit: impl FnOnce(&mut Writes) -> bool) -> io::Result<()> {
        let mut unsaved = lock(&self.unsaved);
        if !edit(&mut unsaved) || self.beside.is_none() {
            return Ok(());
        }
        let (mut file, note) =
            (&self.file, serde_json::to_vec(&(stamp(&self.run), unsaved.tools()))?);
        file.rewind()?;
        file.write_all(&note)?;
        file.set_len(note.len() as u64)?;
        file.sync_data()
    }

    /// The run's file is new, so the list beside it no longer counts.
    pub fn saved(&self) {
        *lock(&self.unsaved) = Writes::default();
    }
}

/// The file to which a run that holds no lock was last saved, and which save that was.
#[derive(Default)]
pub(super) struct LastSave(Mutex<Option<(PathBuf, Option<String>)>>);

impl LastSave {
    pub fn set(&self, claim: &RunLock) {
        *lock(&self.0) = Some((claim.run.clone(), stamp(&claim.run)));
    }

    /// Locks that file, if there is one and no other run has gone on from it.
    pub fn claim(&self) -> Result<Option<RunLock>, String> {
        let Some((path, _)) = lock(&self.0).clone().filter(|it| it.0.exists()) else {
            return Ok(None);
        };
        let claim = RunLock::take(&path)?;
        self.check(&claim).map(|()| Some(claim))
    }

    pub fn check(&self, claim: &RunLock) -> Result<(), String> {
        let now = stamp(&claim.run);
        match &*lock(&self.0) {
            Some((path, then)) if *path == claim.run && now.is_some() && now != *then => {
                Err("another run has gone on from it and saved it; load it again".to_owned())
            }
            _ => Ok(()),
        }
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        if let Some(beside) =
            self.beside.as_ref().filter(|_| cfg!(unix) && self.unsaved().is_empty())
        {
            let _ = fs::remove_file(beside);
        }
        // Closing is not enough while a child process that is being started shares the file.
        let _ = self.file.unlock();
    }
}

/// One path for all the names of a file.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

/// The file to lock, and whether it is the one beside the run.
fn open(run: &Path, beside: &Path) -> io::Result<(File, bool)> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.read(true).write(true).create(true).open(beside) {
        // No save can replace a run in a folder that cannot be written.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
            ) && !beside.exists() =>
        {
            Ok((File::open(run).map_err(|_| error)?, false))
        }
        opened => Ok((opened?, true)),
    }
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    match (file.metadata(), fs::metadata(path)) {
        (Ok(held), Ok(named)) => held.ino() == named.ino(),
        (_, named) => !named.is_err_and(|error| error.kind() == ErrorKind::NotFound),
    }
}

/// Only on Unix is a lock's file removed.
#[cfg(not(unix))]
fn is_at(_: &File, _: &Path) -> bool {
    true
}

/// What tells one save of a run from the next.
fn stamp(run: &Path) -> Option<String> {
    let metadata = fs::metadata(run).ok()?;
    let time = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{} {}", time.as_nanos(), metadata.len()))
}

fn read_writes(file: &mut File, run: &Path) -> Writes {
    let (mut bytes, mut writes) = (Vec::new(), Writes::default());
    let _ = file.read_to_end(&mut bytes);
    let mut notes = serde_json::Deserializer::from_slice(&bytes).into_iter::<(_, Vec<String>)>();
    if let Some(Ok((then, tools))) = notes.next()
        && stamp(run) == then
    {
        tools.iter().for_each(|tool| _ = writes.add(tool));
    }
    writes
}
