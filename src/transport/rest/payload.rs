//! Writes the body of a request, and gives it its media type.

use std::borrow::Cow;

use agentbind_core::recipe::query;
use agentbind_core::recipe::wire::essence;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::multipart::{self, Form};
use reqwest::{Request, RequestBuilder};

use super::upload;
use crate::exact::File;
use crate::transport::endpoint::{self, header_value};
use crate::transport::layout::body::{Body, Part};
use crate::transport::transfer::Counter;
use crate::transport::{Call, Error};

/// `declared` is the media type of the tool's body, or a list of them.
pub(super) fn add(
    http: &reqwest::Client,
    mut request: Request,
    body: Body,
    declared: &str,
    call: Call<'_>,
) -> Result<Request, Error> {
    let mut media_type = Cow::Borrowed(declared);
    let content = match body {
        Body::None => {
            if matches!(request.method().as_str(), "POST" | "PUT" | "PATCH") {
                // Some servers answer 411 to a POST with no stated length.
                request.headers_mut().insert(CONTENT_LENGTH, 0.into());
            }
            return Ok(request);
        }
        Body::Multipart(parts) => {
            let counter = upload::counter(parts.iter().map(|it| &it.content), call);
            return with_parts(http, request, parts, declared, &counter);
        }
        Body::Json(whole) => whole.to_string().into(),
        Body::Form(pairs) => query::string(pairs).into(),
        Body::Raw(file) => {
            media_type = media_type_of(&file, declared).into();
            let counter = upload::counter([&file].into_iter(), call);
            match upload::is_streamed(&file) {
                true => upload::body(file, &counter).0,
                false => file.into_bytes().into(),
            }
        }
    };
    let media_type = header_value("Content-Type", &media_type)?;
    request.headers_mut().entry(CONTENT_TYPE).or_insert(media_type);
    *request.body_mut() = Some(content);
    Ok(request)
}

fn with_parts(
    http: &reqwest::Client,
    request: Request,
    parts: Vec<Part>,
    declared: &str,
    counter: &Counter,
) -> Result<Request, Error> {
    // Servers do not read `name*=`, which is how reqwest would escape a name.
    let mut form = Form::new().percent_encode_noop();
    for Part { name, content, is_file, media_types } in parts {
        let media_type = media_types
            .as_deref()
            .or(is_file.then_some("*/*"))
            .map(|it| media_type_of(&content, it));
        let file_name = is_file.then(|| content.name().unwrap_or(&name).to_owned());
        let part = match upload::is_streamed(&content) {
            true => match upload::body(content, counter) {
                (body, Some(length)) => multipart::Part::stream_with_length(body, length),
                (body, None) => multipart::Part::stream(body),
            },
            false => multipart::Part::bytes(content.into_bytes()),
        };
        let part = file_name.into_iter().fold(part, multipart::Part::file_name);
        let part = media_type.iter().try_fold(part, |part, media_type| part.mime_str(media_type));
        form = form.part(name, part.map_err(|error| endpoint::failure(&error))?);
    }
    let media_type =
        header_value("Content-Type", &format!("{declared}; boundary={}", form.boundary()))?;
    let request = RequestBuilder::from_parts(http.clone(), request).multipart(form).build();
    let mut request = request.map_err(|error| endpoint::failure(&error))?;
    request.headers_mut().insert(CONTENT_TYPE, media_type);
    Ok(request)
}

/// The file's own media type if the document allows it, and else the first that the document names.
fn media_type_of(file: &File, declared: &str) -> String {
    let guessed = || mime_guess::from_path(file.name()?).first_raw();
    let own = file.media_type().or_else(guessed);
    let mut allowed = declared.split(',').map(str::trim);
    let is_allowed = |own: &&str| {
        let fits = |range: &str| match range.split_once('*') {
            Some((start, _)) => essence(own).starts_with(start),
            None => essence(own) == range,
        };
        allowed.clone().any(|range| fits(&essence(range)))
    };
    let chosen = own.filter(is_allowed).or(allowed.find(|it| !it.contains('*'))).or(own);
    let chosen = chosen.unwrap_or("application/octet-stream");
    // Text with no charset is taken for ASCII or Latin-1.
    let needs_charset =
        chosen.starts_with("text/") && !chosen.contains("charset=") && file.needs_charset();
    if needs_charset { format!("{chosen}; charset=utf-8") } else { chosen.to_owned() }
}
