//! Generated code against real REST servers, from the documents that they serve.

use std::ffi::OsStr;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use crate::downstream::{Downstream, Printed, checkout};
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
    user.file("manifests/agentbind.yaml", "edition: 2")
        .file("src/main.rs", include_str!("fixtures/library.rs"));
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
edition: 2
tools:
  gitea: [createCurrentUserRepo, repoCreateFile, repoGetRawFile, issueCreateIssue, issueCreateIssueAttachment, issueListIssues]
";

#[test]
#[ignore = "needs gitea and git in target/servers"]
fn gitea_from_its_swagger_document() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let settings = format!(
        "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\n\
         DISABLE_SSH = true\nOFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n[security]\n\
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
    let _server = Running::start(&mut gitea("web"), port);
    let (mut stream, mut reply) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), String::new());
    stream.write_all(b"GET /swagger.v1.json HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut reply).unwrap();
    let document = reply.split_once("\r\n\r\n").unwrap().1;

    let whole =
        Folder::edition_2().text("swagger.json", document).valid().project.catalogs.remove(0);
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
    let printed =
        output(&user, [format!("http://127.0.0.1:{port}/api/v1").as_ref(), photo.as_ref()]);
    assert_eq!(printed, "keeper/zoo\nAdd a pen\notters\nleak.png 256\nA leak 1\n");
}
