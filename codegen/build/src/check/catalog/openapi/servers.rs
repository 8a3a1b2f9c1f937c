//! `servers`: the base URL of a document, and the operations that have another.

use std::collections::HashMap;

use serde_json::Value;

use crate::model::{Api, Server, Variable};

/// The servers of a document.
pub struct Servers(Vec<Api>);

impl Servers {
    /// `own` is the `servers` of each operation. If only they name any, and all the same, that is the document's.
    pub fn of(root: &Value, mut own: impl Iterator<Item = Vec<Api>>) -> Self {
        let mut listed = list(&root["servers"]);
        if let Some(path) =
            root.get("swagger").map(|_| root["basePath"].as_str().unwrap_or_default())
        {
            let mut schemes = root["schemes"].as_array().into_iter().flatten();
            let is_plain =
                schemes.clone().any(|it| it == "http") && !schemes.any(|it| it == "https");
            let origin = root["host"]
                .as_str()
                .map(|host| format!("http{}://{host}", if is_plain { "" } else { "s" }));
            let url = format!("{}/{}", origin.unwrap_or_default(), path.trim_matches('/'));
            listed = list(&serde_json::json!([{ "url": url }]));
        }
        if listed.is_empty() {
            listed = own.next().unwrap_or_default();
            own.for_each(|servers| listed.retain(|it| servers.contains(it)));
        }
        Self(listed)
    }

    /// The first that is a whole URL, or else the first that is a path.
    pub fn usual(&self) -> Api {
        let is_whole =
            |it: &&Api| split(&it.base_url()).0.starts_with("http") && !it.base_url().contains('{');
        let path = || Api {
            path: self.0.first().map_or(String::new(), |it| split(&it.base_url()).1.to_owned()),
            ..Api::default()
        };
        self.0.iter().find(is_whole).cloned().unwrap_or_else(path)
    }

    /// Where an operation with these `servers` goes, if it is not where the others do.
    ///
    /// The base URL may be any of the document's servers. So the operation follows it only if it is
    /// served on all of them.
    pub fn of_operation(&self, own: &[Api]) -> Option<Server> {
        let [own, mut listed] =
            [own, &self.0].map(|all| all.iter().map(Api::base_url).collect::<Vec<_>>());
        if listed.iter().any(|url| !host(url).is_empty()) {
            listed.retain(|url| !host(url).is_empty());
        }
        let is_beside = |one: &str, other: &str| split(one).0.eq_ignore_ascii_case(split(other).0);
        let is_same =
            |one: &str, other: &str| is_beside(one, other) && split(one).1 == split(other).1;
        let is_on_all = |is_on: &dyn Fn(&str, &str) -> bool| {
            !listed.is_empty() && listed.iter().all(|url| own.iter().any(|it| is_on(it, url)))
        };
        if is_on_all(&is_same) {
            return None;
        }
        let usual = self.usual();
        let usual = [usual.base_url(), usual.path].concat();
        let is_listed = own.iter().any(|url| listed.iter().any(|it| is_same(url, it)));
        let moves = is_on_all(&is_beside) && !is_listed;
        match own.iter().find(|url| host(url).is_empty() || moves && is_beside(url, &usual)) {
            Some(url) => {
                let [usual, own] = [&usual, url].map(|it| split(it).1.to_owned());
                (usual != own).then_some(Server::Path(usual, own))
            }
            None => own.into_iter().next().map(Server::Elsewhere),
        }
    }
}

/// The entries of a `servers`, each as an API of which only the URL is known. One that is offered
/// over both `http` and `https` has `https`.
pub fn list(servers: &Value) -> Vec<Api> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let server = |server: &Value| {
        let url = server["url"].as_str()?.trim().trim_end_matches('/');
        let url = url.strip_prefix("//").map_or(url.to_owned(), |rest| format!("https://{rest}"));
        let variables = server["variables"].as_object().into_iter().flatten();
        let variables = variables
            .filter(|(name, it)| url.contains(&format!("{{{name}}}")) && !it["default"].is_null());
        let variables = variables.map(|(name, it)| Variable {
            name: name.clone(),
            description: it["description"].as_str().unwrap_or_default().to_owned(),
            default: match it["enum"].as_array().is_some_and(|all| all.contains(&"https".into())) {
                true if it["default"] == "http" => "https".to_owned(),
                _ => text(&it["default"]),
            },
            values: it["enum"].as_array().into_iter().flatten().map(text).collect(),
        });
        Some(Api { variables: variables.collect(), url, ..Api::default() })
    };
    let all: Vec<_> = servers.as_array().into_iter().flatten().filter_map(server).collect();
    // Another host or path is another server, such as the live one beside a sandbox.
    let place = |api: &Api, scheme| {
        let url = api.base_url();
        let name = host(&url).trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':');
        let name = name.unwrap_or(host(&url)).to_ascii_lowercase();
        url.starts_with(scheme).then(|| (name, split(&url).1.to_owned()))
    };
    let secure: HashMap<_, _> =
        all.iter().rev().filter_map(|it| Some((place(it, "https://")?, it))).collect();
    let twin = |api| secure.get(&place(api, "http://")?).copied();
    all.iter().map(|api| twin(api).unwrap_or(api).clone()).collect()
}

/// The host of a URL, with its port. One that is relative has none.
fn host(url: &str) -> &str {
    let origin = split(url).0;
    origin.split_once("://").map_or(origin, |(_, host)| host)
}

/// The origin of a URL, and its path. One that is relative has no origin.
fn split(url: &str) -> (&str, &str) {
    let host = url.find("://").map_or(0, |at| at + "://".len());
    let (origin, path) = url.split_at(url[host..].find('/').map_or(url.len(), |at| host + at));
    (if origin == "." { "" } else { origin }, path.trim_end_matches('/'))
}
