//! Reads a successful response as a stream.

use agentbind_core::plan::{Framing, Streaming};
use agentbind_core::recipe::wire::essence;
use reqwest::Response;

use super::framing::Decoder;
use crate::json::Json;
use crate::transport::stream::Batch;
use crate::transport::{Call, Error, ErrorKind, body, endpoint};

/// How many bytes make one batch. A larger one would take fresh pages of memory each time.
const PIECE: usize = 32 << 10;

/// Passes on each item as it comes. Gives them all, unless they are not kept.
pub(super) async fn read(
    response: &mut Response,
    wanted: &Streaming,
    call: Call<'_>,
) -> Result<Json, Error> {
    let (found, is_empty) =
        (essence(body::content_type(response)), response.content_length() == Some(0));
    // Servers give JSON Lines any media type. But as events, any other text would be none at all.
    if !is_empty && (found == Framing::EVENT_STREAM) == (wanted.framing == Framing::Lines) {
        let message = format!(
            "it is `{}`, and not a stream of `{}`; some operations stream only if an argument asks for it",
            found.escape_debug(),
            wanted.media_type
        );
        return Err(Error::new(ErrorKind::InvalidResponse, message));
    }
    call.send_items(Batch::default()).await?;
    let mut decoder = Decoder::new(&wanted.framing, call.limits.max_response_bytes);
    while !decoder.is_done {
        let chunk = response.chunk().await.map_err(|error| endpoint::body_failure(&error))?;
        let Some(chunk) = chunk else { break };
        for piece in chunk.chunks(PIECE) {
            let mut batch = Batch::default();
            let decoded = decoder.push(piece, &mut batch);
            call.send_items(batch).await.and(decoded)?;
        }
    }
    let mut batch = Batch::default();
    let decoded = decoder.finish(&mut batch);
    call.send_items(batch).await.and(decoded).map(|()| call.items.array())
}
