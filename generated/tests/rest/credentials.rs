//! Servers, security schemes, tokens and the headers of one run.

use std::sync::atomic::{AtomicUsize, Ordering};

use agentbind::Client;
use agentbind::exact::json;
use agentbind::recipe::{Cause, Error};
use agentbind::transport::{ClientCredentials, Rest, Token, reqwest};
use agentbind_demo::tools::depot::{self, Api, add_vehicle, get_vehicle, get_version, put_photo};

use crate::http::{Reply, Request, Server};

fn client(api: Api) -> Client {
    Client::new(Rest::for_api(api).unwrap()).retries(0)
}

async fn vehicle(client: &Client) -> Result<get_vehicle::Output, Error> {
    get_vehicle::call(client, get_vehicle::Args::new(1)).await
}

fn seen(server: &Server) -> Vec<String> {
    let brief = |it: Request| {
        format!("{} {}", it.line, it.headers.get("authorization").map_or("-", |it| it))
    };
    server.requests().into_iter().map(brief).collect()
}

#[test]
fn the_document_gives_the_url_and_checks_its_variables() {
    let shown = |api| {
        Rest::for_api(api).map(|rest| format!("{rest:?}")).map_err(|it| it.message().to_owned())
    };
    assert_eq!(depot::BASE_URL, "https://eu.depot.example/v1");
    assert_eq!(shown(Api::new().region("us")).unwrap(), "Rest(https://us.depot.example)");
    assert_eq!(shown(Api::new().region("mars")).unwrap_err(), "`region` must be one of `eu`, `us`");
    assert!(shown(Api::at("http://127.0.0.1:1").region("us")).is_err());
    assert!(!format!("{:?}", Api::new().api_key("invented-key")).contains("invented"));
}

#[tokio::test]
async fn a_request_has_only_the_credentials_that_its_operation_takes() {
    let server = Server::start(|_| Reply::json(json!({})));
    let both = client(Api::at(&server.url).staff("ann", "pw").api_key("k 1"));
    vehicle(&both).await.unwrap();
    get_version::call(&both, get_version::Args::new()).await.unwrap();
    vehicle(&client(Api::at(&server.url).staff("ann", "pw"))).await.unwrap();
    let expected =
        ["GET /vehicles/1?key=k+1 -", "GET /version -", "GET /vehicles/1 Basic YW5uOnB3"];
    assert_eq!(seen(&server), expected);
}

#[tokio::test]
async fn an_operation_of_another_origin_waits_for_its_url() {
    let [usual, uploads] = [(); 2].map(|()| Server::start(|_| Reply::text(204, "")));
    let rest = Rest::for_api(Api::at(&usual.url).api_key("k")).unwrap();
    let args =
        || put_photo::Args::builder().id(1).photo(agentbind::exact::File::new("text")).build();
    let error = put_photo::call(&Client::new(rest.clone()), args()).await.unwrap_err();
    assert!(matches!(
        error.cause(),
        Cause::NoServer { server, .. } if server == "https://uploads.depot.example"
    ));
    let rest = rest.server_url("https://uploads.depot.example/", &uploads.url).unwrap();
    put_photo::call(&Client::new(rest), args()).await.unwrap();
    assert_eq!(
        (usual.lines(), uploads.lines()),
        (vec![], vec!["PUT /vehicles/1/photo?key=k".into()])
    );
}

/// It issues `issued-token-1` and so on, and refuses a request with the first after one use.
fn issuer(expires_in: f64) -> Server {
    let (mut issued, mut uses) = (0, 0);
    Server::start(move |request| {
        if request.line == "POST /oauth/token" {
            issued += 1;
            return Reply::json(
                json!({ "access_token": format!("issued-token-{issued}"), "expires_in": expires_in }),
            );
        }
        uses += 1;
        match &*request.headers["authorization"] {
            "Bearer issued-token-1" if uses > 1 => Reply::text(401, ""),
            token => Reply::json(json!({ "heard": token })),
        }
    })
}

#[tokio::test]
async fn a_client_keeps_a_token_for_each_scope_until_it_is_refused() {
    let server = issuer(3600.0);
    let client =
        client(Api::at(format!("{}/v1", server.url)).robot(ClientCredentials::new("id", "s:t")));
    for _ in 0..3 {
        vehicle(&client).await.unwrap();
    }
    add_vehicle::call(&client, add_vehicle::Args::new("Van")).await.unwrap();
    let (fetch, read) = ("POST /oauth/token Basic aWQ6cyUzQXQ=", |n| {
        format!("GET /v1/vehicles/1 Bearer issued-token-{n}")
    });
    let write = "POST /v1/vehicles Bearer issued-token-3";
    assert_eq!(seen(&server), [fetch, &read(1), &read(1), fetch, &read(2), &read(2), fetch, write]);
    assert_eq!(server.requests()[6].bytes, b"grant_type=client_credentials&scope=read+write");
}

#[tokio::test]
async fn a_token_that_has_expired_is_replaced_and_none_is_recorded() {
    let (server, folder) = (issuer(0.0), tempfile::tempdir().unwrap());
    let recording = folder.path().join("calls");
    let client = client(Api::at(&server.url).robot(ClientCredentials::new("id", "secret")))
        .record(&recording);
    vehicle(&client).await.unwrap();
    vehicle(&client).await.unwrap();
    assert_eq!(server.lines(), ["POST /oauth/token", "GET /vehicles/1"].repeat(2));
    let recorded = std::fs::read_to_string(recording).unwrap();
    assert!(recorded.contains("heard") && !recorded.contains("issued-token"), "{recorded}");
}

#[tokio::test]
async fn with_no_token_nothing_is_sent() {
    let server =
        Server::start(|_| Reply::text(400, r#"{"error":"invalid_client","sent":"long-secret"}"#));
    let refused = client(Api::at(&server.url).robot(ClientCredentials::new("id", "long-secret")));
    let error = vehicle(&refused).await.unwrap_err().to_string();
    assert!(
        error.contains("nothing was sent")
            && error.contains("invalid_client")
            && !error.contains("long-secret"),
        "{error}"
    );
    let failing =
        client(Api::at(&server.url).robot(Token::from_fn(async || Err("the vault is shut"))));
    assert!(vehicle(&failing).await.unwrap_err().to_string().contains("the vault is shut"));
    assert_eq!(server.lines(), ["POST /oauth/token"]);
}

#[tokio::test]
async fn a_callback_gives_each_token_and_a_run_may_replace_it() {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let server = Server::start(|request| Reply::text(403, &request.headers["authorization"]));
    let token = Token::from_fn(async || {
        Ok::<_, String>(format!("fetched-{}", COUNT.fetch_add(1, Ordering::Relaxed)))
    });
    let client = Client::new(Rest::new(&server.url).unwrap().bearer(token).unwrap());
    let call = || get_vehicle::call(&client, get_vehicle::Args::new(1));
    for run in [
        call(),
        call().header("Authorization", "Bearer of-this-run"),
        call().public_header("X-Id", "7"),
    ] {
        let error = run.await.unwrap_err().to_string();
        assert!(!error.contains("fetched-") && !error.contains("of-this-run"), "{error}");
    }
    assert_eq!(
        seen(&server),
        ["fetched-0", "of-this-run", "fetched-1"].map(|it| format!("GET /vehicles/1 Bearer {it}"))
    );
    assert_eq!(server.requests()[2].headers["x-id"], "7");
    assert!(matches!(
        call().header("X-Id", "a\nb").await.unwrap_err().cause(),
        Cause::Options { .. }
    ));
}

#[tokio::test]
async fn a_client_of_your_own_is_used_and_must_not_follow_redirects() {
    let other = Server::start(|_| Reply::json(json!({})));
    let url = other.url.clone();
    let server = Server::start(move |_| Reply::text(302, "").header("Location", &url));
    let through = |http: reqwest::ClientBuilder| {
        Client::new(
            Rest::new(&server.url)
                .unwrap()
                .client(http.no_proxy().user_agent("own").build().unwrap()),
        )
    };
    let error = vehicle(&through(Rest::client_builder())).await.unwrap_err();
    assert!(error.to_string().contains("is never followed") && other.lines().is_empty());
    assert_eq!(server.requests()[0].headers["user-agent"], "own");
    let error = vehicle(&through(reqwest::Client::builder())).await.unwrap_err();
    assert!(error.to_string().contains("followed a redirect by itself"), "{error}");
}

#[test]
fn no_credential_goes_in_the_clear_to_a_url_that_only_a_document_names() {
    let api = |url: &str, given: Option<&str>| {
        let schemes = json!([
            { "name": "key", "carrier": { "header": "X-Key" } },
            { "name": "robot", "carrier": { "oauth": "http://login.example/token" } },
        ]);
        let info = json!({ "url": url, "schemes": schemes }).to_string();
        agentbind::transport::Api::embedded(&info, given.map(str::to_owned))
    };
    let (plain, robot) = ("http://api.example", || ClientCredentials::new("id", "secret"));
    for refused in [
        Rest::for_api(api(plain, None).token("key", "k".into())),
        Rest::for_api(api(plain, None)).unwrap().header("X-Key", "k"),
        Rest::for_api(api(plain, None)).unwrap().bearer("k"),
        Rest::for_api(api("https://api.example", None).token("robot", robot().into())),
    ] {
        assert!(refused.unwrap_err().message().contains("over plain `http`"));
    }
    let named = robot().token_url("http://login.example/token");
    for allowed in [
        api(plain, Some(plain)).token("key", "k".into()),
        api("http://localhost:8080", None).token("key", "k".into()),
        api("https://api.example", None).token("robot", named.into()),
    ] {
        Rest::for_api(allowed).unwrap();
    }
}
