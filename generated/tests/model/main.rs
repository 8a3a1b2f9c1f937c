//! Agents and workflows on a model that is scripted, behind a mock or on loopback.

#[path = "../../../tests/support/http.rs"]
mod http;
#[path = "../../../tests/support/model.rs"]
mod model;

mod agents;
mod data;
mod handler;
mod providers;
mod turns;
