//! Criteria: simple conditions, patterns and JSONPath queries.

use agentbind_core::exact::{Value, equal};
use agentbind_core::pattern::Pattern;
use agentbind_core::plan::{Assertion, Criterion};
use agentbind_core::recipe::SyntaxError;
use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::jsonpath::Query;
use agentbind_core::recipe::path::Facet;
use agentbind_core::recipe::template::Template;

use super::query;
use super::scope::{Scope, Site};
use super::statuses::Verdicts;
use super::syntax::{self, Side, Test, mistake};
use super::term::{Place, Term};
use super::value::Language;
use super::written::unsupported;
use crate::check::Context;
use crate::check::written::Written;
use crate::diagnostic::codes::arazzo;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::Kinds;

/// What some criteria say of the status. Nothing is reported.
pub fn verdicts(criteria: &[Written<'_>]) -> Verdicts {
    let of = |criterion: &Written<'_>| {
        let text = criterion.get("condition").text();
        let reads_status = criterion.value["context"] == "$statusCode";
        let known = match &criterion.value["type"] {
            name if name == "regex" && reads_status && !text.contains("{$") => {
                Pattern::new(text).ok().map(|it| Verdicts::of_pattern(&it))
            }
            name if name.is_null() || name == "simple" => {
                syntax::condition(text).ok().map(|(test, _)| Verdicts::of_test(text, &test))
            }
            _ => None,
        };
        known.unwrap_or_else(|| Verdicts::unknown(reads_status))
    };
    criteria.iter().fold(Verdicts::all(Some(true)), |all, it| all.and(&of(it)))
}

impl<'a> Scope<'a> {
    /// Those that have no error.
    pub fn criteria(
        &mut self,
        cx: &mut Context<'_>,
        written: &[Written<'a>],
        site: &Site,
    ) -> Vec<Criterion> {
        let (all, is_sound) = cx.passes(|cx| {
            Vec::from_iter(written.iter().filter_map(|it| self.criterion(cx, it, site)))
        });
        self.is_complete &= all.len() == written.len();
        let first =
            (1..=written.len()).find(|&count| verdicts(&written[count - 1..count]).never_hold());
        if let Some(last) = written.last().filter(|_| is_sound && verdicts(written).never_hold()) {
            let (at, label) = match first {
                Some(count) => (&written[count - 1], "no status meets it"),
                None => (last, "all criteria must hold, and no status meets them all"),
            };
            let error = Diagnostic::new(
                &arazzo::IMPOSSIBLE_CRITERION,
                at.get("condition").at(),
                "this criterion never holds",
            );
            cx.report(
                error
                    .with_label(label)
                    .with_help("for one of several statuses, write one condition with `||`"),
            );
        }
        all
    }

    fn criterion(
        &mut self,
        cx: &mut Context<'_>,
        written: &Written<'a>,
        site: &Site,
    ) -> Option<Criterion> {
        let condition = written.get("condition");
        let language = Language::of(cx, &written.get("type"), Language::Simple)?;
        // A range of what the plan has means nothing in the document.
        let whole = |it: SyntaxError| mistake(it.message, 0..condition.text().len());
        if language == Language::Simple {
            let (test, loose) = condition.parsed(cx, syntax::condition(condition.text()))?;
            let text = self.test(cx, &condition, &test, site)?;
            loose.into_iter().for_each(|it| condition.loose(cx, it.range, it.rule, &it.right));
            let assertion = Assertion::Simple(
                condition.parsed(cx, Condition::parse_extended(&text).map_err(whole))?,
            );
            return Some(Criterion { written: condition.text().to_owned(), assertion });
        }
        let (context, text) = (self.context(cx, written, site)?, self.text(cx, &condition, site)?);
        let is_pattern = language == Language::Regex;
        let context = match context {
            Term::Place(place) if is_pattern => Term::Place(place.as_text()),
            Term::Place(place) if place.found().outline.is_file() => {
                cx.report(unsupported(written.get("context").at(), "a query into a file"));
                return None;
            }
            other => other,
        };
        self.count_paths(&context);
        let text = if is_pattern {
            pattern(cx, &condition, text)
        } else {
            json_path(cx, &condition, text, &context)
        }?;
        let context = condition
            .parsed(cx, Expression::parse_extended(&context.expression()).map_err(whole))?;
        let text = condition
            .parsed(cx, Template::parse_extended(&text.template("json")).map_err(whole))?;
        Some(Criterion {
            written: format!("{} in {}", condition.text(), written.get("context").text()),
            assertion: if is_pattern {
                Assertion::Pattern(context, text)
            } else {
                Assertion::Query(context, text)
            },
        })
    }

    pub fn count_paths(&mut self, term: &Term) {
        for place in term.places() {
            let found = place.found();
            self.paths.add(
                !found.outline.is_unknown() && (found.is_listed || place.facet != Facet::Value),
            );
        }
    }

    /// A part of a simple condition, as a plan writes it.
    fn test(
        &mut self,
        cx: &mut Context<'_>,
        written: &Written<'a>,
        test: &Test,
        site: &Site,
    ) -> Option<String> {
        let constant = |holds: bool| if holds { "1 == 1" } else { "1 == 0" }.to_owned();
        let never = |range, label: String| {
            let message = "this condition has the same answer for every reply";
            Diagnostic::new(&arazzo::IMPOSSIBLE_CRITERION, written.within(range), message)
                .with_label(label)
        };
        match test {
            Test::Not(test) => Some(format!("!({})", self.test(cx, written, test, site)?)),
            Test::List(sign, tests) => {
                let all: Vec<_> = tests.iter().map(|it| self.test(cx, written, it, site)).collect();
                Some(format!(
                    "({})",
                    all.into_iter().collect::<Option<Vec<_>>>()?.join(&format!(" {sign} "))
                ))
            }
            Test::Alone(side) => match self.side(cx, written, side, site)? {
                Term::Place(place) if place.found().kinds().meets(Kinds::BOOLEAN) => {
                    Some(place.operand())
                }
                Term::Fixed(Value::Bool(holds)) => Some(constant(holds)),
                _ => {
                    let error = Diagnostic::new(
                        &arazzo::SYNTAX,
                        written.within(side.range.clone()),
                        "this is no boolean, so it is no condition by itself",
                    );
                    cx.report(error.with_help("compare it, as with `!= null`"));
                    None
                }
            },
            Test::Compare(left, sign, right) => {
                let sides = [left, right].map(|side| self.side(cx, written, side, site));
                let [Some(a), Some(b)] = sides else { return None };
                let label = match (&a, &b) {
                    (Term::Place(place), Term::Fixed(value))
                    | (Term::Fixed(value), Term::Place(place)) => {
                        (!can_compare(place, sign, value))
                            .then(|| format!("{} is {}", place.name(), place.found().outline))
                    }
                    (Term::Place(a), Term::Place(b)) => {
                        let [left, right] = [a, b].map(|it| loosely(it.found().kinds()));
                        let words = || {
                            format!(
                                "one is {}, and the other {}",
                                a.found().outline,
                                b.found().outline
                            )
                        };
                        (!left.meets(right)).then(words)
                    }
                    // Only a number or a string can start a comparison of two constants.
                    (Term::Fixed(a), Term::Fixed(b)) if !a.is_string() && !a.is_number() => {
                        return Some(constant(
                            *sign == "==" && equal(a, b) || *sign == "!=" && !equal(a, b),
                        ));
                    }
                    _ => None,
                };
                if let Some(label) = label {
                    let literal = [left, right].into_iter().find(|it| it.literal.is_some());
                    cx.report(never(
                        literal.map_or(left.range.start..right.range.end, |it| it.range.clone()),
                        label,
                    ));
                    return None;
                }
                let [a, b] = [a, b].map(|it| {
                    if let Term::Fixed(value) = it { value.to_string() } else { it.expression() }
                });
                Some(format!("{a} {sign} {b}"))
            }
        }
    }

    fn side(
        &mut self,
        cx: &mut Context<'_>,
        written: &Written<'a>,
        side: &Side,
        site: &Site,
    ) -> Option<Term> {
        let term = match &side.literal {
            Some(value) => Term::Fixed(value.clone()),
            None => self.expression(cx, (written, side.range.clone()), site, true)?,
        };
        self.count_paths(&term);
        match term {
            Term::Text(..) => {
                cx.report(unsupported(
                    written.within(side.range.clone()),
                    "comparing a text that embeds expressions",
                ));
                None
            }
            Term::Place(place) => Some(Term::Place(place.single())),
            fixed => Some(fixed),
        }
    }
}

/// A string that spells a number is compared as one.
fn loosely(kinds: Kinds) -> Kinds {
    let both = Kinds::STRING | Kinds::NUMBER;
    if kinds.meets(both) { kinds | both } else { kinds }
}

/// Whether the comparison of a place with a constant depends on what is there.
fn can_compare(place: &Place, sign: &str, value: &Value) -> bool {
    let outline = place.found().outline;
    let number = |it: &Value| it.as_f64().or_else(|| it.as_str()?.trim().parse().ok());
    let kinds = match number(value) {
        Some(_) => Kinds::STRING | Kinds::NUMBER,
        None => Kinds::of(value),
    };
    let lower = |it: &Value| it.as_str().map(str::to_lowercase);
    let is_alike = |it: &&Value| {
        equal(it, value)
            || it.is_string() && lower(it) == lower(value)
            || number(it).is_some() && number(it) == number(value)
    };
    let is_order = !["==", "!="].contains(&sign);
    match value {
        Value::Null => !is_order,
        Value::Bool(_) if is_order => false,
        _ => outline.alternatives().any(|(case, _)| {
            case.kinds().meets(kinds)
                && (is_order || case.values().is_none_or(|all| all.iter().any(is_alike)))
        }),
    }
}

fn pattern(cx: &mut Context<'_>, written: &Written<'_>, term: Term) -> Option<Term> {
    let (text, whole) = (query::with_stand_ins(&term), 0..written.text().len());
    let Err(reason) = Pattern::new(&text) else { return Some(term) };
    let grouped = written.text().strip_prefix("(?i)").map(|rest| format!("(?i:{rest})"));
    let Some(right) = grouped.filter(|it| text == written.text() && Pattern::new(it).is_ok())
    else {
        return written
            .parsed(cx, Err(mistake(format!("this pattern cannot be used: {reason}"), whole)));
    };
    written.loose(cx, whole, "in ECMA-262, a flag is for a group", &right);
    Some(Term::Fixed(right.into()))
}

fn json_path(
    cx: &mut Context<'_>,
    written: &Written<'_>,
    term: Term,
    context: &Term,
) -> Option<Term> {
    let (text, filled) = (written.text(), query::with_stand_ins(&term));
    let place = if let Term::Place(place) = context { Some(place) } else { None };
    let respelled = |start: &str, end: &str, respell: &dyn Fn(&str) -> String| match term.clone() {
        Term::Text(mut holes, last) => {
            holes.iter_mut().for_each(|it| it.0 = respell(&it.0));
            Term::joined([Term::Fixed(start.into()), Term::Text(holes, respell(&last) + end)])
        }
        _ => Term::Fixed(format!("{start}{}{end}", respell(&filled)).into()),
    };
    // `$.name == 'x'` is a test, which RFC 9535 has only in a filter.
    if Query::parse(&filled).is_err()
        && Query::parse(&format!("$[?{filled}]")).is_ok()
        && text.starts_with('$')
    {
        place.map_or(Some(None), |it| query::follow(cx, written, 1, (it, it)))?;
        written.loose(
            cx,
            0..text.len(),
            "a JSONPath query has its tests in a filter",
            &format!("$[?{text}]"),
        );
        return Some(respelled("$[?", "]", &str::to_owned));
    }
    query::check(cx, written, &filled)?;
    let Some(place) = place.filter(|_| text.starts_with('$')) else { return Some(term) };
    query::follow(cx, written, 1, (place, place))?;
    query::check_root_filter(cx, written, place)?;
    let Some(right) = query::test_of_root(text, place) else { return Some(term) };
    let rule = "in a filter of an object, `@` is each of its values";
    // `count` counts nodes, and one who writes it here may mean the elements of an array.
    if text.contains("count(") || text != filled {
        let help = format!(
            "`$` is the object itself, as in {}",
            quoted(&right.replace("count(", "length("))
        );
        let error = Diagnostic::new(&arazzo::UNKNOWN_FIELD, written.at(), rule);
        cx.report(error.with_label("and none of those has this field").with_help(help));
        return None;
    }
    written.loose(cx, 0..text.len(), rule, &right);
    Some(Term::Fixed(right.into()))
}
