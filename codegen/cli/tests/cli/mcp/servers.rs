//! `--servers`, the variables of a command, and the end of a child.

use serde_json::{Value, json};

use super::finish;
use crate::http::Server;
use crate::run::shop::{recipes, step};
use crate::sandbox::Sandbox;

/// It notes its variables and arguments, and stays after its input has ended until it gets SIGTERM.
const SERVER: &str = r#"
env > variables; echo "$@" > arguments
trap 'echo politely > ended; exit' TERM
echo 'Starting up...'
while read -r line; do
  id=${line#*'"id":'}; id=${id%%[,\}]*}
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
    *'"tools/list"'*) result='{"tools":[{"name":"note","inputSchema":{"type":"object"},"x-new":[1]}]}' ;;
    *'"tools/call"'*) result='{"content":[{"type":"text","text":"'$1'"}]}' ;;
    *) continue ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
[ -z "$LINGER" ] || { sleep 600 >/dev/null 2>&1 & wait; }
"#;

fn notes() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .file("server.sh", SERVER)
        .file("m/a.recipes.json", recipes(&[step("it", "note", json!({}))], json!({})));
    sandbox.file(
        "m/notes.tools.json",
        r#"{"tools":[{"name":"note","inputSchema":{"type":"object"}}]}"#,
    );
    sandbox
}

const RUN: &str = "run m/a.recipes.json order";

#[test]
fn a_server_of_the_file_gets_its_own_variables_and_few_others() {
    let sandbox = notes();
    sandbox.file(".vscode/mcp.json", "\u{feff}{ // as an editor writes it\r\n\"servers\": {
        \"notes\": { \"type\": \"stdio\", \"command\": \"sh\", \"args\": [\"${workspaceFolder}/server.sh\", \"${env:PIN}\", 7],
                     \"env\": { \"LEVEL\": \"${LEVEL:-info}\", \"ODD\": \"a${1}\", }, },
        \"unused\": { \"url\": \"${NOT_SET}\" } } }");
    let mut command = sandbox.command(&format!("{RUN} --servers .vscode/mcp.json"));
    let output = finish(command.env("PIN", "a1B2c3D4e5").env("UNRELATED", "1")).exits(0).stdout;
    assert_eq!(output.parse::<Value>().unwrap()["it"], "[secret PIN]");
    assert_eq!(sandbox.read("arguments"), "a1B2c3D4e5 7\n");
    let variables = sandbox.read("variables");
    assert!(variables.contains("LEVEL=info") && variables.contains("PATH="));
    assert!(variables.contains("ODD=a${1}"));
    assert!(!variables.contains("UNRELATED") && !variables.contains("PIN="), "{variables}");
}

#[test]
fn a_server_at_the_top_level_starts_in_its_workspace_and_defaults_may_nest() {
    let sandbox = notes();
    let entry = json!({ "command": "sh", "args": ["server.sh", "${FIRST:-${SECOND:-c}/notes}"] });
    sandbox.file("work/server.sh", SERVER);
    sandbox.file("work/.vscode/mcp.json", json!({ "$schema": "a", "notes": entry }).to_string());
    let run = || sandbox.command(&format!("{RUN} --servers work/.vscode/mcp.json"));
    for (variable, expected) in
        [("FIRST", "/a\n"), ("SECOND", "/a/notes\n"), ("THIRD", "c/notes\n")]
    {
        finish(run().env(variable, "/a")).exits(0);
        assert_eq!(sandbox.read("work/arguments"), expected);
    }
    assert!(!sandbox.path("arguments").exists());
    finish(run().env("HOME", sandbox.path("work").canonicalize().unwrap())).exits(0);
    assert!(sandbox.path("arguments").exists(), "the home folder is no workspace");
}

#[test]
fn a_fault_in_the_file_is_named() {
    let sandbox = notes();
    let of = |entry: Value| json!({ "mcpServers": { "notes": entry } }).to_string();
    for (text, words) in [
        ("{\n\"servers\": {]".to_owned(), "line 2"),
        ("{}".to_owned(), "no object `mcpServers` or `servers`"),
        (
            of(json!({ "command": "${NOT_SET}" })),
            "server `notes` of `mcp.json` needs the variable `NOT_SET`",
        ),
        (
            of(json!({ "command": "sh", "env": { "A": "${input:key}" } })),
            "only an editor can fill in",
        ),
        (of(json!({ "command": "sh", "args": "server.sh" })), "`args` that are not an array"),
        (of(json!({ "type": "sse", "url": "http://localhost:1/sse" })), "HTTP+SSE"),
        (of(json!({ "command": "sh", "cwd": "nowhere" })), "`cwd` that is not a folder"),
        (
            json!({ "mcp": { "servers": { "note": { "command": "sh" } } } }).to_string(),
            "`notes` has no server among",
        ),
        (of(json!({ "command": "sh", "sandboxEnabled": true })), "has no sandbox"),
        (of(json!({ "command": "${A:-${B}" })), "`${` that is not closed"),
        (of(json!({ "command": "${A:-".repeat(99) + &"}".repeat(99) })), "inside one another"),
        (of(json!("sh server.sh")), "neither `command` nor `url`"),
        (of(json!({ "command": "sh", "disabled": true })), "a server named as the tool's catalog"),
    ] {
        sandbox
            .file("mcp.json", text)
            .run(&format!("{RUN} --servers mcp.json"))
            .exits(1)
            .says(words);
    }
}

#[test]
fn pull_saves_every_server_that_answers_and_names_a_line_that_is_not_json() {
    let remote = Server::mcp_with_list(|request| request.mcp_result(json!({ "tools": [] })));
    let sandbox = notes();
    let servers = json!({
        "gone": { "command": "sh", "args": ["-c", "echo usage: gone FOLDER"] },
        "notes": { "command": "sh", "args": ["server.sh"] },
        "../web shop": { "url": remote.url, "headers": { "Authorization": "Bearer ${KEY}" } },
    });
    sandbox.file("mcp.json", json!({ "mcpServers": servers }).to_string());
    let pull = |out| {
        finish(
            sandbox
                .command(&format!("catalog pull --servers mcp.json --out {out}"))
                .env("KEY", "invented"),
        )
    };
    let finished = pull("m").exits(1).says("1 of 3 servers failed");
    finished.says("not JSON: usage: gone FOLDER").says("not JSON: Starting up...");
    assert!(
        sandbox.read("m/notes.tools.json").contains("x-new")
            && sandbox.path("m/-web-shop.tools.json").exists()
    );
    assert_eq!(remote.requests()[0].headers["authorization"], "Bearer invented");
    pull("m/notes.tools.json --check").exits(0);
    pull("m/ntoes.tools.json").exits(1).says("did you mean `notes`");
}

#[test]
fn a_variable_in_lower_case_is_no_catalog_and_a_child_is_asked_to_end() {
    let sandbox = notes();
    let run = |line| finish(sandbox.command(RUN).args(["--mcp-command", line]));
    for line in ["npm_config_yes=true sh server.sh", "notes=npm_config_yes=true sh server.sh"] {
        sandbox.file("variables", "");
        run(line).exits(0);
        assert!(sandbox.read("variables").contains("npm_config_yes=true"));
    }
    run("ntoes=sh server.sh").exits(2).says("did you mean `notes`");
    run("LINGER=1 sh server.sh").exits(0);
    assert_eq!(sandbox.read("ended"), "politely\n");
}
