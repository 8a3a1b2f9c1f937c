//! A tour of the bindings that `manifests/` becomes. It needs no key and no network.

mod recipes;
mod server;

use agentbind::Client;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("The server runs inside this example. Its companies and figures are invented.");
    let client = Client::new(server::start());

    recipes::whole(&client).await?;
    recipes::step_by_step(&client).await?;

    client.close().await;
    Ok(())
}
