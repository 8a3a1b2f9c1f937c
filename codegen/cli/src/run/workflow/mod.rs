//! `agentbind run` on a Pi workflow: drives it with the handler that generated code uses.

mod info;
mod manifests;
mod progress;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use agentbind::__private::{LoadedRun, StepAt, recall, remember, timestamp};
use agentbind::history::{History, RunStatus};
use agentbind::workflow::{
    Decision, ModelError, ModelHandler, SavedRun, Status, StepInfo, WorkflowInfo,
};
use agentbind::{Cause, Client};
use agentbind_build::internal::Options;
use agentbind_build::internal::diagnostic::{did_you_mean, quoted};
use agentbind_build::internal::model::{Workflow, made_up};
use agentbind_build::internal::plan::lower;
use serde_json::json;

use self::manifests::Manifests;
pub use self::manifests::paths;
use super::arguments::Arguments;
use super::{input, powers};
use crate::client::remedy;
use crate::failure::{Failure, Outcome};
use crate::output::{self, status};
use crate::{approve, interrupt};

pub fn run(paths: Vec<PathBuf>, mut arguments: Arguments) -> Outcome {
    refuse_other_flags(&arguments)?;
    let options =
        Options { allowed: arguments.consent.allowed_codes(), ..arguments.refs.options() };
    let (mut manifests, workflow) = Manifests::read(paths, &arguments.recipe, options)?;
    let workflow = arguments.workflow.apply(workflow)?;
    manifests.expect_servers(&workflow);
    let project = &manifests.analysis.project;
    powers::check(&workflow, project, &manifests.unlisted)?;
    let calls =
        Vec::from_iter(powers::tools(&workflow, project).into_iter().cloned().map(made_up::call));
    let plans: Vec<_> = calls.iter().map(lower).collect();
    let client = arguments.client.build_for_workflow(project, &plans, arguments.dry_run)?;
    let (client, notes) = (arguments.consent.given(client), arguments.workflow.notes(&workflow));
    if arguments.dry_run {
        manifests.accept(&workflow, &[])?;
        let state = arguments.state.as_deref().filter(|it| has_run(it));
        let saved = state.map(SavedRun::open).transpose()?;
        return output::print(&progress::plan(&workflow, &notes, saved.as_ref()));
    }
    let text = arguments.text.as_deref().map(input::text).transpose()?;
    let is_replay = arguments.client.is_replay();
    let state = match &arguments.state {
        Some(path) if is_replay && has_run(path) => {
            return Err(Failure::cannot(
                "replay into",
                path,
                "a workflow is replayed from its start",
            ));
        }
        None if !is_replay => Some(new_state_file(&workflow)?),
        given => given.clone(),
    };
    output::begin_run(arguments.progress);
    let info = info::of(workflow.clone());
    let job = Job { arguments: &arguments, info, client: &client, state: state.as_deref() };
    let outcome = interrupt::block_on(async {
        let outcome = job.start(text, manifests, &workflow, &notes).await;
        super::progress::tokens(client.usage());
        if !interrupt::has_come() {
            client.clone().close().await;
        }
        outcome
    });
    if let Some(own) = state.filter(|_| arguments.state.is_none()) {
        if outcome.is_ok() || History::open(&own).map_or(!has_run(&own), |it| it.calls.is_empty()) {
            let _ = fs::remove_file(own);
        } else {
            status(
                "Saved",
                &format!("to go on, run it again with `--state {}`", approve::quoted(&own)),
            );
        }
    }
    outcome
}

fn refuse_other_flags(arguments: &Arguments) -> Outcome {
    let own = [
        ("--input", arguments.input.is_some()),
        ("--undo", arguments.undo),
        ("--same-server", arguments.same_server),
        ("--save-to", arguments.save_to.is_some()),
        ("--full", arguments.full),
        ("--show-secrets", arguments.show_secrets),
        ("--until", arguments.polling.is_given()),
    ];
    match own.into_iter().chain(arguments.client.of_recipes()).find(|it| it.1) {
        Some((flag, _)) => Err(Failure::usage(format!("`{flag}` means nothing for a Pi workflow"))),
        None => Ok(()),
    }
}

fn has_run(state: &Path) -> bool {
    fs::metadata(state).is_ok_and(|it| it.len() > 0)
}

/// Any run may pause or be killed, and its turns are paid for, so it always has a file.
fn new_state_file(workflow: &Workflow) -> Outcome<PathBuf> {
    let home = agentbind::__private::home();
    let folder = home
        .ok_or_else(|| Failure::usage("there is no home folder to save in; pass `--state FILE`"))?;
    let folder = folder.join("runs");
    fs::create_dir_all(&folder).map_err(|it| Failure::cannot("save the run in", &folder, it))?;
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    Ok(folder.join(format!("{}-{now}-{}.json", workflow.id(), std::process::id())))
}

struct Job<'a> {
    arguments: &'a Arguments,
    info: &'static WorkflowInfo,
    client: &'a Client,
    /// Only a replay may have none.
    state: Option<&'a Path>,
}

impl Job<'_> {
    async fn start(
        &self,
        text: Option<String>,
        manifests: Manifests,
        workflow: &Workflow,
        notes: &[String],
    ) -> Outcome {
        let (mut run, saved) = self.open(text)?;
        let (arguments, client) = (self.arguments, self.client);
        for step in &arguments.repeat {
            run.repeat(self.step(step)?);
        }
        for flag in &arguments.assume_done {
            let (step, result) = input::assumption(flag)?;
            run.assume_done(self.step(step)?, result);
        }
        // A run that only waits on needs no server.
        let is_idle = run.status() != Status::Running && !approve::has_terminal();
        let mut handler = ModelHandler::new(client.clone());
        if is_idle || run.status() == Status::Done {
            run.use_client(client)?;
        } else {
            let asking = manifests.ask_servers(workflow, client, arguments.client.is_replay());
            let lists = tokio::select! {
                lists = asking => lists?,
                () = interrupt::signal() => return Err(interrupt::interrupted()),
            };
            run.use_client(client)?;
            if saved.is_none() {
                manifests.record(&lists, client).await?;
            }
            handler = self.equip(handler, manifests, workflow, &lists)?;
            status("Running", &format!("{}: {}", self.info.id, self.info.description));
            notes.iter().for_each(|note| status("Note", note));
        }
        if run.is_missing_from_recording() {
            status(
                "Note",
                "the recording lacks earlier calls of this run, so it cannot be replayed",
            );
        }
        if let Some(saved) = &saved {
            if let Some(decision) = &saved.decision {
                self.record(&saved.step, decision).await?;
            }
            progress::events(&run, self.info, saved.events.len());
        } else if let Some(own) = self.state.filter(|_| arguments.state.is_none()) {
            status("Saving", &format!("in {} until it has finished", approve::quoted(own)));
        }
        self.drive(&mut run, &mut handler).await
    }

    /// The run, and unless it is new what its file held.
    fn open(&self, text: Option<String>) -> Outcome<(LoadedRun, Option<SavedRun>)> {
        let lacks_text = || Failure::usage("a new run needs its request; pass `--text TEXT`");
        let Some(path) = self.state.filter(|it| text.is_some() || has_run(it)) else {
            return Ok((LoadedRun::start(self.info, text.ok_or_else(lacks_text)?), None));
        };
        let mut resumed = None;
        let run = LoadedRun::open(self.info, (path, text.clone().as_deref()), |run| {
            let Some(run) = run else { return text.ok_or_else(lacks_text).map(Some) };
            let saved = SavedRun::open(path)?;
            if saved.status == Status::Done && self.arguments.again {
                return text.ok_or_else(lacks_text).map(Some);
            } else if saved.status == Status::Done {
                print_result(run)?;
                let at = saved.history.ended.map(|it| format!(", at {}", timestamp(it)));
                return Err(Failure::input(format!(
                    "the state file holds a run that has finished{}, so nothing was sent\n  help: pass \
                     `--again` to start a new run in that file",
                    at.unwrap_or_default()
                )));
            } else if run.lacks_part_of_input() {
                let reason = "its request has a secret, which is not saved; pass the `--text` that it was started with";
                return Err(Failure::cannot("resume", path, reason));
            } else if text.as_deref().zip(run.input()).is_some_and(|(now, then)| now != then) {
                let reason = "its run was started with another `--text`; leave that flag out, or name another file";
                return Err(Failure::cannot("resume", path, reason));
            }
            resumed = Some(saved);
            Ok(None)
        })?;
        Ok((run, resumed))
    }

    fn step(&self, id: &str) -> Outcome<StepAt> {
        let ids = || self.info.steps.iter().map(|it| it.id);
        let unknown = || {
            Failure::usage(format!("there is no step {}{}", quoted(id), did_you_mean(id, ids())))
        };
        ids().position(|it| it == id).map(StepAt).ok_or_else(unknown)
    }

    /// Gives the handler every tool that a step may be offered.
    fn equip(
        &self,
        handler: ModelHandler,
        manifests: Manifests,
        workflow: &Workflow,
        lists: &[String],
    ) -> Outcome<ModelHandler> {
        let Arguments { workflow: flags, client: servers, .. } = self.arguments;
        // The next run reads these again, so a step that could change them could widen its own powers.
        let steering = manifests.sources.iter().map(PathBuf::as_path).chain(servers.servers_file());
        let mut handler = steering.fold(handler, ModelHandler::protect).file_tools().command_tool();
        let project = manifests.accept(workflow, lists)?;
        powers::check(workflow, &project, &[])?;
        for tool in powers::tools(workflow, &project) {
            handler = handler.tools([&manifests::entry(tool, &project, self.client)?]);
        }
        if flags.allow_shell {
            handler = handler.allow_shell();
        }
        let signal = async {
            if !interrupt::has_come() {
                interrupt::signal().await;
            }
        };
        let handler = flags.max_turns.into_iter().fold(handler, ModelHandler::max_turns);
        Ok(handler.observe(progress::show).stop_on(signal))
    }

    async fn drive(&self, run: &mut LoadedRun, handler: &mut ModelHandler) -> Outcome {
        loop {
            self.state.map(|path| run.save(path)).transpose()?;
            let (step, known) = (&self.info.steps[run.step().0], run.history().len());
            match run.status() {
                Status::Done => {
                    print_result(run)?;
                    status("Finished", self.info.id);
                    return Ok(());
                }
                Status::Running => {
                    self.check_folder(run, step)?;
                    let message = format!("{}: {}", step.id, step.title);
                    output::event("Step", &message, json!({ "step": step.id }));
                    match run.advance(handler).await {
                        Ok(_) => {}
                        // The recording has what a person said when the run paused here.
                        Err(ModelError::NoReport { is_out_of_turns: false, .. })
                            if self.arguments.client.is_replay()
                                && run.status() != Status::Running => {}
                        Err(error) => {
                            self.state.inspect(|_| progress::events(run, self.info, known));
                            return Err(self.stop(run, step.id, &error));
                        }
                    }
                }
                waiting => {
                    let decision = self.decide(run, step.id, waiting).await?;
                    self.record(step.id, &decision).await?;
                    run.answer(decision)?;
                }
            }
            progress::events(run, self.info, known);
        }
    }

    /// A copy of a project has a copy of its run, which would go on to change the original.
    fn check_folder(&self, run: &LoadedRun, step: &StepInfo) -> Outcome {
        let (folder, real) = (run.start_folder(), |it: &Path| it.canonicalize().ok());
        if self.arguments.client.is_replay()
            || !powers::uses_a_folder(&step.permissions)
            || real(folder) == real(".".as_ref())
        {
            return Ok(());
        }
        let (which, help) = match folder.is_dir() {
            true => ("not the current one", "run the command in that folder"),
            false => ("gone", "put that folder back and run the command there"),
        };
        Err(Failure::input(format!(
            "step `{}` was not started, since the run began in the folder {}, which is {which}\n  \
             help: {help}, or start a new run with another `--state`",
            step.id,
            quoted(&folder.to_string_lossy()),
        )))
    }

    /// What the recording says or a person at the terminal decides. Otherwise the run waits.
    async fn decide(&self, run: &LoadedRun, step: &str, waiting: Status) -> Outcome<Decision> {
        let recorded = recall(self.client, decision_at(step)).await.map_err(Failure::input)?;
        if let Some(said) = recorded {
            let decide =
                if said["approved"] == true { Decision::approve } else { Decision::reject };
            return Ok(
                decide("the recording").because(said["comment"].as_str().unwrap_or_default())
            );
        }
        let question = run.question().ok_or_else(|| Failure::input("the run cannot be saved"))?;
        if approve::has_terminal() && !self.arguments.client.is_replay() {
            if let Some(decision) = approve::ask_of_workflow(&question, waiting).await {
                return Ok(decision);
            }
        } else {
            approve::show_question("Waiting", &question, waiting);
        }
        match self.state.filter(|_| !self.arguments.client.is_replay()) {
            Some(state) => approve::next_for_workflow(&question, waiting, state),
            None => status("Note", "the recording has no decision for it"),
        }
        Err(Failure::Waiting)
    }

    /// Adds a decision to the recording, so that a replay needs no person.
    async fn record(&self, step: &str, decision: &Decision) -> Outcome {
        let said = json!({ "approved": decision.is_approved, "comment": decision.comment });
        remember(self.client, decision_at(step), said).await.map_err(Failure::input)
    }

    /// Saves a run whose step has failed, and says why it did and how to go on.
    fn stop(&self, run: &LoadedRun, step: &str, error: &ModelError) -> Failure {
        let (mut ending, mut message) = (RunStatus::Failed, error.to_string());
        let help = match error {
            ModelError::Call(call) if matches!(call.cause(), Cause::Interrupted { .. }) => {
                (ending, message) = (RunStatus::Interrupted, "interrupted".to_owned());
                None
            }
            ModelError::Call(call) => {
                message = format!("step `{step}`: {call}");
                remedy(call.cause(), step)
            }
            ModelError::UnknownOutcome { tool, arguments, .. } => {
                message += &format!("\n  note: the call was {} {arguments}", tool.escape_debug());
                remedy(&Cause::UnknownOutcome, step)
            }
            ModelError::NoReport { is_out_of_turns: true, .. } => {
                Some("pass a higher `--max-turns`, and it goes on with its next turn".to_owned())
            }
            ModelError::Outdated { step, .. } => {
                Some(format!("pass `--repeat {step}` to start it afresh"))
            }
            _ => None,
        };
        let mut message = run.redact(&message);
        if let Err(error) = self.state.map(|path| run.save(path)).transpose() {
            message += &format!("\n  note: {error}");
        }
        run.stop(ending, &message);
        message.extend(help.map(|it| format!("\n  help: {it}")));
        Failure::Input(message)
    }
}

fn decision_at(step: &str) -> (&'static str, serde_json::Value) {
    ("decision", json!({ "step": step }))
}

fn print_result(run: &LoadedRun) -> Outcome {
    let workspace = run.workspace().map(Path::to_string_lossy);
    output::print_pretty(
        &json!({ "summary": run.redact(run.summary()), "workspace": workspace }).into(),
    )
}
