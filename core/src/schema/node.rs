//! One schema object.

use serde_json::Value;

use super::{Count, Keyword, List, Named, Note, One};
use crate::Kinds;
use crate::exact::Map;

/// The keywords of one schema, each at most once and in the author's order. With none it is `true`.
#[derive(Clone, Debug, Default)]
pub struct Node(pub Vec<Keyword>);

/// The value of the first keyword that matches: `find!(node, Keyword::Ref(name) => name)`.
macro_rules! find {
    ($node:expr, $pattern:pat $(if $guard:expr)? => $value:expr) => {
        $node.0.iter().find_map(|keyword| match keyword {
            $pattern $(if $guard)? => Some($value),
            _ => None,
        })
    };
}

impl Node {
    /// The schema that accepts everything.
    pub const ANY: &Self = &Self(Vec::new());

    /// Reads a schema that is canonical already. What is not is passed over.
    pub fn read(schema: &Value) -> Self {
        if schema == false {
            return Kinds::NONE.into();
        }
        let keywords = schema.as_object().into_iter().flatten();
        keywords.filter_map(|(name, value)| Keyword::read(name, value)).collect()
    }

    /// The schema as JSON.
    pub fn to_value(&self) -> Value {
        if self.is_false() {
            return false.into();
        }
        self.0.iter().map(|keyword| (keyword.name(), keyword.to_value())).collect()
    }

    /// Whether it is the schema `false`.
    pub fn is_false(&self) -> bool {
        self.kinds() == Kinds::NONE
    }

    /// What its `type` allows.
    pub fn kinds(&self) -> Kinds {
        find!(self, Keyword::Type(kinds, _) => *kinds).unwrap_or(Kinds::ALL)
    }

    /// The values of its `enum`, and that of its `const`.
    pub fn value_lists(&self) -> impl Iterator<Item = &[Value]> {
        let listed = find!(self, Keyword::Enum(values) => values.as_slice());
        listed.into_iter().chain(find!(self, Keyword::Const(it) => std::slice::from_ref(it)))
    }

    /// The name of the definition that it refers to.
    pub fn reference(&self) -> Option<&str> {
        find!(self, Keyword::Ref(name) => name.as_str())
    }

    /// The properties that it requires.
    pub fn required(&self) -> &[String] {
        find!(self, Keyword::Required(names) => names.as_slice()).unwrap_or_default()
    }

    /// The schema under a keyword.
    pub fn one(&self, wanted: One) -> Option<&Self> {
        find!(self, Keyword::One(one, node) if *one == wanted => node)
    }

    /// The list of schemas under a keyword.
    pub fn list(&self, wanted: List) -> &[Self] {
        find!(self, Keyword::List(list, nodes) if *list == wanted => nodes.as_slice())
            .unwrap_or_default()
    }

    /// The named schemas under a keyword.
    pub fn named(&self, wanted: Named) -> Option<&Map<Self>> {
        find!(self, Keyword::Named(named, nodes) if *named == wanted => nodes)
    }

    /// The value of a count.
    pub fn count(&self, wanted: Count) -> Option<usize> {
        find!(self, Keyword::Count(count, it) if *count == wanted => (*it).try_into().unwrap_or(usize::MAX))
    }

    /// The value of an annotation.
    pub fn note(&self, wanted: Note) -> Option<&Value> {
        find!(self, Keyword::Note(note, value) if *note == wanted => value)
    }

    /// The schemas that `properties` and `patternProperties` apply to a property.
    pub fn naming<'a>(&'a self, name: &str) -> Vec<&'a Self> {
        let listed = self.named(Named::Properties).and_then(|all| all.get(name));
        let patterns = self.named(Named::PatternProperties).into_iter().flatten();
        let matching = patterns.filter(|(pattern, _)| crate::pattern::matches(pattern, name));
        listed.into_iter().chain(matching.map(|(_, node)| node)).collect()
    }

    /// The schema that applies to an element.
    pub fn element(&self, index: usize) -> Option<&Self> {
        self.list(List::PrefixItems).get(index).or(self.one(One::Items))
    }

    /// The schemas that its keywords hold.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.0.iter().flat_map(Keyword::children)
    }

    /// Gives a keyword this value, in place of any that it had.
    pub fn set(&mut self, keyword: Keyword) {
        match self.0.iter_mut().find(|it| it.name() == keyword.name()) {
            Some(earlier) => *earlier = keyword,
            None => self.0.push(keyword),
        }
    }

    /// Changes it, and then each schema that it still holds.
    pub fn edit(&mut self, edit: &mut dyn FnMut(&mut Self)) {
        edit(self);
        self.0.iter_mut().flat_map(Keyword::children_mut).for_each(|child| child.edit(edit));
    }

    /// A schema that accepts `null`, and what this one does.
    pub fn or_null(self) -> Self {
        Self(vec![Keyword::One(One::If, Kinds::NULL.into()), Keyword::One(One::Else, self)])
    }
}

/// The order of keywords means nothing.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().all(|keyword| other.0.contains(keyword))
    }
}

impl From<Keyword> for Node {
    fn from(keyword: Keyword) -> Self {
        Self(vec![keyword])
    }
}

impl From<Kinds> for Node {
    fn from(kinds: Kinds) -> Self {
        Keyword::from(kinds).into()
    }
}

impl FromIterator<Keyword> for Node {
    fn from_iter<I: IntoIterator<Item = Keyword>>(keywords: I) -> Self {
        Self(keywords.into_iter().collect())
    }
}
