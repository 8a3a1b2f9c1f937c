//! One object of arguments, from the parameters and the body of a request.

use std::rc::Rc;

use agentbind_core::Kinds;
use agentbind_core::exact::Map;
use agentbind_core::recipe::Style;
use agentbind_core::recipe::route::Route;
use agentbind_core::schema::{Keyword, Named, Node, Note, One};
use agentbind_schema::Fields;

use super::Schemas;
use super::request::Declared;
use crate::check::catalog::draft::Unread;
use crate::check::types;
use crate::model::{Placement, RequestPart};

/// The schema of the arguments, where those go that the route alone would misplace, and their styles.
pub fn combine<'a>(
    schemas: &Rc<Schemas<'a>>,
    route: &Route,
    request: Vec<Declared>,
) -> (Unread<'a>, Vec<Placement>, Vec<(String, Style)>) {
    let mut arguments = Arguments::default();
    let (mut problems, mut styles) = (Vec::new(), Vec::new());
    let mut others = Node::from(Kinds::NONE);
    for Declared { name, part, required, description, schema, style, .. } in request {
        let mut schema = match schema.map(|entry| schemas.fragment(&entry)) {
            Some(fragment) => fragment.map_err(|found| problems.extend(found)).unwrap_or_default(),
            None if part == RequestPart::Body => Node::default(),
            None => Kinds::STRING.into(),
        };
        let whole = (part == RequestPart::Body).then(|| schemas.bundle(schema.clone()));
        if let Some(fields) = whole.as_ref().and_then(Fields::of) {
            for (name, schema) in fields.properties {
                let required = fields.required.contains(&&name);
                arguments.add(route, &name, RequestPart::Field, required, schema);
            }
            others = fields.others.filter(|_| route.method.has_body()).cloned().unwrap_or(others);
            continue;
        }
        if let Some(description) = description {
            schema.set(Keyword::Note(Note::Description, description.into()));
        }
        let parameter = arguments.add(route, &name, part, required, schema);
        styles.extend(style.map(|style| (parameter, style)));
    }
    let root = Node(vec![
        Kinds::OBJECT.into(),
        Keyword::Named(Named::Properties, arguments.properties),
        Keyword::Required(arguments.required),
        Keyword::One(One::AdditionalProperties, others),
    ]);
    let schemas = schemas.clone();
    let input: Unread = Box::new(move |cx| {
        let is_right = problems.is_empty();
        types::report(cx, schemas.document, "", problems);
        is_right.then(|| schemas.bundle(root).without_requiring(Note::ReadOnly))
    });
    (input, arguments.placements, styles)
}

#[derive(Default)]
struct Arguments {
    properties: Map<Node>,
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
        schema: Node,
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
