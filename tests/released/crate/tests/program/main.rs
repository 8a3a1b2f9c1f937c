//! A user's program, written against the first release.

#[path = "../../src/server.rs"]
mod server;

mod client;
mod committed;
mod flows;
mod names;
mod stored;
mod values;

use std::path::{Path, PathBuf};

use agentbind::Client;
use agentbind::transport::{Mcp, Rest};

agentbind::include_bindings!();

mod untyped {
    agentbind::include_bindings!("untyped");
}

mod described {
    agentbind::include_bindings!("described");
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

const KEY: &str = "invented-key-1234";

fn client_of(server: &server::Server) -> Client {
    Client::new(Rest::new(&server.url).unwrap()).transport(Mcp::http(server.mcp_url()).unwrap())
}

fn share_input(key: &str) -> recipes::share::Input {
    use recipes::share::{Input, publish, read};
    Input::new(read::Input::new("Tea"), publish::Input::new(key))
}

/// A path in an empty folder of its own.
fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scratch").join(name);
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder.join(name)
}
