//! `RUST_LOG`.

use serde_json::Value;

use super::shop::{self, run_at};
use crate::sandbox::Finished;

/// The standard error of a run over REST and MCP.
fn logged(filter: &str, flags: &str) -> String {
    let (sandbox, server) = (shop::sandbox(), shop::server());
    let line = format!("{} --header-env X-Api-Key=SHOP_KEY{flags}", run_at(&server.url));
    let output =
        sandbox.command(&line).env("SHOP_KEY", "hunter2-key").env("RUST_LOG", filter).output();
    let finished = Finished::from(output.unwrap()).exits(0);
    serde_json::from_str::<Value>(&finished.stdout).unwrap();
    finished.stderr
}

#[test]
fn the_most_verbose_log_has_our_traces_alone_and_no_secret() {
    let log = logged("trace,rmcp=trace,hyper_util=trace", "");
    let response = log.lines().find(|it| it.contains(": response ")).unwrap();
    for words in [" INFO ", r#"recipe="order""#, r#"/shelves/REDACTED""#, "status_code=200"] {
        assert!(response.contains(words), "{response}");
    }
    assert!(log.contains("run finished"), "{log}");
    for words in ["hunter2", "top%20left", "TRACE", "DEBUG"] {
        assert!(!log.contains(words), "{log}");
    }
}

#[test]
fn the_filter_is_obeyed_as_far_as_it_can_be_read() {
    for (filter, is_heard) in
        [("warn", false), ("info,agentbind=off", false), ("app=loud, agentbind=info", true)]
    {
        assert_eq!(logged(filter, "").contains("run finished"), is_heard, "{filter}");
    }
}

#[test]
fn progress_in_json_stays_json() {
    let log = logged("info", " --progress json");
    let lines: Vec<Value> = log.lines().map(|line| line.parse().unwrap()).collect();
    assert!(lines.iter().any(|it| it["event"] == "trace"), "{log}");
}
