//! All that a server sent for one call.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::lazy_json::LazyJson;

/// The one header whose values cannot be joined with commas.
pub(crate) const SET_COOKIE: &str = "set-cookie";

/// A server's whole reply: the value at which paths start, and all that came with it.
///
/// [`Run::with_replies`](crate::recipe::Run::with_replies) gives one for each step. It serializes as
/// `agentbind run --full` prints it.
///
/// ```
/// use agentbind::exact::json;
/// use agentbind::transport::Reply;
///
/// let reply = Reply::new(json!([1, 2])).with_status(200).with_header("X-Total-Count", "40");
/// assert_eq!(reply.header("x-total-count"), Some("40"));
/// ```
#[derive(Clone, Debug)]
pub struct Reply {
    pub(crate) json: LazyJson,
    pub(crate) status: Option<u16>,
    headers: Vec<(String, String)>,
    pub(crate) content: Vec<Value>,
    pub(crate) meta: Option<Value>,
}

impl Reply {
    /// A reply that is only a value.
    pub fn new(value: Value) -> Self {
        Self::of(value.into())
    }

    pub(crate) fn of(json: LazyJson) -> Self {
        Self { json, status: None, headers: Vec::new(), content: Vec::new(), meta: None }
    }

    /// Gives it an HTTP status.
    #[must_use]
    pub fn with_status(mut self, status: u16) -> Self {
        self.status = Some(status);
        self
    }

    /// Adds an HTTP header. The values of one name are joined with `, `, except for `Set-Cookie`.
    #[must_use]
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        let name = name.to_ascii_lowercase();
        match self.headers.iter_mut().find(|(it, _)| *it == name && name != SET_COOKIE) {
            Some((_, earlier)) => earlier.extend([", ", value]),
            None => self.headers.push((name, value.to_owned())),
        }
        self
    }

    /// Gives it MCP's content blocks.
    #[must_use]
    pub fn with_content(mut self, blocks: Vec<Value>) -> Self {
        self.content = blocks;
        self
    }

    /// The value at which paths start.
    pub fn value(&self) -> &Value {
        self.json.value()
    }

    /// The HTTP status, if it came over HTTP.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The value of an HTTP header, by its name in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers().find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// Each HTTP header, with its name in lower case.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// MCP's content blocks as they were sent: text, images, sounds, links and embedded resources.
    pub fn content(&self) -> &[Value] {
        &self.content
    }

    /// The `_meta` of an MCP result.
    pub fn meta(&self) -> Option<&Value> {
        self.meta.as_ref()
    }

    pub(crate) fn headers_as_json(&self) -> Value {
        let mut headers = Map::new();
        for (name, value) in self.headers() {
            let is_listed = name == SET_COOKIE;
            let entry =
                headers.entry(name).or_insert(if is_listed { json!([]) } else { value.into() });
            if let Some(values) = entry.as_array_mut() {
                values.push(value.into());
            }
        }
        headers.into()
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (status, headers) = (self.status.into(), self.headers_as_json());
        let content = self.content().into();
        let parts = [
            ("value", self.value()),
            ("status", &status),
            ("headers", &headers),
            ("content", &content),
        ];
        let parts: Vec<_> =
            parts.into_iter().chain(self.meta().map(|meta| ("meta", meta))).collect();
        serializer.collect_map(parts)
    }
}
