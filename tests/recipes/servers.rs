//! Generated code against real REST servers, from the documents that they serve.

use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use crate::downstream::{Downstream, FEATURES, Printed, checkout, installed, real_catalog};
use crate::folder::Folder;
use crate::gitea::Gitea;
use crate::jobs::{MANIFESTS, Zoo, classifier, hook, listing};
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

    let user = Downstream::with_features("library-user", &[&FEATURES[..], &["rustls"]].concat())
        .with_build_script();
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

#[test]
#[ignore = "needs gitea and git in target/servers"]
fn gitea_from_its_swagger_document() {
    let folder = tempfile::tempdir().unwrap();
    let gitea = Gitea::start();
    let (url, document) = (gitea.url(), gitea.document());
    let document = document.as_str();
    let whole = Folder::default().text("swagger.json", document).valid().project.catalogs.remove(0);
    assert_eq!(
        (whole.tools.len(), whole.left_out.len()),
        (document.matches("\"operationId\"").count(), 0)
    );

    let (user, photo) =
        (Downstream::new("gitea-user").with_build_script(), folder.path().join("leak.png"));
    user.file("manifests/gitea.swagger.json", document)
        .file("manifests/agentbind.yaml", GITEA_SETTINGS);
    user.file("src/main.rs", include_str!("fixtures/gitea.rs"));
    fs::write(&photo, Vec::from_iter(0..=255)).unwrap();
    let printed = output(&user, [url.as_ref(), photo.as_ref()]);
    assert_eq!(printed, "keeper/zoo\nAdd a pen\notters\nleak.png 256\nA leak 1\n");
}

#[test]
#[ignore = "needs gitea and git in target/servers, and the MCP filesystem server in target/npm"]
fn release_notes_are_one_recipe_that_is_killed_and_resumed() {
    let notes = tempfile::tempdir().unwrap();
    let gitea = Gitea::start();
    let (url, document) = (gitea.url(), gitea.document());
    let user = Downstream::new("release-user").with_build_script();
    let tools = "createCurrentUserRepo, issueCreateIssue, issueDelete, repoListReleases";
    user.file(
        "manifests/agentbind.yaml",
        format!("tools: {{ gitea: [{tools}], filesystem: [] }}"),
    )
    .file("manifests/gitea.swagger.json", document)
    .file("manifests/gitea.overrides.yaml", "tools: { issueListIssues: { pages: link, required: ['[*].number'] }, 'repo*Release': { required: [tag_name] } }")
    .copy(real_catalog("filesystem"), "manifests/filesystem.tools.json")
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

#[test]
#[ignore = "needs gitea and git in target/servers, and the MCP memory server in target/npm"]
fn two_jobs_that_write_run_from_rust() {
    let (gitea, model, folder) = (Gitea::start(), classifier(), tempfile::tempdir().unwrap());
    let user = Downstream::new("jobs-user").with_build_script();
    for (name, text) in MANIFESTS {
        user.file(&format!("manifests/{name}"), text);
    }
    user.file("manifests/gitea.swagger.json", gitea.document())
        .copy(real_catalog("memory"), "manifests/memory.tools.json")
        .file("src/main.rs", include_str!("fixtures/jobs.rs"));
    let built = user.passes("build");
    assert!(!built.stderr.contains("warning"), "{}", built.stderr);
    let run = |task: &str| {
        let mut command = Command::new(user.binary());
        command.args([task, &gitea.url(), &gitea.endpoint.authorization, &model.url]);
        command.arg(installed("@modelcontextprotocol/server-memory/dist/index.js"));
        let output = command.arg(hook(&gitea, "ci")).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{task}: {output:?}");
        Printed::from(output).stdout
    };

    let zoo = Zoo::open(&gitea, 14);
    let expected = r#"Open a digest of 7 issues in zoo? issueCreateIssue
[14, 11, 9, 6, 3, 2, 1] Some(15) ["classify[1]", "classify[4]"]
"#;
    assert_eq!(run("triage"), expected);
    zoo.assert_triaged(&gitea, &folder.path().join("memory.jsonl"), true);

    let before = listing(&gitea);
    assert_eq!(run("provision"), "Create farm with 3 repositories?\nrepos[2]/create\n");
    let made = ["farm: Owners, developers", "farm/api: ci", "farm/web: ci", "keeper/zoo: "];
    assert_eq!(listing(&gitea), made);
    let undone = "org team repos[0]/create repos[0]/hook repos[1]/create repos[1]/hook\n";
    assert_eq!(run("undo"), undone);
    assert_eq!(listing(&gitea), before);
}
