//! A program means the same whichever features of serde_json the rest of its build turns on.

use std::process::Command;

use serde_json::json;

use crate::downstream::{Downstream, checkout};
use crate::http::{Reply, Server};
use crate::sandbox::{Finished, Sandbox};

/// It spells its numbers as serde_json never would.
fn shop() -> Server {
    let json = |text: &str| Reply::text(200, text).header("Content-Type", "application/json");
    Server::start(move |request| match request.line.as_str() {
        "GET /offer" => json(r#"{"stock":2.00,"price":150e-2}"#),
        line if line.starts_with("POST /orders") => Reply::text(204, ""),
        _ => request.mcp_preamble().unwrap_or_else(|| {
            let result = json!({ "content": [], "structuredContent": { "net": 1.5 } });
            json(&request.mcp_message(result).to_string().replace("1.5", "1.50"))
        }),
    })
}

/// Each REST request, with the names of its parts.
fn sent(server: &Server) -> Vec<String> {
    let rest = server.requests().into_iter().filter(|it| !it.line.ends_with("/mcp"));
    rest.map(|request| {
        let body = String::from_utf8(request.bytes).unwrap();
        let names = body.split("name=\"").skip(1).filter_map(|it| it.split('"').next());
        names.fold(request.line, |line, name| format!("{line} {name}"))
    })
    .collect()
}

#[test]
fn bindings_requests_and_state_files_are_those_of_the_command() {
    let user = Downstream::with_other_json("other-json").with_build_script();
    user.copy(checkout().join("tests/features"), ".").passes("build");
    let folder = Sandbox::new();
    folder.copy_tree(&checkout().join("tests/features"), ".");
    folder.file("input.json", r#"{"order":{"key":"k","file":"f","policy":"p"}}"#);
    let program = |server: &Server, state: &str| {
        let mut program = Command::new(user.binary());
        program.args([&server.url, state]).current_dir(folder.path(""));
        Finished::from(program.output().unwrap()).exits(0).stdout
    };
    let command = |server: &Server, state: &str| {
        let options = format!("--base-url {} --input input.json --state {state}", server.url);
        folder.run(&format!("run manifests/shop.recipes.yaml buy {options}")).exits(0);
    };
    let expected = [
        "GET /offer",
        "POST /orders?price=1.5&amount=2.5 policy key file",
        "POST /orders?price=123456789012345678901234567890&amount=2.5&id=0",
    ];

    // Each resumes the run of the other, and sends none of its calls again.
    let server = shop();
    let bindings = program(&server, "program.json");
    folder.unfinish("program.json");
    command(&server, "program.json");
    assert_eq!(sent(&server), expected);
    let server = shop();
    command(&server, "command.json");
    folder.unfinish("command.json");
    program(&server, "command.json");
    assert_eq!(sent(&server), expected);

    assert_eq!(bindings, folder.run("generate manifests").exits(0).stdout);
}

#[test]
fn stored_files_open() {
    let user = Downstream::with_other_json("other-json-stored").with_build_script();
    user.copy(checkout().join("tests/stored"), ".").passes("test --test program");
}
