//! A recipe over an invented API, and a server that gives its lookups scripted replies.

use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::api::{recipe, step};
use crate::http::{Reply, Request, Server};
use crate::sandbox::{Finished, Sandbox};

const PATHS: &str = "
  /user:
    get:
      operationId: user
      responses: { 200: { content: { application/json: { schema: { properties: {
        id: &text { type: string }, team: &maybe { type: [string, 'null'] },
        tags: &texts { type: array, items: *text }, boss: { properties: { id: *text } },
        locked: &flag { type: boolean }, age: &count { type: integer },
        checks: { type: array, items: { properties: { ok: *flag, error: *text } } } } } } } } }
  /rows:
    get:
      operationId: rows
      responses: { 200: { content: { application/json: { schema: { type: array, items: &row {
        type: object, properties: { id: *text, price: *maybe, due: *flag, hold: *text } } } } } } }
  /price/{id}:
    parameters: &id [{ name: id, in: path, required: true, schema: *text }]
    get: { operationId: price, responses: &one { 200: { content: { application/json: { schema: *row } } } } }
  /stock/{id}: { parameters: *id, get: { operationId: stock, responses: *one } }
  /free: { get: { operationId: free } }
  /docs:
    parameters:
      - { name: owner, in: query, schema: *text }
      - { name: team, in: query, schema: *maybe }
      - { name: tags, in: query, schema: *texts }
    get: { operationId: docs, responses: { 200: { content: { application/json: { schema: { type: array, items: *row } } } } } }
    delete: { operationId: purge }
  /docs/{owner}:
    delete: { operationId: remove, parameters: [{ name: owner, in: path, required: true, schema: *text }] }
  /header:
    put:
      operationId: header
      parameters:
        - { name: owner, in: header, schema: *text }
        - { name: team, in: header, schema: *maybe }
        - { name: tags, in: header, schema: *texts }
  /json:
    post:
      operationId: json
      requestBody: { required: true, content: { application/json: &body { schema: { properties: {
        owner: *text, team: *maybe, tags: *texts, note: *text, any: {},
        prices: { type: array, items: *maybe },
        filter: { properties: { owner: *text, team: *maybe, tags: *texts, state: *text } } } } } } }
  /form:
    post: { operationId: form, requestBody: { required: true, content: { application/x-www-form-urlencoded: *body } } }
  /parts:
    post: { operationId: parts, requestBody: { required: true, content: { multipart/form-data: *body } } }
";

/// What a recipe does after its lookups.
#[derive(Clone, Copy, Debug)]
pub enum Then<'a> {
    /// It makes just these calls, with `; ` between them.
    Sends(&'a str),
    /// It makes none, succeeds, and says this.
    Skips(&'a str),
    /// It makes none, and fails with this.
    Stops(&'a str),
    /// It fails with this before any lookup.
    IsRefused(&'a str),
}

pub struct Scene {
    pub sandbox: Sandbox,
    pub server: Server,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
struct Script {
    /// By request. Each is given once, but the last for its request again and again.
    replies: Vec<(String, String)>,
    /// The calls for which it has none.
    others: Vec<String>,
}

/// A call in one line, whatever carried it.
pub fn describe(request: &Request) -> String {
    if let Some(tool) = request.body["params"]["name"].as_str() {
        return format!("MCP {tool} {}", request.body["params"]["arguments"]);
    }
    let headers = ["owner", "team", "tags"].into_iter();
    let headers = headers.filter_map(|it| Some(format!("{it}: {}", request.headers.get(it)?)));
    let body = String::from_utf8_lossy(&request.bytes);
    let parts = body.split(" name=\"").skip(1).map(|part| {
        let (head, rest) = part.split_once("\r\n\r\n").unwrap();
        format!("{}={}", head.split('"').next().unwrap(), rest.lines().next().unwrap())
    });
    let whole = Some(body.to_string()).filter(|it| !it.is_empty() && !it.starts_with("--"));
    let words = [request.line.clone()].into_iter().chain(headers).chain(parts).chain(whole);
    words.collect::<Vec<_>>().join(" ")
}

/// A reply is JSON, or a status with what follows it: JSON, a `Link` and JSON, or a `Location`.
fn reply(request: &Request, text: &str) -> Reply {
    let (head, rest) = text.split_once(' ').unwrap_or((text, ""));
    let (status, rest) = head.parse().map_or((200, text), |status| (status, rest));
    let (link, body) = rest.split_once(" | ").unwrap_or(("", rest));
    match status {
        200 if request.line == "POST /mcp" => request.mcp_structured(body.parse().unwrap()),
        301 => Reply::text(status, "").header("Location", rest),
        _ => Reply::text(status, body)
            .header("Content-Type", "application/json")
            .header("Link", link),
    }
}

impl Scene {
    pub fn new(steps: &[&str], replies: &[&str]) -> Self {
        let script = Arc::new(Mutex::new(Script::default()));
        let served = Arc::clone(&script);
        let server = Server::start(move |request| {
            if let Some(reply) = request.mcp_preamble().filter(|_| request.line.ends_with("/mcp")) {
                return reply;
            }
            let (call, Script { replies, others }) =
                (describe(request), &mut *served.lock().unwrap());
            let mut places = (0..replies.len()).filter(|&at| replies[at].0 == call);
            match (places.next(), places.next()) {
                (Some(at), Some(_)) => reply(request, &replies.remove(at).1),
                (Some(at), None) => reply(request, &replies[at].1),
                (None, _) => {
                    let text = if call.starts_with("GET /docs") { "[]" } else { "{}" };
                    others.push(call);
                    reply(request, text)
                }
            }
        });
        let scene = Self { sandbox: Sandbox::new(), server, script };
        scene.sandbox.api("m", PATHS, "");
        scene.recipe(steps).replies(replies);
        scene
    }

    /// Each step is its tool and its keys, and depends on all before it. An `x-` key is the recipe's.
    pub fn recipe(&self, lines: &[&str]) -> &Self {
        let (keys, steps): (Vec<&str>, Vec<&str>) =
            lines.iter().partition(|it| it.starts_with("x-"));
        let mut earlier = Vec::new();
        let steps = steps.iter().map(|line| {
            let (id, keys) = line.split_once(' ').unwrap_or((line, ""));
            let step = step(id, &format!("depends_on: [{}], {keys}", earlier.join(", ")));
            earlier.push(id);
            step
        });
        let steps: Vec<_> = steps.collect();
        self.sandbox.file("m/a.recipes.yaml", recipe(&keys.join("\n    "), &steps));
        self
    }

    /// Each is `CALL -> REPLY`, where a call that is only a path is a GET.
    pub fn replies(&self, replies: &[&str]) -> &Self {
        let pairs = replies.iter().map(|it| it.split_once(" -> ").expect(it));
        let method = |call: &str| if call.starts_with('/') { "GET " } else { "" };
        self.script.lock().unwrap().replies =
            pairs.map(|(call, reply)| (format!("{}{call}", method(call)), reply.into())).collect();
        self
    }

    /// Leaves only overrides, for `user`, `json` and these `tools`.
    pub fn without_a_catalog(&self, tools: &str) -> &Self {
        let routes = "user: { route: GET /user }, json: { route: POST /json }";
        self.sandbox.file("m/a.overrides.yaml", format!("tools: {{ {routes}, {tools} }}"));
        std::fs::remove_file(self.sandbox.path("m/a.openapi.yaml")).unwrap();
        self
    }

    /// Has results passed on although they do not fit their schemas.
    pub fn lenient(&self) -> &Self {
        self.sandbox.file("m/agentbind.yaml", "lenient: [a]");
        self
    }

    /// Runs the recipe, and gives the calls for which no reply is scripted.
    pub fn run(&self, flags: &str) -> (Finished, Vec<String>) {
        let finished = self.sandbox.run(&format!(
            "run m/a.recipes.yaml r --base-url {0} --mcp-url {0}/mcp --overlap 1 \
             --retries 0 {flags}",
            self.server.url
        ));
        (finished, std::mem::take(&mut self.script.lock().unwrap().others))
    }

    #[track_caller]
    pub fn expect(&self, flags: &str, then: Then<'_>) -> Finished {
        let before = self.server.requests().len();
        let (finished, calls) = self.run(flags);
        // Warnings quote the recipe, and so might hold any of the words.
        let run = finished.stderr.split_once("Running r").map(|it| it.1);
        let error = finished.stderr.find("error").map(|at| &finished.stderr[at..]);
        let (status, sent, is_said) = match then {
            Then::Sends(sent) => (0, sent, true),
            Then::Skips(words) => (0, "", run.is_some_and(|it| it.contains(words))),
            Then::Stops(words) => (1, "", run.is_some_and(|it| it.contains(words))),
            Then::IsRefused(words) => {
                let is_silent = self.server.requests().len() == before;
                (1, "", is_silent && error.is_some_and(|it| it.contains(words)))
            }
        };
        let recipe = self.sandbox.read("m/a.recipes.yaml");
        assert!(
            finished.status == status && calls.join("; ") == sent && is_said,
            "not {then:?}, but status {} after {calls:?}\n{}\n{}",
            finished.status,
            recipe.split_once("Nothing.").unwrap().1,
            finished.stderr
        );
        finished
    }
}

impl Finished {
    pub fn output(&self) -> Value {
        self.stdout.parse().unwrap()
    }

    /// What the end of the run says that its steps left out.
    pub fn left_out(&self) -> Vec<&str> {
        self.stderr.lines().filter_map(|it| it.trim().strip_prefix("Left out ")).collect()
    }
}

#[track_caller]
pub fn expect(steps: &[&str], replies: &[&str], then: Then<'_>) -> Finished {
    Scene::new(steps, replies).expect("", then)
}

pub fn strs(all: &[String]) -> Vec<&str> {
    all.iter().map(String::as_str).collect()
}
