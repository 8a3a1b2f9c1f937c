//! The syntax of runtime expressions, of texts that embed them, and of simple conditions.
//!
//! The name of an input or an output may hold a dot, so only the reader, which knows the names, can
//! take an expression apart. Each range counts from the start of the string that holds it.

use std::ops::Range;

use agentbind_core::exact::Value;
use agentbind_core::pointer;
use agentbind_core::recipe::{DEEPEST_EXPRESSION, SyntaxError};

/// The words that may follow the `$`.
pub const ROOTS: [&str; 13] = [
    "url",
    "method",
    "statusCode",
    "request",
    "response",
    "message",
    "inputs",
    "outputs",
    "steps",
    "workflows",
    "sourceDescriptions",
    "components",
    "self",
];

type Parsed<T> = Result<T, SyntaxError>;

pub fn mistake(message: impl Into<String>, range: Range<usize>) -> SyntaxError {
    SyntaxError { message: message.into(), range }
}

/// The word after the `$` that a text starts with, and what follows it.
pub fn root(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix('$')?;
    Some(rest.split_at(rest.find(|it: char| !it.is_ascii_alphabetic()).unwrap_or(rest.len())))
}

/// Whether a text starts as a runtime expression does, or a slip for one. `$5` and `$top` do not.
pub fn is_expression(text: &str) -> bool {
    root(text).is_some_and(|(word, rest)| {
        let is_dotted =
            rest.strip_prefix('.').is_some_and(|it| it.starts_with(char::is_alphanumeric));
        !word.is_empty() && is_dotted || ROOTS.iter().any(|it| it.eq_ignore_ascii_case(word))
    })
}

/// The expressions that a text embeds, without their braces.
pub fn holes(text: &str) -> Parsed<Vec<Range<usize>>> {
    let mut holes = Vec::<Range<usize>>::new();
    for (open, _) in text.match_indices("{$").filter(|(at, _)| is_expression(&text[at + 1..])) {
        let inside = &text[open + 1..];
        match inside.find(['{', '}']).filter(|&end| inside[end..].starts_with('}')) {
            Some(length) => holes.push(open + 1..open + 1 + length),
            None => return Err(mistake("this `{` is never closed", open..open + 1)),
        }
    }
    Ok(holes)
}

/// The first expression in a text that has no braces around it, up to the next space or quote.
pub fn unbraced(text: &str) -> Option<Range<usize>> {
    let starts_one = |&at: &usize| {
        let rest = text[at + 1..].trim_start_matches(['{', ' ']);
        let (word, _) = rest.get(..20).unwrap_or(rest).split_once('.').unwrap_or_default();
        // Some documents have these two from other runners, or by a slip.
        let is_a_root = ROOTS.contains(&word) || ["dependencies", "input"].contains(&word);
        is_a_root && word != "self" && !text[..at].ends_with('{')
    };
    let start = text.match_indices('$').map(|(at, _)| at).find(starts_one)?;
    let length = text[start..].find(|it: char| it.is_whitespace() || it == '"');
    Some(start..length.map_or(text.len(), |length| start + length))
}

/// One move into a value.
#[derive(Clone)]
pub struct Move {
    pub to: Token,
    pub range: Range<usize>,
}

#[derive(Clone, PartialEq)]
pub enum Token {
    /// A field, or else an element if it is a number and the value an array.
    Either(String),
    Field(String),
    Element(i64),
}

impl Token {
    pub fn text(&self) -> String {
        match self {
            Self::Either(name) | Self::Field(name) => name.clone(),
            Self::Element(index) => index.to_string(),
        }
    }

    /// The element that it may stand for.
    pub fn index(&self) -> Option<i64> {
        match self {
            Self::Either(name) => {
                name.parse().ok().filter(|it: &i64| *it >= 0 && it.to_string() == *name)
            }
            Self::Field(_) => None,
            Self::Element(index) => Some(*index),
        }
    }
}

/// The moves of the JSON Pointer at `range`.
pub fn pointer_moves(text: &str, range: Range<usize>) -> Parsed<Vec<Move>> {
    let (written, mut start) = (&text[range.clone()], range.start);
    if !written.is_empty() && !written.starts_with('/') {
        return Err(mistake("a JSON Pointer starts with `/`", range));
    }
    let mut moves = Vec::new();
    for segment in written.split('/').skip(1) {
        let range = start + 1..start + 1 + segment.len();
        if segment.split('~').skip(1).any(|it| !it.starts_with(['0', '1'])) {
            return Err(mistake("in a JSON Pointer, `~` is written `~0`", range));
        }
        start = range.end;
        moves.push(Move { to: Token::Either(pointer::unescape(segment).into_owned()), range });
    }
    Ok(moves)
}

/// The moves at the end of an expression: any of `.name` and `[0]`, and then perhaps a pointer.
pub fn moves(text: &str, Range { mut start, end }: Range<usize>) -> Parsed<Vec<Move>> {
    let mut moves = Vec::new();
    while let Some(sign) = text[start..end].chars().next() {
        let rest = &text[start + sign.len_utf8()..end];
        let (to, length, closing) = match sign {
            '#' => {
                moves.extend(pointer_moves(text, start + 1..end)?);
                break;
            }
            '.' => {
                let in_name = |it: char| it.is_alphanumeric() || "_-@$:".contains(it);
                let length = rest.find(|it| !in_name(it)).unwrap_or(rest.len());
                ((length > 0).then(|| Token::Either(rest[..length].to_owned())), length, 0)
            }
            '[' => {
                let length = rest.find(']').unwrap_or(0);
                let index = rest[..length].parse().ok().filter(|it| *it >= 0);
                (index.map(Token::Element), length, 1)
            }
            _ => (None, 0, 0),
        };
        let Some(to) = to else {
            return Err(mistake(
                "only a JSON Pointer may follow, as in `#/items/0/id`",
                start..end,
            ));
        };
        moves.push(Move { to, range: start + 1..start + 1 + length });
        start += 1 + length + closing;
    }
    Ok(moves)
}

/// A simple condition, or a part of one.
pub enum Test {
    Alone(Side),
    Compare(Side, &'static str, Side),
    Not(Box<Test>),
    /// Tests with `&&` or `||` between them.
    List(&'static str, Vec<Test>),
}

/// An expression, or a literal with its value.
pub struct Side {
    pub range: Range<usize>,
    pub literal: Option<Value>,
}

/// A spelling that the specification does not have, the rule that it breaks, and its right form.
pub struct Loose {
    pub range: Range<usize>,
    pub rule: &'static str,
    pub right: String,
}

/// Reads a simple condition.
pub fn condition(text: &str) -> Parsed<(Test, Vec<Loose>)> {
    let mut parser = Parser { text, at: 0, loose: Vec::new() };
    let test = parser.list("||", 0)?;
    match parser.rest() {
        "" => Ok((test, parser.loose)),
        _ => Err(mistake("an operator, `&&`, `||` or the end belongs here", parser.at..text.len())),
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    loose: Vec<Loose>,
}

impl<'a> Parser<'a> {
    /// Passes over spaces.
    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, sign: &str) -> bool {
        let is_next = self.rest().starts_with(sign);
        self.at += if is_next { sign.len() } else { 0 };
        is_next
    }

    fn list(&mut self, sign: &'static str, depth: usize) -> Parsed<Test> {
        let mut tests = Vec::new();
        while tests.is_empty() || self.eat(sign) {
            tests.push(if sign == "||" { self.list("&&", depth) } else { self.test(depth) }?);
        }
        Ok(if tests.len() == 1 { tests.remove(0) } else { Test::List(sign, tests) })
    }

    fn test(&mut self, depth: usize) -> Parsed<Test> {
        let (rest, start) = (self.rest(), self.at);
        // What it is lowered to has more parentheses.
        let deepest = DEEPEST_EXPRESSION / 4;
        if depth > deepest {
            let message = format!("parentheses and `!` may be nested at most {deepest} deep");
            return Err(mistake(message, start..start));
        }
        if self.eat("!") {
            return match self.test(depth + 1)? {
                Test::Compare(..) if !rest[1..].trim_start().starts_with('(') => {
                    let message =
                        "this `!` may be for the value or for the comparison; add parentheses";
                    Err(mistake(message, start..start + 1))
                }
                test => Ok(Test::Not(test.into())),
            };
        }
        if self.eat("(") {
            let test = self.list("||", depth + 1)?;
            let unclosed = || mistake("this `(` is never closed", start..start + 1);
            return self.eat(")").then_some(test).ok_or_else(unclosed);
        }
        let left = self.side(false)?;
        let signs = ["===", "!==", "==", "!=", "<=", ">=", "<", ">", "="];
        let Some(written) = signs.into_iter().find(|it| self.eat(it)) else {
            return Ok(Test::Alone(left));
        };
        let sign = match written {
            "===" | "=" => "==",
            "!==" => "!=",
            sign => sign,
        };
        if sign != written {
            let (range, rule) = (self.at - written.len()..self.at, "Arazzo has no such operator");
            self.loose.push(Loose { range, rule, right: sign.to_owned() });
        }
        let is_after_expression = left.literal.is_none();
        Ok(Test::Compare(left, sign, self.side(is_after_expression)?))
    }

    fn side(&mut self, may_be_a_word: bool) -> Parsed<Side> {
        let (rest, start) = (self.rest(), self.at);
        let length = match rest.chars().next() {
            Some(quote @ ('\'' | '"')) => quoted_length(rest, quote)
                .ok_or_else(|| mistake("this quote is never closed", start..start + 1))?,
            _ => rest
                .find(|it: char| it.is_whitespace() || "=!<>&|()".contains(it))
                .unwrap_or(rest.len()),
        };
        self.at += length;
        let (word, range) = (&rest[..length], start..self.at);
        let mut loose = |rule, right| self.loose.push(Loose { range: range.clone(), rule, right });
        let in_quotes = |text: &str| format!("'{}'", text.replace('\'', "''"));
        let is_a_word = word.starts_with(char::is_alphabetic)
            && word.chars().all(|it| it.is_alphanumeric() || "_-".contains(it))
            && !["true", "false", "null", "none", "nil", "undefined"]
                .contains(&&*word.to_lowercase());
        let value = match word.parse::<Value>() {
            _ if word.starts_with('$') => return Ok(Side { range, literal: None }),
            _ if word.starts_with("{$") && word.ends_with('}') => {
                loose("a simple condition has no braces", word[1..length - 1].to_owned());
                return Ok(Side { range: start + 1..range.end - 1, literal: None });
            }
            _ if word.starts_with(['\'', '"'])
                && (word.contains("{$") || unbraced(word).is_some()) =>
            {
                return Err(mistake(
                    "this may be a text or an expression; an expression has no quotes",
                    range,
                ));
            }
            _ if word.starts_with('\'') => word[1..length - 1].replace("''", "'").into(),
            Ok(Value::String(text)) => {
                loose("a string goes in single quotes", in_quotes(&text));
                text.into()
            }
            Ok(Value::Number(number)) if number.is_f64() && !word.contains(['.', 'e', 'E']) => {
                return Err(mistake("this integer does not fit in 64 bits", range));
            }
            Ok(value) if !value.is_array() && !value.is_object() => value,
            _ if is_a_word && may_be_a_word => {
                loose("a string goes in single quotes", in_quotes(word));
                word.into()
            }
            _ => {
                let message = "a runtime expression, a number, a string in single quotes, `true`, \
                               `false` or `null` belongs here";
                return Err(mistake(message, range));
            }
        };
        Ok(Side { range, literal: Some(value) })
    }
}

/// The length of the string that a text starts with. `''` and `\"` do not end one.
fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1).peekable();
    loop {
        match characters.next()? {
            (_, '\\') if quote == '"' => drop(characters.next()),
            (_, '\'') if quote == '\'' && characters.next_if(|it| it.1 == '\'').is_some() => {}
            (at, character) if character == quote => return Some(at + 1),
            _ => {}
        }
    }
}
