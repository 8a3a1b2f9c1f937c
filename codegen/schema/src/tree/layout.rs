//! The Rust names of the types and modules, and the module in which each root stands.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use proc_macro2::Ident;

use crate::Mode;
use crate::model::{Definition, Hint, Id, Key, Origin, Type};
use crate::names::{Scope, ident, pascal_text, snake_text};

/// A type with one of these names would surprise whoever imports the module with `*`.
const PRELUDE: &[&str] = &[
    "AsRef",
    "Box",
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Drop",
    "Eq",
    "Err",
    "Extend",
    "Fn",
    "From",
    "Future",
    "Into",
    "IntoIterator",
    "Iterator",
    "None",
    "Ok",
    "Option",
    "Ord",
    "PartialEq",
    "Result",
    "Self_",
    "Send",
    "Sized",
    "Some",
    "String",
    "Sync",
    "Vec",
];

pub(super) struct ModuleLayout {
    pub names: Vec<String>,
    /// The module of each type, from the top of the tree.
    pub homes: Vec<Vec<String>>,
    pub modules: HashMap<Vec<String>, ModuleContents>,
    /// The outermost type of each root and named schema, by the module of its parts.
    outermost: HashMap<Vec<Key>, Type>,
}

#[derive(Default)]
pub(super) struct ModuleContents {
    /// The key that it is named after.
    pub key: Option<Key>,
    pub types: Vec<Id>,
    pub modules: BTreeSet<String>,
}

impl ModuleLayout {
    pub fn new(definitions: &[Definition]) -> Self {
        let mut by_home = BTreeMap::<&[Key], Vec<Id>>::new();
        let mut children = BTreeMap::<&[Key], BTreeSet<&Key>>::new();
        let mut outermost = HashMap::new();
        for (id, Definition { hint, .. }) in definitions.iter().enumerate() {
            by_home.entry(&hint.home).or_default().push(id);
            for (depth, key) in hint.home.iter().enumerate() {
                children.entry(&hint.home[..depth]).or_default().insert(key);
            }
            if hint.origin != Origin::Place {
                outermost.insert(hint.inner.clone(), Type::Named(id));
            } else if hint.inner == hint.owner() {
                let list = Type::Vec(Box::new(Type::Named(id)));
                outermost.entry(hint.inner.clone()).or_insert(list);
            }
        }
        let mut layout = Self {
            names: vec![String::new(); definitions.len()],
            homes: vec![Vec::new(); definitions.len()],
            modules: HashMap::new(),
            outermost,
        };
        // A module sorts before those inside it.
        let mut paths = HashMap::from([(Vec::new(), Vec::new())]);
        for (home, keys) in children {
            for (key, name) in module_names(home, &keys) {
                let path = [paths[home].clone(), vec![name.clone()]].concat();
                layout.modules.entry(paths[home].clone()).or_default().modules.insert(name);
                layout.modules.entry(path.clone()).or_default().key = Some(key.clone());
                paths.insert([home, std::slice::from_ref(key)].concat(), path);
            }
        }
        for (home, mut ids) in by_home {
            for (id, name) in type_names(definitions, home, &ids) {
                (layout.names[id], layout.homes[id]) = (name, paths[home].clone());
            }
            ids.sort_by_key(|&id| (definitions[id].hint.origin != Origin::Root, &layout.names[id]));
            layout.modules.entry(paths[home].clone()).or_default().types = ids;
        }
        layout
    }

    pub fn root(&self, tool: &str, mode: Mode) -> Option<Id> {
        match self.outermost.get(&root(tool, mode).inner)? {
            Type::Named(id) => Some(*id),
            _ => None,
        }
    }

    pub fn named(&self, inner: &[Key]) -> Option<Type> {
        self.outermost.get(inner).cloned()
    }

    /// The path of a type from the top of the tree.
    pub fn path(&self, id: Id) -> String {
        self.segments(id, 0).iter().map(Ident::to_string).collect::<Vec<_>>().join("::")
    }

    /// The same, less its first segments.
    pub fn segments(&self, id: Id, skipped: usize) -> Vec<Ident> {
        let segments = self.homes[id][skipped..].iter().chain([&self.names[id]]);
        segments.filter(|name| *name != WHOLE).map(|name| ident(name)).collect()
    }
}

fn is_tool(home: &[Key]) -> bool {
    matches!(home, [Key::Fixed(name)] if name != TYPES && name != WHOLE)
}

/// What the generator may put in a module is kept free whether it is there or not.
fn module_names<'a>(home: &[Key], keys: &BTreeSet<&'a Key>) -> Vec<(&'a Key, String)> {
    let own: &[&str] = match home.last() {
        _ if is_tool(home) => &["recipe", OUTPUT, FAILURE, ITEM, DEFS],
        Some(Key::Fixed(name)) if name == WHOLE => &[DEFS],
        _ if home.first() == Some(&Key::Fixed(WHOLE.into())) => &[],
        Some(Key::Fixed(name)) if name == TYPES || name == DEFS => &[REQUEST],
        _ => &[],
    };
    let (mut named, mut written, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    for &key in keys {
        match key {
            Key::Fixed(name) => named.push((key, name.clone())),
            Key::Text(text) => {
                written.push(key);
                texts.push(text.as_str());
            }
        }
    }
    let names = Scope::with(&[&["exact", TYPES], own].concat()).distinct(&texts, snake_text, "_");
    named.extend(written.into_iter().zip(names));
    named
}

fn type_names(definitions: &[Definition], home: &[Key], ids: &[Id]) -> Vec<(Id, String)> {
    // A part that is named like its holder would read `Data { data: Data }`.
    let holder = match home.last() {
        Some(Key::Text(text)) => pascal_text(text),
        Some(Key::Fixed(name)) if name == OUTPUT => "Output".to_owned(),
        _ => String::new(),
    };
    let mut reserved: Vec<&str> = PRELUDE.to_vec();
    reserved.push(&holder);
    reserved.extend(is_tool(home).then_some(["Args", "Output", "Failure"]).into_iter().flatten());
    let hint = |id: Id| &definitions[id].hint;
    let (roots, parts): (Vec<Id>, Vec<Id>) =
        ids.iter().partition(|&&id| hint(id).origin == Origin::Root);
    reserved.extend(roots.iter().map(|&id| hint(id).own.as_str()));
    let text = |hint: &Hint| match reserved.contains(&&*pascal_text(&hint.own)) {
        true if hint.home == hint.inner => {
            format!("{}Item", pascal_text(&hint.own).trim_end_matches('_'))
        }
        true => format!("{}Value", pascal_text(&hint.own).trim_end_matches('_')),
        false => hint.own.clone(),
    };
    let (mut scope, mut named) = (Scope::with(&reserved), Vec::new());
    named.extend(roots.into_iter().map(|id| (id, hint(id).own.clone())));
    // An element is there before any of its properties, so it chooses first.
    let (elements, others): (Vec<Id>, Vec<Id>) =
        parts.into_iter().partition(|&id| hint(id).home == hint(id).inner);
    for ids in [elements, others] {
        let texts: Vec<_> = ids.iter().map(|&id| text(hint(id))).collect();
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        named.extend(ids.into_iter().zip(scope.distinct(&texts, pascal_text, "")));
    }
    named
}

/// The module of a catalog's named schemas.
pub const TYPES: &str = "types";
/// Stands for the module of a schema that is no tool's. No Rust name is empty.
pub const WHOLE: &str = "";
/// The module of the definitions that such a schema, or a tool's own schemas, bring.
pub const DEFS: &str = "defs";
/// The module, in either of those, of the forms that arguments have.
pub const REQUEST: &str = "request";
/// The module of the parts of a tool's result.
pub const OUTPUT: &str = "output";
/// The module of the parts of a tool's failures.
pub const FAILURE: &str = "failure";
/// The module of the parts of an item of a tool's stream.
pub const ITEM: &str = "stream_item";

pub(super) fn fixed(path: &[&str]) -> Vec<Key> {
    path.iter().map(|name| Key::Fixed(name.trim_start_matches("r#").to_owned())).collect()
}

/// The module for one form of the named schemas that are kept in `home`.
pub(super) fn library(home: &[&str], mode: Mode) -> Vec<Key> {
    [fixed(home), fixed(if mode == Mode::Exact { &[REQUEST] } else { &[] })].concat()
}

/// For the arguments or the result of the tool whose module this is.
pub(super) fn root(module: &str, mode: Mode) -> Hint {
    let (own, inner) = match mode {
        Mode::Exact => ("Args", fixed(&[module])),
        Mode::Open => ("Output", fixed(&[module, OUTPUT])),
    };
    rooted(module, own, inner)
}

/// For the bodies of that tool's failures.
pub(super) fn failure(module: &str) -> Hint {
    rooted(module, "Failure", fixed(&[module, FAILURE]))
}

/// For the items of that tool's stream.
pub(super) fn item(module: &str) -> Hint {
    rooted(module, "Item", fixed(&[module, ITEM]))
}

pub(super) fn rooted(module: &str, own: &str, inner: Vec<Key>) -> Hint {
    let (home, owner_depth) = (fixed(&[module]), inner.len());
    Hint { own: own.into(), origin: Origin::Root, home, inner, owner_depth }
}
