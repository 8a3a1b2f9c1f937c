//! Rules across parameters, such as `oneOf`, that a step breaks whatever its caller gives.
//!
//! A rule is judged on what is known, and may stay open. The search then tries each parameter that
//! an open rule names as given and as left out. Only if every try fails is the step refused.

use std::collections::{BTreeSet, HashMap};

use agentbind_core::exact::__support::Validator;
use agentbind_core::exact::{Map, Value};
use agentbind_schema::Schema;

use super::Scope;
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::model::{Caller, Step};

/// How many schemas are judged for one step, and how deep. Past either, a rule stays open.
const MAX_VISITS: usize = 20_000;
const MAX_DEPTH: usize = 64;
/// How many parameters the search decides at once.
const MAX_CHOICES: usize = 256;

/// A schema with none of these judges each parameter alone.
const ACROSS: [&str; 11] = [
    "$ref",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "dependentRequired",
    "dependentSchemas",
    "minProperties",
    "maxProperties",
    "propertyNames",
];
/// These judge each member, and depend on one another.
const OF_MEMBERS: [&str; 4] =
    ["properties", "patternProperties", "additionalProperties", "propertyNames"];

/// `certain` names the mapped parameters that have a value in every call.
pub fn check(cx: &mut Context<'_>, scope: &Scope, index: usize, step: &Step, certain: &[&str]) {
    let Some(schema) = step.tool.as_ref().and_then(|tool| tool.input.as_ref()) else { return };
    let has_rule = ACROSS.iter().any(|keyword| schema.as_value().get(keyword).is_some());
    // A `$data` rule reads another parameter, which may not be known.
    if !has_rule || schema.as_value().to_string().contains("\"$data\"") {
        return;
    }
    let given = step.fixed_params.keys().map(String::as_str).chain(certain.iter().copied());
    let mut search = Search {
        schema,
        step,
        given: given.map(|name| (name, true)).collect(),
        undecided: None,
        blamed: None,
        broken: BTreeSet::new(),
        fixed_fit: HashMap::new(),
        visits: 0,
    };
    if search.can_hold(0) {
        return;
    }
    let keys = [("fixed_params", step.fixed_params.len()), ("input_map", step.mappings.len())];
    let key = keys.iter().find(|(_, count)| *count > 0).map_or("tool", |(key, _)| key);
    let message = format!("{} refuses every call of this step", quoted(&step.manifest.tool));
    let label = format!("with any input, the parameters break {}", listed(search.broken));
    cx.report(
        Diagnostic::new(
            &recipe::REFUSED_COMBINATION,
            scope.document.key(&scope.pointer(index, key)),
            message,
        )
        .with_label(label)
        .with_help("set only parameters that the tool's schema allows together"),
    );
}

/// In this order, "and" is the least of two and "or" the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Fails,
    Open,
    Holds,
}

use Verdict::{Fails, Holds, Open};

impl Verdict {
    fn not(self) -> Self {
        match self {
            Fails => Holds,
            Open => Open,
            Holds => Fails,
        }
    }
}

impl From<bool> for Verdict {
    fn from(holds: bool) -> Self {
        if holds { Holds } else { Fails }
    }
}

fn all(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    verdicts.min().unwrap_or(Holds)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

struct Search<'a> {
    schema: &'a Schema,
    step: &'a Step,
    /// Whether each parameter is in the call, where that is known or chosen.
    given: HashMap<&'a str, bool>,
    /// The first parameter that a rule asked about in vain.
    undecided: Option<&'a str>,
    /// The outermost keyword that failed in this try, and those of all tries.
    blamed: Option<&'a str>,
    broken: BTreeSet<&'a str>,
    /// For each schema, whether the fixed values fit its [`OF_MEMBERS`].
    fixed_fit: HashMap<*const Value, bool>,
    visits: usize,
}

impl<'a> Search<'a> {
    fn can_hold(&mut self, choices: usize) -> bool {
        (self.undecided, self.blamed) = (None, None);
        match (self.judge(self.schema.as_value(), 0), self.undecided) {
            (Fails, _) => {
                self.broken.extend(self.blamed);
                false
            }
            (Open, Some(name)) if choices < MAX_CHOICES => [true, false].into_iter().any(|given| {
                self.given.insert(name, given);
                let can_hold = self.can_hold(choices + 1);
                self.given.remove(name);
                can_hold
            }),
            _ => true,
        }
    }

    fn judge(&mut self, schema: &'a Value, depth: usize) -> Verdict {
        self.visits += 1;
        if self.visits > MAX_VISITS || depth > MAX_DEPTH {
            return Open;
        }
        let mut verdict = Verdict::from(*schema != false);
        for (keyword, value) in entries(schema) {
            verdict = verdict.min(self.keyword(schema, keyword, value, depth + 1));
            if verdict == Fails {
                if keyword != "$ref" && keyword != "allOf" {
                    self.blamed = Some(keyword);
                }
                break;
            }
        }
        verdict
    }

    fn keyword(
        &mut self,
        schema: &'a Value,
        name: &str,
        value: &'a Value,
        depth: usize,
    ) -> Verdict {
        match name {
            "$ref" => self.judge(self.schema.definition(value.as_str().unwrap_or("")), depth),
            "allOf" => all(items(value).map(|it| self.judge(it, depth))),
            "anyOf" => items(value).map(|it| self.judge(it, depth)).max().unwrap_or(Fails),
            "oneOf" => {
                let verdicts: Vec<_> = items(value).map(|it| self.judge(it, depth)).collect();
                match [Holds, Open].map(|it| verdicts.iter().filter(|&&v| v == it).count()) {
                    [1, 0] => Holds,
                    [0, 0] | [(2..), _] => Fails,
                    _ => Open,
                }
            }
            "not" => self.judge(value, depth).not(),
            "if" => {
                let test = self.judge(value, depth);
                let [then, otherwise] = ["then", "else"].map(|it| self.judge(&schema[it], depth));
                match test {
                    Holds => then,
                    Fails => otherwise,
                    Open if then == otherwise => then,
                    Open => Open,
                }
            }
            "required" => self.has_all(value),
            "dependentRequired" => {
                all(entries(value).map(|(name, it)| self.has(name).not().max(self.has_all(it))))
            }
            "dependentSchemas" => {
                all(entries(value)
                    .map(|(name, it)| self.has(name).not().max(self.judge(it, depth))))
            }
            "minProperties" => self.has_at_least(value.as_f64().unwrap_or(0.0)),
            "maxProperties" => self.has_at_least(value.as_f64().unwrap_or(f64::MAX) + 1.0).not(),
            "type" => (*value == "object" || items(value).any(|it| *it == "object")).into(),
            "const" | "enum" | "unevaluatedProperties" => Open,
            _ if OF_MEMBERS.contains(&name) => self.members(schema),
            _ => Holds,
        }
    }

    fn has(&mut self, name: &'a str) -> Verdict {
        if let Some(&given) = self.given.get(name) {
            return given.into();
        }
        if self.step.caller == Caller::Nothing && !self.step.manifest.input_map.contains_key(name) {
            return Fails;
        }
        self.undecided.get_or_insert(name);
        Open
    }

    fn has_all(&mut self, names: &'a Value) -> Verdict {
        all(items(names).filter_map(Value::as_str).map(|name| self.has(name)))
    }

    fn has_at_least(&self, count: f64) -> Verdict {
        let least = self.given.values().filter(|&&given| given).count();
        let most = self.step.set_parameters().count();
        match self.step.caller {
            _ if least as f64 >= count => Holds,
            Caller::Nothing if (most as f64) < count => Fails,
            _ => Open,
        }
    }

    fn members(&mut self, schema: &'a Value) -> Verdict {
        let fixed = &self.step.fixed_params;
        let fixed_fit = *self.fixed_fit.entry(schema).or_insert_with(|| {
            let rules = entries(schema).filter(|(key, _)| OF_MEMBERS.contains(&key.as_str()));
            let rules: Map = rules.map(|(key, value)| (key.clone(), value.clone())).collect();
            let rules = self.schema.with_root(&Value::from_iter(rules));
            Validator::new(rules.as_value()).is_valid(&Value::from_iter(fixed.clone()))
        });
        let is_sealed =
            schema["additionalProperties"] == false && schema.get("patternProperties").is_none();
        let is_refused = |name| schema["properties"].get(name).map_or(is_sealed, |it| *it == false);
        if !fixed_fit || self.given.iter().any(|(name, &given)| given && is_refused(*name)) {
            return Fails;
        }
        let judges_others = OF_MEMBERS[1..].iter().any(|keyword| schema.get(keyword).is_some());
        let is_settled =
            |name: &str| fixed.contains_key(name) || self.given.get(name) == Some(&false);
        let has_open_member = entries(&schema["properties"]).any(|(name, _)| !is_settled(name));
        if judges_others || has_open_member { Open } else { Holds }
    }
}
