//! One object of arguments, from the parameters and the body of a request.

use std::rc::Rc;

use agentbind_core::Kinds;
use agentbind_core::exact::Map;
use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::{Payload, Style, Writing};
use agentbind_core::schema::{Keyword, List, Named, Node, Note, One, Pick};
use agentbind_schema::{Fields, Problem, file_schema};

use super::body::Body;
use super::description::Description;
use super::operation;
use super::parameter::Parameter;
use crate::check::Context;
use crate::check::catalog::draft::Unread;
use crate::check::catalog::located::Located;
use crate::model::{Outline, Placement, RequestPart, Wire};

/// The arguments of one operation, and how they become its request.
pub struct Arguments<'r, 'a> {
    api: &'r Rc<Description<'a>>,
    route: Route<'r>,
    wire: Wire,
    properties: Map<Node>,
    required: Vec<String>,
    /// The schema of the arguments that are not listed.
    others: Node,
    /// Those that tie the fields of the body together.
    rules: Vec<Keyword>,
    problems: Vec<Problem>,
}

impl<'r, 'a> Arguments<'r, 'a> {
    pub fn new(api: &'r Rc<Description<'a>>, route: Route<'r>) -> Self {
        // An override may give a method that has no body one that has.
        let media_type = (!route.method.has_body()).then(|| Wire::JSON.to_owned());
        let wire = Wire { style: Style::Repeated, media_type, ..Wire::default() };
        let (properties, required, rules, problems) = Default::default();
        Self { api, route, wire, properties, required, others: Kinds::NONE.into(), rules, problems }
    }

    pub fn finish(self) -> (Unread<'a>, Wire) {
        let mut root = Node(vec![
            Kinds::OBJECT.into(),
            Keyword::Named(Named::Properties, self.properties),
            Keyword::Required(self.required),
            Keyword::One(One::AdditionalProperties, self.others),
        ]);
        root.0.extend(self.rules);
        let (api, problems) = (self.api.clone(), self.problems);
        let input: Unread = Box::new(move |cx| {
            let is_right = problems.is_empty();
            api.report(cx, problems);
            is_right.then(|| api.bundle(root).without_requiring(Note::ReadOnly))
        });
        (input, self.wire)
    }

    pub fn add_parameter(&mut self, parameter: Parameter<'a>) {
        let Parameter {
            name,
            wire_name,
            part,
            required,
            deprecated,
            description,
            schema,
            mut writing,
        } = parameter;
        let undeclared =
            if writing.style == Style::Json { Node::default() } else { Kinds::STRING.into() };
        let mut schema = self.resolved(schema.as_ref(), undeclared);
        if deprecated {
            schema.set(Keyword::Note(Note::Deprecated, true.into()));
        }
        let name = self.add((&name, &wire_name), part, required, described(schema, description));
        writing.keeps_reserved |= part == RequestPart::Path && operation::is_greedy(&wire_name);
        if writing != Writing::of(Style::Repeated) {
            self.wire.styles.push((name, writing));
        }
    }

    pub fn add_body(&mut self, cx: &mut Context<'_>, body: &Body<'a>) {
        (self.wire.media_type, self.wire.payload) = (Some(body.media_type.clone()), body.payload);
        let node = self.body_schema(body);
        let schema = self.api.bundle(node.clone());
        let is_form = matches!(body.payload, Payload::Form | Payload::Multipart);
        let Some(fields) = Fields::of(&schema).filter(|_| body.payload != Payload::Raw) else {
            let outline = Outline::of(&schema);
            for name in outline.fields().into_iter().filter(|_| is_form) {
                self.wire.fields.extend(body.field(
                    cx,
                    self.api,
                    (name, outline.field_schema(name).root()),
                ));
            }
            let node =
                described(self.with_files(body, node, true), body.declared.description.clone());
            let name = self.add(("body", "body"), RequestPart::Body, body.declared.required, node);
            return self
                .wire
                .styles
                .extend(body.is_file.then(|| (name, Writing::of(Style::Parts).file())));
        };
        let is_needed = body.declared.required;
        if is_needed != self.route.method.has_body() {
            self.wire.needs_body = Some(is_needed);
        }
        let is_required = |name: &String| {
            fields.required.contains(&name) && !self.is_read_only(&fields.properties[name])
        };
        let required: Vec<_> = fields.properties.keys().filter(|name| is_required(name)).collect();
        let mut names = Map::new();
        for (name, node) in all_properties(&fields) {
            self.wire
                .fields
                .extend(is_form.then(|| body.field(cx, self.api, (&name, &node))).flatten());
            let is_required = is_needed && required.contains(&&name);
            let node = self.with_files(body, node, false);
            let argument = self.add((&name, &name), RequestPart::Field, is_required, node);
            names.insert(name, argument);
        }
        if !is_needed && !required.is_empty() {
            let others = |name: &String| {
                required.iter().filter(|it| **it != name).map(|it| names[*it].clone()).collect()
            };
            let needs = names.iter().map(|(name, argument)| (argument.clone(), others(name)));
            let needs: Map<Vec<_>> = needs.filter(|(_, it): &(_, Vec<_>)| !it.is_empty()).collect();
            self.rules.extend((!needs.is_empty()).then_some(Keyword::DependentRequired(needs)));
        }
        self.add_children(&fields, &names);
        if let Some(others) = fields.others.filter(|_| self.route.method.has_body()) {
            self.others = others.clone();
        }
    }

    /// The rules by which the tag of a child asks for that child's fields.
    fn add_children(&mut self, parent: &Fields<'_>, names: &Map<String>) {
        let rule = |(pick, child): &(Pick, Fields<'_>)| {
            let tag = names.get(pick.property.as_ref()?)?.clone();
            let values = Keyword::Enum(pick.values.iter().map(|it| it.as_str().into()).collect());
            let is_child = [
                Keyword::Required(vec![tag.clone()]),
                Keyword::Named(Named::Properties, [(tag, values.into())].into()),
            ];
            let own = child.required.iter().filter(|it| {
                !parent.required.contains(it) && !self.is_read_only(&child.properties[**it])
            });
            let own: Vec<_> = own.map(|name| names[*name].clone()).collect();
            (!own.is_empty()).then(|| {
                Node(vec![
                    Keyword::One(One::If, Node(is_child.into())),
                    Keyword::One(One::Then, Keyword::Required(own).into()),
                ])
            })
        };
        let rules: Vec<_> = parent.children.iter().filter_map(rule).collect();
        self.rules.extend((!rules.is_empty()).then_some(Keyword::List(List::AllOf, rules)));
    }

    fn body_schema(&mut self, body: &Body<'a>) -> Node {
        let fields = &body.declared.fields;
        match body.payload {
            _ if body.is_file => file_schema(),
            Payload::Raw => Kinds::STRING.into(),
            Payload::Json => self.resolved(body.offer.schema.as_ref(), Node::default()),
            _ if fields.is_empty() => {
                self.resolved(body.offer.schema.as_ref(), Kinds::OBJECT.into())
            }
            _ => {
                let properties = fields.iter().map(|it| {
                    (it.name.clone(), self.resolved(it.schema.as_ref(), Node::default()))
                });
                let required = fields.iter().filter(|it| it.required).map(|it| it.name.clone());
                Node(vec![
                    Keyword::Named(Named::Properties, properties.collect()),
                    Keyword::Required(required.collect()),
                ])
            }
        }
    }

    fn with_files(&self, body: &Body<'a>, node: Node, in_properties: bool) -> Node {
        let schema = (body.payload == Payload::Multipart).then(|| self.api.bundle(Node::default()));
        schema.and_then(|schema| schema.with_files(&node, in_properties)).unwrap_or(node)
    }

    fn is_read_only(&self, property: &Node) -> bool {
        self.api.bundle(property.clone()).is_marked(Note::ReadOnly)
    }

    fn resolved(&mut self, entry: Option<&Located<'a>>, otherwise: Node) -> Node {
        let Some(entry) = entry else { return otherwise };
        self.api.fragment(entry).map_err(|found| self.problems.extend(found)).unwrap_or_default()
    }

    /// A name that is taken gets its place as a prefix: `id` in the path, then `body_id`.
    fn add(
        &mut self,
        (name, wire_name): (&str, &str),
        part: RequestPart,
        required: bool,
        schema: Node,
    ) -> String {
        let prefix = match part {
            RequestPart::Path => "path",
            RequestPart::Query => "query",
            RequestPart::Header => "header",
            RequestPart::Cookie => "cookie",
            RequestPart::Field => "body",
            RequestPart::Body => "request",
        };
        let mut parameter = name.to_owned();
        while self.properties.contains_key(&parameter) {
            parameter = format!("{prefix}_{parameter}");
        }
        self.required.extend(required.then(|| parameter.clone()));
        self.properties.insert(parameter.clone(), schema);
        if parameter != wire_name || part != RequestPart::by_default(&self.route, wire_name) {
            let wire_name = wire_name.to_owned();
            self.wire.placements.push(Placement { parameter: parameter.clone(), part, wire_name });
        }
        parameter
    }
}

fn described(mut schema: Node, description: Option<String>) -> Node {
    description
        .into_iter()
        .for_each(|text| schema.set(Keyword::Note(Note::Description, text.into())));
    schema
}

/// The properties of an object, and then those that only its children have.
fn all_properties(fields: &Fields<'_>) -> Map<Node> {
    let mut added = Map::<Vec<Node>>::new();
    for (name, node) in fields.children.iter().flat_map(|(_, child)| &child.properties) {
        let forms = added.entry(name.clone()).or_default();
        forms.extend((!forms.contains(node)).then(|| node.clone()));
    }
    added.retain(|name, _| !fields.properties.contains_key(name));
    let any_of = |mut forms: Vec<Node>| {
        if forms.len() == 1 { forms.remove(0) } else { Keyword::List(List::AnyOf, forms).into() }
    };
    fields
        .properties
        .clone()
        .into_iter()
        .chain(added.into_iter().map(|(name, forms)| (name, any_of(forms))))
        .collect()
}
