//! Sends and receives MCP messages, one on each line, over a child's pipes or a stream.

use std::collections::VecDeque;
use std::io;
use std::mem::take;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader, Empty};

use super::envelope::Envelope;
use super::inbox::Inbox;
use crate::transport::{Error, ErrorKind};

pub(super) type Pipes = (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>);

type Reader = Box<dyn AsyncRead + Send + Unpin>;
type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// Writes as rmcp does, and reads through an [`Inbox`].
pub(super) struct Lines {
    writer: AsyncRwTransport<RoleClient, Empty, Writer>,
    reader: BufReader<Reader>,
    max_bytes: usize,
    inbox: Inbox,
    // rmcp drops a `receive` that is under way, so what it has read is kept here.
    line: Vec<u8>,
    envelope: Envelope,
    received: VecDeque<ServerJsonRpcMessage>,
}

impl Lines {
    pub fn new((reader, writer): (Reader, Writer), max_bytes: usize) -> Self {
        Self {
            writer: AsyncRwTransport::new(tokio::io::empty(), writer),
            reader: BufReader::new(reader),
            max_bytes,
            inbox: Inbox::default(),
            line: Vec::new(),
            envelope: Envelope::default(),
            received: VecDeque::new(),
        }
    }

    fn end_line(&mut self) {
        let not_text = |_| Error::new(ErrorKind::InvalidResponse, "it is not UTF-8 text");
        let text = match take(&mut self.line) {
            line if line.len() > self.max_bytes => Err(Error::too_large(self.max_bytes)),
            line => String::from_utf8(line).map_err(not_text),
        };
        self.received.extend(self.inbox.receive(&take(&mut self.envelope), text));
    }
}

impl Transport<RoleClient> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.inbox.sending(&message);
        self.writer.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while self.received.is_empty() {
            let bytes = self.reader.fill_buf().await.ok().filter(|bytes| !bytes.is_empty())?;
            let end = bytes.iter().position(|&byte| byte == b'\n');
            let part = &bytes[..end.unwrap_or(bytes.len())];
            self.envelope.feed(part);
            if self.line.len() <= self.max_bytes {
                self.line.extend_from_slice(part);
            }
            let length = part.len() + usize::from(end.is_some());
            self.reader.consume(length);
            if end.is_some() {
                self.end_line();
            }
        }
        self.received.pop_front()
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.close().await
    }
}
