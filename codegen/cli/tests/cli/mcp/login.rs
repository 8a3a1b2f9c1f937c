//! `agentbind login`, and the file that it leaves.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{finish, listening, script, with_programs};
use crate::http::{Reply, Server};
use crate::programs::mcp_program;
use crate::run::shop::{recipes, step};
use crate::sandbox::{Finished, Sandbox};

fn saved(sandbox: &Sandbox) -> (PathBuf, Value) {
    let files = fs::read_dir(sandbox.path("home/logins")).unwrap().map(|it| it.unwrap().path());
    let file = files.into_iter().find(|it| it.extension().unwrap() == "json").unwrap();
    let login = fs::read_to_string(&file).unwrap().parse().unwrap();
    (file, login)
}

fn run(sandbox: &Sandbox, tool: &str, url: &str) -> std::process::Command {
    sandbox
        .file(&format!("{tool}.recipes.json"), recipes(&[step("it", tool, json!({}))], json!({})));
    sandbox.command(&format!("run {tool}.recipes.json order --mcp-url {url}"))
}

#[test]
#[ignore = "needs the official SDK"]
fn a_login_is_kept_privately_and_renewed_once_by_programs_that_run_side_by_side() {
    let sandbox = Sandbox::new();
    let (_server, url) = listening(
        mcp_program("python").arg(script("oauth_server.py")).current_dir(sandbox.path("")),
    );
    let call = |tool| finish(&mut run(&sandbox, tool, &url));
    call("whoami").exits(1).says("`agentbind login --mcp-url URL`");
    finish(with_programs(&sandbox, &format!("login --mcp-url {url}")).env("BROWSER", "curl -sL"))
        .exits(0);
    let (file, mut login) = saved(&sandbox);
    assert_eq!((&login["format"], &login["version"]), (&json!("agentbind login"), &json!(1)));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&*file), mode(file.parent().unwrap())], [0o600, 0o700]);
    assert!(call("whoami").exits(0).stdout.contains("you hold [secret access token]"));

    call("expire").exits(0);
    let mut command = run(&sandbox, "whoami", &url);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    for child in [(); 4].map(|()| command.spawn().unwrap()) {
        assert!(
            Finished::from(child.wait_with_output().unwrap())
                .exits(0)
                .stdout
                .contains("[secret access token]")
        );
    }
    assert_eq!(sandbox.read("grants"), "code\nrefresh\n");
    login = saved(&sandbox).1;
    login["renew_at"] = 1.into();
    fs::write(&file, login.to_string()).unwrap();
    call("revoke").exits(0);
    assert_eq!(sandbox.read("grants"), "code\nrefresh\nrefresh\n");
    call("whoami").exits(1).says("cannot be renewed").says("log in again");
    sandbox.run(&format!("login --forget --mcp-url {url}")).exits(0);
    assert!(!file.exists());
}

/// An MCP server at `/mcp` that is its own authorization server, and says what token it got.
fn own_authority() -> Server {
    Server::start(|request| {
        let origin = format!("http://{}", request.headers["host"]);
        match (request.line.as_str(), request.headers.get("authorization")) {
            ("GET /.well-known/oauth-authorization-server", _) => Reply::json(json!({
                "issuer": origin, "authorization_endpoint": format!("{origin}/in"), "token_endpoint": format!("{origin}/token"),
            })),
            ("POST /token", _) => {
                Reply::json(json!({ "access_token": "t-invented", "token_type": "Bearer" }))
            }
            ("POST /mcp", Some(_)) | ("POST /other", _) => {
                request.mcp_preamble().unwrap_or_else(|| request.mcp_structured(json!({})))
            }
            ("POST /mcp", None) => Reply::text(401, "").header("WWW-Authenticate", "Bearer"),
            _ => Reply::text(404, ""),
        }
    })
}

#[test]
fn a_token_goes_only_to_the_url_that_it_is_for() {
    let (sandbox, server, other) = (Sandbox::new(), own_authority(), own_authority());
    let login = format!(
        "login --client-credentials --client-id robot --client-secret-env KEY --mcp-url {}/mcp",
        server.url
    );
    let proxies = ["HTTP_PROXY", "ALL_PROXY"].map(|name| (name, &other.url));
    let mut login = sandbox.command(&login);
    finish(login.env("KEY", "invented").envs(proxies).env("NO_PROXY", "").env("no_proxy", ""))
        .exits(0);
    assert!(other.requests().is_empty(), "loopback is never proxied");
    let call =
        |server: &Server, path| finish(&mut run(&sandbox, "a", &format!("{}/{path}", server.url)));
    call(&server, "mcp").exits(0);
    call(&server, "other").exits(0);
    call(&other, "mcp").exits(1);
    let requests = [server.requests(), other.requests()].concat();
    let with_token = requests
        .iter()
        .filter(|it| it.headers.get("authorization").is_some_and(|it| it.contains("t-invented")));
    assert!(with_token.clone().count() > 0);
    assert!(
        with_token
            .into_iter()
            .all(|it| it.line.ends_with(" /mcp") && server.url.ends_with(&it.headers["host"]))
    );

    let (file, mut login) = saved(&sandbox);
    login["server"] = format!("{}/mcp", other.url).into();
    fs::write(&file, login.to_string()).unwrap();
    call(&server, "mcp").exits(1).says("it is for another server");
    login["version"] = 2.into();
    fs::write(&file, login.to_string()).unwrap();
    call(&server, "mcp").exits(1).says("it has version 2");
}

#[test]
fn a_login_is_refused_where_it_makes_no_sense_or_would_travel_in_the_clear() {
    let (sandbox, open) = (Sandbox::new(), Server::mcp(|_| Reply::Drop));
    sandbox.run("login --mcp-url http://mcp.shop.example/mcp").exits(2).says("must be HTTPS");
    sandbox.run(&format!("login --mcp-url {}", open.url)).exits(1).says("asks for no OAuth login");
}
