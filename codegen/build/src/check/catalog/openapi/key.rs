//! A key of `paths`, which in real documents may hold a query, a fragment or any URI template.

use agentbind_core::recipe::query::{self, Encoding};
use agentbind_schema::percent_decode;

pub struct Key {
    /// The path of a route.
    pub path: String,
    /// Each name in its query, and what follows the `=`.
    pub query: Vec<(String, Option<String>)>,
}

impl Key {
    /// A fragment only tells apart the operations of one path, and is never sent.
    pub fn parse(key: &str) -> Self {
        // `{?a,b}` lists parameters that are declared anyway.
        let key = key.split("{?").next().unwrap_or_default();
        let key = split_outside_braces(key, '#').0;
        let (path, query) = split_outside_braces(key, '?');
        let mut escaped = String::from(if path.starts_with('/') { "" } else { "/" });
        for (position, piece) in path.split_inclusive(['{', '}']).enumerate() {
            let is_name = position % 2 == 1;
            escaped += &if is_name {
                piece.to_owned()
            } else {
                piece.replace(' ', "%20").replace('\\', "%5C")
            };
        }
        let pair = |pair: &str| match pair.split_once('=') {
            Some((name, value)) => (percent_decode(name), Some(value.to_owned())),
            None => (percent_decode(pair), None),
        };
        Self {
            path: escaped,
            query: query.split('&').filter(|it| !it.is_empty()).map(pair).collect(),
        }
    }

    /// Each name in the query whose value is one `{parameter}`, with that parameter.
    pub fn slots(&self) -> impl Iterator<Item = (&str, &str)> {
        self.query.iter().filter_map(|(name, value)| {
            let slot = value.as_ref()?.strip_prefix('{')?.strip_suffix('}')?;
            (!slot.contains('{')).then_some((name.as_str(), slot))
        })
    }

    /// Whether the key gives this name a value that never changes.
    pub fn fixes(&self, name: &str) -> bool {
        let is_fixed = |value: &String| !value.is_empty() && !value.contains('{');
        self.query.iter().any(|(it, value)| it == name && value.as_ref().is_some_and(is_fixed))
    }

    /// The query as it is sent, less the names that `is_parameter`. `None` if it still has a `{`.
    pub fn fixed_query(&self, is_parameter: impl Fn(&str) -> bool) -> Option<String> {
        let pair = |(name, value): &(String, Option<String>)| {
            let name = query::encoded(name, Encoding::ReservedInQuery);
            match value {
                Some(value) if value.contains('{') => None,
                Some(value) => Some(format!("{name}={}", value.replace(' ', "%20"))),
                None => Some(name),
            }
        };
        let pairs = self.query.iter().filter(|(name, _)| !is_parameter(name)).map(pair);
        Some(pairs.collect::<Option<Vec<_>>>()?.join("&"))
    }
}

fn split_outside_braces(text: &str, mark: char) -> (&str, &str) {
    let mut is_inside = false;
    let is_mark = |character| {
        is_inside = character == '{' || is_inside && character != '}';
        character == mark && !is_inside
    };
    text.split_once(is_mark).unwrap_or((text, ""))
}

/// The name in a template such as `{+path}`, `{key+}` or `{id:[0-9]+}`.
pub fn bare(name: &str) -> &str {
    name.split(':').next().unwrap_or_default().trim_matches(['+', '*'])
}

/// Whether a template stands for any number of segments.
pub fn is_greedy(name: &str) -> bool {
    !name.contains(':') && bare(name) != name
}

/// Words to name a module after: `get pets by id` for `GET /pets/{id}`.
pub fn words(method: &str, key: &str) -> String {
    let words = key.replace('{', " by ").replace(['}', '/'], " ");
    let is_root = !words.contains(char::is_alphanumeric);
    format!("{} {}", method.to_ascii_lowercase(), if is_root { "root" } else { &words })
}
