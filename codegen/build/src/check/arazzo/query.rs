//! Follows a JSONPath query through a schema, as far as its segments are names, indexes, wildcards
//! and filters.

use std::ops::Range;

use agentbind_core::exact::Value;
use agentbind_core::recipe::jsonpath::{Query, Quoting};
use agentbind_core::recipe::path::Selector;

use super::syntax::{Move, Token, mistake};
use super::term::{Place, Term};
use super::written::unsupported;
use crate::check::Context;
use crate::check::written::Written;
use crate::model::Kinds;

enum Segment {
    Move(Move),
    All,
    /// With the bytes of its test.
    Filter(Range<usize>),
    /// Any other, and all that follows it.
    Rest,
}

/// Reports a string that is no query.
pub fn check(cx: &mut Context<'_>, written: &Written<'_>, text: &str) -> Option<()> {
    let error = |it| mistake(format!("this is no JSONPath query: {it}"), 0..written.text().len());
    written.parsed(cx, Query::parse(text).map(drop).map_err(error))
}

/// Each character from `start` on that is outside quotes, with how many brackets are open after it.
fn outside_quotes(text: &str, start: usize) -> impl Iterator<Item = (usize, char, isize)> {
    let (mut quoting, mut depth) = (Quoting::default(), 0);
    text[start..].char_indices().filter(move |it| quoting.take(it.1)).map(move |(at, character)| {
        depth += isize::from(character == '[') - isize::from(character == ']');
        (start + at, character, depth)
    })
}

/// The segments that follow the `$` or the `@` before `start`, and where they end.
fn segments(text: &str, mut start: usize) -> (Vec<Segment>, usize) {
    let mut segments = Vec::new();
    while text[start..].starts_with(['.', '[']) && !matches!(segments.last(), Some(Segment::Rest)) {
        let rest = &text[start + 1..];
        let (segment, length) = if text[start..].starts_with('[') {
            let end =
                outside_quotes(text, start).find(|it| it.2 == 0).map_or(text.len(), |it| it.0);
            (bracketed(text, start + 1..end), (end + 1).min(text.len()) - start - 1)
        } else {
            let in_name = |it: char| it.is_ascii_alphanumeric() || it == '_' || !it.is_ascii();
            match rest.find(|it| !in_name(it)).unwrap_or(rest.len()) {
                0 if rest.starts_with('*') => (Segment::All, 1),
                length if length == 0 || rest[length..].starts_with('{') => (Segment::Rest, 0),
                length => {
                    let (to, range) =
                        (Token::Field(rest[..length].to_owned()), start + 1..start + 1 + length);
                    (Segment::Move(Move { to, range }), length)
                }
            }
        };
        segments.push(segment);
        start += 1 + length;
    }
    (segments, start)
}

fn bracketed(text: &str, range: Range<usize>) -> Segment {
    let inside = text[range.clone()].trim();
    let unquoted = ['\'', '"'].iter().find_map(|it| inside.strip_prefix(*it)?.strip_suffix(*it));
    let to = match (inside, unquoted.filter(|it| !it.contains(['\'', '"', '\\', '{']))) {
        ("*", _) => return Segment::All,
        (_, Some(name)) => Some(Token::Field(name.to_owned())),
        _ if inside.starts_with('?') => return Segment::Filter(range),
        _ => inside.parse().ok().map(Token::Element),
    };
    to.map_or(Segment::Rest, |to| Segment::Move(Move { to, range }))
}

/// The moves of a query that has nothing else, and so finds one node at most.
pub fn singular(text: &str) -> Option<Vec<Move>> {
    let (segments, end) = segments(text, 1);
    let only = |it| if let Segment::Move(it) = it { Some(it) } else { None };
    segments.into_iter().map(only).collect::<Option<_>>().filter(|_| end == text.len())
}

/// What a selector finds in its context. Unless it is singular, that is the array of its nodes.
pub fn select(cx: &mut Context<'_>, written: &Written<'_>, context: Term) -> Option<Term> {
    let text = written.text();
    check(cx, written, text)?;
    if let Some(moves) = singular(text) {
        return context.descend(cx, written, &moves);
    }
    let mut place = match context {
        Term::Place(place) if !place.is_many => place,
        _ => {
            cx.report(unsupported(
                written.at(),
                "such a query of a constant, a text or another query",
            ));
            return None;
        }
    };
    let reached = follow(cx, written, 1, (&place, &place))?;
    let (segments, end) = segments(text, 1);
    let wildcards = segments.iter().filter(|it| !matches!(it, Segment::Move(_)));
    // A path gives `null` for an element that lacks a field, where a query gives no node.
    let is_a_path =
        end == text.len() && matches!(wildcards.collect::<Vec<_>>()[..], [Segment::All]);
    match reached.filter(|it| is_a_path && it.picks.is_empty() && it.found().are_elements_promised)
    {
        Some(typed) => place = typed,
        None => place.picks.push(text.to_owned()),
    }
    Some(Term::Place(Place { is_many: true, ..place }))
}

/// Checks the names in the query that starts before `start`, at `place`. It gives one node that the
/// query finds, if the schemas say what that is.
pub fn follow(
    cx: &mut Context<'_>,
    written: &Written<'_>,
    start: usize,
    (root, place): (&Place, &Place),
) -> Option<Option<Place>> {
    let (text, mut place) = (written.text(), place.clone());
    for segment in segments(text, start).0 {
        match segment {
            Segment::Move(Move { to, range }) => {
                place = place.descend(cx, &to, written.within(range))?
            }
            Segment::All | Segment::Filter(_)
                if place.found().kinds() == Kinds::ARRAY && !place.is_many =>
            {
                place.selectors.push(Selector::ALL);
                let Segment::Filter(test) = segment else { continue };
                for (at, sign) in operands(text, test) {
                    follow(cx, written, at + 1, (root, if sign == '@' { &place } else { root }))?;
                }
            }
            _ => return Some(None),
        }
    }
    Some(Some(place))
}

/// Where each query of a filter starts, and whether with `@` or `$`, but not those of filters inside it.
fn operands(text: &str, test: Range<usize>) -> Vec<(usize, char)> {
    let all = outside_quotes(&text[..test.end], test.start);
    let starts = all.filter(|&(at, sign, depth)| {
        depth == 0 && "@$".contains(sign) && !text[..at].ends_with('{')
    });
    starts.map(|(at, sign, _)| (at, sign)).collect()
}

/// If a query is one filter that is plainly meant for the object at `place`, that test with `$` for
/// each `@`. As it is written, it would test the values of the object's fields.
pub fn test_of_root(text: &str, place: &Place) -> Option<String> {
    let (outline, (all, end)) = (place.found().outline, segments(text, 1));
    let [Segment::Filter(test)] = &all[..] else { return None };
    let own: Vec<_> = operands(text, test.clone()).into_iter().filter(|it| it.1 == '@').collect();
    let is_of_root = |&(at, _): &(usize, char)| match segments(text, at + 1).0.first() {
        Some(Segment::Move(Move { to: Token::Field(name), .. })) => {
            let inside = |field: &&str| outline.field(field).is_some_and(|it| it.lists(name));
            outline.lists(name) && !outline.fields().iter().any(inside)
        }
        _ => false,
    };
    let is_meant =
        end == text.len() && outline.kinds() == Kinds::OBJECT && own.iter().any(is_of_root);
    let respell = |(at, it)| if own.contains(&(at, '@')) { '$' } else { it };
    is_meant.then(|| text.char_indices().map(respell).collect())
}

/// Each field that a filter of all the context reads, if no value in the object at `place` has it.
pub fn check_root_filter(cx: &mut Context<'_>, written: &Written<'_>, place: &Place) -> Option<()> {
    let (text, outline) = (written.text(), place.found().outline);
    let all = segments(text, 1).0;
    let is_closed = outline.kinds() == Kinds::OBJECT && !outline.is_open();
    let (Some(Segment::Filter(test)), true) = (all.first(), is_closed) else { return Some(()) };
    for (at, sign) in operands(text, test.clone()) {
        let Some(Segment::Move(Move { to, .. })) = segments(text, at + 1).0.into_iter().next()
        else {
            continue;
        };
        let has_it = |name: &&str| {
            outline
                .field(name)
                .is_some_and(|it| it.field(&to.text()).is_some() || to.index().is_some())
        };
        if sign == '$' || !outline.fields().iter().any(has_it) {
            follow(cx, written, at + 1, (place, place))?;
        }
    }
    Some(())
}

/// The text of a query with a value in each hole, by which its syntax can be checked.
pub fn with_stand_ins(term: &Term) -> String {
    match term {
        Term::Text(holes, end) => {
            let filled = holes.iter().map(|(before, _)| {
                format!("{before}{}", if before.ends_with('.') { "a" } else { "1" })
            });
            filled.collect::<String>() + end
        }
        Term::Fixed(Value::String(text)) => text.clone(),
        _ => String::new(),
    }
}
