//! What a value in an Arazzo document stands for, in terms of a plan's paths.

use std::rc::Rc;

use agentbind_core::exact::{Value, json};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, INPUT, Path, Selector};
use agentbind_schema::Schema;

use super::syntax::{Move, Token};
use super::written::{report_unknown, unsupported};
use crate::check::follow::{Found, follow, what_it_is};
use crate::check::written::Written;
use crate::check::{Context, deprecation};
use crate::diagnostic::codes::arazzo;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::Location;
use crate::model::{Input, Kinds, Outline};

/// A constant, a runtime expression, a selector or a text.
#[derive(Clone)]
pub enum Term {
    Fixed(Value),
    Place(Place),
    /// Each hole with the text before it, and the text after the last.
    Text(Vec<(String, Place)>, String),
}

/// A part of the input or of a reply.
#[derive(Clone)]
pub struct Place {
    /// The step whose reply it is in, with its id.
    pub step: Option<(usize, String)>,
    pub facet: Facet,
    /// The schema of what it starts at.
    pub root: Rc<Schema>,
    /// What that is called in messages.
    pub owner: String,
    pub selectors: Vec<Selector>,
    /// The pointers and queries that go on from there, where no schema or path can.
    pub picks: Vec<String>,
    /// Whether it is the array of all that a query finds.
    pub is_many: bool,
    /// Whether it is the only element of that instead.
    pub is_only: bool,
}

/// A value as it is written, with its expressions read.
#[derive(Clone)]
pub struct Given {
    /// The value that holds it. In a template, that is all of the template.
    pub pointer: String,
    pub at: Location,
    pub form: Form,
    /// Whether it takes the place of a value, which must not be lost for an input that is not given.
    pub replaces: bool,
}

#[derive(Clone)]
pub enum Form {
    Term(Term),
    /// Each field with the place of its name.
    Object(Vec<(String, Location, Given)>),
    Array(Vec<Given>),
    /// It has an error, which is reported.
    Broken,
}

impl Given {
    pub fn new(written: &Written<'_>, form: Form) -> Self {
        Self { pointer: written.pointer.clone(), at: written.at(), form, replaces: false }
    }

    /// What it stands for, unless it is an object or an array with an expression in it.
    pub fn term(&self) -> Option<Term> {
        Some(Term::Fixed(match &self.form {
            Form::Term(term) => return Some(term.clone()),
            Form::Object(fields) => fields
                .iter()
                .map(|it| Some((it.0.clone(), it.2.constant()?)))
                .collect::<Option<_>>()?,
            Form::Array(items) => items.iter().map(Self::constant).collect::<Option<_>>()?,
            Form::Broken => return None,
        }))
    }

    /// Its value, if it has no expression in it.
    pub fn constant(&self) -> Option<Value> {
        if let Term::Fixed(value) = self.term()? { Some(value) } else { None }
    }

    pub fn child(&self, token: &Token) -> Option<&Self> {
        match &self.form {
            Form::Object(fields) => fields.iter().find(|it| it.0 == token.text()).map(|it| &it.2),
            Form::Array(items) => items.get(usize::try_from(token.index()?).ok()?),
            _ => None,
        }
    }
}

impl Term {
    /// These as one string.
    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Self {
        let (mut holes, mut plain) = (Vec::new(), String::new());
        for part in parts {
            let (inner, end) = match part {
                Self::Fixed(Value::String(text)) => (Vec::new(), text),
                Self::Fixed(other) => (Vec::new(), other.to_string()),
                Self::Place(place) => {
                    (vec![(String::new(), place.single().as_text())], String::new())
                }
                Self::Text(holes, end) => (holes, end),
            };
            holes.extend(inner.into_iter().map(|it| (std::mem::take(&mut plain) + &it.0, it.1)));
            plain += &end;
        }
        if holes.is_empty() { Self::Fixed(plain.into()) } else { Self::Text(holes, plain) }
    }

    pub fn places(&self) -> Vec<&Place> {
        match self {
            Self::Fixed(_) => Vec::new(),
            Self::Place(place) => vec![place],
            Self::Text(holes, _) => holes.iter().map(|(_, place)| place).collect(),
        }
    }

    /// The text of the plan's expression for it.
    pub fn expression(&self) -> String {
        match self {
            Self::Fixed(value) => format!("?? {value}"),
            Self::Place(place) => place.operand(),
            Self::Text(holes, end) => {
                let holes = holes
                    .iter()
                    .map(|(before, it)| format!("{}, {}, ", json!(before), it.operand()));
                format!("text({}{})", holes.collect::<String>(), json!(end))
            }
        }
    }

    /// The text of the plan's template for it, whose holes have this embedding.
    pub fn template(&self, embedding: &str) -> String {
        let plain = |text: &str| text.replace('{', "{{").replace('}', "}}");
        match Self::joined([self.clone()]) {
            Self::Text(holes, end) => {
                let hole = |(before, it): &(String, Place)| {
                    format!("{}{{{embedding}:{}}}", plain(before), it.operand())
                };
                holes.iter().map(hole).collect::<String>() + &plain(&end)
            }
            Self::Fixed(Value::String(text)) => plain(&text),
            _ => String::new(),
        }
    }

    /// What these moves, which are written in a string, lead to. One that leads nowhere is reported.
    pub fn descend(
        self,
        cx: &mut Context<'_>,
        written: &Written<'_>,
        moves: &[Move],
    ) -> Option<Self> {
        moves.iter().try_fold(self, |term, Move { to, range }| {
            let at = written.within(range.clone());
            let found = match term {
                Self::Place(place) => return place.descend(cx, to, at).map(Self::Place),
                Self::Fixed(Value::Array(items)) => {
                    to.index().and_then(|it| items.into_iter().nth(usize::try_from(it).ok()?))
                }
                Self::Fixed(value) => value.get(to.text()).cloned(),
                Self::Text(..) => None,
            };
            if found.is_none() {
                let message = format!("that value has no field {}", quoted(&to.text()));
                cx.report(Diagnostic::new(&arazzo::UNKNOWN_FIELD, at, message));
            }
            found.map(Self::Fixed)
        })
    }
}

impl Place {
    pub fn new(step: Option<(usize, String)>, facet: Facet, root: Schema, owner: String) -> Self {
        let (selectors, picks) = Default::default();
        Self {
            step,
            facet,
            root: root.into(),
            owner,
            selectors,
            picks,
            is_many: false,
            is_only: false,
        }
    }

    /// All of the input.
    pub fn of_input(input: &Input) -> Self {
        Self::new(None, Facet::Value, input.complete.clone(), "the inputs".to_owned())
    }

    pub fn with_key(mut self, name: &str) -> Self {
        self.selectors.push(Selector::Key(name.to_owned()));
        self
    }

    /// For a use that takes no array, where a query must find one node.
    pub fn single(self) -> Self {
        Self { is_only: self.is_many, is_many: false, ..self }
    }

    /// For a use that takes text, which a file has inside it.
    pub fn as_text(&self) -> Self {
        if self.found().outline.is_file() { self.clone().with_key("text") } else { self.clone() }
    }

    pub fn source(&self) -> Option<usize> {
        self.step.as_ref().map(|(index, _)| *index)
    }

    fn path(&self) -> String {
        let is_word = |name: &str| {
            !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "_-".contains(it))
        };
        let spell = |selector: &Selector| match selector {
            Selector::Key(name) if !is_word(name) => format!("[{}]", json!(name)),
            other => other.to_string(),
        };
        let start = self.step.as_ref().map_or(INPUT.to_owned(), |(_, id)| Path::start_at(id));
        let facet = match self.facet {
            Facet::Status => "#status",
            Facet::Headers => "#headers",
            Facet::Url => "#url",
            _ => "",
        };
        format!("{start}{facet}{}", self.selectors.iter().map(spell).collect::<String>())
    }

    /// As a plan writes it.
    pub fn operand(&self) -> String {
        let picks: String = self.picks.iter().map(|it| format!(", {}", json!(it))).collect();
        match (self.picks.is_empty(), self.is_many) {
            (true, _) if self.is_only => format!("value({})", self.path()),
            (true, _) => self.path(),
            (false, true) => format!("nodes({}{picks})", self.path()),
            (false, false) => format!("pick({}{picks})", self.path()),
        }
    }

    /// What the schemas say of it.
    pub fn found(&self) -> Found<'_> {
        let expression =
            Expression::parse_extended(&self.path()).ok().filter(|_| self.picks.is_empty());
        let typed = expression
            .and_then(|it| follow(&it.operands.first()?.path, Outline::of(&self.root)).ok());
        Found { has_wildcard: self.is_many, ..typed.unwrap_or_else(|| Found::at(Outline::any())) }
    }

    /// What it is called in messages.
    pub fn name(&self) -> String {
        let token = |selector: &Selector| match selector {
            Selector::Key(name) => format!("/{name}"),
            other => format!("/{}", other.to_string().trim_matches(['[', ']'])),
        };
        match self.selectors.iter().map(token).collect::<String>() {
            pointer if pointer.is_empty() => self.owner.clone(),
            pointer => format!("{} of {}", quoted(&pointer), self.owner),
        }
    }

    pub fn descend(mut self, cx: &mut Context<'_>, to: &Token, at: Location) -> Option<Self> {
        if self.is_many && !self.picks.is_empty() {
            cx.report(unsupported(at, "a pointer into the nodes that a query finds"));
            return None;
        }
        let (outline, name) = (self.found().outline, to.text());
        let field = Some(Selector::Key(name.clone())).filter(|_| !matches!(to, Token::Element(_)));
        if self.step.is_some() && field.is_some() && outline.deprecates(&name) {
            deprecation::warn(cx, &name, at.clone());
        }
        let exists = |selector: &Selector| outline.select(selector).is_some();
        match (field.filter(exists), to.index().map(Selector::Index).filter(exists)) {
            (Some(only), None) | (None, Some(only)) if self.picks.is_empty() => {
                self.selectors.push(only)
            }
            (None, None) => {
                let message = format!("{} has no field {}", self.name(), quoted(&name));
                let error = Diagnostic::new(&arazzo::UNKNOWN_FIELD, at, message);
                let first = name.split('.').next().unwrap_or_default();
                match outline.kinds() {
                    Kinds::NULL => {
                        cx.report(error.with_label("with that status, there is no such value"))
                    }
                    _ if outline.is_file() => cx.report(error.with_label("it is a file")),
                    _ if outline.lists(first) => {
                        cx.report(error.with_help(
                            "in a JSON Pointer, `/` leads into a field, and `.` does not",
                        ));
                    }
                    kinds if kinds.meets(Kinds::OBJECT) => {
                        report_unknown(cx, error, &name, &outline.fields())
                    }
                    _ => cx.report(error.with_label(what_it_is(&outline))),
                }
                return None;
            }
            // Only the value can say whether a number is a field or an index.
            _ => self.picks.push(match to {
                Token::Element(index) => format!("$[{index}]"),
                Token::Field(name) => format!("$[{}]", json!(name)),
                Token::Either(name) => agentbind_core::pointer::join("", name),
            }),
        }
        Some(self)
    }
}
