//! Seeded kills, faults and changes of flags: the server gets the requests of an undisturbed run, or
//! the run stops with a reason.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::shop::{recipes, step};
use crate::dice::Dice;
use crate::http::{Reply, Request, Server};
use crate::sandbox::Sandbox;

const SEEDS: u64 = 24;
const WRITES: [&str; 3] = ["fill", "note", "pay"];
const OVERRIDES: &str = "
tools:
  session: { route: GET /session }
  find: { route: GET /find }
  fill: { route: POST /fill }
  status: { route: GET /status }
  pay: { route: POST /pay, secret: [token] }
";

/// An invented shop. With dice it misbehaves.
#[derive(Default)]
struct Shop {
    dice: Option<Dice>,
    /// Whether each session has a cart of its own.
    has_many_carts: bool,
    sessions: u32,
    polls: u32,
    reads: BTreeSet<String>,
    /// The writes that took effect.
    writes: Vec<String>,
    wants_a_kill: bool,
}

impl Shop {
    fn answer(&mut self, request: &Request) -> Reply {
        let is_mcp = request.line.ends_with("/mcp");
        if let Some(reply) = request.mcp_preamble().filter(|_| is_mcp) {
            return reply;
        }
        let call = match is_mcp {
            true => format!("POST /note {}", request.body["params"]["arguments"]),
            false => format!("{} {}", request.line, request.body),
        };
        let fault = self.dice.as_mut().map_or(u64::MAX, |dice| dice.roll(20));
        match fault {
            _ if call.contains("partial") => return Reply::text(400, "not ready"),
            0 | 1 => return Reply::text(400, "later"),
            2 => return Reply::text(429, "").header("Retry-After", "0"),
            3 => return Reply::text(503, ""),
            _ => {}
        }
        let result = self.act(call, &request.headers["x-api-key"]);
        let error = json!({ "jsonrpc": "2.0", "id": request.body["id"], "error": { "code": -32001, "message": "" } });
        match fault {
            4 if is_mcp => Reply::json(error),
            4 => Reply::Drop,
            5 => {
                self.wants_a_kill = true;
                Reply::Stall
            }
            _ if is_mcp => request.mcp_structured(result),
            _ => Reply::json(result),
        }
    }

    fn act(&mut self, call: String, key: &str) -> Value {
        if call.starts_with("POST") {
            self.writes.push(call);
            return json!({ "echo": key });
        }
        self.reads.insert(call.clone());
        if call.starts_with("GET /session") {
            self.sessions += 1;
            let number = if self.has_many_carts { self.sessions } else { 1 };
            json!({ "token": format!("hunter2-#{number}"), "cart": format!("cart-#{number}") })
        } else if call.starts_with("GET /find") {
            json!({ "file": "acme-corp/[secret x-org] report.json", "id": 1234567890123456789_u64 })
        } else {
            self.polls += 1;
            let (state, url) = if self.polls > 2 { ("done", "final") } else { ("busy", "partial") };
            json!({ "state": state, "url": url })
        }
    }
}

fn open(shop: Shop) -> (Sandbox, Arc<Mutex<Shop>>, String) {
    let rest = |id, input_map| step(id, id, json!({ "transport": "rest", "input_map": input_map }));
    let mut pay = rest(
        "pay",
        json!({ "token": "session.token", "cart": "session.cart", "url": "status.url" }),
    );
    pay["depends_on"] = json!(["session", "status", "fill", "note"]);
    let steps = [
        rest("session", json!({})),
        rest("find", json!({})),
        rest("fill", json!({ "cart": "session.cart", "id": "find.id" })),
        step("note", "note", json!({ "input_map": { "file": "find.file" } })),
        rest("status", json!({ "id": "find.id" })),
        pay,
    ];
    let sandbox = Sandbox::new();
    sandbox.file("in/a.recipes.json", recipes(&steps, json!({ "async": true })));
    sandbox.file("in/a.overrides.yaml", OVERRIDES);
    let shop = Arc::new(Mutex::new(shop));
    let served = Arc::clone(&shop);
    (sandbox, shop, Server::start(move |request| served.lock().unwrap().answer(request)).url)
}

/// Runs the command, and kills it when the shop says so or after `naps` naps. Gives whether it succeeded.
fn attempt(sandbox: &Sandbox, shop: &Mutex<Shop>, flags: &str, key: &str, naps: u64) -> bool {
    let mut command = sandbox.command(&format!(
        "run in/a.recipes.json order --state state.json --max-retry-wait 0 --retries 1 {flags}"
    ));
    command.env("KEY", key).env("ORG", "acme-corp");
    command.stdout(File::create(sandbox.path("stdout")).unwrap());
    let mut child = command.stderr(File::create(sandbox.path("stderr")).unwrap()).spawn().unwrap();
    for nap in 0.. {
        if child.try_wait().unwrap().is_some() {
            break;
        }
        if nap == naps || std::mem::take(&mut shop.lock().unwrap().wants_a_kill) {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    child.wait().unwrap().success()
}

fn flags(url: &str, dice: &mut Dice) -> String {
    let (key, org) = ("--header-env X-Api-Key=KEY", "--header-env X-Org=ORG");
    let headers = [[key, ""], [key, org], [org, key]][dice.roll(3) as usize].join(" ");
    let mut flags = format!("--base-url {url}?format=json --mcp-url {url}/mcp {headers}");
    for flag in ["--until status.state=done --poll-every 0", "--record calls.json", "--secret file"]
    {
        if dice.roll(3) > 0 {
            flags += &format!(" {flag}");
        }
    }
    flags
}

/// How a disturbed run ended: `done`, or the reason for which it stopped.
fn disturb(seed: u64, expected: &Shop) -> &'static str {
    let mut dice = Dice(seed);
    let has_many_carts = seed.is_multiple_of(3);
    let (sandbox, shop, url) =
        open(Shop { dice: Some(Dice(!seed)), has_many_carts, ..Shop::default() });
    let (elsewhere, mut word) = (Server::start(|_| Reply::text(404, "")), String::new());
    for _ in 0..200 {
        let has_begun = !shop.lock().unwrap().writes.is_empty();
        let is_elsewhere = has_begun && dice.roll(8) == 0;
        let flags = flags(if is_elsewhere { &elsewhere.url } else { &url }, &mut dice) + &word;
        let key = format!("hunter2-key-{}", dice.roll(2));
        let naps = if dice.roll(3) == 0 { dice.roll(60) } else { u64::MAX };
        let is_done = attempt(&sandbox, &shop, &flags, &key, naps);
        // The shop may yet read a request that a killed run had sent.
        std::thread::sleep(Duration::from_millis(20));

        let (shop, stderr) = (shop.lock().unwrap(), sandbox.read("stderr"));
        let context = format!("seed {seed}, {flags}\n{stderr}\n{:#?}", shop.writes);
        // All writes must be of one session, whichever it is.
        let session = shop.writes.first().and_then(|it| it.split(['#', '"']).nth(4)).unwrap_or("1");
        let writes: Vec<_> =
            shop.writes.iter().map(|it| it.replace(&format!("#{session}\""), "#1\"")).collect();
        assert!(expected.writes.starts_with(&writes), "{context}");
        assert!(shop.reads.is_subset(&expected.reads) && elsewhere.lines().is_empty(), "{context}");
        for file in
            fs::read_dir(sandbox.path("")).unwrap().flatten().filter(|it| it.path().is_file())
        {
            let name = file.file_name().into_string().unwrap();
            assert!(["state.json", "calls.json", "stdout", "stderr"].contains(&&*name), "{name}");
            assert!(!sandbox.read(&name).contains("hunter2"), "{name} holds a secret, {context}");
        }
        // A run may be killed between its end and its exit.
        if is_done || stderr.contains("a run that has finished") {
            assert_eq!(writes, expected.writes, "{context}");
            if is_done && flags.contains("--record") {
                let recording: Value = serde_json::from_str(&sandbox.read("calls.json")).unwrap();
                let calls = recording["calls"].as_array().unwrap().iter();
                assert_eq!(calls.map(|it| it["step"].as_str()).collect::<BTreeSet<_>>().len(), 6);
            }
            return "done";
        }
        // The caller looks at the shop, and gives their word only for a write that it lacks.
        let asked = WRITES.into_iter().find(|id| stderr.contains(&format!("`--repeat {id}`")));
        if asked.is_some_and(|id| writes.iter().any(|it| it.starts_with(&format!("POST /{id}")))) {
            let reasons = ["its outcome is unknown", "no longer holds", "with another"].into_iter();
            return reasons.into_iter().find(|it| stderr.contains(it)).expect(&context);
        }
        word = asked.map(|id| format!(" --repeat {id}")).unwrap_or_default();
    }
    panic!("seed {seed} neither finished nor stopped:\n{}", sandbox.read("stderr"));
}

#[test]
fn the_server_gets_the_requests_of_an_undisturbed_run_or_the_run_stops() {
    let (sandbox, shop, url) = open(Shop::default());
    let flags = format!(
        "--base-url {url}?format=json --mcp-url {url}/mcp --header-env X-Api-Key=KEY \
         --until status.state=done --poll-every 0"
    );
    assert!(
        attempt(&sandbox, &shop, &flags, "hunter2-key", u64::MAX),
        "{}",
        sandbox.read("stderr")
    );
    let expected = &*shop.lock().unwrap();
    assert_eq!((expected.reads.len(), expected.writes.len()), (3, 3));

    let endings: BTreeSet<_> = std::thread::scope(|scope| {
        let runs: Vec<_> =
            (0..SEEDS).map(|seed| scope.spawn(move || disturb(seed, expected))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    });
    assert!(endings.contains("done") && endings.len() > 1, "{endings:?}");
}
