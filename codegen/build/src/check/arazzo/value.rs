//! Reads values: constants, expressions, texts, selectors, and objects and arrays of those.

use std::ops::Range;

use agentbind_core::exact::Value;

use super::scope::{Scope, Site};
use super::term::{Form, Given, Term};
use super::written::unsupported;
use super::{query, syntax};
use crate::check::Context;
use crate::check::written::Written;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::{arazzo, limit};

/// The most holes, and kilobytes, that a text may have once outputs are put in.
const LARGEST_TEXT: usize = 1000;

/// The language of a criterion, a selector or the target of a replacement.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Simple,
    Regex,
    JsonPath,
    Pointer,
}

impl Language {
    /// The one that a `type` names, or with none the `usual`. One that is not supported is reported.
    pub fn of(cx: &mut Context<'_>, written: &Written<'_>, usual: Self) -> Option<Self> {
        let (name, version) = match written.value.is_object() {
            true => (written.get("type"), written.get("version")),
            false => (written.clone(), written.clone()),
        };
        let error = match name.text() {
            "jsonpath" if version.text().contains("goessner") => {
                let help = "write the query as RFC 9535 has it, with `type: jsonpath`";
                unsupported(version.at(), "Goessner's JSONPath").with_help(help)
            }
            "xpath" => unsupported(name.at(), "XPath"),
            "simple" => return Some(Self::Simple),
            "regex" => return Some(Self::Regex),
            "jsonpath" => return Some(Self::JsonPath),
            "jsonpointer" => return Some(Self::Pointer),
            _ => return written.value.is_null().then_some(usual),
        };
        cx.report(error);
        None
    }
}

/// An object with just these keys and such a context is a selector, and no part of a payload.
fn is_selector(written: &Written<'_>) -> bool {
    written.has("selector")
        && written.has("type")
        && syntax::is_expression(written.get("context").text())
}

impl<'a> Scope<'a> {
    pub fn given(&mut self, cx: &mut Context<'_>, written: &Written<'a>, site: &Site) -> Given {
        let of = |term: Option<Term>| term.map_or(Form::Broken, Form::Term);
        let form =
            match written.value {
                Value::String(_) => of(self.string(cx, written, site)),
                Value::Object(_) if is_selector(written) => of(self.selector(cx, written, site)),
                Value::Object(_) => {
                    let field = |(name, it): (String, Written<'a>)| {
                        (name, it.at_key(), self.given(cx, &it, site))
                    };
                    Form::Object(written.parts().map(field).collect())
                }
                Value::Array(_) => {
                    Form::Array(written.parts().map(|(_, it)| self.given(cx, &it, site)).collect())
                }
                scalar => match written.document.rounded_number(&written.pointer) {
                    Some(at) => {
                        let error = Diagnostic::new(
                            &arazzo::REFUSED_VALUE,
                            at,
                            "this number would be sent rounded",
                        );
                        cx.report(error.with_help(
                            "write it as a string, or as an integer that fits in 64 bits",
                        ));
                        Form::Broken
                    }
                    None => Form::Term(Term::Fixed(scalar.clone())),
                },
            };
        Given::new(written, form)
    }

    /// What an output of a step or of the workflow stands for.
    pub fn output_term(
        &mut self,
        cx: &mut Context<'_>,
        written: &Written<'a>,
        site: &Site,
    ) -> Option<Term> {
        // A query or a pointer alone is no constant that anyone wants.
        if ["$.", "$[", "#/"].iter().any(|it| written.text().starts_with(it)) {
            let error =
                Diagnostic::new(&arazzo::SYNTAX, written.at(), "this does not say what it reads");
            cx.report(
                error.with_help("write an expression, such as `$response.body#/id`, or a selector"),
            );
            return None;
        }
        let (given, is_sound) = cx.passes(|cx| self.given(cx, written, site));
        let term = given.term();
        if term.is_none() && is_sound && !matches!(given.form, Form::Broken) {
            cx.report(unsupported(
                written.at(),
                "an output that is an object or an array of expressions",
            ));
        }
        term
    }

    pub fn string(
        &mut self,
        cx: &mut Context<'_>,
        written: &Written<'a>,
        site: &Site,
    ) -> Option<Term> {
        let text = written.text();
        if syntax::is_expression(text) {
            return self.expression(cx, (written, 0..text.trim_end().len()), site, false);
        }
        let bare = text.trim_matches(['{', '}', ' ']);
        let is_input = |name: &str| self.input.iter().flat_map(|it| &it.names).any(|it| it == name);
        if bare.strip_prefix("inputs.").is_some_and(is_input)
            || bare.starts_with("steps.") && bare.contains(".outputs.")
            || bare.starts_with("response.body#")
        {
            let error = Diagnostic::new(
                &arazzo::SYNTAX,
                written.at(),
                "this may be meant as text or as an expression",
            );
            cx.report(error.with_help(format!("the expression is `${bare}`")));
            return None;
        }
        // Nobody sends `Bearer $inputs.token` as it stands.
        let is_last_word = |it: &Range<usize>| {
            let (before, word) = text.split_at(it.start);
            it.end == text.len()
                && before.ends_with(' ')
                && !text.contains(['{', '}'])
                && syntax::is_expression(word)
        };
        if let Some(range) = syntax::unbraced(text).filter(is_last_word) {
            let term = self.expression(cx, (written, range.clone()), site, false)?;
            let right = format!("{{{}}}", &text[range.clone()]);
            written.loose(
                cx,
                range.clone(),
                "an expression in a text has braces around it",
                &right,
            );
            return Some(Term::joined([Term::Fixed(text[..range.start].into()), term]));
        }
        self.text(cx, written, site)
    }

    /// A string with its embedded expressions put in.
    pub fn text(
        &mut self,
        cx: &mut Context<'_>,
        written: &Written<'a>,
        site: &Site,
    ) -> Option<Term> {
        let (text, mut parts, mut start) = (written.text(), Vec::new(), 0);
        for (range, term) in self.holes(cx, written, site)? {
            parts.extend([Term::Fixed(text[start..range.start].into()), term]);
            start = range.end;
        }
        let term = Term::joined(parts.into_iter().chain([Term::Fixed(text[start..].into())]));
        if term.places().len() > LARGEST_TEXT
            || term.expression().len() > text.len() * 2 + LARGEST_TEXT * 1000
        {
            let message = format!(
                "with its outputs put in, this text has more than {LARGEST_TEXT} expressions or kilobytes"
            );
            cx.report(Diagnostic::new(&limit::RECIPE_SIZE, written.at(), message));
            return None;
        }
        Some(term)
    }

    /// Each expression that a string embeds, with its bytes and those of its braces.
    pub fn holes(
        &mut self,
        cx: &mut Context<'_>,
        written: &Written<'a>,
        site: &Site,
    ) -> Option<Vec<(Range<usize>, Term)>> {
        let holes = written.parsed(cx, syntax::holes(written.text()))?;
        if let Some(range) = syntax::unbraced(written.text()) {
            let message = "this may be meant as text or as an expression";
            let error = Diagnostic::new(&arazzo::SYNTAX, written.within(range), message);
            cx.report(error.with_help("an expression in a text is written as `{$inputs.name}`"));
            return None;
        }
        if holes.len() > LARGEST_TEXT {
            let message = format!("this text has more than {LARGEST_TEXT} expressions");
            cx.report(Diagnostic::new(&limit::RECIPE_SIZE, written.at(), message));
            return None;
        }
        let hole = |range: Range<usize>| {
            Some((
                range.start - 1..range.end + 1,
                self.expression(cx, (written, range), site, false)?,
            ))
        };
        holes.into_iter().map(hole).collect::<Vec<_>>().into_iter().collect()
    }

    /// The `context` of a selector or a criterion.
    pub fn context(
        &mut self,
        cx: &mut Context<'_>,
        owner: &Written<'a>,
        site: &Site,
    ) -> Option<Term> {
        let context = owner.get("context");
        self.expression(cx, (&context, 0..context.text().len()), site, false)
    }

    fn selector(
        &mut self,
        cx: &mut Context<'_>,
        written: &Written<'a>,
        site: &Site,
    ) -> Option<Term> {
        let (language, selector) = (written.get("type"), written.get("selector"));
        let known = ["jsonpath", "jsonpointer", "xpath"];
        if !known.iter().any(|it| language.value == it || language.value["type"] == *it) {
            let message = "the type of a selector is `jsonpath`, `jsonpointer` or `xpath`";
            cx.report(Diagnostic::new(&arazzo::SYNTAX, language.at(), message));
            return None;
        }
        let language = Language::of(cx, &language, Language::Pointer)?;
        let (context, text) = (self.context(cx, written, site)?, selector.text());
        if text.contains("{$") {
            cx.report(unsupported(selector.at(), "an expression inside a selector"));
            return None;
        }
        if language == Language::JsonPath {
            return query::select(cx, &selector, context);
        }
        let moves = selector.parsed(cx, syntax::pointer_moves(text, 0..text.len()))?;
        context.descend(cx, &selector, &moves)
    }
}
