//! A JSON file that grows by one record at a time, and survives a kill or a full disk at any moment.
//!
//! It has a line that names its format, a line for each record and a closing line. A record is
//! written over the closing line together with a new one, so it costs its own size.
//!
//! No second file is made for the records. To change earlier records, the new contents are first put after
//! the old, between [`COPY_START`] and [`COPY_END`]. A reader prefers a whole copy to what precedes it.
//!
//! A write that fails is taken back. That may fail too, so a reader also accepts a file in which
//! any write ended at any byte.

use std::collections::HashMap;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::record::Packed;
use crate::cause::Cause;
use crate::file::kept::Kept;
use crate::lock::lock;
use crate::saved::{self, Format};
use crate::secret::Hidden;

const CLOSING: &[u8] = b"]}\n";
// JSON holds neither of these bytes.
const COPY_START: u8 = 0;
const COPY_END: u8 = 1;

/// A kind of log: its format, and the key of its records.
pub(super) struct Layout {
    pub format: Format,
    pub list: &'static str,
    pub adopt: Option<Adoption>,
}

/// Turns the fields of a file of version 1 into records, which are those of version 2.
pub(super) type Migration = fn(Map<String, Value>) -> Result<Vec<Hidden>, String>;

/// Turns the bytes of the file at a path into records, if it has another format that is taken over.
pub(super) type Adoption = fn(&[u8], &Path) -> Option<Result<Vec<Hidden>, String>>;

/// What was read from a file.
pub(super) struct Contents {
    pub version: u64,
    pub records: Vec<Packed>,
    /// Whether the file is just as a log would write it, so that a record can be appended.
    is_tidy: bool,
}

/// The records of a file that this process has locked.
pub(super) struct Log<F: Storage = File> {
    path: PathBuf,
    layout: &'static Layout,
    version: u64,
    records: Vec<Packed>,
    /// The file, while it is locked.
    file: Option<F>,
    /// `None` if the file must be rewritten.
    written: Option<OnDisk>,
    /// Where it is written in place of a file.
    memory: Option<InMemory>,
}

/// The records of a log that has no file. Others may read them while it is open.
#[derive(Clone, Default)]
pub(crate) struct InMemory(pub(super) Arc<Mutex<Vec<Packed>>>);

impl InMemory {
    pub fn of(records: impl IntoIterator<Item = Hidden>) -> Self {
        Self(Arc::new(Mutex::new(records.into_iter().map(Packed::of).collect())))
    }

    /// A record as a file has it.
    pub fn line(&self, index: usize) -> Option<String> {
        let mut line = Vec::new();
        lock(&self.0).get(index)?.unpack().write_line(&mut line).ok()?;
        String::from_utf8(line).ok()
    }
}

/// A file of `length` bytes that holds exactly the first `count` records.
#[derive(Clone, Copy)]
struct OnDisk {
    count: usize,
    length: u64,
}

/// What a log needs of its file. Tests have one that runs out of room.
pub(super) trait Storage: Read + Write + Seek {
    fn truncate(&mut self, length: u64) -> io::Result<()>;

    fn sync(&mut self) -> io::Result<()>;

    fn make_private(&mut self) -> io::Result<()>;

    fn release(&mut self);
}

impl Storage for File {
    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.set_len(length)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.sync_data()
    }

    fn make_private(&mut self) -> io::Result<()> {
        #[cfg(unix)]
        self.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        Ok(())
    }

    fn release(&mut self) {
        // Closing is not enough while a child process that is being started shares the file.
        let _ = self.unlock();
    }
}

impl Layout {
    /// Reads a file without its lock, so a run may be using it. `None` if it is missing or empty.
    pub fn read(&self, path: &Path, migrate: Migration) -> Result<Option<Contents>, String> {
        const ATTEMPTS: usize = 5;
        saved::check_regular(path)?;
        let _downloads = Kept::beside(path).open();
        let mut file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened.map_err(|error| error.to_string())?,
        };
        let stamp = |file: &File| file.metadata().ok().map(|it| (it.len(), it.modified().ok()));
        let mut attempt = 1;
        loop {
            let before = stamp(&file);
            let read = self.read_from(&mut file, path, migrate);
            // A rewrite may have moved the records under the reader.
            if attempt == ATTEMPTS || stamp(&file) == before {
                return read.map_err(|error| error.to_string());
            }
            attempt += 1;
        }
    }

    pub fn damaged_at(&self, index: usize) -> String {
        format!("it is damaged at `/{}/{index}`", self.list)
    }

    fn read_from(
        &self,
        file: &mut (impl Read + Seek),
        path: &Path,
        migrate: Migration,
    ) -> io::Result<Option<Contents>> {
        let range = settled(file)?;
        let length = file.seek(SeekFrom::End(0))?;
        if length == 0 {
            return Ok(None);
        }
        let mut lines = section(file, &range)?;
        let mut first = Vec::new();
        let longest = self.opening(self.format.version).len() as u64;
        lines.by_ref().take(longest).read_until(b'\n', &mut first)?;
        let mut openings =
            (2..=self.format.version).rev().map(|version| (version, self.opening(version)));
        match openings.find(|(_, opening)| opening.as_bytes().starts_with(&first)) {
            Some((version, opening)) if opening.len() == first.len() => {
                let read = self.read_lines(lines, version);
                // Whole JSON in other lines than ours was reformatted, not cut short.
                if read.as_ref().is_ok_and(|it| it.is_tidy)
                    || serde_json::from_reader::<_, IgnoredAny>(section(file, &range)?).is_err()
                {
                    let mut contents = read?;
                    contents.is_tidy &= version == self.format.version && range == (0..length);
                    return Ok(Some(contents));
                }
            }
            // The very first write was cut short.
            Some(_) if !first.is_empty() => return Ok(None),
            _ => {}
        }
        let mut bytes = Vec::new();
        section(file, &range)?.read_to_end(&mut bytes)?;
        if let Some(records) = self.adopt.and_then(|adopt| adopt(&bytes, path)) {
            let records = records.map_err(io::Error::other)?.into_iter().map(Packed::of).collect();
            return Ok(Some(Contents { version: self.format.version, records, is_tidy: false }));
        }
        self.read_whole(&bytes, migrate).map(Some).map_err(io::Error::other)
    }

    /// Reads what follows the opening line. Only the last line may be torn.
    fn read_lines(&self, mut lines: impl BufRead, version: u64) -> io::Result<Contents> {
        let (mut records, mut line) = (Vec::new(), Vec::new());
        let (mut is_regular, mut is_closed, mut is_torn) = (true, false, false);
        while lines.read_until(b'\n', &mut line)? > 0 {
            let text = line.trim_ascii();
            if is_torn && !text.is_empty() {
                return Err(io::Error::other(self.damaged_at(records.len())));
            }
            is_regular &= !is_closed;
            is_closed = line == CLOSING;
            if text == CLOSING.trim_ascii() || text.is_empty() {
                is_regular &= is_closed;
            } else {
                let json = text.strip_prefix(b",").unwrap_or(text);
                is_regular &= records.is_empty() == (json.len() == text.len());
                // A record's first byte and the rest of the closing line make `{}`.
                match str::from_utf8(json).ok().filter(|it| *it != "{}").and_then(Hidden::from_line)
                {
                    Some(record) => records.push(Packed::of(record)),
                    None => is_torn = true,
                }
            }
            line.clear();
        }
        Ok(Contents { version, records, is_tidy: is_regular && is_closed })
    }

    /// Reads a file of version 1, or one that was reformatted.
    fn read_whole(&self, bytes: &[u8], migrate: Migration) -> Result<Contents, String> {
        let (version, records) = match self.format.parse(bytes)? {
            (1, fields) => (1, migrate(fields)?.into_iter().map(Packed::of).collect()),
            (version, _) => {
                let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
                let fields: Option<HashMap<String, &RawValue>> = serde_json::from_slice(json).ok();
                let list: Vec<&RawValue> = fields
                    .and_then(|fields| serde_json::from_str(fields.get(self.list)?.get()).ok())
                    .ok_or_else(|| format!("it is damaged: `{}` is not an array", self.list))?;
                let records = list.iter().enumerate().map(|(index, record)| {
                    Hidden::from_line(&compact(record.get()))
                        .map(Packed::of)
                        .ok_or_else(|| self.damaged_at(index))
                });
                (version, records.collect::<Result<_, _>>()?)
            }
        };
        Ok(Contents { version, records, is_tidy: false })
    }

    fn opening(&self, version: u64) -> String {
        let (name, list) = (self.format.name, self.list);
        format!("{{\"format\":\"{name}\",\"version\":{version},\"{list}\":[\n")
    }

    /// Replaces all that the file holds, and gives its new length.
    fn rewrite(&self, file: &mut impl Storage, records: &[Packed]) -> io::Result<u64> {
        let contents = |out: &mut dyn Write| {
            out.write_all(self.opening(self.format.version).as_bytes())?;
            write_lines(out, records, 0)
        };
        // Results are often private.
        file.make_private()?;
        let old = file.seek(SeekFrom::End(0))?;
        if old == 0 {
            return write_at(file, 0, contents).inspect_err(|_| drop(file.truncate(0)));
        }
        let mut new = ByteCount(0);
        contents(&mut new)?;
        // A gap reads as zeros, so the old contents end where they did.
        let copied = write_at(file, old.max(new.0), |out| {
            out.write_all(&[COPY_START])?;
            contents(out)?;
            out.write_all(&[COPY_END])
        });
        copied.and_then(|_| file.sync()).inspect_err(|_| drop(file.truncate(old)))?;
        // From here on the copy counts, so a failure leaves it in place.
        write_at(file, 0, contents)?;
        file.sync()?;
        file.truncate(new.0).map(|()| new.0)
    }
}

impl Log {
    /// Locks the file, which is made if it is missing, and reads it.
    pub fn open(path: &Path, layout: &'static Layout, migrate: Migration) -> Result<Self, Cause> {
        let refusal = |reason| Cause::File { path: path.to_owned(), reason };
        let (file, kept) = (open_locked(path).map_err(refusal)?, Kept::beside(path));
        kept.tidy();
        let _downloads = kept.open();
        Self::load(file, path, layout, migrate)
    }

    /// Reads the file without its lock. Such a log cannot be written.
    pub fn peek(path: &Path, layout: &'static Layout, migrate: Migration) -> Result<Self, Cause> {
        let read = layout
            .read(path, migrate)
            .map_err(|reason| Cause::File { path: path.to_owned(), reason })?;
        let (version, records) =
            read.map_or((layout.format.version, Vec::new()), |it| (it.version, it.records));
        let (path, file, written, memory) = (path.to_owned(), None, None, None);
        Ok(Self { path, layout, version, records, file, written, memory })
    }

    pub fn in_memory(memory: &InMemory, layout: &'static Layout) -> Self {
        let records = lock(&memory.0).clone();
        Self {
            path: "the journal".into(),
            layout,
            version: layout.format.version,
            file: None,
            written: Some(OnDisk { count: records.len(), length: 0 }),
            records,
            memory: Some(memory.clone()),
        }
    }

    /// Takes the lock, unless it is held already.
    pub fn lock(&mut self) -> Result<(), Cause> {
        if self.file.is_none() {
            let file = open_locked(&self.path).map_err(|reason| self.refusal(reason))?;
            // Someone else may have written it meanwhile.
            self.written.take_if(|ours| !file.metadata().is_ok_and(|it| it.len() == ours.length));
            self.file = Some(file);
        }
        Ok(())
    }
}

impl<F: Storage> Log<F> {
    fn load(
        file: F,
        path: &Path,
        layout: &'static Layout,
        migrate: Migration,
    ) -> Result<Self, Cause> {
        let mut log = Self {
            path: path.to_owned(),
            layout,
            version: layout.format.version,
            records: Vec::new(),
            file: Some(file),
            written: None,
            memory: None,
        };
        let file = locked(&mut log.file);
        let read = layout
            .read_from(file, path, migrate)
            .and_then(|it| Ok((it, file.seek(SeekFrom::End(0))?)));
        if let (Some(contents), length) = read.map_err(|error| log.refusal(error.to_string()))? {
            log.written =
                contents.is_tidy.then_some(OnDisk { count: contents.records.len(), length });
            (log.version, log.records) = (contents.version, contents.records);
        }
        Ok(log)
    }

    pub fn unlock(&mut self) {
        if let Some(mut file) = self.file.take() {
            Kept::beside(&self.path).tidy();
            file.release();
        }
    }

    /// The version that the file had when it was opened. The next write gives it the latest, so
    /// the records of an earlier one must be [replaced](Self::replace) before that.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn records(&self) -> &[Packed] {
        &self.records
    }

    /// Changes records, until the next write only in memory. `edit` says whether it changed one.
    pub fn edit(&mut self, mut edit: impl FnMut(&mut Hidden) -> bool) {
        for packed in &mut self.records {
            let mut record = packed.unpack();
            if edit(&mut record) {
                (*packed, self.written) = (Packed::of(record), None);
            }
        }
    }

    /// Replaces all records by what `change` makes of them, until the next write only in memory.
    pub fn replace(&mut self, change: impl FnOnce(Vec<Hidden>) -> Vec<Hidden>) {
        let old = std::mem::take(&mut self.records).into_iter().map(|it| it.unpack());
        self.records = change(old.collect()).into_iter().map(Packed::of).collect();
        self.written = None;
    }

    /// Drops records, until the next write only in memory.
    pub fn retain(&mut self, mut keep: impl FnMut(&Hidden) -> bool) {
        self.records.retain(|it| keep(&it.unpack()));
        self.written = None;
    }

    /// Adds a record. If it cannot be written, the next write tries again.
    pub fn append(&mut self, record: Hidden, durable: bool) -> Result<(), Cause> {
        let record = Packed::of(record);
        let mut downloads = record.result().into_iter().flat_map(|it| it.files());
        let kept = downloads.try_for_each(|it| Kept::beside(&self.path).add(it));
        // The call has ended even if its file is lost, which a resumed run notices.
        self.records.push(record);
        self.write(durable).and(kept).map_err(|error| self.refusal(error.to_string()))
    }

    /// Makes the file hold exactly the records.
    pub fn save(&mut self) -> Result<(), Cause> {
        self.write(false).map_err(|error| self.refusal(error.to_string()))
    }

    pub fn refusal(&self, reason: String) -> Cause {
        Cause::File { path: self.path.clone(), reason }
    }

    pub fn damaged_at(&self, index: usize) -> Cause {
        self.refusal(self.layout.damaged_at(index))
    }

    fn write(&mut self, durable: bool) -> io::Result<()> {
        if let Some(memory) = &self.memory {
            let (mut kept, count) = (lock(&memory.0), self.records.len());
            let unchanged =
                self.written.replace(OnDisk { count, length: 0 }).map_or(0, |it| it.count);
            kept.truncate(unchanged);
            kept.extend_from_slice(&self.records[unchanged..]);
            return Ok(());
        }
        let (file, records) = (locked(&mut self.file), &self.records);
        let length = match self.written.take() {
            None => {
                let length = self.layout.rewrite(file, records)?;
                let results = records.iter().filter_map(Packed::result);
                Kept::beside(&self.path).retain(results.map(|it| it.as_str()));
                length
            }
            Some(OnDisk { count, length }) if count == records.len() => length,
            Some(before) => {
                let start = before.length - CLOSING.len() as u64;
                write_at(file, start, |out| write_lines(out, records, before.count)).inspect_err(
                    |_| {
                        // This needs no room, whereas a rewrite needs as much again as the file has.
                        let closed = (file.truncate(before.length))
                            .and_then(|()| write_at(file, start, |out| out.write_all(CLOSING)));
                        self.written = closed.ok().map(|_| before);
                    },
                )?
            }
        };
        if durable {
            file.sync()?;
        }
        self.written = Some(OnDisk { count: records.len(), length });
        Ok(())
    }
}

impl<F: Storage> Drop for Log<F> {
    fn drop(&mut self) {
        self.unlock();
    }
}

/// Writes the records from `first` on, and the closing line.
fn write_lines(out: &mut dyn Write, records: &[Packed], first: usize) -> io::Result<()> {
    for (index, record) in records.iter().enumerate().skip(first) {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        record.unpack().write_line(out)?;
        out.write_all(b"\n")?;
    }
    out.write_all(CLOSING)
}

/// Gives the offset at which the writing ended.
fn write_at(
    file: &mut impl Storage,
    offset: u64,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<u64> {
    file.seek(SeekFrom::Start(offset))?;
    let mut out = BufWriter::new(file);
    let written = write(&mut out).and_then(|()| out.flush());
    // Dropping the writer would try its buffer again.
    let (file, _) = out.into_parts();
    written.and_then(|()| file.stream_position())
}

struct ByteCount(u64);

impl Write for ByteCount {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn locked<F>(file: &mut Option<F>) -> &mut F {
    file.as_mut().expect("a log is used only while it is locked")
}

fn open_locked(path: &Path) -> Result<File, String> {
    saved::check_regular(path)?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file =
        options.read(true).write(true).create(true).open(path).map_err(|it| it.to_string())?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err("another run is using it, or it is both state file and recording; wait, or name another file".to_owned())
        }
        Err(TryLockError::Error(error)) => Err(format!("it cannot be locked: {error}")),
    }
}

/// The bytes that count: the last whole copy, or else what precedes any copy.
fn settled(file: &mut (impl Read + Seek)) -> io::Result<Range<u64>> {
    let mut bytes = section(file, &(0..u64::MAX))?;
    let (mut offset, mut first_start, mut last_start, mut copy) = (0, None, None, None);
    loop {
        let chunk = bytes.fill_buf()?;
        if chunk.is_empty() {
            return Ok(copy.unwrap_or(0..first_start.unwrap_or(offset)));
        }
        if chunk.contains(&COPY_START) || chunk.contains(&COPY_END) {
            for (at, &byte) in (offset..).zip(chunk) {
                match byte {
                    COPY_START => (first_start, last_start) = (first_start.or(Some(at)), Some(at)),
                    COPY_END => copy = Some(last_start.map_or(0, |start| start + 1)..at),
                    _ => {}
                }
            }
        }
        let length = chunk.len();
        bytes.consume(length);
        offset += length as u64;
    }
}

fn section<'f, F: Read + Seek>(
    file: &'f mut F,
    range: &Range<u64>,
) -> io::Result<BufReader<io::Take<&'f mut F>>> {
    file.seek(SeekFrom::Start(range.start))?;
    Ok(BufReader::new(file.take(range.end - range.start)))
}

/// Sound JSON without the space between its tokens. Its numbers keep their digits.
fn compact(json: &str) -> String {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let is_kept = |c: &char| {
        is_in_string ^= *c == '"' && !is_escaped;
        is_escaped = *c == '\\' && !is_escaped;
        is_in_string || !c.is_ascii_whitespace()
    };
    json.chars().filter(is_kept).collect()
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    static LAYOUT: Layout =
        Layout { format: Format { name: "log", version: 3 }, list: "all", adopt: None };

    /// A file that can be written `budget` more bytes, and can grow to `capacity`.
    struct Disk {
        file: Cursor<Vec<u8>>,
        capacity: usize,
        budget: usize,
        /// Whether nothing can be changed once the budget is spent, as after a kill.
        dies: bool,
    }

    impl Read for Disk {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.file.read(buffer)
        }
    }

    impl Seek for Disk {
        fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
            self.file.seek(to)
        }
    }

    impl Write for Disk {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let room = self.capacity.saturating_sub(self.file.position() as usize).min(self.budget);
            if room == 0 {
                return Err(io::ErrorKind::StorageFull.into());
            }
            self.budget -= room.min(bytes.len());
            self.file.write(&bytes[..room.min(bytes.len())])
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    impl Storage for Disk {
        fn truncate(&mut self, length: u64) -> io::Result<()> {
            if self.dies && self.budget == 0 {
                return Err(io::ErrorKind::StorageFull.into());
            }
            self.file.get_mut().truncate(length as usize);
            Ok(())
        }

        fn sync(&mut self) -> io::Result<()> {
            Ok(())
        }

        fn make_private(&mut self) -> io::Result<()> {
            Ok(())
        }

        fn release(&mut self) {}
    }

    fn open(bytes: &[u8]) -> Result<Log<Disk>, String> {
        let file = Cursor::new(bytes.to_vec());
        let disk = Disk { file, capacity: usize::MAX, budget: usize::MAX, dies: false };
        Log::load(disk, Path::new("log"), &LAYOUT, |_| unreachable!())
            .map_err(|cause| format!("{cause}: {}", bytes.escape_ascii()))
    }

    fn record(text: &str) -> Hidden {
        Hidden::from_line(&format!(r#"{{"n":"{text}"}}"#)).unwrap()
    }

    fn texts(log: &Log<Disk>) -> Vec<String> {
        let text = |record: &Packed| record.unpack().text("n").unwrap();
        log.records().iter().map(text).collect()
    }

    fn disk(log: &mut Log<Disk>) -> &mut Disk {
        locked(&mut log.file)
    }

    fn bytes(log: &mut Log<Disk>) -> Vec<u8> {
        disk(log).file.get_ref().clone()
    }

    fn file(version: u64, rest: &str) -> Vec<u8> {
        (LAYOUT.opening(version) + rest).into_bytes()
    }

    type Change = fn(&mut Log<Disk>) -> Result<(), Cause>;

    /// An append, a rewrite that is longer, and one that is shorter.
    const CHANGES: [Change; 3] = [
        |log| log.append(record("é"), true),
        |log| {
            log.replace(|old| [record("a longer one")].into_iter().chain(old).collect());
            log.save()
        },
        |log| {
            log.replace(|_| Vec::new());
            log.save()
        },
    ];

    /// Makes a change, after which the file holds what it did, or the first of the log's records.
    /// Says whether the change was written.
    fn check(log: &mut Log<Disk>, change: Change) -> bool {
        let before = texts(&open(&bytes(log)).unwrap());
        let is_written = change(log).is_ok();
        let (after, wanted) = (texts(&open(&bytes(log)).unwrap()), texts(log));
        let has_grown = wanted.starts_with(&after) && after.starts_with(&before);
        assert!(
            after == wanted || !is_written && (has_grown || after == before),
            "{before:?}, {after:?}, {wanted:?}"
        );
        is_written
    }

    fn assert_recovers(mut log: Log<Disk>) {
        (disk(&mut log).capacity, disk(&mut log).budget) = (usize::MAX, usize::MAX);
        for mut log in [open(&bytes(&mut log)).unwrap(), log] {
            assert!(check(&mut log, CHANGES[0]));
            assert!(open(&bytes(&mut log)).unwrap().written.is_some());
        }
    }

    fn starts() -> [Vec<u8>; 3] {
        [Vec::new(), file(3, "]}\n"), file(3, "{\"n\":\"one\"}\n]}\n")]
    }

    #[test]
    fn a_disk_that_is_full_at_any_byte_leaves_whole_json() {
        for start in starts() {
            for capacity in start.len()..260 {
                for order in 0..27 {
                    let mut log = open(&start).unwrap();
                    disk(&mut log).capacity = capacity;
                    for change in [order % 3, order / 3 % 3, order / 9] {
                        check(&mut log, CHANGES[change]);
                        let bytes = bytes(&mut log);
                        assert!(bytes.is_empty() || saved::parse(&bytes).is_ok());
                    }
                    assert_recovers(log);
                }
            }
        }
    }

    #[test]
    fn writes_that_end_at_any_byte_again_and_again_leave_the_old_records_or_the_new() {
        for (start, dies) in starts().iter().flat_map(|it| [(it, false), (it, true)]) {
            for (first, second) in (0..9).map(|it| (CHANGES[it % 3], CHANGES[it / 3])) {
                for budget in 0..190 {
                    let mut log = open(start).unwrap();
                    let mut is_written = true;
                    for (change, budget) in
                        [(first, budget), (second, budget * 7 % 190), (first, 190 - budget)]
                    {
                        if dies && !is_written {
                            log = open(&bytes(&mut log)).unwrap();
                        }
                        (disk(&mut log).budget, disk(&mut log).dies) = (budget, dies);
                        is_written = check(&mut log, change);
                    }
                    assert_recovers(log);
                }
            }
        }
    }

    #[test]
    fn an_append_that_failed_is_made_up_for_without_room_for_a_copy() {
        let mut log = open(&starts()[2]).unwrap();
        disk(&mut log).capacity = starts()[2].len() + 2;
        assert!(log.append(record("two"), false).is_err());
        disk(&mut log).capacity += 30;
        log.append(record("three"), false).unwrap();
        assert_eq!(texts(&open(&bytes(&mut log)).unwrap()), ["one", "two", "three"]);
    }

    #[test]
    fn an_earlier_version_opens_in_any_state_and_is_rewritten_as_the_latest() {
        let whole = file(2, "{\"n\":\"one\"}\n]}\n");
        for old in [
            whole.clone(),
            file(2, "{\"n\":\"one\"}\n,{\"n\":\"tw"),
            [&*whole, b"\0\0{\"form"].concat(),
            [b"{\"half written\0", &*whole, b"\x01"].concat(),
        ] {
            let mut log = open(&old).unwrap();
            assert_eq!((log.version(), texts(&log)), (2, vec!["one".to_owned()]));
            log.save().unwrap();
            assert_eq!(bytes(&mut log), starts()[2]);
        }
        assert_eq!(open(b"").unwrap().version(), 3);
        assert!(open(&file(4, "]}\n")).err().unwrap().contains("it has version 4"));
    }

    #[test]
    fn a_reformatted_file_loses_no_record() {
        for rest in [
            "{\"n\":\"a \\\" b\"}\n,{\"n\":\"\\\\\"}]}",
            "{\n \"n\": \"a \\\" b\"\n},\n{ \"n\": \"\\\\\" }\n]}\n",
        ] {
            assert_eq!(texts(&open(&file(3, rest)).unwrap()), ["a \" b", "\\"]);
        }
    }

    #[test]
    fn only_the_last_record_may_be_torn() {
        let damaged = file(3, "{\"n\":1}\n,{\"n\":\n,{\"n\":3}\n]}\n");
        assert!(open(&damaged).err().unwrap().contains("it is damaged at `/all/1`"));
    }

    #[test]
    fn a_file_is_read_while_it_is_locked() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        assert!(LAYOUT.read(&path, |_| unreachable!()).unwrap().is_none());
        let mut log = Log::open(&path, &LAYOUT, |_| unreachable!()).unwrap();
        log.append(record("one"), false).unwrap();
        let contents = LAYOUT.read(&path, |_| unreachable!()).unwrap().unwrap();
        assert_eq!((contents.version, contents.records.len()), (3, 1));
    }
}
