//! Where a request goes, what it asks for, and which body and credentials it has.

use serde_json::json;

use crate::api::{recipe, step};
use crate::http::{Reply, Server};
use crate::sandbox::{Finished, Sandbox};

/// A document with the operation `a` at `/a`, whose `root` keys follow its paths.
fn api(method: &str, operation: &str, root: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let paths = format!("  /a: {{ {method}: {{ operationId: a, {operation} }} }}\n{root}");
    sandbox.api("m", &paths, &recipe("", &[step("a", "")]));
    sandbox
}

fn run(sandbox: &Sandbox, flags: &str) -> Finished {
    let mut command = sandbox.command(&format!("run m/a.recipes.yaml r {flags}"));
    command.env("KEY", "invented-key-123").output().unwrap().into()
}

fn empty() -> Server {
    Server::start(|_| Reply::json(json!({})))
}

#[test]
fn accept_names_what_the_operation_declares() {
    for (responses, accept) in [
        ("200: { content: { application/vnd.shop.v2+json: {} } }", "application/vnd.shop.v2+json"),
        ("200: { content: { 'application/json; v=2': {} } }", "application/json; v=2"),
        ("200: { content: { text/csv: {}, application/json: {} } }", "application/json"),
        ("200: { content: { '*/*': { schema: { type: object } } } }", "application/json"),
        ("200: { content: { image/png: {}, image/gif: {} } }", "image/png, image/gif"),
        (
            "200: { content: { text/csv: {} } }, 202: { content: { application/job+json: {} } }",
            "text/csv, application/job+json",
        ),
    ] {
        let server = empty();
        api("get", &format!("responses: {{ {responses} }}"), "").run_with(&server, "{}");
        assert_eq!(server.requests()[0].headers["accept"], format!("{accept}, */*;q=0.5"));
    }
}

#[test]
fn an_operation_follows_the_base_url_only_if_it_is_on_every_server() {
    let (live, sandbox) = (empty(), empty());
    let root = format!("servers: [{{ url: '{}/v1' }}, {{ url: '{}/v1' }}]", live.url, sandbox.url);
    let only = |url: String| api("post", &format!("servers: [{{ url: '{url}' }}]"), &root);
    for (own, other, path) in
        [(&sandbox, &live, "v1"), (&live, &sandbox, "v1"), (&sandbox, &live, "v2")]
    {
        let folder = only(format!("{}/{path}", own.url));
        let before = other.lines();
        run(&folder, &format!("--base-url {}/v1", other.url)).exits(1).says("--server-url");
        run(&folder, &format!("--base-url {}/v1", own.url)).exits(0);
        assert_eq!(
            (own.lines().pop().unwrap(), other.lines()),
            (format!("POST /{path}/a"), before)
        );
    }
    let local = empty();
    run(&api("post", &root, &root), &format!("--base-url {}", local.url)).exits(0);
    assert_eq!(local.lines(), ["POST /a"]);
}

#[test]
fn https_is_taken_where_one_server_offers_both() {
    for (servers, url) in [
        ("{ url: 'http://a.example/v1' }, { url: 'https://a.example/v1' }", "https://a.example/v1"),
        (
            "{ url: 'http://a.example:80' }, { url: 'https://a.example:8443' }",
            "https://a.example:8443",
        ),
        (
            "{ url: '{s}://a.example', variables: { s: { default: http, enum: [http, https] } } }",
            "https://a.example",
        ),
        (
            "{ url: 'http://localhost:8080' }, { url: 'https://live.example' }",
            "http://localhost:8080",
        ),
    ] {
        let code =
            api("get", "", &format!("servers: [{servers}]")).run("generate m").exits(0).stdout;
        assert!(code.contains(&format!("BASE_URL: &str = \"{url}\"")), "{servers}");
    }
}

const KEY_IN_QUERY: &str = "security: [{ k: [] }]\ncomponents: { securitySchemes: { k: { type: apiKey, in: query, name: key } } }";

#[test]
fn a_key_in_the_query_survives_a_redirect_and_an_argument_does_not() {
    let server = Server::start(|request| match request.line.starts_with("POST") {
        true => Reply::text(303, "").header("Location", "/jobs/7?view=all"),
        false => Reply::json(json!({})),
    });
    let folder = api("post", "parameters: [{ name: q, in: query }]", KEY_IN_QUERY);
    folder.file("input", r#"{ "a": { "q": "x" } }"#);
    let flags = format!("--input input --base-url {}?tenant=t --credential-env k=KEY", server.url);
    run(&folder, &flags).exits(0);
    assert_eq!(server.lines()[1], "GET /jobs/7?view=all&tenant=t&key=invented-key-123");
}

#[test]
fn a_declared_304_is_a_result_where_the_type_has_room_for_it() {
    let server = Server::start(|_| Reply::text(304, "").header("Content-Type", "application/json"));
    let stock =
        "200: { content: { application/json: { schema: { type: object, required: [left] } } } }";
    let asks = "parameters: [{ name: If-None-Match, in: header }],";
    for operation in [
        format!("{asks} responses: {{ {stock}, 304: {{}} }}"),
        "responses: { 204: {}, 304: {} }".to_owned(),
    ] {
        let finished = api("get", &operation, "").run_with(&server, "{}").exits(0);
        assert_eq!(finished.output(), json!({ "a": null }));
    }
    for operation in
        [format!("{asks} responses: {{ {stock} }}"), format!("responses: {{ {stock}, 304: {{}} }}")]
    {
        api("get", &operation, "").run_with(&server, "{}").exits(1).says("nothing has changed");
    }
}

#[test]
fn a_403_that_says_how_long_to_wait_is_a_rate_limit() {
    let limited = || Reply::text(403, "slow down").header("Retry-After", "0");
    let spent =
        Reply::text(403, "").header("X-RateLimit-Remaining", "0").header("X-RateLimit-Reset", "0");
    let mut replies = [limited(), spent, Reply::json(json!({})), Reply::text(403, "")].into_iter();
    let server = Server::start(move |_| replies.next().unwrap_or_else(limited));
    let folder = api("post", "", "");
    folder.run_with(&server, "{}").exits(0);
    folder.run_with(&server, "{}").exits(1).says("refused");
    assert_eq!(server.lines().len(), 4);

    folder.file("m/a.recipes.yaml", recipe("", &[step("a", "x-tolerate: [403]")]));
    folder.run_with(&server, "{}").exits(1).says("rate limit is reached (HTTP 403)");
}

const COVER: &str = "requestBody: { content: {
    multipart/form-data: { schema: { properties: { picture: { type: string, format: binary } } } },
    application/x-www-form-urlencoded: { schema: &album { properties: { album: { type: string } } } },
    application/json: { schema: *album } } }";

#[test]
fn an_override_chooses_the_body() {
    let (album, json) = (r#"{"album":"x"}"#, Some("application/json"));
    let schema = "inputSchema: { properties: { album: { type: string } } }";
    let form = "application/x-www-form-urlencoded";
    for (operation, overrides, input, media_type, body) in [
        (COVER, "a: { body: { type: application/json } }", album, json, album),
        (COVER, &format!("'*': {{ body: {{ type: {form} }} }}"), album, Some(form), "album=x"),
        (COVER, "a: { body: { type: application/json } }", "{}", None, ""),
        (COVER, "a: { body: { type: application/json, required: true } }", "{}", json, "{}"),
        (COVER, &format!("a: {{ {schema} }}"), album, json, album),
        (
            "requestBody: { content: { application/json: {} } }",
            &format!("a: {{ {schema} }}"),
            album,
            json,
            album,
        ),
        (
            "requestBody: { content: { '*/*': { schema: { format: binary } } } }",
            &format!("a: {{ {schema} }}"),
            album,
            json,
            album,
        ),
    ] {
        let (server, folder) = (empty(), api("post", operation, ""));
        folder.file("m/a.overrides.yaml", format!("tools: {{ {overrides} }}"));
        folder.run_with(&server, &format!(r#"{{ "a": {input} }}"#)).exits(0);
        let request = &server.requests()[0];
        let sent =
            (&*request.line, request.headers.get("content-type").map(|it| &**it), &*request.bytes);
        assert_eq!(sent, ("POST /a", media_type, body.as_bytes()), "{overrides}");
    }
}

#[test]
fn a_body_that_the_operation_does_not_have_fails_the_build() {
    for (operation, body, error) in [
        (COVER, "{ type: application/jsno }", "declares no body of this type"),
        (COVER, "{ requierd: true }", "overrides have no key `requierd`"),
        (COVER, "{ required: 1 }", "must be `true` or `false`"),
        ("", "{ required: true }", "declares no body"),
    ] {
        let folder = api("post", operation, "");
        folder.file("m/a.overrides.yaml", format!("tools: {{ a: {{ body: {body} }} }}"));
        let finished = folder.run("check m").exits(1);
        assert_eq!((finished.stdout + &finished.stderr).matches(error).count(), 1, "{error}");
    }
}

#[test]
fn a_header_goes_to_one_origin() {
    let (rest, mcp, folder) = (empty(), empty(), api("get", "", ""));
    let flags = format!("--mcp-url {}/mcp --base-url", mcp.url);
    run(&folder, &format!("{flags} {} --header-env X-Key=KEY", rest.url)).exits(2).says("to both");
    assert_eq!((rest.lines(), mcp.lines()), (vec![], vec![]));
    run(&folder, &format!("{flags} a={} --header-env a:X-Key=KEY", rest.url)).exits(0);
    assert_eq!(rest.requests()[0].headers["x-key"], "invented-key-123");
}

#[test]
fn an_open_operation_of_another_origin_gets_no_credential() {
    let (usual, files) = (empty(), empty());
    let folder = api(
        "get",
        "security: [], servers: [{ url: 'https://files.example' }]",
        &format!("servers: [{{ url: /v1 }}]\n{KEY_IN_QUERY}"),
    );
    let servers =
        format!("--base-url {} --server-url https://files.example={}", usual.url, files.url);
    run(&folder, &format!("{servers} --header-env X-Key=KEY")).exits(0);
    assert!(!files.requests()[0].headers.contains_key("x-key"));
}
