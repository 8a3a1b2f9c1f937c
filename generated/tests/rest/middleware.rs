//! Tower layers around the requests of a transport.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use agentbind::exact::json;
use agentbind::history::Effect;
use agentbind::transport::middleware::{Body, Middleware, Next, Request, Response};
use agentbind::transport::reqwest::header::HeaderValue;
use agentbind::transport::{ClientCredentials, ErrorKind, Model, Rest};
use agentbind::{Cause, Client};
use agentbind_demo::agents::analyst;
use agentbind_demo::tools::depot::{Api, add_vehicle, get_version};
use tower::layer::layer_fn;
use tower::util::MapRequestLayer;
use tower::{BoxError, ServiceBuilder, ServiceExt, service_fn};

use crate::http::{Reply, Server};
use crate::model::{says, scripted};

fn client(server: &Server, layer: impl Middleware) -> Client {
    Client::new(Rest::new(&server.url).unwrap().layer(layer)).max_retry_wait(Duration::ZERO)
}

fn from_fn<F>(work: impl Fn(Request, Next) -> F + Clone + Send + Sync + 'static) -> impl Middleware
where
    F: Future<Output = Result<Response, BoxError>> + Send + 'static,
{
    layer_fn(move |next: Next| {
        let work = work.clone();
        service_fn(move |request| work(request, next.clone()))
    })
}

/// Sets the header `x-seal` to a secret.
fn sealing() -> impl Middleware {
    MapRequestLayer::new(|mut request: Request| {
        let mut seal = HeaderValue::from_static("Seal 7f3a9c1e5b8d2f60");
        seal.set_sensitive(true);
        request.headers_mut().insert("x-seal", seal);
        request
    })
}

async fn version(client: &Client) -> Result<String, agentbind::Error> {
    get_version::call(client, get_version::Args::new()).await
}

/// How a write fails, and what the run makes of that.
async fn failed_write(client: &Client) -> (ErrorKind, Effect, String) {
    let error = add_vehicle::call(client, add_vehicle::Args::new("Van")).await.unwrap_err();
    let Cause::Call(call) = error.cause() else { panic!("{error}") };
    (call.kind(), error.history().calls[0].effect, call.message().to_owned())
}

#[tokio::test]
async fn a_layer_sees_each_request_with_its_body_and_each_response() {
    let server = scripted([
        Reply::json(json!({ "access_token": "issued-token" })),
        Reply::text(429, ""),
        Reply::text(307, "").header("Location", "/fleet"),
        Reply::text(204, ""),
    ]);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let layer = from_fn(move |request, next| {
        let body = String::from_utf8_lossy(request.body().as_bytes().unwrap());
        let (line, log) = (format!("{} {body}", request.uri().path()), Arc::clone(&log));
        async move {
            let response = next.oneshot(request).await?;
            log.lock().unwrap().push(format!("{line} {}", response.status().as_u16()));
            Ok(response)
        }
    });
    let rest = Rest::for_api(Api::at(&server.url).robot(ClientCredentials::new("id", "secret")));
    let client = Client::new(rest.unwrap().layer(layer)).max_retry_wait(Duration::ZERO);
    add_vehicle::call(&client, add_vehicle::Args::new("Van")).await.unwrap();
    let expected = [
        "/oauth/token grant_type=client_credentials&scope=read+write 200",
        r#"/vehicles {"kind":"Van"} 429"#,
        r#"/vehicles {"kind":"Van"} 307"#,
        r#"/fleet {"kind":"Van"} 204"#,
    ];
    assert_eq!(*seen.lock().unwrap(), expected);
}

#[tokio::test]
async fn a_later_layer_is_around_an_earlier_one() {
    let server = scripted([Reply::text(200, "1")]);
    let adds = |name: &'static str| {
        MapRequestLayer::new(move |mut request: Request| {
            *request.uri_mut() = format!("{}/{name}", request.uri()).parse().unwrap();
            request
        })
    };
    let rest = Rest::new(&server.url).unwrap().layer(adds("inner")).layer(adds("outer"));
    version(&Client::new(rest)).await.unwrap();
    assert_eq!(server.lines(), ["GET /version/outer/inner"]);
    assert!(!server.requests()[0].headers.contains_key("content-length"));
}

#[tokio::test]
async fn a_layer_may_send_a_write_and_its_redirect_to_a_gateway() {
    let gateway =
        scripted([Reply::text(308, "").header("Location", "/fleet"), Reply::text(204, "")]);
    let (server, url) = (scripted([]), gateway.url.clone());
    let layer = MapRequestLayer::new(move |mut request: Request| {
        *request.uri_mut() = format!("{url}{}", request.uri().path()).parse().unwrap();
        request
    });
    add_vehicle::call(&client(&server, layer), add_vehicle::Args::new("Van")).await.unwrap();
    assert_eq!(gateway.lines(), ["POST /vehicles", "POST /fleet"]);
    assert!(server.lines().is_empty());
}

#[tokio::test]
async fn a_layer_may_answer_by_itself() {
    let server = scripted([]);
    let cache = from_fn(async |_, _| Ok(Response::new(Body::from("kept"))));
    assert_eq!(version(&client(&server, cache)).await.unwrap(), "kept");
    assert!(server.lines().is_empty());
}

#[tokio::test]
async fn a_body_is_not_gathered_for_a_layer_and_fails_as_without_one() {
    let broken = Reply::text(200, "this is not gzip").header("Content-Encoding", "gzip");
    let server = scripted([Reply::Endless("text/plain"), broken]);
    let client = client(&server, sealing());
    for words in ["too large", "compression is broken"] {
        let error = version(&client).await.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[tokio::test]
async fn what_was_sent_decides_what_the_error_of_a_layer_means() {
    let server = Server::start(|_| Reply::text(204, ""));
    let before = from_fn(async |_, _| Err("no key".into()));
    let expected = (ErrorKind::NotSent, Effect::None, "a middleware failed: no key".to_owned());
    assert_eq!(failed_write(&client(&server, before)).await, expected);
    assert!(server.lines().is_empty());

    // It claims a kind that is always retried.
    let after = from_fn(async |request, next: Next| {
        next.oneshot(request).await?;
        Err(agentbind::transport::Error::new(ErrorKind::Unreachable, "").into())
    });
    let (kind, effect, _) = failed_write(&client(&server, after)).await;
    assert_eq!((kind, effect), (ErrorKind::InvalidResponse, Effect::Unknown));
    assert_eq!(server.lines().len(), 1);

    let (server, wrapping) = (
        Server::start(|_| Reply::Drop),
        ServiceBuilder::new().map_err(|error: BoxError| format!("wrapped: {error}")),
    );
    let (kind, effect, _) = failed_write(&client(&server, wrapping)).await;
    assert_eq!((kind, effect, server.lines().len()), (ErrorKind::Disconnected, Effect::Unknown, 1));

    let server = Server::start(|_| Reply::Stall);
    let timeout = ServiceBuilder::new().timeout(Duration::from_millis(20));
    let (kind, effect, _) = failed_write(&client(&server, timeout)).await;
    assert_eq!((kind, effect), (ErrorKind::TimedOut, Effect::Unknown));
}

#[tokio::test]
async fn a_write_that_is_said_to_be_unsent_is_never_sent() {
    let server = Server::start(|_| Reply::text(204, ""));
    let rebuilding = MapRequestLayer::new(|mut request: Request| {
        request.extensions_mut().clear();
        request
    });
    let (kind, _, message) = failed_write(&client(&server, rebuilding)).await;
    assert!(kind == ErrorKind::NotSent && message.contains("extensions"), "{message}");

    let queue = Arc::new(Mutex::new(None));
    let slot = Arc::clone(&queue);
    let deferring = from_fn(move |request, next| {
        *slot.lock().unwrap() = Some((request, next));
        async { Err("later".into()) }
    });
    assert_eq!(failed_write(&client(&server, deferring)).await.0, ErrorKind::NotSent);
    let (request, next) = queue.lock().unwrap().take().unwrap();
    next.oneshot(request).await.unwrap_err();
    assert!(server.lines().is_empty());
}

#[tokio::test]
async fn a_sensitive_header_of_a_layer_is_hidden() {
    let server = Server::start(|request| Reply::text(400, &request.headers["x-seal"][5..]));
    let folder = tempfile::tempdir().unwrap();
    let recording = folder.path().join("calls");
    let error = version(&client(&server, sealing()).record(&recording)).await.unwrap_err();
    assert!(error.to_string().ends_with("[secret x-seal]"), "{error}");
    assert!(!std::fs::read_to_string(recording).unwrap().contains("7f3a9c"));
}

#[tokio::test]
async fn a_redirect_to_another_origin_gets_nothing_from_a_layer() {
    let other = Server::start(|_| Reply::text(200, "2"));
    let server = scripted([Reply::text(302, "").header("Location", &other.url)]);
    version(&client(&server, sealing())).await.unwrap();
    assert!(server.requests()[0].headers.contains_key("x-seal"));
    assert!(!other.requests()[0].headers.contains_key("x-seal"));
}

#[tokio::test]
async fn a_model_takes_layers_too() {
    let server = scripted([says(r#"{"symbol":"BOLT","confidence":"low","risks":[]}"#)]);
    let model = Model::at(&server.url).unwrap().name("scripted").layer(sealing());
    let pick = analyst::ask(&Client::new(model).allow_byo_key(), "Pick.").await.unwrap();
    assert_eq!(pick.symbol, "BOLT");
    assert_eq!(server.requests()[0].headers["x-seal"], "Seal 7f3a9c1e5b8d2f60");
}
