//! What criteria say of the status of a reply, and what the body of a reply with such a status is.

use std::ops::Range;

use agentbind_core::exact::json;
use agentbind_core::pattern::Pattern;
use agentbind_schema::Schema;

use super::syntax::{Side, Test};
use crate::model::Tool;

const ALL: Range<u16> = 100..600;

/// Whether some criteria hold, as far as the status decides that.
#[derive(Clone)]
pub struct Verdicts {
    /// For each status, and last for a call that got no reply. `None` if more than the status decides.
    each: Vec<Option<bool>>,
    /// The statuses that `==` names.
    listed: Vec<u16>,
    pub reads_status: bool,
}

impl Verdicts {
    /// Those of criteria that do not read the status.
    pub fn all(verdict: Option<bool>) -> Self {
        Self { each: vec![verdict; ALL.len() + 1], listed: Vec::new(), reads_status: false }
    }

    pub fn unknown(reads_status: bool) -> Self {
        Self { reads_status, ..Self::all(None) }
    }

    fn by(holds: impl Fn(u16) -> bool) -> Self {
        let each = ALL.map(|status| Some(holds(status))).chain([None]).collect();
        Self { each, listed: Vec::new(), reads_status: true }
    }

    /// Those of a step that says nothing of the status.
    pub fn of_success() -> Self {
        let mut verdicts = Self::by(|status| status / 100 == 2);
        verdicts.each[ALL.len()] = Some(false);
        verdicts
    }

    pub fn of_pattern(pattern: &Pattern) -> Self {
        Self::by(|status| pattern.matches(&status.to_string()))
    }

    /// Those of a part of the simple condition `text`.
    pub fn of_test(text: &str, test: &Test) -> Self {
        let is_status = |side: &Side| &text[side.range.clone()] == "$statusCode";
        let number = |side: &Side| {
            let value = side.literal.as_ref()?;
            value.as_f64().or_else(|| value.as_str()?.parse().ok())
        };
        match test {
            Test::Not(test) => Self::of_test(text, test).not(),
            Test::List(sign, tests) => {
                let all = tests.iter().map(|it| Self::of_test(text, it));
                let joined = all.reduce(|all, it| all.join(&it, *sign == "||"));
                joined.unwrap_or(Self::all(None))
            }
            Test::Alone(side) => Self::unknown(is_status(side)),
            Test::Compare(left, sign, right) => {
                let reads_status = is_status(left) || is_status(right);
                let Some(limit) = number(left).or(number(right)).filter(|_| reads_status) else {
                    return Self::unknown(reads_status);
                };
                let mut verdicts = Self::by(|status| {
                    let order = f64::from(status).total_cmp(&limit);
                    satisfies(sign, if is_status(left) { order } else { order.reverse() })
                });
                if *sign == "==" {
                    verdicts.listed = verdicts.possible().collect();
                }
                verdicts
            }
        }
    }

    pub fn not(&self) -> Self {
        let each = self.each.iter().map(|it| it.map(|holds| !holds)).collect();
        Self { each, listed: Vec::new(), reads_status: self.reads_status }
    }

    pub fn and(self, other: &Self) -> Self {
        self.join(other, false)
    }

    /// One verdict that is `decisive` decides for both.
    fn join(mut self, other: &Self, decisive: bool) -> Self {
        for (own, other) in self.each.iter_mut().zip(&other.each) {
            let is_decided = [*own, *other].contains(&Some(decisive));
            *own = if is_decided { Some(decisive) } else { own.and(*other) };
        }
        self.listed.extend(&other.listed);
        self.reads_status |= other.reads_status;
        self
    }

    /// The statuses with which they may hold.
    pub fn possible(&self) -> impl Iterator<Item = u16> {
        ALL.zip(&self.each).filter(|it| *it.1 != Some(false)).map(|it| it.0)
    }

    pub fn never_hold(&self) -> bool {
        self.possible().next().is_none()
    }

    /// The statuses that their author plainly meant: those after `==`, and those of a range or a
    /// pattern that stands for a few, or for about one class of errors. `>= 400` names none.
    pub fn named(&self) -> Vec<u16> {
        let others: Vec<_> = self.possible().filter(|it| !self.listed.contains(it)).collect();
        let is_plain = others.len() <= 10 || others.len() <= 110 && others[0] >= 400;
        self.possible().filter(|it| is_plain || self.listed.contains(it)).collect()
    }

    /// The body of a reply for which they may hold.
    pub fn body(&self, tool: &Tool) -> Schema {
        let marked = |schema: &Option<Schema>| schema.iter().flat_map(Schema::by_status).collect();
        let mut bodies: Vec<(Vec<String>, Schema)> = marked(&tool.output);
        if bodies.is_empty() {
            bodies.extend(tool.output.clone().map(|it| (vec!["2XX".to_owned()], it)));
        }
        let successes = bodies.len();
        bodies.extend::<Vec<_>>(marked(&tool.failure));
        let (named, mut picked, mut has_failure) = (self.named(), Vec::new(), false);
        let has_body = |status: &u16| ![204, 205, 304].contains(status);
        for status in self.possible().filter(has_body) {
            let among = if status / 100 == 2 { 0..successes } else { successes..bodies.len() };
            let keys = [status.to_string(), format!("{}XX", status / 100), "default".to_owned()];
            let own =
                keys.iter().find_map(|key| among.clone().find(|&it| bodies[it].0.contains(key)));
            has_failure |= status >= 400;
            match own {
                Some(index) => picked.push(index),
                // A success is held to the schema of any.
                None if status / 100 == 2 && successes > 0 => picked.extend(among),
                None if status / 100 == 2 || named.contains(&status) && named.len() <= 10 => {
                    return Schema::any();
                }
                None => {}
            }
        }
        picked.sort_unstable();
        picked.dedup();
        match picked[..] {
            _ if has_failure && picked.iter().all(|it| *it < successes) => Schema::any(),
            [] if self.never_hold() => Schema::any(),
            [] => Schema::of_canonical(&json!({ "type": "null" })),
            [only] => bodies.swap_remove(only).1,
            _ => Schema::any_of(picked.iter().map(|&it| bodies[it].1.clone()).collect()),
        }
    }
}

/// Whether two values in this order stand in the relation that `sign` names.
fn satisfies(sign: &str, order: std::cmp::Ordering) -> bool {
    match sign {
        "==" => order.is_eq(),
        "!=" => order.is_ne(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        _ => order.is_ge(),
    }
}
