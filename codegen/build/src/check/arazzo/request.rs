//! What a step sends: which parameter of its operation or workflow each value is for.

use agentbind_core::credential::is_secret;
use agentbind_core::exact::Value;
use agentbind_core::plan::Placement;
use agentbind_core::recipe::Payload;
use agentbind_core::recipe::path::Selector;
use agentbind_core::recipe::wire::{can_be_added, is_header_name};

use super::arguments::{Arguments, Filler, mismatch, word, written_secret};
use super::payload::{self, Replacement};
use super::scope::{Callee, Scope, Site};
use super::syntax::Move;
use super::term::{Form, Given, Place, Term};
use super::written::{report_unknown, unsupported};
use crate::check::recipe::credentials::is_written_secret;
use crate::check::recipe::target::Target;
use crate::check::written::Written;
use crate::check::{Context, deprecation};
use crate::diagnostic::codes::arazzo;
use crate::diagnostic::{Diagnostic, closest, quoted};
use crate::load::Location;
use crate::model::{Carrier, Key, Kinds, Mapping, RequestPart, Tool};

/// What messages call the body.
const BODY: &str = "requestBody";

/// A parameter object, with its component put in.
pub struct Parameter<'a> {
    /// The entry of the list.
    pub entry: Written<'a>,
    pub name: Written<'a>,
    /// Its `in`, or nothing.
    place: &'a str,
    value: Written<'a>,
}

impl<'a> Parameter<'a> {
    /// The `parameters` of a workflow, a step or an action.
    pub fn all(cx: &mut Context<'_>, owner: &Written<'a>) -> Vec<Self> {
        let (mut all, mut seen) = (Vec::new(), std::collections::HashMap::new());
        for entry in owner.list("parameters") {
            let Some(object) = entry.reused(cx, "parameters") else { continue };
            let value = if entry.has("value") { entry.get("value") } else { object.get("value") };
            let parameter =
                Self { name: object.get("name"), place: object.get("in").text(), value, entry };
            if let Some(first) = seen.insert(parameter.identity(), parameter.at()) {
                let message =
                    format!("the parameter {} is given twice", quoted(parameter.name.text()));
                cx.report(
                    Diagnostic::new(&arazzo::DUPLICATE, parameter.at(), message)
                        .with_related(first, "first here"),
                );
                continue;
            }
            all.push(parameter);
        }
        all
    }

    /// Where its name is in its list.
    pub fn at(&self) -> Location {
        if self.entry.has("reference") { self.entry.get("reference").at() } else { self.name.at() }
    }

    pub fn is_header(&self) -> bool {
        self.place == "header"
    }

    fn identity(&self) -> (&'a str, String) {
        let name = self.name.text();
        (
            self.place,
            if self.place == "header" { name.to_ascii_lowercase() } else { name.to_owned() },
        )
    }

    fn part(&self) -> Option<RequestPart> {
        use RequestPart::{Cookie, Header, Path, Query};
        [Path, Query, Header, Cookie].into_iter().find(|it| self.place.starts_with(word(*it)))
    }
}

/// Whether a constant is the credential of a header. `Og==` is no user and no password.
fn is_authorization(part: Option<RequestPart>, name: &str, value: &Value) -> bool {
    let is_always = name.to_ascii_lowercase().ends_with("authorization");
    let text = value.as_str().filter(|it| part == Some(RequestPart::Header) && *it != "Basic Og==");
    text.is_some_and(|text| is_always || is_secret(name, text))
}

/// A value for a parameter.
struct Entry {
    part: Option<RequestPart>,
    name: String,
    at: Location,
    given: Given,
    /// Whether it is the workflow's.
    is_inherited: bool,
}

impl<'a> Scope<'a> {
    /// The arguments of a step. An added step without parameters passes on the inputs of the same names.
    pub fn request(
        &mut self,
        cx: &mut Context<'_>,
        step: usize,
        [own, inherited]: [&[Parameter<'a>]; 2],
        site: &Site,
    ) -> Arguments {
        let (written, callee) = (self.steps[step].written.clone(), self.steps[step].callee.clone());
        let ((entries, body), is_read) = cx.passes(|cx| {
            let mut entries = Vec::new();
            for (parameter, is_inherited) in
                own.iter().map(|it| (it, false)).chain(inherited.iter().map(|it| (it, true)))
            {
                if !is_inherited || self.inherits(step, parameter, own) {
                    self.entries(cx, &callee, (parameter, is_inherited), site, &mut entries);
                }
            }
            let form = callee.tool().map_or(Payload::Raw, |it| it.wire.payload);
            let body = written.get(BODY);
            let is_given = body.has("payload") || body.has("replacements");
            let is_sendable = match (&callee, body.get("contentType")) {
                (Callee::Operation(tool), wanted)
                    if is_given && tool.wire.media_type.is_some() && wanted.value.is_string() =>
                {
                    payload::check_media_type(cx, &wanted, tool)
                }
                (callee, _) => !matches!(callee, Callee::Missing),
            };
            (entries, (is_given && is_sendable).then(|| self.body(cx, &body, site, form)))
        });
        let mut entries = entries;
        if step >= self.count && own.is_empty() {
            entries.extend(self.namesakes(step));
        }
        let part = |it: &Entry| it.part.filter(|_| matches!(callee, Callee::Operation(_)));
        let mut sent: Vec<_> =
            entries.iter().map(|it| (part(it), it.name.clone(), it.given.clone())).collect();
        sent.extend(
            body.iter()
                .filter(|it| it.1.is_empty())
                .map(|it| (Some(RequestPart::Body), String::new(), it.0.clone())),
        );
        let media_type = written.value[BODY]["contentType"]
            .as_str()
            .or(callee.tool().and_then(|it| it.wire.media_type.as_deref()));
        let header = |it: &str| Given::new(&written, Form::Term(Term::Fixed(it.into())));
        sent.extend(
            media_type
                .filter(|_| body.is_some())
                .map(|it| (Some(RequestPart::Header), "content-type".to_owned(), header(it))),
        );
        sent.iter().filter_map(|it| it.2.term()).for_each(|term| self.count_paths(&term));
        self.steps[step].request = Some(sent);
        let Some(tool) = callee.tool() else { return Arguments::default() };
        let key =
            ["operationId", "operationPath", "workflowId"].into_iter().find(|it| written.has(it));
        let at_callee = key.map_or_else(|| written.at(), |it| written.get(it).at());
        if tool.deprecated {
            deprecation::warn(cx, &tool.name, at_callee.clone());
        }
        let mut filler =
            Filler { scope: self, callee: &callee, tool, arguments: Arguments::default() };
        let ((), is_filled) = cx.passes(|cx| {
            entries.iter().for_each(|entry| filler.parameter(cx, entry));
            body.iter().for_each(|(given, later)| {
                filler.body(cx, written.get(BODY).at_key(), given, later)
            });
        });
        if body.is_some() {
            filler.media_type(written.get(BODY).get("contentType").text());
        }
        let is_broken = |it: &Given| matches!(it.form, Form::Broken);
        let is_whole =
            !entries.iter().map(|it| &it.given).chain(body.iter().map(|it| &it.0)).any(is_broken);
        if is_read && is_filled && is_whole && own.len() >= written.list("parameters").len() {
            let help = match key {
                Some(_) => "give it under `parameters`, or in the payload of `requestBody`",
                None => {
                    "give it under the `parameters` of an action, or give this workflow an input of that name"
                }
            };
            filler.check_complete(cx, at_callee, help);
        }
        filler.arguments
    }

    /// Whether a step gets a parameter of the workflow, which it does not override.
    fn inherits(&mut self, step: usize, parameter: &Parameter<'a>, own: &[Parameter<'a>]) -> bool {
        let (callee, name, part) =
            (&self.steps[step].callee, parameter.name.text(), parameter.part());
        let is_taken = callee.tool().is_none_or(|tool| {
            let filler = Filler { scope: self, callee, tool, arguments: Arguments::default() };
            let is_of_operation = part == Some(RequestPart::Header)
                || parameter.place == "querystring"
                || filler.carries_credential(part, name);
            filler.declared(part, name).is_some() || filler.is_operation() && is_of_operation
        });
        let overrides = |it: &Parameter<'a>| {
            let has_no_place = it.place.is_empty()
                || parameter.place.is_empty()
                || matches!(callee, Callee::Workflow(_));
            it.identity() == parameter.identity() || has_no_place && it.name.text() == name
        };
        self.inherited.extend(is_taken.then(|| parameter.entry.pointer.clone()));
        is_taken && !own.iter().any(overrides)
    }

    /// Adds the value of a parameter, or each of those in a whole query.
    fn entries(
        &mut self,
        cx: &mut Context<'_>,
        callee: &Callee,
        (parameter, is_inherited): (&Parameter<'a>, bool),
        site: &Site,
        all: &mut Vec<Entry>,
    ) {
        let (part, name, at) = (parameter.part(), parameter.name.text().to_owned(), parameter.at());
        let (Callee::Operation(tool), "querystring") = (callee, parameter.place) else {
            return all.push(Entry {
                part,
                name,
                at,
                given: self.given(cx, &parameter.value, site),
                is_inherited,
            });
        };
        let given = self.payload(cx, &parameter.value, site, Payload::Form);
        let declared =
            tool.input.as_ref().and_then(|it| crate::model::Outline::of(it).field(&name));
        match given.form {
            _ if declared.is_some_and(|it| it.kinds() == Kinds::OBJECT) => {
                all.push(Entry { part, name, at, given, is_inherited })
            }
            Form::Object(fields) => all.extend(fields.into_iter().map(|(name, at, given)| Entry {
                part,
                name,
                at,
                given,
                is_inherited,
            })),
            Form::Broken => self.is_complete = false,
            _ => {
                let error = unsupported(given.at, "a whole query that is one expression");
                cx.report(
                    error.with_help("write its names out, as in `a={$inputs.a}&b={$inputs.b}`"),
                );
            }
        }
    }

    /// Each input of this workflow that the one which a step runs has too.
    fn namesakes(&self, step: usize) -> Vec<Entry> {
        let (step, Some(input)) = (&self.steps[step], &self.input) else { return Vec::new() };
        let Callee::Workflow(inner) = &step.callee else { return Vec::new() };
        let entry = |name: &String| {
            let given = Given::new(
                &step.written,
                Form::Term(Term::Place(Place::of_input(input).with_key(name))),
            );
            Entry {
                part: None,
                name: name.clone(),
                at: step.written.at(),
                given,
                is_inherited: false,
            }
        };
        inner.plan.input_names().iter().filter(|it| input.names.contains(it)).map(entry).collect()
    }
}

impl Filler<'_, '_> {
    fn carries_credential(&self, part: Option<RequestPart>, name: &str) -> bool {
        let catalog = self.scope.catalogs.iter().find(|it| it.name == self.tool.catalog);
        let mut schemes =
            catalog.and_then(|it| it.api.as_ref()).into_iter().flat_map(|it| &it.schemes);
        schemes.any(|scheme| match (&scheme.carrier, part) {
            (Carrier::Header(own), Some(RequestPart::Header)) => own.eq_ignore_ascii_case(name),
            (Carrier::Query(own), Some(RequestPart::Query))
            | (Carrier::Cookie(own), Some(RequestPart::Cookie)) => own == name,
            _ => false,
        })
    }

    fn parameter(&mut self, cx: &mut Context<'_>, entry: &Entry) {
        let Entry { part, name, at, given, .. } = entry;
        let is_credential = self.carries_credential(*part, name);
        if let Some(value) = given.constant()
            && (is_credential
                || is_written_secret(name, &value)
                || is_authorization(*part, name, &value))
        {
            return cx.report(written_secret(name, given));
        }
        let parameter = match (self.declared(*part, name), *part) {
            (Some(parameter), _) => parameter.to_owned(),
            (None, Some(part))
                if self.is_operation() && (is_credential || part == RequestPart::Header) =>
            {
                if !is_credential && !self.takes_header(cx, entry) {
                    return;
                }
                let placement = Placement::undeclared(part, name);
                self.arguments.undeclared.push(placement.clone());
                placement.parameter
            }
            (None, _) => return self.report_unknown(cx, entry),
        };
        if self.arguments.named.contains(&parameter) {
            let message = format!("the parameter {} is given twice", quoted(name));
            return cx.report(Diagnostic::new(&arazzo::DUPLICATE, at.clone(), message));
        }
        self.set(cx, &parameter, at, given);
    }

    fn report_unknown(&self, cx: &mut Context<'_>, Entry { part, name, at, .. }: &Entry) {
        let (sort, known) = match part.filter(|_| self.is_operation()) {
            Some(part) => (format!("{} parameter", word(part)), self.names_in(part)),
            None => (
                if self.is_operation() { "parameter" } else { "input" }.to_owned(),
                self.parameters().fields(),
            ),
        };
        let message = format!("{} has no {sort} {}", quoted(self.callee.name()), quoted(name));
        let error = Diagnostic::new(&arazzo::UNKNOWN_PARAMETER, at.clone(), message);
        let elsewhere =
            self.declared(None, name).or_else(|| self.declared(Some(RequestPart::Field), name));
        match elsewhere.and_then(|it| self.tool.place_of(it)) {
            Some((RequestPart::Field, _)) => {
                cx.report(error.with_help(
                    "it is a field of the body, so put it in the payload of `requestBody`",
                ))
            }
            Some((part, _)) => {
                cx.report(error.with_help(format!("it has that name with `in: {}`", word(part))))
            }
            None => report_unknown(cx, error, name, &known),
        }
    }

    /// Whether a header that the operation does not declare is sent.
    fn takes_header(&self, cx: &mut Context<'_>, entry: &Entry) -> bool {
        let Entry { name, at, given, is_inherited, .. } = entry;
        let is_a_slip = closest(name, self.names_in(RequestPart::Header)).is_some()
            || self.declared(None, name).is_some();
        let help = match &*name.to_ascii_lowercase() {
            "accept" => return true,
            "content-type" if given.constant().is_some() => {
                let value = given.constant().unwrap_or_default();
                let written = Written {
                    document: self.scope.workflow.document,
                    pointer: given.pointer.clone(),
                    value: &value,
                };
                return !self.has_body() || payload::check_media_type(cx, &written, self.tool);
            }
            lower
                if lower == "content-type" && self.is_multipart()
                    || is_header_name(name) && !can_be_added(name) =>
            {
                cx.report(unsupported(at.clone(), &format!("setting the header {}", quoted(name))));
                return false;
            }
            "authorization" => {
                "with a security scheme, the client sends the credential and no workflow holds it"
            }
            _ if !is_header_name(name) || is_a_slip && !is_inherited => {
                self.report_unknown(cx, entry);
                return false;
            }
            _ => "declare it in the OpenAPI document, so that its name and its value are checked",
        };
        let owner =
            if *is_inherited { "an operation".to_owned() } else { quoted(self.callee.name()) };
        let warning = Diagnostic::new(
            &arazzo::UNDECLARED_HEADER,
            at.clone(),
            format!("{owner} declares no header {}", quoted(name)),
        );
        cx.report(warning.with_label("it is sent all the same").with_help(help));
        true
    }

    fn has_body(&self) -> bool {
        let Tool { wire, .. } = self.tool;
        wire.placements.iter().any(|it| it.part >= RequestPart::Field)
            || wire.media_type.is_some()
                && self.tool.parsed_route().is_some_and(|it| it.method.has_body())
    }

    /// Its `Content-Type` then holds a boundary, which only the client knows.
    fn is_multipart(&self) -> bool {
        self.tool.wire.payload == Payload::Multipart
    }

    /// Sends a `contentType` that says more than the operation's own, as with a `charset`.
    fn media_type(&mut self, wanted: &str) {
        let is_own =
            self.tool.wire.media_type.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(wanted));
        let is_set = self
            .arguments
            .undeclared
            .iter()
            .any(|it| it.wire_name.eq_ignore_ascii_case("content-type"));
        if !wanted.is_empty() && !is_own && !is_set && !self.is_multipart() {
            let placement = Placement::undeclared(RequestPart::Header, "Content-Type");
            self.arguments.fixed.insert(placement.parameter.clone(), wanted.into());
            self.arguments.undeclared.push(placement);
        }
    }

    /// Sets the body, whose key is written `at`.
    fn body(
        &mut self,
        cx: &mut Context<'_>,
        at: Location,
        given: &Given,
        later: &[Replacement<'_>],
    ) {
        self.arguments.has_open_body = !later.is_empty();

        match (
            self.declared(Some(RequestPart::Body), "").filter(|_| self.is_operation()),
            &given.form,
        ) {
            (Some(whole), _) => self.set(cx, whole, &at, given),
            (None, _) if !self.has_body() => {
                let message = format!("{} takes no body", quoted(self.callee.name()));
                return cx.report(Diagnostic::new(&arazzo::UNKNOWN_PARAMETER, at, message));
            }
            (None, Form::Broken) => {}
            (None, Form::Object(fields)) => {
                for (name, at, given) in fields {
                    if let Some(parameter) = self.known_field(cx, name, at) {
                        self.set(cx, &parameter, at, given);
                    }
                }
            }
            (None, Form::Term(Term::Place(place))) => {
                let replaced: Vec<_> = later
                    .iter()
                    .filter_map(|it| Some(it.moves.as_ref()?.first()?.to.text()))
                    .collect();
                let place = place.clone().single();
                self.check_spread(cx, given, &place, &replaced);
                let target = Target { required: true, ..Target::unknown(BODY) };
                self.check_presence(cx, &target, given, (&place, false));
                self.arguments.mappings.push(Mapping {
                    target: Some(String::new()),
                    ..target.mapping(&place.operand())
                });
                self.arguments.has_open_body = true;
            }
            (None, _) => {
                cx.report(mismatch(given, "this value", "the body is an object".to_owned()))
            }
        }
        later.iter().for_each(|it| _ = self.replace(cx, it));
    }

    fn known_field(&self, cx: &mut Context<'_>, name: &str, at: &Location) -> Option<String> {
        let parameter = self.field(name);
        if parameter.is_none() {
            let message =
                format!("the body of {} has no field {}", quoted(self.callee.name()), quoted(name));
            let error = Diagnostic::new(&arazzo::UNKNOWN_PARAMETER, at.clone(), message);
            report_unknown(cx, error, name, &self.names_in(RequestPart::Field));
        }
        parameter
    }

    fn replace(
        &mut self,
        cx: &mut Context<'_>,
        Replacement { target, moves, value }: &Replacement<'_>,
    ) -> Option<()> {
        let Some(term) = value.term() else {
            let what =
                "an object or an array of expressions, in a replacement that only a run can make,";
            return matches!(value.form, Form::Object(_) | Form::Array(_))
                .then(|| cx.report(unsupported(value.at.clone(), what)));
        };
        let setters = self.arguments.mappings.len();
        let fixed = match moves {
            Some(moves) => {
                let keys = self.keys(cx, target, moves)?;
                self.put(cx, &keys, &target.at(), value)
            }
            None => None,
        };
        let name = target.text().rsplit(['.', '/']).next().unwrap_or_default();
        if moves.is_none() && matches!(&term, Term::Fixed(it) if is_written_secret(name, it)) {
            cx.report(written_secret(name, value));
        }
        let term = fixed.filter(|_| matches!(term, Term::Fixed(_))).map_or(term, Term::Fixed);
        let typed = self
            .arguments
            .mappings
            .drain(setters..)
            .next()
            .filter(|it| it.keys.len() <= moves.iter().flatten().count() + 1);
        let is_null = matches!(&term, Term::Fixed(it) if it.is_null());
        let mapping = typed.unwrap_or_else(|| Mapping {
            optional: false,
            nullable: is_null,
            ..Target::unknown(BODY).mapping(&term.expression())
        });
        let (parameter, keys) = (BODY.to_owned(), vec![Key::Name(BODY.to_owned())]);
        self.arguments.mappings.push(Mapping {
            target: Some(target.text().to_owned()),
            parameter,
            keys,
            ..mapping
        });
        Some(())
    }

    /// The keys among the arguments of a place in the body.
    fn keys(&self, cx: &mut Context<'_>, target: &Written<'_>, moves: &[Move]) -> Option<Vec<Key>> {
        let (parameter, moves) = match (self.declared(Some(RequestPart::Body), ""), moves) {
            (Some(whole), _) => (whole.to_owned(), moves),
            (None, [first, rest @ ..]) => {
                (self.known_field(cx, &first.to.text(), &target.within(first.range.clone()))?, rest)
            }
            (None, []) => {
                cx.report(unsupported(target.at(), "replacing all of a body after a part of it"));
                return None;
            }
        };
        let mut keys = vec![Key::Name(parameter)];
        for Move { to, .. } in moves {
            let holder = keys.iter().try_fold(self.parameters(), |it, key| it.at(key));
            let is_array = holder.is_some_and(|it| it.select(&Selector::ALL).is_some());
            let index = to.index().or((to.text() == "-").then_some(0)).filter(|_| is_array);
            keys.push(index.map_or_else(
                || Key::Name(to.text()),
                |it| Key::Index(usize::try_from(it).unwrap_or(0)),
            ));
        }
        Some(keys)
    }
}
