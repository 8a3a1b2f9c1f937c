//! Serves the shop, and writes its traces to standard error.

use std::env;

use shop_service::{Settings, app};
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let variable = |name| env::var(name).map_err(|_| format!("set {name}"));
    let app = app(Settings {
        warehouse_url: variable("WAREHOUSE_URL")?,
        token_file: variable("TOKEN_FILE")?.into(),
        signing_key: variable("SIGNING_KEY")?,
    })?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}
