//! The values that are known to be there, because a test that reads them is true.

use agentbind_core::recipe::path::{
    CURRENT, Operand, Operator, Path, Selector, Side, Test, TestKind,
};

/// A place that has a value.
#[derive(Clone)]
pub struct Presence {
    /// The way there, from the start of some path.
    pub way: Vec<Selector>,
    pub is_never_null: bool,
}

/// What each part of a path picks, with `[*]` for each filter.
pub fn way(path: &Path) -> impl Iterator<Item = Selector> {
    path.selectors().map(|it| if let Selector::Filter(_) = it { Selector::ALL } else { it.clone() })
}

impl Presence {
    /// Each path without whose value the test cannot be true, with what that says of it.
    pub fn vouched_by(test: &Test) -> Vec<(&Path, Self)> {
        Self::given(test, true)
    }

    /// The same for a test that is true, or else false. Nothing makes a comparison unknown, unless
    /// it is with `null`.
    fn given(test: &Test, holds: bool) -> Vec<(&Path, Self)> {
        let (sides, is_never_null) = match &test.kind {
            TestKind::Not(test) => return Self::given(test, !holds),
            TestKind::All(tests) | TestKind::Any(tests) => {
                // Of `a || b`, either may be the one that holds.
                let is_each_known = holds == matches!(test.kind, TestKind::All(_));
                let known = tests.iter().filter(|_| is_each_known);
                return known.flat_map(|test| Self::given(test, holds)).collect();
            }
            TestKind::Set(operand) => {
                return Vec::from_iter(holds.then(|| Self::of(operand, true)));
            }
            TestKind::Match { sides, .. } => (sides, holds),
            TestKind::Compare { sides, operator } => {
                let is_alike = holds != (*operator == Operator::Unequal);
                match sides.iter().find_map(Side::literal) {
                    Some(literal) if literal.is_null() && is_alike => return Vec::new(),
                    Some(literal) => (sides, literal.is_null() || is_alike),
                    None => (sides, true),
                }
            }
        };
        sides.iter().filter_map(Side::operand).map(|it| Self::of(it, is_never_null)).collect()
    }

    /// Under a wildcard a test speaks of some elements, and so vouches only for their array.
    fn of(operand: &Operand, is_never_null: bool) -> (&Path, Self) {
        let path = &operand.path;
        let way = path.selectors().take_while(|it| !it.is_wildcard()).cloned().collect();
        (
            path,
            Self {
                way,
                is_never_null: is_never_null || path.has_wildcard() || operand.function.is_some(),
            },
        )
    }

    /// What the filters of a path vouch for in the elements that they take.
    pub fn in_filters(path: &Path) -> impl Iterator<Item = Self> {
        path.filters().flat_map(move |(part, filter)| {
            let own = Self::vouched_by(&filter.test).into_iter().filter(|it| it.0.step == CURRENT);
            own.map(move |(_, it)| Self {
                way: way(path).take(part + 1).chain(it.way).collect(),
                ..it
            })
        })
    }

    /// The same place, as it is reached from one on the way to it.
    pub fn from(&self, start: &[Selector]) -> Option<Self> {
        Some(Self { way: self.way.strip_prefix(start)?.to_vec(), ..*self })
    }
}
