//! Reads a successful response as its tool declares: as JSON, text, a file or a stream.

use agentbind_core::plan::Returns;
use agentbind_core::recipe::wire::is_text;
use reqwest::Response;
use serde_json::Value;

use super::download;
use crate::exact;
use crate::json::Json;
use crate::transport::{Call, Error, Reply, body};

pub(super) async fn read(mut response: Response, call: Call<'_>) -> Result<Reply, Error> {
    let mut reply = body::head(&response);
    if call.tool.paging.as_ref().is_some_and(|paging| paging.turn.follows_urls()) {
        reply.url_path = Some(response.url().path().into());
    }
    let value = match &call.tool.returns {
        Returns::Stream(wanted) => Box::pin(super::stream::read(&mut response, wanted, call)).await,
        _ => value(&mut response, call).await,
    };
    reply.json = value.map_err(|error| error.under_head(reply.clone()))?;
    Ok(reply)
}

async fn value(response: &mut Response, call: Call<'_>) -> Result<Json, Error> {
    let (returns, limit) = (&call.tool.returns, call.limits.max_response_bytes);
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
        let file = Box::pin(download::receive(response, call)).await?;
        let is_absent = file.size() == Some(0) && (is_file || !may_be_empty);
        return Ok(if is_absent { Value::Null } else { exact::to_value(&file) }.into());
    }
    let text = body::text(response, limit).await?;
    let expects_text = matches!(returns, Returns::Text(_))
        || matches!(returns, Returns::JsonOrText | Returns::ByMediaType) && is_text(&media_type);
    match text.is_empty() && !(expects_text && may_be_empty) {
        true => Ok(Value::Null.into()),
        false => body::value(text, claims_json, returns),
    }
}
