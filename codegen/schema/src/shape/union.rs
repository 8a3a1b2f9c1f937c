//! Shapes `anyOf`, `oneOf` and lists of types as enums and options. Where no value can fit two
//! branches of a `oneOf`, they are not counted at run time.

use std::collections::{HashMap, HashSet};

use agentbind_core::Kinds;
use agentbind_core::schema::{Keyword, List, Named, Node, Note, Pick};
use serde_json::Value;

use super::branch_names::{Siblings, kind_name};
use super::conjunction::{Conjunction, UNIONS, Union, normal};
use super::rules::{ignores_null, merge};
use super::{Shaped, Shaper};
use crate::model::{Body, Hint, Type, Variant};
use crate::{Mode, Schema};

struct Branch<'a> {
    name: String,
    description: Option<String>,
    conjunction: Conjunction<'a>,
    hint: Hint,
    shaped: Shaped,
    pick: Option<Pick>,
}

impl<'a> Shaper<'a> {
    /// The shape of the first `anyOf` or `oneOf` whose branches differ in shape.
    pub(super) fn union(&mut self, whole: &Conjunction<'a>, hint: &Hint) -> Option<Shaped> {
        let places = (0..whole.conjuncts.len()).flat_map(|conjunct| [(conjunct, 0), (conjunct, 1)]);
        let mut undecided = places.filter(|&(conjunct, which)| {
            whole.conjuncts[conjunct].unions[which] == Union::Undecided
        });
        let schemas_at = |(conjunct, which): (usize, usize)| {
            whole.conjuncts[conjunct].schema.list(UNIONS[which])
        };
        let (conjunct, which) = undecided
            .find(|&place| schemas_at(place).iter().any(|schema| self.adds_shape(whole, schema)))?;
        let schemas = schemas_at((conjunct, which));

        // Splitting the others too would make a variant for each combination.
        let mut rest = whole.clone();
        let states = rest.conjuncts.iter_mut().flat_map(|conjunct| &mut conjunct.unions);
        states.filter(|state| **state == Union::Undecided).for_each(|state| *state = Union::Kept);
        rest.conjuncts[conjunct].unions[which] = Union::Split;
        rest.conjuncts.retain(|conjunct| conjunct.remaining().next().is_some());
        let mut conjunctions: Vec<_> = schemas.iter().map(|schema| rest.and(schema)).collect();
        if which == 1 && self.mode == Mode::Exact {
            self.drop_unreachable_kinds(schemas, &mut conjunctions);
        }

        let is_picked = schemas.iter().any(|schema| Pick::of(schema).is_some());
        let exclusive = which == 1 && !is_picked && !are_disjoint(self.source, &conjunctions);
        let rules = self.enforced(Vec::from_iter(
            exclusive.then(|| Keyword::List(List::OneOf, schemas.to_vec()).into()),
        ));
        let lists_values = |branch: &Conjunction<'_>| {
            (branch.values.is_some() || branch.kinds == Kinds::NULL)
                && branch.conjuncts.len() == rest.conjuncts.len()
        };
        if !exclusive && conjunctions.iter().all(lists_values) {
            return Some(self.values_of_branches(rest, schemas, &conjunctions, hint));
        }
        let count = |kinds: Kinds| {
            conjunctions.iter().filter(|branch| branch.kinds & kinds != Kinds::NONE).count()
        };
        let company = Siblings {
            is_alone: count(Kinds::ALL - Kinds::NULL) == 1,
            objects: count(Kinds::OBJECT),
        };
        let mut branches = Vec::new();
        let names = self.name_branches(schemas, hint, company);
        for ((schema, conjunction), (name, hint)) in schemas.iter().zip(conjunctions).zip(names) {
            let shaped = self.shape(&conjunction, &hint);
            branches.push(Branch {
                name,
                description: self.conjunction(&[schema]).description(),
                conjunction,
                hint,
                shaped,
                pick: Pick::of(schema),
            });
        }
        Some(self.join(whole, hint, branches, rules))
    }

    /// A `oneOf` refuses what two branches accept. If that is all but the kind that a branch with no
    /// `type` describes, the branch needs no variant for the rest.
    fn drop_unreachable_kinds(&self, schemas: &'a [Node], branches: &mut [Conjunction<'a>]) {
        let (mut once, mut twice) = (Kinds::NONE, Kinds::NONE);
        for kinds in schemas.iter().map(|schema| self.conjunction(&[schema]).unjudged_kinds()) {
            twice = twice | (once & kinds);
            once = once | kinds;
        }
        for branch in branches.iter_mut().filter(|branch| branch.kinds == Kinds::ALL) {
            let described = branch.described_kinds();
            if described != Kinds::NONE && twice.contains(Kinds::ALL - described) {
                branch.narrow(described);
            }
        }
    }

    /// Whether a branch is worth a variant. One that only adds rules is better left a rule.
    fn adds_shape(&self, whole: &Conjunction<'a>, schema: &'a Node) -> bool {
        let branch = self.conjunction(&[schema]);
        let known = whole.property_names();
        if !known.is_empty() {
            let is_news = |name: &&str| {
                !known.contains(name)
                    || self.conjunction(&branch.property(name)).constant().is_some()
            };
            let lists_some = branch.schemas().any(|it| it.named(Named::Properties).is_some());
            return lists_some && branch.property_names().iter().any(is_news);
        }
        !branch.kinds.contains(whole.kinds)
            || branch.values.is_some()
            || branch.described_kinds() != Kinds::NONE
            || branch.has_union()
    }

    /// A union of constants is an `enum` whose values have descriptions.
    fn values_of_branches(
        &mut self,
        mut rest: Conjunction<'a>,
        schemas: &'a [Node],
        branches: &[Conjunction<'a>],
        hint: &Hint,
    ) -> Shaped {
        let values = |branch: &Conjunction<'a>| branch.values.clone().unwrap_or(vec![&Value::Null]);
        rest.allow_only(branches.iter().flat_map(values).collect());
        let first_new = self.definitions.len();
        let shaped = self.shape(&rest, hint);
        let described: Vec<_> = schemas.iter().map(|schema| self.conjunction(&[schema])).collect();
        for definition in &mut self.definitions[first_new..] {
            let Body::Strings { values, .. } = &mut definition.body else { continue };
            for (value, description) in values {
                let branch = described
                    .iter()
                    .find(|branch| branch.constant().is_some_and(|own| own == value));
                *description =
                    branch.and_then(|branch| branch.description().or(branch.text(Note::Title)));
            }
        }
        shaped
    }

    /// A variant for each kind of value that is allowed.
    pub(super) fn by_kind(&mut self, whole: &Conjunction<'a>, hint: &Hint) -> Shaped {
        let mut shaped_kinds = whole.kinds;
        if whole.kinds == Kinds::ALL {
            shaped_kinds = whole.described_kinds();
            if shaped_kinds == Kinds::NONE {
                return self.shapeless(whole);
            }
        }
        // Whoever left `type` out of a result's or a tool's schema meant the kind that they described.
        let others = if self.has_newtypes { whole.kinds - shaped_kinds } else { Kinds::NONE };
        if others == Kinds::NONE && shaped_kinds.each().count() <= 1 {
            return self.of_kinds(whole, shaped_kinds, hint);
        }
        let is_alone = others == Kinds::NONE && (shaped_kinds - Kinds::NULL).each().count() == 1;
        let mut branches = Vec::new();
        for kinds in shaped_kinds
            .each()
            .map(|(kind, _)| kind)
            .chain((others != Kinds::NONE).then_some(others))
        {
            let (conjunction, name) = (whole.narrowed(kinds), kind_name(kinds).to_owned());
            let hint = if is_alone { hint.clone() } else { hint.child(&name) };
            let shaped = if kinds == others {
                self.shapeless(&conjunction)
            } else {
                self.of_kinds(whole, kinds, &hint)
            };
            branches.push(Branch {
                name,
                description: None,
                conjunction,
                hint,
                shaped,
                pick: None,
            });
        }
        self.join(whole, hint, branches, Vec::new())
    }

    /// The shape of the values of one kind.
    fn of_kinds(&mut self, whole: &Conjunction<'a>, kinds: Kinds, hint: &Hint) -> Shaped {
        let narrowed = whole.narrowed(kinds);
        // A named schema is one type, whether a use of it allows `null` or not.
        if narrowed.kinds != whole.kinds && kinds != Kinds::NULL {
            return self.shape(&narrowed, hint);
        }
        self.one_kind(&narrowed, hint)
    }

    fn join(
        &mut self,
        whole: &Conjunction<'a>,
        hint: &Hint,
        mut branches: Vec<Branch<'a>>,
        rules: Vec<Node>,
    ) -> Shaped {
        let mut nullable = false;
        branches.retain_mut(|Branch { shaped, conjunction, .. }| match &shaped.ty {
            _ if conjunction.kinds == Kinds::NONE => false,
            Type::Never => false,
            Type::Null if shaped.rules.is_empty() => {
                nullable = true;
                false
            }
            Type::Option(inner) if shaped.rules.iter().all(ignores_null) => {
                nullable = true;
                shaped.ty = Type::clone(inner);
                conjunction.narrow(Kinds::ALL - Kinds::NULL);
                true
            }
            _ => true,
        });
        // The rules of the whole also hold for `null`, which no variant sees.
        let mut outer = if nullable || branches.len() < 2 { rules.clone() } else { Vec::new() };
        let inner = match branches.len() {
            0 if nullable => return Shaped { ty: Type::Null, rules },
            0 if self.mode == Mode::Open => return Type::Any.into(),
            0 => return Shaped { ty: Type::Never, rules },
            1 => branches.remove(0).shaped,
            _ => {
                let whole =
                    if nullable { whole.narrowed(Kinds::ALL - Kinds::NULL) } else { whole.clone() };
                let body = Body::Union(self.variants(branches));
                Type::Named(self.define(&whole, hint, body, rules)).into()
            }
        };
        if !nullable || inner.rules.iter().all(ignores_null) {
            outer.extend(inner.rules);
        } else {
            outer.push(merge(inner.rules).or_null());
        }
        let ty = if nullable && inner.ty != Type::Any {
            Type::Option(Box::new(inner.ty))
        } else {
            inner.ty
        };
        Shaped { ty, rules: outer }
    }

    fn variants(&mut self, branches: Vec<Branch<'a>>) -> Vec<Variant> {
        let mut variants: Vec<Variant> = Vec::new();
        for Branch { name, description, conjunction, hint, shaped, pick } in branches {
            let ty = self.self_checking(&conjunction, &hint, shaped);
            let Some(twin) = variants.iter_mut().find(|variant| variant.ty == ty) else {
                variants.push(Variant { name, description, ty, pick });
                continue;
            };
            // So that the order of the branches names nothing.
            if name < twin.name {
                twin.name = name;
            }
            if let Some((theirs, own)) = twin.pick.as_mut().zip(pick) {
                theirs.values.extend(own.values);
                theirs.values.sort();
            }
        }
        if self.mode == Mode::Open {
            match variants.iter_mut().find(|variant| variant.ty == Type::Any) {
                Some(any) => any.pick = None,
                None => variants.push(Variant::other()),
            }
        }
        variants
    }
}

/// What tells a branch from others.
struct Marks<'a> {
    kinds: Kinds,
    values: Option<HashSet<Value>>,
    required: Vec<&'a str>,
    /// The values of each property that lists its values.
    tags: HashMap<&'a str, HashSet<Value>>,
    /// Every property that is allowed, if the object is closed.
    allowed: Option<Vec<&'a str>>,
}

/// Whether no value fits two branches of this schema's `oneOf`.
pub(crate) fn has_disjoint_branches(source: &Schema, schema: &Node) -> bool {
    let branch = |it| Conjunction::of(source, &[it]).narrowed(schema.kinds());
    are_disjoint(source, &schema.list(List::OneOf).iter().map(branch).collect::<Vec<_>>())
}

fn are_disjoint<'a>(source: &'a Schema, branches: &[Conjunction<'a>]) -> bool {
    let marks: Vec<_> = branches.iter().map(|branch| marks(source, branch)).collect();
    let mut all = marks.iter().enumerate();
    all.all(|(index, left)| marks[..index].iter().all(|right| left.excludes(right)))
}

fn marks<'a>(source: &'a Schema, branch: &Conjunction<'a>) -> Marks<'a> {
    let values =
        |of: &Conjunction<'a>| Some(of.values.as_ref()?.iter().copied().map(normal).collect());
    let names = branch.property_names();
    let tag =
        |&name: &&'a str| Some((name, values(&Conjunction::of(source, &branch.property(name)))?));
    Marks {
        kinds: branch.kinds,
        values: values(branch),
        required: branch.required().collect(),
        tags: names.iter().filter_map(tag).collect(),
        allowed: branch.is_closed().then_some(names),
    }
}

impl Marks<'_> {
    fn excludes(&self, other: &Self) -> bool {
        let differ = |left: Option<&HashSet<Value>>, right: Option<&HashSet<Value>>| {
            left.zip(right).is_some_and(|(left, right)| left.is_disjoint(right))
        };
        let needs_what_other_refuses = |one: &Self, other: &Self| {
            one.required.iter().any(|name| {
                differ(one.tags.get(name), other.tags.get(name))
                    || other.allowed.as_ref().is_some_and(|allowed| !allowed.contains(name))
            })
        };
        match self.kinds & other.kinds {
            Kinds::NONE => true,
            Kinds::OBJECT
                if needs_what_other_refuses(self, other)
                    || needs_what_other_refuses(other, self) =>
            {
                true
            }
            _ => differ(self.values.as_ref(), other.values.as_ref()),
        }
    }
}
