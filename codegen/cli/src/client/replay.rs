//! `--replay`: a recording answers every call, and the run must make just the recorded ones.

use std::fs;
use std::future::{Ready, ready};
use std::path::{Path, PathBuf};

use agentbind::recipe::{Approval, Decision};
use agentbind::testing::Replay;

use crate::failure::{Failure, Outcome};
use crate::output::{self, status};

const HELP: &str = "if the change is meant, record again with `--record`; `--ignore STEP.PARAMETER` \
                    passes over an argument that differs in each run";

#[derive(clap::Args)]
#[group(id = "replaying")]
#[command(next_help_heading = "Recordings")]
pub struct Flags {
    /// Answer every call from this recording, with no server or key
    #[arg(long, value_name = "FILE", conflicts_with_all = ["record", "same_server"])]
    replay: Option<PathBuf>,

    /// Let any value of this argument match the recording
    #[arg(long, value_name = "STEP.PARAMETER", requires = "replay")]
    ignore: Vec<String>,
}

/// A replay that is under way.
pub struct Session {
    replay: Replay,
    state: Option<PathBuf>,
}

impl Flags {
    /// Has the recording answer for `client`. There is no session without one, or in a dry run.
    pub fn open(
        &self,
        client: &mut super::Flags,
        state: Option<&Path>,
        is_dry: bool,
    ) -> Outcome<Option<Session>> {
        let used = state.map(|it| self.used_by(it, is_dry)).transpose()?.unwrap_or_default();
        let Some(path) = &self.replay else { return Ok(None) };
        let replay = Replay::open(path).map_err(Failure::input)?;
        let replay = (self.ignore.iter().try_fold(replay, Replay::ignore))
            .map_err(|error| Failure::usage(format!("cannot use `--ignore`: {error}")))?;
        replay.skip(&used);
        client.replay = Some(replay.clone());
        if is_dry {
            return Ok(None);
        }
        let session = Session { replay, state: state.map(Path::to_owned) };
        session.save(&used).map(|()| Some(session))
    }

    /// The recorded calls that a saved run has used. A replay's writes never happened, so its run
    /// must not go on against servers, nor a real one against a recording.
    fn used_by(&self, state: &Path, is_dry: bool) -> Outcome<Vec<usize>> {
        let bookmark = bookmark(state);
        let refuse = |reason| Err(Failure::cannot("resume", state, reason));
        match (has_run(state), bookmark.exists(), self.replay.is_some()) {
            (true, true, true) => {
                let text =
                    fs::read(&bookmark).map_err(|it| Failure::cannot("read", &bookmark, it))?;
                serde_json::from_slice(&text).map_err(|it| Failure::cannot("read", &bookmark, it))
            }
            (true, true, false) => refuse(
                "it holds a replay, which sent nothing; pass `--replay`, or name another file",
            ),
            (true, false, true) => refuse("it holds a real run; give the replay another file"),
            (false, true, false) if !is_dry => fs::remove_file(&bookmark)
                .map(|()| Vec::new())
                .map_err(|it| Failure::cannot("remove", &bookmark, it)),
            _ => Ok(Vec::new()),
        }
    }
}

impl Session {
    /// Fails a run that went well, if it made other calls than the recorded ones.
    pub fn conclude(self, outcome: Outcome) -> Outcome {
        let used = if outcome.is_ok() { Vec::new() } else { self.replay.used() };
        let saved = match self.state.as_deref().filter(|it| !has_run(it)) {
            Some(state) => fs::remove_file(bookmark(state)).or(Ok(())),
            None => self.save(&used),
        };
        if self.replay.lacks_prompts() {
            status("Note", "the recording is too old to show an edit of an agent; record it again");
        }
        let has_mismatch = self.replay.has_mismatch();
        let verified = || {
            self.replay.verify().map_err(|error| Failure::input(format!("{error}\n  help: {HELP}")))
        };
        match outcome {
            Ok(()) => {
                verified()?;
                status("Replayed", &output::counted(self.replay.used().len(), "call"));
                saved
            }
            Err(Failure::Input(message)) if has_mismatch => {
                Err(Failure::input(format!("{message}\n  help: {HELP}")))
            }
            Err(_) if has_mismatch => verified(),
            Err(failure) => saved.and(Err(failure)),
        }
    }

    fn save(&self, used: &[usize]) -> Outcome {
        let Some(path) = self.state.as_deref().map(bookmark) else { return Ok(()) };
        fs::write(&path, format!("{used:?}\n")).map_err(|it| Failure::cannot("write", &path, it))
    }
}

/// Approves a step of a replay, which sends nothing.
pub fn approve(approval: Approval) -> Ready<Option<Decision>> {
    status("Approved", &format!("{}, since a replay sends nothing", approval.step));
    ready(Some(Decision::approve("the replay")))
}

/// The file that marks a state file as a replay's, and lists the recorded calls that it has used.
fn bookmark(state: &Path) -> PathBuf {
    let mut path = state.as_os_str().to_owned();
    path.push(".replay");
    path.into()
}

fn has_run(state: &Path) -> bool {
    fs::metadata(state).is_ok_and(|it| it.len() > 0)
}
