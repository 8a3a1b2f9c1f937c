//! The manual's Finmagine page, built as a crate and run against a stand-in on loopback.

use std::process::Command;

use serde_json::json;

use crate::downstream::Downstream;
use crate::http::{Reply, Server};

const PAGE: &str = include_str!("../../docs/finmagine.md");

#[test]
fn the_page_leads_to_a_typed_call() {
    let mut polls = 0..;
    let server = Server::start(move |request| match request.line.split_once("/api/v1") {
        Some(("GET ", "/screen/low%20debt")) => Reply::json(
            json!({ "rows": (1..=7).map(|n| json!({ "symbol": format!("S{n}") })).collect::<Vec<_>>() }),
        ),
        Some(("POST ", "/reports")) => Reply::json(json!({ "job": "j1" })),
        Some(("GET ", "/reports/j1")) => {
            Reply::json(json!({ "done": polls.next() == Some(1), "text": "All invented." }))
        }
        _ => Reply::text(404, ""),
    });
    let page = PAGE.replace("https://finmagine.com", &server.url).replace("from_secs(30)", "ZERO");
    assert!(!page.contains("https:"), "the crate can reach only the stand-in");

    // A code block whose first line is a comment with a path is a file.
    let user = Downstream::new("finmagine-page").with_build_script();
    for block in page.split("```").skip(1).step_by(2) {
        let (_language, code) = block.split_once('\n').unwrap();
        let first = code.lines().next().unwrap();
        if let Some(path) = first.strip_prefix("# ").or(first.strip_prefix("// ")) {
            user.file(path, code);
        }
    }
    assert!(!user.passes("build").stderr.contains("warning: finmagine-page"));

    let mut program = Command::new(user.binary());
    program.current_dir(&user.root).env("FINMAGINE_KEY", "invented");
    let [first, second] = [(); 2].map(|()| program.output().unwrap());
    assert_eq!(first.stdout, b"All invented.\nResearch only, not advice.\n", "{first:?}");
    assert!(String::from_utf8_lossy(&second.stderr).contains("cause: Finished"), "{second:?}");
    let requests = server.requests();
    assert_eq!(requests.len(), 4, "two polls, and nothing in the second run");
    assert_eq!(requests[1].body, json!({ "symbols": ["S1", "S2", "S3", "S4", "S5"] }));
    assert_eq!(requests[1].headers["x-api-key"], "invented");
}
