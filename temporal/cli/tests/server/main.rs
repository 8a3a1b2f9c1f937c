//! Runs on Temporal's real server, with the worker as a library and as a command.

#[path = "../../../../tests/support/dice.rs"]
mod dice;
#[path = "../../../../tests/support/http.rs"]
mod http;
#[path = "../../../../tests/support/model.rs"]
mod model;
#[path = "../../../demo/support/server.rs"]
mod server;
#[path = "../../../../codegen/cli/tests/cli/run/arazzo/zoo.rs"]
mod zoo;

mod command;
mod histories;
mod kills;
mod limits;
mod orders;
mod same;
mod scene;
mod secrets;
