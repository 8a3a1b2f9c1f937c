//! The `agentbind` command, run as a user runs it. Each command has a module.

mod api;
mod demo;
#[path = "../../../../tests/support/dice.rs"]
mod dice;
#[path = "../../../../tests/support/downstream.rs"]
mod downstream;
#[path = "../../../../tests/support/gitea.rs"]
mod gitea;
#[path = "../../../../tests/support/http.rs"]
mod http;
#[path = "../../../../tests/support/jobs.rs"]
mod jobs;
#[path = "../../../../tests/support/model.rs"]
mod model;
mod notes;
mod sandbox;
#[cfg(unix)]
#[path = "../../../../tests/support/shell_server.rs"]
mod shell_server;

mod arazzo_commands;
mod arazzo_requests;
mod catalog;
mod check;
mod conventions;
mod diff;
mod explain;
mod expressions;
mod features;
mod fix;
mod generate;
mod graph;
mod init;
mod keys;
mod learn;
mod lsp;
mod manual;
#[cfg(unix)]
mod mcp;
#[path = "../../../../tests/support/programs.rs"]
mod programs;
mod run;
mod steps;
mod stored;
mod types;
mod upgrade;
