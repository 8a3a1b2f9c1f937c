//! Reads a successful response as its tool declares: as JSON, as text or as a file.

use agentbind_core::plan::Returns;
use agentbind_core::recipe::wire::is_text;
use reqwest::Response;
use reqwest::header::CONTENT_ENCODING;
use serde_json::Value;

use crate::exact::{self, File};
use crate::json::Json;
use crate::transport::{Call, Error, ErrorKind, Reply, body};

pub(super) async fn read(mut response: Response, call: Call<'_>) -> Result<Reply, Error> {
    let mut reply = body::head(&response);
    if call.tool.paging.as_ref().is_some_and(|paging| paging.turn.follows_urls()) {
        reply.url_path = Some(response.url().path().into());
    }
    let value = value(&mut response, &call.tool.returns, call.limits.max_response_bytes).await;
    reply.json = value.map_err(|error| error.under_head(reply.clone()))?;
    Ok(reply)
}

async fn value(response: &mut Response, returns: &Returns, limit: usize) -> Result<Json, Error> {
    let (media_type, claims_json) =
        (body::content_type(response).to_owned(), body::claims_json(response));
    let status = response.status().as_u16();
    if status == 304 {
        // Its headers describe the body that the caller already has.
        return Ok(Value::Null.into());
    }
    let may_be_empty = status == 200 || status != 204 && !media_type.is_empty();
    let is_file = *returns == Returns::ByMediaType && !claims_json && !is_text(&media_type);
    if is_file || matches!(returns, Returns::File(_)) {
        let file = File::new(body::bytes(response, limit).await?);
        // The client removes this header when it undoes the compression.
        if response
            .headers()
            .get(CONTENT_ENCODING)
            .is_some_and(|it| it != "identity" && !it.is_empty())
        {
            return Err(Error::new(
                ErrorKind::InvalidResponse,
                "its compression is not gzip, deflate or br",
            ));
        }
        return Ok(match media_type.is_empty() {
            _ if file.bytes().is_empty() && (is_file || !may_be_empty) => Value::Null,
            true => exact::to_value(&file),
            false => exact::to_value(&file.with_media_type(media_type)),
        }
        .into());
    }
    let text = body::text(response, limit).await?;
    let expects_text = matches!(returns, Returns::Text(_))
        || matches!(returns, Returns::JsonOrText | Returns::ByMediaType) && is_text(&media_type);
    match text.is_empty() && !(expects_text && may_be_empty) {
        true => Ok(Value::Null.into()),
        false => body::value(text, claims_json, returns),
    }
}
