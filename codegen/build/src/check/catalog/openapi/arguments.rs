//! One object of arguments, from the parameters and the body of a request.

use agentbind_core::recipe::Style;
use agentbind_core::recipe::route::Route;
use agentbind_schema::Schema;
use serde_json::{Map, Value, json};

use super::Schemas;
use super::direction::unrequire;
use super::request::Declared;
use crate::check::catalog::draft::Unread;
use crate::check::types;
use crate::model::{Placement, RequestPart};

/// Keywords that do not stop the fields of a body from being arguments of their own.
const HARMLESS: &[&str] = &["title", "description", "default", "deprecated", "$defs"];
/// How many `$ref` and `allOf` a body may be made of.
const MAX_PIECES: usize = 64;

/// The schema of the arguments, where those go that the route alone would misplace, and their styles.
pub fn combine<'a>(
    schemas: &Schemas<'a>,
    route: &Route,
    request: Vec<Declared>,
) -> (Unread<'a>, Vec<Placement>, Vec<(String, Style)>) {
    let mut arguments = Arguments::default();
    let (mut problems, mut styles) = (Vec::new(), Vec::new());
    let mut others = Value::Bool(false);
    for Declared { name, part, required, description, schema, style, .. } in request {
        let mut schema = match schema.map(|entry| schemas.fragment(&entry)) {
            Some(fragment) => fragment.map_err(|found| problems.extend(found)).unwrap_or(json!({})),
            None if part == RequestPart::Body => json!({}),
            None => json!({ "type": "string" }),
        };
        let whole = (part == RequestPart::Body).then(|| schemas.bundle(schema.clone()));
        if let Some(fields) = whole.as_ref().and_then(Fields::of) {
            for (name, schema) in fields.properties {
                let required = fields.required.contains(&name.as_str());
                arguments.add(route, &name, RequestPart::Field, required, schema);
            }
            others = fields.others.filter(|_| route.method.has_body()).cloned().unwrap_or(others);
            continue;
        }
        if let (Some(schema), Some(description)) = (schema.as_object_mut(), description) {
            schema.insert("description".into(), description.into());
        }
        let parameter = arguments.add(route, &name, part, required, schema);
        styles.extend(style.map(|style| (parameter, style)));
    }
    let schema = schemas.bundle(json!({
        "type": "object",
        "properties": arguments.properties,
        "required": arguments.required,
        "additionalProperties": others,
    }));
    let document = schemas.document;
    let input: Unread = Box::new(move |cx| {
        let is_right = problems.is_empty();
        types::report(cx, document, "", problems);
        is_right.then(|| unrequire(schema, "readOnly"))
    });
    (input, arguments.placements, styles)
}

#[derive(Default)]
struct Arguments {
    properties: Map<String, Value>,
    required: Vec<String>,
    placements: Vec<Placement>,
}

impl Arguments {
    /// A name that is taken gets its place as a prefix: `id` in the path, then `body_id`.
    fn add(
        &mut self,
        route: &Route,
        name: &str,
        part: RequestPart,
        required: bool,
        schema: Value,
    ) -> String {
        let prefix = match part {
            RequestPart::Path => "path",
            RequestPart::Query => "query",
            RequestPart::Header => "header",
            RequestPart::Field => "body",
            RequestPart::Body => "request",
        };
        let mut parameter = name.to_owned();
        while self.properties.contains_key(&parameter) {
            parameter = format!("{prefix}_{parameter}");
        }
        self.required.extend(required.then(|| parameter.clone()));
        self.properties.insert(parameter.clone(), schema);
        if parameter != name || part != RequestPart::by_default(route, name) {
            self.placements.push(Placement {
                parameter: parameter.clone(),
                part,
                wire_name: name.to_owned(),
            });
        }
        parameter
    }
}

/// A body that is an object with listed fields, and with no rule that ties them together.
#[derive(Default)]
struct Fields<'a> {
    properties: Map<String, Value>,
    required: Vec<&'a str>,
    /// Its `additionalProperties`.
    others: Option<&'a Value>,
}

impl<'a> Fields<'a> {
    fn of(body: &'a Schema) -> Option<Self> {
        let mut fields = Self::default();
        let mut pieces = vec![body.as_value()];
        for _ in 0..MAX_PIECES {
            let Some(piece) = pieces.pop() else {
                for name in &fields.required {
                    fields.properties.entry(*name).or_insert(json!({}));
                }
                return (!fields.properties.is_empty()).then_some(fields);
            };
            for (keyword, value) in piece.as_object()? {
                match keyword.as_str() {
                    "$ref" => pieces.push(body.definition(value.as_str()?)),
                    "allOf" => pieces.extend(value.as_array()?.iter().rev()),
                    "properties" => value.as_object()?.iter().for_each(|(k, v)| fields.add(k, v)),
                    "required" => {
                        fields.required.extend(value.as_array()?.iter().filter_map(Value::as_str));
                    }
                    "additionalProperties" => fields.others = Some(value),
                    "type" if *value == "object" || *value == json!(["object", "null"]) => {}
                    other if HARMLESS.contains(&other) => {}
                    _ => return None,
                }
            }
        }
        None
    }

    fn add(&mut self, name: &str, schema: &Value) {
        match self.properties.get_mut(name) {
            Some(earlier) => *earlier = json!({ "allOf": [earlier.take(), schema] }),
            None => drop(self.properties.insert(name.to_owned(), schema.clone())),
        }
    }
}
