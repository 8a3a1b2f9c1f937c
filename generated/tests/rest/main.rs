//! The bindings of the demo's OpenAPI document, against a server on loopback.

mod credentials;
#[path = "../../../tests/support/downstream.rs"]
mod downstream;
mod files;
#[path = "../../../tests/support/gitea.rs"]
mod gitea;
#[path = "../../../tests/support/http.rs"]
mod http;
mod middleware;
#[path = "../../../tests/support/model.rs"]
mod model;
#[path = "../../../tests/support/programs.rs"]
mod programs;
mod renewal;
mod replies;
mod traces;
