//! Recipes and catalogs: their rules, the code that they become, and that code at work.

mod additive;
mod arazzo_bindings;
mod arazzo_samples;
mod bindings;
mod caller;
mod catalogs;
mod closed;
mod compiled;
mod corpus;
mod damaged;
mod data_flow;
mod deprecation;
#[path = "../support/dice.rs"]
mod dice;
mod documents;
#[path = "../support/downstream.rs"]
mod downstream;
mod expressions;
mod folder;
#[path = "../support/gitea.rs"]
mod gitea;
#[path = "../support/http.rs"]
mod http;
mod idempotency;
#[path = "../support/jobs.rs"]
mod jobs;
mod keys;
mod large;
mod manual;
mod missing;
#[path = "../support/model.rs"]
mod model;
mod openapi;
mod patterns;
mod plan;
#[path = "../support/programs.rs"]
mod programs;
mod real;
mod rebuild;
mod required_body;
mod rules;
mod runnable;
mod selection;
mod servers;
mod shared_types;
mod steps;
mod streams;
mod unchecked;
