//! Writes the body of a request, and gives it its media type.

use std::borrow::Cow;

use agentbind_core::recipe::query;
use agentbind_core::recipe::wire::essence;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::multipart::{self, Form};
use reqwest::{Request, RequestBuilder};

use crate::exact::File;
use crate::transport::Error;
use crate::transport::endpoint::{self, header_value};
use crate::transport::layout::body::{Body, Part};

/// `declared` is the media type of the tool's body, or a list of them.
pub(super) fn add(
    http: &reqwest::Client,
    mut request: Request,
    body: Body,
    declared: &str,
) -> Result<Request, Error> {
    let mut media_type = Cow::Borrowed(declared);
    let bytes = match body {
        Body::None => {
            if matches!(request.method().as_str(), "POST" | "PUT" | "PATCH") {
                // Some servers answer 411 to a POST with no stated length.
                request.headers_mut().insert(CONTENT_LENGTH, 0.into());
            }
            return Ok(request);
        }
        Body::Multipart(parts) => return with_parts(http, request, parts, declared),
        Body::Json(whole) => whole.as_str().into(),
        Body::Form(pairs) => query::string(pairs).into_bytes(),
        Body::Raw(file) => {
            media_type = media_type_of(&file, declared).into();
            file.into_bytes()
        }
    };
    let media_type = header_value("Content-Type", &media_type)?;
    request.headers_mut().entry(CONTENT_TYPE).or_insert(media_type);
    *request.body_mut() = Some(bytes.into());
    Ok(request)
}

fn with_parts(
    http: &reqwest::Client,
    request: Request,
    parts: Vec<Part>,
    declared: &str,
) -> Result<Request, Error> {
    // Servers do not read `name*=`, which is how reqwest would escape a name.
    let mut form = Form::new().percent_encode_noop();
    for Part { name, content, is_file, media_types } in parts {
        let media_type = media_types
            .as_deref()
            .or(is_file.then_some("*/*"))
            .map(|it| media_type_of(&content, it));
        let file_name = is_file.then(|| content.name().unwrap_or(&name).to_owned());
        let part = file_name
            .into_iter()
            .fold(multipart::Part::bytes(content.into_bytes()), multipart::Part::file_name);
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
    let is_utf_8 = !file.bytes().is_ascii() && str::from_utf8(file.bytes()).is_ok();
    let needs_charset = is_utf_8 && chosen.starts_with("text/") && !chosen.contains("charset=");
    if needs_charset { format!("{chosen}; charset=utf-8") } else { chosen.to_owned() }
}
