//! The list of changes, and the comparisons that every kind of manifest needs.

use std::collections::{HashMap, HashSet};
use std::fmt::{Debug, Display};
use std::ops::BitOr;

use agentbind::exact::{self, Exact};
use agentbind_build::internal::diagnostic::quoted;
use agentbind_core::credential::names_credential;
use agentbind_schema::excerpts;
use serde_json::Value;

/// What a change means to those who use the bindings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Impact {
    /// Code that worked may no longer compile or run
    Breaking,
    /// A run may cost more, or another pays for it
    Cost,
    /// A run may do more, or a write is sent in another way
    Permissions,
    /// Any other change
    Compatible,
}

impl Impact {
    pub fn name(self) -> &'static str {
        match self {
            Self::Breaking => "breaking",
            Self::Cost => "cost",
            Self::Permissions => "permissions",
            Self::Compatible => "compatible",
        }
    }

    /// This impact if the condition holds, and otherwise none to speak of.
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::Compatible }
    }
}

/// What one change means. A change of several kinds is listed under each, so that to accept one kind
/// lets no other through.
#[derive(Clone, Copy)]
pub struct Impacts([bool; 3]);

impl Impacts {
    const KINDS: [Impact; 3] = [Impact::Breaking, Impact::Cost, Impact::Permissions];

    fn each(self) -> impl Iterator<Item = Impact> {
        let kinds =
            Self::KINDS.into_iter().zip(self.0).filter_map(|(kind, has)| has.then_some(kind));
        kinds.chain((!self.0.contains(&true)).then_some(Impact::Compatible))
    }
}

impl From<Impact> for Impacts {
    fn from(impact: Impact) -> Self {
        Self(Self::KINDS.map(|kind| kind == impact))
    }
}

impl BitOr for Impact {
    type Output = Impacts;

    fn bitor(self, other: Self) -> Impacts {
        Impacts(Impacts::KINDS.map(|kind| kind == self || kind == other))
    }
}

pub struct Change {
    pub impact: Impact,
    pub subject: String,
    pub message: String,
}

/// Whether the names that both have are in another order.
fn is_reordered<'s>(
    old: impl Iterator<Item = &'s str> + Clone,
    new: impl Iterator<Item = &'s str> + Clone,
) -> bool {
    let (before, after): (HashSet<_>, HashSet<_>) = (old.clone().collect(), new.clone().collect());
    old.filter(|name| after.contains(name)).ne(new.filter(|name| before.contains(name)))
}

/// Adds changes about one subject to a list.
pub struct Changes<'a> {
    list: &'a mut Vec<Change>,
    subject: String,
}

impl<'a> Changes<'a> {
    pub fn new(list: &'a mut Vec<Change>) -> Self {
        Self { list, subject: String::new() }
    }

    /// The same list, for a part of the subject.
    pub fn within(&mut self, part: &str) -> Changes<'_> {
        let separator = if self.subject.is_empty() { "" } else { ", " };
        Changes { subject: format!("{}{separator}{part}", self.subject), list: self.list }
    }

    pub fn add(&mut self, impacts: impl Into<Impacts>, message: impl Into<String>) {
        let (subject, message) = (&self.subject, message.into());
        let change = |impact| Change { impact, subject: subject.clone(), message: message.clone() };
        self.list.extend(impacts.into().each().map(change));
    }

    pub fn breaking(&mut self, message: impl Into<String>) {
        self.add(Impact::Breaking, message);
    }

    /// Whether a change to this subject or a part of it breaks callers.
    pub fn has_breaking(&self) -> bool {
        self.list
            .iter()
            .any(|it| it.impact == Impact::Breaking && it.subject.starts_with(&self.subject))
    }

    /// Adds those changes of a part that alter what a run costs or may do. The part lists the others itself.
    pub fn through(&mut self, part: &str, compare: impl FnOnce(&mut Changes<'_>)) {
        let (subject, mut list) = (self.within(part).subject, Vec::new());
        compare(&mut Changes { list: &mut list, subject });
        list.retain(|it| matches!(it.impact, Impact::Cost | Impact::Permissions));
        self.list.append(&mut list);
    }

    pub fn compatible(&mut self, message: impl Into<String>) {
        self.add(Impact::Compatible, message);
    }

    /// Pairs things by name. One that is gone breaks callers. `compare` gets each of the others,
    /// with its old self if it had one.
    pub fn each<T>(
        &mut self,
        noun: &str,
        [old, new]: [&[T]; 2],
        name: impl Fn(&T) -> &str,
        mut compare: impl FnMut(&mut Changes<'_>, Option<&T>, &T),
    ) {
        let subject = |item| format!("{noun} {}", quoted(name(item)));
        let kept: HashSet<_> = new.iter().map(&name).collect();
        for item in old.iter().filter(|item| !kept.contains(name(item))) {
            self.within(&subject(item)).breaking("removed");
        }
        let before: HashMap<_, _> = old.iter().map(|item| (name(item), item)).collect();
        for item in new {
            compare(&mut self.within(&subject(item)), before.get(name(item)).copied(), item);
        }
    }

    /// Reports if the steps that both have are in another order, as `Step::ALL` then is.
    pub fn order<'s>(
        &mut self,
        old: impl Iterator<Item = &'s str> + Clone,
        new: impl Iterator<Item = &'s str> + Clone,
    ) {
        if is_reordered(old, new) {
            self.compatible("the steps are in another order");
        }
    }

    /// Reports a setting, if it differs.
    pub fn setting(
        &mut self,
        impacts: impl Into<Impacts>,
        name: &str,
        old: impl Display,
        new: impl Display,
    ) {
        let (old, new) = (old.to_string(), new.to_string());
        if old != new {
            let [old, new] = excerpts([&old, &new]);
            self.add(impacts, format!("{} was `{old}` and is now `{new}`", quoted(name)));
        }
    }

    /// Reports a value that differs in any way, also in a part that its `words` leave out.
    pub fn value<T: PartialEq + Debug>(
        &mut self,
        impacts: impl Into<Impacts>,
        name: &str,
        [old, new]: [&T; 2],
        words: impl Fn(&T) -> String,
    ) {
        if old != new {
            match [old, new].map(words) {
                [before, after] if before != after => self.setting(impacts, name, before, after),
                _ => self.setting(impacts, name, format!("{old:?}"), format!("{new:?}")),
            }
        }
    }

    /// Reports a limit that differs, with the impacts of one that fell and of one that rose.
    pub fn limit<T: PartialOrd + Display>(
        &mut self,
        [fell, rose]: [impl Into<Impacts>; 2],
        name: &str,
        [old, new]: [Option<T>; 2],
    ) {
        match (old, new) {
            (Some(old), Some(new)) => {
                self.setting(if new > old { rose } else { fell }, name, old, new);
            }
            (Some(old), None) => {
                self.add(rose, format!("`{name}` was `{old}` and is now unlimited"))
            }
            (None, Some(new)) => {
                self.add(fell, format!("`{name}` was unlimited and is now `{new}`"))
            }
            (None, None) => {}
        }
    }

    /// Reports each property that differs and is not among `judged`, as compatible.
    pub fn rest<T: Exact>(&mut self, old: &T, new: &T, judged: &[&str]) {
        self.rest_by([old, new], judged, |_| Impact::Compatible);
    }

    /// The same, with the impact of each by its key.
    pub fn rest_by<T: Exact>(
        &mut self,
        both: [&T; 2],
        judged: &[&str],
        impact: impl Fn(&str) -> Impact,
    ) {
        let [old, new] = both.map(exact::to_value);
        let (Some(before), Some(after)) = (old.as_object(), new.as_object()) else { return };
        let added = after.keys().filter(|key| !before.contains_key(*key));
        for key in before.keys().chain(added).filter(|key| !judged.contains(&key.as_str())) {
            if key == "$schema" || exact::equal(&old[key], &new[key]) {
                continue;
            }
            // What an object or a list holds may be secret.
            let shown = [&old[key], &new[key]].map(|value| match value {
                _ if names_credential(key) => None,
                Value::Array(_) if key == "x-open" => Some(value.to_string()),
                Value::Array(_) | Value::Object(_) => None,
                Value::String(text) => Some(text.clone()),
                other => Some(other.to_string()),
            });
            match shown {
                [Some(old), Some(new)] if old != new => self.setting(impact(key), key, old, new),
                _ => self.add(impact(key), format!("{} changed", quoted(key))),
            }
        }
    }
}
