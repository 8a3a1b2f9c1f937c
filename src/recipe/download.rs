//! A run whose result is a file, with a destination for it.

use std::io;
use std::path::PathBuf;

use super::run::Run;
use crate::cause::Cause;
use crate::driver::Destination;
use crate::error::Error;
use crate::exact::File;
use crate::file::stored::in_background;
use crate::file::target::Target;
use crate::transport::Boxed;

/// A download that is on the disk, whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saved {
    /// Where it is.
    pub path: PathBuf,
    /// How many bytes it has.
    pub size: u64,
    /// The name that the server suggested, without anything that a file's name must not have.
    pub name: Option<String>,
    /// Its media type.
    pub media_type: Option<String>,
}

impl<'a, Step> Run<'a, File, Step> {
    /// Streams the file to `path`, whatever its size. A file that is there is replaced once the
    /// download is complete, and is left as it was if the run fails or is dropped.
    ///
    /// # Errors
    ///
    /// Those of the run, and [`Cause::Transfer`] if the file cannot be written.
    pub fn save_to(self, path: impl Into<PathBuf>) -> Boxed<'a, Result<Saved, Error>> {
        always(self.optional().save_to(path))
    }

    /// Streams the file into `folder`, which is made if it is missing, under the name that the
    /// server suggests. It replaces nothing: if the name is taken, a number is added.
    ///
    /// # Errors
    ///
    /// As for [`save_to`](Self::save_to).
    pub fn save_in(self, folder: impl Into<PathBuf>) -> Boxed<'a, Result<Saved, Error>> {
        always(self.optional().save_in(folder))
    }

    /// Streams the file to `writer`, flushes that, and gives the number of bytes. The call is not
    /// retried once the writer has been given any.
    ///
    /// # Errors
    ///
    /// Those of the run, and [`Cause::Transfer`] if the writer fails. It may then hold a part of the file.
    #[cfg(feature = "rest")]
    pub fn write_to(
        self,
        writer: impl tokio::io::AsyncWrite + Send + 'a,
    ) -> Boxed<'a, Result<u64, Error>> {
        always(self.optional().write_to(writer))
    }

    fn optional(self) -> Run<'a, Option<File>, Step> {
        self.map(Some)
    }
}

fn always<'a, T: 'a>(run: Boxed<'a, Result<Option<T>, Error>>) -> Boxed<'a, Result<T, Error>> {
    Box::pin(async { Ok(run.await?.expect("the run gives a file")) })
}

/// The same for an operation that may answer with no file. Nothing is written then.
impl<'a, Step> Run<'a, Option<File>, Step> {
    /// Streams the file to `path`, in place of any that is there.
    ///
    /// # Errors
    ///
    /// Those of the run, and [`Cause::Transfer`] if the file cannot be written.
    pub fn save_to(self, path: impl Into<PathBuf>) -> Boxed<'a, Result<Option<Saved>, Error>> {
        self.save(Target::Path(path.into()))
    }

    /// Streams the file into `folder`, under the name that the server suggests.
    ///
    /// # Errors
    ///
    /// Those of the run, and [`Cause::Transfer`] if the file cannot be written.
    pub fn save_in(self, folder: impl Into<PathBuf>) -> Boxed<'a, Result<Option<Saved>, Error>> {
        self.save(Target::Folder(folder.into()))
    }

    fn save(self, target: Target) -> Boxed<'a, Result<Option<Saved>, Error>> {
        let (failure, run) = self.with_destination(Destination::Target(target.clone()));
        Box::pin(async move {
            let failure = |error: io::Error| failure(Cause::transfer(error));
            // The call may be a write, whose file would be lost.
            target.draft().map_err(failure)?;
            let Some(file) = run.await? else { return Ok(None) };
            let save = move || {
                let [name, media_type] =
                    [file.name(), file.media_type()].map(|it| it.map(Into::into));
                let size = file.size().unwrap_or_default();
                Ok(Some(Saved { path: file.save(&target)?, size, name, media_type }))
            };
            in_background(save).await.map_err(failure)
        })
    }

    /// Streams the file to `writer`, flushes that, and gives the number of bytes.
    ///
    /// # Errors
    ///
    /// Those of the run, and [`Cause::Transfer`] if the writer fails. It may then hold a part of the file.
    #[cfg(feature = "rest")]
    pub fn write_to(
        self,
        writer: impl tokio::io::AsyncWrite + Send + 'a,
    ) -> Boxed<'a, Result<Option<u64>, Error>> {
        let sink = writer::sink(writer);
        let (failure, run) = self.with_destination(Destination::Writer(sink.clone()));
        Box::pin(async move {
            let Some(file) = run.await? else { return Ok(None) };
            let finished = writer::finish(&*sink, &file).await;
            finished.map(Some).map_err(|error| failure(Cause::transfer(error)))
        })
    }
}

#[cfg(feature = "rest")]
mod writer {
    use std::io;
    use std::pin::Pin;
    use std::sync::{Arc, Mutex};
    use std::task::{Context, Poll};

    use tokio::io::AsyncWrite;

    use crate::exact::File;
    use crate::lock::lock;
    use crate::transport::transfer::Sink;

    /// With how many bytes it has taken.
    struct Writer<W>(Mutex<(Pin<Box<W>>, u64)>);

    impl<W: AsyncWrite + Send> Sink for Writer<W> {
        fn poll_write(&self, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
            let (writer, written) = &mut *lock(&self.0);
            writer.as_mut().poll_write(context, bytes).map_ok(|count| {
                *written += count as u64;
                count
            })
        }

        fn poll_flush(&self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
            lock(&self.0).0.as_mut().poll_flush(context)
        }

        fn written(&self) -> u64 {
            lock(&self.0).1
        }
    }

    pub fn sink<'a>(writer: impl AsyncWrite + Send + 'a) -> Arc<dyn Sink + 'a> {
        Arc::new(Writer(Mutex::new((Box::pin(writer), 0))))
    }

    /// A file from a mock or a saved run has not passed through the writer yet.
    pub async fn finish(sink: &dyn Sink, file: &File) -> io::Result<u64> {
        match file.stored() {
            _ if sink.written() > 0 => {}
            Some(stored) => {
                stored.spool().await?;
                for chunk in stored.disk()?.chunks() {
                    sink.write_all(&chunk?).await?;
                }
            }
            None => sink.write_all(file.bytes()).await?,
        }
        sink.flush().await.map(|()| sink.written())
    }
}
