//! What the driver and a transport share about the files of one attempt: where a download goes, how
//! far each file has got, and what went wrong on our side.

use std::future::poll_fn;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use super::activity::Activity;
use super::error::{Error, ErrorKind};
use crate::file::target::Target;
use crate::lock::lock;

/// The least time between two reports of one transfer, but for its last.
const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

/// Which way a file travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To the server.
    Upload,
    /// From the server.
    Download,
}

pub(crate) struct Transfer<'a> {
    pub storage: Storage<'a>,
    pub meter: Meter,
}

/// Where a download goes.
pub(crate) enum Storage<'a> {
    /// Into memory, under the limit on any response.
    Memory,
    /// Past that limit or this size to the disk, while there is room: in this folder, or in a temporary file.
    Spool(u64, &'a Room, Option<&'a Target>),
    /// To where the caller wants it.
    Target(&'a Target),
    Writer(&'a dyn Sink),
}

/// How much of the disk a run may fill with downloads that have no destination.
pub(crate) struct Room {
    pub limit: u64,
    pub used: AtomicU64,
}

/// A caller's writer.
pub(crate) trait Sink: Send + Sync {
    fn poll_write(&self, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>>;

    fn poll_flush(&self, context: &mut Context<'_>) -> Poll<io::Result<()>>;

    /// How many bytes it has taken.
    fn written(&self) -> u64;
}

impl dyn Sink + '_ {
    pub async fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match poll_fn(|context| self.poll_write(context, bytes)).await {
                Ok(0) => return Err(writer_failure(&io::ErrorKind::WriteZero.into())),
                Ok(count) => bytes = bytes.get(count..).unwrap_or_default(),
                Err(error) => return Err(writer_failure(&error)),
            }
        }
        Ok(())
    }

    pub async fn flush(&self) -> io::Result<()> {
        poll_fn(|context| self.poll_flush(context)).await.map_err(|it| writer_failure(&it))
    }
}

fn writer_failure(error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("the writer failed: {error}"))
}

/// Clones share it, since a request's body is read in its connection's task.
#[derive(Clone, Default)]
pub(crate) struct Meter(Arc<Mutex<Readings>>);

#[derive(Default)]
struct Readings {
    /// For each direction, the bytes and their total, if they are yet to be reported.
    news: [Option<(u64, Option<u64>)>; 2],
    waker: Option<Waker>,
    fault: Option<String>,
    is_spent: bool,
}

/// Counts the bytes of one body. Clones share the count.
#[derive(Clone)]
pub(crate) struct Counter {
    pub meter: Meter,
    activity: Activity,
    direction: Direction,
    total: Option<u64>,
    bytes: Arc<AtomicU64>,
    reported: Option<Instant>,
}

impl Meter {
    pub fn counter(
        &self,
        direction: Direction,
        total: Option<u64>,
        activity: &Activity,
    ) -> Counter {
        let (meter, activity) = (self.clone(), activity.clone());
        Counter { meter, activity, direction, total, bytes: Arc::default(), reported: None }
    }

    /// What has not been reported yet. The task is woken when there is more.
    pub fn take_news(
        &self,
        waker: &Waker,
    ) -> impl Iterator<Item = (Direction, (u64, Option<u64>))> + use<> {
        let mut readings = lock(&self.0);
        readings.waker = Some(waker.clone());
        let all = [Direction::Upload, Direction::Download].into_iter();
        all.zip(std::mem::take(&mut readings.news)).filter_map(|(way, news)| Some((way, news?)))
    }

    /// Notes a failure of a local file, a reader or a writer. It stops the run, whatever the server says.
    pub fn fail(&self, error: &io::Error) -> Error {
        lock(&self.0).fault.get_or_insert_with(|| error.to_string());
        Error::new(ErrorKind::Disconnected, error.to_string())
    }

    pub fn fault(&self) -> Option<String> {
        lock(&self.0).fault.clone()
    }

    /// Notes that a reader or a writer has been used, so that the request cannot be made again.
    pub fn spend(&self) {
        lock(&self.0).is_spent = true;
    }

    pub fn is_spent(&self) -> bool {
        lock(&self.0).is_spent
    }
}

impl Counter {
    pub fn add(&mut self, count: usize) {
        self.activity.note();
        self.bytes.fetch_add(count as u64, Ordering::Relaxed);
        if self.reported.is_none_or(|it| it.elapsed() >= BETWEEN_REPORTS) {
            self.report();
        }
    }

    pub fn report(&mut self) {
        self.reported = Some(Instant::now());
        let mut readings = lock(&self.meter.0);
        readings.news[self.direction as usize] =
            Some((self.bytes.load(Ordering::Relaxed), self.total));
        readings.waker.iter().for_each(Waker::wake_by_ref);
    }
}
