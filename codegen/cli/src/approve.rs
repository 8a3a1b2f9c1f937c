//! `agentbind approve`, and how `run` shows an approval and asks for one on a terminal.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use agentbind::history::History;
use agentbind::recipe::{Approval, Decision, ProposedCall};
use agentbind::workflow::{SavedRun, Status};
use agentbind_build::internal::diagnostic::printable;
use agentbind_core::credential;

use crate::failure::{Failure, Outcome};
use crate::output::{self, counted};

#[derive(clap::Args)]
pub struct Arguments {
    /// The state file of the run that waits
    state: PathBuf,

    /// Refuse the calls, or send the artifact back
    #[arg(long)]
    reject: bool,

    /// Decide only the request with this id, as a waiting run and `inspect` show it
    #[arg(long)]
    id: Option<String>,

    /// Who decides [default: your user name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,

    /// Why, or the answer to a workflow's pause
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
}

pub fn run(Arguments { state, reject, id, by, comment }: Arguments) -> Outcome {
    let history = History::open(&state).map_err(Failure::input)?;
    let never = || Failure::cannot("decide", &state, "its run has asked for no approval");
    let approval = history.approvals.last().ok_or_else(never)?;
    let of_workflow = is_of_workflow(&history).then(|| SavedRun::open(&state)).transpose()?;
    let of_workflow = of_workflow.map(|it| it.status);
    let show = |verb| match of_workflow {
        Some(status) => show_question(verb, approval, status),
        None => show(verb, approval),
    };
    if reject && matches!(of_workflow, Some(Status::Paused(_))) {
        return Err(Failure::cannot(
            "reject",
            &state,
            "its run is paused; answer it with `--comment`",
        ));
    } else if id.is_some_and(|id| id != approval.id) {
        show("Latest");
        return Err(Failure::cannot("decide", &state, "its latest request has another id"));
    }
    let by = by.unwrap_or_else(user);
    let mut decision = if reject { Decision::reject(by) } else { Decision::approve(by) };
    decision.comment = comment;
    approval.decide(&state, &decision).map_err(Failure::input)?;
    show(if reject { "Rejected" } else { "Approved" });
    if decision.comment.is_some_and(|it| credential::in_text(&it).next().is_some()) {
        output::status("Note", "the comment has a secret, so the run gets a stand-in in its place");
    }
    if !reject || of_workflow.is_some() {
        let noun = if of_workflow.is_some() { "workflow" } else { "recipe" };
        output::status(
            "Next",
            &format!("run the {noun} again with the same state file, and it goes on"),
        );
    }
    Ok(())
}

fn user() -> String {
    let name = ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|it| std::env::var(it).ok());
    name.unwrap_or_else(|| "an unnamed user".to_owned())
}

/// Shows what a run waits for, and gives the way in which it ends.
pub fn waiting(approval: &Approval, state: &Path) -> Failure {
    show("Waiting", approval);
    let state = quoted(state);
    output::status(
        "Next",
        &format!(
            "`agentbind approve {state} --id {}`, or the same with `--reject`; then run it again",
            approval.id
        ),
    );
    Failure::Waiting
}

/// A path as a word of a command line.
pub fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}

pub fn is_of_workflow(history: &History) -> bool {
    history.recipe.starts_with("workflow:")
}

/// Shows the artifact at a workflow's gate, or the reason for its pause.
pub fn show_question(verb: &str, question: &Approval, status: Status) {
    let message = match status {
        Status::InReview => format!("{}: the artifact at its gate", question.step),
        _ => format!("{}: the run is {status}", question.step),
    };
    output::block(verb, &message, &lines(question), ("approval", question.to_json()));
}

/// Says how to decide that.
pub fn next_for_workflow(question: &Approval, status: Status, state: &Path) {
    let command = format!("agentbind approve {} --id {}", quoted(state), question.id);
    let how = match status {
        Status::InReview => format!("`{command}`, or the same with `--reject --comment TEXT`"),
        _ => format!("`{command} --comment ANSWER`"),
    };
    output::status("Next", &format!("{how}; then run it again"));
}

/// Asks for it on the terminal. Without a clear answer the run waits.
pub async fn ask_of_workflow(question: &Approval, status: Status) -> Option<Decision> {
    show_question("Asking", question, status);
    if status != Status::InReview {
        let answer = typed("Your answer, or nothing to leave it waiting: ").await?;
        return (!answer.is_empty()).then(|| Decision::approve(user()).because(answer));
    }
    match &*typed("Approve it? [y/n, or nothing to leave it waiting] ").await?.to_lowercase() {
        "y" | "yes" => Some(Decision::approve(user())),
        "n" | "no" => {
            let feedback = typed("What should change? ").await?;
            Some(Decision::reject(user()).because(feedback))
        }
        _ => None,
    }
}

/// The line that is typed after a question. It is empty at the end of the input.
async fn typed(question: &str) -> Option<String> {
    output::prompt(question);
    let (answered, answer) = tokio::sync::oneshot::channel();
    // A signal cannot end a read, so no task of the runtime may be in one.
    std::thread::Builder::new().spawn(|| answered.send(io::stdin().lines().next())).ok()?;
    Some(answer.await.ok()?.and_then(Result::ok).unwrap_or_default().trim().to_owned())
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Only a whole `y` or `yes` approves.
pub async fn ask(approval: Approval) -> Option<Decision> {
    show("Asking", &approval);
    let answer = typed("Make these calls? [y/N] ").await?.to_lowercase();
    Some(if ["y", "yes"].contains(&&*answer) {
        Decision::approve(user())
    } else {
        Decision::reject(user())
    })
}

fn show(verb: &str, approval: &Approval) {
    let message = format!("{}: {}", approval.place, counted(approval.calls.len(), "call"));
    output::block(verb, &message, &lines(approval), ("approval", approval.to_json()));
}

/// Its text and every call in full. The text holds other people's words, so each line of it is marked.
pub fn lines(approval: &Approval) -> Vec<String> {
    let text = approval.text.lines().map(|line| format!("> {}", printable(line)));
    text.chain(approval.calls.iter().map(line)).collect()
}

pub fn line(call: &ProposedCall) -> String {
    let sent = if call.is_sent { "(sent already) " } else { "" };
    printable(&format!("{sent}{} {}", call.tool, call.arguments))
}
