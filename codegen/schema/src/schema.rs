//! The canonical form that every dialect is rewritten into.

use serde_json::{Map, Value, json};

pub(crate) const DEFINITIONS: &str = "#/$defs/";

/// A self-contained JSON Schema 2020-12, made by a [`Resolver`](crate::Resolver).
///
/// Each reference is `#/$defs/NAME`, and no chain of references returns to where it started
/// without entering a property or an element. It has no identifiers, anchors or older spellings.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema(Value);

impl Schema {
    /// Joins `root` with the definitions that it reaches.
    pub(crate) fn bundle<'a>(root: Value, lookup: impl Fn(&str) -> Option<&'a Value>) -> Self {
        let Value::Object(mut keywords) = root else { return Self(root) };
        keywords.shift_remove("$defs");
        let mut root = Value::Object(keywords);
        let definitions = reachable(&root, lookup);
        if !definitions.is_empty() {
            root["$defs"] = Value::Object(definitions);
        }
        Self(root)
    }

    /// The schema as JSON.
    pub fn as_value(&self) -> &Value {
        &self.0
    }

    /// The schema that the value of a `$ref` names. An unknown name accepts everything.
    #[doc(hidden)]
    pub fn definition(&self, reference: &str) -> &Value {
        self.named(reference.trim_start_matches(DEFINITIONS)).unwrap_or(&Value::Bool(true))
    }

    /// A schema of its own for a part of this one.
    #[doc(hidden)]
    pub fn with_root(&self, part: &Value) -> Self {
        Self::bundle(part.clone(), |name| self.named(name))
    }

    /// The schema without its rules about values, unknown properties and unions: what a result
    /// must still fit when there is no type of [`Mode::Open`](crate::Mode::Open) to read it with.
    #[doc(hidden)]
    pub fn open(&self) -> Self {
        let mut open = self.clone().retain(&|keyword, value| match keyword {
            "items" | "additionalProperties" => value != false,
            _ => matches!(keyword, "type" | "required" | "properties" | "$ref" | "allOf"),
        });
        allow_null_where_optional(&mut open.0);
        open
    }

    /// The schema with only the keywords that `keep` wants, at every level.
    pub(crate) fn retain(mut self, keep: &dyn Fn(&str, &Value) -> bool) -> Self {
        let mut pending = vec![&mut self.0];
        while let Some(schema) = pending.pop() {
            let Value::Object(keywords) = schema else { continue };
            // Without the keyword before it, these would apply to more than they did.
            for (first, rest) in
                [("prefixItems", "items"), ("patternProperties", "additionalProperties")]
            {
                if keywords.get(first).is_some_and(|value| !keep(first, value)) {
                    keywords.shift_remove(rest);
                }
            }
            keywords.retain(|keyword, value| keyword == "$defs" || keep(keyword, value));
            for (keyword, value) in keywords {
                let holds = applicator(keyword).map(|(holds, _)| holds);
                match (holds.or((keyword == "$defs").then_some(Holds::Named)), value) {
                    (Some(Holds::One), value) => pending.push(value),
                    (Some(Holds::List), Value::Array(list)) => pending.extend(list),
                    (Some(Holds::Named), Value::Object(named)) => {
                        pending.extend(named.values_mut())
                    }
                    _ => {}
                }
            }
        }
        self
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Value> {
        self.0.get("$defs")?.get(name)
    }
}

fn allow_null_where_optional(schema: &mut Value) {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("items" | "additionalProperties", value) => allow_null_where_optional(value),
            ("allOf", Value::Array(all)) => all.iter_mut().for_each(allow_null_where_optional),
            ("$defs", Value::Object(all)) => all.values_mut().for_each(allow_null_where_optional),
            ("properties", Value::Object(all)) => {
                for (name, property) in all {
                    allow_null_where_optional(property);
                    if !required.iter().any(|it| it == name) {
                        *property = json!({ "if": { "type": "null" }, "else": property.take() });
                    }
                }
            }
            _ => {}
        }
    }
}

pub(crate) fn reference_to(name: &str) -> Value {
    json!({ "$ref": format!("{DEFINITIONS}{name}") })
}

/// The name of the definition that `schema` refers to.
pub(crate) fn referenced(schema: &Value) -> Option<&str> {
    schema.get("$ref")?.as_str()?.strip_prefix(DEFINITIONS)
}

/// Copies of the definitions that `root` reaches, in the order in which they are met.
pub(crate) fn reachable<'a>(
    root: &Value,
    lookup: impl Fn(&str) -> Option<&'a Value>,
) -> Map<String, Value> {
    let mut definitions = Map::new();
    let mut pending = vec![root];
    while let Some(schema) = pending.pop() {
        if let Some(name) = referenced(schema)
            && !definitions.contains_key(name)
            && let Some(definition) = lookup(name)
        {
            definitions.insert(name.to_owned(), definition.clone());
            pending.push(definition);
        }
        pending.extend(children(schema).map(|(_, child)| child));
    }
    definitions
}

/// How a keyword holds its subschemas.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holds {
    One,
    List,
    Named,
}

/// Which value a subschema is applied to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Applies {
    /// The value that its parent is applied to.
    InPlace,
    /// A property, a property's name or an element of that value.
    Inside,
}

/// The canonical keywords that hold subschemas.
pub(crate) fn applicator(keyword: &str) -> Option<(Holds, Applies)> {
    Some(match keyword {
        "allOf" | "anyOf" | "oneOf" => (Holds::List, Applies::InPlace),
        "not" | "if" | "then" | "else" => (Holds::One, Applies::InPlace),
        "dependentSchemas" => (Holds::Named, Applies::InPlace),
        "prefixItems" => (Holds::List, Applies::Inside),
        "properties" | "patternProperties" => (Holds::Named, Applies::Inside),
        "items"
        | "contains"
        | "additionalProperties"
        | "propertyNames"
        | "unevaluatedItems"
        | "unevaluatedProperties" => (Holds::One, Applies::Inside),
        _ => return None,
    })
}

/// The subschemas under one keyword.
pub(crate) fn children_under<'a>(keyword: &str, value: &'a Value) -> Vec<(Applies, &'a Value)> {
    match (applicator(keyword), value) {
        (Some((Holds::One, applies)), _) => vec![(applies, value)],
        (Some((Holds::List, applies)), Value::Array(list)) => {
            list.iter().map(|child| (applies, child)).collect()
        }
        (Some((Holds::Named, applies)), Value::Object(named)) => {
            named.values().map(|child| (applies, child)).collect()
        }
        _ => Vec::new(),
    }
}

/// The direct subschemas of a canonical schema.
pub(crate) fn children(schema: &Value) -> impl Iterator<Item = (Applies, &Value)> {
    schema.as_object().into_iter().flatten().flat_map(|(key, value)| children_under(key, value))
}

/// Whether a keyword says something about a value without ever refusing one.
pub(crate) fn is_annotation(keyword: &str) -> bool {
    matches!(
        keyword,
        "title"
            | "description"
            | "default"
            | "deprecated"
            | "readOnly"
            | "writeOnly"
            | "format"
            | "$defs"
    )
}

/// The relative JSON Pointer in Ajv's `{"$data": "1/name"}`.
pub(crate) fn data_reference(value: &Value) -> Option<&str> {
    value.as_object().filter(|object| object.len() == 1)?.get("$data")?.as_str()
}

/// How many levels a relative JSON Pointer climbs.
pub(crate) fn levels_up(pointer: &str) -> Option<usize> {
    pointer.split('/').next()?.parse().ok()
}
