//! JSON, with comments and trailing commas.

use std::ops::Range;

use agentbind_core::exact::rounded;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde_json::{Map, Value};

use super::node::{self, Entries, Node, NodeValue};
use super::{MAX_DEPTH, Source};
use crate::diagnostic::codes::syntax;
use crate::diagnostic::{Diagnostic, quoted};

/// What the parser builds: a bare value at first, and a [`Node`] when a span is needed.
pub(super) trait Tree: Sized {
    type Entries: Default;

    fn scalar(value: Value, range: Range<usize>) -> Self;
    fn list(items: Vec<Self>, range: Range<usize>) -> Self;
    fn map(entries: Self::Entries, range: Range<usize>) -> Self;
    /// If the key is taken, fails with its earlier span, as far as that is known.
    fn insert(
        self,
        into: &mut Self::Entries,
        key: String,
        at: Range<usize>,
    ) -> Option<Range<usize>>;
}

impl Tree for Value {
    type Entries = Map<String, Value>;

    fn scalar(value: Value, _: Range<usize>) -> Self {
        value
    }

    fn list(items: Vec<Self>, _: Range<usize>) -> Self {
        Self::Array(items)
    }

    fn map(entries: Self::Entries, _: Range<usize>) -> Self {
        Self::Object(entries)
    }

    fn insert(
        self,
        into: &mut Self::Entries,
        key: String,
        at: Range<usize>,
    ) -> Option<Range<usize>> {
        into.insert(key, self).map(|_| at)
    }
}

impl Tree for Node {
    type Entries = Entries;

    fn scalar(value: Value, range: Range<usize>) -> Self {
        Node::scalar(range, value)
    }

    fn list(items: Vec<Self>, range: Range<usize>) -> Self {
        Self::new(range, NodeValue::List(items.into()))
    }

    fn map(entries: Entries, range: Range<usize>) -> Self {
        Self::new(range, NodeValue::Map(entries.into()))
    }

    fn insert(self, into: &mut Entries, key: String, at: Range<usize>) -> Option<Range<usize>> {
        into.insert(key, (at, self)).map(|(first, _)| first)
    }
}

pub(super) fn value(source: &Source) -> Result<Value, Diagnostic> {
    parse(source).map_err(|error| {
        // Only the tree with spans knows where the first of two keys is.
        let is_duplicate = error.code() == syntax::DUPLICATE_KEY.id;
        is_duplicate.then(|| parse::<Node>(source).err()).flatten().unwrap_or(error)
    })
}

pub(super) fn parse<T: Tree>(source: &Source) -> Result<T, Diagnostic> {
    let strict = ScannerOptions {
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let scanner = Scanner::new(source.text(), &strict);
    let mut parser = Parser { source, scanner, open: Vec::new() };
    let first = parser.next()?.ok_or_else(|| node::empty(source))?;
    let tree = parser.value(first)?;
    match parser.next()? {
        None => Ok(tree),
        Some(Token::OpenBrace | Token::OpenBracket) => Err(Diagnostic::new(
            &syntax::SEVERAL_DOCUMENTS,
            source.at(parser.range()),
            "the file holds more than one JSON document",
        )
        .with_help("give each a file of its own")),
        Some(_) => Err(parser.expected("the end of the file")),
    }
}

struct Parser<'a> {
    source: &'a Source,
    scanner: Scanner<'a>,
    /// The offsets of the brackets that are not yet closed.
    open: Vec<usize>,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Result<Option<Token<'a>>, Diagnostic> {
        loop {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {}
                Ok(token @ Some(Token::String(_))) => {
                    return self.control_character(self.range()).map_or(Ok(token), Err);
                }
                Ok(token) => return Ok(token),
                Err(error) => return Err(self.scan_error(&error)),
            }
        }
    }

    /// The next token, inside an array or an object.
    fn inner(&mut self) -> Result<Token<'a>, Diagnostic> {
        self.next()?.ok_or_else(|| {
            let start = self.open.last().copied().unwrap_or(0);
            let bracket = &self.source.text()[start..=start];
            self.error(start..start + 1, &format!("this `{bracket}` is never closed"))
                .with_help("the file ends too soon; it may have been cut short")
        })
    }

    fn value<T: Tree>(&mut self, token: Token<'a>) -> Result<T, Diagnostic> {
        let scalar = match token {
            Token::OpenBrace => return self.object(),
            Token::OpenBracket => return self.array(),
            Token::String(text) => Value::String(text.into_owned()),
            Token::Boolean(value) => Value::Bool(value),
            Token::Null => Value::Null,
            Token::Number(text) => {
                let number = text.parse().map(Value::Number).ok();
                number.and_then(|it| Some(rounded(&it)?.into_owned())).ok_or_else(|| {
                    self.error(self.range(), &format!("the number {} is too large", quoted(text)))
                })?
            }
            _ => return Err(self.expected("a value")),
        };
        Ok(T::scalar(scalar, self.range()))
    }

    fn array<T: Tree>(&mut self) -> Result<T, Diagnostic> {
        let start = self.enter()?;
        let mut items = Vec::new();
        let mut token = self.inner()?;
        while !matches!(token, Token::CloseBracket) {
            items.push(self.value(token)?);
            token = self.after_entry(&Token::CloseBracket)?;
        }
        self.open.pop();
        Ok(T::list(items, start..self.scanner.token_end()))
    }

    fn object<T: Tree>(&mut self) -> Result<T, Diagnostic> {
        let start = self.enter()?;
        let mut entries = T::Entries::default();
        let mut token = self.inner()?;
        while !matches!(token, Token::CloseBrace) {
            let Token::String(key) = token else {
                return Err(self.expected("a key in double quotes"));
            };
            let at = self.range();
            if !matches!(self.inner()?, Token::Colon) {
                return Err(self.expected("`:` after the key"));
            }
            let first_token = self.inner()?;
            let value: T = self.value(first_token)?;
            if let Some(first) = value.insert(&mut entries, String::from(&*key), at.clone()) {
                return Err(node::duplicate_key(self.source, &key, first, at));
            }
            token = self.after_entry(&Token::CloseBrace)?;
        }
        self.open.pop();
        Ok(T::map(entries, start..self.scanner.token_end()))
    }

    fn enter(&mut self) -> Result<usize, Diagnostic> {
        if self.open.len() == MAX_DEPTH {
            return Err(node::too_deep(self.source, self.range()));
        }
        self.open.push(self.scanner.token_start());
        Ok(self.scanner.token_start())
    }

    /// Passes the comma, and gives the first token of the next entry or the closing bracket.
    fn after_entry(&mut self, close: &Token<'_>) -> Result<Token<'a>, Diagnostic> {
        let end = self.scanner.token_end();
        match self.inner()? {
            Token::Comma => self.inner(),
            token if token == *close => Ok(token),
            token => {
                let error = self.expected(&format!("`,` or `{}`", close.as_str()));
                Err(match token {
                    Token::String(_) | Token::OpenBrace | Token::OpenBracket => {
                        error.with_related(self.source.at(end..end), "a comma may be missing here")
                    }
                    _ => error,
                })
            }
        }
    }

    fn range(&self) -> Range<usize> {
        self.scanner.token_start()..self.scanner.token_end()
    }

    fn error(&self, range: Range<usize>, message: &str) -> Diagnostic {
        Diagnostic::new(&syntax::JSON_ERROR, self.source.at(range), message)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let span = self.source.span(self.range());
        let error =
            self.error(self.range(), &format!("expected {what}, found {}", quoted(span.text())));
        match span.text().to_ascii_lowercase().as_str() {
            literal @ ("true" | "false" | "null") => error.with_suggestion(span.text(), [literal]),
            "none" => error.with_replacement(span.text(), "null"),
            _ => error,
        }
    }

    /// The scanner lets a string run over a line end, which hides the quote that is missing.
    fn control_character(&self, string: Range<usize>) -> Option<Diagnostic> {
        let bytes = self.source.text().as_bytes();
        let mut at = string.start;
        while at < string.end && bytes[at] >= b' ' {
            at += 1;
        }
        if at == string.end {
            None
        } else if bytes[at] == b'\n' {
            let error = self.error(string.start..at, "this string is not closed on its line");
            Some(error.with_help("add the closing `\"`; write a line break as `\\n`"))
        } else {
            let message = format!("a string holds the control character `{}`", bytes[at] as char);
            Some(self.error(at..at + 1, &message).with_help("write it as an escape"))
        }
    }

    fn scan_error(&self, error: &ParseError) -> Diagnostic {
        let (start, end) = (error.range().start, error.range().end);
        if matches!(error.kind(), ParseErrorKind::String(_))
            && let Some(cause) = self.control_character(self.range())
        {
            return cause;
        }
        let span = self.source.span(start..end);
        let message = match error.kind() {
            ParseErrorKind::UnexpectedToken => format!("unexpected {}", quoted(span.text())),
            kind => {
                let mut message = kind.to_string();
                message[..1].make_ascii_lowercase();
                message
            }
        };
        let error = self.error(start..end, &message);
        match span.text().chars().next() {
            Some('\'' | '“' | '”' | '‘' | '’') => {
                error.with_help("JSON takes straight double quotes")
            }
            Some('#') => error.with_help("a comment starts with `//`"),
            Some('\\') if message.contains("surrogate") => {
                error.with_help("this is half of a character; write the character itself")
            }
            Some('\\') => error.with_help("write a backslash as `\\\\`"),
            Some('<') => {
                error.with_help("this may be a web page that was saved in place of the file")
            }
            Some('`') => error.with_help("remove the Markdown code fence"),
            _ => error,
        }
    }
}
