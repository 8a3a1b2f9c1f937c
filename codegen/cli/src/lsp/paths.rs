//! Finds the paths in a string that may be half written, and the schema at one.

use std::ops::Range;

use agentbind_build::internal::model::{Outline, facet};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{CURRENT, INPUT, ITEM, Path, RESULT};
use agentbind_schema::{Resolver, Schema};
use serde_json::Value;

use super::workspace::Focus;

/// What a string of a recipe is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StringKind {
    Path,
    Condition,
    Text,
}

impl StringKind {
    /// That of the strings under a key of a step.
    pub fn of(key: &str) -> Option<Self> {
        match key {
            "input_map" | "x-for-each" => Some(Self::Path),
            "x-when" | "x-until" => Some(Self::Condition),
            "x-text" | "x-approve" => Some(Self::Text),
            _ => None,
        }
    }

    /// Each path and each literal in it, also in filters, in the order in which they start.
    pub fn tokens(self, text: &str) -> Vec<Token> {
        let mut scanner = Scanner {
            text,
            kind: self,
            at: 0,
            tokens: Vec::new(),
            filters: Vec::new(),
            parentheses: 0,
        };
        scanner.scan();
        scanner.tokens
    }
}

/// A path or a literal.
pub struct Token {
    pub range: Range<usize>,
    pub is_literal: bool,
    /// The token whose filter it is in, and where the `[` of that is.
    pub filter: Option<(usize, usize)>,
    /// The token that it is compared with, if that comes first.
    pub compared: Option<usize>,
}

impl Token {
    /// The path to the elements that `@` stands for here, from a start that is no `@`.
    pub fn tested(&self, text: &str, all: &[Self]) -> Option<String> {
        let (mut token, mut path) = (self, CURRENT.to_owned());
        while let Some(rest) = path.strip_prefix(CURRENT) {
            let (owner, bracket) = token.filter?;
            token = &all[owner];
            path = format!("{}[*]{rest}", &text[token.range.start..bracket]);
        }
        Some(path)
    }
}

/// Reads on past any mistake, which the parser does not.
struct Scanner<'a> {
    text: &'a str,
    kind: StringKind,
    at: usize,
    tokens: Vec<Token>,
    /// Those that are open, as [`Token::filter`] has them.
    filters: Vec<(usize, usize)>,
    parentheses: usize,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip_while(&mut self, fits: impl Fn(char) -> bool) {
        self.at += self.rest().find(|it| !fits(it)).unwrap_or(self.rest().len());
    }

    /// Passes over the string that starts here.
    fn skip_string(&mut self) {
        let mut is_escaped = true;
        let end = self.rest().find(|it| {
            let closes = it == '"' && !is_escaped;
            is_escaped = it == '\\' && !is_escaped;
            closes
        });
        self.at = end.map_or(self.text.len(), |end| self.at + end + 1);
    }

    fn scan(&mut self) {
        let (mut is_plain, mut last, mut compared) = (self.kind == StringKind::Text, None, None);
        while let Some(next) = self.rest().chars().next() {
            let start = self.at;
            let after_word = self.rest().trim_start_matches(char::is_alphabetic);
            self.at += next.len_utf8();
            match next {
                '{' if is_plain && self.rest().starts_with('{') => self.at += 1,
                _ if is_plain => is_plain = next != '{',
                '}' if self.kind == StringKind::Text => {
                    (is_plain, compared, self.parentheses) = (true, None, 0);
                    self.filters.clear();
                }
                '(' => self.parentheses += 1,
                ')' => self.parentheses = self.parentheses.saturating_sub(1),
                ']' => {
                    last = self.filters.pop().map(|(owner, _)| owner);
                    last.into_iter().for_each(|owner| self.go_on(owner));
                }
                '=' | '<' | '>' => compared = last,
                _ if next.is_whitespace() || "!&|?,}".contains(next) => {}
                _ if after_word.starts_with('(') => self.at = self.text.len() - after_word.len(),
                _ => {
                    let is_literal = next.is_ascii_digit() || "\"'[{-".contains(next);
                    let (filter, compared) = (self.filters.last().copied(), compared.take());
                    self.tokens.push(Token { range: start..self.at, is_literal, filter, compared });
                    last = Some(self.tokens.len() - 1);
                    match is_literal {
                        true => self.literal(),
                        false => self.go_on(self.tokens.len() - 1),
                    }
                }
            }
        }
        // A filter that is not closed yet belongs to its path.
        self.filters.iter().for_each(|&(owner, _)| self.tokens[owner].range.end = self.text.len());
    }

    /// Reads all of the last token, which is a literal.
    fn literal(&mut self) {
        let (token, mut depth) = (self.tokens.len() - 1, 0);
        self.at = self.tokens[token].range.start;
        while let Some(next) = self.rest().chars().next() {
            match next {
                '"' => self.skip_string(),
                _ if depth == 0 && (next.is_whitespace() || "]}),&|=!<>".contains(next)) => break,
                _ => {
                    depth += i32::from("[{".contains(next)) - i32::from("]}".contains(next));
                    self.at += next.len_utf8();
                }
            }
        }
        self.tokens[token].range.end = self.at;
    }

    /// Reads on in a path, up to its end or into a filter.
    fn go_on(&mut self, token: usize) {
        let is_test = self.kind == StringKind::Condition || !self.filters.is_empty();
        let (is_enclosed, is_hole) =
            (self.parentheses + self.filters.len() > 0, self.kind == StringKind::Text);
        let ends = |it: char| {
            it.is_whitespace() && (is_test || is_enclosed || is_hole)
                || is_hole && "{}".contains(it)
                || is_test && "=!<>&|".contains(it)
                || is_enclosed && "(),]".contains(it)
        };
        while let Some(next) = self.rest().chars().next() {
            if ends(next) || self.rest().starts_with("??") {
                break;
            }
            let open = self.at;
            self.at += next.len_utf8();
            if next == '[' && self.rest().trim_start().starts_with('?') {
                return self.filters.push((token, open));
            } else if next == '[' {
                if self.rest().starts_with('"') {
                    self.skip_string();
                }
                self.skip_while(|it| it == ' ' || it != ']' && !ends(it));
                self.at += usize::from(self.rest().starts_with(']'));
            }
        }
        self.tokens[token].range.end = self.text[..self.at].trim_end().len();
    }
}

/// What a path starts at, whether or not the rest of it parses.
pub fn head(path: &str) -> &str {
    path.split(['.', '[', '#', '?']).next().unwrap_or(path)
}

/// The recipe and the step that a path is written in.
#[derive(Clone, Copy)]
pub struct PathScope<'a> {
    pub recipe: &'a Value,
    pub step: &'a Value,
    /// In a filter, the path for which `@` stands.
    pub tested: Option<&'a str>,
}

impl<'a> PathScope<'a> {
    /// A path as it would be written outside its filter.
    pub fn absolute(self, path: &str) -> String {
        match self.tested.zip(path.strip_prefix(CURRENT)) {
            Some((tested, rest)) => format!("{tested}{rest}"),
            None => path.to_owned(),
        }
    }

    /// The path to the elements of the step's fan-out.
    fn items(self) -> Option<String> {
        let each = Expression::parse(self.step["x-for-each"].as_str()?).ok()?.operands.remove(0);
        let wildcard = if each.plain().is_some_and(Path::has_wildcard) { "" } else { "[*]" };
        (each.path.step != ITEM)
            .then(|| format!("{}{wildcard}", each.path.text.trim_end_matches('?')))
    }

    /// The step whose reply a path reads, also by way of `$item` or `@`.
    pub fn source(self, path: &str) -> Option<&'a Value> {
        let path = self.absolute(path);
        let path = match head(&path) {
            RESULT => return Some(self.step),
            ITEM => self.items()?,
            _ => path,
        };
        self.recipe["steps"].as_array()?.iter().find(|step| step["id"] == head(&path))
    }

    /// The schema of what a path finds. `[*]` and a filter give that of one element.
    pub fn schema(self, focus: &Focus<'_>, text: &str) -> Option<Schema> {
        let path = Path::parse(&self.absolute(text)).ok()?;
        let start = match path.step.as_str() {
            INPUT => Resolver::new(self.recipe.get("x-input")?).schema("").ok()?,
            ITEM => self.schema(focus, &self.items()?)?,
            _ => {
                let source = self.source(text)?;
                let call = facet::of_call(focus.tool_of(self.recipe, source), path.facet);
                // Only `x-until` and `$result` read their own step, and they see one call.
                let arrays =
                    ["x-for-each", "x-pages"].iter().filter(|key| source.get(key).is_some());
                arrays
                    .filter(|_| !std::ptr::eq(source, self.step))
                    .fold(call, |schema, _| schema.in_array())
            }
        };
        path.parts.iter().try_fold(start, |schema, part| {
            let outline = Outline::of(&schema);
            outline.select(&part.selector).map(|_| outline.selected_schema(&part.selector))
        })
    }
}
