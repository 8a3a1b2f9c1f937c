//! Runs the programs of `tests/released`, which were written against the first release.

#[path = "../../../../tests/released/commands.rs"]
mod commands;
#[path = "../../../../tests/released/libraries.rs"]
mod libraries;
#[path = "../../../../tests/released/crate/src/server.rs"]
mod server;

use std::fs;
use std::path::PathBuf;

use crate::downstream::{Downstream, checkout};

fn frozen() -> PathBuf {
    checkout().join("tests/released")
}

#[test]
fn a_released_crate_compiles_and_passes_its_tests() {
    let user = Downstream::online("released");
    let manifest = fs::read_to_string(user.root.join("Cargo.toml")).unwrap();
    let schemars = "[dependencies]\nschemars = { version = \"1\", default-features = false }";
    user.file("Cargo.toml", manifest.replace("[dependencies]", schemars));
    user.copy(frozen().join("crate"), ".");
    user.passes("test --test program");
    commands::start_a_server(&user.binary());
}
