//! Where a file is saved, whole or not at all, and the names that a server may suggest for it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use agentbind_core::atomic::{self, Draft};

use super::stored::Disk;

/// The name of a file for which none is suggested.
const NAMELESS: &str = "download";

/// In bytes. It leaves room for a number within what file systems allow.
const LONGEST_NAME: usize = 200;

/// How many files of one name a folder may hold.
const MOST_NAMESAKES: usize = 100_000;

#[derive(Clone)]
pub(crate) enum Target {
    /// This path, in place of any file there.
    Path(PathBuf),
    /// This folder, under a name that is free.
    Folder(PathBuf),
    /// This folder of ours, which is for its owner alone.
    Private(PathBuf),
}

impl Target {
    /// A new file that can take its place there in one step. A device or a pipe has none.
    pub fn draft(&self) -> io::Result<Option<(Draft, fs::File)>> {
        let draft = || match self {
            Self::Path(path) => match fs::metadata(path) {
                Ok(it) if it.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
                Ok(it) if !it.is_file() => Ok(None),
                old => Draft::new(&self.folder(), old.ok().map(|it| it.permissions())).map(Some),
            },
            Self::Folder(folder) => {
                fs::create_dir_all(folder).and_then(|()| Draft::new(folder, None)).map(Some)
            }
            Self::Private(folder) => {
                let mut builder = fs::DirBuilder::new();
                #[cfg(unix)]
                std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
                builder
                    .recursive(true)
                    .create(folder)
                    .and_then(|()| Draft::private(folder))
                    .map(Some)
            }
        };
        draft().map_err(|error| self.failure(&error))
    }

    fn folder(&self) -> PathBuf {
        match self {
            Self::Path(path) => atomic::resolved(path).with_file_name(""),
            Self::Folder(folder) | Self::Private(folder) => folder.clone(),
        }
    }

    pub fn failure(&self, error: &io::Error) -> io::Error {
        let (Self::Path(path) | Self::Folder(path) | Self::Private(path)) = self;
        io::Error::new(error.kind(), format!("cannot write to `{}`: {error}", path.display()))
    }

    /// Saves what is in memory or on the disk, and gives its path. `name` counts in a folder.
    pub(super) fn save(
        &self,
        content: Result<&[u8], &Disk>,
        name: Option<&str>,
    ) -> io::Result<PathBuf> {
        let failure = |error| self.failure(&error);
        let copy = |out: &mut fs::File| match content {
            Ok(bytes) => out.write_all(bytes).map_err(failure),
            Err(disk) => disk.chunks().try_for_each(|it| out.write_all(&it?).map_err(failure)),
        };
        let mut draft = content.err().and_then(|disk| disk.take_draft(&self.folder()));
        if draft.is_none()
            && let Some((new, mut file)) = self.draft()?
        {
            copy(&mut file)?;
            file.sync_all().map_err(failure)?;
            draft = Some(new);
        }
        let name = name.and_then(safe_name).unwrap_or(NAMELESS.to_owned());
        let path = match self {
            Self::Path(path) => path.clone(),
            Self::Folder(folder) | Self::Private(folder) => folder.join(&name),
        };
        match (self, draft) {
            (_, None) => copy(&mut fs::File::create(&path).map_err(failure)?)?,
            (Self::Folder(folder), Some(draft)) => {
                return add(draft, folder, &name).map_err(failure);
            }
            (Self::Path(_), Some(draft)) => {
                draft.replace(&atomic::resolved(&path)).map_err(failure)?
            }
            (Self::Private(_), Some(draft)) => draft.replace(&path).map_err(failure)?,
        }
        Ok(path)
    }
}

/// Gives a draft this name, or with a number the first that is free.
fn add(mut draft: Draft, folder: &Path, name: &str) -> io::Result<PathBuf> {
    let (stem, extensions) = name.split_at(name.find('.').unwrap_or(name.len()));
    for count in 1..=MOST_NAMESAKES {
        let numbered = || format!("{stem}-{count}{extensions}");
        let path = folder.join(if count == 1 { name.to_owned() } else { numbered() });
        match draft.add(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            added => return added.map(|()| path),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// What is left of a name once it can only be that of a plain, visible file, on any system.
pub(crate) fn safe_name(suggested: &str) -> Option<String> {
    let is_unsafe = |it: char| {
        let is_unseen = matches!(it, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
        it.is_control() || is_unseen || "<>:\"|?*".contains(it)
    };
    let is_trimmed = |it: char| it == '.' || it.is_whitespace();
    let name = suggested.rsplit(['/', '\\']).next()?.replace(is_unsafe, "_");
    // A command would take a name that starts with `-` for a flag.
    let name =
        name.trim_start_matches(|it| is_trimmed(it) || it == '-').trim_end_matches(is_trimmed);
    let dot = name.rfind('.').filter(|it| name.len() - it <= 16).unwrap_or(name.len());
    let (stem, extension) = name.split_at(dot);
    let end = (0..=LONGEST_NAME - extension.len()).rfind(|&it| stem.is_char_boundary(it))?;
    let name = [stem[..end].trim_end_matches(is_trimmed), extension].concat();
    let first = name.split('.').next()?.trim_end().to_ascii_uppercase();
    let port = first.strip_prefix("COM").or(first.strip_prefix("LPT"));
    let is_device = ["AUX", "CON", "CONIN$", "CONOUT$", "NUL", "PRN"].contains(&&*first)
        || port.is_some_and(|it| it.chars().count() == 1 && it.chars().all(char::is_numeric));
    (!name.is_empty()).then(|| if is_device { format!("_{name}") } else { name })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggested_name_becomes_that_of_a_plain_file() {
        for (suggested, name) in [
            ("report 2.tar.gz", Some("report 2.tar.gz")),
            ("../../notes.txt", Some("notes.txt")),
            ("C:\\pens\\a.txt", Some("a.txt")),
            ("C:a.txt:b", Some("C_a.txt_b")),
            (" .profile", Some("profile")),
            ("--force. ", Some("force")),
            ("nul.txt", Some("_nul.txt")),
            ("Com1 .a.b", Some("_Com1 .a.b")),
            ("comet", Some("comet")),
            ("a\n\u{202e}gnp.exe", Some("a__gnp.exe")),
            ("..", None),
            ("pens/", None),
        ] {
            assert_eq!(safe_name(suggested).as_deref(), name, "{suggested}");
        }
        assert_eq!(safe_name(&("é".repeat(300) + ".7z")), Some("é".repeat(98) + ".7z"));
    }
}
