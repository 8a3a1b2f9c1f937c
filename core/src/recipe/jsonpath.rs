//! The queries of JSONPath (RFC 9535), within limits that keep their cost in bounds.

use serde_json::Value;
use serde_json_path::{JsonPath, PathElement};

use super::path::Key;

/// How many brackets and parentheses of a query may lie inside one another. The time to parse it
/// may double with each.
pub const DEEPEST_QUERY: usize = 8;

/// How many `..` a query may have. Each visits all that the one before has found.
pub const MOST_DESCENTS: usize = 4;

/// How many nodes the lists of a query, such as `[0,1]`, may make of one.
pub const MOST_CHOICES: usize = 1024;

/// A parsed query.
#[derive(Clone, Debug)]
pub struct Query(JsonPath);

impl Query {
    /// Reads a query.
    ///
    /// # Errors
    ///
    /// If it is none, or is past a limit. The reason may quote a part of it.
    pub fn parse(text: &str) -> Result<Self, String> {
        check_limits(text)?;
        JsonPath::parse(text).map(Self).map_err(|error| error.to_string())
    }

    /// The way to each node that it finds.
    pub fn locate(&self, value: &Value) -> Vec<Vec<Key>> {
        let key = |element: &PathElement<'_>| match element {
            PathElement::Name(name) => Key::Name((*name).to_owned()),
            PathElement::Index(index) => Key::Index(*index),
        };
        self.0.query_located(value).locations().map(|it| it.iter().map(key).collect()).collect()
    }
}

/// Follows the text of a query, to tell what is inside its strings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quoting {
    /// The quote of the string that is open.
    pub quote: Option<char>,
    /// Whether the last character began an escape.
    pub is_escaping: bool,
}

impl Quoting {
    /// Takes the next character, and says whether it is outside all strings.
    pub fn take(&mut self, character: char) -> bool {
        match (self.quote, character) {
            _ if std::mem::take(&mut self.is_escaping) => {}
            (Some(_), '\\') => self.is_escaping = true,
            (Some(open), _) => self.quote = self.quote.filter(|_| open != character),
            (None, '\'' | '"') => self.quote = Some(character),
            (None, _) => return true,
        }
        false
    }
}

fn check_limits(text: &str) -> Result<(), String> {
    let mut quoting = Quoting::default();
    // For each bracket that is open, how many selectors it has so far.
    let (mut open, mut choices, mut descents, mut last) = (Vec::new(), 1_usize, 0, '$');
    for character in text.chars().filter(|it| quoting.take(*it)) {
        match (character, open.last_mut()) {
            ('[' | '(', _) => open.push(1_usize),
            (',', Some(count)) => *count += 1,
            (']', _) => choices = choices.saturating_mul(open.pop().unwrap_or(1)),
            (')', _) => drop(open.pop()),
            ('.', _) if last == '.' => descents += 1,
            _ => {}
        }
        last = character;
        if open.len() > DEEPEST_QUERY {
            return Err(format!("brackets may be nested at most {DEEPEST_QUERY} deep"));
        } else if descents > MOST_DESCENTS {
            return Err(format!("it may have `..` at most {MOST_DESCENTS} times"));
        } else if choices > MOST_CHOICES {
            return Err(format!("its lists may make at most {MOST_CHOICES} nodes of one"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_past_a_limit_is_refused() {
        let nested = |depth| format!("${}{}", "[?@".repeat(depth), "]".repeat(depth));
        let repeated = |part: &str, count| format!("${}", part.repeat(count));
        for (within, past) in [
            (nested(DEEPEST_QUERY), nested(DEEPEST_QUERY + 1)),
            (repeated("..*", MOST_DESCENTS), repeated("..*", MOST_DESCENTS + 1)),
            (repeated("[0,0]", 10), repeated("[0,0]", 11)),
            (format!("$['{}']", "[(..,\\'".repeat(99)), nested(100_000)),
        ] {
            assert!(Query::parse(&within).is_ok(), "{within}");
            assert!(Query::parse(&past).unwrap_err().contains("at most"));
        }
    }
}
