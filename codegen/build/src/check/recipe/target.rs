//! A parameter that a step sets: what it takes, and where it goes.

use std::ops::Range;

use agentbind_core::recipe::Payload;
use agentbind_schema::Schema;

use super::Scope;
use crate::check::catalog::{Descent, descend, unknown_parameter};
use crate::check::follow::what_it_is;
use crate::check::{Context, deprecation};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, closest, quoted};
use crate::model::{Key, Kinds, Mapping, Outline, RequestPart, Tool};

pub struct Target<'a> {
    pub name: &'a str,
    /// The parameter, and the fields and elements inside it that the name leads through.
    pub keys: Vec<Key>,
    /// The bytes of each of those in the name.
    pub ranges: Vec<Range<usize>>,
    /// The object or the array that holds each of those. It is empty if no schema says.
    pub holders: Vec<Outline<'a>>,
    /// Whether a schema names it.
    pub is_listed: bool,
    /// Anything, if no schema says.
    pub outline: Outline<'a>,
    /// Whether a schema or its route says that no call can do without it.
    pub required: bool,
    /// Its part of the request, in a `rest` step whose route is known.
    pub part: Option<RequestPart>,
    /// It is a string that travels as text, so a number or a boolean can be written for it.
    pub takes_text: bool,
    /// So can an array, since it is in the query of a GET request.
    pub joins_arrays: bool,
    /// Its style has a way to write an object.
    pub writes_objects: bool,
}

/// What the value of an expression is for.
#[derive(Clone, Copy)]
pub struct Need<'a> {
    /// The parameter. `None` for the elements of a fan-out.
    pub parameter: Option<&'a str>,
    /// Whether a `?` can do without it.
    pub optional: bool,
    pub takes_null: bool,
    pub takes_null_elements: bool,
}

impl<'a> Target<'a> {
    /// `None` if the tool has no such parameter.
    pub fn of(scope: &'a Scope, index: usize, name: &'a str) -> Option<Self> {
        let (tool, descent) =
            (scope.tools[index].as_deref(), descend(scope.parameters(index), name));
        Self::new(tool.filter(|_| scope.is_rest(index)), name, descent)
    }

    /// The same for a name that is taken apart. `tool` is given only if the call goes over REST.
    pub fn new(tool: Option<&Tool>, name: &'a str, descent: Descent<'a>) -> Option<Self> {
        let Descent { keys, holders, ranges } = descent;
        let (holder, key) = (holders.last(), keys.last()?);
        let outline = holder.map_or(Some(Outline::any()), |all| all.at(key))?;
        let is_listed =
            holder.is_some_and(|all| key.name().map_or(!all.is_unknown(), |it| all.lists(it)));
        // A field travels as its parameter does, and is never turned into text.
        let tool = tool.filter(|_| keys.len() == 1);
        let part = tool.and_then(|tool| Some(tool.place_of(name)?.0));
        // A route that only the client will know may be a GET too.
        let is_unrouted = tool.is_some_and(|tool| tool.route.is_none());
        let is_string = outline.kinds() & (Kinds::STRING | Kinds::ARRAY) == Kinds::STRING;
        let takes_text = is_string && (is_unrouted || part.and_then(text_place).is_some());
        let in_get_query = tool.is_some_and(|tool| tool.is_in_get_query(name));
        let joins_arrays = takes_text && (is_unrouted || in_get_query);
        let required =
            holder.is_some_and(|all| all.always_has(key)) || part == Some(RequestPart::Path);
        let writes_objects = tool.is_some_and(|tool| tool.wire.writing_of(name).takes_objects);
        Some(Self {
            name,
            keys,
            ranges,
            holders,
            is_listed,
            outline,
            required,
            part,
            takes_text,
            joins_arrays,
            writes_objects,
        })
    }

    /// The parameter whose name is the key at `pointer`, which is reported if there is none.
    pub fn named_at(
        cx: &mut Context<'_>,
        scope: &'a Scope,
        index: usize,
        name: &'a str,
        pointer: &str,
    ) -> Option<Self> {
        let tool = scope.tools[index].as_ref();
        let Some(target) = Self::of(scope, index, name) else {
            let Descent { holders, mut ranges, .. } = descend(scope.parameters(index), name);
            let (holder, range) = (holders.last()?, ranges.pop()?);
            let (start, mut key) = (range.start, &name[range]);
            if closest(key, holder.fields()).is_none_or(|meant| !meant.contains(['.', '['])) {
                key = key.split('.').next().filter(|it| !it.is_empty()).unwrap_or(key);
                key = key.split('[').next().filter(|it| !it.is_empty()).unwrap_or(key);
            }
            let at = match key == name {
                true => scope.document.key(pointer),
                false => scope.document.within_key(pointer, start..start + key.len()),
            };
            cx.report(match name[..start].strip_suffix('.') {
                None if start == 0 => {
                    unknown_parameter(&recipe::UNKNOWN_PARAMETER, tool?, holder, key, at)
                }
                None => {
                    let message =
                        format!("{} has no element {}", quoted(&name[..start]), quoted(key));
                    let label = match holder.kinds().meets(Kinds::ARRAY) {
                        true => "indexes count from 0, up to what its schema allows".to_owned(),
                        false => what_it_is(holder),
                    };
                    Diagnostic::new(&recipe::UNKNOWN_PARAMETER, at, message).with_label(label)
                }
                Some(owner) => {
                    let message = format!("{} has no field {}", quoted(owner), quoted(key));
                    let error = Diagnostic::new(&recipe::UNKNOWN_PARAMETER, at, message);
                    error.with_label(what_it_is(holder)).with_suggestion(key, holder.fields())
                }
            });
            return None;
        };
        for ((holder, key), range) in target.holders.iter().zip(&target.keys).zip(&target.ranges) {
            if let Some(key) = key.name().filter(|it| holder.deprecates(it)) {
                deprecation::warn(
                    cx,
                    key,
                    match key == name {
                        true => scope.document.key(pointer),
                        false => scope.document.within_key(pointer, range.clone()),
                    },
                );
            }
        }
        let outer = Self::of(scope, index, target.parameter());
        let outer = outer.filter(|_| target.keys[1..].iter().any(|key| key.name().is_some()));
        if let Some(place) = outer.and_then(|outer| outer.text_place()) {
            let object = target.keys.iter().rposition(|key| key.name().is_some())?;
            let message = format!(
                "{} is an object, which cannot go in {place}",
                quoted(target.prefix(object))
            );
            cx.report(Diagnostic::new(
                &recipe::UNSENDABLE_VALUE,
                scope.document.key(pointer),
                message,
            ));
        }
        Some(target)
    }

    /// The parameter that it is, or is a part of.
    pub fn parameter(&self) -> &'a str {
        self.prefix(1)
    }

    /// The name of what its first `count` keys lead to, which are at least one.
    pub fn prefix(&self, count: usize) -> &'a str {
        &self.name[..self.ranges[count - 1].end]
    }

    /// Its schema with all its rules, if it has one.
    pub fn schema(&self) -> Option<Schema> {
        Some(self.holders.last()?.selected_schema(&self.keys.last()?.selector()))
    }

    pub fn is_secret(&self, scope: &Scope, index: usize) -> bool {
        scope.tools[index].as_ref().is_some_and(|it| self.is_secret_of(it, scope.is_local(index)))
    }

    /// In a parameter that is secret for a password inside it, only that password is.
    pub fn is_secret_of(&self, tool: &Tool, is_local: bool) -> bool {
        let is_beside_a_password = || {
            self.keys.len() > 1
                && self.holders[0].field_schema(self.parameter()).has_password()
                && !self.schema().is_some_and(|it| it.has_password())
        };
        // A recipe's parameter that is a step's id is secret only in what that step's tool marks.
        match tool.password_fields.get(self.parameter()).filter(|_| is_local) {
            Some(marked) if self.keys.len() > 1 => {
                let inside = |name: &String| self.schema().is_some_and(|it| it.has_field(name));
                marked.iter().any(|name| {
                    self.keys[1..].iter().any(|key| key.name() == Some(name)) || inside(name)
                })
            }
            _ => tool.secrets.iter().any(|it| it == self.parameter()) && !is_beside_a_password(),
        }
    }

    /// The mapping that sets it from a path.
    pub fn mapping(&self, path: &str) -> Mapping {
        Mapping {
            parameter: self.name.to_owned(),
            keys: self.keys.clone(),
            target: None,
            path: path.to_owned(),
            is_text: false,
            optional: !self.required,
            joined: false,
            parsed: false,
            nullable: self.allows_null(Some(self.outline.clone())),
            nullable_elements: self.allows_null(self.outline.elements()),
        }
    }

    /// Whether a schema allows `null` there. No schema at all does not.
    fn allows_null(&self, place: Option<Outline<'_>>) -> bool {
        let has_schema = self.is_listed && !self.holders.is_empty() || !self.outline.is_unknown();
        has_schema && place.is_some_and(|it| it.kinds().meets(Kinds::NULL))
    }

    /// What a path must find for it, which is a text if it `is_text`.
    pub fn need(&self, scope: &Scope, index: usize, is_text: bool) -> Need<'a> {
        let tool = scope.tools[index].as_deref().filter(|_| scope.is_rest(index));
        let is_json = tool.is_none_or(|tool| match tool.place_of(self.parameter()) {
            Some((RequestPart::Field | RequestPart::Body, _)) => tool.wire.payload == Payload::Json,
            place => place.is_none(),
        });
        let Mapping { nullable, nullable_elements, .. } = self.mapping("");
        Need {
            parameter: Some(self.name),
            optional: !self.required || self.keys.len() > 1,
            takes_null: nullable && is_json && !is_text,
            takes_null_elements: nullable_elements && is_json,
        }
    }

    /// Stands in for a parameter that the tool does not have, and takes anything.
    pub fn unknown(name: &'a str) -> Self {
        Self {
            name,
            keys: vec![Key::Name(name.to_owned())],
            ranges: std::iter::once(0..name.len()).collect(),
            holders: Vec::new(),
            is_listed: true,
            outline: Outline::any(),
            required: false,
            part: None,
            takes_text: false,
            joins_arrays: false,
            writes_objects: false,
        }
    }

    /// Its part of the request in words, if only text can go there.
    pub fn text_place(&self) -> Option<&'static str> {
        text_place(self.part.filter(|_| !self.writes_objects)?)
    }
}

fn text_place(part: RequestPart) -> Option<&'static str> {
    match part {
        RequestPart::Path => Some("a path"),
        RequestPart::Query => Some("a query"),
        RequestPart::Header => Some("a header"),
        RequestPart::Cookie => Some("a cookie"),
        RequestPart::Field | RequestPart::Body => None,
    }
}
