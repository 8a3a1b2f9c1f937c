//! Goes from one page of a result to the next.

use std::collections::HashSet;

use agentbind_core::recipe::path::Path;
use agentbind_core::recipe::reach::kind;
use agentbind_core::recipe::select::select;
use agentbind_core::recipe::{Turn, query};
use serde_json::Value;

use crate::cause::Cause;
use crate::tool_info::Paging;
use crate::transport::Reply;

/// Where a reader of pages has got to.
pub(crate) struct Turner {
    paging: Paging,
    /// The number of the page that is asked for, from 1.
    pub page: usize,
    /// The URL of that page, after those that it is relative to.
    pub links: Vec<String>,
    /// Each cursor or link so far.
    seen: HashSet<String>,
}

/// What a page says of those after it.
#[derive(PartialEq)]
pub(crate) enum After {
    More,
    End,
    /// It is empty and not the first, so the page before it was the last.
    PastTheEnd,
}

impl Paging {
    /// Gives the arguments the number or the offset of the first page, unless they have one.
    pub(crate) fn start(&self, arguments: &mut Value) {
        let first = match self.turn {
            Turn::Number(first) => first,
            Turn::Offset => 0,
            _ => return,
        };
        if arguments.get(self.parameter).is_none_or(Value::is_null) {
            self.set(arguments, first.into());
        }
    }

    fn set(&self, arguments: &mut Value, value: Value) {
        let text = query::text(&value).filter(|_| self.as_text && value.is_number());
        if let Some(parameters) = arguments.as_object_mut() {
            parameters.insert(self.parameter.to_owned(), text.map_or(value, Value::String));
        }
    }

    fn failure(&self, reason: String) -> Cause {
        Cause::Paging { reason: reason.replace("`_.", "`").replace("`_`", "the result") }
    }
}

impl Turner {
    pub fn new(paging: Paging, arguments: &mut Value) -> Self {
        paging.start(arguments);
        let seen = arguments.get(paging.parameter).map(Value::to_string).into_iter().collect();
        Self { paging, page: 1, links: Vec::new(), seen }
    }

    /// Takes in a page. If there is another, `arguments` become those of its call.
    pub fn turn(&mut self, page: &Reply, arguments: &mut Value) -> Result<After, Cause> {
        let after = match self.paging.turn {
            Turn::Link => self.follow_link(page),
            Turn::Cursor => self.take_cursor(self.found(page)?, arguments),
            _ => self.count(&self.found(page)?, arguments)?,
        };
        self.page += usize::from(after == After::More);
        Ok(after)
    }

    fn found(&self, page: &Reply) -> Result<Value, Cause> {
        let text = Path::from_inside(self.paging.path);
        let path = Path::parse(&text).expect("the build checked the path");
        // Only a schema can vouch that a page without its items is empty, and no typo or error.
        let needs_the_key = self.paging.turn != Turn::Cursor && !self.paging.is_listed;
        match select(&path, page.reach(&path), None) {
            Err(miss) if miss.is_misfit || needs_the_key && miss.reason.ends_with("absent") => {
                Err(self.paging.failure(miss.reason))
            }
            found => Ok(found.unwrap_or_default()),
        }
    }

    fn follow_link(&mut self, page: &Reply) -> After {
        let next = page.header("link").and_then(next_link);
        let Some(next) = next.filter(|it| self.seen.insert((*it).to_owned())) else {
            return After::End;
        };
        if next.starts_with('/') || next.contains("://") {
            self.links.clear();
        }
        self.links.push(next.to_owned());
        After::More
    }

    fn take_cursor(&mut self, cursor: Value, arguments: &mut Value) -> After {
        let is_empty = matches!(&*cursor.to_string(), "null" | "false" | "\"\"" | "[]" | "{}");
        if is_empty {
            return After::End;
        }
        self.paging.set(arguments, cursor);
        let is_new = self.seen.insert(arguments[self.paging.parameter].to_string());
        if is_new { After::More } else { After::End }
    }

    fn count(&self, items: &Value, arguments: &mut Value) -> Result<After, Cause> {
        let Paging { turn, parameter, .. } = self.paging;
        let count = match items {
            Value::Null => 0,
            Value::Array(items) => items.len() as u64,
            other => {
                return Err(self
                    .paging
                    .failure(format!("its items are {}, not an array", kind(other))));
            }
        };
        if count == 0 {
            return Ok(if self.page == 1 { After::End } else { After::PastTheEnd });
        }
        let current = query::text(&arguments[parameter]).and_then(|it| it.parse::<u64>().ok());
        let next =
            current.and_then(|it| it.checked_add(if turn == Turn::Offset { count } else { 1 }));
        let next = next.ok_or_else(|| self.paging.failure(format!("`{parameter}` is no count")))?;
        self.paging.set(arguments, next.into());
        Ok(After::More)
    }
}

/// The target of the first link whose relations hold `next`, as RFC 8288 writes them.
fn next_link(mut header: &str) -> Option<&str> {
    loop {
        let (target, rest) = header.split_once('<')?.1.split_once('>')?;
        let (mut is_quoted, mut is_escaped, mut start) = (false, false, 0);
        let mut relations = None;
        header = "";
        for (at, character) in rest.char_indices().chain([(rest.len(), ',')]) {
            match character {
                _ if std::mem::take(&mut is_escaped) => {}
                '\\' => is_escaped = is_quoted,
                '"' => is_quoted = !is_quoted,
                ';' | ',' if !is_quoted => {
                    let pair = rest[start..at].split_once('=');
                    relations =
                        relations.or(pair.filter(|it| it.0.trim().eq_ignore_ascii_case("rel")));
                    start = at + 1;
                    if character == ',' {
                        header = &rest[at..];
                        break;
                    }
                }
                _ => {}
            }
        }
        let mut words = relations.into_iter().flat_map(|(_, it)| it.split(['"', ' ', '\t']));
        if words.any(|word| word.eq_ignore_ascii_case("next")) {
            return Some(target.trim());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::next_link;

    #[test]
    fn the_next_link_is_found_however_it_is_written() {
        for (header, next) in [
            (r#"</a?p=2>; rel="next", </a?p=9>; rel="last""#, Some("/a?p=2")),
            (r#"</a?p=1>; rel="prev",</a?ids=1,2;3>;REL=Next"#, Some("/a?ids=1,2;3")),
            (r#"</a>; title="x, <y>; rel=next", </b>; rel="last next""#, Some("/b")),
            (r#"</a>; title="\"; rel=next"; rel=prev"#, None),
            (r#"</a>; rel="next-archive""#, None),
            (r#"</a>; rel="next"#, None),
            ("", None),
        ] {
            assert_eq!(next_link(header), next, "{header}");
        }
    }
}
