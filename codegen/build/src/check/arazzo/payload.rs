//! Reads a request's body. A template is taken apart now, so that no value can break out of its place.

use std::cmp::Reverse;
use std::ops::Range;

use agentbind_core::exact::{Value, json};
use agentbind_core::plan::Key;
use agentbind_core::recipe::Payload;
use agentbind_core::recipe::jsonpath::Query;
use agentbind_core::recipe::wire::essence;
use agentbind_schema::percent_decode;

use super::query;
use super::scope::{Scope, Site};
use super::syntax::{self, Move, Token};
use super::term::{Form, Given, Term};
use super::value::Language;
use super::written::unsupported;
use crate::check::Context;
use crate::check::written::Written;
use crate::diagnostic::codes::arazzo;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::{Document, Source};
use crate::model::Tool;

/// While a template is parsed, a hole is its number between two of these.
const MARK: char = '\u{e000}';

/// A replacement that only a run can make, since its place is inside the value of an expression, or
/// is what a query finds.
pub struct Replacement<'a> {
    pub target: Written<'a>,
    /// The way to its place, unless that is a query's to find.
    pub moves: Option<Vec<Move>>,
    pub value: Given,
}

/// A text whose holes have been read.
struct Template<'t, 'a> {
    written: &'t Written<'a>,
    holes: Vec<(Range<usize>, Term)>,
}

impl Template<'_, '_> {
    /// The text with what `mark` makes of each hole's mark, given all that comes before it.
    fn marked(&self, mut mark: impl FnMut(&str, String) -> String) -> String {
        let (text, mut marked, mut start) = (self.written.text(), String::new(), 0);
        for (index, (range, _)) in self.holes.iter().enumerate() {
            let before = &text[start..range.start];
            marked = marked + before + &mark(before, format!("{MARK}{index}{MARK}"));
            start = range.end;
        }
        marked + &text[start..]
    }

    /// A string of the parsed template. With `is_value` it is one hole, whose value keeps its type.
    fn string(&self, text: &str, is_value: bool) -> Given {
        let hole = |number: &str| self.holes.get(number.parse::<usize>().ok()?);
        let part = |(index, piece): (usize, &str)| match hole(piece).filter(|_| index % 2 == 1) {
            Some((_, term)) => term.clone(),
            None => Term::Fixed(piece.into()),
        };
        let first = text.split(MARK).nth(1).and_then(hole);
        let term = match first.filter(|_| is_value) {
            Some((_, term)) => term.clone(),
            None => Term::joined(text.split(MARK).enumerate().map(part)),
        };
        let at = first.map_or_else(|| self.written.at(), |it| self.written.within(it.0.clone()));
        Given { at, ..Given::new(self.written, Form::Term(term)) }
    }

    /// A field of the parsed template. `spelled` is how its name may stand in the text.
    fn field(
        &self,
        cx: &mut Context<'_>,
        (name, spelled): (&str, &str),
        value: Given,
    ) -> Option<(String, crate::load::Location, Given)> {
        if name.contains(MARK) {
            cx.report(unsupported(self.written.at(), "an expression in the name of a field"));
            return None;
        }
        let start = self.written.text().find(spelled);
        let at = start
            .map_or_else(|| self.written.at(), |it| self.written.within(it..it + spelled.len()));
        Some((name.to_owned(), at, value))
    }

    fn json(&self, cx: &mut Context<'_>) -> Option<Given> {
        let (mut is_in_string, mut is_escaped) = (false, false);
        let text = self.marked(|before, mark| {
            for character in before.chars() {
                is_in_string ^= character == '"' && !is_escaped;
                is_escaped = character == '\\' && !is_escaped;
            }
            if is_in_string { mark } else { format!("\"{MARK}{MARK}{mark}\"") }
        });
        // In an array, so that any value may be all of the template.
        let parsed = Document::parse(Source::new("payload.json", format!("[{text}\n]")));
        let fault = match parsed.as_ref().map(|it| (it.value().as_array(), it.rounded_number(""))) {
            Ok((Some(only), None)) if only.len() == 1 => return self.json_value(cx, &only[0]),
            Ok((_, None)) => "it must be one value".to_owned(),
            Ok(_) => "a number in it would be sent rounded".to_owned(),
            Err(error) => error.message().replace(MARK, ""),
        };
        let error = Diagnostic::new(&arazzo::SYNTAX, self.written.at(), "this payload is not JSON");
        cx.report(error.with_label(fault));
        None
    }

    fn json_value(&self, cx: &mut Context<'_>, value: &Value) -> Option<Given> {
        let form = match value {
            Value::String(text) => {
                let bare = text.strip_prefix(MARK).and_then(|it| it.strip_prefix(MARK));
                return Some(self.string(bare.unwrap_or(text), bare.is_some()));
            }
            Value::Array(items) => {
                Form::Array(items.iter().map(|it| self.json_value(cx, it)).collect::<Option<_>>()?)
            }
            Value::Object(fields) => {
                let field = |(name, value): (&String, _)| {
                    let value = self.json_value(cx, value)?;
                    self.field(cx, (name, &format!("\"{name}\"")), value)
                };
                Form::Object(fields.iter().map(field).collect::<Option<_>>()?)
            }
            scalar => Form::Term(Term::Fixed(scalar.clone())),
        };
        Some(Given::new(self.written, form))
    }

    /// A name that comes several times is an array.
    fn form(&self, cx: &mut Context<'_>) -> Option<Given> {
        let decoded = |text: &str| percent_decode(&text.replace('+', " "));
        let (text, mut all) = (self.marked(|_, mark| mark), indexmap::IndexMap::<_, Vec<_>>::new());
        for pair in text.trim().split('&').filter(|it| !it.is_empty()) {
            let Some((name, value)) = pair.split_once('=') else {
                let message = "this is no form, which is written as `name=value&other=value`";
                cx.report(Diagnostic::new(&arazzo::SYNTAX, self.written.at(), message));
                return None;
            };
            all.entry(name).or_default().push(self.string(&decoded(value), false));
        }
        let field = |(name, mut values): (&str, Vec<Given>)| {
            let value = if values.len() == 1 {
                values.remove(0)
            } else {
                Given::new(self.written, Form::Array(values))
            };
            self.field(cx, (&decoded(name), &format!("{name}=")), value)
        };
        Some(Given::new(
            self.written,
            Form::Object(all.into_iter().map(field).collect::<Option<_>>()?),
        ))
    }
}

impl<'a> Scope<'a> {
    /// A value for a body of this form, or for a whole query, in which a string is a template.
    pub fn payload(
        &mut self,
        cx: &mut Context<'_>,
        written: &Written<'a>,
        site: &Site,
        form: Payload,
    ) -> Given {
        let text = written.text();
        if !written.value.is_string() || syntax::is_expression(text) || form == Payload::Raw {
            return self.given(cx, written, site);
        }
        let lower = text.to_lowercase();
        let holes =
            if text.contains(MARK) || lower.contains("\\ue000") || lower.contains("%ee%80%80") {
                cx.report(unsupported(written.at(), "the character U+E000 in a template"));
                None
            } else {
                self.holes(cx, written, site)
            };
        let template = holes.map(|holes| Template { written, holes });
        let given =
            template.and_then(|it| if form == Payload::Json { it.json(cx) } else { it.form(cx) });
        given.unwrap_or_else(|| Given::new(written, Form::Broken))
    }

    /// The payload of a `requestBody` with its replacements, and those of them that are left to a run.
    pub fn body(
        &mut self,
        cx: &mut Context<'_>,
        body: &Written<'a>,
        site: &Site,
        form: Payload,
    ) -> (Given, Vec<Replacement<'a>>) {
        let mut payload = match body.has("payload") {
            true => self.payload(cx, &body.get("payload"), site, form),
            false => Given::new(body, Form::Object(Vec::new())),
        };
        let mut later = Vec::new();
        for written in body.list("replacements") {
            let (target, value) =
                (written.get("target"), self.given(cx, &written.get("value"), site));
            let Some(moves) = target_moves(cx, &written, form) else {
                payload.form = Form::Broken;
                continue;
            };
            let replaced = match &moves {
                _ if !later.is_empty() => None,
                Some(moves) => Some(replace(&mut payload, &target, moves, &value)),
                None => {
                    payload.constant().map(|all| replace_found(&mut payload, &all, &target, &value))
                }
            };
            match replaced {
                Some(Ok(true)) => {}
                Some(Err(error)) => {
                    cx.report(error);
                    payload.form = Form::Broken;
                }
                _ => later.push(Replacement { target, moves, value }),
            }
        }
        (payload, later)
    }
}

/// The way to the place of a replacement, if it has one way. `None` if it has an error.
fn target_moves(
    cx: &mut Context<'_>,
    written: &Written<'_>,
    form: Payload,
) -> Option<Option<Vec<Move>>> {
    let (target, language) = (written.get("target"), written.get("targetSelectorType"));
    let text = target.text();
    let usual = if text.starts_with('$') { Language::JsonPath } else { Language::Pointer };
    match Language::of(cx, &language, usual)? {
        _ if form == Payload::Raw => {
            cx.report(unsupported(
                target.at(),
                "XPath, or any other way to replace a part of a text,",
            ));
            None
        }
        Language::JsonPath => query::check(cx, &target, text).map(|()| query::singular(text)),
        _ => target.parsed(cx, syntax::pointer_moves(text, 0..text.len())).map(Some),
    }
}

/// Puts a value at each place that a query finds in a payload with no expressions, whose value is `all`.
fn replace_found(
    payload: &mut Given,
    all: &Value,
    target: &Written<'_>,
    value: &Given,
) -> Result<bool, Diagnostic> {
    let mut found = Query::parse(target.text()).map(|it| it.locate(all)).unwrap_or_default();
    if found.is_empty() {
        let message = "this query finds nothing in the payload";
        return Err(Diagnostic::new(&arazzo::UNKNOWN_PARAMETER, target.at(), message));
    }
    // A place inside another comes first, while it is still there.
    found.sort_by_key(|keys| Reverse(keys.len()));
    let step = |key| {
        let to = match key {
            Key::Name(name) => Token::Field(name),
            Key::Index(index) => Token::Element(index as i64),
        };
        Move { to, range: 0..target.text().len() }
    };
    found.into_iter().try_fold(true, |_, keys| {
        replace(payload, target, &Vec::from_iter(keys.into_iter().map(step)), value)
    })
}

/// Puts a value at a place, and makes the objects on the way. False if that is inside an expression.
fn replace(
    given: &mut Given,
    target: &Written<'_>,
    moves: &[Move],
    value: &Given,
) -> Result<bool, Diagnostic> {
    let [Move { to, range }, rest @ ..] = moves else {
        let is_blank = |it: Value| it.is_null() || it == "" || it == json!({}) || it == json!([]);
        *given = Given { replaces: !given.constant().is_some_and(is_blank), ..value.clone() };
        return Ok(true);
    };
    let (at, name) = (target.within(range.clone()), to.text());
    let is_array = rest.first().is_some_and(|it| it.to.index().is_some());
    let empty = Given::new(
        target,
        if is_array { Form::Array(Vec::new()) } else { Form::Object(Vec::new()) },
    );
    let inner = match &mut given.form {
        Form::Broken => return Ok(true),
        Form::Term(Term::Place(_)) => return Ok(false),
        Form::Object(fields) if !matches!(to, Token::Element(_)) => {
            let index = fields.iter().position(|it| it.0 == name).unwrap_or(fields.len());
            fields.extend((index == fields.len()).then(|| (name.clone(), at.clone(), empty)));
            Some(&mut fields[index].2)
        }
        Form::Array(items) => {
            let length = items.len();
            let counted =
                |it: i64| usize::try_from(if it < 0 { it + length as i64 } else { it }).ok();
            let index = if name == "-" { Some(length) } else { to.index().and_then(counted) };
            items.extend((index == Some(length)).then_some(empty));
            index.and_then(|it| items.get_mut(it))
        }
        _ => None,
    };
    let message = || format!("the payload has no place {} here", quoted(&name));
    replace(
        inner.ok_or_else(|| Diagnostic::new(&arazzo::UNKNOWN_PARAMETER, at, message()))?,
        target,
        rest,
        value,
    )
}

/// Reports a media type that is not the one in which the body of an operation is sent.
pub fn check_media_type(cx: &mut Context<'_>, written: &Written<'_>, tool: &Tool) -> bool {
    let (wanted, sent) =
        (essence(written.text()), tool.wire.media_type.as_deref().unwrap_or_default());
    let covers = |it: String| {
        it == wanted || it.strip_suffix('*').is_some_and(|it| it == "*/" || wanted.starts_with(it))
    };
    if sent.split(", ").map(essence).any(covers) {
        return true;
    }
    let message = format!("the body of {} is sent as {}", quoted(&tool.name), quoted(sent));
    let help = format!(
        "if the operation also declares this type, write `tools: {{ {}: {{ body: {{ type: {} }} }} }}` in `{}.overrides.yaml`",
        Value::from(&*tool.name),
        Value::from(wanted),
        tool.catalog
    );
    cx.report(Diagnostic::new(&arazzo::CONTENT_TYPE, written.at(), message).with_help(help));
    false
}

/// Whether each hole of an XML text is in the text of an element or in a quoted attribute.
pub fn is_escapable(holes: &[(String, super::term::Place)]) -> bool {
    // What would end the markup that is open.
    let mut ends = Vec::<&str>::new();
    holes.iter().all(|(before, _)| {
        let mut rest = &**before;
        while let Some(character) = rest.chars().next() {
            let starts: &[(&str, &str)] = match ends[..] {
                [] => &[("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>"), ("<", ">")],
                [">"] => &[("\"", "\""), ("'", "'")],
                _ => &[],
            };
            if ends.pop_if(|end| rest.starts_with(*end)).is_none() {
                ends.extend(starts.iter().find(|it| rest.starts_with(it.0)).map(|it| it.1));
            }
            rest = &rest[character.len_utf8()..];
        }
        ends.len() != 1
    })
}
