//! Adapts a response schema to the part of JSON Schema that a provider can hold a model to.
//!
//! A rule that the provider lacks moves into a description. The whole schema is enforced afterwards.

use agentbind_core::Kinds;
use agentbind_core::schema::{Canonical, Count, Keyword, List, Named, Node, Note, One};
use serde_json::{Value, json};

use super::Provider;
use super::capacity;

/// The property that holds a response which is no object, since the root must be one.
pub(super) const WRAPPER: &str = "value";

/// The formats that all three providers know.
const FORMATS: [&str; 7] = ["date", "date-time", "email", "ipv4", "ipv6", "time", "uuid"];

/// OpenAI's limit, which also keeps the grammars of the others small.
const MAX_DEPTH: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rules {
    /// Every field is required, and recursion, patterns and the bounds of numbers and arrays are known.
    OpenAi,
    /// Fields may be optional, and none of that is relied on.
    Plain,
}

impl Rules {
    /// `None` for a model that is older than structured output.
    pub fn of(model: &str, provider: Option<Provider>) -> Option<Self> {
        let is_any = |starts: &[&str]| starts.iter().any(|start| model.starts_with(start));
        match provider {
            Some(Provider::OpenAi)
                if model == "gpt-4" || is_any(&["gpt-3", "gpt-4-", "gpt-4o-2024-05"]) =>
            {
                None
            }
            Some(Provider::OpenAi) | None => Some(Self::OpenAi),
            Some(Provider::Anthropic)
                if is_any(&[
                    "claude-3",
                    "claude-opus-4-0",
                    "claude-opus-4-1",
                    "claude-opus-4-2025",
                ]) || is_any(&[
                    "claude-sonnet-4-0",
                    "claude-sonnet-4-2025",
                    "claude-sonnet-4-5",
                ]) =>
            {
                None
            }
            Some(Provider::Anthropic | Provider::Xai) => Some(Self::Plain),
        }
    }
}

pub(super) struct Format {
    pub sent: Value,
    /// The schema that is enforced.
    pub schema: Canonical,
    pub is_wrapped: bool,
}

impl Format {
    /// `None` if the provider's schemas cannot say what shape the response has, or if
    /// the model's `maker` would refuse the schema.
    pub fn new(schema: &Canonical, rules: Rules, maker: Option<Provider>) -> Option<Self> {
        let schema = schema.inlined();
        let adapter = Adapter { schema: &schema, rules };
        let mut root = &schema.root;
        while let Some(target) = schema.target(root).filter(|_| judges_nothing_beside(root)) {
            root = target;
        }
        let mut sent = adapter.node(root, 1)?;
        let is_wrapped = sent["type"] != "object";
        if is_wrapped {
            sent = json!({ "type": "object", "properties": { WRAPPER: sent }, "required": [WRAPPER], "additionalProperties": false });
        }
        if rules == Rules::OpenAi && !schema.definitions.is_empty() {
            let definitions = schema.definitions.values().enumerate();
            let definitions =
                definitions.map(|(index, it)| Some((format!("d{index}"), adapter.node(it, 1)?)));
            sent["$defs"] = definitions.collect::<Option<_>>()?;
        }
        capacity::takes(maker, &sent).then_some(Self { sent, schema, is_wrapped })
    }
}

struct Adapter<'a> {
    schema: &'a Canonical,
    rules: Rules,
}

impl Adapter<'_> {
    fn node(&self, node: &Node, depth: usize) -> Option<Value> {
        let branches = [node.list(List::AnyOf), node.list(List::OneOf)];
        let mut sent = match (node.reference(), branches) {
            _ if depth > MAX_DEPTH => return None,
            (Some(_), _) if !judges_nothing_beside(node) => return None,
            (Some(name), _) if self.rules == Rules::OpenAi => {
                // Nothing may stand beside a reference.
                return Some(
                    json!({ "$ref": format!("#/$defs/d{}", self.schema.definitions.get_index_of(name)?) }),
                );
            }
            // A recursive one ends at the limit on depth.
            (Some(_), _) => self.node(self.schema.target(node)?, depth + 1)?,
            (None, [[], []]) => self.typed(node, depth)?,
            (None, [branches, []] | [[], branches]) if judges_nothing_beside(node) => {
                json!({ "anyOf": branches.iter().map(|it| self.node(it, depth)).collect::<Option<Value>>()? })
            }
            (None, _) => return None,
        };
        let said = [node.note(Note::Description), sent.get("description")];
        let said: Vec<_> = said.into_iter().flatten().filter_map(Value::as_str).collect();
        if !said.is_empty() {
            sent["description"] = said.join(" ").into();
        }
        Some(sent)
    }

    fn typed(&self, node: &Node, depth: usize) -> Option<Value> {
        let kinds = kinds_of(node).filter(|it| *it != Kinds::NONE)?;
        let (mut sent, mut unsent) = (json!({ "type": kinds.to_value() }), json!({}));
        for keyword in &node.0 {
            let is_sent = match keyword {
                Keyword::Enum(_) | Keyword::Const(_) => {
                    let values = node.value_lists().next()?;
                    sent["enum"] = values
                        .iter()
                        .all(|it| !it.is_object() && !it.is_array())
                        .then_some(values)?
                        .into();
                    continue;
                }
                Keyword::Note(Note::Format, format) => FORMATS.iter().any(|it| format == it),
                Keyword::Type(..)
                | Keyword::Note(..)
                | Keyword::Required(_)
                | Keyword::Named(Named::Properties, _) => continue,
                Keyword::One(One::Items, _) => continue,
                Keyword::One(One::AdditionalProperties | One::UnevaluatedProperties, others)
                    if others.is_false() =>
                {
                    continue;
                }
                // They may bring fields or elements that a closed schema would rule out.
                Keyword::List(..)
                | Keyword::Named(..)
                | Keyword::Count(Count::MinProperties, _)
                | Keyword::One(
                    One::AdditionalProperties | One::UnevaluatedProperties | One::Then | One::Else,
                    _,
                ) => {
                    return None;
                }
                Keyword::Bound(..)
                | Keyword::MultipleOf(_)
                | Keyword::Count(Count::MinItems | Count::MaxItems, _) => {
                    self.rules == Rules::OpenAi
                }
                Keyword::Pattern(pattern) => {
                    let is_simple = pattern.starts_with('^')
                        && pattern.ends_with('$')
                        && !["(?", "\\b", "\\p", "\\1"].iter().any(|it| pattern.contains(it));
                    self.rules == Rules::OpenAi && is_simple
                }
                _ => false,
            };
            (if is_sent { &mut sent } else { &mut unsent })[keyword.name()] = keyword.to_value();
        }
        if kinds.meets(Kinds::ARRAY) {
            sent["items"] = self.node(node.one(One::Items)?, depth + 1)?;
        }
        if kinds.meets(Kinds::OBJECT) {
            self.add_fields(node, &mut sent, depth)?;
        }
        if unsent != json!({}) {
            sent["description"] = format!("It must also meet {unsent}.").into();
        }
        Some(sent)
    }

    fn add_fields(&self, node: &Node, sent: &mut Value, depth: usize) -> Option<()> {
        let fields = node
            .named(Named::Properties)
            .filter(|all| node.required().iter().all(|it| all.contains_key(it)))?;
        // Closing an object whose fields are not listed would leave the model nothing to say.
        let others = [One::AdditionalProperties, One::UnevaluatedProperties];
        let is_closed = others.into_iter().any(|it| node.one(it).is_some_and(Node::is_false));
        if fields.values().all(Node::is_false) && !is_closed {
            return None;
        }
        let (mut properties, mut required) = (json!({}), Vec::new());
        for (name, field) in fields.iter().filter(|(_, field)| !field.is_false()) {
            let (adapted, is_required) =
                (self.node(field, depth + 1)?, node.required().contains(name));
            let stands_for_absence = !is_required && self.rules == Rules::OpenAi;
            properties[name] = if stands_for_absence {
                json!({ "anyOf": [adapted, { "type": "null" }] })
            } else {
                adapted
            };
            required.extend((is_required || stands_for_absence).then_some(name));
        }
        (sent["properties"], sent["required"]) = (properties, json!(required));
        sent["additionalProperties"] = false.into();
        Some(())
    }
}

/// Whether the schema is a reference or a union, with at most a type and notes beside that.
fn judges_nothing_beside(node: &Node) -> bool {
    let others = node.0.iter().filter(|it| !matches!(it, Keyword::Note(..) | Keyword::Type(..)));
    others.count() == 1
}

/// What the schema states, or else what its values or its parts imply.
fn kinds_of(node: &Node) -> Option<Kinds> {
    let of_values = node
        .value_lists()
        .next()
        .map(|all| all.iter().fold(Kinds::NONE, |kinds, it| kinds | Kinds::of(it)));
    let stated = Some(node.kinds()).filter(|it| *it != Kinds::ALL);
    let of_parts = node
        .named(Named::Properties)
        .map(|_| Kinds::OBJECT)
        .or(node.one(One::Items).map(|_| Kinds::ARRAY));
    stated.or(of_values).or(of_parts)
}
