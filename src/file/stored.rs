//! The content of a file that is not in memory, and the handle that stands for it in JSON.
//!
//! A handle is random, and means something only in this process and while something holds its
//! content. So no JSON from outside can name a local file.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{self, AtomicBool};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::task::{Context, Poll, Waker, ready};
use std::time::SystemTime;
use std::{env, fs, thread};

use agentbind_core::atomic::Draft;

use crate::lock::lock;

/// How many bytes are read or written at a time.
pub(crate) const CHUNK: usize = 512 << 10;

const PREFIX: &str = "agentbind-file-";
const HANDLE_LENGTH: usize = PREFIX.len() + 32;

static ALL: Mutex<BTreeMap<String, Weak<Stored>>> = Mutex::new(BTreeMap::new());
/// Whether that has any, so that most programs never search a text for handles.
static HAS_ANY: AtomicBool = AtomicBool::new(false);

/// A file on the disk, or a reader, which may have been used up.
pub(crate) struct Stored {
    pub handle: String,
    size: Option<u64>,
    disk: OnceLock<Disk>,
    reader: Mutex<Option<Reader>>,
    /// Only for a caller who asks to borrow the bytes.
    pub(super) loaded: OnceLock<Vec<u8>>,
}

/// An open file. It stays the same one if its path is removed or given to another.
pub(crate) struct Disk {
    file: Mutex<fs::File>,
    pub size: u64,
    modified: Option<SystemTime>,
    /// What a message calls it.
    label: String,
    /// Its name, if it is a download that waits for its final one.
    draft: Mutex<Option<Draft>>,
    sha256: OnceLock<[u8; 32]>,
}

type PollRead = dyn FnMut(&mut Context<'_>, &mut [u8]) -> Poll<io::Result<usize>> + Send;

/// A caller's reader, held to the size that they stated.
pub(crate) struct Reader {
    read: Box<PollRead>,
    left: Option<u64>,
    buffer: Vec<u8>,
    /// The chunk that completes the size. It waits for the end, or a server would take it for the whole.
    last: Option<Vec<u8>>,
    has_ended: bool,
}

/// Each text in `text` that has the form of a handle.
pub(crate) fn handles(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.contains(PREFIX).then(|| text.match_indices(PREFIX)).into_iter().flatten();
    let all = starts.filter_map(|(at, _)| text.get(at..at + HANDLE_LENGTH));
    all.filter(|it| it[PREFIX.len()..].bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Whether any file is stored at all.
pub(crate) fn has_any() -> bool {
    HAS_ANY.load(atomic::Ordering::Acquire)
}

/// The content for each handle in `text` that has one.
pub(crate) fn named_in(text: &str) -> Box<[Arc<Stored>]> {
    if has_any() { handles(text).filter_map(Stored::find).collect() } else { Box::default() }
}

impl Stored {
    pub fn find(handle: &str) -> Option<Arc<Self>> {
        lock(&ALL).get(handle)?.upgrade()
    }

    pub fn on_disk(disk: Disk) -> Arc<Self> {
        Self::under(new_handle(), disk)
    }

    /// Gives an earlier run's handle its content again, unless it still has it.
    pub(super) fn under(handle: String, disk: Disk) -> Arc<Self> {
        Self::register(handle, Some(disk.size), disk.into(), None)
    }

    pub(super) fn of_reader(read: Box<PollRead>, size: Option<u64>) -> Arc<Self> {
        let reader = Reader { read, left: size, buffer: Vec::new(), last: None, has_ended: false };
        Self::register(new_handle(), size, OnceLock::new(), Some(reader))
    }

    /// A download that went straight to a writer.
    pub fn spent(size: u64) -> Arc<Self> {
        Self::register(new_handle(), Some(size), OnceLock::new(), None)
    }

    fn register(
        handle: String,
        size: Option<u64>,
        disk: OnceLock<Disk>,
        reader: Option<Reader>,
    ) -> Arc<Self> {
        let mut all = lock(&ALL);
        all.get(&handle).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (reader, loaded) = (Mutex::new(reader), OnceLock::new());
            let stored = Arc::new(Self { handle: handle.clone(), size, disk, reader, loaded });
            all.insert(handle, Arc::downgrade(&stored));
            HAS_ANY.store(true, atomic::Ordering::Release);
            stored
        })
    }

    pub fn size(&self) -> Option<u64> {
        self.disk.get().map(|it| it.size).or(self.size)
    }

    pub fn disk(&self) -> io::Result<&Disk> {
        let message = "the file is a reader, which can only be sent, and only once";
        self.disk.get().ok_or_else(|| io::Error::other(message))
    }

    pub fn take_reader(&self) -> io::Result<Reader> {
        lock(&self.reader).take().ok_or_else(used_up)
    }

    /// Refuses content that has changed, or is used up.
    pub fn check(&self) -> io::Result<()> {
        match self.disk.get() {
            Some(disk) => disk.check(&lock(&disk.file)),
            None => lock(&self.reader).as_ref().map(drop).ok_or_else(used_up),
        }
    }

    /// Moves a reader's content to a temporary file, so that it can be read more than once.
    pub async fn spool(&self) -> io::Result<()> {
        if self.disk.get().is_some() {
            return Ok(());
        }
        let (mut reader, mut file) = (self.take_reader()?, temporary()?);
        while let Some(chunk) = poll_fn(|context| reader.poll_chunk(context)).await? {
            file.write_all(&chunk)?;
        }
        let disk = Disk::new(file, "the copy of a reader".to_owned(), None)?;
        self.disk.get_or_init(|| disk);
        Ok(())
    }

    /// Works out the digest, so that whoever needs it later does not hold up their thread.
    pub async fn hash(self: &Arc<Self>) -> io::Result<()> {
        self.spool().await?;
        if self.disk()?.sha256.get().is_some() {
            return Ok(());
        }
        let stored = self.clone();
        in_background(move || stored.disk()?.sha256().map(drop)).await
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        let mut all = lock(&ALL);
        // A state file may have been opened again meanwhile.
        if all.get(&self.handle).is_some_and(|it| it.strong_count() == 0) {
            all.remove(&self.handle);
        }
        HAS_ANY.store(!all.is_empty(), atomic::Ordering::Release);
    }
}

impl PartialEq for Stored {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

impl Eq for Stored {}

impl PartialOrd for Stored {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Stored {
    fn cmp(&self, other: &Self) -> Ordering {
        self.handle.cmp(&other.handle)
    }
}

impl Hash for Stored {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.handle.hash(state);
    }
}

impl Disk {
    pub fn new(file: fs::File, label: String, draft: Option<Draft>) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self {
            file: file.into(),
            size: metadata.len(),
            modified: metadata.modified().ok(),
            label,
            draft: draft.into(),
            sha256: OnceLock::new(),
        })
    }

    fn check(&self, file: &fs::File) -> io::Result<()> {
        let now = file.metadata().map_err(|error| self.failure(&error))?;
        match (now.len(), now.modified().ok()) == (self.size, self.modified) {
            true => Ok(()),
            false => {
                Err(io::Error::other(format!("{} has changed since it was opened", self.label)))
            }
        }
    }

    fn failure(&self, error: &io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot read {}: {error}", self.label))
    }

    /// The chunk that starts at `offset`, if the file is still as it was.
    pub fn chunk(&self, offset: u64) -> io::Result<Vec<u8>> {
        let (mut file, length) =
            (lock(&self.file), self.size.saturating_sub(offset).min(CHUNK as u64));
        let mut chunk = vec![0; length as usize];
        let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut chunk));
        self.check(&file)?;
        read.map(|()| chunk).map_err(|error| self.failure(&error))
    }

    pub fn chunks(&self) -> impl Iterator<Item = io::Result<Vec<u8>>> {
        (0..self.size).step_by(CHUNK).map(|offset| self.chunk(offset))
    }

    /// All that it holds now.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (lock(&self.file), Vec::new());
        let read = file.rewind().and_then(|()| file.read_to_end(&mut bytes));
        read.map(|_| bytes).map_err(|error| self.failure(&error))
    }

    pub fn sha256(&self) -> io::Result<[u8; 32]> {
        if let Some(digest) = self.sha256.get() {
            return Ok(*digest);
        }
        let mut hash = hmac_sha256::Hash::new();
        self.chunks().try_for_each(|chunk| chunk.map(|it| hash.update(it)))?;
        Ok(*self.sha256.get_or_init(|| hash.finalize()))
    }

    /// Its draft, if that lies in `folder`, where it needs only a name.
    pub(super) fn take_draft(&self, folder: &Path) -> Option<Draft> {
        lock(&self.draft).take_if(|it| it.is_in(folder))
    }
}

impl Reader {
    /// `None` at the end.
    pub fn poll_chunk(&mut self, context: &mut Context<'_>) -> Poll<io::Result<Option<Vec<u8>>>> {
        let misfit =
            |how| Err(io::Error::other(format!("the reader gave {how} than its stated size")));
        self.buffer.resize(CHUNK, 0);
        while !self.has_ended {
            let count = ready!((self.read)(context, &mut self.buffer)).map_err(|error| {
                io::Error::new(error.kind(), format!("the reader failed: {error}"))
            })?;
            let chunk = self.buffer[..count].to_vec();
            match (count as u64, &mut self.left) {
                (0, Some(1..)) => return Poll::Ready(misfit("fewer bytes")),
                (0, _) => self.has_ended = true,
                (count, Some(left)) if count > *left => return Poll::Ready(misfit("more bytes")),
                (count, Some(left)) if count == *left => (*left, self.last) = (0, Some(chunk)),
                (count, left) => {
                    *left = left.map(|it| it - count);
                    return Poll::Ready(Ok(Some(chunk)));
                }
            }
        }
        Poll::Ready(Ok(self.last.take()))
    }
}

fn used_up() -> io::Error {
    io::Error::other("the file is a reader that has been sent already, and cannot be read again")
}

/// The standard library seeds its hashers from the system's source of randomness.
fn new_handle() -> String {
    let hasher = RandomState::new();
    format!("{PREFIX}{:016x}{:016x}", hasher.hash_one(0), hasher.hash_one(1))
}

/// A file that has no name, so that not even a kill leaves it behind.
pub(crate) fn temporary() -> io::Result<fs::File> {
    let folder = env::temp_dir();
    Draft::private(&folder).map(|(_, file)| file).map_err(|error| {
        io::Error::new(error.kind(), format!("cannot write in `{}`: {error}", folder.display()))
    })
}

/// Does long work on a thread of its own, under any executor.
pub(crate) async fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let shared = Arc::new(Mutex::new((None, Waker::noop().clone())));
    let own = shared.clone();
    thread::Builder::new().spawn(move || {
        let outcome = work();
        let mut own = lock(&own);
        own.0 = Some(outcome);
        own.1.wake_by_ref();
    })?;
    poll_fn(|context| {
        let mut shared = lock(&shared);
        shared.1.clone_from(context.waker());
        shared.0.take().map_or(Poll::Pending, Poll::Ready)
    })
    .await
}
