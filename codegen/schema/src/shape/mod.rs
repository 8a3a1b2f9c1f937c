//! Splits a canonical schema into a shape that Rust types can have, and the rules left over.
//!
//! The invariant of every function here: the shape accepts no less than the schema, and the shape
//! with its rules accepts exactly as much. Any value may fall back to `Value` and all of its rules.

mod array;
mod branch_names;
mod conjunction;
mod data;
mod disjoint;
mod object;
mod roots;
mod rules;
mod scalar;
mod sites;
mod union;

use std::collections::{HashMap, VecDeque};

use agentbind_core::Kinds;
use agentbind_core::schema::{Node, Note};

use crate::hint::{Hint, Key, Origin};
use crate::model::{Body, Definition, Id, Type};
use crate::{Formatted, Mode, Schema};
use conjunction::{Conjunction, Identity};
pub(crate) use disjoint::has_disjoint_branches;
pub use roots::failures;
use sites::Sites;

/// Arrays, maps and unions inside each other. A struct starts the count again.
const MAX_DEPTH: usize = 32;
/// `allOf` and unions can multiply the types of a root or a named schema without bound.
const MAX_SHAPES: usize = 50_000;

/// A type, and the rules that whatever holds it must check.
#[derive(Clone)]
struct Shaped {
    ty: Type,
    rules: Vec<Node>,
}

impl From<Type> for Shaped {
    fn from(ty: Type) -> Self {
        Self { ty, rules: Vec::new() }
    }
}

enum Progress {
    /// With the id that a use of the type inside itself was given.
    Started(Option<Id>),
    Done(Shaped),
}

struct Shaper<'a> {
    source: &'a Schema,
    mode: Mode,
    has_newtypes: bool,
    json_schema: bool,
    formats: &'a [Formatted],
    data: data::References<'a>,
    definitions: &'a mut Vec<Definition>,
    sites: Sites<'a>,
    /// By the module of the type's parts.
    progress: HashMap<(Identity, Vec<Key>), Progress>,
    /// How many shapes each owner has.
    counts: HashMap<Vec<Key>, usize>,
    depth: usize,
    /// Structs whose fields are still to be shaped. A queue, so that long chains need no stack.
    structs: VecDeque<(Id, Conjunction<'a>)>,
}

/// How schemas become types.
pub(crate) struct Settings<'a> {
    pub mode: Mode,
    /// Whether a scalar with rules has a type that checks them, and nothing is assumed that the schema
    /// leaves out. Otherwise its holder checks them, so that a new bound changes no type.
    pub has_newtypes: bool,
    pub json_schema: bool,
    pub formats: &'a [Formatted],
}

/// Adds the types of some schemas that have one table, whose named schemas stand in `home`.
pub(crate) fn add(
    definitions: &mut Vec<Definition>,
    roots: &[(&Schema, Hint)],
    home: &[Key],
    Settings { mode, has_newtypes, json_schema, formats }: Settings<'_>,
) {
    let Some(&(source, _)) = roots.first() else { return };
    let mut shaper = Shaper {
        source,
        mode,
        has_newtypes,
        json_schema,
        formats,
        data: data::References::new(source),
        definitions,
        sites: Sites::new(source, home, has_newtypes),
        progress: HashMap::new(),
        counts: HashMap::new(),
        depth: 0,
        structs: VecDeque::new(),
    };
    roots.iter().for_each(|(schema, hint)| shaper.root(schema, hint));
}

impl<'a> Shaper<'a> {
    fn conjunction(&self, schemas: &[&'a Node]) -> Conjunction<'a> {
        Conjunction::of(self.source, schemas)
    }

    /// The shape of a property or an element.
    fn member(&mut self, schemas: &[&'a Node], hint: &Hint) -> Shaped {
        self.shape(&self.conjunction(schemas), hint)
    }

    fn shape(&mut self, conjunction: &Conjunction<'a>, hint: &Hint) -> Shaped {
        if conjunction.note(Note::File).is_some() {
            return Type::File.into();
        }
        let moved = self.sites.moved(conjunction, hint, self.mode);
        let (conjunction, hint) = moved.as_ref().map_or((conjunction, hint), |it| (&it.0, &it.1));
        let identity = (conjunction.identity(), hint.inner.clone());
        let count = self.counts.entry(hint.owner().to_vec()).or_default();
        match self.progress.get(&identity) {
            Some(Progress::Done(shaped)) => return shaped.clone(),
            Some(Progress::Started(Some(id))) => return Type::Named(*id).into(),
            Some(Progress::Started(None)) => {
                let id = self.define(conjunction, hint, Body::Alias(Type::Any), Vec::new());
                self.progress.insert(identity, Progress::Started(Some(id)));
                return Type::Named(id).into();
            }
            None if self.depth > MAX_DEPTH || *count > MAX_SHAPES => {
                return self.shapeless(conjunction);
            }
            None => *count += 1,
        }
        self.progress.insert(identity.clone(), Progress::Started(None));
        let first_new = self.definitions.len();
        self.depth += 1;
        let mut shaped =
            self.union(conjunction, hint).unwrap_or_else(|| self.by_kind(conjunction, hint));
        self.depth -= 1;
        if let Some(&Progress::Started(Some(id))) = self.progress.get(&identity) {
            shaped = self.close_recursion(id, shaped, hint, first_new);
        }
        // A whole schema is shaped for its own name's sake, even if it is only a map.
        if hint.origin != Origin::Root || !conjunction.conjuncts.is_empty() {
            self.progress.insert(identity, Progress::Done(shaped.clone()));
        } else {
            self.progress.remove(&identity);
        }
        shaped
    }

    /// Makes `id`, which the type's parts already use, mean the type.
    fn close_recursion(&mut self, id: Id, shaped: Shaped, hint: &Hint, first_new: Id) -> Shaped {
        let inner = if let Type::Option(inner) = &shaped.ty { inner } else { &shaped.ty };
        if shaped.rules.is_empty()
            && matches!(*inner, Type::Named(named) if named != id && named >= first_new)
        {
            self.definitions[id].body = Body::Alias(shaped.ty.clone());
            return shaped;
        }
        self.definitions[id].hint = hint.clone();
        self.definitions[id].rules = self.bundle(shaped.rules);
        self.definitions[id].body = Body::Newtype(shaped.ty);
        Type::Named(id).into()
    }

    fn one_kind(&mut self, conjunction: &Conjunction<'a>, hint: &Hint) -> Shaped {
        match conjunction.kinds {
            Kinds::NONE if self.mode == Mode::Open => Type::Any.into(),
            Kinds::NONE => Type::Never.into(),
            Kinds::OBJECT => self.object(conjunction, hint),
            Kinds::ARRAY => self.array(conjunction, hint),
            _ => self.scalar(conjunction, hint),
        }
    }

    fn shapeless(&self, conjunction: &Conjunction<'a>) -> Shaped {
        Shaped { ty: Type::Any, rules: self.enforced(conjunction.to_schemas()) }
    }

    fn define(
        &mut self,
        conjunction: &Conjunction<'a>,
        hint: &Hint,
        body: Body,
        rules: Vec<Node>,
    ) -> Id {
        self.definitions.push(Definition {
            hint: hint.clone(),
            description: conjunction.description(),
            body,
            rules: self.bundle(rules),
            mode: self.mode,
            is_result: self.mode == Mode::Open,
            schema: self.json_schema.then(|| self.described(conjunction)),
        });
        self.definitions.len() - 1
    }

    /// A type that checks its own rules.
    fn self_checking(
        &mut self,
        conjunction: &Conjunction<'a>,
        hint: &Hint,
        shaped: Shaped,
    ) -> Type {
        if shaped.rules.is_empty() {
            return shaped.ty;
        }
        Type::Named(self.define(conjunction, hint, Body::Newtype(shaped.ty), shaped.rules))
    }
}
