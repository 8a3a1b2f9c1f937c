//! The service against a warehouse on loopback.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use agentbind::exact::json;
use agentbind::transport::reqwest;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::{Json, Router};
use opentelemetry::trace::{SpanKind, Status, TracerProvider};
use opentelemetry::{KeyValue, Value};
use opentelemetry_sdk::trace::{InMemorySpanExporter, SdkTracerProvider};
use shop_service::{MAX_IN_FLIGHT, Settings, app};
use tempfile::NamedTempFile;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tracing_subscriber::prelude::*;

const KEY: &str = "invented-signing-key";

async fn serve(app: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    url
}

/// It has nine of each item, and takes only the token `fresh-token`.
async fn warehouse() -> String {
    let in_flight = &*Box::leak(Box::new(AtomicUsize::new(0)));
    let reserve = move |uri: Uri, headers: HeaderMap, body: String| async move {
        assert!(in_flight.fetch_add(1, SeqCst) < MAX_IN_FLIGHT);
        tokio::time::sleep(Duration::from_millis(10)).await;
        in_flight.fetch_sub(1, SeqCst);
        let mac = hmac_sha256::HMAC::mac(format!("POST {uri}\n{body}"), KEY);
        assert_eq!(headers["x-signature"], mac.map(|byte| format!("{byte:02x}")).concat());
        assert_eq!(headers["x-caller"], "shop");
        match body.as_str() {
            _ if headers["authorization"] != "Bearer fresh-token" => Err(StatusCode::UNAUTHORIZED),
            r#"{"count":10}"# => Err(StatusCode::CONFLICT),
            _ => Ok(Json(json!({ "ticket": "T-1" }))),
        }
    };
    serve(Router::new().fallback(reserve)).await
}

fn token_file(token: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, token).unwrap();
    file
}

async fn order(http: reqwest::Client, shop: String, count: u32) -> (u16, String) {
    let request = http.post(format!("{shop}/orders/oolong")).body(count.to_string());
    let response = request.header("content-type", "application/json").send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[tokio::test]
async fn the_program_signs_limits_renews_and_logs() {
    let (token, log) = (token_file("stale-token"), NamedTempFile::new().unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_shop-service"));
    command.env("WAREHOUSE_URL", warehouse().await).env("TOKEN_FILE", token.path());
    command.env("SIGNING_KEY", KEY).stdout(Stdio::piped()).stderr(log.reopen().unwrap());
    let mut program = Running(command.spawn().unwrap());
    let shop = BufReader::new(program.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let http = http();
    assert_eq!(order(http.clone(), shop.clone(), 1).await.0, 502);
    fs::write(&token, "fresh-token").unwrap();
    let orders = JoinSet::from_iter((0..20).map(|_| order(http.clone(), shop.clone(), 2)));
    assert_eq!(orders.join_all().await, vec![(200, "T-1".to_owned()); 20]);
    assert_eq!(order(http, shop, 10).await.0, 409);

    let log = fs::read_to_string(log).unwrap();
    assert_eq!(log.matches("run finished").count(), 20, "{log}");
    assert!(log.contains("http.request.resend_count=1"), "{log}");
    assert!(["-token", KEY, "oolong", "T-1"].iter().all(|it| !log.contains(it)), "{log}");
}

#[tokio::test]
async fn opentelemetry_reads_the_spans() {
    let exporter = InMemorySpanExporter::default();
    let provider = SdkTracerProvider::builder().with_simple_exporter(exporter.clone()).build();
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("shop"));
    tracing_subscriber::registry().with(layer).init();
    let (token, warehouse_url) = (token_file("fresh-token"), warehouse().await);
    let settings =
        Settings { warehouse_url, token_file: token.path().into(), signing_key: KEY.into() };
    assert_eq!(order(http(), serve(app(settings).unwrap()).await, 10).await.0, 409);

    let spans = exporter.get_finished_spans().unwrap();
    let request = spans.iter().find(|it| it.span_kind == SpanKind::Client).unwrap();
    let outwards = std::iter::successors(Some(request), |span| {
        spans.iter().find(|it| it.span_context.span_id() == span.parent_span_id)
    });
    assert_eq!(
        Vec::from_iter(outwards.map(|it| &*it.name)),
        [
            "POST /items/{sku}/reservations",
            "attempt",
            "execute_tool reserve",
            "run reserve",
            "order"
        ]
    );
    assert!(matches!(request.status, Status::Error { .. }));
    for (name, value) in [
        ("http.request.method", "POST".into()),
        ("http.response.status_code", Value::I64(409)),
        ("error.type", "409".into()),
        ("server.address", "127.0.0.1".into()),
    ] {
        assert!(request.attributes.contains(&KeyValue::new(name, value)), "{request:#?}");
    }
}
