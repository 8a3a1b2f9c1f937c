//! Every command and flag, and the exit statuses.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::server::Server;

const KEY: &str = "invented-key-1234";

/// A copy of the frozen crate's folder.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let this = Self(TempDir::with_prefix("agentbind").unwrap());
        copy(&super::frozen().join("crate"), this.0.path());
        let input = json!({ "read": { "title": "Tea" }, "publish": { "key": KEY } });
        this.write("share.json", &input.to_string());
        this
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{from}");
        self.write(name, &text.replace(from, to));
    }

    fn copy(&self, from: &str, to: &str) {
        copy(&self.0.path().join(from), &self.0.path().join(to));
    }

    /// Gives the standard output. `line` is split at spaces.
    #[track_caller]
    fn exits(&self, status: i32, line: &str) -> String {
        self.exits_with(status, line, &[], "")
    }

    /// With more arguments, which may hold spaces, and with standard input.
    #[track_caller]
    fn exits_with(&self, status: i32, line: &str, more: &[&str], input: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_agentbind"));
        command.args(line.split_whitespace()).args(more).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.env("INVENTED_KEY", KEY).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert_eq!(output.status.code(), Some(status), "agentbind {line}\n{stdout}\n{stderr}");
        assert!(!stdout.contains(KEY) && !stderr.contains(KEY), "agentbind {line} shows the key");
        stdout
    }
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let name = entry.unwrap().file_name();
        copy(&from.join(&name), &to.join(&name));
    }
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn diagnostic(lines: &str, code: &str) -> Option<Value> {
    lines.lines().map(parse).find(|it| it["code"] == code)
}

/// The start of a command that runs a recipe against `server`.
fn run(recipe: &str, server: &Server) -> String {
    let servers = format!("--base-url {} --mcp-url {}", server.url, server.mcp_url());
    format!("run manifests/notes.recipes.yaml {recipe} {servers}")
}

#[test]
fn help_succeeds_and_a_wrong_call_is_status_2() {
    let folder = Folder::new();
    for line in ["--help", "-h", "--version", "-V", "help run", "catalog pull --help"] {
        assert!(folder.exits(0, line).contains("agentbind"), "{line}");
    }
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(folder.exits(0, &format!("completions {shell}")).contains("agentbind"));
    }
    for when in ["auto", "always", "never"] {
        folder.exits(0, &format!("--color {when} check manifests"));
        folder.exits(0, &format!("check manifests --color {when}"));
    }
    for line in ["chek", "check manifests --absent", "check manifests --format absent", "diff a"] {
        folder.exits(2, line);
    }
}

#[test]
fn every_code_is_explained() {
    let folder = Folder::new();
    let (list, all) = (folder.exits(0, "explain"), folder.exits(0, "explain --all"));
    for code in include_str!("codes.txt").lines() {
        assert!(list.contains(code) && all.contains(code), "{code}");
        assert!(folder.exits(0, &format!("explain {code}")).contains(code), "{code}");
    }
}

#[test]
fn check() {
    let folder = Folder::new();
    folder.exits(0, "check manifests untyped committed/manifests --format human");
    folder.exits(1, "check absent");
    folder.exits(1, "check untyped --deny-warnings");
    let warning = |line| diagnostic(&folder.exits(0, line), "recipe/no-catalog");
    assert_eq!(warning("check untyped --format json").unwrap()["severity"], "warning");
    assert_eq!(warning("check untyped --format json --allow recipe/no-catalog"), None);

    folder.edit("manifests/notes.recipes.yaml", "matches[0].title", "matches[0].titel");
    folder.exits(0, "check manifests --recipe share --recipe export");
    let lines = folder.exits(1, "check manifests --format json");
    let found = diagnostic(&lines, "recipe/unknown-field").unwrap();
    assert_eq!(found["severity"], "error");
    assert_eq!(found["pointer"], "/recipes/0/steps/1/input_map/title");
    assert!(found["file"].as_str().unwrap().ends_with("notes.recipes.yaml"));
    assert!(["line", "column"].iter().all(|key| found[key].is_u64()));
    assert!(["message", "label", "help"].iter().all(|key| found[key].is_string()));
    let sarif = parse(&folder.exits(1, "check manifests --format sarif"));
    assert_eq!(sarif["version"], "2.1.0");
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    assert!(results.iter().any(|it| it["ruleId"] == "recipe/unknown-field"));
}

#[test]
fn generate_and_types() {
    let folder = Folder::new();
    let source = folder.exits(0, "generate untyped --recipe bare --allow recipe/no-catalog");
    assert!(source.contains("pub mod bare") && !source.contains("pub mod unselected"));
    folder.exits(1, "generate manifests --out b.rs --check");
    folder.exits(0, "generate manifests --out b.rs --json-schema");
    folder.exits(0, "generate manifests --out b.rs --json-schema --check");
    folder.exits(1, "generate manifests --out b.rs --check");
    folder.exits(2, "generate manifests --check");

    assert!(folder.exits(0, "types manifests/pet.schema.yaml").contains("pub struct Pet"));
    let named = folder.exits(0, "types manifests/pet.schema.yaml --name Animal --json-schema");
    assert!(named.contains("pub struct Animal"));
    folder.exits(1, "types absent.schema.json");
}

#[test]
fn diff_and_graph() {
    let folder = Folder::new();
    folder.copy("manifests", "new");
    folder.exits(0, "diff manifests new --deny cost --deny permissions --deny compatible");
    folder.edit("new/review.workflow.yaml", "[read, bash]", "[read, edit, bash]");
    folder.exits(0, "diff manifests new --format human");
    folder.exits(1, "diff manifests new --deny permissions");
    folder.edit("new/notes.recipes.yaml", "id: restock", "id: refill");
    assert!(folder.exits(1, "diff manifests new --format json").contains("restock"));

    let drawn = folder.exits(0, "graph manifests --only share --only review");
    assert!(drawn.contains("publish") && !drawn.contains("listItems"));
    for (format, mark) in [("mermaid", "flowchart"), ("dot", "digraph"), ("svg", "<svg")] {
        let line = format!("graph manifests --only share --format {format}");
        assert!(folder.exits(0, &line).contains(mark), "{format}");
    }
}

#[test]
fn init() {
    let folder = Folder::new();
    let checkout = super::checkout();
    folder.exits_with(0, "init one --manifests specs --path", &[checkout.to_str().unwrap()], "");
    assert!(folder.read("one/build.rs").contains("specs"));
    folder.exits(0, "check one/specs");
    folder.exits(0, "init two --git file:///invented/agentbind");
    assert!(folder.read("two/Cargo.toml").contains("file:///invented/agentbind"));
}

#[test]
fn lsp() {
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": { "capabilities": {} } }),
        json!({ "jsonrpc": "2.0", "method": "initialized", "params": {} }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "shutdown" }),
        json!({ "jsonrpc": "2.0", "method": "exit" }),
    ];
    let frame = |it: Value| format!("Content-Length: {}\r\n\r\n{it}", it.to_string().len());
    let output = Folder::new().exits_with(0, "lsp", &[], &messages.map(frame).concat());
    assert!(output.contains("hoverProvider"));
}

#[test]
fn run_with_servers_and_limits() {
    let (folder, server) = (Folder::new(), Server::start());
    let share = format!("{} --input share.json", run("share", &server));
    assert!(folder.exits(0, &format!("{share} --dry-run")).contains("publish"));
    assert!(server.received().is_empty());

    let limits = "--timeout 90 --retries 1 --max-retry-wait 5 --rate-limit 100/1 --overlap 2 \
                  --max-response-bytes 100000";
    let files = "--state state.json --record calls.json --secret title --allow recipe/no-route";
    let line = format!("{share} {limits} {files} --header-env X-Key=INVENTED_KEY");
    for _ in 0..2 {
        assert_eq!(parse(&folder.exits(0, &line))["announce"], json!({ "sent": true }));
    }
    assert_eq!(server.names(), ["read_note", "POST /published", "announce"]);
    assert!(server.received().iter().all(|it| it.headers.contains(&format!("x-key: {KEY}"))));
    let recording = folder.read("calls.json");
    assert!(!recording.contains(KEY) && !recording.contains("Tea"));

    folder.exits_with(0, &share, &["--route", "publishNote=POST /elsewhere"], "");
    assert_eq!(server.names()[4], "POST /elsewhere");
    let (url, input) = (server.mcp_url(), folder.read("share.json"));
    let line = format!(
        "run manifests/notes.recipes.yaml share --input - --over-mcp publishNote \
         --mcp-url notes={url} --header-env notes:X-Other=INVENTED_KEY"
    );
    folder.exits_with(0, &line, &[], &input);
    assert_eq!(server.names()[7], "publishNote");
    assert!(server.received()[7].headers.contains(&format!("x-other: {KEY}")));

    let price = json!({ "amount": 1, "currency": "USD" });
    let input = json!({ "list": { "q": "tea" }, "create": { "price": price } }).to_string();
    let line = format!(
        "run manifests/notes.recipes.yaml restock --input - --base-url shop={}",
        server.url
    );
    assert_eq!(parse(&folder.exits_with(0, &line, &[], &input))["create"]["name"], "Tea");

    folder.edit("share.json", "Tea", "Mate");
    folder.exits(1, &share);
    folder.exits(2, &format!("{share} --timeout soon"));
}

#[test]
fn run_with_consent_and_polling() {
    let (folder, server) = (Folder::new(), Server::start());
    let export = run("export", &server);
    folder.exits(1, &export);
    folder.exits(1, &format!("{export} --allow byo_key --tier free"));
    assert!(server.received().is_empty());
    let polling = "--until status.state=done --poll-every 0.01 --deadline 60";
    let output = folder.exits(0, &format!("{export} --allow byo_key --tier api_pro {polling}"));
    assert_eq!(parse(&output), json!({ "status": { "state": "done" } }));
    assert_eq!(server.received().len(), 2);
}

#[test]
fn run_resumes_stored_states() {
    let (folder, server) = (Folder::new(), Server::start());
    let share = format!("{} --input share.json --state stored", run("share", &server));
    for name in ["finished-write", "stand-in"] {
        let output = folder.exits(0, &format!("{share}/{name}.state.json"));
        assert_eq!(parse(&output)["publish"]["url"], "/notes/old");
    }
    folder.exits(1, &format!("{share}/unknown-outcome.state.json"));
    assert_eq!(server.names(), ["announce", "announce"]);
    folder.exits(0, &format!("{share}/unknown-outcome.state.json --repeat publish"));
    assert_eq!(server.names()[2..], ["POST /published", "announce"]);
}

#[test]
fn catalog_pull() {
    let (folder, server) = (Folder::new(), Server::start());
    let pull =
        format!("catalog pull --mcp-url {} --header-env X-Key=INVENTED_KEY", server.mcp_url());
    folder.exits(0, &format!("{pull} --out stored/pulled.tools.json --check"));
    folder.exits(0, &format!("{pull} --out untyped/new.tools.json"));
    folder.exits(0, "check untyped");
    folder.edit("untyped/new.tools.json", "find_name", "lose_name");
    folder.exits(1, &format!("{pull} --out untyped/new.tools.json --check"));
}

#[test]
fn stored_overrides_hold_and_a_stored_recording_teaches_the_same() {
    for is_learned_now in [false, true] {
        let folder = Folder::new();
        folder.copy("stored/pulled.tools.json", "untyped/pulled.tools.json");
        folder.edit("untyped/bare.recipes.yaml", "rows[*].id", "rows[*].di");
        folder.exits(0, "check untyped");
        if is_learned_now {
            folder.exits(
                0,
                "catalog learn stored/bare.calls.json --out untyped/pulled.overrides.yaml",
            );
        } else {
            folder.copy("stored/pulled.overrides.yaml", "untyped/pulled.overrides.yaml");
        }
        let lines = folder.exits(1, "check untyped --format json");
        assert!(diagnostic(&lines, "recipe/unknown-field").is_some());
        folder.edit("untyped/bare.recipes.yaml", "rows[*].di", "rows[*].id");
        folder.exits(0, "check untyped");
    }
}

/// `--mcp-command`, given the program that the frozen crate builds.
pub fn start_a_server(program: &Path) {
    let (folder, program) = (Folder::new(), format!("'{}'", program.display()));
    folder.exits_with(0, "catalog pull --out a.tools.json --mcp-command", &[&program], "");
    assert!(folder.read("a.tools.json").contains("read_note"));
    let line = "run manifests/notes.recipes.yaml share --input share.json --over-mcp publishNote";
    for command in [program.clone(), format!("notes=MODE=invented {program}")] {
        let output = folder.exits_with(0, line, &["--mcp-command", &command], "");
        assert_eq!(parse(&output)["read"]["text"], "Let it steep.");
    }
}
