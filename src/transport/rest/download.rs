//! Reads a response as a file: into memory, onto the disk or into the caller's writer.

use std::io::{self, Write};
use std::sync::atomic::Ordering;
use std::{fs, mem};

use agentbind_core::atomic::Draft;
use bytes::Bytes;
use reqwest::header::{CONTENT_DISPOSITION, CONTENT_ENCODING, CONTENT_RANGE};
use reqwest::{Response, StatusCode};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::exact::File;
use crate::file::SMALL;
use crate::file::stored::{self, CHUNK, Disk, Stored};
use crate::file::target::{Target, safe_name};
use crate::transport::transfer::{Counter, Direction, Room, Sink, Storage};
use crate::transport::{Call, Error, ErrorKind, body, endpoint};

/// How much of a body of unknown length is held in memory before it is known to stay there.
const LONGEST_BUFFER: u64 = 8 << 20;

pub(super) async fn receive(response: &mut Response, call: Call<'_>) -> Result<File, Error> {
    // The client removes this header when it undoes the compression.
    if response.headers().get(CONTENT_ENCODING).is_some_and(|it| it != "identity" && !it.is_empty())
    {
        let message = "its compression is not gzip, deflate or br";
        return Err(Error::new(ErrorKind::InvalidResponse, message));
    }
    if is_part(response) && !asks_for_a_range(call) {
        let message = "it is only a part of the file, and no range was asked for";
        return Err(Error::new(ErrorKind::InvalidResponse, message));
    }
    let (total, limit) = (response.content_length(), call.limits.max_response_bytes as u64);
    let counter = call.transfer.meter.counter(Direction::Download, total, call.activity);
    let mut body = Incoming { response, counter, size: 0 };
    let mut file = match call.transfer.storage {
        Storage::Memory => body.store(limit, None, None).await,
        Storage::Spool(size, room, target) => {
            body.store(limit.min(size), Some(Spool::new(target)), Some(Share { room, bytes: 0 }))
                .await
        }
        Storage::Target(target) => {
            body.store(limit.min(SMALL), Some(Spool::new(Some(target))), None).await
        }
        Storage::Writer(sink) => body.pass_on(sink).await,
    }?;
    body.counter.report();
    let disposition = response.headers().get(CONTENT_DISPOSITION);
    if let Some(name) = disposition.and_then(|it| safe_name(&suggested_name(it.as_bytes())?)) {
        file = file.with_name(name);
    }
    Ok(match body::content_type(response) {
        "" => file,
        media_type => file.with_media_type(media_type),
    })
}

/// Some servers send all of a file with the status for a part.
fn is_part(response: &Response) -> bool {
    let is_whole = || {
        let range = response.headers().get(CONTENT_RANGE)?.to_str().ok()?;
        let (last, size) = range.strip_prefix("bytes 0-")?.split_once('/')?;
        Some(last.parse::<u64>().ok()?.checked_add(1)? == size.parse::<u64>().ok()?)
    };
    response.status() == StatusCode::PARTIAL_CONTENT && is_whole() != Some(true)
}

/// By `Range`, or by a parameter such as `x-ms-range`.
fn asks_for_a_range(call: Call<'_>) -> bool {
    let given = call.arguments.fields().into_iter().flatten().map(|(name, _)| name);
    let mut names = given.chain(call.headers().map(|(name, _)| name.to_owned()));
    names.any(|it| it.to_ascii_lowercase().ends_with("range"))
}

struct Incoming<'a> {
    response: &'a mut Response,
    counter: Counter,
    size: u64,
}

impl Incoming<'_> {
    /// A body that ends before its stated length, or its last chunk, is an error.
    async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        let chunk = self.response.chunk().await.map_err(|error| endpoint::body_failure(&error))?;
        if let Some(chunk) = &chunk {
            self.size += chunk.len() as u64;
            self.counter.add(chunk.len());
        }
        Ok(chunk)
    }

    async fn pass_on(&mut self, sink: &dyn Sink) -> Result<File, Error> {
        let meter = self.counter.meter.clone();
        if sink.written() > 0 {
            return Err(meter.fail(&io::Error::other("the writer has taken a file already")));
        }
        while let Some(chunk) = self.next().await? {
            meter.spend();
            sink.write_all(&chunk).await.map_err(|error| meter.fail(&error))?;
        }
        Ok(if self.size == 0 { File::default() } else { File::of_stored(Stored::spent(self.size)) })
    }

    /// A body of up to `in_memory` bytes ends there, and only one with a `spool` may be larger.
    async fn store(
        &mut self,
        in_memory: u64,
        mut spool: Option<Spool<'_>>,
        mut share: Option<Share<'_>>,
    ) -> Result<File, Error> {
        let (total, meter) = (self.response.content_length(), self.counter.meter.clone());
        let fail = |error| meter.fail(&error);
        let mut buffered = match total {
            None if spool.is_some() => in_memory.min(LONGEST_BUFFER),
            _ => in_memory,
        };
        let mut bytes = Vec::new();
        loop {
            let size = self.size.max(total.unwrap_or(0));
            match &mut share {
                _ if size <= in_memory => {}
                _ if spool.is_none() => return Err(Error::too_large(in_memory as usize)),
                Some(share) => share.grow_to(size)?,
                None => {}
            }
            if let Some(spool) = spool.as_mut().filter(|it| size > buffered && !it.is_open()) {
                match spool.open() {
                    Ok(()) => spool.write(mem::take(&mut bytes).into()).await.map_err(fail)?,
                    // What fits in memory needs no disk.
                    Err(_) if size <= in_memory => buffered = in_memory,
                    Err(error) => return Err(fail(error)),
                }
            }
            let Some(chunk) = self.next().await? else { break };
            match spool.as_mut().filter(|it| it.is_open()) {
                Some(spool) => spool.write(chunk).await.map_err(fail)?,
                None => bytes.extend_from_slice(&chunk),
            }
        }
        let Some(spool) = spool.filter(Spool::is_open) else { return Ok(File::new(bytes)) };
        let disk = spool.finish().await.map_err(fail)?;
        if self.size <= in_memory {
            return disk.read().map(File::new).map_err(fail);
        }
        share.into_iter().for_each(Share::keep);
        Ok(File::of_stored(Stored::on_disk(disk)))
    }
}

/// What a download has taken of the room. One that does not end gives it back.
struct Share<'a> {
    room: &'a Room,
    bytes: u64,
}

impl Share<'_> {
    fn grow_to(&mut self, size: u64) -> Result<(), Error> {
        let (Room { limit, used }, more) = (self.room, size - self.bytes);
        let grown = |used: u64| used.checked_add(more).filter(|it| it <= limit);
        used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grown).map_err(|_| {
            let message = format!(
                "the limit is {limit} bytes for all the downloads of a run that have no destination"
            );
            Error::new(ErrorKind::TooLarge, message)
        })?;
        self.bytes = size;
        Ok(())
    }

    fn keep(mut self) {
        self.bytes = 0;
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.room.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

/// Writes to the disk on another thread, while the next chunks arrive.
struct Spool<'a> {
    target: Option<&'a Target>,
    draft: Option<Draft>,
    /// The last write, which gives the file back.
    writing: Option<JoinHandle<io::Result<fs::File>>>,
    waiting: Vec<Bytes>,
    waiting_bytes: usize,
}

impl<'a> Spool<'a> {
    fn new(target: Option<&'a Target>) -> Self {
        Self { target, draft: None, writing: None, waiting: Vec::new(), waiting_bytes: 0 }
    }

    fn is_open(&self) -> bool {
        self.writing.is_some()
    }

    fn open(&mut self) -> io::Result<()> {
        let (draft, file) = self.target.map_or(Ok(None), Target::draft)?.unzip();
        let file = file.map_or_else(stored::temporary, Ok)?;
        (self.draft, self.writing) = (draft, Some(spawn_blocking(|| Ok(file))));
        Ok(())
    }

    async fn write(&mut self, chunk: Bytes) -> io::Result<()> {
        self.waiting_bytes += chunk.len();
        self.waiting.push(chunk);
        // Each chunk may hold on to a whole buffer of the connection's.
        if self.waiting_bytes >= CHUNK || self.waiting.len() >= 32 {
            self.flush(false).await?;
        }
        Ok(())
    }

    async fn flush(&mut self, is_durable: bool) -> io::Result<()> {
        let (mut file, chunks) = (self.written().await?, mem::take(&mut self.waiting));
        self.waiting_bytes = 0;
        self.writing = Some(spawn_blocking(move || {
            chunks.iter().try_for_each(|it| file.write_all(it))?;
            if is_durable { file.sync_all().map(|()| file) } else { Ok(file) }
        }));
        Ok(())
    }

    async fn written(&mut self) -> io::Result<fs::File> {
        let written = self.writing.take().expect("it is open").await?;
        written.map_err(|error| match self.target {
            Some(target) => target.failure(&error),
            None => io::Error::other(format!("cannot write a temporary file: {error}")),
        })
    }

    async fn finish(mut self) -> io::Result<Disk> {
        self.flush(self.draft.is_some()).await?;
        Disk::new(self.written().await?, "a download".to_owned(), self.draft)
    }
}

/// The name in a `Content-Disposition`, as RFC 6266 has it.
fn suggested_name(header: &[u8]) -> Option<String> {
    let latin_1 = |bytes: &[u8]| bytes.iter().copied().map(char::from).collect::<String>();
    let header = str::from_utf8(header).map_or_else(|_| latin_1(header), str::to_owned);
    let (mut parameters, mut is_quoted, mut chars) = (vec![String::new()], false, header.chars());
    while let Some(char) = chars.next() {
        match char {
            '"' => is_quoted = !is_quoted,
            ';' if !is_quoted => parameters.push(String::new()),
            // Some servers do not escape the backslashes of a path.
            '\\' if is_quoted && chars.as_str().starts_with(['"', '\\']) => {
                parameters.last_mut()?.extend(chars.next());
            }
            _ => parameters.last_mut()?.push(char),
        }
    }
    let value = |name: &str| {
        let mut pairs = parameters.iter().filter_map(|it| it.split_once('='));
        pairs.find(|it| it.0.trim().eq_ignore_ascii_case(name)).map(|it| it.1.trim())
    };
    let extended = value("filename*").and_then(|text| {
        let (charset, rest) = text.split_once('\'')?;
        let bytes = Vec::from_iter(percent_encoding::percent_decode_str(rest.split_once('\'')?.1));
        match &*charset.to_ascii_lowercase() {
            "utf-8" => String::from_utf8(bytes).ok(),
            "iso-8859-1" => Some(latin_1(&bytes)),
            _ => None,
        }
    });
    extended.or_else(|| value("filename").map(str::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_in_each_spelling() {
        for (header, name) in [
            (&b"attachment; filename=a.txt"[..], Some("a.txt")),
            (br#"inline; FileName = "a; \"b\".txt"; size=3"#, Some("a; \"b\".txt")),
            (br#"attachment; filename="C:\pens\a.txt""#, Some(r"C:\pens\a.txt")),
            (b"attachment; filename=e.txt; filename*=UTF-8'en'%E2%82%AC%20.txt", Some("€ .txt")),
            (b"attachment; filename*=iso-8859-1''%A3.txt", Some("£.txt")),
            (b"attachment; filename*=utf-8''%FF; filename=plain", Some("plain")),
            (b"attachment; filename=\xe9.txt", Some("é.txt")),
            (br#"attachment; name="; filename=a""#, None),
        ] {
            assert_eq!(suggested_name(header).as_deref(), name);
        }
    }
}
