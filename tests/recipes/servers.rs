//! Generated code against real REST servers, from the documents that they serve.

use std::ffi::OsStr;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use tempfile::TempDir;

use crate::downstream::{Downstream, Printed, checkout, installed, shared};
use crate::folder::Folder;
use crate::programs::{Running, free_port, program};

fn output(user: &Downstream, arguments: [&OsStr; 2]) -> String {
    let built = user.passes("build");
    assert!(!built.stderr.contains("warning"), "{}", built.stderr);
    let printed = Printed::from(Command::new(user.binary()).args(arguments).output().unwrap());
    assert_eq!(printed.stderr, "");
    printed.stdout
}

#[test]
#[ignore = "needs FastAPI, uvicorn, oauthlib and trustme in target/servers"]
fn fastapi_over_https_with_a_login_a_filter_a_typed_422_and_a_client_token() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let mut python = program("python");
    python
        .arg(checkout().join("tests/recipes/fixtures/library.py"))
        .arg(folder.path())
        .arg(port.to_string());
    let _server = Running::start(&mut python, port);

    let user = Downstream::online("library-user").with_build_script();
    user.copy(folder.path().join("library.openapi.json"), "manifests/library.openapi.json");
    user.file("src/main.rs", include_str!("fixtures/library.rs"));
    let expected = r#"true
["On tea", "On bees"]
Value error, a title is not all capitals
["page one.png image/png ff00", "scans application/octet-stream 6162"]
3
3
"#;
    assert_eq!(
        output(&user, [format!("https://127.0.0.1:{port}").as_ref(), folder.path().as_ref()]),
        expected
    );
}

const GITEA_SETTINGS: &str = "
tools:
  gitea: [createCurrentUserRepo, repoCreateFile, repoGetRawFile, issueCreateIssue, issueCreateIssueAttachment, issueListIssues]
";

/// A new Gitea with the user `keeper`, the URL of its API, and its Swagger document.
fn gitea(folder: &TempDir) -> (Running, String, String) {
    let port = free_port();
    let settings = format!(
        "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\n\
         ROOT_URL = http://127.0.0.1:{port}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n[security]\n\
         INSTALL_LOCK = true\n[cron.update_checker]\nENABLED = false\n"
    );
    fs::write(folder.path().join("app.ini"), settings).unwrap();
    let gitea = |arguments: &str| {
        let mut gitea = program("gitea");
        gitea
            .arg("--work-path")
            .arg(folder.path())
            .arg("--config")
            .arg(folder.path().join("app.ini"));
        gitea.args(arguments.split(' ')).env("HOME", folder.path());
        gitea
    };
    let user = "admin user create --username keeper --password invented-password --email keeper@zoo.example --must-change-password=false";
    for arguments in ["migrate", user] {
        let output = gitea(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let server = Running::start(&mut gitea("web"), port);
    let (mut stream, mut reply) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), String::new());
    stream.write_all(b"GET /swagger.v1.json HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut reply).unwrap();
    (
        server,
        format!("http://127.0.0.1:{port}/api/v1"),
        reply.split_once("\r\n\r\n").unwrap().1.to_owned(),
    )
}

#[test]
#[ignore = "needs gitea and git in target/servers"]
fn gitea_from_its_swagger_document() {
    let folder = tempfile::tempdir().unwrap();
    let (_server, url, document) = gitea(&folder);
    let document = document.as_str();
    let whole = Folder::default().text("swagger.json", document).valid().project.catalogs.remove(0);
    assert_eq!(
        (whole.tools.len(), whole.left_out.len()),
        (document.matches("\"operationId\"").count(), 0)
    );

    let (user, photo) =
        (Downstream::online("gitea-user").with_build_script(), folder.path().join("leak.png"));
    user.file("manifests/gitea.swagger.json", document)
        .file("manifests/agentbind.yaml", GITEA_SETTINGS);
    user.file("src/main.rs", include_str!("fixtures/gitea.rs"));
    fs::write(&photo, Vec::from_iter(0..=255)).unwrap();
    let printed = output(&user, [url.as_ref(), photo.as_ref()]);
    assert_eq!(printed, "keeper/zoo\nAdd a pen\notters\nleak.png 256\nA leak 1\n");
}

#[test]
#[ignore = "needs gitea and git in target/servers, the MCP filesystem server in target/npm, and ../shared"]
fn release_notes_are_one_recipe_that_is_killed_and_resumed() {
    let (folder, notes) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (_server, url, document) = gitea(&folder);
    let user = Downstream::online("release-user").with_build_script();
    let tools = "createCurrentUserRepo, issueCreateIssue, issueDelete, repoListReleases";
    user.file(
        "manifests/agentbind.yaml",
        format!("tools: {{ gitea: [{tools}], filesystem: [] }}"),
    )
    .file("manifests/gitea.swagger.json", document)
    .file("manifests/gitea.overrides.yaml", "tools: { issueListIssues: { pages: link, required: ['[*].number'] }, 'repo*Release': { required: [tag_name] } }")
    .copy(shared("samples/catalogs/filesystem.json"), "manifests/filesystem.tools.json")
    .file("manifests/release.recipes.yaml", include_str!("fixtures/release.recipes.yaml"))
    .file("src/main.rs", include_str!("fixtures/release.rs"));
    let built = user.passes("build");
    assert!(!built.stderr.contains("warning"), "{}", built.stderr);
    let server = installed("@modelcontextprotocol/server-filesystem/dist/index.js");
    let run = |task: &str| {
        let output =
            Command::new(user.binary()).arg(&url).arg(&server).arg(notes.path()).arg(task).output();
        let Printed { stdout, stderr } = output.unwrap().into();
        assert!(!stderr.contains("Error"), "{task}: {stderr}");
        stdout.trim().to_owned()
    };

    run("set up");
    assert_eq!(run("quiet"), "page 1; list; detail; None []");
    assert_eq!(run("zoo, until page 2"), "page 1; page 2;");
    assert_eq!(run("zoo, until element 2"), "page 3; list; element 1; element 2;");
    run("delete");
    let elements = "element 1; element 2; element 3; tolerated; element 4; element 5";
    assert_eq!(run("zoo, until publish"), format!("{elements}; detail; publish;"));
    assert_eq!(run("zoo"), r#"note; Some("zoo: 5 issues") ["Moths", "Newts", "Owls", "Otters"]"#);
    assert_eq!(run("count"), "1");
    assert_eq!(fs::read_to_string(notes.path().join("zoo.txt")).unwrap(), "Released v1");
    assert!(!notes.path().join("quiet.txt").exists());

    let state: serde_json::Value =
        fs::read_to_string(notes.path().join("zoo.json")).unwrap().parse().unwrap();
    let sent =
        state["records"].as_array().unwrap().iter().filter(|record| record["record"] == "sent");
    assert_eq!(sent.count(), 3 + 5 + 1 + 1);
}
