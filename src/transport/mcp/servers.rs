//! The servers that a host's `mcp.json` names.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use agentbind_core::credential::is_credential;
use encoding_rs::UTF_8;
use indexmap::IndexMap;
use serde_json::Value;

use super::Mcp;
use super::command_line::has_a_path_in;
use super::session::Server;
use super::variables::Variables;
use crate::saved;
use crate::transport::Error;
use crate::transport::endpoint::not_sent;

/// The variables that a server inherits, as it could not start or find its files without them.
#[cfg(not(windows))]
const INHERITED: &[&str] =
    &["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];
#[cfg(windows)]
const INHERITED: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATH",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERNAME",
    "USERPROFILE",
];

/// The keys under which hosts keep a server's URL.
const URLS: [&str; 3] = ["url", "serverUrl", "httpUrl"];

/// The MCP servers of a host's configuration, each for the catalog of its name.
///
/// The file lists them in `mcpServers`, in `servers` or at its top level, and may have comments. No
/// server is started or reached until a run needs it, and only then does a fault in its entry matter.
///
/// ```no_run
/// use agentbind::transport::McpServers;
///
/// let client = agentbind::Client::default().servers(McpServers::read("mcp.json")?);
/// # Ok::<(), agentbind::transport::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct McpServers(IndexMap<String, Mcp>);

impl McpServers {
    /// Reads the file, and the variables that it names.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or parsed, has no list of servers, or has two for one catalog. A
    /// mistake in one server fails only the runs that need it.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let wrong = |why| not_sent(format!("cannot use `{}`: {why}", path.display()));
        let document = parse(path).map_err(wrong)?;
        let none = "it has no object `mcpServers` or `servers`, and no server at its top level";
        let entries = entries(&document).ok_or_else(|| wrong(none.to_owned()))?;
        let (workspace, mut servers) = (workspace_of(path), IndexMap::new());
        for (name, entry) in entries {
            if entry["disabled"] == true || entry["enabled"] == false {
                continue;
            }
            let unusable = |why| {
                let message = format!("server `{name}` of `{}` {why}", path.display());
                Mcp::new(Server::Unusable(not_sent(message)))
            };
            let server = Configured { entry, variables: Variables::new(&workspace) }.server();
            let catalog = catalog_name(name);
            if servers.insert(catalog.clone(), server.unwrap_or_else(unusable)).is_some() {
                return Err(wrong(format!("two servers are for the catalog `{catalog}`")));
            }
        }
        Ok(Self(servers))
    }

    /// Each server, with the name of its catalog.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Mcp)> {
        self.0.iter().map(|(name, server)| (name.as_str(), server))
    }

    /// Changes each server, as with [`Mcp::on_input`].
    #[must_use]
    pub fn map(self, mut change: impl FnMut(Mcp) -> Mcp) -> Self {
        Self(self.0.into_iter().map(|(name, server)| (name, change(server))).collect())
    }
}

fn parse(path: &Path) -> Result<Value, String> {
    saved::check_regular(path)?;
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let (text, encoding, is_malformed) = UTF_8.decode(&bytes);
    if is_malformed {
        return Err(format!("it is not {} text", encoding.name()));
    }
    let options = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
    jsonc_parser::parse_to_serde_value(&text, &options).map_err(|error| error.to_string())
}

/// Each server with its name. `None` if the file is no list of servers.
fn entries(document: &Value) -> Option<Vec<(&String, &Value)>> {
    let is_server = |entry: &Value| URLS.iter().chain(&["command"]).any(|it| entry[it].is_string());
    let list = |at| document.pointer(at).filter(|it| !is_server(it))?.as_object();
    let lists = ["/mcpServers", "/servers", "/mcp/servers", "/settings/mcp/servers"].map(list);
    if lists.iter().any(Option::is_some) {
        return Some(lists.into_iter().flatten().flatten().collect());
    }
    let top = document.as_object().filter(|top| top.values().any(is_server))?;
    Some(top.iter().filter(|(_, entry)| entry.is_object()).collect())
}

/// The folder of the file, or the one above an editor's hidden folder.
fn workspace_of(file: &Path) -> PathBuf {
    let mut folder = std::path::absolute(file).unwrap_or_default();
    folder.pop();
    if [".cursor", ".vscode"].iter().any(|editor| folder.ends_with(editor)) {
        folder.pop();
    }
    folder
}

/// A catalog is named by its file, so its name has only what any file's may have.
fn catalog_name(server: &str) -> String {
    let is_kept = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    server.trim_start_matches('.').replace(|c| !is_kept(c), "-")
}

/// One server of the file. A fault is told in words that follow its name, and quote no value.
struct Configured<'a> {
    entry: &'a Value,
    variables: Variables<'a>,
}

impl Configured<'_> {
    fn server(mut self) -> Result<Mcp, String> {
        let kind = self.entry.get("type").or(self.entry.get("transport")).and_then(Value::as_str);
        let url = URLS.into_iter().find(|key| !self.entry[key].is_null());
        let mut server = match (kind, url, !self.entry["command"].is_null()) {
            (None | Some("stdio"), None, true) | (Some("stdio"), _, true) => self.child()?,
            (None, Some(url), false)
            | (
                Some("http" | "streamable-http" | "streamableHttp" | "streamable_http"),
                Some(url),
                _,
            ) => self.remote(url)?,
            (Some("sse"), ..) => {
                return Err(format!("has the type `sse`: {}", super::http::OLD_TRANSPORT));
            }
            (None, None, false) => return Err("has neither `command` nor `url`".to_owned()),
            (None, ..) => return Err("has both `command` and `url`, and no `type`".to_owned()),
            (Some(kind), ..) => {
                return Err(format!(
                    "has the type `{kind}`; write `stdio` with a `command`, or `http` with a `url`"
                ));
            }
        };
        server.credentials.extend(self.variables.used);
        Ok(server)
    }

    fn child(&mut self) -> Result<Mcp, String> {
        if !self.entry["envFile"].is_null() {
            return Err("has `envFile`, which is not read; name its variables in `env`".to_owned());
        }
        if !matches!(self.entry["sandboxEnabled"], Value::Null | Value::Bool(false)) {
            return Err("has `sandboxEnabled`, and agentbind has no sandbox to start it in; give it an entry \
                        without that key, whose `command` confines it if it must be"
                .to_owned());
        }
        let mut command = Command::new(self.text("command", &self.entry["command"])?);
        match &self.entry["args"] {
            Value::Null => {}
            Value::Array(words) => {
                for word in words {
                    command.arg(self.text("args", word)?);
                }
            }
            _ => return Err("has `args` that are not an array".to_owned()),
        }
        // A file in the home folder is the user's for every workspace, and `.` must not mean all of home.
        let workspace = self.variables.workspace;
        let mut folder =
            Some(workspace.to_owned()).filter(|it| Some(it) != env::home_dir().as_ref());
        if !self.entry["cwd"].is_null() {
            let own = workspace.join(self.text("cwd", &self.entry["cwd"])?);
            if !own.is_dir() {
                return Err("has a `cwd` that is not a folder".to_owned());
            }
            folder = Some(own);
        }
        // The folder tells one server from another only if the entry names it, or something in it.
        let is_named = !self.entry["cwd"].is_null() || has_a_path_in(&command, workspace);
        if let Some(folder) = folder.take_if(|_| is_named) {
            command.current_dir(folder);
        }
        let own = self.pairs("env")?;
        command.envs(own.iter().cloned());
        let inherited = INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?)));
        Ok(Mcp::command_then(command, |command| {
            command.env_clear().envs(inherited).envs(own);
            if let Some(folder) = folder {
                command.current_dir(folder);
            }
        }))
    }

    fn remote(&mut self, key: &str) -> Result<Mcp, String> {
        let (url, headers) = (self.text(key, &self.entry[key])?, self.pairs("headers")?);
        let add = |server: Mcp, (name, value): &(String, String)| {
            server.with_header(name, value, is_credential(name, value))
        };
        let server = Mcp::http(url).and_then(|server| headers.iter().try_fold(server, add));
        server.map_err(|error| format!("is wrong: {}", error.message()))
    }

    fn pairs(&mut self, key: &str) -> Result<Vec<(String, String)>, String> {
        match &self.entry[key] {
            Value::Null => Ok(Vec::new()),
            Value::Object(pairs) => (pairs.iter().filter(|(_, value)| !value.is_null()))
                .map(|(name, value)| Ok((name.clone(), self.text(key, value)?)))
                .collect(),
            _ => Err(format!("has `{key}` that is not an object")),
        }
    }

    fn text(&mut self, key: &str, value: &Value) -> Result<String, String> {
        match value {
            Value::String(text) => {
                self.variables.expand(text).map_err(|why| format!("{why}, in `{key}`"))
            }
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(format!("has a value in `{key}` that is not text")),
        }
    }
}
