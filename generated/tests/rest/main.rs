//! The bindings of the demo's OpenAPI document, against a server on loopback.

mod credentials;
#[path = "../../../tests/support/http.rs"]
mod http;
mod replies;
