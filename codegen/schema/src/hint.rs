//! What a type would like to be called, and in which module it would stand.

use crate::names::singular;

#[derive(Clone, Default)]
pub(crate) struct Hint {
    pub own: String,
    pub origin: Origin,
    /// Its module, and that of its parts.
    pub home: Vec<Key>,
    pub inner: Vec<Key>,
    /// How many keys of `inner` lead to the root or the named schema that it is a part of.
    pub owner_depth: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Origin {
    /// The name of the property that holds it.
    #[default]
    Place,
    /// Its name under `$defs`.
    Author,
    /// The caller's name for a whole schema, which is kept as it is.
    Root,
}

/// The name of a module.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Key {
    /// A Rust name of the generator's choosing.
    Fixed(String),
    /// The name of a schema, a property or a variant, as it is written.
    Text(String),
}

impl Hint {
    pub fn owner(&self) -> &[Key] {
        &self.inner[..self.owner_depth]
    }

    /// For a schema that has a name, in the module `home`.
    pub fn named(home: &[Key], name: &str) -> Self {
        let outer = Self { inner: home.to_vec(), owner_depth: home.len() + 1, ..Self::default() };
        Self { origin: Origin::Author, ..outer.child(name) }
    }

    pub fn child(&self, own: impl Into<String>) -> Self {
        let own = own.into();
        let mut child = self.inside(own.clone());
        child.inner.push(Key::Text(own));
        child
    }

    /// For a part that has no name of its own. It stands in the module of its own parts.
    pub fn inside(&self, own: String) -> Self {
        Self { own, origin: Origin::Place, home: self.inner.clone(), ..self.clone() }
    }

    /// For the elements of an array, or the values of a map.
    pub fn element(&self) -> Self {
        let is_whole = self.origin == Origin::Root;
        self.inside(if is_whole { "item".to_owned() } else { singular(&self.own) })
    }
}
