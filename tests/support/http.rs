//! An HTTP server on loopback that answers, or misbehaves, as a test tells it to.

// Each test binary uses its own part of this file.
#![allow(dead_code)]

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET /rows?limit=2`.
    pub line: String,
    /// By name in lower case.
    pub headers: HashMap<String, String>,
    /// `Null` if it is not JSON.
    pub body: Value,
    /// The body as it came.
    pub bytes: Vec<u8>,
    /// Counts from 0, in the order that the server accepted them.
    pub connection: usize,
}

pub enum Reply {
    Whole {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: Vec<u8>,
    },
    /// Closes the connection without a word.
    Drop,
    /// Says nothing until the client gives up.
    Stall,
    /// Sends a body of this media type that has no stated length and no end.
    Endless(&'static str),
    /// Sends this after a pause, which holds up no other request.
    Late(Duration, Box<Reply>),
}

impl Reply {
    pub fn json(body: Value) -> Self {
        Self::text(200, body.to_string()).header("Content-Type", "application/json")
    }

    pub fn text(status: u16, body: impl AsRef<[u8]>) -> Self {
        Self::Whole { status, headers: Vec::new(), body: body.as_ref().to_vec() }
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            headers.push((name, value.into()));
        }
        self
    }
}

impl Request {
    /// The reply of an MCP server to anything but a call. It cannot list its tools.
    pub fn mcp_preamble(&self) -> Option<Reply> {
        match self.body["method"].as_str() {
            Some("tools/call") => None,
            Some("tools/list") => Some(self.mcp_error(-32601, "no list")),
            Some("initialize") => Some(Reply::json(Self::mcp_greeting(&self.body))),
            Some(_) => Some(Reply::text(202, "")),
            None => Some(Reply::text(405, "")),
        }
    }

    /// The answer to `initialize`.
    pub fn mcp_greeting(message: &Value) -> Value {
        let result = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "test", "version": "1" },
        });
        json!({ "jsonrpc": "2.0", "id": message["id"], "result": result })
    }

    pub fn mcp_message(&self, result: Value) -> Value {
        json!({ "jsonrpc": "2.0", "id": self.body["id"], "result": result })
    }

    pub fn mcp_result(&self, result: Value) -> Reply {
        Reply::json(self.mcp_message(result))
    }

    pub fn mcp_error(&self, code: i32, message: &str) -> Reply {
        let error = json!({ "code": code, "message": message });
        Reply::json(json!({ "jsonrpc": "2.0", "id": self.body["id"], "error": error }))
    }

    pub fn mcp_structured(&self, content: Value) -> Reply {
        self.mcp_result(json!({ "content": [], "structuredContent": content }))
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (requests, answer) = (Arc::new(Mutex::new(Vec::new())), Mutex::new(answer));
        let log = Arc::clone(&requests);
        let answer = Arc::new(move |request: Request| {
            log.lock().unwrap().push(request.clone());
            answer.lock().unwrap()(&request)
        });
        thread::spawn(move || {
            for (connection, stream) in listener.incoming().flatten().enumerate() {
                let answer = Arc::clone(&answer);
                thread::spawn(move || serve(&stream, connection, &*answer));
            }
        });
        Self { url, requests }
    }

    /// An MCP server that speaks streamable HTTP. `answer` sees only the calls.
    pub fn mcp(mut answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        Self::start(move |request| request.mcp_preamble().unwrap_or_else(|| answer(request)))
    }

    /// The same, where `answer` also sees the requests for its tools.
    pub fn mcp_with_list(mut answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        Self::start(move |request| {
            let preamble =
                request.mcp_preamble().filter(|_| request.body["method"] != "tools/list");
            preamble.unwrap_or_else(|| answer(request))
        })
    }

    /// The method of each MCP message.
    pub fn methods(&self) -> Vec<String> {
        self.requests()
            .iter()
            .filter_map(|it| Some(it.body["method"].as_str()?.to_owned()))
            .collect()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn lines(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.line).collect()
    }

    /// The `params` of each MCP `tools/call`.
    pub fn tool_calls(&self) -> Vec<Value> {
        let bodies = self.requests().into_iter().map(|request| request.body);
        bodies
            .filter(|body| body["method"] == "tools/call")
            .map(|it| it["params"].clone())
            .collect()
    }
}

fn serve(
    mut stream: &TcpStream,
    connection: usize,
    answer: &dyn Fn(Request) -> Reply,
) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let mut reply = answer(read_request(&mut reader, connection)?);
        while let Reply::Late(pause, later) = reply {
            thread::sleep(pause);
            reply = *later;
        }
        match reply {
            Reply::Whole { status, headers, body } => {
                let headers: String =
                    headers.iter().map(|(k, v)| format!("{k}: {v}\r\n")).collect();
                let head =
                    format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}", body.len());
                stream.write_all(&[head.as_bytes(), b"\r\n\r\n", &body].concat())?;
            }
            Reply::Drop | Reply::Late(..) => return Ok(()),
            Reply::Stall => return io::copy(&mut reader, &mut io::sink()).map(drop),
            Reply::Endless(media_type) => {
                write!(stream, "HTTP/1.1 200 OK\r\nContent-Type: {media_type}\r\n\r\ndata: ")?;
                return io::copy(&mut io::repeat(b'1'), &mut stream).map(drop);
            }
        }
    }
}

fn read_request(reader: &mut impl BufRead, connection: usize) -> io::Result<Request> {
    let mut lines = reader.by_ref().lines();
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let headers: HashMap<_, _> = lines
        .map_while(|line| {
            let line = line.ok()?;
            let (name, value) = line.split_once(':')?;
            Some((name.to_lowercase(), value.trim().to_owned()))
        })
        .collect();
    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    let mut body = vec![0; length];
    Read::read_exact(reader, &mut body)?;
    let line = first.trim_end_matches(" HTTP/1.1").to_owned();
    Ok(Request {
        line,
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
        bytes: body,
        connection,
    })
}
