//! A large file as the body of a request or of a part, which is read as the server takes it.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body::{Frame, SizeHint};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::exact::File;
use crate::file::SMALL;
use crate::file::stored::{CHUNK, Reader, Stored};
use crate::lock::lock;
use crate::transport::Call;
use crate::transport::transfer::{Counter, Direction};

struct Upload {
    source: Source,
    size: Option<u64>,
    sent: u64,
    counter: Counter,
}

enum Source {
    Memory(Bytes),
    /// With the read of the next chunk, which goes on while this one is sent.
    Disk(Arc<Stored>, Option<JoinHandle<io::Result<Vec<u8>>>>),
    /// The reader is taken only once the server is reached, so that a refused connection can be retried.
    Reader(Arc<Stored>, Mutex<Option<Reader>>),
}

pub(super) fn is_streamed(file: &File) -> bool {
    file.stored().is_some() || file.size() > Some(SMALL)
}

/// What counts those of a request's files that are streamed.
pub(super) fn counter<'a>(files: impl Iterator<Item = &'a File>, call: Call<'_>) -> Counter {
    let mut sizes = files.filter(|it| is_streamed(it)).map(File::size);
    let total = sizes.try_fold(0, |sum: u64, size| sum.checked_add(size?));
    call.transfer.meter.counter(Direction::Upload, total, call.activity)
}

/// The body for a file that [is streamed](is_streamed), and its length if that is known.
pub(super) fn body(file: File, counter: &Counter) -> (reqwest::Body, Option<u64>) {
    // A body of no length would not be read, so a reader that has more would pass unnoticed.
    let size = file.size().filter(|&it| it > 0);
    let source = match file.stored().cloned() {
        Some(stored) if stored.disk().is_ok() => Source::Disk(stored, None),
        Some(stored) => Source::Reader(stored, Mutex::default()),
        None => Source::Memory(file.into_bytes().into()),
    };
    (reqwest::Body::wrap(Upload { source, size, sent: 0, counter: counter.clone() }), size)
}

impl Upload {
    /// It is empty at the end.
    fn poll_chunk(&mut self, context: &mut Context<'_>) -> Poll<io::Result<Bytes>> {
        Poll::Ready(Ok(match &mut self.source {
            Source::Memory(rest) => rest.split_to(rest.len().min(CHUNK)),
            Source::Disk(stored, next) => {
                let read = |offset| {
                    let stored = stored.clone();
                    spawn_blocking(move || stored.disk()?.chunk(offset))
                };
                let chunk =
                    ready!(Pin::new(next.get_or_insert_with(|| read(self.sent))).poll(context));
                *next = None;
                let chunk = chunk??;
                let end = self.sent + chunk.len() as u64;
                *next = (Some(end) < self.size).then(|| read(end));
                chunk.into()
            }
            Source::Reader(stored, reader) => {
                let reader = match &mut *lock(reader) {
                    Some(reader) => reader.poll_chunk(context),
                    none => {
                        self.counter.meter.spend();
                        none.insert(stored.take_reader()?).poll_chunk(context)
                    }
                };
                ready!(reader)?.unwrap_or_default().into()
            }
        }))
    }
}

impl http_body::Body for Upload {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let upload = self.get_mut();
        if upload.is_end_stream() {
            return Poll::Ready(None);
        }
        let chunk = ready!(upload.poll_chunk(context));
        let chunk = chunk.inspect_err(|error| drop(upload.counter.meter.fail(error)))?;
        upload.sent += chunk.len() as u64;
        upload.counter.add(chunk.len());
        if chunk.is_empty() || upload.is_end_stream() {
            upload.counter.report();
        }
        Poll::Ready((!chunk.is_empty()).then(|| Ok(Frame::data(chunk))))
    }

    fn is_end_stream(&self) -> bool {
        self.size == Some(self.sent)
    }

    fn size_hint(&self) -> SizeHint {
        self.size.map(|it| SizeHint::with_exact(it - self.sent)).unwrap_or_default()
    }
}
