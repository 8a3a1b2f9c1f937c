use agentbind::Client;
use agentbind::testing::Mock;

use recipes::find_and_read as recipe;
use tools::notes::{read_note, search_notes};

agentbind::include_bindings!();

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A stand-in with invented answers. `agentbind::transport::Mcp` reaches a real server.
    let server = Mock::new()
        .on(&search_notes::TOOL, |args| {
            let found = search_notes::Match::new(format!("On {}", args.query));
            Ok(search_notes::Output::new(vec![found]))
        })
        .on(&read_note::TOOL, |args| {
            Ok(read_note::Output::new(format!("{}: let it steep.", args.title)))
        });
    let client = Client::new(server);

    let find = recipe::find::Input::new("tea");
    let output = recipe::run(&client, recipe::Input { find }).await?;
    println!("{}", output.read.text);
    Ok(())
}
