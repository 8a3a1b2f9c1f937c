//! Served recipes that run other recipes, and that ask for approval.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{ask, order, shop};
use crate::http::Server;
use crate::mcp::{finish, listening, script};
use crate::programs::mcp_program;
use crate::run::shop::{recipes, step};
use crate::sandbox::{Finished, Sandbox};

/// A shop in which `order` runs `part`, whose step `buy` leaves `sku` and the secret `card` to its caller.
fn nested(outer: Value, inner: Value) -> (Sandbox, Server) {
    let sandbox = shop(json!({}), json!({}));
    sandbox.file("shop.recipes.json", recipes(&[step("all", "recipe:part", outer)], json!({})));
    let part = recipes(&[step("buy", "purchase", inner)], json!({ "id": "part" }));
    sandbox.file("part.recipes.json", part);
    (sandbox, echo())
}

fn echo() -> Server {
    Server::mcp(|request| request.mcp_structured(request.body["params"]["arguments"].clone()))
}

#[test]
fn a_secret_inside_another_recipe_comes_from_the_operator() {
    let (sandbox, server) = nested(json!({}), json!({}));
    let (answers, finished) = ask(&sandbox, "--recipe order", &[json!({})]);
    finished.says("pass `--secret-env all/buy.card=VAR`");
    assert_eq!(answers[0]["result"]["tools"], json!([]));

    let buy = |parameters| order(json!({ "all": { "buy": parameters } }));
    let requests =
        [json!({}), buy(json!({ "sku": "walnut-table" })), buy(json!({ "sku": "A", "card": "x" }))];
    for name in ["card", "all/buy.card"] {
        let flags = format!("--recipe order --secret-env {name}=CARD --mcp-url {}", server.url);
        let (answers, _) = ask(&sandbox, &flags, &requests);
        let schema = answers[0]["result"]["tools"][0]["inputSchema"].to_string();
        assert!(schema.contains("sku") && !schema.contains("card"), "{schema}");
        assert_eq!(
            answers[1]["result"]["structuredContent"]["all"]["buy"],
            json!({ "sku": "walnut-table", "card": "[secret all/buy.card]" })
        );
        assert!(answers[2].to_string().contains("`all/buy.card` is a secret"), "{}", answers[2]);
        assert_eq!(server.tool_calls().last().unwrap()["arguments"]["card"], "4000-invented");
    }
    ask(&sandbox, "--recipe order --secret-env all/pay.card=CARD", &[]).1.exits(2);
}

#[test]
fn a_paid_step_inside_another_recipe_needs_consent() {
    let (sandbox, _) = nested(json!({}), json!({}));
    let paid = step("buy", "search", json!({ "external_call": "byo_key" }));
    sandbox
        .file("part.recipes.json", recipes(&[paid], json!({ "id": "part", "llm_required": true })));
    ask(&sandbox, "--recipe order", &[]).1.says("pass `--allow byo_key`");
    let (answers, _) = ask(&sandbox, "--recipe order --allow byo_key", &[json!({})]);
    let tool = &answers[0]["result"]["tools"][0];
    assert!(tool["description"].as_str().unwrap().contains("Cost: "));
    assert_eq!(tool["annotations"]["readOnlyHint"], false);
}

/// Calls `order`, and goes away once it is asked. Gives the question's text.
fn leave_at_the_question(sandbox: &Sandbox, flags: &str, arguments: Value) -> (String, Finished) {
    let mut command = sandbox.command(&format!("serve . --recipe order {flags}"));
    command.env("CARD", "4000-invented");
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, mut call) = (command.spawn().unwrap(), order(arguments));
    call["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": { "form": {} } },
    });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call });
    writeln!(child.stdin.as_mut().unwrap(), "{call}").unwrap();
    let line = BufReader::new(child.stdout.as_mut().unwrap()).lines().next();
    let finished = Finished::from(child.wait_with_output().unwrap());
    let answer: Value = line.unwrap_or_else(|| panic!("{finished:?}")).unwrap().parse().unwrap();
    let message = answer["result"]["inputRequests"]["approval"]["params"]["message"].as_str();
    (message.unwrap_or_else(|| panic!("{answer}")).to_owned(), finished)
}

#[test]
fn a_question_hides_an_inner_secret_and_nothing_beside_it() {
    let (asks, plain) = (json!({ "x-approve": "Buy it?" }), json!({}));
    let call = r#"{"sku":"walnut-table","card":"[secret all/buy.card]"}"#;
    for (outer, inner, shown) in [
        (&asks, &plain, format!("    recipe:part {{\"buy\":{call}}}\n")),
        (&plain, &asks, format!("    purchase {call}\n")),
    ] {
        let (sandbox, server) = nested(outer.clone(), inner.clone());
        let flags = format!("--secret-env card=CARD --mcp-url {}", server.url);
        let arguments = json!({ "all": { "buy": { "sku": "walnut-table" } } });
        let (message, _) = leave_at_the_question(&sandbox, &flags, arguments);
        assert!(message.contains(&shown), "{message}");
    }
}

#[test]
fn a_question_hides_only_the_secret_among_what_is_mapped_to_an_inner_step() {
    let map = json!({ "buy.sku": "$input.item", "buy.card": "$input.number" });
    let outer = json!({ "x-approve": "Buy it?", "input_map": map, "depends_on": [] });
    let (sandbox, server) = nested(json!({}), json!({}));
    let text = json!({ "type": "string" });
    let input =
        json!({ "required": ["item", "number"], "properties": { "item": text, "number": text } });
    let job = recipes(&[step("all", "recipe:part", outer)], json!({ "x-input": input }));
    sandbox.file("shop.recipes.json", job);
    let flags = format!("--secret-env number=CARD --mcp-url {}", server.url);
    let (message, _) = leave_at_the_question(&sandbox, &flags, json!({ "item": "walnut-table" }));
    assert!(message.contains(r#"{"sku":"walnut-table","card":"[secret "#), "{message}");
}

#[test]
fn an_input_that_feeds_an_inner_secret_is_not_offered() {
    let (sandbox, _) = nested(json!({}), json!({}));
    let input =
        |name: &str| json!({ "required": [name], "properties": { name: { "type": "string" } } });
    let buy = json!({ "input_map": { "card": "$input.pan" }, "fixed_params": { "sku": "A" }, "depends_on": [] });
    let part = json!({ "id": "part", "x-input": input("pan") });
    sandbox.file("part.recipes.json", recipes(&[step("buy", "purchase", buy)], part));
    let all = json!({ "input_map": { "pan": "$input.number" }, "depends_on": [] });
    let job = recipes(&[step("all", "recipe:part", all)], json!({ "x-input": input("number") }));
    sandbox.file("shop.recipes.json", job);
    ask(&sandbox, "--recipe order", &[]).1.says("pass `--secret-env number=VAR`");
}

/// `order` makes two writes through `part`, and then asks for a third.
fn asking() -> Sandbox {
    let input = json!({ "required": ["names"], "properties": { "names": { "type": "array" } } });
    let steps = [
        step("all", "recipe:part", json!({ "x-for-each": "$input.names", "max_items": 5 })),
        step("ship", "ship", json!({ "x-approve": "Ship them?", "depends_on": ["all"] })),
    ];
    let sandbox = Sandbox::new();
    sandbox.file("a.recipes.json", recipes(&steps, json!({ "x-input": input })));
    let part = recipes(&[step("pay", "pay", json!({}))], json!({ "id": "part" }));
    sandbox.file("part.recipes.json", part);
    sandbox
}

#[test]
fn a_run_that_is_left_at_its_question_logs_its_inner_writes() {
    let server = echo();
    let flags = format!("--approval-timeout 600 --mcp-url {}", server.url);
    let (_, finished) = leave_at_the_question(&asking(), &flags, json!({ "names": [1, 2] }));
    finished.exits(0).says("cancelled: step `all/pay` started 2 times, and the last time wrote\n");
    assert_eq!(server.tool_calls().len(), 2);
}

#[test]
#[ignore = "needs the official SDKs"]
fn both_official_clients_approve_and_decline_in_both_revisions_on_both_transports() {
    let (sandbox, server) = (asking(), echo());
    let serve = format!("serve . --recipe order --mcp-url {}", server.url);
    let (_served, url) = listening(&mut sandbox.command(&format!("{serve} --no-token --http")));
    let child = [env!("CARGO_BIN_EXE_agentbind")].into_iter().chain(serve.split(' ')).collect();
    for (program, client) in [("node", "approver.cjs"), ("python", "approver.py")] {
        for mode in ["legacy", "2026-07-28"] {
            for target in [&vec![url.as_str()], &child] {
                let (before, mut command) = (server.tool_calls().len(), mcp_program(program));
                command.arg(script(client)).args([mode, "order", r#"{"names":[1]}"#]).args(target);
                let seen = finish(command.current_dir(sandbox.path(""))).exits(0).stdout;
                let seen: Value = serde_json::from_str(&seen).unwrap();
                let case = format!("{program} {mode} {target:?}: {seen}");
                assert!(seen["questions"][1].as_str().unwrap().contains("    ship {}\n"), "{case}");
                assert_eq!(seen["results"][0]["structuredContent"]["ship"], json!({}), "{case}");
                let rejection = seen["results"][1]["content"][0]["text"].as_str().unwrap();
                assert!(rejection.contains("rejected by the user of \"editor\""), "{case}");
                let calls = server.tool_calls();
                let names: Vec<_> = calls[before..].iter().map(|it| &it["name"]).collect();
                assert_eq!(names, ["pay", "ship", "pay"], "{case}");
            }
        }
    }
}
