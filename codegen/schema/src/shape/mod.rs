//! Splits a canonical schema into a shape that Rust types can have, and the rules left over. A type
//! stands once for a named schema, and else where it is written.
//!
//! The invariant of every function here: the shape accepts no less than the schema, and the shape
//! with its rules accepts exactly as much. Any value may fall back to `Value` and all of its rules.

mod branch_names;
mod conjunction;
mod data;
mod rules;
mod single;
mod union;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use agentbind_core::Kinds;
use agentbind_core::schema::{Keyword, List, Node, Note, Pick};

use self::conjunction::{Conjunction, Identity};
pub(crate) use self::union::has_disjoint_branches;
use crate::model::{Body, Definition, Hint, Id, Key, Origin, Type, Variant};
use crate::names::Scope;
use crate::{Formatted, Mode, Schema, statuses};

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

enum ShapeState {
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
    progress: HashMap<(Identity, Vec<Key>), ShapeState>,
    /// How many shapes each owner has.
    counts: HashMap<Vec<Key>, usize>,
    depth: usize,
    /// Structs whose fields are still to be shaped. A queue, so that long chains need no stack.
    structs: VecDeque<(Id, Conjunction<'a>)>,
}

/// How schemas become types.
pub(crate) struct ShapeOptions<'a> {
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
    ShapeOptions { mode, has_newtypes, json_schema, formats }: ShapeOptions<'_>,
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
            Some(ShapeState::Done(shaped)) => return shaped.clone(),
            Some(ShapeState::Started(Some(id))) => return Type::Named(*id).into(),
            Some(ShapeState::Started(None)) => {
                let id = self.define(conjunction, hint, Body::Alias(Type::Any), Vec::new());
                self.progress.insert(identity, ShapeState::Started(Some(id)));
                return Type::Named(id).into();
            }
            None if self.depth > MAX_DEPTH || *count > MAX_SHAPES => {
                return self.shapeless(conjunction);
            }
            None => *count += 1,
        }
        self.progress.insert(identity.clone(), ShapeState::Started(None));
        let first_new = self.definitions.len();
        self.depth += 1;
        let mut shaped =
            self.union(conjunction, hint).unwrap_or_else(|| self.by_kind(conjunction, hint));
        self.depth -= 1;
        if let Some(&ShapeState::Started(Some(id))) = self.progress.get(&identity) {
            shaped = self.close_recursion(id, shaped, hint, first_new);
        }
        // A whole schema is shaped for its own name's sake, even if it is only a map.
        if hint.origin != Origin::Root || !conjunction.conjuncts.is_empty() {
            self.progress.insert(identity, ShapeState::Done(shaped.clone()));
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

/// The schema of the bodies that failures have, given each with its status.
pub fn failures(bodies: Vec<(String, Node)>) -> Node {
    let pick = |values| Pick { property: None, values };
    let branches = bodies.into_iter().map(|(status, body)| pick(vec![status]).mark(body));
    let about =
        Keyword::Note(Note::Description, "The body of a failed call, by its status.".into());
    pick(Vec::new()).mark(Node(vec![about, Keyword::List(List::AnyOf, branches.collect())]))
}

impl<'a> Shaper<'a> {
    fn root(&mut self, source: &'a Schema, hint: &Hint) {
        self.data = data::References::new(source);
        let first_new = self.definitions.len();
        let mut whole = Conjunction::of(source, &[source.root()]);
        // Arguments are an object, whether or not their schema says so yet.
        if !self.has_newtypes && self.mode == Mode::Exact && whole.kinds.meets(Kinds::OBJECT) {
            whole.narrow(Kinds::OBJECT);
        }
        let is_failure = source.root().note(Note::PickedBy).is_some();
        let mut shaped = if is_failure {
            self.by_status(source, &whole, hint)
        } else {
            self.shape(&whole, hint)
        };
        shaped.rules.extend(self.data.left_at_root());
        let id = self.definition_of_root(&whole, hint, shaped);
        while let Some((id, conjunction)) = self.structs.pop_front() {
            self.fill_struct(id, &conjunction);
        }
        for definition in &mut self.definitions[first_new..] {
            if definition.hint.origin == Origin::Root {
                definition.hint = hint.inside("body".into());
            }
        }
        self.definitions[id].hint = hint.clone();
        self.definitions[id].description = whole.description().or_else(|| whole.text(Note::Title));
    }

    /// An enum with a variant for each status, also where there is one, or two have one type.
    fn by_status(&mut self, source: &'a Schema, whole: &Conjunction<'a>, hint: &Hint) -> Shaped {
        let mut variants = Vec::new();
        for branch in source.root().list(List::AnyOf) {
            let pick = Pick::of(branch);
            let status = pick.iter().flat_map(|it| &it.values).next().cloned().unwrap_or_default();
            let name = statuses::name(&status);
            let ty = self.member(&[branch], &hint.child(&name)).ty;
            let description = Some(match status.as_str() {
                "default" => "The body of any other status.".to_owned(),
                _ => format!("The body of status {status}."),
            });
            variants.push(Variant { name, description, ty, pick });
        }
        variants.push(Variant::other());
        Type::Named(self.define(whole, hint, Body::Union(variants), Vec::new())).into()
    }

    fn definition_of_root(&mut self, whole: &Conjunction<'a>, hint: &Hint, shaped: Shaped) -> Id {
        let is_own = |id: Id| self.definitions[id].hint.origin == Origin::Root;
        let body = match shaped.ty {
            Type::Named(id) if shaped.rules.is_empty() && is_own(id) => return id,
            ty if shaped.rules.is_empty() && !self.has_newtypes => Body::Alias(ty),
            ty => Body::Newtype(ty),
        };
        self.define(whole, hint, body, shaped.rules)
    }
}

/// `allOf` copies the parts of what it extends, which could double at each level.
const MAX_COPIES: usize = 16;

struct Sites<'a> {
    has_newtypes: bool,
    named: HashMap<Identity, (Hint, Conjunction<'a>)>,
    /// For each root or named schema, the sites of the parts that can hold themselves.
    copies: HashMap<(Vec<Key>, Identity), Vec<Hint>>,
}

impl<'a> Sites<'a> {
    /// The named schemas of `source` stand in the module `home`.
    pub fn new(source: &'a Schema, home: &[Key], has_newtypes: bool) -> Self {
        let mut this = Self { has_newtypes, named: HashMap::new(), copies: HashMap::new() };
        let mut labelled = Vec::new();
        for (label, node) in source.labelled() {
            let conjunction = Conjunction::of(source, &[node]);
            if this.may_need_a_name(&conjunction) {
                labelled.push((label, conjunction));
            }
        }
        // Of several names for one schema, that which says it most directly wins.
        labelled.sort_by_key(|(label, conjunction)| (conjunction.detours(), *label));
        let mut scope = Scope::default();
        for (label, conjunction) in labelled {
            if let Entry::Vacant(entry) = this.named.entry(this.essence(&conjunction)) {
                let name = scope.take(std::slice::from_ref(&label.name), " ");
                entry.insert((Hint::named(home, &name), conjunction));
            }
        }
        this
    }

    /// The site of a value that is written at `hint`, if it is another, and the value as it is there.
    pub fn moved(
        &mut self,
        value: &Conjunction<'a>,
        hint: &Hint,
        mode: Mode,
    ) -> Option<(Conjunction<'a>, Hint)> {
        if !self.may_need_a_name(value) {
            return None;
        }
        let essence = self.essence(value);
        let is_whole = hint.origin == Origin::Root && mode == Mode::Exact;
        if is_whole && self.has_newtypes {
            // Whatever refers to the whole schema, or to the definition that it is, has its type.
            self.named.insert(essence, (hint.clone(), value.clone()));
            return None;
        }
        // A step sets some fields of the arguments, so those are always the tool's own struct.
        if let Some((site, definition)) = self.named.get(&essence).filter(|_| !is_whole) {
            return Some((value.annotated_as(definition), site.clone()));
        }
        if value.conjuncts.is_empty() {
            return None;
        }
        let copies = self.copies.entry((hint.owner().to_vec(), value.identity())).or_default();
        let around = copies.iter().find(|copy| hint.inner.starts_with(&copy.inner));
        if let Some(site) = around.or(copies.get(MAX_COPIES - 1)) {
            return Some((value.clone(), site.clone()));
        }
        copies.push(hint.clone());
        None
    }

    /// A plain string or number has a type of Rust's own, whatever its schema is called.
    fn may_need_a_name(&self, value: &Conjunction<'_>) -> bool {
        let has_parts = value.kinds.meets(Kinds::OBJECT | Kinds::ARRAY) || value.has_union();
        value.values.is_some() || !value.conjuncts.is_empty() && (has_parts || self.has_newtypes)
    }

    /// Equal for the uses of one schema, with or without `null` and a `type` that goes without saying.
    fn essence(&self, value: &Conjunction<'_>) -> Identity {
        let described = value.described_kinds();
        let is_implied = !self.has_newtypes
            && value.kinds | Kinds::NULL == Kinds::ALL
            && described != Kinds::NONE;
        value.narrowed(if is_implied { described } else { Kinds::ALL - Kinds::NULL }).identity()
    }
}
