//! A real Gitea on loopback, with no data but its administrator.

// Each test binary uses its own part of this file.
#![allow(dead_code)]

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;
use tempfile::TempDir;

use crate::programs::{Running, free_port, program};

pub struct Gitea {
    _server: Running,
    _folder: TempDir,
    pub endpoint: Endpoint,
}

/// Where Gitea listens, and who calls it.
#[derive(Clone)]
pub struct Endpoint {
    port: u16,
    /// The value of the header `Authorization`.
    pub authorization: String,
}

/// A reply of Gitea's.
pub struct Response {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Gitea {
    /// Its administrator is `keeper`, with the password `invented-password`.
    pub fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let settings = format!(
            "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\n\
             ROOT_URL = http://127.0.0.1:{port}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n\
             SQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 30000\n[indexer]\nISSUE_INDEXER_TYPE = db\n[security]\n\
             INSTALL_LOCK = true\n[cron.update_checker]\nENABLED = false\n"
        );
        fs::write(folder.path().join("app.ini"), settings).unwrap();
        let gitea = |arguments: &str| {
            let mut gitea = program("gitea");
            gitea.arg("--work-path").arg(folder.path());
            gitea.arg("--config").arg(folder.path().join("app.ini"));
            gitea.args(arguments.split(' ')).env("HOME", folder.path());
            gitea
        };
        let user = "admin user create --username keeper --password invented-password --email keeper@zoo.example \
                    --must-change-password=false --admin --access-token";
        let [_, printed] = ["migrate", user].map(|arguments| {
            let output = gitea(arguments).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        });
        let authorization = format!("token {}", printed.split_whitespace().last().unwrap());
        Self {
            _server: Running::start(&mut gitea("web"), port),
            _folder: folder,
            endpoint: Endpoint { port, authorization },
        }
    }

    /// The URL of its API.
    pub fn url(&self) -> String {
        self.endpoint.origin() + "/api/v1"
    }

    /// Its Swagger document.
    pub fn document(&self) -> String {
        self.endpoint.send("GET /swagger.v1.json", b"").body
    }

    /// Calls the API, which must succeed.
    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        let reply = self.endpoint.send(&format!("POST /api/v1{path}"), body.to_string().as_bytes());
        assert!(reply.status < 300, "{path}: {}", reply.body);
        reply.body.parse().unwrap()
    }

    /// `None` if there is no such thing.
    #[track_caller]
    pub fn get(&self, path: &str) -> Option<Value> {
        let reply = self.endpoint.send(&format!("GET /api/v1{path}"), b"");
        assert!([200, 404].contains(&reply.status), "{path}: {}", reply.body);
        (reply.status == 200).then(|| reply.body.parse().unwrap())
    }

    /// The rows of all pages.
    pub fn list(&self, path: &str) -> Vec<Value> {
        let page = |page| self.get(&format!("{path}?limit=50&page={page}"))?.as_array().cloned();
        (1..).map_while(page).take_while(|rows| !rows.is_empty()).flatten().collect()
    }
}

impl Endpoint {
    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// `line` is a method and a path.
    pub fn send(&self, line: &str, body: &[u8]) -> Response {
        let Self { port, authorization } = self;
        let head = format!(
            "{line} HTTP/1.0\r\nAuthorization: {authorization}\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n\r\n",
            body.len()
        );
        let (mut stream, mut reply) =
            (TcpStream::connect(("127.0.0.1", *port)).unwrap(), String::new());
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        Response { status, head: head.to_owned(), body: body.to_owned() }
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}
