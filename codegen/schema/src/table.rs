//! The definitions that the schemas of one document share, and what is worked out once for them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use agentbind_core::Kinds;
use agentbind_core::exact::Map;
use agentbind_core::schema::{Keyword, List, Named, Node, Note};

/// How many schemas are looked at for one mark, which bounds references that fan out.
const MAX_VISITS: usize = 256;

#[derive(Clone, Default)]
pub(crate) struct Table {
    pub definitions: Map<Arc<Node>>,
    /// What the author calls each definition. A part that is only pointed at has no label.
    pub labels: HashMap<String, Label>,
    facts: Facts,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Label {
    pub name: String,
    /// Where it is written, which orders the definitions that have one name.
    pub place: String,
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

    pub fn insert(&mut self, name: String, label: Option<Label>, node: Node) {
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

    /// The names of the properties, at any depth of `root`, that are passwords or lists or maps of
    /// them. An empty name is `root` itself.
    pub fn password_fields(&self, root: &Node) -> BTreeSet<String> {
        let (mut names, mut seen) = (BTreeSet::new(), HashSet::new());
        let mut pending = vec![("", root)];
        while let Some((name, node)) = pending.pop() {
            names.extend(is_password(node).then(|| name.to_owned()));
            let target = self.target(node).filter(|it| self.has_password(it));
            pending.extend(
                target.filter(|_| seen.insert((name, node.reference()))).map(|it| (name, it)),
            );
            for keyword in &node.0 {
                match keyword {
                    Keyword::Named(Named::Properties, all) => {
                        pending.extend(all.iter().map(|(name, it)| (name.as_str(), it)));
                    }
                    other => pending.extend(other.children().map(|it| (name, it))),
                }
            }
        }
        names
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

    /// Whether `node` is marked `deprecated`: itself, by a schema that it takes in, or in each
    /// branch but `null`.
    pub fn is_deprecated(&self, node: &Node) -> bool {
        self.finds_deprecated(node, &mut { MAX_VISITS })
    }

    fn finds_deprecated(&self, node: &Node, visits: &mut usize) -> bool {
        let Some(left) = visits.checked_sub(1) else { return false };
        *visits = left;
        let mut pieces = self.target(node).into_iter().chain(node.list(List::AllOf));
        node.note(Note::Deprecated).is_some_and(|it| it == true)
            || pieces.any(|it| self.finds_deprecated(it, visits))
            || [List::AnyOf, List::OneOf].into_iter().any(|union| {
                let values = || node.list(union).iter().filter(|it| it.kinds() != Kinds::NULL);
                values().next().is_some() && values().all(|it| self.finds_deprecated(it, visits))
            })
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
                (name, self.labels.get(name).map(|it| &it.name), node.to_value().to_string())
                    .hash(&mut hasher);
            }
            hasher.finish()
        })
    }

    /// The table with each definition changed by `relax` for a mark, such as `readOnly`.
    pub fn relaxed(self: &Arc<Self>, mark: Note, relax: fn(&Self, &mut Node, Note)) -> Arc<Self> {
        let relaxed = self.facts.relaxed[usize::from(mark == Note::WriteOnly)].get_or_init(|| {
            self.nodes().any(|node| node.note(mark).is_some_and(|it| it == true)).then(|| {
                let mut definitions = self.definitions.clone();
                definitions.values_mut().for_each(|it| relax(self, Arc::make_mut(it), mark));
                Arc::new(Self { labels: self.labels.clone(), ..Self::new(definitions) })
            })
        });
        relaxed.as_ref().unwrap_or(self).clone()
    }

    /// A schema, and each that it takes in by `$ref` and `allOf`.
    pub fn pieces<'a>(&'a self, root: &'a Node) -> Vec<&'a Node> {
        let (mut pieces, mut seen, mut next) = (vec![root], HashSet::new(), 0);
        while let Some(&piece) = pieces.get(next) {
            pieces.extend(self.target(piece).filter(|_| seen.insert(piece.reference())));
            pieces.extend(piece.list(List::AllOf));
            next += 1;
        }
        pieces
    }

    /// `node` with each schema that it holds replaced by what `rewrite` gives for the keyword, the
    /// name under it and the schema. A definition that changes is copied in. `None` if none changes.
    pub fn rewritten(
        &self,
        node: &Node,
        rewrite: &mut dyn FnMut(&Keyword, &str, &Node) -> Option<Node>,
    ) -> Option<Node> {
        let (mut changed, mut copy) = (None::<Node>, None);
        for (position, keyword) in node.0.iter().enumerate() {
            if let (Keyword::Ref(name), Some(target)) = (keyword, self.target(node)) {
                copy = rewrite(keyword, "", target).map(|copy| (copy, self.labels.get(name)));
            }
            for (index, inner) in keyword.children().enumerate() {
                let name = match keyword {
                    Keyword::Named(_, all) => all.get_index(index).map_or("", |(name, _)| name),
                    _ => "",
                };
                let Some(inner) = rewrite(keyword, name, inner) else { continue };
                match &mut changed.get_or_insert_with(|| node.clone()).0[position] {
                    Keyword::One(_, slot) => *slot = inner,
                    Keyword::List(_, all) => all[index] = inner,
                    Keyword::Named(_, all) => all[index] = inner,
                    _ => {}
                }
            }
        }
        let Some((mut copy, label)) = copy else { return changed };
        // A variant keeps its name.
        label.inspect(|label| copy.set(Keyword::Note(Note::Title, label.name.as_str().into())));
        let mut node = changed.unwrap_or_else(|| node.clone());
        node.0.retain(|keyword| !matches!(keyword, Keyword::Ref(_)));
        node.set(Keyword::List(List::AllOf, [&[copy], node.list(List::AllOf)].concat()));
        Some(node)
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
