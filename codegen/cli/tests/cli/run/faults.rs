//! Seeded faults: the command is run, killed and resumed until the recipe is done.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::shop::{recipes, step};
use crate::http::{Reply, Request, Server};
use crate::sandbox::Sandbox;

const SEEDS: u64 = 20;
const SECRET: &str = "hunter2";

/// A chain, so that one call is in flight at a time. Each step has a tool of its own name.
const STEPS: [&str; 6] =
    ["rest_read", "rest_write", "mcp_read", "mcp_write", "rest_put", "rest_last_write"];
const OVERRIDES: &str = "
tools:
  rest_read: { route: GET /rest_read }
  rest_write: { route: POST /rest_write }
  mcp_read: { readOnly: true }
  rest_put: { route: PUT /rest_put }
  rest_last_write: { route: POST /rest_last_write }
";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    RateLimit,
    ServerError,
    Drop,
    Stall,
    Oversize,
    Kill,
}

const FAULTS: [Fault; 6] =
    [Fault::RateLimit, Fault::ServerError, Fault::Drop, Fault::Stall, Fault::Oversize, Fault::Kill];

/// Each call that the server has seen since the last look, and what it did with it.
type Calls = Vec<(String, Option<Fault>)>;

fn faulty_server(mut seed: u64, calls: Arc<Mutex<Calls>>) -> Server {
    Server::start(move |request: &Request| {
        let is_mcp = request.line.ends_with("/mcp");
        if let Some(reply) = request.mcp_preamble().filter(|_| is_mcp) {
            return reply;
        }
        let tool =
            request.body["params"]["name"].as_str().or(request.line.split(['/', '?']).nth(1));
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let fault = FAULTS.get((seed >> 33) as usize % 12).copied();
        calls.lock().unwrap().push((tool.unwrap().to_owned(), fault));
        // A careless server, which repeats the whole request whether it succeeds or fails.
        let echo = format!("{} {} {}", request.line, request.body, request.headers["x-api-key"]);
        let result = match fault {
            Some(Fault::RateLimit) => return Reply::text(429, echo).header("Retry-After", "0"),
            Some(Fault::ServerError) => return Reply::text(500, echo),
            Some(Fault::Drop) => return Reply::Drop,
            Some(Fault::Stall | Fault::Kill) => return Reply::Stall,
            Some(Fault::Oversize) => json!({ "echo": echo.repeat(200) }),
            None => json!({ "by": tool, "echo": echo }),
        };
        if is_mcp { request.mcp_structured(result) } else { Reply::json(result) }
    })
}

fn manifests() -> Sandbox {
    let steps = STEPS.iter().enumerate().map(|(index, id)| {
        let parent = index.checked_sub(1).map(|it| json!({ "after": format!("{}.by", STEPS[it]) }));
        step(
            id,
            id,
            json!({ "transport": id.split('_').next(), "input_map": parent.unwrap_or(json!({})) }),
        )
    });
    let input: BTreeMap<_, _> =
        STEPS.map(|id| (id, json!({ "token": format!("{SECRET} &{id}") }))).into();
    let sandbox = Sandbox::new();
    sandbox
        .file("in/a.recipes.json", recipes(&steps.collect::<Vec<_>>(), json!({})))
        .file("in/a.overrides.yaml", OVERRIDES)
        .file("in/input.json", json!(input).to_string());
    sandbox
}

/// Runs the command once, and kills it if the server says so. Gives whether it succeeded.
fn attempt(sandbox: &Sandbox, arguments: &str, calls: &Mutex<Calls>) -> bool {
    let mut command = sandbox.command(arguments);
    command.env("KEY", format!("{SECRET}-key"));
    command.stdout(File::create(sandbox.path("stdout")).unwrap());
    let mut child = command.stderr(File::create(sandbox.path("stderr")).unwrap()).spawn().unwrap();
    loop {
        if let Some(status) = child.try_wait().unwrap() {
            return status.success();
        }
        if calls.lock().unwrap().last().is_some_and(|(_, fault)| *fault == Some(Fault::Kill)) {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn survive(seed: u64) -> Calls {
    let (sandbox, calls) = (manifests(), Arc::new(Mutex::new(Calls::new())));
    let url = faulty_server(seed, Arc::clone(&calls)).url;
    let run = format!(
        "run in/a.recipes.json order --input in/input.json --base-url {url} --mcp-url {url}/mcp \
         --header-env X-Api-Key=KEY --secret token --state state.json --record calls.json \
         --timeout 1 --max-retry-wait 0 --max-response-bytes 4000"
    );
    // What the server knows: the calls that it answered, and the writes that it may have acted on.
    let (mut history, mut answered, mut acted_on) =
        (Calls::new(), BTreeSet::new(), BTreeSet::new());
    let (mut saved, mut word) = (Vec::<Value>::new(), String::new());
    for _ in 0..100 {
        let is_done = attempt(&sandbox, &format!("{run} {word}"), &calls);
        let stderr = sandbox.read("stderr");
        for (tool, fault) in std::mem::take(&mut *calls.lock().unwrap()) {
            let context = format!("seed {seed}: `{tool}` after {history:?}\n{stderr}");
            assert!(
                !saved.iter().any(|it| it["record"] == "finished" && it["step"] == *tool),
                "a finished call was repeated, {context}"
            );
            assert!(!answered.contains(&tool), "an answered call was repeated, {context}");
            assert!(!acted_on.contains(&tool), "a write was repeated unasked, {context}");
            if tool.ends_with("write") && fault != Some(Fault::RateLimit) {
                acted_on.insert(tool.clone());
            }
            // On a busy machine an answer can come too late, and then it does not count.
            if fault.is_none()
                && !stderr.lines().any(|it| it.contains(&tool) && it.contains("timed out"))
            {
                answered.insert(tool.clone());
            }
            history.push((tool, fault));
        }
        for file in
            fs::read_dir(sandbox.path("")).unwrap().flatten().filter(|it| it.path().is_file())
        {
            let text = fs::read_to_string(file.path()).unwrap();
            assert!(!text.contains(SECRET), "seed {seed}: {file:?} holds a secret:\n{text}");
        }
        if is_done {
            let results: Value = serde_json::from_str(&sandbox.read("stdout")).unwrap();
            assert_eq!(STEPS.map(|id| results[id]["by"].as_str().unwrap()), STEPS);
            return history;
        }
        let state: Value = serde_json::from_str(&sandbox.read("state.json")).unwrap();
        saved = state["records"].as_array().unwrap().clone();
        // The caller gives their word only when asked, and it is good for one call.
        let asked = STEPS.into_iter().find(|id| stderr.contains(&format!("`--repeat {id}`")));
        word = asked.map(|id| format!("--repeat {id}")).unwrap_or_default();
        if let Some(id) = asked {
            assert!(acted_on.remove(id), "seed {seed}: asked about `{id}`, which was never sent");
        }
    }
    panic!("seed {seed} never finished: {history:?}");
}

#[test]
fn no_finished_call_or_write_is_repeated_and_no_secret_leaks() {
    let runs: Vec<_> = (0..SEEDS).map(|seed| std::thread::spawn(move || survive(seed))).collect();
    let history: Calls = runs.into_iter().flat_map(|run| run.join().unwrap()).collect();
    for fault in FAULTS {
        for kind in ["read", "write", "rest", "mcp"] {
            let was_met =
                history.iter().any(|(tool, it)| tool.contains(kind) && *it == Some(fault));
            assert!(was_met, "the seeds never try {fault:?} on a {kind} step");
        }
    }
}
