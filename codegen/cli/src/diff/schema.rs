//! Changes between two canonical schemas, judged by what they do to the generated types.
//!
//! A change that is not understood counts as breaking.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::ptr;

use agentbind::exact;
use agentbind_build::internal::diagnostic::quoted;
use agentbind_core::recipe::path::Selector;
use agentbind_schema::{Mode, Schema};
use serde_json::Value;

use super::changes::Changes;
use super::changes::Impact::{self, Breaking, Compatible};

/// What callers do with values of a schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// They build them.
    Arguments,
    /// They read them, from types that keep unknown fields and values and have no bounds.
    Result,
    /// They read them, from exact types.
    Reply,
    /// They build and read them.
    Both,
}

impl Role {
    fn builds(self) -> bool {
        matches!(self, Self::Arguments | Self::Both)
    }

    fn matches_exhaustively(self) -> bool {
        matches!(self, Self::Reply | Self::Both)
    }
}

const LOWER_BOUNDS: [&str; 5] =
    ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER_BOUNDS: [&str; 5] =
    ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
/// A string or a number with any of these is a newtype.
const NEWTYPE_RULES: [&str; 8] = [
    "minimum",
    "exclusiveMinimum",
    "maximum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
];
const ANNOTATIONS: [&str; 9] = [
    "title",
    "description",
    "examples",
    "default",
    "deprecated",
    "format",
    "readOnly",
    "writeOnly",
    "$comment",
];

/// `name` is that of the schema's own type.
pub fn compare(changes: &mut Changes<'_>, role: Role, name: &str, old: &Schema, new: &Schema) {
    let mode = if role == Role::Result { Mode::Open } else { Mode::Exact };
    super::order::compare(changes, name, mode, [old, new]);
    let root =
        Pair { old: old.as_value(), new: new.as_value(), path: String::new(), is_rule: false };
    let mut walk = Walk { changes, role, schemas: [old, new], queue: VecDeque::from([root]) };
    // Schemas may be recursive, and chains of references long.
    let mut seen = HashSet::new();
    while let Some(pair) = walk.queue.pop_front() {
        if seen.insert((ptr::from_ref(pair.old), ptr::from_ref(pair.new), pair.is_rule)) {
            walk.pair(&pair);
        }
    }
}

/// The two versions of one subschema.
struct Pair<'a> {
    old: &'a Value,
    new: &'a Value,
    /// The values that it describes, as a recipe would spell their path.
    path: String,
    /// It lies under `not`, `if` or the like, where looser can mean stricter.
    is_rule: bool,
}

struct Walk<'a, 'c, 'l> {
    changes: &'c mut Changes<'l>,
    role: Role,
    schemas: [&'a Schema; 2],
    queue: VecDeque<Pair<'a>>,
}

impl<'a> Walk<'a, '_, '_> {
    fn report(&mut self, pair: &Pair<'_>, impact: Impact, message: &str) {
        let impact = if pair.is_rule { Breaking.when(self.role != Role::Result) } else { impact };
        match pair.path.trim_start_matches('.') {
            "" => self.changes.add(impact, message),
            path => self.changes.add(impact, format!("{} {message}", quoted(path))),
        }
    }

    fn descend(&mut self, from: &Pair<'_>, step: &str, [old, new]: [&'a Value; 2], is_rule: bool) {
        let (path, is_rule) = (format!("{}{step}", from.path), from.is_rule || is_rule);
        self.queue.push_back(Pair { old, new, path, is_rule });
    }

    fn pair(&mut self, pair: &Pair<'a>) {
        let both = [pair.old, pair.new];
        let [old_types, new_types] = both.map(|schema| words(&schema["type"]));
        let [old_ref, new_ref] = both.map(|schema| schema["$ref"].as_str());
        if old_types != new_types
            || old_ref != new_ref
            || (pair.old == false) != (pair.new == false)
        {
            let [before, after] = both.map(describe);
            return self.report(pair, Breaking, &format!("was {before} and is now {after}"));
        }
        if let Some(reference) = old_ref {
            self.descend(pair, "", self.schemas.map(|schema| schema.definition(reference)), false);
        }
        let [was, is] = both.map(|schema| self.integer_type(schema));
        if old_types.contains("integer") && was != is {
            self.report(pair, Breaking, &format!("was an `{was}` and is now an `{is}`"));
        }
        self.properties(pair);
        let keywords: BTreeSet<_> = both.iter().flat_map(|schema| keys(schema)).collect();
        for keyword in keywords {
            self.keyword(pair, keyword);
        }
    }

    /// The Rust type that holds an integer of this schema.
    fn integer_type(&self, schema: &Value) -> &'static str {
        let fits = |it: &Value| it.is_i64() || it.as_f64().is_some_and(|it| it.abs() < 9e18);
        let is_bounded = [["minimum", "exclusiveMinimum"], ["maximum", "exclusiveMaximum"]]
            .iter()
            .all(|keywords| keywords.iter().any(|keyword| fits(&schema[keyword])));
        let is_listed = schema["enum"].as_array().is_some_and(|values| values.iter().all(fits));
        let is_promised = self.role == Role::Result
            && matches!(schema["format"].as_str(), Some("int32" | "int64"));
        if is_bounded || is_listed || is_promised { "i64" } else { "Integer" }
    }

    fn properties(&mut self, pair: &Pair<'a>) {
        let both = [pair.old, pair.new];
        let [was_required, is_required] = both.map(|schema| words(&schema["required"]));
        let mut names: BTreeSet<_> = both.iter().flat_map(|it| keys(&it["properties"])).collect();
        names.extend(was_required.iter().chain(&is_required));
        for name in names {
            let field =
                Pair { path: format!("{}{}", pair.path, Selector::Key(name.into())), ..*pair };
            let required = is_required.contains(name);
            let word = if required { "required" } else { "optional" };
            match both.map(|schema| schema["properties"].get(name)) {
                [Some(_), None] => self.report(&field, Breaking, "is removed"),
                [None, Some(_)] => {
                    let impact = Breaking.when(required && self.role.builds());
                    self.report(&field, impact, &format!("is added, and {word}"));
                }
                [old, new] => {
                    if was_required.contains(name) != required {
                        self.report(&field, Breaking, &format!("is now {word}"));
                    }
                    if let Some(schemas) = old.zip(new) {
                        self.descend(&field, "", schemas.into(), false);
                    }
                }
            }
        }
    }

    fn keyword(&mut self, pair: &Pair<'a>, keyword: &str) {
        let values = [pair.old, pair.new].map(|schema| schema.get(keyword));
        match (keyword, values) {
            ("type" | "$ref" | "$defs" | "$schema" | "properties" | "required", _) => {}
            ("enum", [Some(Value::Array(old)), Some(Value::Array(new))]) => {
                self.values(pair, old, new)
            }
            ("items", [Some(old), Some(new)]) => self.descend(pair, "[*]", [old, new], false),
            (
                "additionalProperties",
                [Some(old @ Value::Object(_)), Some(new @ Value::Object(_))],
            ) => {
                self.descend(pair, ".*", [old, new], false);
            }
            (
                "not"
                | "if"
                | "then"
                | "else"
                | "contains"
                | "propertyNames"
                | "unevaluatedItems"
                | "unevaluatedProperties",
                [Some(old), Some(new)],
            ) => self.descend(pair, "", [old, new], true),
            (
                "allOf" | "anyOf" | "oneOf" | "prefixItems",
                [Some(Value::Array(old)), Some(Value::Array(new))],
            ) if old.len() == new.len() => {
                for (index, schemas) in old.iter().zip(new).enumerate() {
                    let step =
                        if keyword == "prefixItems" { format!("[{index}]") } else { String::new() };
                    self.descend(pair, &step, schemas.into(), false);
                }
            }
            ("patternProperties" | "dependentSchemas", [Some(old), Some(new)])
                if keys(old).eq(keys(new)) =>
            {
                for key in keys(old) {
                    self.descend(pair, "", [&old[key], &new[key]], true);
                }
            }
            (_, [Some(old), Some(new)]) if exact::equal(old, new) => {}
            ("default", [Some(_), None]) if !pair.is_rule => {
                self.report(pair, Breaking, "has lost its `default`, and any `_or_default` method");
            }
            _ if ANNOTATIONS.contains(&keyword) || keyword.starts_with("x-") => {
                let pair = Pair { path: pair.path.clone(), is_rule: false, ..*pair };
                self.report(&pair, Compatible, &format!("has another {}", quoted(keyword)));
            }
            _ => {
                let [before, after] = values
                    .map(|value| value.map_or("none".to_owned(), |it| quoted(&it.to_string())));
                let message = format!("had {before} for {} and now has {after}", quoted(keyword));
                self.report(pair, self.impact(pair, keyword), &message);
            }
        }
    }

    /// The impact of a keyword that is added, removed or given another value.
    fn impact(&self, pair: &Pair<'_>, keyword: &str) -> Impact {
        let (is_lower, is_upper) =
            (LOWER_BOUNDS.contains(&keyword), UPPER_BOUNDS.contains(&keyword));
        let is_bound =
            is_lower || is_upper || NEWTYPE_RULES.contains(&keyword) || keyword == "uniqueItems";
        if self.role == Role::Result {
            let is_flag = |schema: &Value| !schema[keyword].is_object();
            let is_openness =
                keyword == "additionalProperties" && is_flag(pair.old) && is_flag(pair.new);
            return Breaking.when(!is_bound && !is_openness);
        }
        let [was_newtype, is_newtype] =
            [pair.old, pair.new].map(|it| NEWTYPE_RULES.iter().any(|rule| it.get(rule).is_some()));
        let is_looser = match [pair.old, pair.new].map(|schema| schema[keyword].as_f64()) {
            [Some(old), Some(new)] => (is_lower && new < old) || (is_upper && new > old),
            _ => pair.new.get(keyword).is_none(),
        };
        Breaking.when(!is_bound || was_newtype != is_newtype || (!is_looser && self.role.builds()))
    }

    fn values(&mut self, pair: &Pair<'_>, old: &[Value], new: &[Value]) {
        let [old, new] =
            [old, new].map(|all| all.iter().map(Value::to_string).collect::<BTreeSet<_>>());
        for value in old.difference(&new) {
            self.report(pair, Breaking, &format!("can no longer be {}", quoted(value)));
        }
        for value in new.difference(&old) {
            let impact = Breaking.when(self.role.matches_exhaustively());
            self.report(pair, impact, &format!("can now be {}", quoted(value)));
        }
    }
}

fn keys(value: &Value) -> impl Iterator<Item = &str> {
    value.as_object().into_iter().flatten().map(|(key, _)| key.as_str())
}

/// One string, or an array of them.
fn words(value: &Value) -> BTreeSet<&str> {
    let all = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    all.iter().filter_map(Value::as_str).collect()
}

fn describe(schema: &Value) -> String {
    let types: Vec<_> = words(&schema["type"]).into_iter().map(quoted).collect();
    match schema["$ref"].as_str().and_then(|reference| reference.rsplit('/').next()) {
        Some(name) => format!("the type {}", quoted(name)),
        None if schema == false => "forbidden".to_owned(),
        None if types.is_empty() => "of no one type".to_owned(),
        None => types.join(" or "),
    }
}
