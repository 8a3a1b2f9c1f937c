//! A canonical schema to the rules that it stands for.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::Validator;
use crate::exact::number::Number;
use crate::pattern::Pattern;
use crate::{Kinds, pointer};

/// One schema. The rules that need the others to have run come last.
#[derive(Default)]
pub(super) struct Node {
    pub rules: Vec<Rule>,
    pub tracks_evaluated: bool,
}

pub(super) enum Rule {
    Type(Kinds),
    Enum(Vec<Value>),
    EqualsData(Data),
    Bound(&'static Comparison, Limit),
    MultipleOf(Number),
    Count(&'static Count, usize),
    Pattern(Pattern),
    Format(String),
    Items {
        prefix: Vec<Node>,
        rest: Option<Node>,
    },
    Contains {
        node: Node,
        min: usize,
        max: usize,
    },
    Unique,
    /// With a trigger, only if that property is present.
    Required {
        names: Vec<String>,
        trigger: Option<String>,
    },
    Properties(Properties),
    PropertyNames(Node),
    Dependent(String, Node),
    Ref(usize),
    All(Node),
    Branches {
        nodes: Vec<Node>,
        only_one: bool,
    },
    Not(Node),
    If {
        condition: Node,
        then: Node,
        otherwise: Node,
    },
    UnevaluatedItems(Node),
    UnevaluatedProperties(Node),
}

pub(super) struct Properties {
    /// In the schema's order.
    pub names: Vec<String>,
    /// Sorted by name.
    pub named: Vec<(String, Node)>,
    pub patterns: Vec<(Pattern, Node)>,
    pub additional: Option<Node>,
}

/// Ajv's `$data`: another value of the document.
pub(super) struct Data {
    pub levels_up: usize,
    pub keys: Vec<String>,
}

pub(super) enum Limit {
    Fixed(Number),
    Data(Data),
}

pub(super) struct Comparison {
    pub keyword: &'static str,
    pub words: &'static str,
    pub holds: fn(&Number, &Number) -> bool,
}

const COMPARISONS: &[Comparison] = &[
    Comparison { keyword: "minimum", words: "at least", holds: Number::ge },
    Comparison { keyword: "maximum", words: "at most", holds: Number::le },
    Comparison { keyword: "exclusiveMinimum", words: "greater than", holds: Number::gt },
    Comparison { keyword: "exclusiveMaximum", words: "less than", holds: Number::lt },
];

pub(super) struct Count {
    pub keyword: &'static str,
    pub of: Kinds,
    pub is_minimum: bool,
}

const COUNTS: &[Count] = &[
    Count { keyword: "minLength", of: Kinds::STRING, is_minimum: true },
    Count { keyword: "maxLength", of: Kinds::STRING, is_minimum: false },
    Count { keyword: "minItems", of: Kinds::ARRAY, is_minimum: true },
    Count { keyword: "maxItems", of: Kinds::ARRAY, is_minimum: false },
    Count { keyword: "minProperties", of: Kinds::OBJECT, is_minimum: true },
    Count { keyword: "maxProperties", of: Kinds::OBJECT, is_minimum: false },
];

pub(super) fn validator(canonical: &Value) -> Validator {
    let definitions = || entries(canonical.get("$defs"));
    let compiler =
        Compiler(definitions().zip(0..).map(|((name, _), id)| (name.as_str(), id)).collect());
    let definitions = definitions().map(|(_, schema)| compiler.node(schema)).collect();
    Validator { root: compiler.node(canonical), definitions }
}

/// The index of each definition.
struct Compiler<'a>(HashMap<&'a str, usize>);

impl Compiler<'_> {
    fn node(&self, schema: &Value) -> Node {
        let Value::Object(keywords) = schema else {
            let rules = Vec::from_iter((schema == false).then_some(Rule::Type(Kinds::NONE)));
            return Node { rules, tracks_evaluated: false };
        };
        let mut rules = value_rules(keywords);
        self.structure_rules(keywords, &mut rules);
        self.logic_rules(keywords, &mut rules);
        let before = rules.len();
        rules.extend(self.optional(keywords.get("unevaluatedItems")).map(Rule::UnevaluatedItems));
        rules.extend(
            self.optional(keywords.get("unevaluatedProperties")).map(Rule::UnevaluatedProperties),
        );
        Node { tracks_evaluated: rules.len() > before, rules }
    }

    fn optional(&self, schema: Option<&Value>) -> Option<Node> {
        schema.map(|schema| self.node(schema))
    }

    fn list(&self, schemas: Option<&Value>) -> Vec<Node> {
        elements(schemas).map(|schema| self.node(schema)).collect()
    }

    fn structure_rules(&self, keywords: &Map<String, Value>, rules: &mut Vec<Rule>) {
        let get = |keyword| keywords.get(keyword);
        let (prefix, rest) = (self.list(get("prefixItems")), self.optional(get("items")));
        if !prefix.is_empty() || rest.is_some() {
            rules.push(Rule::Items { prefix, rest });
        }
        if let Some(node) = self.optional(get("contains")) {
            let (min, max) = (count(get("minContains")), count(get("maxContains")));
            rules.push(Rule::Contains {
                node,
                min: min.unwrap_or(1),
                max: max.unwrap_or(usize::MAX),
            });
        }
        let mut named: Vec<_> = entries(get("properties"))
            .map(|(name, schema)| (name.clone(), self.node(schema)))
            .collect();
        let names = named.iter().map(|(name, _)| name.clone()).collect();
        named.sort_by(|left, right| left.0.cmp(&right.0));
        let patterns = entries(get("patternProperties"));
        let patterns: Vec<_> = patterns
            .filter_map(|(source, schema)| Some((Pattern::new(source).ok()?, self.node(schema))))
            .collect();
        let additional = self.optional(get("additionalProperties"));
        if !named.is_empty() || !patterns.is_empty() || additional.is_some() {
            rules.push(Rule::Properties(Properties { names, named, patterns, additional }));
        }
        rules.extend(self.optional(get("propertyNames")).map(Rule::PropertyNames));
    }

    fn logic_rules(&self, keywords: &Map<String, Value>, rules: &mut Vec<Rule>) {
        let get = |keyword| keywords.get(keyword);
        let name = get("$ref").and_then(|reference| reference.as_str()?.strip_prefix("#/$defs/"));
        rules.extend(name.and_then(|name| self.0.get(name)).map(|&id| Rule::Ref(id)));
        rules.extend(self.list(get("allOf")).into_iter().map(Rule::All));
        for (keyword, only_one) in [("anyOf", false), ("oneOf", true)] {
            rules.extend(
                get(keyword).map(|list| Rule::Branches { nodes: self.list(Some(list)), only_one }),
            );
        }
        rules.extend(self.optional(get("not")).map(Rule::Not));
        if let Some(condition) = self.optional(get("if")) {
            let [then, otherwise] =
                ["then", "else"].map(|key| self.optional(get(key)).unwrap_or_default());
            rules.push(Rule::If { condition, then, otherwise });
        }
        let dependents = entries(get("dependentSchemas"));
        rules.extend(
            dependents.map(|(name, schema)| Rule::Dependent(name.clone(), self.node(schema))),
        );
    }
}

/// The rules that hold no schema.
fn value_rules(keywords: &Map<String, Value>) -> Vec<Rule> {
    let get = |keyword| keywords.get(keyword);
    let number = |value: &Value| value.as_number().map(Number::from);
    let mut rules = Vec::new();
    if let Some(types) = get("type") {
        rules.push(Rule::Type(Kinds::allowed_by(types)));
    }
    rules.extend(get("enum").map(|values| Rule::Enum(elements(Some(values)).cloned().collect())));
    let constant =
        |value| data(value).map_or_else(|| Rule::Enum(vec![Value::clone(value)]), Rule::EqualsData);
    rules.extend(get("const").map(constant));
    for comparison in COMPARISONS {
        let limit =
            |value| number(value).map(Limit::Fixed).or_else(|| data(value).map(Limit::Data));
        rules.extend(
            get(comparison.keyword).and_then(limit).map(|limit| Rule::Bound(comparison, limit)),
        );
    }
    rules.extend(get("multipleOf").and_then(number).map(Rule::MultipleOf));
    rules.extend(
        COUNTS.iter().filter_map(|rule| Some(Rule::Count(rule, count(get(rule.keyword))?))),
    );
    rules.extend(
        get("pattern")
            .and_then(Value::as_str)
            .map(|it| Pattern::new(it).map_or(Rule::Type(Kinds::NONE), Rule::Pattern)),
    );
    rules.extend(
        get("x-asserted-format").and_then(Value::as_str).map(|name| Rule::Format(name.into())),
    );
    rules.extend(get("uniqueItems").filter(|unique| *unique == true).map(|_| Rule::Unique));
    let always = get("required").map(|names| (None, names));
    let triggered =
        entries(get("dependentRequired")).map(|(trigger, names)| (Some(trigger.clone()), names));
    for (trigger, names) in always.into_iter().chain(triggered) {
        let names = elements(Some(names)).filter_map(Value::as_str).map(str::to_owned).collect();
        rules.push(Rule::Required { names, trigger });
    }
    rules
}

fn data(value: &Value) -> Option<Data> {
    let pointer = value.as_object().filter(|object| object.len() == 1)?.get("$data")?.as_str()?;
    let mut parts = pointer.split('/');
    let levels_up = parts.next()?.parse().ok()?;
    Some(Data { levels_up, keys: parts.map(|key| pointer::unescape(key).into_owned()).collect() })
}

fn count(value: Option<&Value>) -> Option<usize> {
    value?.as_f64().map(|count| count as usize)
}

fn elements(list: Option<&Value>) -> impl Iterator<Item = &Value> {
    list.and_then(Value::as_array).into_iter().flatten()
}

fn entries(object: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    object.and_then(Value::as_object).into_iter().flatten()
}
