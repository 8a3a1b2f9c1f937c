//! A small client that talks to the real server over its standard input and output.

use std::collections::HashMap;
use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub struct Editor {
    pub sandbox: Sandbox,
    server: Child,
    replies: BufReader<ChildStdout>,
    published: HashMap<String, Value>,
    /// The text of each open file, by URI.
    buffers: HashMap<String, String>,
    /// The file and the position of the cursor.
    cursor: Value,
}

impl Editor {
    pub fn start(sandbox: Sandbox) -> Self {
        let mut command = sandbox.command("lsp");
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let (published, buffers) = Default::default();
        let mut editor = Self { sandbox, server, replies, published, buffers, cursor: Value::Null };
        editor.request("initialize", json!({ "capabilities": {} })).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        url::Url::from_file_path(self.sandbox.path(name)).unwrap().into()
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        let notice = Message::from(Notification::new(method.to_owned(), params));
        notice.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        let request = Message::from(Request::new(1.into(), method.to_owned(), params));
        request.write(self.server.stdin.as_mut().unwrap()).unwrap();
        loop {
            match Message::read(&mut self.replies).unwrap().expect("the server is running") {
                Message::Response(reply) => return reply.response_result.map_err(|e| e.message),
                Message::Notification(Notification { params, .. }) => {
                    let uri = params["uri"].as_str().unwrap().to_owned();
                    self.published.insert(uri, params["diagnostics"].clone());
                }
                Message::Request(request) => panic!("unexpected {request:?}"),
            }
        }
    }

    /// Sets a file's text without saving it. `‸` is the cursor.
    pub fn write(&mut self, name: &str, text: &str) -> &mut Self {
        let (uri, before) = (self.uri(name), text.split('‸').next().unwrap());
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({ "line": before.matches('\n').count(), "character": character });
        self.cursor = json!({ "textDocument": { "uri": uri }, "position": position });

        let text = text.replace('‸', "");
        let is_open = self.buffers.insert(uri.clone(), text.clone()).is_some();
        let document = json!({ "uri": uri, "version": 1, "languageId": "yaml", "text": text });
        let method = if is_open { "textDocument/didChange" } else { "textDocument/didOpen" };
        self.notify(
            method,
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
        self
    }

    /// A request at the cursor, with these other parameters.
    pub fn ask(&mut self, method: &str, mut params: Value) -> Result<Value, String> {
        params.as_object_mut().unwrap().extend(self.cursor.as_object().unwrap().clone());
        self.request(&format!("textDocument/{method}"), params)
    }

    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        // The server publishes what is pending before it answers anything.
        self.request("unknown", Value::Null).unwrap_err();
        self.published[&self.uri(name)].as_array().unwrap().clone()
    }

    /// The open file's text once these edits are made.
    pub fn edited(&self, name: &str, edits: &[Value]) -> String {
        let text = &self.buffers[&self.uri(name)];
        let mut lines: Vec<Vec<u16>> =
            text.split('\n').map(|l| l.encode_utf16().collect()).collect();
        for edit in edits.iter().rev() {
            let number =
                |end: &str, part: &str| edit["range"][end][part].as_u64().unwrap() as usize;
            let columns = number("start", "character")..number("end", "character");
            let new = edit["newText"].as_str().unwrap().encode_utf16();
            lines[number("start", "line")].splice(columns, new);
        }
        lines.iter().map(|line| String::from_utf16(line).unwrap()).collect::<Vec<_>>().join("\n")
    }

    pub fn status(&mut self) -> Option<i32> {
        drop(self.server.stdin.take());
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
