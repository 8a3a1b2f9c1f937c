//! Two whole jobs, each one recipe, against a real Gitea and the real memory server.

mod arazzo;
mod provision;
mod proxy;
mod triage;

use std::collections::HashSet;
use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use self::proxy::{Proxy, Trap};
use crate::dice::Dice;
use crate::downstream::installed;
use crate::gitea::Gitea;
use crate::http::Server;
use crate::jobs::{MANIFESTS, classifier, json_lines};
use crate::sandbox::{Finished, Sandbox};
use crate::shell_server::assert_none_left;

/// The folder of a user who has both jobs, and their servers.
struct Site {
    sandbox: Sandbox,
    gitea: Gitea,
    proxy: Proxy,
    model: Server,
}

/// Runs the memory server, and notes its processes and all that it is sent.
const MEMORY: &str = r#"
sh -c 'echo $$ >> pids; exec tee -a "sent/$$"' |
    MEMORY_FILE_PATH="$PWD/memory.jsonl" sh -c 'echo $$ >> pids; exec node "$0"' "$1"
"#;

impl Site {
    fn new() -> Self {
        let (sandbox, gitea) = (Sandbox::new(), Gitea::start());
        for (name, text) in MANIFESTS {
            sandbox.file(&format!("m/{name}"), text);
        }
        sandbox.file("m/gitea.swagger.json", gitea.document()).file("memory.sh", MEMORY);
        fs::create_dir(sandbox.path("sent")).unwrap();
        let site = Self { sandbox, proxy: Proxy::start(&gitea), gitea, model: classifier() };
        let mut pull = site.sandbox.command("catalog pull --out m/memory.tools.json");
        Finished::from(pull.args(["--mcp-command", &memory()]).output().unwrap()).exits(0);
        site
    }

    /// `agentbind run` for `triage` or `provision`, with the files `input.json` and `state`.
    fn command(&self, job: &str, flags: &str) -> Command {
        let file = if job == "triage" { job } else { "forge" };
        let mut command = self.sandbox.command(&format!(
            "run m/{file}.recipes.yaml {job} --input input.json --state state --base-url {}/api/v1 \
             --credential-env AuthorizationHeaderToken=TOKEN {flags}",
            self.proxy.url()
        ));
        if job == "triage" {
            command.args(["--allow", "byo_key", "--model-url", &self.model.url]);
            command.args(["--mcp-command", &memory()]);
        }
        command.env("TOKEN", &self.gitea.endpoint.authorization);
        command
    }

    fn run(&self, job: &str, flags: &str) -> Finished {
        self.command(job, flags).output().unwrap().into()
    }

    fn approve(&self) {
        self.sandbox.run("approve state --by keeper --comment planned").exits(0);
    }

    fn inspect(&self) -> Value {
        self.sandbox.run("inspect state --format json").exits(0).stdout.parse().unwrap()
    }

    /// Of two deciders at once, and then of two runs at once, one does the work and the other is refused.
    fn approve_and_run_twice_at_once(&self, job: &str) -> Finished {
        at_once(
            [(); 2].map(|()| self.sandbox.command("approve state --by keeper --comment planned")),
        );
        at_once([(); 2].map(|()| self.command(job, "")))
    }

    /// Runs a job to its end as an honest operator would, while it is killed again and again.
    ///
    /// `look` is given the call in doubt, as `inspect` shows it, and gives its result if it took effect.
    /// A run is killed within `reach` writes, or within that many times three records of its journal.
    fn run_with_kills(
        &self,
        (job, flags): (&str, &str),
        (dice, reach): (&mut Dice, u64),
        look: impl Fn(&Value) -> Option<Value>,
    ) -> (Finished, Vec<String>) {
        let (mut told, mut answer) = (Vec::new(), String::new());
        loop {
            assert!(told.len() < 200, "it does not end: {told:?}");
            let command = self.command(job, &format!("{flags} {answer}"));
            let Some(finished) = self.run_until_killed(command, dice, reach) else {
                told.push("killed".to_owned());
                // The operator's word was for the call that was in doubt then.
                answer.clear();
                continue;
            };
            match finished.status {
                0 => return (finished, told),
                3 => self.approve(),
                // It was killed just after its end.
                _ if finished.stderr.contains("`--again`") => return (finished, told),
                _ => {
                    assert!(answer.is_empty(), "{answer}: {}", finished.stderr);
                    let history = self.inspect();
                    let mut calls = history["calls"].as_array().unwrap().iter();
                    let call = calls.rfind(|it| it["effect"] == "unknown").expect(&finished.stderr);
                    let step = call["step"].as_str().unwrap();
                    finished.says(&format!("--repeat {step}"));
                    answer = look(call).map_or(format!("--repeat {step}"), |result| {
                        self.sandbox.file("result.json", result.to_string());
                        format!("--assume-done {step}=result.json")
                    });
                    told.push(answer.clone());
                    continue;
                }
            }
            answer.clear();
        }
    }

    /// `None` if it was killed. The servers have then done all that they will do for it.
    fn run_until_killed(&self, command: Command, dice: &mut Dice, reach: u64) -> Option<Finished> {
        let records = || {
            let state = fs::read(self.sandbox.path("state")).unwrap_or_default();
            state.iter().filter(|&&it| it == b'\n').count() as u64
        };
        let last = records() + 2 + dice.roll(3 * reach);
        self.proxy.set(Trap { after: dice.roll(reach), delivers: dice.roll(2) == 0 });
        let mut child = self.spawn_to_files(command);
        while child.try_wait().unwrap().is_none() {
            if self.proxy.has_caught() || records() >= last {
                child.kill().unwrap();
            }
            thread::sleep(Duration::from_millis(5));
        }
        self.proxy.drop_connections();
        assert_none_left(&self.sandbox.path(""));
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.sandbox.read(name));
        child.wait().unwrap().code().map(|status| Finished { status, stdout, stderr })
    }

    /// Nobody would read a pipe while it is watched.
    fn spawn_to_files(&self, mut command: Command) -> Child {
        let file = |name| fs::File::create(self.sandbox.path(name)).unwrap();
        command.stdout(file("stdout")).stderr(file("stderr")).spawn().unwrap()
    }

    /// Asserts how many writes have reached Gitea and the memory server since the last time, each once.
    #[track_caller]
    fn assert_writes(&self, to_gitea: usize, to_memory: usize) {
        let mut stored = Vec::new();
        for file in fs::read_dir(self.sandbox.path("sent")).unwrap().map(|it| it.unwrap().path()) {
            let calls = json_lines(&file).into_iter().filter(|it| it["method"] == "tools/call");
            stored.extend(calls.map(|it| it["params"]["arguments"].to_string()));
            fs::remove_file(file).unwrap();
        }
        for (writes, count) in [(self.proxy.take_writes(), to_gitea), (stored, to_memory)] {
            let distinct = HashSet::<_>::from_iter(&writes).len();
            assert_eq!((writes.len(), distinct), (count, count), "{writes:#?}");
        }
    }
}

fn memory() -> String {
    format!("sh memory.sh {:?}", installed("@modelcontextprotocol/server-memory/dist/index.js"))
}

/// Gives the one that succeeded.
#[track_caller]
fn at_once(commands: [Command; 2]) -> Finished {
    let children =
        commands.map(|mut it| it.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    let waits = children.map(|child| thread::spawn(|| child.wait_with_output().unwrap()));
    let mut ends = waits.map(|it| Finished::from(it.join().unwrap()));
    ends.sort_by_key(|it| it.status);
    let [first, second] = ends;
    second.exits(1);
    first.exits(0)
}
