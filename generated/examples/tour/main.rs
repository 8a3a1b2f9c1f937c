//! A tour of the bindings that `manifests/` becomes. It needs no key and no network.

mod recipes;
mod server;
mod workflow;

use agentbind::Client;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    println!("The server runs inside this example. Its companies and figures are invented.");
    let client = Client::new(server::start());

    recipes::whole(&client).await?;
    recipes::step_by_step(&client).await?;
    recipes::for_each(&client).await?;
    workflow::research(&client).await?;

    client.close().await;
    Ok(())
}
