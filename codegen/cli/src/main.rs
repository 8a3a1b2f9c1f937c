//! The `agentbind` command.

fn main() {}
