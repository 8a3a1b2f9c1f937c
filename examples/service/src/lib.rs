//! A shop that reserves what it sells at a warehouse, whose API wants a token and a signature.

use std::path::PathBuf;
use std::time::Duration;

use agentbind::transport::middleware::Request;
use agentbind::transport::{Rest, Token};
use agentbind::{Cause, Client};
use axum::extract::{Path, State};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use tower::ServiceBuilder;
use tower_http::set_header::SetRequestHeaderLayer;
use tracing::{Instrument, info_span};

use tools::warehouse::{Api, reserve};

agentbind::include_bindings!();

/// How many requests the warehouse gets at once.
pub const MAX_IN_FLIGHT: usize = 4;

pub struct Settings {
    pub warehouse_url: String,
    /// Another program replaces the token in this file from time to time.
    pub token_file: PathBuf,
    pub signing_key: String,
}

pub fn app(settings: Settings) -> Result<Router, agentbind::transport::Error> {
    let Settings { warehouse_url, token_file, signing_key } = settings;
    // The file is read for the first call, and again when the warehouse refuses its token.
    let token = Token::cached(move |_refused| {
        let text = tokio::fs::read_to_string(token_file.clone());
        async move { text.await.map(|text| (text.trim().to_owned(), None)) }
    });
    let caller = (HeaderName::from_static("x-caller"), HeaderValue::from_static("shop"));
    let layers = ServiceBuilder::new()
        .concurrency_limit(MAX_IN_FLIGHT)
        .timeout(Duration::from_secs(10))
        .layer(SetRequestHeaderLayer::overriding(caller.0, caller.1))
        .map_request(move |request| sign(request, &signing_key));
    let rest = Rest::for_api(Api::at(warehouse_url).session(token))?.layer(layers);
    Ok(Router::new().route("/orders/{sku}", post(order)).with_state(Client::new(rest)))
}

/// Adds an HMAC of the method, the path and the body.
fn sign(mut request: Request, key: &str) -> Request {
    let mut mac = hmac_sha256::HMAC::new(key);
    mac.update(format!("{} {}\n", request.method(), request.uri().path()));
    mac.update(request.body().as_bytes().expect("this API takes no files"));
    let hex: String = mac.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    let mut signature = HeaderValue::try_from(hex).expect("it is ASCII");
    signature.set_sensitive(true);
    request.headers_mut().insert("x-signature", signature);
    request
}

async fn order(
    State(client): State<Client>,
    Path(sku): Path<String>,
    Json(count): Json<i64>,
) -> Result<String, StatusCode> {
    let arguments = reserve::Args::builder().sku(sku).count(count).build();
    let call = reserve::call(&client, arguments).into_future();
    match call.instrument(info_span!("order", otel.kind = "server")).await {
        Ok(reservation) => Ok(reservation.ticket),
        Err(error) => Err(match error.cause() {
            Cause::Call(call) if call.status() == Some(409) => StatusCode::CONFLICT,
            _ => StatusCode::BAD_GATEWAY,
        }),
    }
}
