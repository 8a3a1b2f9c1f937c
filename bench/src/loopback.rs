//! What a run adds to calls, against a server in this process.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use agentbind::Client;
use agentbind::transport::Rest;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::bindings::recipes::{chain, each, fan, single};
use crate::invented;
use crate::measure::{Unit, pairs, report, seconds};

/// Starts a server that answers each request with ten rows, and returns its URL.
pub fn serve(delay: Duration) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || answer(&stream, delay));
        }
    });
    url
}

/// The reply to a request, in which `"page":N` asks for the rows of that page of `"pages"`.
fn reply(request: &[u8]) -> String {
    let request: Value = serde_json::from_slice(request).unwrap_or_default();
    let mut body = invented::rows(10);
    if let (Some(page), Some(pages)) = (request["page"].as_u64(), request["pages"].as_u64()) {
        let rows = body["rows"].as_array_mut().unwrap();
        rows.iter_mut().for_each(|row| row["volume"] = page.into());
        rows.retain(|_| page <= pages);
    }
    let body = body.to_string();
    format!(
        "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}

fn answer(mut stream: &TcpStream, delay: Duration) -> std::io::Result<()> {
    let plain = reply(b"");
    stream.set_nodelay(true)?;
    let mut requests = BufReader::new(stream);
    let (mut line, mut length) = (String::new(), 0);
    while requests.read_line(&mut line)? > 0 {
        if let Some(value) = line.strip_prefix("content-length: ") {
            length = value.trim().parse().unwrap();
        } else if line == "\r\n" {
            let mut body = vec![0; length];
            requests.read_exact(&mut body)?;
            thread::sleep(delay);
            let page = body.windows(7).any(|it| it == br#""page":"#).then(|| reply(&body));
            stream.write_all(page.as_ref().unwrap_or(&plain).as_bytes())?;
        }
        line.clear();
    }
    Ok(())
}

#[derive(Deserialize)]
struct Page {
    rows: Vec<Row>,
}

#[derive(Deserialize)]
#[allow(dead_code)]
pub struct Row {
    symbol: String,
    name: String,
    price: f64,
    volume: i64,
    sector: String,
    tags: Vec<String>,
    note: Option<String>,
}

async fn post(client: &reqwest::Client, url: &str, body: Value) -> Page {
    let request = client.post(format!("{url}/rows")).header("content-type", "application/json");
    let reply = request.body(body.to_string()).send().await.unwrap().error_for_status().unwrap();
    serde_json::from_slice(&reply.bytes().await.unwrap()).unwrap()
}

async fn by_hand(client: &reqwest::Client, url: &str) -> Vec<Page> {
    let mut pages: Vec<Page> = Vec::new();
    for _ in 0..10 {
        let symbols =
            pages.last().map(|page| Vec::from_iter(page.rows.iter().map(|row| &row.symbol)));
        let body = symbols.map_or(json!({}), |symbols| json!({ "symbols": symbols }));
        pages.push(post(client, url, body).await);
    }
    pages
}

pub fn rows() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let plain =
        reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(60)).build().unwrap();
    for (when, delay, calls) in [("at once", 0, 50), ("after 1 ms", 1, 4)] {
        let url = serve(Duration::from_millis(delay));
        let client = Client::new(Rest::new(&url).unwrap());
        let ours = || {
            seconds(calls, || {
                runtime.block_on(async { chain::run(&client, Default::default()).await.unwrap() })
            })
        };
        let hand = || seconds(calls, || runtime.block_on(by_hand(&plain, &url)));
        let what = format!("10 steps, beside reqwest by hand; the server answers {when}");
        report(&what, Unit::Seconds, &pairs(31, ours, hand));

        let all: Vec<_> = (0..1000).map(|index| vec![format!("S{index}")]).collect();
        let ours = || {
            seconds(1, || {
                runtime.block_on(async {
                    each::run(&client, each::Input::new(all.clone())).await.unwrap()
                })
            })
        };
        let posts =
            || stream::iter(&all).map(|symbols| post(&plain, &url, json!({ "symbols": symbols })));
        let hand = || seconds(1, || runtime.block_on(posts().buffered(8).collect::<Vec<_>>()));
        let what = format!("A fan-out of 1,000, beside reqwest by hand; the server answers {when}");
        report(&what, Unit::Seconds, &pairs(11, ours, hand));
    }

    let client = Client::new(Rest::new(serve(Duration::from_millis(50))).unwrap());
    let eight = || {
        seconds(1, || {
            runtime.block_on(async { fan::run(&client, Default::default()).await.unwrap() })
        })
    };
    let one = || {
        seconds(1, || {
            runtime.block_on(async { single::run(&client, Default::default()).await.unwrap() })
        })
    };
    report("8 read-only steps of 50 ms, beside one", Unit::Seconds, &pairs(21, eight, one));
}
