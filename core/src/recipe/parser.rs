//! The one parser of paths, expressions, conditions and texts, by recursive descent.
//!
//! ```text
//! expression = operand { "??" operand } [ "??" literal ]
//! operand    = path | ( "length(" path ")" | "value(" path ")" | "join(" path "," string ")" ) [ "?" ]
//! path       = start { "." key | "[" ( string | index | slice | "*" | "$index" | "?" any ) "]" | facet | "?" }
//! any        = all { "||" all }
//! all        = test { "&&" test }
//! test       = "!" test | "(" any ")" | ( "match(" | "search(" ) side "," side ")" | side sign side | operand
//! side       = operand | literal
//! ```
//!
//! A key after a dot may hold any character that has no meaning where it stands.
//!
//! A plan may hold more than a recipe can say. [`Expression::parse_extended`] lists those forms. Each is
//! an error in a recipe, so a recipe's text means the same to both.

use std::ops::Range;

use serde_json::Value;

use super::condition::Condition;
use super::expected::Expected;
use super::expression::Expression;
use super::path::{
    CURRENT, Facet, Filter, Function, INDEX, INPUT, ITEM, Literal, Operand, Operator, Part, Path,
    RESULT, Selector, Side, Slice, Test, TestKind,
};
use super::syntax::SyntaxError;
use super::template::{Embedding, Template};
use crate::exact::rounded;
use crate::pattern::Pattern;

/// How many levels of filters, parentheses and `!` may lie inside one another.
pub const DEEPEST_EXPRESSION: usize = 32;

const SIGNS: [char; 6] = ['=', '!', '<', '>', '&', '|'];

type Parsed<T> = Result<T, SyntaxError>;

impl Path {
    /// Reads a path that is all of `text`.
    pub fn parse(text: &str) -> Parsed<Self> {
        Self::parse_in(text, Place::default())
    }

    /// How a path of [`Expression::parse_extended`] starts at the step with this id.
    pub fn start_at(id: &str) -> String {
        let is_like_a_value = Parser::new(id, Place::default()).is_at_literal();
        if is_like_a_value { format!("\\{id}") } else { id.to_owned() }
    }

    fn parse_in(text: &str, place: Place) -> Parsed<Self> {
        let mut parser = Parser::new(text, Place { is_alone: true, ..place });
        let path = parser.path()?;
        parser.end("where `.` or `[` belongs").map(|()| path)
    }
}

impl Expression {
    /// Reads an expression that is all of `text`.
    pub fn parse(text: &str) -> Parsed<Self> {
        Self::parse_in(text, Place::default())
    }

    /// The same with the forms that only Arazzo needs.
    ///
    /// | Form | Meaning |
    /// |---|---|
    /// | `pick(s.a, "/0/b")` | Goes on by a JSON Pointer, whose `0` is a key or an index as the value has it. |
    /// | `pick(s.a, "$..id")` | The one node that a JSONPath query finds. None is nothing, and several stop the run. |
    /// | `pick(s, "/0", "$..a", "/b")` | Any number of those, one after another. |
    /// | `nodes(s.a, "$..id")` | The same, but the last gives the array of all that it finds, which may be empty. |
    /// | `s#url` | The URL of the step's request. |
    /// | `\1st.a`, `\true` | A step whose id would be taken for a JSON value. [`Path::start_at`] writes it. |
    /// | `?? 10`, `?? {"a": 1}` | A constant, which has no operand. |
    /// | `text("No. ", s.id, "!")` | Strings and operands as one string, each as by [`Embedding::Json`]. It is all of an expression, and nothing if any operand is. |
    ///
    /// Operands have these forms in conditions and templates too.
    pub fn parse_extended(text: &str) -> Parsed<Self> {
        Self::parse_in(text, Place::extended())
    }

    fn parse_in(text: &str, place: Place) -> Parsed<Self> {
        let mut parser = Parser::new(text, place);
        let expression = parser.expression()?;
        parser.end(expression.what_may_follow())?;
        // A space around a lone path may have been meant as a part of its key.
        if expression.last().and_then(Operand::plain).is_some_and(|it| it.text == text.trim()) {
            Path::parse_in(text, place)?;
        }
        Ok(Self { text: text.to_owned(), ..expression })
    }

    fn what_may_follow(&self) -> &'static str {
        match self.last() {
            None => "after a value, which comes last",
            Some(operand) if operand.function.is_some() => "after a function",
            Some(_) => "where `.` or `[` belongs",
        }
    }
}

impl Condition {
    /// Reads a condition that is all of `text`.
    pub fn parse(text: &str) -> Parsed<Self> {
        Self::parse_in(text, Place::default())
    }

    /// The same with the operands of [`Expression::parse_extended`]. It may also compare two values,
    /// unless the left is `true`, `false` or `null`: `1 == 1` always holds.
    pub fn parse_extended(text: &str) -> Parsed<Self> {
        Self::parse_in(text, Place::extended())
    }

    fn parse_in(text: &str, place: Place) -> Parsed<Self> {
        let mut parser = Parser::new(text, Place { in_test: true, ..place });
        let test = parser.any()?;
        parser.end("where `&&`, `||` or the end belongs")?;
        Ok(Self { text: text.to_owned(), test })
    }
}

impl Template {
    /// Reads a template.
    pub fn parse(text: &str) -> Parsed<Self> {
        Self::parse_in(text, Place::default())
    }

    /// The same with the forms of [`Expression::parse_extended`]. A hole may also name its
    /// [`Embedding`], as `{json:s.a}` and `{xml:s.a}` do.
    pub fn parse_extended(text: &str) -> Parsed<Self> {
        Self::parse_in(text, Place::extended())
    }

    fn parse_in(text: &str, place: Place) -> Parsed<Self> {
        let mut parser = Parser::new(text, Place { in_hole: true, ..place });
        let (mut holes, mut embeddings, mut plain) = (Vec::new(), Vec::new(), String::new());
        while let Some(length) = parser.rest().find(['{', '}']) {
            plain += parser.take(length);
            let (at, brace) = (parser.at, parser.take(1));
            if parser.eat(brace) {
                plain += brace;
                continue;
            }
            let stray = || {
                let fault = if brace == "{" { "is never closed" } else { "closes nothing" };
                let message =
                    format!("this `{brace}` {fault}; a brace is written `{brace}{brace}`");
                SyntaxError::new(message, at..at + 1)
            };
            if brace == "}" || !parser.rest().contains('}') {
                return Err(stray());
            }
            embeddings.push(parser.embedding());
            let expression = parser.expression()?;
            match parser.peek() {
                None | Some('{') => return Err(stray()),
                _ if parser.eat("}") => holes.push((std::mem::take(&mut plain), expression)),
                _ => return Err(parser.unexpected(expression.what_may_follow())),
            }
        }
        Ok(Self { text: text.to_owned(), holes, embeddings, end: plain + parser.rest() })
    }
}

/// What surrounds the parser, which decides where a key ends.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The text is one path.
    is_alone: bool,
    in_hole: bool,
    in_test: bool,
    in_filter: bool,
    in_parentheses: bool,
    is_extended: bool,
    depth: usize,
}

impl Place {
    fn extended() -> Self {
        Self { is_extended: true, ..Self::default() }
    }

    fn ends_a_path(self, character: char) -> bool {
        let is_enclosed = self.in_filter || self.in_parentheses;
        character.is_whitespace() && (self.in_hole || self.in_test || is_enclosed)
            || self.in_hole && matches!(character, '{' | '}')
            || self.in_test && SIGNS.contains(&character)
            || is_enclosed && matches!(character, '(' | ')' | ',' | ']')
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    place: Place,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, place: Place) -> Self {
        Self { text, at: 0, place }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn take(&mut self, length: usize) -> &'a str {
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest().find(|it| !fits(it)).unwrap_or(self.rest().len()))
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.rest().starts_with(sign) && !self.take(sign.len()).is_empty()
    }

    /// Passes over spaces, and says where it then is.
    fn spaces(&mut self) -> usize {
        self.take_while(char::is_whitespace);
        self.at
    }

    /// Wider than the format's ids, so that a near miss is reported as an unknown step.
    fn word(&mut self) -> &'a str {
        self.take_while(in_word)
    }

    fn unexpected(&self, context: &str) -> SyntaxError {
        SyntaxError::unexpected(self.text, self.at, context)
    }

    fn end(&self, context: &str) -> Parsed<()> {
        self.peek().map_or(Ok(()), |_| Err(self.unexpected(context)))
    }

    /// Takes the bracket that closes the one at `open`.
    fn close(&mut self, open: usize) -> Parsed<()> {
        let (opening, closing) =
            if self.text[open..].starts_with('[') { ("[", "]") } else { ("(", ")") };
        self.spaces();
        if self.eat(closing) {
            return Ok(());
        }
        self.end(&format!("where `{closing}` belongs"))?;
        Err(SyntaxError::new(format!("this `{opening}` is never closed"), open..open + 1))
    }

    /// Reads what the sign at `open` encloses or negates.
    fn nested<T>(
        &mut self,
        open: usize,
        place: Place,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if place.depth == DEEPEST_EXPRESSION {
            let message = format!(
                "filters, parentheses and `!` may be nested at most {DEEPEST_EXPRESSION} deep"
            );
            return Err(SyntaxError::new(message, open..open + 1));
        }
        self.within(Place { depth: place.depth + 1, ..place }, read)
    }

    fn within<T>(&mut self, place: Place, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.place, place);
        let parsed = read(self);
        self.place = outer;
        parsed
    }

    /// Reads the arguments of a function, from its `(` to its `)`.
    fn arguments<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let open = self.at;
        self.take(1);
        self.spaces();
        let arguments = self.within(Place { in_parentheses: true, ..self.place }, read)?;
        self.close(open).map(|()| arguments)
    }

    /// Takes the comma before a second argument.
    fn comma(&mut self, usage: &str) -> Parsed<()> {
        let at = self.spaces();
        if !self.eat(",") {
            return Err(SyntaxError::new(usage, at..at + self.peek().map_or(0, char::len_utf8)));
        }
        self.spaces();
        Ok(())
    }

    fn embedding(&mut self) -> Embedding {
        let is_extended = self.place.is_extended;
        match is_extended {
            true if self.eat("json:") => Embedding::Json,
            true if self.eat("xml:") => Embedding::Xml,
            _ => Embedding::Scalar,
        }
    }

    fn expression(&mut self) -> Parsed<Expression> {
        let (start, mut operands, mut around) = (self.spaces(), Vec::new(), Vec::new());
        let fallback = loop {
            match self.place.is_extended && self.at == start {
                true if self.eat("??") => {
                    self.spaces();
                    break Some(self.literal()?);
                }
                true if self.function_name() == Some("text") => {
                    self.word();
                    (operands, around) = self.arguments(Self::pieces)?;
                    break None;
                }
                _ => operands.push(self.operand()?),
            }
            let sign = self.spaces();
            if !self.eat("??") {
                break None;
            }
            self.spaces();
            if self.is_at_literal() {
                break Some(self.literal()?);
            } else if self.is_at_end_of_path(self.at) {
                return Err(SyntaxError::new("a path or a value must follow", sign..sign + 2));
            }
        };
        let text = self.text[start..self.at].trim_end().to_owned();
        self.spaces();
        Ok(Expression { text, operands, fallback, around })
    }

    /// The operands of `text`, and the strings around them.
    fn pieces(&mut self) -> Parsed<(Vec<Operand>, Vec<String>)> {
        let (mut operands, mut around, mut plain) = (Vec::new(), Vec::new(), String::new());
        loop {
            if self.peek() == Some('"') {
                plain += &self.quoted_key()?;
            } else {
                operands.push(self.operand()?);
                around.push(std::mem::take(&mut plain));
            }
            if !self.has_another_argument() {
                around.push(plain);
                return Ok((operands, around));
            }
        }
    }

    fn has_another_argument(&mut self) -> bool {
        self.spaces();
        let has_comma = self.eat(",");
        self.spaces();
        has_comma
    }

    /// The name before a `(`, if one is next.
    fn function_name(&self) -> Option<&'a str> {
        let (name, rest) = self.rest().split_at(self.rest().find(|it| !in_word(it))?);
        (!name.is_empty() && rest.starts_with('(')).then_some(name)
    }

    fn operand(&mut self) -> Parsed<Operand> {
        let offset = self.at;
        let (function, path) = match self.function_name() {
            Some(name) => self.call(name).map(|(function, path)| (Some(function), path))?,
            None => (None, self.path()?),
        };
        let is_optional = match function {
            Some(_) => !self.rest().starts_with("??") && self.eat("?"),
            None => path.optional_value.is_some(),
        };
        if self.place.in_test {
            let last = is_optional.then(|| self.at - 1 - path.offset);
            Path { optional_value: path.optional_value.or(last), ..path.clone() }.unmarked()?;
        }
        let text = self.text[offset..self.at].to_owned();
        Ok(Operand { text, offset, function, path, is_optional })
    }

    fn call(&mut self, name: &str) -> Parsed<(Function, Path)> {
        let range = self.at..self.at + name.len();
        let refusal = match name {
            "length" | "value" | "join" => None,
            "pick" | "nodes" if self.place.is_extended => None,
            "match" | "search" => Some(
                "this is a test, so it stands only in a condition or a filter, and is not compared",
            ),
            "count" => Some("`length` counts the elements of an array, a wildcard or a filter"),
            _ => Some("the functions are `length`, `value`, `join`, `match` and `search`"),
        };
        if let Some(message) = refusal {
            return Err(SyntaxError::new(message, range));
        }
        self.at = range.end;
        self.arguments(|parser| {
            if let Some(inner) = parser.function_name() {
                let message = format!("`{name}` takes a path, and not a function");
                return Err(SyntaxError::new(message, parser.at..parser.at + inner.len()));
            }
            let path = parser.path()?;
            let function = match name {
                "length" => Function::Length,
                "pick" | "nodes" => {
                    let mut selectors = Vec::new();
                    while parser.has_another_argument() && parser.peek() == Some('"') {
                        selectors.push(parser.quoted_key()?);
                    }
                    Function::Pick { selectors, takes_all: name == "nodes" }
                }
                "value" if path.has_wildcard() => Function::Value,
                "value" => {
                    let message =
                        "`value` takes a path with a wildcard or a filter, as in `value(rows[*])`";
                    return Err(SyntaxError::new(message, path.offset..parser.at));
                }
                _ => {
                    let usage =
                        "`join` takes a path and a string, as in `join(rows[*].name, \", \")`";
                    parser.comma(usage)?;
                    match parser.literal()? {
                        Literal { value: Value::String(between), .. } => Function::Join(between),
                        other => return Err(SyntaxError::new(usage, other.range)),
                    }
                }
            };
            Ok((function, path))
        })
    }

    fn is_at_end_of_path(&self, at: usize) -> bool {
        let rest = &self.text[at..];
        let is_last = |rest: &str| rest.is_empty() || rest.starts_with("??");
        match self.place.is_alone && !self.place.in_filter {
            true => rest.is_empty(),
            false => {
                rest.starts_with(|it| self.place.ends_a_path(it)) || is_last(rest.trim_start())
            }
        }
    }

    fn path(&mut self) -> Parsed<Path> {
        let offset = self.at;
        let step = self.start()?;
        let mut path = Path {
            text: String::new(),
            offset,
            step: step.to_owned(),
            facet: Facet::Value,
            facet_range: self.at - offset..self.at - offset,
            parts: Vec::new(),
            optional_step: None,
            optional_value: None,
            expected: Expected::default(),
        };
        while !self.is_at_end_of_path(self.at) {
            let start = self.at;
            let (selector, start) = match self.peek() {
                Some('.') => (self.key()?, start + 1),
                Some('[') => (self.brackets(&path)?, start),
                Some('?') => {
                    self.mark(&mut path)?;
                    continue;
                }
                _ => {
                    self.facet(&mut path)?;
                    continue;
                }
            };
            path.parts.push(Part { selector, range: start - offset..self.at - offset });
        }
        let next = self.rest().trim_start();
        if next.len() < self.rest().len() && next.starts_with(|it| in_word(it) || it == '.') {
            let message = match next.split(|it| !in_word(it)).next() {
                Some("and" | "or") if self.place.in_test => "tests are joined by `&&` and `||`",
                _ => "a path ends at a space; a key that holds one is written `[\"a key\"]`",
            };
            let space = self.peek().map_or(0, char::len_utf8);
            return Err(SyntaxError::new(message, self.at..self.at + space));
        }
        path.text = self.text[offset..self.at].to_owned();
        Ok(path)
    }

    fn start(&mut self) -> Parsed<&'a str> {
        let start = self.at;
        if self.is_at_end_of_path(start) && !self.rest().starts_with(['(', ',']) {
            let message = "the path is empty; it starts with the id of a step";
            return Err(SyntaxError::new(message, start..start));
        }
        if self.place.is_extended && self.eat("\\") {
            return Ok(self.word());
        }
        if !self.eat(CURRENT) {
            self.eat("$");
            self.word();
        }
        let message = match &self.text[start..self.at] {
            "" => return Err(self.unexpected("where the id of a step belongs")),
            CURRENT if !self.place.in_filter => {
                "`@` is the element that a filter tests, so it stands only inside `[?…]`"
            }
            INDEX => "`$index` stands only in brackets after a step, as in `classify[$index]`",
            step if step.starts_with('$') && ![INPUT, ITEM, RESULT].contains(&step) => {
                "a path starts with the id of a step, `$input` or `$item`"
            }
            step => return Ok(step),
        };
        Err(SyntaxError::new(message, start..self.at))
    }

    /// The `?` of `user?` both follows the step and ends the path.
    fn mark(&mut self, path: &mut Path) -> Parsed<()> {
        let (at, is_last) = (self.at - path.offset, self.is_at_end_of_path(self.at + 1));
        let follows_step =
            at == path.step.len() || !is_last && path.selectors().all(Selector::is_index);
        if follows_step && path.optional_step.is_none() {
            path.optional_step = Some(at);
        } else if !is_last || self.text[..self.at].ends_with('?') {
            let message = "`?` goes after the step or at the end of the path; a key that holds one \
                           is written `[\"key?\"]`";
            return Err(SyntaxError::new(message, self.at..self.at + 1));
        }
        path.optional_value = is_last.then_some(at);
        self.take(1);
        Ok(())
    }

    /// `step[0]#status` and `step#status[0]` both pick one call of a step that makes several.
    fn facet(&mut self, path: &mut Path) -> Parsed<()> {
        let start = self.at;
        let is_at_a_reply = path.facet == Facet::Value
            && is_a_step(path)
            && !path.selectors().any(|it| matches!(it, Selector::Key(_)));
        if !is_at_a_reply || !self.eat("#") {
            return Err(self.unexpected("where `.` or `[` belongs"));
        }
        let word = self.word();
        let refuse = |message| Err(SyntaxError::new(message, start..start + 1 + word.len()));
        path.facet = match word {
            _ if path.filters().next().is_some() => {
                return refuse(
                    "this goes before the filter, whose `@` is then that part of a reply",
                );
            }
            "status" => Facet::Status,
            "headers" => Facet::Headers,
            "content" => Facet::Content,
            "url" if self.place.is_extended => Facet::Url,
            _ => return refuse("a reply has `#status`, `#headers` and `#content`"),
        };
        path.facet_range = start - path.offset..self.at - path.offset;
        Ok(())
    }

    fn key(&mut self) -> Parsed<Selector> {
        let (dot, place) = (self.at, self.place);
        self.take(1);
        let mut key = self.take_while(|it| !".[]?".contains(it) && !place.ends_a_path(it));
        if !place.is_alone && (self.rest().is_empty() || self.rest().starts_with("??")) {
            key = key.trim_end();
            self.at = dot + 1 + key.len();
        }
        if key.is_empty() {
            Err(SyntaxError::new("a field name must follow `.`", dot..dot + 1))
        } else if key == "*" {
            Err(SyntaxError::new("a wildcard is written `[*]`, not `.*`", dot..self.at))
        } else if key.trim() != key {
            Err(SyntaxError::new("a field name cannot start or end with a space", dot + 1..self.at))
        } else {
            Ok(Selector::Key(key.into()))
        }
    }

    fn brackets(&mut self, path: &Path) -> Parsed<Selector> {
        let open = self.at;
        self.take(1);
        self.spaces();
        let selector = if self.eat("?") {
            let place = Place { in_test: true, in_filter: true, ..self.place };
            let test = self.nested(open, place, Self::any)?;
            Selector::Filter(Filter { canonical: test.to_string(), test }.into())
        } else if self.peek() == Some('"') {
            Selector::Key(self.quoted_key()?)
        } else {
            let inside = self.take_while(|it| !matches!(it, '[' | ']')).trim_end();
            if self.peek() != Some(']') {
                return Err(SyntaxError::new("this `[` is never closed", open..open + 1));
            }
            let selector = match inside {
                INDEX if is_a_step(path) && path.parts.is_empty() => Ok(Selector::Position),
                INDEX => Err("`[$index]` goes right after a step that fans out over the same path"),
                _ => elements(inside),
            };
            selector.map_err(|message| SyntaxError::new(message, open..self.at + 1))?
        };
        self.close(open).map(|()| selector)
    }

    fn quoted_key(&mut self) -> Parsed<String> {
        let (quote, mut escaped) = (self.at, false);
        let closes = |c: char| {
            let closes = c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        };
        let Some(length) = self.rest()[1..].find(closes) else {
            return Err(SyntaxError::new("this `\"` is never closed", quote..quote + 1));
        };
        serde_json::from_str(self.take(length + 2)).map_err(|_| {
            SyntaxError::new(
                "a key in brackets is a JSON string; check its escapes",
                quote..self.at,
            )
        })
    }

    /// No id of a step starts as a JSON value does, and the three words are taken as JSON.
    fn is_at_literal(&self) -> bool {
        let is_word = |word: &&str| {
            self.rest().starts_with(word) && self.is_at_end_of_path(self.at + word.len())
        };
        ["true", "false", "null"].iter().any(is_word)
            || self.rest().starts_with(|c: char| c.is_ascii_digit() || "\"'[{-".contains(c))
    }

    fn literal(&mut self) -> Parsed<Literal> {
        let (start, rest) = (self.at, self.rest());
        let bare = rest.find(|it| !in_word(it) && !"+.".contains(it)).unwrap_or(rest.len());
        let written = if bare > 0 { &rest[..bare] } else { rest };
        let mut values = serde_json::Deserializer::from_str(written).into_iter::<Value>();
        let Some(value) = values.next().and_then(|it| Some(rounded(&it.ok()?)?.into_owned()))
        else {
            let quoted = rest.strip_prefix('\'').and_then(|it| it.find('\'')).map(|it| it + 2);
            let message = "this must be a JSON value: text goes in double quotes";
            return Err(SyntaxError::new(
                message,
                start..start + quoted.unwrap_or(written.trim_end().len()),
            ));
        };
        let written = self.take(values.byte_offset());
        let is_integer = written.bytes().all(|it| it == b'-' || it.is_ascii_digit());
        if is_integer && value.is_f64() && written != "-0" {
            return Err(SyntaxError::new("this integer does not fit in 64 bits", start..self.at));
        }
        Ok(Literal { value, range: start..self.at })
    }

    fn any(&mut self) -> Parsed<Test> {
        self.list("||", |parser| parser.list("&&", Self::test, TestKind::All), TestKind::Any)
    }

    fn list(
        &mut self,
        sign: &str,
        read: fn(&mut Self) -> Parsed<Test>,
        kind: fn(Vec<Test>) -> TestKind,
    ) -> Parsed<Test> {
        let mut tests = vec![read(self)?];
        loop {
            let at = self.spaces();
            if !self.eat(sign) {
                break;
            }
            self.something_follows("a test", at..self.at)?;
            tests.push(read(self)?);
        }
        let range = tests[0].range.start..tests[tests.len() - 1].range.end;
        Ok(if tests.len() == 1 { tests.remove(0) } else { Test { kind: kind(tests), range } })
    }

    fn something_follows(&mut self, what: &str, sign: Range<usize>) -> Parsed<()> {
        self.spaces();
        match self.peek() {
            None | Some(']' | ')' | '&' | '|') => {
                Err(SyntaxError::new(format!("{what} must follow"), sign))
            }
            _ => Ok(()),
        }
    }

    fn test(&mut self) -> Parsed<Test> {
        let start = self.spaces();
        let kind = if self.eat("!") {
            let is_grouped = self.rest().trim_start().starts_with('(');
            let test = self.nested(start, self.place, Self::test)?;
            if !is_grouped && matches!(test.kind, TestKind::Compare { .. }) {
                let message = "`!` goes before a path alone or before parentheses; use the opposite comparison";
                return Err(SyntaxError::new(message, start..start + 1));
            }
            TestKind::Not(test.into())
        } else if self.eat("(") {
            let test =
                self.nested(start, Place { in_parentheses: true, ..self.place }, Self::any)?;
            self.close(start).map(|()| test.kind)?
        } else if let Some(name @ ("match" | "search")) = self.function_name() {
            self.take(name.len());
            self.arguments(|parser| parser.matching(name))?
        } else {
            self.comparison()?
        };
        Ok(Test { kind, range: start..self.text[..self.at].trim_end().len() })
    }

    fn side(&mut self) -> Parsed<Side> {
        match self.is_at_literal() {
            true => self.literal().map(Side::Literal),
            false => self.operand().map(|it| Side::Operand(it.into())),
        }
    }

    fn matching(&mut self, name: &str) -> Parsed<TestKind> {
        let usage =
            format!("`{name}` takes a text and a pattern, as in `{name}(@.name, \"v[0-9]+\")`");
        let (text, is_whole) = (self.side()?, name == "match");
        self.comma(&usage)?;
        let sides = [text, self.side()?];
        if let Some(side) = sides.iter().find(|it| it.literal().is_some_and(|it| !it.is_string())) {
            return Err(SyntaxError::new(usage, side.range()));
        }
        if let Some(pattern) = sides[1].literal().and_then(Value::as_str) {
            Pattern::interoperable(pattern, is_whole).map_err(|reason| {
                SyntaxError::new(format!("this pattern cannot be used: {reason}"), sides[1].range())
            })?;
        }
        Ok(TestKind::Match { sides: self.reading_a_path(sides)?, is_whole })
    }

    fn comparison(&mut self) -> Parsed<TestKind> {
        let left = self.side()?;
        let start = self.spaces();
        let is_sign = |it| SIGNS.contains(&it);
        if !self.rest().starts_with(is_sign)
            || ["&&", "||"].iter().any(|it| self.rest().starts_with(it))
        {
            return self.as_operand(left).map(TestKind::Set);
        }
        let sign = self.take_while(is_sign);
        let Some(&(_, operator)) = Operator::ALL.iter().find(|(it, _)| *it == sign) else {
            let message = match sign {
                "&" | "|" => "tests are joined by `&&` and `||`",
                _ => "a comparison is `==`, `!=`, `<`, `<=`, `>` or `>=`",
            };
            return Err(SyntaxError::new(message, start..self.at));
        };
        self.something_follows("a value", start..self.at)?;
        let sides = [left, self.side()?];
        let sides = self.reading_a_path(sides)?;
        let has_no_order =
            |it: &&Side| it.literal().is_some_and(|it| !it.is_number() && !it.is_string());
        match (operator, sides.iter().find(has_no_order)) {
            (Operator::Order(..), Some(side)) => {
                Err(SyntaxError::new("only numbers and strings have an order", side.range()))
            }
            _ => Ok(TestKind::Compare { sides, operator }),
        }
    }

    fn reading_a_path(&self, [left, right]: [Side; 2]) -> Parsed<Box<[Side; 2]>> {
        let may_be_constant = self.place.is_extended
            && left.literal().is_some_and(|it| !it.is_boolean() && !it.is_null());
        let needs_a_path = right.literal().is_some() && !may_be_constant;
        let left = if needs_a_path { Side::Operand(self.as_operand(left)?) } else { left };
        Ok([left, right].into())
    }

    /// Where a literal would leave a test nothing to read, `true`, `false` and `null` are ids of steps,
    /// but for a filter.
    fn as_operand(&self, side: Side) -> Parsed<Box<Operand>> {
        match side {
            Side::Operand(operand) => Ok(operand),
            Side::Literal(Literal { value: Value::Bool(_) | Value::Null, range })
                if !self.place.in_filter =>
            {
                Self { at: range.start, ..*self }.operand().map(Box::new)
            }
            Side::Literal(Literal { range, .. }) => {
                Err(SyntaxError::new("a test must read a path, and this is a value", range))
            }
        }
    }
}

fn in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}

fn is_a_step(path: &Path) -> bool {
    !path.step.starts_with(['$', '@'])
}

/// What an index, `*` or a slice picks.
fn elements(inside: &str) -> Result<Selector, &'static str> {
    let number = |text: &str| {
        let digits = text.strip_prefix('-').unwrap_or(text);
        if digits.is_empty() || !digits.bytes().all(|it| it.is_ascii_digit()) {
            Err("brackets hold an index, `*`, a slice such as `:10`, a filter such as `?@.open`, \
                 or a key in quotes, as in `[\"name\"]`")
        } else if text.starts_with("-0") {
            Err("the last element is `-1`, and a negative index has no leading zero")
        } else {
            text.parse::<i64>().map_err(|_| "this index is too large")
        }
    };
    let bound = |text: &str| (!text.is_empty()).then(|| number(text)).transpose();
    match inside.split_once(':') {
        _ if inside == "*" => Ok(Selector::ALL),
        _ if inside.starts_with('\'') => {
            Err("a field is written `.name`, or `[\"name\"]` in double quotes")
        }
        Some((_, end)) if end.contains(':') => Err("a slice has a start and an end, and no step"),
        Some((start, end)) => {
            match (Slice { start: bound(start.trim())?, end: bound(end.trim())? }) {
                slice if slice.max_len() == Some(0) => {
                    Err("this slice takes no element of any array")
                }
                slice => Ok(Selector::Each(slice)),
            }
        }
        None => number(inside).map(Selector::Index),
    }
}
