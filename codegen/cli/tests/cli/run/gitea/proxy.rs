//! A proxy before Gitea, which notes each write that took effect and can hold one up.

use std::io::{Read, Write};
use std::mem;
use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use crate::gitea::Gitea;
use crate::http::{Reply, Server};

pub struct Proxy {
    server: Server,
    state: Arc<Mutex<State>>,
}

/// Leaves a write without a reply.
#[derive(Clone, Copy)]
pub struct Trap {
    /// How many pass before it.
    pub after: u64,
    /// Whether Gitea gets it.
    pub delivers: bool,
}

#[derive(Default)]
struct State {
    writes: Vec<String>,
    trap: Option<Trap>,
    has_caught: bool,
    first_connection: usize,
}

const FENCE: &str = "GET /fence";

impl Proxy {
    pub fn start(gitea: &Gitea) -> Self {
        let (mut endpoint, state) =
            (gitea.endpoint.clone(), Arc::new(Mutex::new(State::default())));
        let shared = Arc::clone(&state);
        let server = Server::start(move |request| {
            let state = &mut *shared.lock().unwrap();
            if request.line == FENCE {
                (state.first_connection, state.trap) = (request.connection + 1, None);
            }
            if request.connection < state.first_connection {
                return Reply::Drop;
            }
            let is_write = !request.line.starts_with("GET ");
            let caught = state.trap.take_if(|it| is_write && it.after == 0);
            state.trap.iter_mut().for_each(|it| it.after -= u64::from(is_write));
            state.has_caught |= caught.is_some();
            if caught.is_some_and(|it| !it.delivers) {
                return Reply::Stall;
            }
            endpoint.authorization.clone_from(&request.headers["authorization"]);
            let response = endpoint.send(&request.line, &request.bytes);
            if is_write && response.status < 300 {
                state.writes.push(format!("{} {}", request.line, request.body));
            }
            let mut reply = Reply::text(response.status, &response.body);
            for name in ["Content-Type", "Link", "X-Total-Count"] {
                let own = format!("http://{}", request.headers["host"]);
                if let Some(value) = response.header(name) {
                    reply = reply.header(name, value.replace(&endpoint.origin(), &own));
                }
            }
            if caught.is_some() { Reply::Stall } else { reply }
        });
        Self { server, state }
    }

    pub fn url(&self) -> &str {
        &self.server.url
    }

    pub fn set(&self, trap: Trap) {
        let state = &mut *self.state.lock().unwrap();
        (state.trap, state.has_caught) = (Some(trap), false);
    }

    pub fn has_caught(&self) -> bool {
        self.state.try_lock().is_ok_and(|it| it.has_caught)
    }

    /// Removes the trap. Once this returns, nothing that was sent before it is under way or will reach Gitea.
    pub fn drop_connections(&self) {
        let mut stream = TcpStream::connect(self.url().trim_start_matches("http://")).unwrap();
        write!(stream, "{FENCE} HTTP/1.1\r\n\r\n").unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }

    pub fn take_writes(&self) -> Vec<String> {
        mem::take(&mut self.state.lock().unwrap().writes)
    }
}
