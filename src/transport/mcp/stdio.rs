//! Sends and receives MCP messages, one on each line, over a child's pipes or a stream.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::de::IgnoredAny;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::{Mutex, watch};

use super::inbox::{Inbox, outgoing};
use super::line_reader::{Line, LineReader};
use crate::transport::{Error, ErrorKind};

pub(super) type Pipes = (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>);

type Reader = Box<dyn AsyncRead + Send + Unpin>;
type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// A line that is longer is not kept: it could not be quoted without cutting a secret in two.
const LONGEST_STRAY: usize = 2000;

/// The first line of a server's output that is not JSON, such as a banner. Clones share it.
#[derive(Clone, Default)]
pub(super) struct Stray(watch::Sender<Option<String>>);

impl Stray {
    pub async fn first(&self) -> String {
        let mut changes = self.0.subscribe();
        changes.wait_for(Option::is_some).await.ok().and_then(|it| it.clone()).unwrap_or_default()
    }

    /// It often says why a program that was taken for a server does not answer.
    pub fn added_to(&self, mut error: Error) -> Error {
        if let Some(line) = &*self.0.borrow() {
            error.message += &format!("; it wrote a line that is not JSON: {line}");
        }
        error
    }

    fn note(&self, line: &[u8]) {
        let line = line.trim_ascii();
        if self.0.borrow().is_none()
            && !line.is_empty()
            && serde_json::from_slice::<IgnoredAny>(line).is_err()
        {
            self.0.send_replace(Some(match line.len() {
                ..=LONGEST_STRAY => String::from_utf8_lossy(line).into_owned(),
                length => format!("({length} bytes)"),
            }));
        }
    }
}

/// Writes and reads through an [`Inbox`].
pub(super) struct Lines {
    /// `None` once it is closed.
    writer: Arc<Mutex<Option<Writer>>>,
    reader: LineReader<Reader>,
    max_bytes: usize,
    inbox: Inbox,
    stray: Stray,
    received: VecDeque<ServerJsonRpcMessage>,
}

impl Lines {
    pub fn new((reader, writer): (Reader, Writer), max_bytes: usize, stray: Stray) -> Self {
        Self {
            writer: Arc::new(Mutex::new(Some(writer))),
            reader: LineReader::new(reader, max_bytes),
            max_bytes,
            inbox: Inbox::default(),
            stray,
            received: VecDeque::new(),
        }
    }

    fn take_in(&mut self, Line { bytes, envelope }: Line) {
        if !envelope.is_response() {
            self.stray.note(&bytes);
        }
        let not_text = |_| Error::new(ErrorKind::InvalidResponse, "it is not UTF-8 text");
        let text = match bytes {
            line if line.len() > self.max_bytes => Err(Error::too_large(self.max_bytes)),
            line => String::from_utf8(line).map_err(not_text),
        };
        self.received.extend(self.inbox.receive(&envelope, text));
    }
}

impl Transport<RoleClient> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.inbox.sending(&message);
        let is_first = matches!(&message, ClientJsonRpcMessage::Request(it)
            if matches!(it.request, ClientRequest::InitializeRequest(_)));
        let (writer, line) = (Arc::clone(&self.writer), outgoing(&message));
        let sending = async move {
            let mut writer = writer.lock().await;
            let writer = writer.as_mut().ok_or(io::ErrorKind::NotConnected)?;
            writer.write_all((line? + "\n").as_bytes()).await?;
            writer.flush().await
        };
        async move {
            match sending.await {
                // A program that has ended already may have written why, so its output is still read.
                Err(error) if is_first && error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                sent => sent,
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while self.received.is_empty() {
            let Some(line) = self.reader.next().await else {
                self.stray.note(self.reader.rest());
                return None;
            };
            self.take_in(line);
        }
        self.received.pop_front()
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.lock().await.take();
        Ok(())
    }
}
