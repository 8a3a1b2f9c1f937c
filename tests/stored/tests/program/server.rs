//! An invented server: MCP at `/mcp`, and REST at every other path.

// Each program uses its own part of this file.
#![allow(dead_code)]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

/// A REST request or a call of an MCP tool. The rest of MCP is not kept, so that it may change.
#[derive(Clone, Debug, Default)]
pub struct Received {
    /// A tool's name, or a method and a path.
    pub name: String,
    pub body: Value,
}

type Log = Arc<Mutex<Vec<Received>>>;

pub struct Server {
    pub url: String,
    log: Log,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let log = Log::default();
        let shared = log.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let log = shared.clone();
                thread::spawn(move || serve(&stream, &log));
            }
        });
        Self { url, log }
    }

    pub fn mcp_url(&self) -> String {
        format!("{}/mcp", self.url)
    }

    pub fn received(&self) -> Vec<Received> {
        self.log.lock().unwrap().clone()
    }

    pub fn names(&self) -> Vec<String> {
        self.received().into_iter().map(|it| it.name).collect()
    }
}

fn serve(mut stream: &TcpStream, log: &Log) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = head.take_while(|line| !line.is_empty()).collect();
    let Some((first, headers)) = head.split_first() else { return Ok(()) };
    let headers = headers.iter().filter_map(|line| line.split_once(':'));
    let headers: Vec<_> =
        headers.map(|(name, value)| format!("{}: {}", name.to_lowercase(), value.trim())).collect();
    let length = headers.iter().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();

    let words: Vec<_> = first.split(' ').collect();
    let path = words[1].split_once('?').map_or(words[1], |it| it.0);
    let name = format!("{} {path}", words[0]);
    let (status, reply) = match name.as_str() {
        "POST /mcp" => mcp(&body, log).map_or((202, None), |it| (200, Some(it))),
        _ if path == "/mcp" => (405, None),
        _ => {
            let answer = match name.as_str() {
                "POST /published" => (200, tool("publishNote")),
                _ => (404, None),
            };
            log.lock().unwrap().push(Received { name, body });
            answer
        }
    };
    let (kind, text) = match reply {
        None => ("", String::new()),
        Some(json) => ("content-type: application/json\r\n", json.to_string()),
    };
    let head = format!("{kind}content-length: {}\r\nconnection: close\r\n", text.len());
    stream.write_all(format!("HTTP/1.1 {status} Invented\r\n{head}\r\n{text}").as_bytes())
}

/// The answer to an MCP message, unless it is a notification.
fn mcp(message: &Value, log: &Log) -> Option<Value> {
    const TOOLS: &str =
        "search_notes read_note publishNote announce export_state find_name one two";
    let id = message.get("id")?;
    let result = match message["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "invented", "version": "1" },
        }),
        "ping" => json!({}),
        "tools/list" => {
            let describe = |name| json!({ "name": name, "inputSchema": { "type": "object" } });
            json!({ "tools": TOOLS.split(' ').map(describe).collect::<Vec<_>>() })
        }
        "tools/call" => {
            let name = message["params"]["name"].as_str()?.to_owned();
            let body = message["params"]["arguments"].clone();
            let result = tool(&name);
            log.lock().unwrap().push(Received { name, body });
            let content = |text: String| json!([{ "type": "text", "text": text }]);
            match result {
                Some(it) => json!({ "content": content(it.to_string()), "structuredContent": it }),
                None => json!({ "content": content("no such tool".into()), "isError": true }),
            }
        }
        _ => {
            let error = json!({ "code": -32601, "message": "Method not found" });
            return Some(json!({ "jsonrpc": "2.0", "id": id, "error": error }));
        }
    };
    Some(json!({ "jsonrpc": "2.0", "id": id, "result": result }))
}

fn tool(name: &str) -> Option<Value> {
    match name {
        "publishNote" => Some(json!({ "url": "/notes/new", "receipt": "paid" })),
        "announce" => Some(json!({ "sent": true })),
        _ => None,
    }
}
