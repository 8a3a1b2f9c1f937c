//! All that holds for one value: schemas with their `$ref` and `allOf` followed.

use std::collections::HashSet;

use agentbind_core::Kinds;
use serde_json::{Map, Value, json};

use crate::Schema;
use crate::schema::{data_reference, is_annotation, referenced};

pub(super) const UNIONS: [&str; 2] = ["anyOf", "oneOf"];

#[derive(Clone)]
pub(super) struct Conjunction<'a> {
    source: &'a Schema,
    pub kinds: Kinds,
    /// What every `enum` and `const` allows.
    pub values: Option<Vec<&'a Value>>,
    /// The schemas that say more than `kinds` and `values` do.
    pub atoms: Vec<Atom<'a>>,
    /// Every schema that was met, outermost first, for their annotations.
    met: Vec<&'a Value>,
}

#[derive(Clone, Copy)]
pub(super) struct Atom<'a> {
    pub schema: &'a Value,
    /// One for each of [`UNIONS`].
    pub unions: [Union; 2],
}

/// What has become of an `anyOf` or a `oneOf`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Union {
    Undecided,
    /// One of its branches is in this conjunction.
    Split,
    /// It stays a rule.
    Kept,
}

/// Equal for conjunctions of the same parts of a document.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Identity(Kinds, Option<Vec<*const Value>>, Vec<(*const Value, [Union; 2])>);

impl Atom<'_> {
    /// Whether the conjunction must still answer for this keyword.
    pub fn owes(&self, keyword: &str) -> bool {
        match keyword {
            "$ref" | "allOf" | "type" | "enum" => false,
            "const" => data_reference(&self.schema["const"]).is_some(),
            "anyOf" => self.unions[0] != Union::Split,
            "oneOf" => self.unions[1] != Union::Split,
            _ => !is_annotation(keyword),
        }
    }

    pub fn keywords(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.schema.as_object().into_iter().flatten().filter(|(keyword, _)| self.owes(keyword))
    }

    /// `unevaluated*` depends on all else in its schema, so that schema cannot be taken apart.
    pub fn is_indivisible(&self) -> bool {
        ["unevaluatedItems", "unevaluatedProperties"]
            .iter()
            .any(|key| self.schema.get(key).is_some())
    }
}

impl<'a> Conjunction<'a> {
    pub fn of(source: &'a Schema, schemas: &[&'a Value]) -> Self {
        let mut this =
            Self { source, kinds: Kinds::ALL, values: None, atoms: Vec::new(), met: Vec::new() };
        schemas.iter().for_each(|schema| this.add(schema));
        this
    }

    pub fn add(&mut self, schema: &'a Value) {
        if schema == false {
            self.kinds = Kinds::NONE;
        }
        if !schema.is_object() || self.met.iter().any(|met| std::ptr::eq(*met, schema)) {
            return;
        }
        self.met.push(schema);
        if let Some(types) = schema.get("type") {
            self.narrow(Kinds::allowed_by(types));
        }
        if let Some(Value::Array(values)) = schema.get("enum") {
            self.allow_only(values.iter().collect());
        }
        if let Some(value) = schema.get("const").filter(|value| data_reference(value).is_none()) {
            self.allow_only(vec![value]);
        }
        // What a schema extends comes first, and so do its fields.
        let extended = referenced(schema).and_then(|name| self.source.named(name));
        extended.into_iter().chain(list(schema, "allOf")).for_each(|part| self.add(part));
        let atom = Atom { schema, unions: [Union::Undecided; 2] };
        if atom.keywords().next().is_some() {
            self.atoms.push(atom);
        }
    }

    /// This conjunction and one branch of its union, which has annotations of its own.
    pub fn and(&self, branch: &'a Value) -> Self {
        let mut both = self.clone();
        both.add(branch);
        both.met.rotate_left(self.met.len());
        both
    }

    pub fn narrow(&mut self, kinds: Kinds) {
        self.kinds = self.kinds & kinds;
        if let Some(values) = &mut self.values {
            values.retain(|value| self.kinds.contains(Kinds::of(value)));
            self.kinds = values.iter().fold(Kinds::NONE, |kinds, value| kinds | Kinds::of(value));
        }
    }

    pub fn narrowed(&self, kinds: Kinds) -> Self {
        let mut narrowed = self.clone();
        narrowed.narrow(kinds);
        narrowed
    }

    pub fn allow_only(&mut self, mut allowed: Vec<&'a Value>) {
        let mut seen = HashSet::new();
        allowed.retain(|value| seen.insert(normal(value)));
        self.values.get_or_insert(allowed).retain(|value| seen.contains(&normal(value)));
        self.narrow(Kinds::ALL);
    }

    /// The only value that is allowed, if nothing else is asked of it.
    pub fn constant(&self) -> Option<&'a Value> {
        self.values
            .as_deref()
            .filter(|values| values.len() == 1 && self.atoms.is_empty())
            .map(|values| values[0])
    }

    pub fn identity(&self) -> Identity {
        let values =
            self.values.as_ref().map(|values| values.iter().map(|&value| value as _).collect());
        Identity(
            self.kinds,
            values,
            self.atoms.iter().map(|atom| (atom.schema as _, atom.unions)).collect(),
        )
    }

    /// The values of a keyword, in each schema that has it.
    pub fn each(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.atoms.iter().filter_map(move |atom| atom.schema.get(keyword))
    }

    pub fn has_any(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.each(keyword).next().is_some())
    }

    pub fn annotation(&self, keyword: &str) -> Option<&'a Value> {
        self.met.iter().find_map(|schema| schema.get(keyword))
    }

    pub fn description(&self) -> Option<String> {
        text(self.annotation("description"))
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.each("required").filter_map(Value::as_array).flatten().filter_map(Value::as_str)
    }

    /// The properties that are listed or required, in the schema's order.
    pub fn property_names(&self) -> Vec<&'a str> {
        let listed = self.each("properties").filter_map(Value::as_object).flat_map(Map::keys);
        let mut seen = HashSet::new();
        listed
            .map(String::as_str)
            .chain(self.required())
            .filter(|name| seen.insert(*name))
            .collect()
    }

    /// The schemas that apply to a property.
    pub fn property(&self, name: &str) -> Vec<&'a Value> {
        let mut schemas = Vec::new();
        for Atom { schema, .. } in &self.atoms {
            let before = schemas.len();
            schemas.extend(schema.get("properties").and_then(|listed| listed.get(name)));
            let patterns =
                schema.get("patternProperties").and_then(Value::as_object).into_iter().flatten();
            let matches = |source: &str| agentbind_core::pattern::matches(source, name);
            schemas
                .extend(patterns.filter(|(pattern, _)| matches(pattern)).map(|(_, schema)| schema));
            if schemas.len() == before {
                schemas.extend(schema.get("additionalProperties"));
            }
        }
        schemas
    }

    /// Schemas that together accept what this conjunction does.
    pub fn to_schemas(&self) -> Vec<Value> {
        if self.kinds == Kinds::NONE {
            return vec![json!({ "not": {} })];
        }
        let kinds = (self.kinds != Kinds::ALL).then(|| json!({ "type": self.kinds.to_value() }));
        let values = self.values.as_ref().map(|values| json!({ "enum": values }));
        let atoms = self.atoms.iter().map(|atom| match atom.is_indivisible() {
            true => atom.schema.clone(),
            false => atom.keywords().map(|(key, value)| (key.clone(), value.clone())).collect(),
        });
        kinds.into_iter().chain(values).chain(atoms).collect()
    }
}

pub(super) fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub(super) fn text(annotation: Option<&Value>) -> Option<String> {
    annotation?.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

/// The definition that a schema is no more than a reference to.
pub(super) fn author_name(schema: &Value) -> Option<&str> {
    let mut keywords =
        schema.as_object()?.iter().filter(|(key, _)| !is_annotation(key) && *key != "type");
    match (keywords.next()?, keywords.next()) {
        ((keyword, Value::Array(all)), None) if keyword == "allOf" && all.len() == 1 => {
            author_name(&all[0])
        }
        (_, None) => referenced(schema),
        _ => None,
    }
}

/// The value with each number in one spelling, so that `==` is JSON Schema's equality.
pub(super) fn normal(value: &Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => match number.as_f64() {
            Some(float) if float.fract() == 0.0 => serde_json::Number::from_i128(float as i128)
                .map_or_else(|| value.clone(), Value::Number),
            _ => value.clone(),
        },
        Value::Array(elements) => elements.iter().map(normal).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| (key.clone(), normal(value))).collect()
        }
        _ => value.clone(),
    }
}
