//! The `agentbind` command, run as a user runs it. Each command has a module.

#[path = "../../../../tests/support/downstream.rs"]
mod downstream;
#[path = "../../../../tests/support/http.rs"]
mod http;
mod notes;
mod sandbox;
#[cfg(unix)]
#[path = "../../../../tests/support/shell_server.rs"]
mod shell_server;

mod catalog;
mod check;
mod conventions;
mod explain;
mod generate;
mod init;
mod lsp;
mod manual;
mod run;
mod types;
