//! Idempotency keys, against a FastAPI app that requires and honours them.

use std::fs;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::shop::{recipes, step};
use crate::downstream::checkout;
use crate::programs::{Running, free_port, program};
use crate::sandbox::Sandbox;

#[test]
#[ignore = "needs FastAPI and uvicorn in target/servers"]
fn each_payment_is_made_once_through_a_lost_reply_and_a_kill() {
    let (sandbox, port) = (Sandbox::new(), free_port());
    let each = json!({ "transport": "rest", "x-for-each": "$input.names", "input_map": { "name": "$item" }, "depends_on": [] });
    let names = json!({ "type": "array", "items": { "type": "string" }, "maxItems": 9 });
    let input = json!({ "x-input": { "properties": { "names": names }, "required": ["names"] } });
    sandbox.file("m/bank.recipes.json", recipes(&[step("pay", "pay", each)], input));
    sandbox.file("input.json", r#"{ "names": ["a", "a", "lost", "slow", "z"] }"#);
    let mut python = program("python");
    python.arg(checkout().join("codegen/cli/tests/cli/run/payments.py"));
    let _server = Running::start(python.arg(sandbox.path("m")).arg(port.to_string()), port);
    let log = || fs::read_to_string(sandbox.path("m/log")).unwrap_or_default();

    let run = format!(
        "run m/bank.recipes.json order --input input.json --base-url http://127.0.0.1:{port}"
    );
    let planned = sandbox.run(&format!("{run} --dry-run")).exits(0).stdout;
    assert!(planned.contains("may write, with a key in Idempotency-Key"), "{planned}");

    let run = format!("{run} --state state");
    let mut first = sandbox.command(&run).stderr(Stdio::null()).spawn().unwrap();
    while !log().contains("began slow") {
        assert!(first.try_wait().unwrap().is_none(), "{}", log());
        thread::sleep(Duration::from_millis(20));
    }
    first.kill().unwrap();
    first.wait().unwrap();
    let calls = || {
        let history = sandbox.run("inspect state --format json").exits(0).stdout;
        history.parse::<Value>().unwrap()["calls"].take()
    };
    let in_doubt = calls()[3].take();
    assert_eq!(in_doubt["effect"], "unknown");

    let output: Value = sandbox.run(&run).exits(0).stdout.parse().unwrap();
    assert_eq!(output, json!({ "pay": [1, 2, 3, 4, 5] }));
    let expected = "paid a, paid a, paid lost, replayed lost, began slow, busy slow, paid slow, replayed slow, paid z";
    assert_eq!(Vec::from_iter(log().lines()).join(", "), expected);
    let done = calls()[3].take();
    assert_eq!((&done["effect"], &done["repeated"]), (&json!("done"), &json!(false)));
    assert_eq!(done["idempotency_key"].as_str().unwrap(), in_doubt["idempotency_key"]);
}
