//! Reads runtime expressions. An output of a step is replaced by what it stands for.

use std::ops::Range;

use agentbind_core::exact::Value;
use agentbind_core::pointer;
use agentbind_core::recipe::path::Facet;
use agentbind_core::recipe::wire::is_header_name;
use agentbind_schema::Schema;

use super::scope::{Callee, Moment, Output, Read, Scope, Site};
use super::syntax::{self, Move, ROOTS};
use super::term::{Form, Place, Term};
use super::written::{report_unknown, unsupported};
use crate::check::Context;
use crate::check::written::Written;
use crate::diagnostic::codes::arazzo;
use crate::diagnostic::{Code, Diagnostic, quoted};
use crate::load::Location;
use crate::load::arazzo::items;
use crate::model::{RequestPart, facet};

/// How many outputs may stand for one another.
const DEEPEST_OUTPUT: usize = 16;

/// An expression in a string, and how much of it has been read.
struct Cursor<'c, 'a> {
    written: &'c Written<'a>,
    whole: Range<usize>,
    at: usize,
}

impl<'a> Cursor<'_, 'a> {
    fn rest(&self) -> &'a str {
        &self.written.text()[self.at..self.whole.end]
    }

    fn is_next(&self, word: &str) -> bool {
        let rest = self.rest().strip_prefix('.').and_then(|it| it.strip_prefix(word));
        rest.is_some_and(|it| it.is_empty() || it.starts_with(['.', '#', '[']))
    }

    /// Takes a dot and this word, if they are next.
    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.is_next(word);
        self.at += if is_next { 1 + word.len() } else { 0 };
        is_next
    }

    /// Takes the longest of these names that is next, and gives its position.
    fn eat_one<S: AsRef<str>>(&mut self, names: &[S]) -> Option<usize> {
        let next = names.iter().map(S::as_ref).enumerate().filter(|(_, name)| self.is_next(name));
        let (position, name) = next.min_by_key(|(_, name)| usize::MAX - name.len())?;
        self.eat(name).then_some(position)
    }

    /// The same, and reports a name that is none of them as `{subject} NAME`.
    fn name<S: AsRef<str>>(
        &mut self,
        cx: &mut Context<'_>,
        names: &[S],
        (code, subject): (&'static Code, &str),
    ) -> Option<usize> {
        if let Some(position) = self.eat_one(names) {
            return Some(position);
        }
        let rest = self.rest().strip_prefix('.').unwrap_or_default();
        let name = rest.split(['.', '#', '[']).next().unwrap_or_default();
        if name.is_empty() {
            return self.refuse(cx, "this expression lacks a name");
        }
        let at = self.written.within(self.at + 1..self.at + 1 + name.len());
        report_unknown(
            cx,
            Diagnostic::new(code, at, format!("{subject} {}", quoted(name))),
            name,
            names,
        );
        None
    }

    /// Takes all that follows a dot.
    fn last_name(&mut self) -> &'a str {
        let name = self.rest().strip_prefix('.').unwrap_or_default();
        self.at = self.whole.end;
        name
    }

    fn location(&self) -> Location {
        self.written.within(self.whole.clone())
    }

    fn refuse<T>(&self, cx: &mut Context<'_>, message: &str) -> Option<T> {
        cx.report(Diagnostic::new(&arazzo::SYNTAX, self.location(), message));
        None
    }
}

impl<'a> Scope<'a> {
    /// The expression at `range` of a string. Only in a simple condition may it have dots for a pointer.
    pub fn expression(
        &mut self,
        cx: &mut Context<'_>,
        (written, range): (&Written<'a>, Range<usize>),
        site: &Site,
        is_in_condition: bool,
    ) -> Option<Term> {
        let word = syntax::root(&written.text()[range.clone()]).map_or("", |(word, _)| word);
        let at = (range.start + 1 + word.len()).min(range.end);
        let mut cursor = Cursor { written, whole: range.clone(), at };
        let term = match word {
            "inputs" => self.input(cx, &mut cursor),
            "steps" => self.of_step(cx, &mut cursor, site),
            "workflows" => self.of_workflow(cx, &mut cursor, site),
            "url" | "method" | "statusCode" | "request" | "response" | "outputs" => {
                self.of_own_step(cx, &mut cursor, word, site)
            }
            "self" | "sourceDescriptions" | "components" => self.of_document(cx, &mut cursor, word),
            // The step has its own error.
            "message"
                if site
                    .own
                    .as_ref()
                    .is_some_and(|it| matches!(self.steps[it.0].callee, Callee::Missing)) =>
            {
                None
            }
            "message" => {
                cx.report(unsupported(cursor.location(), "`$message`, which is of AsyncAPI,"));
                None
            }
            _ => {
                let message =
                    format!("{} is no runtime expression", quoted(&written.text()[range.clone()]));
                let error = Diagnostic::new(&arazzo::SYNTAX, cursor.location(), message);
                cx.report(error.with_suggestion(word, ROOTS));
                None
            }
        }?;
        let moves = written.parsed(cx, syntax::moves(written.text(), cursor.at..range.end))?;
        let term = term.descend(cx, written, &moves)?;
        if cursor.rest().starts_with(['.', '[']) && !is_in_condition {
            let tokens = moves.iter().map(|it| pointer::join("", &it.to.text()));
            let right = format!("#{}", tokens.collect::<String>());
            let rule = "outside a simple condition, a JSON Pointer leads into a value";
            written.loose(cx, cursor.at..range.end, rule, &right);
        }
        Some(term)
    }

    fn input(&mut self, cx: &mut Context<'_>, cursor: &mut Cursor) -> Option<Term> {
        let input = self.input.as_ref()?;
        let all = Place::of_input(input);
        if !cursor.rest().starts_with('.') {
            return Some(Term::Place(all));
        }
        let index = cursor.name(
            cx,
            &input.names,
            (&arazzo::UNKNOWN_INPUT, "this workflow has no input"),
        )?;
        Some(Term::Place(all.with_key(&input.names[index])))
    }

    /// A part of a step's reply, whose body has this schema.
    fn reply(&self, step: usize, facet: Facet, body: &Schema) -> Place {
        let root = if facet == Facet::Value { body.clone() } else { facet::of_call(None, facet) };
        let name = quoted(self.steps[step].callee.name());
        let owner = match (&self.steps[step].callee, facet) {
            (Callee::Workflow(_), Facet::Value) => format!("the outputs of {name}"),
            (_, Facet::Status) => format!("the status of {name}"),
            (_, Facet::Headers) => format!("the headers of {name}"),
            _ => format!("the response of {name}"),
        };
        Place::new(Some((step, self.steps[step].id.clone())), facet, root, owner)
    }

    fn note(&mut self, cursor: &Cursor, site: &Site, source: usize, term: Term) -> Term {
        let is_detached = term.places().iter().all(|it| it.source() != Some(source));
        let Site { moment, need, .. } = *site;
        if moment != Moment::After(source) {
            let others = term
                .places()
                .iter()
                .filter_map(|it| it.source())
                .filter(|it| *it != source)
                .collect();
            self.reads.push(Read {
                moment,
                source,
                need,
                is_detached,
                others,
                at: cursor.location(),
            });
        }
        term
    }

    fn of_step(&mut self, cx: &mut Context<'_>, cursor: &mut Cursor, site: &Site) -> Option<Term> {
        let unknown = (&arazzo::UNKNOWN_STEP, "this workflow has no step");
        let step = cursor.name(cx, &self.step_ids(), unknown)?;
        let (end_of_id, is_regular) = (cursor.at, cursor.eat("outputs"));
        let term = self.output(cx, cursor, step)?;
        if !is_regular {
            let right = format!(".outputs{}", &cursor.written.text()[end_of_id..cursor.at]);
            cursor.written.loose(
                cx,
                end_of_id..cursor.at,
                "`.outputs` follows the id of a step",
                &right,
            );
        }
        Some(self.note(cursor, site, step, term))
    }

    /// The output of a step whose name is next. One that runs a workflow also has the outputs of that.
    fn output(&mut self, cx: &mut Context<'_>, cursor: &mut Cursor, step: usize) -> Option<Term> {
        let own: Vec<_> = self.steps[step].written.get("outputs").parts().collect();
        let mut names: Vec<_> = own.iter().map(|(name, _)| name.clone()).collect();
        match &self.steps[step].callee {
            Callee::Workflow(inner) => {
                names.extend(inner.recipe.outputs.iter().map(|it| it.name.clone()))
            }
            Callee::Missing if !names.iter().any(|it| cursor.is_next(it)) => return None,
            _ => {}
        }
        let subject = format!("{} has no output", quoted(self.name(step)));
        let index = cursor.name(cx, &names, (&arazzo::UNKNOWN_OUTPUT, &subject))?;
        match own.get(index) {
            Some((_, written)) => self.step_output(cx, step, written),
            None => Some(Term::Place(
                self.reply(step, Facet::Value, &self.steps[step].body).with_key(&names[index]),
            )),
        }
    }

    /// What an entry of a step's `outputs` stands for. It is read, and reported, only once.
    pub fn step_output(
        &mut self,
        cx: &mut Context<'_>,
        step: usize,
        written: &Written<'a>,
    ) -> Option<Term> {
        match self.outputs.get(&written.pointer) {
            Some(Output::Read(term)) => return term.clone(),
            None if self.depth < DEEPEST_OUTPUT => {}
            _ => {
                let message = format!(
                    "this output stands for itself, or for more than {DEEPEST_OUTPUT} others in a row"
                );
                cx.report(Diagnostic::new(&arazzo::CYCLE, written.at(), message));
                return None;
            }
        }
        self.outputs.insert(written.pointer.clone(), Output::Pending);
        self.depth += 1;
        let term = self.output_term(cx, written, &self.after(step));
        self.depth -= 1;
        self.outputs.insert(written.pointer.clone(), Output::Read(term.clone()));
        term
    }

    fn of_workflow(
        &mut self,
        cx: &mut Context<'_>,
        cursor: &mut Cursor,
        site: &Site,
    ) -> Option<Term> {
        let written = items(&self.workflow.document.value()["workflows"]);
        let mut ids: Vec<_> = written.filter_map(|it| it["workflowId"].as_str()).collect();
        let inner = self.steps.iter().filter(|it| matches!(it.callee, Callee::Workflow(_)));
        ids.extend(inner.map(|it| it.callee.name()));
        let id = ids[cursor.name(cx, &ids, (&arazzo::UNKNOWN_OUTPUT, "there is no workflow"))?]
            .to_owned();
        let is_input = cursor.eat("inputs");
        if !is_input && !cursor.eat("outputs") {
            return cursor.refuse(cx, "`.inputs` or `.outputs` follows the id of a workflow");
        }
        if is_input && self.workflow.value["workflowId"] == id {
            return self.input(cx, cursor);
        }
        let step = self.step_that_runs(cx, &id, cursor.location())?;
        let Callee::Workflow(inner) = self.steps[step].callee.clone() else { return None };
        let term = if is_input {
            let names = inner.plan.input_names();
            let subject = format!("{} has no input", quoted(&id));
            let name = &names[cursor.name(cx, names, (&arazzo::UNKNOWN_INPUT, &subject))?];
            self.sent(cx, cursor, step, (None, name))?
        } else {
            self.inner_output(cx, cursor, step)?
        };
        Some(self.note(cursor, site, step, term))
    }

    /// The only step that runs the workflow with this id. If there is none, that is reported.
    pub fn step_that_runs(&self, cx: &mut Context<'_>, id: &str, at: Location) -> Option<usize> {
        let runs = |index: &usize| matches!(&self.steps[*index].callee, Callee::Workflow(inner) if inner.recipe.id() == id);
        let (fault, help) = match (0..self.steps.len()).filter(runs).collect::<Vec<_>>()[..] {
            [only] => return Some(only),
            [] if self.callees.values().any(Option::is_none) => return None,
            [] => ("does not run", "list it under `dependsOn`, or add a step that runs it"),
            _ => ("has several ways to run", "run it in a step, and read the outputs of that step"),
        };
        let message = format!("this workflow {fault} {}", quoted(id));
        cx.report(Diagnostic::new(&arazzo::NOT_RUN, at, message).with_help(help));
        None
    }

    /// The output whose name is next, of the workflow that a step runs.
    fn inner_output(&self, cx: &mut Context<'_>, cursor: &mut Cursor, step: usize) -> Option<Term> {
        let Callee::Workflow(inner) = &self.steps[step].callee else { return None };
        let all = self.reply(step, Facet::Value, &self.steps[step].body);
        if cursor.rest().is_empty() {
            return Some(Term::Place(all));
        }
        let names: Vec<_> = inner.recipe.outputs.iter().map(|it| &it.name).collect();
        let subject = format!("the workflow {} has no output", quoted(inner.recipe.id()));
        let index = cursor.name(cx, &names, (&arazzo::UNKNOWN_OUTPUT, &subject))?;
        Some(Term::Place(all.with_key(names[index])))
    }

    fn of_own_step(
        &mut self,
        cx: &mut Context<'_>,
        cursor: &mut Cursor,
        word: &str,
        site: &Site,
    ) -> Option<Term> {
        let Some((step, body)) = site.own.clone() else {
            let message =
                format!("`${word}` has a value only in the outputs and the criteria of a step");
            let error = Diagnostic::new(&arazzo::NOT_RUN, cursor.location(), message);
            cx.report(
                error
                    .with_help("make it an output of that step, and read `$steps.ID.outputs.NAME`"),
            );
            return None;
        };
        let part = |facet| Term::Place(self.reply(step, facet, &body));
        let term = match (word, &self.steps[step].callee) {
            (_, Callee::Missing) => return None,
            ("statusCode", _) => part(Facet::Status),
            ("outputs", Callee::Workflow(_)) => self.inner_output(cx, cursor, step)?,
            ("outputs", _) => self.output(cx, cursor, step)?,
            (_, Callee::Workflow(_)) => {
                let error = unsupported(
                    cursor.location(),
                    &format!("`${word}` in a step that runs a workflow"),
                );
                cx.report(
                    error.with_help("make it an output of that workflow, and read `$outputs.NAME`"),
                );
                return None;
            }
            ("url", _) => part(Facet::Url),
            ("method", Callee::Operation(tool)) => {
                Term::Fixed(tool.parsed_route()?.method.as_str().into())
            }
            ("request", _) => self.of_request(cx, cursor, step)?,
            _ if cursor.eat("body") => part(Facet::Value),
            _ => {
                let start = cursor.at;
                if cursor.eat("headers") {
                    cursor.written.loose(
                        cx,
                        start..cursor.at,
                        "Arazzo has `$response.header`",
                        ".header",
                    );
                } else if !cursor.eat("header") {
                    return cursor.refuse(cx, "a response has `.body` and `.header.NAME`");
                }
                let name = cursor.last_name().to_ascii_lowercase();
                if !is_header_name(&name) {
                    return cursor.refuse(cx, "the name of a header must follow");
                }
                Term::Place(self.reply(step, Facet::Headers, &body).with_key(&name))
            }
        };
        Some(self.note(cursor, site, step, term))
    }

    fn of_request(&self, cx: &mut Context<'_>, cursor: &mut Cursor, step: usize) -> Option<Term> {
        use RequestPart::{Body, Header, Path, Query};
        let Some(index) = cursor.eat_one(&["body", "header", "path", "query"]) else {
            return cursor.refuse(
                cx,
                "a request has `.body`, `.header.NAME`, `.path.NAME` and `.query.NAME`",
            );
        };
        let part = [Body, Header, Path, Query][index];
        let name = if part == Body { "" } else { cursor.last_name() };
        self.sent(cx, cursor, step, (Some(part), name))
    }

    /// What a step gives for a parameter, as far into that as it is written out.
    fn sent(
        &self,
        cx: &mut Context<'_>,
        cursor: &mut Cursor,
        step: usize,
        (part, name): (Option<RequestPart>, &str),
    ) -> Option<Term> {
        let Some(request) = &self.steps[step].request else {
            cx.report(unsupported(cursor.location(), "reading the request of a later step"));
            return None;
        };
        let is_header = part == Some(RequestPart::Header);
        let is_named = |other: &str| other == name || is_header && other.eq_ignore_ascii_case(name);
        let found = request.iter().find(|it| it.0 == part && is_named(&it.1));
        let (text, end) = (cursor.written.text(), cursor.whole.end);
        let moves = cursor.written.parsed(cx, syntax::moves(text, cursor.at..end))?;
        let (mut given, mut moves) = (found.map(|it| &it.2), &moves[..]);
        while let (Some(outer), [Move { to, .. }, rest @ ..]) = (given, moves)
            && matches!(outer.form, Form::Object(_) | Form::Array(_))
        {
            (given, moves) = (outer.child(to), rest);
        }
        cursor.at = end;
        let Some(given) = given else {
            let message = format!("{} does not give this value", quoted(self.name(step)));
            cx.report(Diagnostic::new(&arazzo::UNKNOWN_FIELD, cursor.location(), message));
            return None;
        };
        let term = given.term();
        if term.is_none() && !matches!(given.form, Form::Broken) {
            let error = unsupported(
                cursor.location(),
                "reading back an object or an array that holds expressions",
            );
            cx.report(error.with_help("read its fields one by one"));
        }
        term?.descend(cx, cursor.written, moves)
    }

    /// A constant that the document has of itself.
    fn of_document(&self, cx: &mut Context<'_>, cursor: &mut Cursor, word: &str) -> Option<Term> {
        let root = self.workflow.document.value();
        let value = match word {
            "self" => Some(&root["$self"]),
            "components" if cursor.eat("parameters") => {
                Some(&root["components"]["parameters"][cursor.last_name()]["value"])
            }
            "components" => None,
            _ => items(&root["sourceDescriptions"])
                .find(|it| it["name"].as_str().is_some_and(|name| cursor.eat(name)))
                .map(|source| &source[cursor.last_name()]),
        };
        let is_constant = |it: &&Value| match it {
            Value::String(text) => !text.contains('$'),
            other => other.is_number() || other.is_boolean(),
        };
        match value.filter(is_constant) {
            Some(value) => Some(Term::Fixed(value.clone())),
            None => cursor.refuse(cx, "this names no constant of the document"),
        }
    }
}
