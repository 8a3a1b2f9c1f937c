use agentbind::Client;
use agentbind::testing::Mock;

use recipes::find_and_read as recipe;
use tools::notes::search_notes::output::matches::Match;
use tools::notes::{read_note, search_notes};

agentbind::include_bindings!();

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A stand-in with invented answers. With the feature `mcp`, `transport::Mcp` reaches a real server.
    let server = Mock::new()
        .on(&search_notes::TOOL, |args| {
            let found = Match { title: format!("On {}", args.query), ..Default::default() };
            Ok(search_notes::Output { matches: vec![found], ..Default::default() })
        })
        .on(&read_note::TOOL, |args| {
            let text = format!("{}: let it steep.", args.title);
            Ok(read_note::Output { text, ..Default::default() })
        });
    let client = Client::new(server);

    let input = recipe::Input::new(recipe::find::Input::new("tea"));
    let output = recipe::run(&client, input).await?;
    println!("{}", output.read.text);
    Ok(())
}
