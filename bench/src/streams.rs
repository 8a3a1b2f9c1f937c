//! A long stream from a server in this process.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::{env, thread};

use agentbind::Client;
use agentbind::transport::Rest;
use serde::de::DeserializeOwned;

use crate::bindings::tools::feed::watch;
use crate::commands::timed;
use crate::invented;
use crate::loopback::Row;
use crate::measure::{Unit, pairs, report, seconds};

const MILLION: usize = 1_000_000;

/// Starts a server that answers each request with this many events of one row, and returns its URL.
fn serve(count: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let rows = invented::rows(100);
    let events: String =
        rows["rows"].as_array().unwrap().iter().map(|it| format!("data: {it}\n\n")).collect();
    let chunk = format!("{:x}\r\n{events}\r\n", events.len());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().find(|it| it.as_ref().unwrap().is_empty());
            let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\
                transfer-encoding: chunked\r\n\r\n";
            let parts =
                [head].into_iter().chain((0..count / 100).map(|_| &*chunk)).chain(["0\r\n\r\n"]);
            parts.for_each(|it| stream.write_all(it.as_bytes()).unwrap());
        }
    });
    url
}

async fn ours(url: &str) -> usize {
    let client = Client::new(Rest::new(url).unwrap());
    let (mut items, mut count) = (watch::stream(&client, watch::Args::new()), 0);
    while let Some(item) = items.next().await {
        std::hint::black_box(item.unwrap());
        count += 1;
    }
    count
}

async fn by_hand<T: DeserializeOwned>(client: &reqwest::Client, url: &str) -> usize {
    let mut response = client.get(url).send().await.unwrap().error_for_status().unwrap();
    let (mut buffer, mut count) = (Vec::new(), 0);
    while let Some(chunk) = response.chunk().await.unwrap() {
        buffer.extend_from_slice(&chunk);
        let whole = buffer.iter().rposition(|&it| it == b'\n').map_or(0, |it| it + 1);
        for data in str::from_utf8(&buffer[..whole])
            .unwrap()
            .lines()
            .filter_map(|it| it.strip_prefix("data: "))
        {
            std::hint::black_box(serde_json::from_str::<T>(data).unwrap());
            count += 1;
        }
        buffer.drain(..whole);
    }
    count
}

pub fn rows() {
    const CHILD: &str = "AGENTBIND_BENCH_STREAM";
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    if let Ok(url) = env::var(CHILD) {
        return assert_ne!(runtime.block_on(ours(&url)), 0);
    }
    let (url, plain) = (serve(MILLION), reqwest::Client::builder().no_proxy().build().unwrap());
    let typed = || seconds(1, || assert_eq!(runtime.block_on(ours(&url)), MILLION));
    let hand =
        || seconds(1, || assert_eq!(runtime.block_on(by_hand::<Row>(&plain, &url)), MILLION));
    report(
        "A million events, beside reqwest and serde by hand",
        Unit::Seconds,
        &pairs(7, typed, hand),
    );

    let few = serve(MILLION / 100);
    let peak = |url: &str| {
        timed(
            Command::new(env::current_exe().unwrap().with_file_name("agentbind-bench"))
                .arg("streams")
                .env(CHILD, url),
            0,
        )
        .kibibytes
    };
    report(
        "Their peak memory, beside that of 10,000",
        Unit::Kibibytes,
        &pairs(3, || peak(&url), || peak(&few)),
    );
}
