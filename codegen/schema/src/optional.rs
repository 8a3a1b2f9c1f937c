//! Changes which properties are required: those that `readOnly` or `writeOnly` marks, and one at a path.

use std::collections::HashSet;

use agentbind_core::recipe::path::Selector;
use agentbind_core::schema::{Keyword, List, Named, Node, Note, One};

use crate::Schema;
use crate::table::Table;

/// Unions that refer to unions multiply the ways along a path.
const MAX_VISITS: usize = 100_000;

#[doc(hidden)]
impl Schema {
    /// The schema with each property made optional that is marked, as by `readOnly`.
    pub fn without_requiring(self, mark: Note) -> Self {
        let mut root = self.root().clone();
        relax(&self.table, &mut root, mark);
        let mut relaxed = self.with_root(root);
        relaxed.table = self.table.relaxed(mark, relax);
        relaxed
    }

    /// Whether a property of this schema is marked, as by `readOnly`.
    pub fn is_marked(&self, mark: Note) -> bool {
        is_marked(&self.table, self.root(), mark)
    }

    /// The schema with the property at `path` made optional there, and nowhere else.
    pub fn with_optional(&self, path: &[Selector]) -> Self {
        self.edited_at(path, &|node, key| without(node, &|name| name == key))
    }

    /// The schema with the property at `path` made required there, in each object that lists it.
    pub fn with_required(&self, path: &[Selector]) -> Self {
        self.edited_at(path, &|node, key| {
            let is_listed = node.named(Named::Properties).is_some_and(|all| all.contains_key(key));
            (is_listed && !node.required().iter().any(|name| name == key)).then(|| {
                let mut node = node.clone();
                node.set(Keyword::Required([node.required(), &[key.to_owned()]].concat()));
                node
            })
        })
    }

    fn edited_at(&self, path: &[Selector], edit: KeyChange<'_>) -> Self {
        let edited = along(&self.table, self.root(), path, edit, &mut { MAX_VISITS });
        edited.map_or_else(|| self.clone(), |root| self.with_root(root))
    }
}

/// Changes what an object says of one key. `None` if there is nothing to change.
type KeyChange<'a> = &'a dyn Fn(&Node, &str) -> Option<Node>;

/// `None` if nothing there changes.
fn along(
    table: &Table,
    node: &Node,
    path: &[Selector],
    edit: KeyChange<'_>,
    visits: &mut usize,
) -> Option<Node> {
    *visits = visits.checked_sub(1)?;
    let (first, rest) = path.split_first()?;
    let inside = table.rewritten(node, &mut |keyword, name, inner| {
        let path = match (keyword, first) {
            (Keyword::Ref(_) | Keyword::List(List::AllOf | List::AnyOf | List::OneOf, _), _) => {
                path
            }
            (Keyword::Named(Named::Properties, _), Selector::Key(key)) if name == key => rest,
            (Keyword::One(One::AdditionalProperties, _), Selector::Key(key))
                if node.naming(key).is_empty() =>
            {
                rest
            }
            (
                Keyword::One(One::Items, _) | Keyword::List(List::PrefixItems, _),
                Selector::Each(_) | Selector::Index(_),
            ) => rest,
            _ => return None,
        };
        along(table, inner, path, edit, visits)
    });
    match path {
        [Selector::Key(key)] => edit(inside.as_ref().unwrap_or(node), key).or(inside),
        _ => inside,
    }
}

/// The schema less the names that `is_dropped` in its own `required`, if it has any.
fn without(node: &Node, is_dropped: &dyn Fn(&str) -> bool) -> Option<Node> {
    let kept: Vec<_> = node.required().iter().filter(|name| !is_dropped(name)).cloned().collect();
    (kept.len() < node.required().len()).then(|| {
        let mut node = node.clone();
        node.set(Keyword::Required(kept));
        node
    })
}

/// Makes each property of `root` optional that is marked, at every level.
fn relax(table: &Table, root: &mut Node, mark: Note) {
    root.edit_upward(&mut |node| {
        let names = marked(table, node, mark);
        if let Some(relaxed) = across_pieces(table, node, &names, mark) {
            *node = relaxed;
        }
    });
    // This also reaches what was copied in above.
    root.edit(&mut |node| {
        let property = |name: &str| node.named(Named::Properties)?.get(name);
        let is_dropped = |name: &str| property(name).is_some_and(|it| is_marked(table, it, mark));
        if let Some(relaxed) = without(node, &is_dropped) {
            *node = relaxed;
        }
    });
}

/// Takes `names` out of `required` in each piece. A definition is copied in, unless it marks them too.
fn across_pieces(table: &Table, node: &Node, names: &HashSet<String>, mark: Note) -> Option<Node> {
    if names.is_empty() {
        return None;
    }
    let inside = table.rewritten(node, &mut |keyword, _, piece| match keyword {
        Keyword::Ref(_) => {
            let news = names - &marked(table, piece, mark);
            table
                .pieces(piece)
                .iter()
                .flat_map(|it| it.required())
                .find(|it| news.contains(*it))?;
            across_pieces(table, piece, names, mark)
        }
        Keyword::List(List::AllOf, _) => across_pieces(table, piece, names, mark),
        _ => None,
    });
    without(inside.as_ref().unwrap_or(node), &|name| names.contains(name)).or(inside)
}

/// The properties that any piece of an object marks.
fn marked(table: &Table, object: &Node, mark: Note) -> HashSet<String> {
    let properties = table.pieces(object).into_iter().filter_map(|it| it.named(Named::Properties));
    let marked = properties.flatten().filter(|(_, property)| is_marked(table, property, mark));
    marked.map(|(name, _)| name.clone()).collect()
}

fn is_marked(table: &Table, property: &Node, mark: Note) -> bool {
    let has_mark = |it: &Node| it.note(mark).is_some_and(|it| it == true);
    table.pieces(property).into_iter().any(has_mark)
}
