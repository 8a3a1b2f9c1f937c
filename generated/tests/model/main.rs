//! Agents and workflows on a model that is scripted, behind a mock or on loopback.

#[path = "../../../tests/support/downstream.rs"]
mod downstream;
#[path = "../../../tests/support/http.rs"]
mod http;
#[path = "../../../tests/support/model.rs"]
mod model;
#[path = "../../../tests/support/programs.rs"]
mod programs;

mod agents;
mod data;
mod handler;
mod judged;
mod providers;
mod resuming;
mod turns;
