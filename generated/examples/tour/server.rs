//! An MCP server with the tools of `manifests/market.tools.json`. Its companies are invented.

use agentbind::exact::{self, Exact, Value, json};
use agentbind::transport::Mcp;
use agentbind_demo::tools::market::{rate_stocks, save_watchlist, screen_stocks};
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

struct Company {
    symbol: &'static str,
    sector: &'static str,
    preset: &'static str,
    price: f64,
    score: f64,
}

const COMPANIES: [Company; 6] = [
    Company { symbol: "KELP", sector: "food", preset: "value", price: 18.5, score: 7.5 },
    Company { symbol: "ZEPL", sector: "airships", preset: "value", price: 240.0, score: 8.5 },
    Company { symbol: "MOSS", sector: "building", preset: "value", price: 61.25, score: 4.0 },
    Company { symbol: "TIDE", sector: "energy", preset: "growth", price: 97.0, score: 9.0 },
    Company { symbol: "QUIL", sector: "software", preset: "growth", price: 310.5, score: 6.5 },
    Company { symbol: "YURT", sector: "housing", preset: "growth", price: 12.75, score: 2.5 },
];

/// Starts the server in this process, and gives the transport that reaches it.
pub fn start() -> Mcp {
    let (client_end, server_end) = tokio::io::duplex(4096);
    tokio::spawn(async {
        if let Ok(session) = Market.serve(server_end).await {
            session.waiting().await.ok();
        }
    });
    Mcp::stream(client_end)
}

struct Market;

impl ServerHandler for Market {
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let result = match &*request.name {
            "screen_stocks" => screen(parse(&arguments)?),
            "rate_stocks" => rate(parse(&arguments)?),
            "save_watchlist" => save(parse(&arguments)?),
            other => return Err(ErrorData::invalid_params(format!("no tool `{other}`"), None)),
        };
        Ok(CallToolResult::structured(result).into())
    }
}

/// The generated argument types serve a server as well as a client.
fn parse<Args: Exact>(arguments: &Value) -> Result<Args, ErrorData> {
    exact::from_value(arguments).map_err(|error| ErrorData::invalid_params(error.to_string(), None))
}

fn screen(args: screen_stocks::Args) -> Value {
    let passes = |company: &&Company| {
        company.preset == args.preset.as_str()
            && args.max_price.is_none_or(|max| company.price <= max)
    };
    let row = |c: &Company| json!({ "symbol": c.symbol, "price": c.price, "sector": c.sector });
    json!({ "rows": Value::from_iter(COMPANIES.iter().filter(passes).map(row)) })
}

fn rate(args: rate_stocks::Args) -> Value {
    let is_asked_for = |company: &&Company| args.symbols.iter().any(|s| s == company.symbol);
    let mut companies: Vec<_> = COMPANIES.iter().filter(is_asked_for).collect();
    companies.sort_by(|a, b| b.score.total_cmp(&a.score));
    let rating = |company: &Company| {
        let verdict = match company.score {
            7.0.. => "buy",
            4.0.. => "hold",
            _ => "sell",
        };
        json!({ "symbol": company.symbol, "score": company.score, "verdict": verdict })
    };
    json!({ "ratings": Value::from_iter(companies.into_iter().map(rating)) })
}

fn save(args: save_watchlist::Args) -> Value {
    json!({ "url": format!("https://market.example/{}/{}", args.name, args.symbols.join("+")) })
}
