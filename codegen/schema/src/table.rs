//! The definitions that the schemas of one document share, and what is worked out once for them.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use agentbind_core::exact::Map;
use agentbind_core::schema::{Keyword, Named, Node, Note};

#[derive(Clone, Default)]
pub(crate) struct Table {
    pub definitions: Map<Arc<Node>>,
    /// What the author calls each definition. A part that is only pointed at has no label.
    pub labels: HashMap<String, String>,
    facts: Facts,
}

#[derive(Clone, Default)]
struct Facts {
    passwords: OnceLock<HashSet<String>>,
    data_reach: OnceLock<Option<usize>>,
    digest: OnceLock<u64>,
    /// The table for requests and the one for responses. `None` if it is this one.
    relaxed: [OnceLock<Option<Arc<Table>>>; 2],
}

impl Table {
    pub fn new(definitions: Map<Arc<Node>>) -> Self {
        Self { definitions, ..Self::default() }
    }

    pub fn insert(&mut self, name: String, label: Option<String>, node: Node) {
        self.facts = Facts::default();
        self.labels.extend(label.map(|label| (name.clone(), label)));
        self.definitions.insert(name, node.into());
    }

    pub fn target(&self, node: &Node) -> Option<&Node> {
        Some(self.definitions.get(node.reference()?)?)
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.definitions.values().flat_map(|definition| descendants(definition))
    }

    /// Whether any value of `root` has `format: password`.
    pub fn has_password(&self, root: &Node) -> bool {
        let passwords = self.facts.passwords.get_or_init(|| self.definitions_with_a_password());
        descendants(root)
            .any(|it| is_password(it) || it.reference().is_some_and(|it| passwords.contains(it)))
    }

    fn definitions_with_a_password(&self) -> HashSet<String> {
        let (mut users, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (name, definition) in &self.definitions {
            for node in descendants(definition) {
                pending.extend(is_password(node).then_some(name));
                node.reference().inspect(|used| users.entry(*used).or_default().push(name));
            }
        }
        let mut found = HashSet::new();
        while let Some(name) = pending.pop() {
            found.insert(name.clone());
            pending.extend(users.remove(name.as_str()).unwrap_or_default());
        }
        found
    }

    /// The most levels that a `$data` of `root` or of a definition climbs, if there is one.
    pub fn data_reach(&self, root: &Node) -> Option<usize> {
        let shared = self.facts.data_reach.get_or_init(|| self.nodes().filter_map(climbs).max());
        descendants(root).filter_map(climbs).chain(*shared).max()
    }

    /// Equal for tables that are written alike, in the same order.
    pub fn digest(&self) -> u64 {
        *self.facts.digest.get_or_init(|| {
            let mut hasher = DefaultHasher::new();
            for (name, node) in &self.definitions {
                (name, self.labels.get(name), node.to_value().to_string()).hash(&mut hasher);
            }
            hasher.finish()
        })
    }

    /// The table with each property made optional that is marked, as by `readOnly`.
    pub fn without_requiring(self: &Arc<Self>, mark: Note) -> Arc<Self> {
        let relaxed = self.facts.relaxed[usize::from(mark == Note::WriteOnly)].get_or_init(|| {
            self.nodes().any(|node| has_mark(node, mark)).then(|| {
                let mut definitions = self.definitions.clone();
                definitions.values_mut().for_each(|it| self.relax(Arc::make_mut(it), mark));
                Arc::new(Self { labels: self.labels.clone(), ..Self::new(definitions) })
            })
        });
        relaxed.as_ref().unwrap_or(self).clone()
    }

    /// Makes each property of `root` optional that is marked, at every level.
    pub fn relax(&self, root: &mut Node, mark: Note) {
        let is_marked =
            |it: &Node| has_mark(it, mark) || self.target(it).is_some_and(|it| has_mark(it, mark));
        root.edit(&mut |node| {
            let property = |name: &String| node.named(Named::Properties)?.get(name);
            let kept = node.required().iter().filter(|name| !property(name).is_some_and(is_marked));
            let kept: Vec<_> = kept.cloned().collect();
            if kept.len() < node.required().len() {
                node.set(Keyword::Required(kept));
            }
        });
    }
}

/// A schema and those inside it, without following a reference.
fn descendants(root: &Node) -> impl Iterator<Item = &Node> {
    let mut pending = vec![root];
    std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.children())))
}

/// How many levels the `$data` of this schema itself climb.
pub(crate) fn climbs(schema: &Node) -> Option<usize> {
    schema.0.iter().filter_map(Keyword::data).map(|data| data.levels_up).max()
}

fn is_password(node: &Node) -> bool {
    node.note(Note::Format).is_some_and(|it| it == "password")
}

fn has_mark(node: &Node, mark: Note) -> bool {
    node.note(mark).is_some_and(|it| it == true)
}
