//! Recipes and catalogs: their rules, the code that they become, and that code at work.

mod bindings;
mod catalogs;
mod compiled;
mod damaged;
mod data_flow;
#[path = "../support/downstream.rs"]
mod downstream;
mod folder;
mod manual;
mod openapi;
mod real;
mod rebuild;
mod rules;
mod runnable;
