//! The recipes that test the local driver send the same requests on Temporal, and end the same way.

use std::path::Path;
use std::sync::{Arc, Mutex};

use agentbind::recipe::Decision;
use agentbind::{Client, Json};
use agentbind_cli::worker::Manifests;
use agentbind_temporal::{Error, Temporal, Wait};
use clap::Parser;
use serde_json::{Value, json};

use crate::histories::audit;
use crate::http::{self, Reply, Request};
use crate::model::says;
use crate::scene::{KEY, beside, until};
use crate::server::Server;
use crate::zoo::{workflows, zoo};

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    manifests: Manifests,
}

/// All that a recipe decides of each request. Reads overlap, so they are sorted between two writes.
fn transcript(server: &http::Server) -> Vec<String> {
    let shown = |request: &Request| {
        let mut headers = Vec::from_iter(
            request.headers.iter().filter(|it| !["host", "content-length"].contains(&&**it.0)),
        );
        headers.sort();
        let call = &request.body["params"];
        let body = match call["name"].as_str() {
            Some(tool) => format!("{tool} {}", call["arguments"]),
            None => String::from_utf8_lossy(&request.bytes).into_owned(),
        };
        let port = server.url.rsplit(':').next().unwrap();
        format!("{} {headers:?} {body}", request.line).replace(port, "PORT")
    };
    let is_call = |it: &&Request| !it.line.ends_with("/mcp") || it.body["method"] == "tools/call";
    let mut lines = Vec::from_iter(server.requests().iter().filter(is_call).map(shown));
    let is_read = |line: &String| line.starts_with("GET") || line.contains("screen_stocks");
    lines.chunk_by_mut(|a, b| is_read(a) && is_read(b)).for_each(<[String]>::sort);
    lines
}

/// The recipes of a folder for a new server, as the commands load them.
fn load(
    folder: &str,
    id: &str,
    url: &str,
) -> (Vec<String>, Client, Arc<agentbind::__private::Recipe>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder);
    let flags = format!(
        "--recipe {id} --base-url {url} --mcp-url {url}/mcp --assume-tools --model m --model-url {url}/v1 --allow byo_key,arazzo/may-be-absent,arazzo/unreachable,arazzo/undeclared-header --poll-every 0.05"
    );
    let words = ["worker", folder.to_str().unwrap()].into_iter().chain(flags.split(' '));
    let manifests = Flags::parse_from(words).manifests;
    let (snapshots, client) = manifests.load().unwrap();
    (snapshots, client, manifests.load_for_local_runs().unwrap().remove(0))
}

/// Runs a recipe on both drivers, each against a new server, and gives how it has ended.
async fn compare(
    server: &Server,
    (folder, id, input): (&str, &str, Value),
    start: fn() -> http::Server,
) -> Result<Json, String> {
    static COUNT: Mutex<usize> = Mutex::new(0);
    let name = format!("{id}-{}", {
        let mut count = COUNT.lock().unwrap();
        *count += 1;
        *count
    });
    let (local, hosted) = (start(), start());
    let port = |server: &http::Server| server.url.rsplit(':').next().unwrap().to_owned();

    let (_, client, recipe) = load(folder, id, &local.url);
    let run = agentbind::__private::run_for_json(&client, &recipe, input.clone());
    let expected = run.approve_with(|_| async { Some(Decision::approve("ann")) }).await;
    let expected = expected.map(|it| Json::object(it).to_string()).map_err(|it| it.to_string());

    let (snapshots, client, _) = load(folder, id, &hosted.url);
    let temporal = Temporal::new(server.client().await, &name).key(KEY.parse().unwrap());
    let worker =
        temporal.worker_of_snapshots(snapshots.iter().map(String::as_str), client).unwrap();
    let ended = beside(worker, async {
        let run = temporal.start_json(&name, id, input).await.unwrap();
        // A local run ends at a write in doubt, for the reason that this one waits with.
        let doubt = until(async || {
            let waiting = run.waiting().await.ok()??;
            if waiting.kind == Wait::Approval {
                run.decide(&waiting, &Decision::approve("ann")).await.unwrap();
            }
            (waiting.kind == Wait::Decision).then_some(waiting.reason)
        });
        tokio::select! {
            reason = doubt => Err(reason),
            output = run.output() => match output {
                Err(Error::Failed { message, .. }) => Err(message.split("; of its writes").next().unwrap().to_owned()),
                output => Ok(output.unwrap().to_string()),
            },
        }
    }).await;
    let [expected, ended] = [(expected, &local), (ended, &hosted)].map(|(end, server)| {
        end.map(|it| it.replace(&port(server), "PORT"))
            .map_err(|it| it.replace(&port(server), "PORT"))
    });
    assert_eq!((&ended, transcript(&hosted)), (&expected, transcript(&local)), "{id}");
    ended.map(|it| it.parse().unwrap())
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn each_construct_of_arazzo() {
    let (server, mut endings) = (Server::start().await, Vec::new());
    for (id, input) in workflows() {
        endings.push(
            compare(&server, ("codegen/cli/tests/cli/run/arazzo/zoo.arazzo.yaml", id, input), zoo)
                .await
                .is_ok(),
        );
    }
    assert!(endings.len() >= 50 && endings.contains(&true) && endings.contains(&false));
    audit(&server).await;
}

/// The servers of all the manifests below, in one.
fn world() -> http::Server {
    let (mut polls, mut bookings, mut turns) = (0, 0, 0);
    http::Server::start(move |request| {
        let (route, query) = request.line.split_once('?').unwrap_or((&request.line, ""));
        let issue = |number: usize| json!({ "id": number * 10, "number": number, "kind": (["bug", "chore", "feature"][number % 3]) });
        let name =
            request.body.get("name").or(request.body.get("username")).cloned().unwrap_or_default();
        let created = |body: Value| {
            Reply::text(201, body.to_string()).header("Content-Type", "application/json")
        };
        match route {
            _ if route.ends_with("/mcp") => request.mcp_preamble().unwrap_or_else(|| tool(request)),
            "POST /v1/chat/completions" => {
                turns += 1;
                says(&json!({ "symbol": "KELP", "confidence": if turns == 1 { "total" } else { "high" }, "risks": [] }).to_string())
            }
            "GET /repos/zoo/issues" => {
                let page: usize = query
                    .split('&')
                    .find_map(|it| it.strip_prefix("page="))
                    .map_or(1, |it| it.parse().unwrap());
                Reply::json(
                    json!({ "total": 6, "items": Vec::from_iter((page * 3 - 2..=page * 3).filter(|_| page < 3).map(issue)) }),
                )
            }
            "GET /repos/zoo/issues/5" => Reply::text(404, ""),
            _ if route.starts_with("GET /repos/zoo/issues/") => {
                Reply::json(issue(route.rsplit('/').next().unwrap().parse().unwrap()))
            }
            "POST /repos/zoo/releases" | "GET /releases/7" => {
                polls += 1;
                Reply::json(
                    json!({ "id": 7, "url": "/r/7", "state": if polls < 4 { "building" } else { "ready" } }),
                )
            }
            "GET /tables" => Reply::json(json!({ "free": 1, "tables": [{ "id": 4, "seats": 2 }] })),
            "POST /bookings" => {
                bookings += 1;
                if bookings == 1 { Reply::text(503, "") } else { created(json!({ "code": "B4" })) }
            }
            _ if route.starts_with("GET") && route.ends_with("/hooks") => Reply::json(json!([])),
            _ if name == "taken" => Reply::text(409, "it exists"),
            _ if name == "lost" => Reply::Drop,
            _ if route.starts_with("POST") => {
                created(json!({ "id": 1, "name": name, "html_url": format!("/{name}") }))
            }
            _ => Reply::text(404, "nothing is there"),
        }
    })
}

fn tool(request: &Request) -> Reply {
    let (tool, given) =
        (request.body["params"]["name"].as_str().unwrap(), &request.body["params"]["arguments"]);
    let row = |symbol: &str| json!({ "symbol": symbol, "price": 1.5, "sector": given["preset"] });
    let rating = |symbol| json!({ "symbol": symbol, "score": 7, "verdict": "buy" });
    request.mcp_structured(match tool {
        "screen_stocks" => json!({ "rows": (["KELP", "TIDE", "MOSS", "YURT"].map(row)) }),
        "rate_stocks" => json!({ "ratings": Vec::from_iter(given["symbols"].as_array().unwrap().iter().map(rating)) }),
        "save_watchlist" => json!({ "url": given["name"] }),
        "create_org" => json!({ "id": 1, "name": given["name"] }),
        "create_repo" if given["name"] == "fresh" => json!({ "id": 10, "state": "new", "topic": "ci" }),
        "create_repo" => json!({ "id": 11, "state": "moved" }),
        "list_hooks" => json!({ "hooks": Vec::from_iter((given["repo"] == 11).then(|| json!({ "url": "https://ci.example" }))) }),
        "add_hook" => json!({ "id": 7, "key": "invented-key-4711" }),
        "review" if given["org"] == "zoo" => json!({ "score": 0.5 }),
        "review" => json!({ "score": "none" }),
        _ => json!({}),
    })
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn recipes_over_rest_mcp_and_a_model() {
    let (server, demo, steps) =
        (Server::start().await, "generated/manifests", "tests/recipes/fixtures/steps");
    let forge = |names: &[&str]| json!({ "name": "zoo", "repo_names": names, "hook_url": "https://ci.example" });
    for (case, succeeds) in [
        (
            (
                demo,
                "release_notes",
                json!({ "repo": "zoo", "token": "invented-token-4711", "publish": { "draft": true } }),
            ),
            true,
        ),
        ((demo, "release_notes", json!({ "repo": "gone" })), false),
        ((demo, "provision", forge(&["one", "two"])), true),
        ((demo, "provision", forge(&["one", "taken", "three"])), false),
        ((demo, "provision", forge(&["one", "lost", "three"])), false),
        ((demo, "screen_then_rate", json!({ "screen": { "preset": "value" } })), true),
        ((demo, "screen_then_rate", json!({ "screen": { "preset": "other" } })), false),
        ((demo, "build_watchlist", json!({ "save": { "name": "best" } })), true),
        (
            (demo, "best_of_screens", json!({ "presets": ["value", "growth"], "max_price": 20 })),
            true,
        ),
        ((demo, "pick_one", json!({})), true),
        ((demo, "bookTable", json!({ "name": "Ann", "guests": 2 })), true),
        ((steps, "provision", json!({ "team": "zoo", "names": ["fresh", "hooked"] })), true),
        ((steps, "provision", json!({ "team": "farm", "names": ["hooked", "fresh"] })), true),
        (
            (steps, "unrelated", json!({ "check": { "review": { "org": "zoo", "pin": "4711" } } })),
            true,
        ),
    ] {
        let ended = compare(&server, case.clone(), world).await;
        assert_eq!(ended.is_ok(), succeeds, "{case:?}: {ended:?}");
    }
    audit(&server).await;
}
