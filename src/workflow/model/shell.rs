//! The ready tool `bash`, which runs a command that the step allows.

use std::collections::VecDeque;
use std::io::Read;
use std::process::Command;
use std::sync::{Arc, Mutex};

use agentbind_core::credential::{self, PROVIDER_KEYS};
use serde_json::json;

use super::files::object;
use super::tools::{ReadyTool, Terms, ToolCall, denial};
use super::transcript::Told;
use crate::lock::lock;
use crate::transport::mcp::child::run_to_end;
use crate::workflow::command::{ENDED, STOPPED, plain_words};

/// How many bytes are kept of the start of its output, and of the end.
const KEPT: usize = 25_000;

pub(super) fn tool() -> ReadyTool {
    ReadyTool {
        name: "bash",
        description: "Runs a command in the step's folder, and gives its output.",
        schema: object(json!({ "command": { "type": "string" } }), &["command"]),
        work: |call, terms| Box::pin(run(call, terms)),
    }
}

/// An error says that nothing was started.
async fn run(call: ToolCall, Terms { has_shell, limit, secrets }: Terms) -> Told<String> {
    let line = call.text("command");
    let words = match has_shell {
        true => ["bash", "-c", line].map(str::to_owned).into(),
        false => plain_words(line).map_err(denial)?,
    };
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(call.folder());
    for (variable, value) in std::env::vars_os() {
        let (name, value) = (variable.to_string_lossy(), value.to_string_lossy());
        if PROVIDER_KEYS.contains(&&*name)
            || credential::names_secret(&name)
            || credential::is_secret(&name, &value)
            || credential::in_text(&value).next().is_some()
            || lock(&secrets).is_held_by(&name, &value)
        {
            command.env_remove(&variable);
        }
    }
    let output = Arc::new(Mutex::new(Output::default()));
    let filled = Arc::clone(&output);
    let ended = run_to_end(command, limit, move |mut pipe| {
        let mut buffer = [0; 8192];
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            lock(&filled).add(&buffer[..count]);
        }
    });
    let ending = match ended.await {
        Err(error) => return Err(format!("Error: cannot start `{}`: {error}", words[0])),
        Ok(None) => format!("[{STOPPED} {limit:?}, and may have done a part.]"),
        Ok(Some(status)) => format!("[{ENDED} {status}.]"),
    };
    let text = lock(&output).text();
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    Ok(format!("{text}{gap}{ending}"))
}

/// The start and the end of what a command has written.
#[derive(Default)]
struct Output {
    start: Vec<u8>,
    end: VecDeque<u8>,
    is_cut: bool,
}

impl Output {
    fn add(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(KEPT - self.start.len()));
        self.start.extend(first);
        self.end.extend(rest);
        self.is_cut |= self.end.len() > KEPT;
        self.end.drain(..self.end.len().saturating_sub(KEPT));
    }

    fn text(&mut self) -> String {
        let (mut start, mut end, mut gap) = (&self.start[..], &*self.end.make_contiguous(), "");
        if self.is_cut {
            // Only whole words stay, since half of a secret would not be recognized.
            start = &start[..start.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0)];
            end = &end[end.iter().position(u8::is_ascii_whitespace).unwrap_or(end.len())..];
            gap = "\n[The middle of the output is left out.]\n";
        }
        String::from_utf8_lossy(&[start, gap.as_bytes(), end].concat()).into_owned()
    }
}
