//! Puts each argument of a call in its place in an HTTP request.

use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{Request, Url};
use serde::Serializer;
use serde_json::Value;

use crate::recipe::route::{Route, is_dot_segment};
use crate::recipe::select::kind;
use crate::recipe::{Method, Place};
use crate::transport::endpoint::{Endpoint, header, not_sent};
use crate::transport::query::{self, Encoding};
use crate::transport::{Call, Error};

pub(super) fn build(endpoint: &Endpoint, call: Call<'_>) -> Result<Request, Error> {
    let route = call.route.ok_or_else(|| not_sent("a REST call needs a route"))?;
    let parts = Parts::of(call, route);
    let url = url(&endpoint.url, &path(call, route)?, parts.query);
    let mut request = Request::new(method(route.method), url);
    let headers = request.headers_mut();
    *headers = endpoint.headers.clone();
    for (name, value) in parts.headers {
        let (name, mut value) = header(name, &exact_text(value))?;
        value.set_sensitive(true);
        // An argument never replaces a credential.
        headers.entry(name).or_insert(value);
    }
    let mut body = Vec::new();
    let written = match parts.body {
        Some(whole) => serde_json::to_writer(&mut body, whole),
        None if parts.fields.is_empty() && !parts.needs_body => return Ok(request),
        None => serde_json::Serializer::new(&mut body).collect_map(parts.fields),
    };
    written.map_err(|error| not_sent(error.to_string()))?;
    headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
    *request.body_mut() = Some(body.into());
    Ok(request)
}

/// The arguments that are not in the path, under their names on the wire.
#[derive(Default)]
struct Parts<'a> {
    query: Vec<(&'a str, &'a Value)>,
    headers: Vec<(&'a str, &'a Value)>,
    fields: Vec<(&'a str, &'a Value)>,
    body: Option<&'a Value>,
    /// Whether `{}` is sent when no field is set.
    needs_body: bool,
}

impl<'a> Parts<'a> {
    fn of(call: Call<'a>, route: Route<'_>) -> Self {
        let places = call.tool.places;
        let takes_whole_body = places.iter().any(|(_, place)| *place == Place::Body);
        let needs_body = route.method.has_body() && !takes_whole_body;
        let mut parts = Self { needs_body, ..Self::default() };
        for (name, value) in call.arguments.as_object().into_iter().flatten() {
            let mut is_placed =
                route.parameters().any(|it| Place::path_parameter(call.tool, it) == name);
            for (_, place) in places.iter().filter(|(parameter, _)| parameter == name) {
                is_placed = true;
                match *place {
                    Place::Path(_) => {}
                    Place::Query(name) => parts.query.push((name, value)),
                    Place::Header(_) if value.is_null() => {}
                    Place::Header(name) => parts.headers.push((name, value)),
                    Place::Field(name) => parts.fields.push((name, value)),
                    Place::Body => parts.body = Some(value),
                }
            }
            if !is_placed {
                let rest = if needs_body { &mut parts.fields } else { &mut parts.query };
                rest.push((name, value));
            }
        }
        parts
    }
}

/// The route's path with its parameters filled in. No value can change which route it is.
fn path(call: Call<'_>, route: Route<'_>) -> Result<String, Error> {
    let mut path = String::new();
    for (position, piece) in route.path.split(['{', '}']).enumerate() {
        if position % 2 == 0 {
            path.push_str(piece);
            continue;
        }
        let name = Place::path_parameter(call.tool, piece);
        let refuse = |what| Err(not_sent(format!("the path parameter `{name}` cannot be {what}")));
        match &call.arguments[name] {
            value @ (Value::Null | Value::Object(_)) => return refuse(kind(value)),
            value => match exact_text(value).as_str() {
                "" => return refuse("empty"),
                text => path.push_str(&query::encoded(text, Encoding::Segment)),
            },
        }
    }
    if path.split('/').any(is_dot_segment) {
        return Err(not_sent("a path parameter cannot be `.` or `..`"));
    }
    Ok(path)
}

/// As in a query, except that an integer keeps all its digits: a rounded id names something else.
fn exact_text(value: &Value) -> String {
    match value {
        Value::Number(number) if !number.is_f64() => number.to_string(),
        _ => query::text(value),
    }
}

fn url(base: &Url, path: &str, parameters: Vec<(&str, &Value)>) -> Url {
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

fn method(method: Method) -> reqwest::Method {
    match method {
        Method::Get => reqwest::Method::GET,
        Method::Head => reqwest::Method::HEAD,
        Method::Options => reqwest::Method::OPTIONS,
        Method::Post => reqwest::Method::POST,
        Method::Put => reqwest::Method::PUT,
        Method::Patch => reqwest::Method::PATCH,
        Method::Delete => reqwest::Method::DELETE,
    }
}
