//! A user of the types of `order.schema.json`. It prints the schema that its MCP server lists.

#![allow(dead_code)]

mod open;
mod strict;

use agentbind::exact::{self, Value, json};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolRequestParams;
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use strict::lines::Line;
use strict::payment::{Card, Invoice};
use strict::{Order, Speed};

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn order() -> Value {
    json!({ "customer": "Shop", "lines": [{ "sku": "a", "quantity": 2 }], "payment": { "method": "invoice" } })
}

fn a_call_fits_on_a_line() -> Outcome {
    let line = Line::builder().sku("a").quantity(2.try_into()?).build();
    let built = Order::builder().customer("Shop").lines([line]).payment(Invoice::new()).build();
    assert_eq!(exact::to_value(&built), order());
    assert_eq!(built.speed_or_default(), Speed::Standard);
    assert!(built.lines[0].quantity > 1);

    let mut built = built.clone().coupon("SALE".parse()?).speed("next-day".try_into()?).replaces(built);
    built.validate()?;
    built.lines.clear();
    assert_eq!(built.validate().unwrap_err().to_string(), "`/lines`: must not be empty");
    assert!(!format!("{:?}", Card::new("s3cret")).contains("s3cret"));
    Ok(())
}

fn errors_name_the_place_and_the_rule() {
    let cases = [
        ("lines", json!([{ "sku": "a", "quantity": 0 }]), "`/lines/0/quantity`: must be at least 1"),
        ("lines", json!([{ "quantity": 1 }]), "`/lines/0`: missing property `sku`"),
        ("payment", json!({ "method": "cash" }), "`/payment/method`: must be one of `card`, `invoice`"),
        ("payment", json!({ "token": 1, "method": "card" }), "`/payment/token`: must be a string, not a number"),
        ("payment", json!({ "method": "card" }), "`/payment`: missing property `token`"),
        ("payment", json!("card"), "`/payment`: must be an object, not a string"),
        ("cupon", json!("SALE"), "`/cupon`: unknown property `cupon`"),
    ];
    for (property, value, expected) in cases {
        let mut document = order();
        document[property] = value;
        assert_eq!(exact::from_value::<Order>(&document).unwrap_err().to_string(), expected);
    }
}

fn an_open_type_keeps_what_is_new() -> Outcome {
    let mut newer = json!({ "customer": "Shop", "lines": [], "payment": { "method": "cash" }, "speed": "drone", "gift": true });
    let read: open::Order = exact::from_value(&newer)?;
    assert_eq!(read.speed, Some(open::tool::output::Speed::Other("drone".into())));
    assert!(matches!(read.payment, open::tool::output::Payment::Other(_)));
    assert_eq!(exact::to_value(&read), newer);
    assert!(matches!(exact::from_value::<open::Order>(&order())?.payment, open::tool::output::Payment::Invoice(_)));

    newer["customer"] = json!(1);
    assert_eq!(exact::from_value::<open::Order>(&newer).unwrap_err().pointer(), "/customer");
    Ok(())
}

struct Shop;

#[tool_router]
impl Shop {
    #[tool(description = "Places an order.")]
    fn place(&self, Parameters(order): Parameters<Order>) -> String {
        format!("{} for {}", order.lines[0].quantity, order.customer)
    }
}

#[tool_handler]
impl ServerHandler for Shop {}

async fn the_type_is_a_tools_arguments() -> Outcome {
    let (near, far) = tokio::io::duplex(1 << 16);
    let (client, server) = tokio::join!(().serve(near), Shop.serve(far));
    let (client, _server) = (client?, server?);
    let place = |order: Value| {
        client.call_tool(CallToolRequestParams::new("place").with_arguments(order.as_object().unwrap().clone()))
    };
    assert_eq!(json!(place(order()).await?)["content"][0]["text"], "2 for Shop");
    let mut empty = order();
    empty["lines"] = json!([]);
    assert!(format!("{:?}", place(empty).await).contains("`/lines`: must not be empty"));
    println!("{}", json!(client.list_all_tools().await?[0].input_schema));
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome {
    a_call_fits_on_a_line()?;
    errors_name_the_place_and_the_rule();
    an_open_type_keeps_what_is_new()?;
    the_type_is_a_tools_arguments().await
}
