//! Runs against servers on loopback.

use serde_json::{Value, json};

use super::shop::{self, recipes, run_at, step};
use crate::http::{Reply, Server};
use crate::sandbox::{Finished, Sandbox};

fn results(finished: &Finished) -> Value {
    serde_json::from_str(&finished.stdout).unwrap()
}

#[test]
fn a_recipe_mixes_rest_and_mcp_and_shows_no_secret() {
    let (sandbox, server) = (shop::sandbox(), shop::server());
    let mut command =
        sandbox.command(&format!("{} --header-env X-Api-Key=SHOP_KEY", run_at(&server.url)));
    let finished =
        Finished::from(command.env("SHOP_KEY", "hunter2-key").output().unwrap()).exits(0);

    let requests = server.requests();
    assert!(requests.iter().all(|request| request.headers["x-api-key"] == "hunter2-key"));
    let over_rest: Vec<_> = requests.iter().filter(|it| !it.line.ends_with("/mcp")).collect();
    assert_eq!(over_rest[0].line, "GET /shelves/top%20left?limit=5");
    assert_eq!(server.tool_calls()[0]["arguments"], json!({ "skus": ["a", "b"] }));
    assert_eq!(over_rest[1].body, json!({ "card": "hunter2-card", "sku": "b" }));

    let results = results(&finished);
    assert_eq!(results["find"]["rows"][1]["state"], "refurbished");
    assert_eq!(
        results["buy"],
        json!({ "got": { "card": "[secret buy.card]", "sku": "b" }, "key": "[secret x-api-key]" })
    );
    insta::assert_snapshot!(finished.stderr);
}

#[test]
fn a_dry_run_prints_the_plan_and_calls_nothing() {
    let (sandbox, server) = (shop::sandbox(), shop::server());
    let flags = format!(
        "--base-url {} --header-env X-Api-Key=NOT_SET --tier free --state s.json",
        server.url
    );
    let finished =
        sandbox.run(&format!("run m/shop.recipes.json order --dry-run {flags}")).exits(0);
    insta::assert_snapshot!(finished.stdout);
    assert!(server.requests().is_empty() && !sandbox.path("s.json").exists());

    let ready = sandbox.run(&format!("{} --dry-run", run_at(&server.url))).exits(0);
    assert!(
        !ready.stdout.contains("needed") && !ready.stdout.contains("refused"),
        "{}",
        ready.stdout
    );
}

#[test]
fn a_run_that_could_not_finish_makes_no_call() {
    let (sandbox, server) = (shop::sandbox(), shop::server());
    let run = run_at(&server.url);
    for (arguments, status, words) in [
        (run.replace(" --allow byo_key", ""), 1, "help: pass `--allow byo_key`"),
        (
            run.replace("--mcp-url ", "--base-url shop="),
            1,
            "help: pass `--mcp-command` or `--mcp-url`",
        ),
        (format!("{run} --tier free"), 1, "needs the `api_pro` tier"),
        (run.replace(" order ", " ordr "), 2, "`order`"),
        (
            format!("{run} --header-env X-Api-Key=SHOP_KEY_NOT_SET"),
            2,
            "`SHOP_KEY_NOT_SET` for header",
        ),
        (format!("{run} --header-env shop:X-Api-Key=PATH"), 2, "is for no URL"),
        (format!("{run} --base-url shp={}", server.url), 2, "did you mean `shop`"),
        (format!("{run} --secret crad"), 2, "no step has a parameter `crad`"),
        (format!("{run} --route serch=GET"), 2, "did you mean `search`"),
        (format!("{run} --timeout 0"), 2, "more than 0 seconds"),
        (format!("{run} --mcp-command true"), 2, "two MCP servers"),
        (format!("{run} --until bset.poll=1"), 2, "did you mean `best`"),
    ] {
        assert_eq!(sandbox.run(&arguments).exits(status).says(words).stdout, "");
    }
    for (input, words) in [
        (
            r#"{ "find": { "shelf": "a" } }"#,
            "step `buy` of recipe `order` failed: its arguments are wrong",
        ),
        (r#"{ "find": { "shelf": "a" }, "buy": { "card": 123456 } }"#, "wrong at `/card`"),
        (
            r#"{ "find": { "shelf": "a", "limit": 1 } }"#,
            "`limit` is set by the step's `fixed_params`",
        ),
        (r#"{ "find": { "shlef": "a" } }"#, "did you mean `shelf`"),
        (r#"{ "fnid": {} }"#, "did you mean `find`"),
        (r#"{ "card": "123456" }"#, "put it under its step, such as `buy`"),
        (r#"{ "buy": { "card": "123456" "#, "line 1"),
        (r#"{ "buy": { "card" "123456" } }"#, "line 1, column 19: a file is not valid JSON"),
        (r#"{ "buy": { "card": x123456 } }"#, "line 1, column 20"),
        ("[]", "step id -> parameters"),
    ] {
        let finished = sandbox.file("input.json", input).run(&run).exits(1).says(words);
        assert!(!finished.stderr.contains("123456"), "{}", finished.stderr);
    }
    assert!(server.requests().is_empty(), "{:?}", server.lines());
}

#[test]
fn a_result_that_misfits_stops_the_run_and_is_printed() {
    let server = Server::start(|request| match request.line.contains("shelves") {
        true => Reply::json(json!({ "rows": [{ "sku": 7 }] })),
        false => request.mcp_preamble().unwrap(),
    });
    let finished = shop::sandbox().run(&run_at(&server.url)).exits(1);
    assert_eq!(results(&finished), json!({ "find": { "rows": [{ "sku": 7 }] } }));
    finished.says("at `/rows/0/sku`").says("Ring the shop.").says("not run: `best`");
}

#[test]
fn an_async_recipe_is_polled_until_a_path_has_a_value() {
    let (sandbox, server) = (shop::sandbox(), shop::server());
    let run = format!("{} --poll-every 0 --until", run_at(&server.url));
    assert_eq!(results(&sandbox.run(&format!("{run} best.poll=3")).exits(0))["best"]["poll"], 3);
    sandbox.run(&format!("{run} best.top.sku=z --deadline 0.05")).exits(1).says("deadline of 50ms");
}

#[test]
fn each_catalog_can_have_its_own_server_and_key() {
    let (sandbox, ours) = (shop::sandbox(), shop::server());
    let theirs = Server::start(|_| Reply::json(json!({})));
    let steps = [
        step("find", "search", json!({ "transport": "rest", "fixed_params": { "shelf": "a" } })),
        step(
            "tell",
            "notify",
            json!({ "transport": "rest", "input_map": { "text": "find.rows[*].sku" } }),
        ),
    ];
    let notify = json!({
        "operationId": "notify",
        "parameters": [{ "name": "text", "in": "query", "schema": { "type": "string" } }],
        "responses": {},
    });
    let api = json!({ "openapi": "3.1.0", "info": { "title": "Invented", "version": "1" }, "paths": { "/say": { "get": notify } } });
    sandbox
        .file("m/shop.recipes.json", recipes(&steps, json!({})))
        .file("m/chat.openapi.json", api.to_string());
    let servers = format!("--base-url {} --base-url chat={}", ours.url, theirs.url);
    let mut command = sandbox.command(&format!(
        "run m/shop.recipes.json order {servers} --header-env X-Api-Key=SHOP_KEY --header-env chat:X-Token=CHAT_KEY"
    ));
    Finished::from(
        command.envs([("SHOP_KEY", "shop-key"), ("CHAT_KEY", "chat-key")]).output().unwrap(),
    )
    .exits(0);

    assert_eq!(theirs.lines(), ["GET /say?text=a%2Cb%2Cc"]);
    let keys = |server: &Server| {
        ["x-api-key", "x-token"].map(|it| server.requests()[0].headers.contains_key(it))
    };
    assert_eq!((keys(&ours), keys(&theirs)), ([true, false], [false, true]));
}

#[test]
fn a_recipe_with_no_catalog_runs_on_routes_from_flags() {
    let (sandbox, server) = (Sandbox::new(), shop::server());
    let rest = json!({ "transport": "rest" });
    let steps = [step("find", "search", rest.clone()), step("best", "rank", rest)];
    sandbox.file("a.recipes.json", recipes(&steps, json!({})));
    let run = format!("run a.recipes.json order --base-url {0} --mcp-url {0}/mcp", server.url);
    sandbox.run(&run).exits(1).says("help: pass `--route` or `--over-mcp`");
    let mut command = sandbox.command(&format!("{run} --over-mcp rank --route"));
    let finished =
        Finished::from(command.arg("search=GET /shelves/all").output().unwrap()).exits(0);
    assert_eq!(results(&finished)["best"]["top"]["sku"], "b");
}
