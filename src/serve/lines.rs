//! Reads a host's messages, one on each line, and answers those that cannot be read.
//!
//! rmcp passes over such a line in silence, so the host would wait for its time-out.

use std::io;
use std::mem::take;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ErrorData, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncRead, AsyncWrite, Empty};

use super::handler::Received;
use crate::transport::mcp::line_reader::{Line, LineReader};

pub(super) struct Lines<R: AsyncRead, W: AsyncWrite> {
    reader: LineReader<R>,
    writer: AsyncRwTransport<RoleServer, Empty, W>,
    max_bytes: usize,
}

impl<R: AsyncRead + Send + Unpin, W: AsyncWrite + Send + Unpin + 'static> Lines<R, W> {
    pub fn new(read: R, write: W, max_bytes: usize) -> Self {
        let writer = AsyncRwTransport::new(tokio::io::empty(), write);
        Self { reader: LineReader::new(read, max_bytes), writer, max_bytes }
    }
}

impl<R: AsyncRead + Send + Unpin, W: AsyncWrite + Send + Unpin + 'static> Transport<RoleServer>
    for Lines<R, W>
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.writer.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let Line { bytes, mut envelope } = self.reader.next().await?;
            let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
            let error = match serde_json::from_slice::<ClientJsonRpcMessage>(text) {
                _ if bytes.len() > self.max_bytes => ErrorData::invalid_request(
                    format!("the limit on a request is {} bytes", self.max_bytes),
                    None,
                ),
                Ok(mut message) => {
                    message.insert_extension(Received(Arc::new(text.to_vec().into())));
                    return Some(message);
                }
                // Nothing answers a notification or an answer.
                Err(error)
                    if text.is_empty()
                        || error.is_data() && (envelope.id.is_none() || envelope.is_response()) =>
                {
                    continue;
                }
                Err(error) if error.is_data() => {
                    ErrorData::invalid_request("it is not a request of MCP", None)
                }
                Err(error) => {
                    ErrorData::parse_error(format!("its JSON cannot be read: {error}"), None)
                }
            };
            let id = take(&mut envelope.id).map(|id| match id.parse() {
                Ok(number) if !envelope.has_quoted_id => RequestId::Number(number),
                _ => RequestId::String(id.into()),
            });
            tokio::spawn(self.writer.send(ServerJsonRpcMessage::error(error, id)));
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.close().await
    }
}
