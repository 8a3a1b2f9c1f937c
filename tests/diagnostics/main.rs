//! From bytes to diagnostics: loaders, discovery, schema errors, and the build script.

#[path = "../support/downstream.rs"]
mod downstream;

mod arazzo_rules;
mod arazzo_sources;
mod builder;
mod discovery;
mod examples;
mod folder;
mod limits;
mod properties;
mod saved;
mod schema;
mod settings;
mod spans;
mod syntax;
