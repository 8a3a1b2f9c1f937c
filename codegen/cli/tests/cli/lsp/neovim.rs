//! The server under a real editor's client, set up as the manual says.

use std::process::Command;

use super::{JSON, changed, start};
use crate::manual;
use crate::sandbox::Finished;

#[test]
#[ignore = "needs Neovim 0.11 or later on PATH"]
fn neovim_shows_a_mistake_fixes_it_and_renames_a_step() {
    let setup = manual::block("editors.md", "lua");
    let sandbox = &start().sandbox;
    sandbox.file("init.lua", setup).file("session.lua", include_str!("session.lua"));
    sandbox.file("Cargo.toml", "").file(JSON, changed(JSON, "[0].title", "[0].titel"));

    let mut neovim = Command::new("nvim");
    neovim.args(["--headless", "-i", "NONE", "-n", "-u", "init.lua", "-l", "session.lua", JSON]);
    neovim
        .current_dir(sandbox.path(""))
        .env("PATH", manual::search_path())
        .env("XDG_STATE_HOME", sandbox.path("state"));
    Finished::from(neovim.output().expect("nvim is installed")).exits(0);
    assert_eq!(sandbox.read(JSON), super::MORE.replace("\"find", "\"look") + "\n");
}
