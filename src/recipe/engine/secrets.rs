//! Keeps secret values out of errors and files, also where a server repeats them.

use std::cell::OnceCell;

use serde_json::{Map, Value};

use crate::Client;
use crate::recipe::StepInfo;
use crate::transport::query;

/// How every stand-in for a secret starts.
const MARK: &str = "[secret ";

/// A shorter secret is hidden only where it is a whole value. Inside text it would match by chance.
const SHORTEST_IN_TEXT: usize = 4;

/// The secrets of a run. Each has a stand-in that names its source, such as `[secret login.key]`,
/// so that a resumed run can put it back.
pub(super) struct Secrets<'a> {
    client: &'a Client,
    of_parameters: Vec<Spelling>,
    /// Gathered on first use, since a run that succeeds and writes no file needs none.
    of_transports: OnceCell<Vec<Spelling>>,
}

/// One way in which a secret may be written.
struct Spelling {
    text: String,
    stand_in: String,
    is_number: bool,
}

impl<'a> Secrets<'a> {
    pub fn new(client: &'a Client) -> Self {
        Self { client, of_parameters: Vec::new(), of_transports: OnceCell::new() }
    }

    pub fn covers(&self, step: &StepInfo, parameter: &str) -> bool {
        step.tool.secrets.contains(&parameter)
            || self.client.secret_parameters.iter().any(|name| name == parameter)
    }

    /// Remembers the value, if the parameter is secret.
    pub fn note_parameter(&mut self, step: &StepInfo, parameter: &str, value: &Value) {
        if self.covers(step, parameter) {
            spell(&format!("{}.{parameter}", step.id), value, &mut self.of_parameters);
        }
    }

    /// Hides secret parameters by name, whatever their type, and then any copy of a secret.
    pub fn hide_arguments(&self, step: &StepInfo, arguments: &Value) -> Value {
        let hide = |(name, value): (&String, &Value)| match self.covers(step, name) {
            true => (name.clone(), format!("{MARK}{}.{name}]", step.id).into()),
            false => (name.clone(), self.hide(value)),
        };
        Value::Object(arguments.as_object().into_iter().flatten().map(hide).collect())
    }

    pub fn hide(&self, value: &Value) -> Value {
        rewrite(value, &|text| self.hide_text(text), &|value| {
            let number = value.as_number()?.to_string();
            let mut spellings = self.spellings().filter(|it| it.is_number);
            Some(spellings.find(|it| it.text == number)?.stand_in.clone().into())
        })
    }

    pub fn hide_text(&self, text: &str) -> String {
        let spellings = self.spellings().filter(|it| !it.is_number);
        let findable = spellings.filter(|it| it.text.len() >= SHORTEST_IN_TEXT || it.text == text);
        replace(text, findable.map(|it| (&*it.text, &*it.stand_in)))
    }

    /// Undoes [`Self::hide`] for the secrets that this run knows.
    pub fn reveal(&self, value: &Value) -> Value {
        let pairs = || self.spellings().map(|it| (&*it.stand_in, &*it.text));
        rewrite(value, &|text| replace(text, pairs()), &|value| {
            let mut spellings = self.spellings().filter(|it| it.is_number);
            serde_json::from_str(&spellings.find(|it| *value == it.stand_in)?.text).ok()
        })
    }

    fn spellings(&self) -> impl Iterator<Item = &Spelling> {
        let of_transports = self.of_transports.get_or_init(|| {
            let mut spellings = Vec::new();
            let secrets = self.client.transports().flat_map(|transport| transport.secrets());
            for (index, secret) in secrets.enumerate() {
                spell(&format!("credential {}", index + 1), &secret.into(), &mut spellings);
            }
            spellings
        });
        self.of_parameters.iter().chain(of_transports)
    }
}

/// Hides a transport's credentials in an error that no run has seen.
#[cfg(feature = "mcp")]
pub(crate) fn hide_credentials(
    transport: impl crate::transport::Transport,
    mut error: crate::transport::Error,
) -> crate::transport::Error {
    error.message = Secrets::new(&Client::new(transport)).hide_text(&error.message);
    error
}

/// Whether a secret was hidden anywhere in the value.
pub fn holds_stand_in(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(MARK),
        Value::Array(items) => items.iter().any(holds_stand_in),
        Value::Object(fields) => fields.values().any(holds_stand_in),
        _ => false,
    }
}

fn spell(source: &str, value: &Value, spellings: &mut Vec<Spelling>) {
    let mut add = |form: &str, text: String, is_number| {
        let is_known = spellings.iter().any(|it| it.text == text && it.is_number == is_number);
        if !text.is_empty() && !is_known {
            spellings.push(Spelling {
                text,
                stand_in: format!("{MARK}{source}{form}]"),
                is_number,
            });
        }
    };
    match value {
        Value::String(text) => {
            let quoted = value.to_string();
            add("", text.clone(), false);
            add(" in JSON", quoted[1..quoted.len() - 1].to_owned(), false);
            add(" in a query", query::encoded(text, query::Encoding::Form), false);
            add(" in a path", query::encoded(text, query::Encoding::Segment), false);
        }
        Value::Number(number) => {
            add("", number.to_string(), false);
            add(" as a number", number.to_string(), true);
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                spell(&format!("{source}.{index}"), item, spellings);
            }
        }
        Value::Object(fields) => {
            for (index, field) in fields.values().enumerate() {
                spell(&format!("{source}.{index}"), field, spellings);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// A copy in which `whole` may replace a scalar, and `text` rewrites every other string and key.
fn rewrite(
    value: &Value,
    text: &dyn Fn(&str) -> String,
    whole: &dyn Fn(&Value) -> Option<Value>,
) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| rewrite(item, text, whole)).collect(),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, field)| (text(key), rewrite(field, text, whole)));
            Value::Object(fields.collect::<Map<_, _>>())
        }
        Value::String(string) => whole(value).unwrap_or_else(|| text(string).into()),
        _ => whole(value).unwrap_or_else(|| value.clone()),
    }
}

/// Replaces in one pass, longest match first, so that no replacement is itself rewritten.
fn replace<'a>(text: &str, pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut matches: Vec<_> = pairs
        .flat_map(|(from, to)| text.match_indices(from).map(move |(at, _)| (at, from.len(), to)))
        .collect();
    matches.sort_by_key(|&(at, length, _)| (at, std::cmp::Reverse(length)));
    let (mut replaced, mut done) = (String::with_capacity(text.len()), 0);
    for (at, length, to) in matches {
        if at >= done {
            replaced.extend([&text[done..at], to]);
            done = at + length;
        }
    }
    replaced + &text[done..]
}
