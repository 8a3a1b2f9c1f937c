//! Holds each value against its place among a step's arguments, and makes it a fixed value or a setter.

use agentbind_core::exact::{Map, Value};
use agentbind_core::plan::Placement;
use agentbind_core::recipe::Payload;
use agentbind_core::recipe::path::{Facet, Path, Selector};
use agentbind_schema::Partial;

use super::payload::is_escapable;
use super::scope::{Callee, Scope};
use super::term::{Form, Given, Place, Term};
use super::written::{report_unknown, unsupported};
use crate::check::catalog::Descent;
use crate::check::follow::{Found, what_it_is};
use crate::check::recipe::credentials::is_written_secret;
use crate::check::recipe::target::Target;
use crate::check::recipe::{fixed, flow, request};
use crate::check::written::Written;
use crate::check::{Context, deprecation};
use crate::diagnostic::codes::arazzo;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::load::Location;
use crate::model::{Key, Kinds, Mapping, Outline, RequestPart, Tool};

/// The arguments of a step.
#[derive(Default)]
pub struct Arguments {
    pub mappings: Vec<Mapping>,
    pub fixed: Map,
    pub undeclared: Vec<Placement>,
    /// The parameters that the step names, also those whose values have errors.
    pub named: Vec<String>,
    /// Whether a run decides which fields the body has.
    pub has_open_body: bool,
}

/// Fills in the arguments of one step.
pub struct Filler<'f, 'a> {
    pub scope: &'f Scope<'a>,
    pub callee: &'f Callee,
    pub tool: &'f Tool,
    pub arguments: Arguments,
}

impl<'f> Filler<'f, '_> {
    pub fn parameters(&self) -> Outline<'f> {
        self.tool.input.as_ref().map_or_else(Outline::any, Outline::of)
    }

    pub fn is_operation(&self) -> bool {
        matches!(self.callee, Callee::Operation(_))
    }

    /// Whether a parameter travels as text, which has no types.
    fn is_text(&self, parameter: &str) -> bool {
        let is_in_body = self.tool.place_of(parameter).is_some_and(|it| it.0 >= RequestPart::Field);
        self.is_operation() && !(is_in_body && self.tool.wire.payload == Payload::Json)
    }

    /// Whether a string meets a target of another type, since `"5"` and `5` are one text.
    fn parses(&self, target: &Target<'_>) -> bool {
        let kinds = target.outline.kinds();
        self.is_text(target.parameter())
            && kinds.meets(Kinds::NUMBER | Kinds::BOOLEAN)
            && !kinds.meets(Kinds::STRING)
    }

    /// Sets a parameter, whose name is written `at`.
    pub fn set(&mut self, cx: &mut Context<'_>, parameter: &str, at: &Location, given: &Given) {
        self.arguments.named.push(parameter.to_owned());
        let (keys, setters) = ([Key::Name(parameter.to_owned())], self.arguments.mappings.len());
        let (Some(mut value), is_sound) = cx.passes(|cx| self.put(cx, &keys, at, given)) else {
            return;
        };
        if is_sound && is_written_secret(parameter, &value) {
            return cx.report(written_secret(parameter, given));
        }
        // A rule across fields shows only in the whole.
        let is_whole = is_sound
            && setters == self.arguments.mappings.len()
            && !matches!(given.form, Form::Term(_));
        if let Some(target) =
            self.target(&keys, parameter).filter(|_| is_whole && given.term().is_some())
        {
            value = self.validated(cx, &target, given, &value).unwrap_or(value);
        }
        self.arguments.fixed.insert(parameter.to_owned(), value);
    }

    fn target<'t>(&self, keys: &[Key], name: &'t str) -> Option<Target<'t>>
    where
        'f: 't,
    {
        let parameter = keys[0].name()?;
        let is_undeclared = self.arguments.undeclared.iter().find(|it| it.parameter == parameter);
        let mut holders =
            vec![if is_undeclared.is_some() { Outline::any() } else { self.parameters() }];
        for key in &keys[..keys.len() - 1] {
            holders.push(holders.last()?.at(key)?);
        }
        let ranges = (1..=keys.len()).map(|count| 0..spelled(&keys[..count]).len()).collect();
        let descent = Descent { keys: keys.to_vec(), holders, ranges };
        let target = Target::new(Some(self.tool).filter(|_| self.is_operation()), name, descent)?;
        Some(Target { part: is_undeclared.map(|it| it.part).or(target.part), ..target })
    }

    /// Puts a value at the place that these keys lead to, whose name is written `at`. It gives the
    /// part of the value that is fixed.
    pub fn put(
        &mut self,
        cx: &mut Context<'_>,
        keys: &[Key],
        at: &Location,
        given: &Given,
    ) -> Option<Value> {
        let name = spelled(keys);
        let Some(target) = self.target(keys, &name) else {
            let (last, outer) = keys.split_last()?;
            let holder = outer.iter().try_fold(self.parameters(), |it, key| it.at(key))?;
            let owner = quoted(&if outer.is_empty() {
                self.callee.name().to_owned()
            } else {
                spelled(outer)
            });
            let field = last.name().map_or_else(|| last.selector().to_string(), str::to_owned);
            let error = Diagnostic::new(
                &arazzo::UNKNOWN_PARAMETER,
                at.clone(),
                format!("{owner} has no field {}", quoted(&field)),
            );
            report_unknown(cx, error, &field, &holder.fields());
            return None;
        };
        if let Some((holder, Key::Name(field))) = target.holders.last().zip(keys.last())
            && holder.deprecates(field)
        {
            deprecation::warn(cx, field, at.clone());
        }
        let inside = |key: Key| [keys, &[key]].concat();
        let (kinds, is_text) = (target.outline.kinds(), self.is_text(target.parameter()));
        let refuse = |cx: &mut Context<'_>, what: &str| {
            cx.report(mismatch(
                given,
                "this value",
                format!("{} takes {}, and gets {what}", quoted(&name), target.outline),
            ));
            None
        };
        let is_structure = match &given.form {
            Form::Term(term) => !term_kinds(term).meets(Kinds::SCALAR),
            form => !matches!(form, Form::Broken),
        };
        let is_text_body = target.part == Some(RequestPart::Body)
            && self.tool.wire.payload == Payload::Raw
            && !kinds.meets(Kinds::OBJECT);
        if is_structure && is_text_body && keys.len() == 1 {
            let media_type = quoted(self.tool.wire.media_type.as_deref().unwrap_or_default());
            let error = unsupported(
                given.at.clone(),
                &format!("writing an object or an array as {media_type}"),
            );
            cx.report(error.with_help("give the body as a text"));
            return None;
        }
        match &given.form {
            Form::Broken => None,
            Form::Object(_) if !kinds.meets(Kinds::OBJECT) => refuse(cx, "an object"),
            Form::Object(_) if target.text_place().is_some() => {
                let place = target.text_place()?;
                cx.report(mismatch(given, "this value", format!("an object cannot go in {place}")));
                None
            }
            Form::Object(fields) => {
                let (object, is_sound) = cx.passes(|cx| {
                    let field = |(name, at, given): &(String, Location, Given)| {
                        Some((
                            name.clone(),
                            self.put(cx, &inside(Key::Name(name.clone())), at, given)?,
                        ))
                    };
                    fields.iter().filter_map(field).collect()
                });
                let mut lacking = target.outline.fields();
                lacking.retain(|name| {
                    target.outline.requires(name) && fields.iter().all(|it| it.0 != *name)
                });
                if is_sound && !lacking.is_empty() && !self.arguments.has_open_body {
                    let message = format!("{} also needs {}", quoted(&name), listed(lacking));
                    cx.report(Diagnostic::new(&arazzo::MISSING_PARAMETER, at.clone(), message));
                }
                Some(object)
            }
            Form::Array(_) if target.joins_arrays && given.constant().is_some() => {
                self.fixed(cx, &target, given, &given.constant()?)
            }
            Form::Array(_) if !kinds.meets(Kinds::ARRAY) => refuse(cx, "an array"),
            Form::Array(items) => {
                let item = |(index, it): (usize, &Given)| {
                    self.put(cx, &inside(Key::Index(index)), &it.at, it).unwrap_or_default()
                };
                Some(items.iter().enumerate().map(item).collect())
            }
            Form::Term(term) => {
                let found = term_kinds(term);
                // As text, one value and a list of one are the same.
                if is_text
                    && keys.len() == 1
                    && kinds - Kinds::NULL == Kinds::ARRAY
                    && Kinds::SCALAR.contains(found)
                {
                    return self.put(
                        cx,
                        keys,
                        at,
                        &Given { form: Form::Array(vec![given.clone()]), ..given.clone() },
                    );
                }
                if target.part == Some(RequestPart::Body)
                    && target.outline.is_file()
                    && found == Kinds::STRING
                {
                    let form = Form::Object(vec![("text".to_owned(), at.clone(), given.clone())]);
                    return self.put(cx, keys, at, &Given { form, ..given.clone() });
                }
                match term {
                    Term::Fixed(value) => return self.fixed(cx, &target, given, value),
                    Term::Place(place) => self.place(cx, &target, given, place),
                    Term::Text(holes, end) => match &holes[..] {
                        [(before, place)]
                            if before.is_empty()
                                && end.is_empty()
                                && !kinds.meets(Kinds::STRING) =>
                        {
                            if cx.passes(|cx| self.place(cx, &target, given, place)).1 && !is_text {
                                let message = format!(
                                    "in quotes this is a string, and {} takes {}",
                                    quoted(&name),
                                    target.outline
                                );
                                let warning = Diagnostic::new(
                                    &arazzo::LOOSE_EXPRESSION,
                                    given.at.clone(),
                                    message,
                                );
                                cx.report(warning.with_help("the value is sent with its own type; write it with no quotes in a template, and no braces elsewhere"));
                            }
                        }
                        _ if !kinds.meets(Kinds::STRING) && !self.parses(&target) => {
                            return refuse(cx, "a text");
                        }
                        _ => self.text(cx, &target, given, (term, holes)),
                    },
                }
                None
            }
        }
    }

    fn fixed(
        &self,
        cx: &mut Context<'_>,
        target: &Target<'_>,
        given: &Given,
        value: &Value,
    ) -> Option<Value> {
        let name = target.keys.iter().rev().find_map(Key::name).unwrap_or_default();
        let is_marked = target.is_secret_of(self.tool, !self.is_operation()) && *value != "";
        if is_marked || is_written_secret(name, value) {
            cx.report(written_secret(target.name, given));
            return None;
        }

        let typed = value.as_str().filter(|_| self.parses(target)).and_then(|text| {
            text.parse::<Value>()
                .ok()
                .filter(|it| Kinds::SCALAR.contains(Kinds::of(it)) && format!("{it}") == text)
        });
        self.validated(cx, target, given, typed.as_ref().unwrap_or(value))
    }

    fn validated(
        &self,
        cx: &mut Context<'_>,
        target: &Target<'_>,
        given: &Given,
        value: &Value,
    ) -> Option<Value> {
        let written = Written {
            document: self.scope.workflow.document,
            pointer: given.pointer.clone(),
            value,
        };
        let callee = (self.callee.name(), Some(self.tool), self.is_operation());
        let (sent, errors) = cx.capture(|cx| fixed::sent(cx, callee, target, written));
        errors
            .iter()
            .for_each(|it| cx.report(it.restated(&arazzo::REFUSED_VALUE, it.message().to_owned())));
        sent
    }

    fn place(&mut self, cx: &mut Context<'_>, target: &Target<'_>, given: &Given, place: &Place) {
        let place = if target.outline.kinds().meets(Kinds::ARRAY) {
            place.clone()
        } else {
            place.clone().single()
        };
        let found = place.found();
        let parsed = self.parses(target) && found.kinds().meets(Kinds::STRING);
        let joined = match (target.text_place(), flow::fit(&found, target)) {
            _ if parsed => Ok(false),
            (Some(part), _) if request::is_objects(&found.outline) => {
                Err(format!("an object cannot go in {part}"))
            }
            (_, fit) => fit,
        };
        let refusal = |label| mismatch(given, &place.name(), label);
        let Ok(joined) = joined.map_err(|label| cx.report(refusal(label))) else { return };
        let mapping = target.mapping("");
        let mark = self.check_presence(cx, target, given, (&place, mapping.nullable));
        self.add(given, Mapping { path: place.operand() + mark, joined, parsed, ..mapping });
    }

    fn text(
        &mut self,
        cx: &mut Context<'_>,
        target: &Target<'_>,
        given: &Given,
        (term, holes): (&Term, &[(String, Place)]),
    ) {
        let is_raw = self.tool.wire.payload == Payload::Raw
            && self.tool.place_of(target.parameter()).is_some_and(|it| it.0 == RequestPart::Body);
        let is_xml =
            is_raw && self.tool.wire.media_type.as_ref().is_some_and(|it| it.contains("xml"));
        if is_xml && !is_escapable(holes) {
            let what = "an expression in XML that is outside the text of an element and any quoted attribute";
            return cx.report(unsupported(given.at.clone(), what));
        }
        for (_, place) in holes {
            self.check_presence(cx, target, given, (place, false));
        }
        let path = term.template(if is_xml { "xml" } else { "json" });
        self.add(
            given,
            Mapping {
                is_text: true,
                parsed: self.parses(target),
                nullable: false,
                nullable_elements: false,
                ..target.mapping(&path)
            },
        );
    }

    fn add(&mut self, given: &Given, mapping: Mapping) {
        // To leave an element out would move those after it.
        let optional = mapping.optional
            && !given.replaces
            && mapping.keys.last().and_then(Key::name).is_some();
        self.arguments.mappings.push(Mapping { optional, ..mapping });
    }

    /// Warns where the schemas allow what would stop the run. It gives the `?` for a part of an input
    /// that the caller may leave out.
    pub fn check_presence(
        &self,
        cx: &mut Context<'_>,
        target: &Target<'_>,
        given: &Given,
        (place, takes_null): (&Place, bool),
    ) -> &'static str {
        let found = place.found();
        let source = place.source().and_then(|it| self.scope.steps[it].callee.tool());
        let field = |depth: usize| Path::inside(&place.selectors[..depth]);
        let is_always_sent = |depth: usize| {
            let (all, field) = (source.iter().flat_map(|it| &it.always_sent), field(depth));
            all.filter_map(|it| it.strip_prefix(&field))
                .any(|it| it.is_empty() || it.starts_with(['.', '[']))
        };
        let is_optional =
            !target.required && !given.replaces && target.keys.last().and_then(Key::name).is_some();
        let is_left_out = is_optional && place.step.is_none();
        let mut doubts = found.doubts.iter().filter(|it| {
            let is_sent = it.is_null && (takes_null && it.depth == place.selectors.len());
            !it.is_in_element
                && !is_sent
                && !is_always_sent(it.depth)
                && (it.is_null || !is_left_out)
        });
        let warning =
            |message: String| Diagnostic::new(&arazzo::MAY_BE_ABSENT, given.at.clone(), message);
        if let Some(doubt) = doubts.next_back() {
            let part =
                Place { selectors: place.selectors[..doubt.depth].to_vec(), ..place.clone() };
            let how = if doubt.is_null { "`null`" } else { "absent" };
            let help = match source {
                Some(tool)
                    if !tool.catalog.is_empty()
                        && place.facet == Facet::Value
                        && matches!(part.selectors.last(), Some(Selector::Key(_))) =>
                {
                    Some(format!(
                        "if the server always sends it, write `tools: {{ {}: {{ required: [{}] }} }}` in `{}.overrides.yaml`",
                        Value::from(&*tool.name),
                        Value::from(field(doubt.depth)),
                        tool.catalog
                    ))
                }
                Some(_) => None,
                None => Some("list it under `required`, or give it a `default`".to_owned()),
            };
            let warning = warning(format!(
                "{} may be {how}, and {} needs it",
                part.name(),
                quoted(target.name)
            ));
            cx.report(help.into_iter().fold(
                warning.with_label("when it is, the run stops before this step"),
                Diagnostic::with_help,
            ));
        } else if is_left_out
            && !found.doubts.is_empty()
            && !self.tool.read_only
            && target.part == Some(RequestPart::Query)
        {
            let message = format!(
                "the caller need not give this, and the write then goes without {}",
                quoted(target.name)
            );
            cx.report(
                warning(message).with_help("if that must not be, list the input under `required`"),
            );
        }
        let is_inside = found.doubts.iter().any(|it| it.depth > 1 && !it.is_null);
        if is_left_out && is_inside && place.picks.is_empty() && !place.is_many { "?" } else { "" }
    }

    /// Reports the required parameters that nothing gives, or else a rule across them that is broken.
    pub fn check_complete(&self, cx: &mut Context<'_>, at: Location, help: &str) {
        let (all, Arguments { named, fixed, mappings, has_open_body, .. }) =
            (self.parameters(), &self.arguments);
        let mut lacking = Vec::new();
        for name in all
            .fields()
            .into_iter()
            .filter(|it| all.requires(it) && !named.iter().any(|name| name == it))
        {
            lacking.push(match self.tool.place_of(name) {
                Some((RequestPart::Field | RequestPart::Body, _)) if *has_open_body => continue,
                Some((RequestPart::Body, _)) => "a `requestBody`".to_owned(),
                Some((RequestPart::Field, name)) => format!("{} in its body", quoted(name)),
                Some((part, name)) => format!("{} in its {}", quoted(name), word(part)),
                None => format!("the input {}", quoted(name)),
            });
        }
        let callee = quoted(self.callee.name());
        if !lacking.is_empty() {
            let message = format!("{callee} needs {}", lacking.join(", and "));
            return cx
                .report(Diagnostic::new(&arazzo::MISSING_PARAMETER, at, message).with_help(help));
        }
        let mut fixed = fixed.clone();
        fixed.retain(|name, _| all.lists(name) && mappings.iter().all(|it| it.name() != name));
        let is_certain = |it: &&Mapping| {
            it.operands().iter().all(|it| it.path.input().is_none()) || !it.optional
        };
        let certain: Vec<_> = mappings
            .iter()
            .filter(is_certain)
            .map(Mapping::name)
            .filter(|it| all.lists(it))
            .collect();
        let known = Partial {
            fixed: &fixed,
            certain: &certain,
            possible: Some(named.iter().map(|it| &**it).collect()),
        };
        if let Some(broken) = self
            .tool
            .input
            .as_ref()
            .filter(|_| !has_open_body)
            .and_then(|it| known.broken_rules(it))
        {
            let error = Diagnostic::new(
                &arazzo::MISSING_PARAMETER,
                at,
                format!("{callee} refuses every call of this step"),
            );
            let label = match broken.contains("dependentRequired") {
                true => "a field that its body requires is not given".to_owned(),
                false => format!("its values together break {}", listed(broken)),
            };
            cx.report(error.with_label(label));
        }
    }

    /// Checks an expression that is all of a body whose fields are parameters.
    pub fn check_spread(
        &self,
        cx: &mut Context<'_>,
        given: &Given,
        place: &Place,
        replaced: &[String],
    ) {
        let (found, all) = (place.found(), self.parameters());
        if !found.kinds().meets(Kinds::OBJECT) {
            return cx.report(mismatch(
                given,
                &place.name(),
                format!("the body is an object, and {}", what_it_is(&found.outline)),
            ));
        }
        let fault = |parameter: &str| {
            let (part, name) = self.tool.place_of(parameter)?;
            if part != RequestPart::Field || replaced.iter().any(|it| it == name) {
                return None;
            }
            let Some(outline) = found.outline.field(name) else {
                return all
                    .requires(parameter)
                    .then(|| format!("the body needs {}, and gets none", quoted(name)));
            };
            let target = self.target(&[Key::Name(parameter.to_owned())], parameter)?;
            flow::fit(&Found::at(outline), &target).err()
        };
        let stray = || {
            let mut always =
                found.outline.fields().into_iter().filter(|it| found.outline.requires(it));
            always
                .find(|it| self.field(it).is_none())
                .map(|it| format!("the body has no field {}, and gets it", quoted(it)))
        };
        if let Some(label) = all.fields().into_iter().find_map(fault).or_else(stray) {
            cx.report(mismatch(given, &place.name(), label));
        }
    }

    /// The parameter that has this place in the request. With no part, that is any outside the body.
    pub fn declared(&self, part: Option<RequestPart>, name: &str) -> Option<&'f str> {
        self.parameters().fields().into_iter().find(|parameter| {
            match self.tool.place_of(parameter) {
                Some((own, wire_name)) => {
                    part.map_or(own < RequestPart::Field, |it| it == own)
                        && (wire_name == name
                            || own == RequestPart::Body
                            || own == RequestPart::Header && wire_name.eq_ignore_ascii_case(name))
                }
                None => *parameter == name,
            }
        })
    }

    /// The parameter for a field of the body, which may be one that an open body does not list.
    pub fn field(&self, name: &str) -> Option<String> {
        let is_free = self.parameters().is_open()
            && self.tool.place_of(name) == Some((RequestPart::Field, name));
        self.declared(Some(RequestPart::Field), name).or(is_free.then_some(name)).map(str::to_owned)
    }

    /// The names that the operation has in one part of its request.
    pub fn names_in(&self, part: RequestPart) -> Vec<&'f str> {
        let places = self.parameters().fields().into_iter().filter_map(|it| self.tool.place_of(it));
        places.filter(|it| it.0 == part).map(|it| it.1).collect()
    }
}

/// As `in` has it.
pub fn word(part: RequestPart) -> &'static str {
    match part {
        RequestPart::Path => "path",
        RequestPart::Query => "query",
        RequestPart::Header => "header",
        RequestPart::Cookie => "cookie",
        RequestPart::Field | RequestPart::Body => "body",
    }
}

/// A parameter, and the fields and elements inside it.
pub fn spelled(keys: &[Key]) -> String {
    let inner = keys.iter().skip(1).map(|key| key.selector().to_string());
    keys.first().and_then(Key::name).unwrap_or_default().to_owned() + &inner.collect::<String>()
}

fn term_kinds(term: &Term) -> Kinds {
    match term {
        Term::Fixed(value) => Kinds::of(value),
        Term::Place(place) => place.found().kinds(),
        Term::Text(holes, end) => match &holes[..] {
            [(before, place)]
                if before.is_empty()
                    && end.is_empty()
                    && place.found().kinds().meets(Kinds::ARRAY) =>
            {
                Kinds::ARRAY
            }
            _ => Kinds::STRING,
        },
    }
}

pub fn mismatch(given: &Given, subject: &str, label: String) -> Diagnostic {
    Diagnostic::new(&arazzo::TYPE_MISMATCH, given.at.clone(), format!("{subject} cannot go here"))
        .with_label(label)
}

pub fn written_secret(name: &str, given: &Given) -> Diagnostic {
    let message = format!("{} is a secret, and would be compiled in", quoted(name));
    let help = "take it from an input, or leave it to the credentials of a security scheme";
    Diagnostic::new(&arazzo::FIXED_SECRET, given.at.clone(), message)
        .with_help(help)
        .without_source()
}
