//! A JSON file that grows by one record at a time, and survives a kill at any moment.
//!
//! It has a line that names its format, a line for each record and a closing line. A record is
//! written over the closing line together with a new one, so it costs its own size.
//!
//! No second file is ever made. To change earlier records, the new contents are first put after
//! the old, between [`COPY_START`] and [`COPY_END`]. A reader prefers a whole copy to what precedes it.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::cause::Cause;
use crate::saved::{self, Format};
use crate::secret::Hidden;

const CLOSING: &str = "]}\n";
// JSON holds neither of these bytes.
const COPY_START: u8 = 0;
const COPY_END: u8 = 1;

/// A kind of log: its format, and the key of its records.
pub(super) struct Layout {
    pub format: Format,
    pub list: &'static str,
}

/// Turns the fields of a file of version 1 into records.
pub(super) type Migration = fn(Map<String, Value>) -> Result<Vec<Hidden>, String>;

pub(super) struct Log {
    path: PathBuf,
    layout: &'static Layout,
    records: Vec<Hidden>,
    /// The file, while it is locked.
    file: Option<File>,
    /// The length of the file, if it holds exactly the records.
    length: Option<u64>,
}

impl Layout {
    /// The records in a file's bytes.
    pub fn read(&self, bytes: &[u8], migrate: Migration) -> Result<Vec<Hidden>, String> {
        let bytes = settled(bytes);
        let records =
            match (self.format.parse(bytes), bytes.strip_prefix(self.opening().as_bytes())) {
                (Ok((1, fields)), _) => return migrate(fields),
                (Ok((_, mut fields)), _) => match fields.remove(self.list) {
                    Some(Value::Array(records)) => records,
                    _ => return Err(format!("it is damaged: `{}` is not an array", self.list)),
                },
                (Err(_), Some(lines)) => self.whole_lines(lines)?,
                (Err(reason), None) => return Err(reason),
            };
        let read =
            |(index, record)| Hidden::from_json(record).ok_or_else(|| self.damaged_at(index));
        records.into_iter().enumerate().map(read).collect()
    }

    pub fn damaged_at(&self, index: usize) -> String {
        format!("it is damaged at `/{}/{index}`", self.list)
    }

    /// The records of a file whose last write was cut short.
    fn whole_lines(&self, lines: &[u8]) -> Result<Vec<Value>, String> {
        let mut lines = lines.trim_ascii_end().split(|&byte| byte == b'\n').peekable();
        let mut records = Vec::new();
        while let Some(line) = lines.next() {
            // A record's first byte and the rest of the closing line make `{}`.
            match saved::parse(line.strip_prefix(b",").unwrap_or(line))
                .ok()
                .filter(|it| !it.is_empty())
            {
                Some(record) => records.push(record.into()),
                None if lines.peek().is_none() || line == CLOSING.trim_end().as_bytes() => {}
                None => return Err(self.damaged_at(records.len())),
            }
        }
        Ok(records)
    }

    fn opening(&self) -> String {
        let Self { format: Format { name, version }, list } = self;
        format!("{{\"format\":\"{name}\",\"version\":{version},\"{list}\":[\n")
    }
}

impl Log {
    /// Locks the file, which is made if it is missing, and reads it.
    pub fn open(path: &Path, layout: &'static Layout, migrate: Migration) -> Result<Self, Cause> {
        let mut log =
            Self { path: path.to_owned(), layout, records: Vec::new(), file: None, length: None };
        let mut bytes = Vec::new();
        log.lock()?;
        log.with_file(|file| file.read_to_end(&mut bytes))?;
        if !bytes.is_empty() {
            log.records = layout.read(&bytes, migrate).map_err(|reason| log.refusal(reason))?;
            log.length = (log.contents().as_bytes() == bytes).then_some(bytes.len() as u64);
        }
        Ok(log)
    }

    /// Takes the lock, unless it is held already.
    pub fn lock(&mut self) -> Result<(), Cause> {
        if self.file.is_none() {
            let file = open_locked(&self.path).map_err(|reason| self.refusal(reason))?;
            // Someone else may have written it meanwhile.
            self.length.take_if(|length| !file.metadata().is_ok_and(|it| it.len() == *length));
            self.file = Some(file);
        }
        Ok(())
    }

    pub fn unlock(&mut self) {
        // Closing is not enough while a child process that is being started shares the file.
        if let Some(file) = self.file.take() {
            let _ = file.unlock();
        }
    }

    pub fn records(&self) -> &[Hidden] {
        &self.records
    }

    /// Changes records, until the next write only in memory. `edit` says whether it changed one.
    pub fn edit(&mut self, edit: impl FnMut(&mut Hidden) -> bool) {
        if self.records.iter_mut().map(edit).fold(false, |any, this| any | this) {
            self.length = None;
        }
    }

    /// Drops records, until the next write only in memory.
    pub fn retain(&mut self, keep: impl FnMut(&Hidden) -> bool) {
        self.records.retain(keep);
        self.length = None;
    }

    pub fn append(&mut self, record: Hidden, durable: bool) -> Result<(), Cause> {
        let saved = self.save();
        let text = line(self.records.len(), &record) + CLOSING;
        self.records.push(record);
        saved?;
        let start = self.length.take().expect("it was just saved") - CLOSING.len() as u64;
        self.with_file(|file| {
            write_at(file, start, text.as_bytes())?;
            if durable { file.sync_data() } else { Ok(()) }
        })?;
        self.length = Some(start + text.len() as u64);
        Ok(())
    }

    /// Makes the file hold exactly the records.
    pub fn save(&mut self) -> Result<(), Cause> {
        if self.length.is_none() {
            let contents = self.contents();
            self.with_file(|file| replace(file, contents.as_bytes()))?;
            self.length = Some(contents.len() as u64);
        }
        Ok(())
    }

    pub fn refusal(&self, reason: String) -> Cause {
        Cause::File { path: self.path.clone(), reason }
    }

    pub fn damaged_at(&self, index: usize) -> Cause {
        self.refusal(self.layout.damaged_at(index))
    }

    fn contents(&self) -> String {
        let lines = self.records.iter().enumerate().map(|(index, record)| line(index, record));
        self.layout.opening() + &lines.collect::<String>() + CLOSING
    }

    fn with_file<T>(&mut self, work: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T, Cause> {
        let file = self.file.as_mut().expect("a log is used only while it is locked");
        work(file).map_err(|error| self.refusal(error.to_string()))
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.unlock();
    }
}

fn line(index: usize, record: &Hidden) -> String {
    format!("{}{}\n", if index == 0 { "" } else { "," }, record.to_line())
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

fn replace(file: &mut File, contents: &[u8]) -> io::Result<()> {
    // Results are often private.
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    let (old, new) = (file.metadata()?.len(), contents.len() as u64);
    if old > 0 {
        // A gap reads as zeros, so the old contents end where they did.
        write_at(file, old.max(new), &[&[COPY_START], contents, &[COPY_END]].concat())?;
        file.sync_data()?;
    }
    write_at(file, 0, contents)?;
    if old > 0 {
        file.sync_data()?;
    }
    file.set_len(new)
}

fn write_at(file: &mut File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

/// The contents that count: the last whole copy, or else what precedes any copy.
fn settled(bytes: &[u8]) -> &[u8] {
    let part = match bytes.iter().rposition(|&byte| byte == COPY_END) {
        Some(end) => bytes[..end].rsplit(|&byte| byte == COPY_START).next(),
        None => bytes.split(|&byte| byte == COPY_START).next(),
    };
    part.unwrap_or(bytes)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    static LAYOUT: Layout = Layout { format: Format { name: "log", version: 2 }, list: "all" };

    fn contents(numbers: &[u64]) -> Vec<u8> {
        let lines =
            numbers.iter().enumerate().map(|(at, n)| line(at, &Hidden::new(json!({ "n": n }))));
        (LAYOUT.opening() + &lines.collect::<String>() + CLOSING).into_bytes()
    }

    fn numbers(bytes: &[u8]) -> Vec<u64> {
        let records = LAYOUT.read(bytes, |_| unreachable!()).unwrap();
        records.iter().map(|record| record.value["n"].as_u64().unwrap()).collect()
    }

    /// Makes the writes a byte at a time. At each moment the file is read as `old` or as `new`.
    fn assert_never_between(
        mut file: Vec<u8>,
        writes: &[(usize, Vec<u8>)],
        old: &[u64],
        new: &[u64],
    ) {
        for (offset, bytes) in writes {
            for (index, byte) in bytes.iter().enumerate() {
                file.resize(file.len().max(offset + index + 1), 0);
                file[offset + index] = *byte;
                assert!([old, new].contains(&&*numbers(&file)), "{}", file.escape_ascii());
            }
        }
        assert_eq!(numbers(&file), new);
    }

    #[test]
    fn a_kill_in_an_append_loses_at_most_that_record() {
        for (old, new) in [(&[][..], &[10][..]), (&[10, 20], &[10, 20, 30])] {
            let start = contents(old).len() - CLOSING.len();
            assert_never_between(
                contents(old),
                &[(start, contents(new)[start..].to_vec())],
                old,
                new,
            );
        }
    }

    #[test]
    fn a_kill_in_a_rewrite_leaves_the_old_records_or_the_new() {
        for (old, new) in [(&[1, 2][..], &[1000, 2000][..]), (&[1000, 2000], &[1])] {
            let copy = [&[COPY_START], &*contents(new), &[COPY_END]].concat();
            let writes = [(contents(old).len().max(contents(new).len()), copy), (0, contents(new))];
            assert_never_between(contents(old), &writes, old, new);
        }
    }

    #[test]
    fn only_the_last_record_may_be_torn() {
        let damaged = String::from_utf8(contents(&[1, 2, 3])).unwrap().replace(":2}", ":");
        let read = LAYOUT.read(damaged.as_bytes(), |_| unreachable!());
        assert_eq!(read.unwrap_err(), "it is damaged at `/all/1`");
    }
}
