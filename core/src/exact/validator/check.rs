//! Applies a schema to a value: the rules that combine schemas, and those that look inside an array
//! or an object.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::compile::{Node, Properties, Rule};
use crate::Kinds;
use crate::exact::error::{At, Error, Quoted, Violation, likeliest};
use crate::exact::view::{Array, Object, View};
use crate::schema::{Data, node};

/// A value, and the way to it.
pub(super) struct Instance<'a> {
    pub value: View<'a>,
    pub at: At<'a>,
    pub parent: Option<&'a Instance<'a>>,
}

impl<'a> Instance<'a> {
    pub fn top(value: View<'a>) -> Self {
        Self { value, at: At::Top(None), parent: None }
    }

    pub fn property(&'a self, name: &'a str, value: View<'a>) -> Self {
        Self { value, at: At::Property(&self.at, name), parent: Some(self) }
    }

    pub fn element(&'a self, index: usize, value: View<'a>) -> Self {
        Self { value, at: At::Element(&self.at, index), parent: Some(self) }
    }

    /// What tells an array or an object from all others in its document. A struct shares its
    /// address with its first field, and one of no size with anything.
    fn identity(&self) -> Option<(usize, usize)> {
        let (address, size) = match self.value {
            View::Array(it) => (std::ptr::from_ref(it).addr(), size_of_val(it)),
            View::Object(it) => (std::ptr::from_ref(it).addr(), size_of_val(it)),
            _ => return None,
        };
        (size > 0).then(|| (address, std::iter::successors(self.parent, |it| it.parent).count()))
    }

    pub fn find(&self, data: &Data) -> Option<View<'a>> {
        let ancestor = (0..data.levels_up).try_fold(self, |place, _| place.parent)?;
        data.keys.iter().try_fold(ancestor.value, |value, key| match value {
            View::Object(object) => object.property(key),
            View::Array(array) => array.elements().nth(key.parse().ok()?),
            _ => None,
        })
    }
}

/// The positions of the properties or elements that some schema has looked at.
pub(super) type Evaluated<'a> = Option<&'a mut Vec<usize>>;

/// How each union inside another came out, by the rule, the value and whether errors were wanted.
/// Branches that share a recursive property would otherwise double the work at each level.
type Verdicts = RefCell<HashMap<(usize, (usize, usize), bool), (bool, Vec<Error>)>>;

pub(super) struct Check<'v> {
    definitions: &'v [Node],
    /// `None` outside any union.
    verdicts: Option<&'v Verdicts>,
    /// `None` when only the verdict is wanted: then the first broken rule ends the check.
    errors: Option<Vec<Error>>,
}

impl<'v> Check<'v> {
    pub fn verdict(definitions: &'v [Node]) -> Self {
        Self { definitions, verdicts: None, errors: None }
    }

    pub fn accepts(&self, node: &Node, place: &Instance<'_>, evaluated: Evaluated<'_>) -> bool {
        Self { errors: None, ..*self }.node(node, place, evaluated)
    }

    /// The errors of one schema, with pointers that start at `place`.
    pub fn explain(&self, node: &Node, place: &Instance<'_>) -> Vec<Error> {
        let mut check = Self { errors: Some(Vec::new()), ..*self };
        check.node(node, &Instance { at: At::Top(None), ..*place }, None);
        check.errors.unwrap_or_default()
    }

    pub fn explains(&self) -> bool {
        self.errors.is_some()
    }

    /// Whether there is anything more to find out.
    pub fn goes_on(&self, valid: bool) -> bool {
        valid || self.explains()
    }

    #[inline]
    pub fn require(
        &mut self,
        holds: bool,
        place: &Instance<'_>,
        violation: impl FnOnce() -> Violation,
    ) -> bool {
        if !holds && let Some(errors) = &mut self.errors {
            errors.push(Error::new(place.at.pointer(), violation()));
        }
        holds
    }

    pub fn node(&mut self, node: &Node, place: &Instance<'_>, evaluated: Evaluated<'_>) -> bool {
        if let View::Text(it) = place.value {
            return self.node(node, &Instance { value: View::String(&it.text()), ..*place }, None);
        }
        let tracks = node.tracks_evaluated || evaluated.is_some();
        let mut own = Vec::new();
        let mut valid = true;
        for rule in &node.rules {
            if self.rule(rule, place, tracks.then_some(&mut own)) {
                continue;
            }
            valid = false;
            // A wrong scalar is one mistake, however many rules it breaks.
            let has_parts = matches!(place.value, View::Array(_) | View::Object(_));
            if !self.goes_on(valid) || !has_parts || matches!(rule, Rule::Type(_) | Rule::Enum(_)) {
                break;
            }
        }
        // When errors are gathered, a property that failed is not also called unevaluated.
        if let Some(evaluated) = evaluated.filter(|_| self.goes_on(valid)) {
            evaluated.append(&mut own);
        }
        valid
    }

    fn rule(&mut self, rule: &Rule, place: &Instance<'_>, mut evaluated: Evaluated<'_>) -> bool {
        match rule {
            Rule::Ref(id) => self.node(&self.definitions[*id], place, evaluated),
            Rule::All(node) => self.node(node, place, evaluated),
            Rule::Branches { nodes, only_one } => {
                self.union(rule, place, evaluated, &|check, place, evaluated| {
                    check.branches(nodes.iter(), *only_one, place, evaluated)
                })
            }
            Rule::Tagged { property, nodes, tags } => {
                let View::Object(object) = place.value else {
                    return self.branches(nodes.iter(), false, place, evaluated);
                };
                let tag = object.property(property).and_then(|it| node::tag(&it.to_value()));
                let picked = node::candidates(tags, tag.as_deref().as_slice(), false).concat();
                self.union(rule, place, evaluated, &|check, place, evaluated| {
                    check.branches(
                        picked.iter().map(|&index| &nodes[index]),
                        false,
                        place,
                        evaluated,
                    )
                })
            }
            Rule::Not(node) => self.require(!self.accepts(node, place, None), place, || {
                Violation::rule("not", negation(node))
            }),
            Rule::If { condition, then, otherwise } => {
                let holds = self.accepts(condition, place, evaluated.as_deref_mut());
                self.node(if holds { then } else { otherwise }, place, evaluated)
            }
            Rule::Type(_) | Rule::Enum(_) | Rule::EqualsData(_) | Rule::Count(..) => {
                self.any_value(rule, place)
            }
            _ => match place.value {
                View::Number(number, _) => self.number(rule, number, place),
                View::String(text) => self.string(rule, text, place),
                View::Array(array) => self.array(rule, array, place, evaluated),
                View::Object(object) => self.object(rule, object, place, evaluated),
                View::Null | View::Bool(_) | View::Text(_) => true,
            },
        }
    }

    /// Has `judge` apply a union, unless its verdict on this value is known.
    fn union(
        &mut self,
        rule: &Rule,
        place: &Instance<'_>,
        evaluated: Evaluated<'_>,
        judge: &dyn Fn(&mut Check<'_>, &Instance<'_>, Evaluated<'_>) -> bool,
    ) -> bool {
        let Some(identity) = place.identity() else { return judge(self, place, evaluated) };
        let key = (std::ptr::from_ref(rule).addr(), identity, self.explains());
        let (shared, own) = (self.verdicts.filter(|_| evaluated.is_none()), Verdicts::default());
        let known = shared.and_then(|verdicts| verdicts.borrow().get(&key).cloned());
        let (valid, errors) = known.unwrap_or_else(|| {
            let (verdicts, errors) = (self.verdicts.or(Some(&own)), self.explains().then(Vec::new));
            let mut check = Check { definitions: self.definitions, verdicts, errors };
            let valid = judge(&mut check, &Instance { at: At::Top(None), ..*place }, evaluated);
            let verdict = (valid, check.errors.unwrap_or_default());
            shared.inspect(|verdicts| drop(verdicts.borrow_mut().insert(key, verdict.clone())));
            verdict
        });
        if let Some(all) = &mut self.errors {
            all.extend(errors.into_iter().map(|error| error.under(&place.at.pointer())));
        }
        valid
    }

    fn branches<'n>(
        &mut self,
        nodes: impl Iterator<Item = &'n Node> + Clone,
        only_one: bool,
        place: &Instance<'_>,
        mut evaluated: Evaluated<'_>,
    ) -> bool {
        let enough = if evaluated.is_some() { usize::MAX } else { 1 + usize::from(only_one) };
        let accepting =
            nodes.clone().filter(|node| self.accepts(node, place, evaluated.as_deref_mut()));
        let matches = accepting.take(enough).count();
        if matches == 0 && self.explains() {
            for error in likeliest(nodes.map(|node| self.explain(node, place)).collect()) {
                let error = error.under(&place.at.pointer());
                self.errors.get_or_insert_default().push(error);
            }
        }
        matches > 0
            && self.require(matches == 1 || !only_one, place, || {
                Violation::rule("oneOf", "fits more than one alternative, and must fit exactly one")
            })
    }
}

/// What `not` forbids, in words where it is simple.
fn negation(node: &Node) -> String {
    match node.rules.as_slice() {
        [] => "is not allowed".to_owned(),
        [Rule::Type(kinds)] if *kinds != Kinds::NONE => format!("must not be {kinds}"),
        [Rule::Enum(_)] => "is reserved, and cannot be used here".to_owned(),
        [Rule::Pattern(pattern)] => format!("must not match {}", Quoted(pattern.source())),
        [Rule::Required { names, trigger: None }] => {
            let both = if names.len() == 2 { "both " } else { "" };
            let names: Vec<_> = names.iter().map(|name| Quoted(name).to_string()).collect();
            format!("must not have {both}{}", names.join(" and "))
        }
        _ => "fits a schema that `not` forbids".to_owned(),
    }
}

impl Check<'_> {
    pub(super) fn array(
        &mut self,
        rule: &Rule,
        array: &dyn Array,
        place: &Instance<'_>,
        evaluated: Evaluated<'_>,
    ) -> bool {
        match rule {
            Rule::Items { prefix, rest } => {
                self.elements(array, place, evaluated, &|index| prefix.get(index).or(rest.as_ref()))
            }
            Rule::UnevaluatedItems(node) => {
                let done: HashSet<usize> =
                    evaluated.iter().flat_map(|done| done.iter().copied()).collect();
                self.elements(array, place, evaluated, &|index| {
                    (!done.contains(&index)).then_some(node)
                })
            }
            Rule::Contains { node, min, max } => {
                let fits = |&index: &usize| {
                    self.accepts(node, &place.element(index, array.element(index)), None)
                };
                let fitting: Vec<usize> = (0..array.count()).filter(fits).collect();
                let found = fitting.len();
                if let Some(evaluated) = evaluated {
                    evaluated.extend(fitting);
                }
                self.require((*min..=*max).contains(&found), place, || {
                    let (words, limit) = if found < *min { ("least", min) } else { ("most", max) };
                    Violation::rule(
                        "contains",
                        format!(
                            "must have at {words} {limit} of the items that `contains` describes"
                        ),
                    )
                })
            }
            Rule::Unique => match first_repeat(array) {
                Some(index) => {
                    self.require(false, &place.element(index, array.element(index)), || {
                        Violation::rule("uniqueItems", "is in the list twice")
                    })
                }
                None => true,
            },
            _ => true,
        }
    }

    fn elements<'n>(
        &mut self,
        array: &dyn Array,
        place: &Instance<'_>,
        mut evaluated: Evaluated<'_>,
        node_for: &dyn Fn(usize) -> Option<&'n Node>,
    ) -> bool {
        let mut valid = true;
        for (index, element) in array.elements().enumerate() {
            if let Some(node) = node_for(index).filter(|_| self.goes_on(valid)) {
                valid &= self.node(node, &place.element(index, element), None);
                if let Some(evaluated) = &mut evaluated {
                    evaluated.push(index);
                }
            }
        }
        valid
    }
}

fn first_repeat(array: &dyn Array) -> Option<usize> {
    // Hashing costs more than it saves on a short list.
    if array.count() <= 12 {
        let repeats = |&index: &usize| {
            array.elements().take(index).any(|earlier| earlier == array.element(index))
        };
        return (1..array.count()).find(repeats);
    }
    let mut seen = HashSet::new();
    array.elements().position(|element| !seen.insert(element))
}

/// Checks one property, given its position, name and place. `None` if no schema applies to it.
type PropertyCheck<'a, 'v> = &'a dyn Fn(&mut Check<'v>, usize, &str, &Instance<'_>) -> Option<bool>;

impl<'v> Check<'v> {
    pub(super) fn object(
        &mut self,
        rule: &Rule,
        object: &dyn Object,
        place: &Instance<'_>,
        evaluated: Evaluated<'_>,
    ) -> bool {
        let has = |name: &str| object.property(name).is_some();
        match rule {
            Rule::Required { names, trigger } if trigger.as_deref().is_none_or(has) => {
                names.iter().fold(true, |valid, name| {
                    let missing = || match trigger {
                        None => Violation::MissingProperty { name: name.clone() },
                        Some(trigger) => {
                            let message = format!(
                                "has {}, so it must have {}",
                                Quoted(trigger),
                                Quoted(name)
                            );
                            Violation::rule("dependentRequired", message)
                        }
                    };
                    self.goes_on(valid) && self.require(has(name), place, missing) && valid
                })
            }
            Rule::Dependent(name, node) if has(name) => self.node(node, place, evaluated),
            // Most rules of a struct are about a field or two, and need not walk all of them.
            Rule::Properties(Properties { named, patterns, additional: None, .. })
                if named.len() <= 2
                    && patterns.is_empty()
                    && evaluated.is_none()
                    && !self.explains() =>
            {
                named.iter().all(|(name, node)| {
                    object
                        .property(name)
                        .is_none_or(|value| self.node(node, &place.property(name, value), None))
                })
            }
            Rule::Properties(properties) => {
                self.properties(object, place, evaluated, &|check, _, name, place| {
                    check.property(properties, name, place)
                })
            }
            Rule::PropertyNames(node) => {
                self.properties(object, place, None, &|check, _, name, place| {
                    Some(check.name(node, name, place))
                })
            }
            Rule::UnevaluatedProperties(node) => {
                let done: HashSet<usize> =
                    evaluated.iter().flat_map(|done| done.iter().copied()).collect();
                self.properties(object, place, evaluated, &|check, index, name, place| {
                    (!done.contains(&index)).then(|| check.unlisted(node, name, &[], place))
                })
            }
            _ => true,
        }
    }

    fn properties(
        &mut self,
        object: &dyn Object,
        place: &Instance<'_>,
        mut evaluated: Evaluated<'_>,
        check: PropertyCheck<'_, 'v>,
    ) -> bool {
        let (mut valid, mut index) = (true, 0);
        object.each(&mut |name, value| {
            if self.goes_on(valid)
                && let Some(verdict) = check(self, index, name, &place.property(name, value.view()))
            {
                valid &= verdict;
                if let Some(evaluated) = &mut evaluated {
                    evaluated.push(index);
                }
            }
            index += 1;
        });
        valid
    }

    fn property(
        &mut self,
        properties: &Properties,
        name: &str,
        place: &Instance<'_>,
    ) -> Option<bool> {
        let listed = properties.named.binary_search_by(|(listed, _)| listed.as_str().cmp(name));
        let mut verdict =
            listed.ok().map(|index| self.node(&properties.named[index].1, place, None));
        for (_, node) in properties.patterns.iter().filter(|(pattern, _)| pattern.matches(name)) {
            verdict = Some(verdict.unwrap_or(true) && self.node(node, place, None));
        }
        verdict.or_else(|| {
            Some(self.unlisted(properties.additional.as_ref()?, name, &properties.names, place))
        })
    }

    fn unlisted(
        &mut self,
        node: &Node,
        name: &str,
        known: &[String],
        place: &Instance<'_>,
    ) -> bool {
        let forbidden = matches!(node.rules.as_slice(), [Rule::Type(Kinds::NONE)]);
        let unknown =
            || Violation::UnknownProperty { name: name.to_owned(), known: known.to_vec() };
        self.require(!forbidden, place, unknown) && self.node(node, place, None)
    }

    fn name(&mut self, node: &Node, name: &str, place: &Instance<'_>) -> bool {
        let text = Instance { value: View::String(name), ..*place };
        if self.accepts(node, &text, None) {
            return true;
        }
        let cause = self.explain(node, &text).pop().map(|error| error.violation().clone());
        let cause =
            Box::new(cause.unwrap_or_else(|| Violation::rule("propertyNames", "is not allowed")));
        self.require(false, place, || Violation::PropertyName { name: name.to_owned(), cause })
    }
}
