//! What the command takes for a secret, and what it does not.

use serde_json::json;

use super::shop::{recipes, step};
use crate::http::{Reply, Server};
use crate::sandbox::Sandbox;

#[cfg(unix)]
#[test]
fn a_variable_or_a_key_in_a_servers_command_is_hidden_and_a_setting_is_not() {
    const SERVER: &str = r#"
read -r line
echo '{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"sh","version":"1"}}}'
read -r line; read -r line
echo '{"jsonrpc":"2.0","id":1,"result":{}}'
read -r line
echo '{"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"'"$API_KEY $OTHER $2 $MODE"'"}]}}'
"#;
    let sandbox = Sandbox::new();
    sandbox
        .file("a.recipes.json", recipes(&[step("a", "a", json!({}))], json!({})))
        .file("server.sh", SERVER);
    let run = |variables: &str| -> crate::sandbox::Finished {
        let mut command =
            sandbox.command("run a.recipes.json order --state s --record r --mcp-command");
        command.arg(format!("{variables} sh server.sh --token hunter")).output().unwrap().into()
    };
    let printed = run("API_KEY=hunters OTHER=hunter22 MODE=json").exits(0).stdout;
    assert!(printed.contains("[secret API_KEY] [secret OTHER] [secret --token] json"), "{printed}");
    assert!(!(sandbox.read("s") + &sandbox.read("r")).contains("hunter"));

    sandbox.unfinish("s");
    run("API_KEY=rotated OTHER=hunter22 MODE=json").exits(0).says("Restored a");
    sandbox.unfinish("s");
    run("API_KEY=hunters OTHER=hunter22 MODE=text")
        .exits(1)
        .says("another server")
        .says("`--same-server`");
}

#[test]
fn a_learned_schema_accepts_the_result_that_it_was_learned_from() {
    let server = Server::start(|_| {
        Reply::json(json!({ "json_url": "x", "for sk-hunter2": 1, "pin": 987654 }))
    });
    let sandbox = Sandbox::new();
    let steps = [step("a", "a", json!({ "transport": "rest" }))];
    sandbox.file("a.recipes.json", recipes(&steps, json!({})));
    sandbox.file("a.overrides.yaml", "tools:\n  a:\n    route: GET /a\n");
    let run = format!(
        "run a.recipes.json order --base-url {}?format=json&k=sk-hunter2&pin=987654",
        server.url
    );
    assert!(sandbox.run(&format!("{run} --record r")).exits(0).stdout.contains("\"json_url\""));
    sandbox.run("catalog learn r").exits(0);
    let learned = sandbox.read("a.overrides.yaml");
    assert!(learned.contains("json_url") && !learned.contains("secret"), "{learned}");
    sandbox.run(&run).exits(0);
}
