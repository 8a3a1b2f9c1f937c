//! The `agentbind` command, run as a user runs it. Each command has a module.

#[path = "../../../../tests/support/downstream.rs"]
mod downstream;
mod sandbox;

mod conventions;
