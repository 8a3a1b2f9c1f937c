//! A parameter that a step sets: what it takes, and where it goes.

use super::Scope;
use crate::check::Context;
use crate::check::catalog::unknown_parameter;
use crate::diagnostic::codes::recipe;
use crate::model::{Kinds, Outline, RequestPart};

pub struct Target<'a> {
    pub name: &'a str,
    /// Anything, if no schema says.
    pub outline: Outline<'a>,
    pub required: bool,
    /// Whether a schema lets it be left out.
    pub optional: bool,
    /// Its part of the request, in a `rest` step whose route is known.
    pub part: Option<RequestPart>,
    /// It is a string that travels as text, so a number or a boolean can be written for it.
    pub takes_text: bool,
    /// So can an array, since it is in the query of a GET request.
    pub joins_arrays: bool,
    /// Its style has a way to write an object.
    pub writes_objects: bool,
}

impl<'a> Target<'a> {
    /// `None` if the tool has no such parameter.
    pub fn of(scope: &'a Scope, index: usize, name: &'a str) -> Option<Self> {
        let (tool, parameters) = (scope.tools[index].as_deref(), scope.parameters(index));
        let outline = parameters.as_ref().map_or(Some(Outline::any()), |all| all.field(name))?;
        let required = parameters.as_ref().is_some_and(|all| all.requires(name));
        let tool = tool.filter(|_| scope.step(index).transport.as_str() == "rest");
        let part = tool.and_then(|tool| Some(tool.place_of(name)?.0));
        // A route that only the client will know may be a GET too.
        let is_unrouted = tool.is_some_and(|tool| tool.route.is_none());
        let is_string = outline.kinds() & (Kinds::STRING | Kinds::ARRAY) == Kinds::STRING;
        let takes_text = is_string && (is_unrouted || part.and_then(text_place).is_some());
        let in_get_query = tool.is_some_and(|tool| tool.is_in_get_query(name));
        let joins_arrays = takes_text && (is_unrouted || in_get_query);
        let optional = parameters.is_some() && !required;
        let writes_objects = tool.is_some_and(|tool| tool.wire.writing_of(name).takes_objects);
        Some(Self {
            name,
            outline,
            required,
            optional,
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
        Self::of(scope, index, name).or_else(|| {
            let (tool, parameters) = (scope.tools[index].as_ref()?, scope.parameters(index)?);
            let at = scope.document.key(pointer);
            cx.report(unknown_parameter(&recipe::UNKNOWN_PARAMETER, tool, &parameters, name, at));
            None
        })
    }

    /// Stands in for a parameter that the tool does not have, and takes anything.
    pub fn unknown(name: &'a str) -> Self {
        Self {
            name,
            outline: Outline::any(),
            required: false,
            optional: false,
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
