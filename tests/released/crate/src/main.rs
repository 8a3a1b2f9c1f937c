//! The invented MCP server, on standard input and output.

mod server;

fn main() {
    let log = server::Log::default();
    for line in std::io::stdin().lines().map_while(Result::ok) {
        if let Some(reply) = server::mcp(&serde_json::from_str(&line).unwrap(), &log) {
            println!("{reply}");
        }
    }
}
