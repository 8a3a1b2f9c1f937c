//! A user's program, in whose build another crate has turned on serde_json's `arbitrary_precision`,
//! and none has turned on `preserve_order`. It is given the URL of a server and a state file.

use agentbind::Client;
use agentbind::exact::{self, Value, equal, json};
use agentbind::testing::Replay;
use agentbind::transport::{Mcp, Rest};
use serde::Deserialize;
use types::reading::Reading;

agentbind::include_bindings!();

type Outcome = Result<(), Box<dyn std::error::Error>>;

const LONG: &str = "123456789012345678901234567890";
const NEXT: &str = "123456789012345678901234567891";

fn parse(text: &str) -> Value {
    text.parse().unwrap()
}

/// What is written back, or the error. It is the same from text and from a `Value`.
fn read(text: &str) -> String {
    let reads = [exact::from_str::<Reading>(text), exact::from_value(&parse(text))];
    let [from_text, from_value] = reads.map(|read| match read {
        Ok(reading) => {
            assert_eq!(json!(reading), exact::to_value(&reading));
            json!(reading).to_string()
        }
        Err(error) => error.to_string().split(" at line").next().unwrap().to_owned(),
    });
    assert_eq!(from_text, from_value);
    from_text
}

fn numbers_are_read_by_their_value() {
    for (text, expected) in [
        (r#"{"weight":1.5}"#, r#"{"weight":1.5}"#),
        (r#"{"weight":150e-2}"#, r#"{"weight":1.5}"#),
        (r#"{"weight":0.250}"#, "`/weight`: must be at least 0.5"),
        (r#"{"weight":1.60}"#, "`/weight`: must be a multiple of 0.25"),
        (r#"{"weight":{"a":1}}"#, "`/weight`: must be a number, not an object"),
        (r#"{"count":2.00}"#, r#"{"count":2}"#),
        (r#"{"count":100000000000000000000}"#, r#"{"count":1e+20}"#),
        (r#"{"count":-100000000000000000000}"#, r#"{"count":-1e+20}"#),
        (r#"{"scale":25e-1,"version":1.00}"#, r#"{"scale":2.5,"version":1}"#),
        (r#"{"scale":10e299}"#, r#"{"scale":1e+300}"#),
        (r#"{"either":1.50}"#, r#"{"either":1.5}"#),
        (r#"{"name":1.50}"#, "`/name`: must be a string, not a number"),
        (r#"{"place":1.50}"#, "`/place`: must be an object, not a number"),
        (r#"{"labels":1.50}"#, "`/labels`: must be an object, not a number"),
        (r#"{"weight":1e999}"#, "not JSON: number out of range"),
        (r#"{"other":[-1e999]}"#, "not JSON: number out of range"),
    ] {
        assert_eq!(read(text), expected, "{text}");
    }
    assert!(read(r#"{"count":2.50}"#).starts_with("`/count`: must be an integer"));
    assert!(read(r#"{"samples":[1.0,1.00]}"#).starts_with("`/samples"));
    assert!(equal(&parse("[1.0,0.5]"), &parse("[1e0,0.50]")));
    assert!(!equal(&parse(LONG), &parse(NEXT)));
    assert!(equal(&parse(LONG), &json!(1.234_567_890_123_456_8e29)));

    let kept = format!(r#"{{"other":0.{LONG}1,"samples":[{LONG},{NEXT}]}}"#);
    assert_eq!(read(&kept), kept);
}

fn serde_may_buffer_a_number() -> Outcome {
    #[derive(Deserialize)]
    struct Flat {
        #[serde(flatten)]
        reading: Reading,
    }
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Reading(Box<Reading>),
        Other(serde::de::IgnoredAny),
    }
    let text = r#"{"weight":1.50,"other":2.50}"#;
    let expected: Reading = exact::from_str(text)?;
    assert_eq!(serde_json::from_str::<Flat>(text)?.reading, expected);
    assert!(matches!(serde_json::from_str(text)?, Untagged::Reading(it) if *it == expected));
    assert!(matches!(serde_json::from_str("1.50")?, Untagged::Other(_)));
    Ok(())
}

fn maps_keep_the_order_of_their_text() -> Outcome {
    let text = r#"{"weight":1,"labels":{"z":1,"a":2},"y":1,"b":2}"#;
    assert_eq!(serde_json::to_string(&exact::from_str::<Reading>(text)?)?, text);
    Ok(())
}

async fn calls(url: &str, state: &str) -> Outcome {
    let scales = Mcp::http(format!("{url}/mcp"))?;
    let client = Client::new(Rest::new(url)?).transport(scales);
    let input = parse(r#"{"order":{"file":"f","key":"k","policy":"p"}}"#);
    let output = registry::run(&client, "buy", input).state_file(state).await?;
    assert!(equal(&output["offer"], &json!({ "price": 1.5, "stock": 2 })));

    let weighed = tools::scales::weigh::call(&client, tools::scales::weigh::Args::new(0.5)).await?;
    assert_eq!(weighed.net, 1.5);

    let client = client.record("calls.json");
    let order = |price: &str, amount: &str| {
        parse(&format!(r#"{{"amount":{amount},"price":{price},"id":-0}}"#))
    };
    registry::call(&client, "order", order(LONG, "25e-1")).await?;
    let replay = Client::new(Replay::open("calls.json")?);
    assert!(registry::call(&replay, "order", order(NEXT, "2.5")).await.is_err());
    registry::call(&replay, "order", order(LONG, "2.50")).await?;
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome {
    assert_eq!(parse(r#"{"b":1.50,"a":1}"#).to_string(), r#"{"a":1,"b":1.50}"#, "other features");
    numbers_are_read_by_their_value();
    serde_may_buffer_a_number()?;
    maps_keep_the_order_of_their_text()?;
    let arguments: Vec<_> = std::env::args().collect();
    calls(&arguments[1], &arguments[2]).await?;
    print!("{}", include_str!(concat!(env!("OUT_DIR"), "/agentbind.rs")));
    Ok(())
}
