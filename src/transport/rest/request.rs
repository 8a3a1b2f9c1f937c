//! The HTTP request for a call.

use agentbind_core::recipe::query;
use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use reqwest::{Request, Url};
use serde::Serializer;

use crate::tool_info::Returns;
use crate::transport::endpoint::{Endpoint, header, not_sent};
use crate::transport::layout::Layout;
use crate::transport::{Call, Error};

const JSON: &str = "application/json";

pub(super) fn build(endpoint: &Endpoint, call: Call<'_>) -> Result<Request, Error> {
    let route = call.route.ok_or_else(|| not_sent("a REST call needs a route"))?;
    let layout = Layout::of(call.tool, route, call.arguments, &[])?;
    let method = route.method.as_str().parse().expect("HTTP has each method of a route");
    let mut request = Request::new(method, url(&endpoint.url, &layout.path, layout.query));
    let headers = request.headers_mut();
    *headers = endpoint.headers.clone();
    for (name, text) in layout.headers {
        let (name, mut value) = header(name, &text)?;
        value.set_sensitive(true);
        // An argument never replaces a credential.
        if !headers.get(&name).is_some_and(HeaderValue::is_sensitive) {
            headers.insert(name, value);
        }
    }
    let wanted = if let Returns::Text(media_type) = call.tool.returns { media_type } else { JSON };
    headers.entry(ACCEPT).or_insert(header("Accept", &format!("{wanted}, */*;q=0.5"))?.1);

    let mut body = Vec::new();
    let written = match layout.body {
        Some(whole) => serde_json::to_writer(&mut body, whole),
        None if layout.fields.is_empty() && !layout.needs_body => {
            if route.method.has_body() {
                // Some servers answer 411 to a POST with no stated length.
                headers.insert(CONTENT_LENGTH, 0.into());
            }
            return Ok(request);
        }
        None => serde_json::Serializer::new(&mut body).collect_map(layout.fields),
    };
    written.map_err(|error| not_sent(error.to_string()))?;
    let media_type = header("Content-Type", call.tool.media_type.unwrap_or(JSON))?.1;
    headers.entry(CONTENT_TYPE).or_insert(media_type);
    *request.body_mut() = Some(body.into());
    Ok(request)
}

fn url(base: &Url, path: &str, parameters: Vec<(&str, String)>) -> Url {
    let mut url = base.clone();
    url.set_path(&[base.path().trim_end_matches('/'), path].concat());
    if !parameters.is_empty() {
        let query = query::string(parameters);
        match base.query() {
            None | Some("") => url.set_query(Some(&query)),
            Some(fixed) => url.set_query(Some(&format!("{fixed}&{query}"))),
        }
    }
    url
}
