//! The flag that removes the cause of a failure.

use agentbind::Cause;
use agentbind::tool::Protocol;
use agentbind::transport::{Error, ErrorKind};

pub fn remedy(cause: &Cause, step: &str) -> Option<String> {
    let flags = match cause {
        Cause::NoConsent => "`--allow byo_key`",
        Cause::NoRoute => "`--route` or `--over-mcp`, or give the route in an overrides file",
        Cause::NoTransport { protocol: Protocol::Rest, .. } => "`--base-url`",
        Cause::NoTransport { .. } => {
            "`--mcp-command` or `--mcp-url`, or `--servers` with a server named as the tool's catalog"
        }
        Cause::UnknownTool { .. } => {
            "the server that has it, or `--assume-tools` if this one hides its tools"
        }
        Cause::NoSecret { name, .. } => &format!("`--secret-env {name}=VAR`"),
        Cause::Call(error) if error.kind() == ErrorKind::NeedsInput || lacks_elicitation(error) => {
            "`--accept-defaults` if the defaults of its form will do; `Mcp::on_input` answers in Rust"
        }
        Cause::Call(error) if error.kind() == ErrorKind::CutOff => "a higher `--max-tokens`",
        Cause::NoServer { server, .. } => &format!("`--server-url {server}=URL`"),
        Cause::TooManyCalls { .. } => "a higher `--max-calls`, or take a slice in `x-for-each`",
        Cause::OtherServer { .. } => "`--same-server` if it is the same server",
        Cause::Rejected(_) => {
            "`--again` to start a new run in that file, which makes every call afresh"
        }
        Cause::NoUndo { .. } => {
            &format!("`--assume-done {step}:undo` once you have taken it back yourself")
        }
        Cause::Call(_) if step.ends_with(":undo") => &format!(
            "`--assume-done {step}` if the write is gone, or once you have taken it back yourself"
        ),
        Cause::NoApprover => "`--state FILE`, or run it on a terminal",
        Cause::Undone { is_complete: false, .. } => "`--undo`",
        Cause::NotAllUndone { unknown: 1.., .. } => {
            "`--assume-done STEP` for a write that took effect, with `=FILE` if its undo reads its result, or `--repeat STEP` for one that had none, which `--undo` does not send"
        }
        Cause::Finished { .. } | Cause::Undone { .. } => {
            "`--again` to start a new run in that file"
        }
        Cause::UnknownOutcome | Cause::Interrupted { is_unknown: true, .. } => &format!(
            "`--repeat {step}` once you know that it is safe to send again, or `--assume-done {step}` if it took effect, with `=FILE` for its result"
        ),
        Cause::SecretNotSaved | Cause::Outdated { is_beside_doubt: false, .. } => {
            &format!("`--repeat {step}` once you know that it is safe to send again")
        }
        _ => return None,
    };
    Some(format!("pass {flags}"))
}

/// The server would have asked, had the client said that it can answer.
fn lacks_elicitation(error: &Error) -> bool {
    error.data().is_some_and(|data| data["requiredCapabilities"].get("elicitation").is_some())
}
