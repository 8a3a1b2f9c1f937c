//! A path, and what may stand in its filters: tests, whose operands are paths again.
//!
//! A path is a step, `$input`, `$item` or `@`, and then any of `.key`, `["key"]`, `[N]`, `[A:B]`,
//! `[*]`, `[?TEST]` and `[$index]`. A `?` may follow the step, and another may end the path.
//!
//! The ranges of a [`Path`] and its [`Part`]s count from the path's own start. All others, and each
//! `offset`, count from the start of the whole text that was parsed.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

use serde_json::Value;

use super::expected::Expected;
use super::syntax::SyntaxError;

/// The start of a path into the recipe's own input.
pub const INPUT: &str = "$input";
/// The start of a path into the current element of a fan-out.
pub const ITEM: &str = "$item";
/// The start of a path into the result of the call that an undo takes back.
pub const RESULT: &str = "$result";
/// The start of a path into the element that the nearest filter tests.
pub const CURRENT: &str = "@";
/// The position of the current element of a fan-out, as in `classify[$index]`.
pub const INDEX: &str = "$index";

/// One move into a value.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(untagged)]
pub enum Key {
    /// To a field of an object, as in `.name`.
    Name(String),
    /// To an element of an array, as in `[0]`.
    Index(usize),
}

/// A place in the reply of a step, in the input or in an element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    /// As it is written.
    pub text: String,
    /// Where that starts, in the whole text. No two paths of one text have the same.
    pub offset: usize,
    /// How the text starts: a step's id, [`INPUT`], [`ITEM`], [`RESULT`] or [`CURRENT`].
    pub step: String,
    /// The part of the reply that it reads.
    pub facet: Facet,
    /// The bytes that name that part, with their `#`.
    pub facet_range: Range<usize>,
    /// The moves from there.
    pub parts: Vec<Part>,
    /// Where the `?` of `user?.team` is, which does without a step that has no result.
    pub optional_step: Option<usize>,
    /// Where the `?` of `user.team?` is, which does without a value that is missing.
    pub optional_value: Option<usize>,
    /// What the schemas say of it, if a test reads it. The parser leaves this empty.
    pub expected: Expected,
}

/// A part of a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facet {
    /// The result.
    Value,
    /// `#status`
    Status,
    /// `#headers`
    Headers,
    /// `#content`
    Content,
    /// `#url`, that of the request. A recipe cannot write it.
    Url,
}

/// One move along a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// Where it goes.
    pub selector: Selector,
    /// Its bytes in the text: a key without its dot, or both brackets and what they hold.
    pub range: Range<usize>,
}

/// What a part of a path picks. `Display` spells it as a path does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    /// `.key`, or `["key"]` with a JSON string
    Key(String),
    /// `[N]`, which counts from the end if it is negative
    Index(i64),
    /// `[*]`, or a slice such as `[:10]`
    Each(Slice),
    /// `[?TEST]`, which takes the elements for which that is true
    Filter(Box<Filter>),
    /// `[$index]`. It is only ever the first part, of a path that starts at a step.
    Position,
}

/// The test of `[?TEST]`. Two are equal if only spaces and needless parentheses tell them apart.
#[derive(Clone, Debug)]
pub struct Filter {
    /// What an element must pass.
    pub test: Test,
    /// The test in its one spelling.
    pub canonical: String,
}

/// A condition, or a part of one. It is true, false or unknown. `Display` gives its one spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    /// What it asks.
    pub kind: TestKind,
    /// Its bytes, with any parentheses around it.
    pub range: Range<usize>,
}

/// What a test asks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestKind {
    /// The operand has a value other than `null`, `false`, `0`, `""` and `[]`.
    Set(Box<Operand>),
    /// `!TEST`
    Not(Box<Test>),
    /// `TEST && TEST`, with two or more.
    All(Vec<Test>),
    /// `TEST || TEST`, with two or more.
    Any(Vec<Test>),
    /// The left side stands in a relation to the right. At most one is a literal.
    Compare {
        /// The left and the right.
        sides: Box<[Side; 2]>,
        /// The relation.
        operator: Operator,
    },
    /// `match(TEXT, PATTERN)` or `search(TEXT, PATTERN)`. At most one is a literal, and that is a
    /// string. A literal pattern is known to compile.
    Match {
        /// The text and the pattern.
        sides: Box<[Side; 2]>,
        /// Whether it is `match`, for which all of the text must fit.
        is_whole: bool,
    },
}

/// One of the two values of a comparison or a match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Side {
    /// What a path finds.
    Operand(Box<Operand>),
    /// A value that is written out.
    Literal(Literal),
}

/// A relation between two values. `Display` spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `==`
    Equal,
    /// `!=`
    Unequal,
    /// `<`, `<=`, `>` or `>=`: how the left value compares with the right, and whether they may be equal.
    Order(Ordering, bool),
}

/// A path, or a function of one. `Display` gives its one spelling, without any `?`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    /// As it is written.
    pub text: String,
    /// Where that starts.
    pub offset: usize,
    /// What is made of the path's value.
    pub function: Option<Function>,
    /// The path.
    pub path: Path,
    /// Whether it ends in a `?`, as `user.team?` and `value(rows[*].id)?` do.
    pub is_optional: bool,
}

/// What can be made of the value of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Function {
    /// `length(PATH)`: how many elements an array, wildcard or filter has, or characters a string.
    Length,
    /// `value(PATH)`: the one element that a wildcard or filter finds. The path has one of those.
    Value,
    /// `join(PATH, ", ")`: scalars as one text, with this between them.
    Join(String),
    /// `pick(PATH, "/0", "$..id")` or `nodes(…)`, which a recipe cannot write.
    Pick {
        /// JSON Pointers, and JSONPath queries, which start with `$`. Each goes on from the one before.
        selectors: Vec<String>,
        /// Whether it gives the array of all that the last finds. Otherwise each must find one node.
        takes_all: bool,
    },
}

/// A JSON value that is written out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    /// The value.
    pub value: Value,
    /// Its bytes.
    pub range: Range<usize>,
}

/// The elements that a wildcard takes. A negative bound counts from the end, and `end` is excluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The first, or else the array's.
    pub start: Option<i64>,
    /// The one after the last, or else the array's end.
    pub end: Option<i64>,
}

impl Selector {
    /// `[*]`
    pub const ALL: Self = Self::Each(Slice::ALL);

    /// Whether it is `[*]`, a slice or a filter, each of which gives an array.
    pub fn is_wildcard(&self) -> bool {
        matches!(self, Self::Each(_) | Self::Filter(_))
    }

    /// Whether it is `[N]` or `[$index]`.
    pub fn is_index(&self) -> bool {
        matches!(self, Self::Index(_) | Self::Position)
    }
}

/// The position that an index has in an array of this length, if it has one.
pub fn position(index: i64, length: usize) -> Option<usize> {
    let distance = usize::try_from(index.unsigned_abs()).ok()?;
    if index < 0 { length.checked_sub(distance) } else { (distance < length).then_some(distance) }
}

impl Slice {
    /// `[*]`
    pub const ALL: Self = Self { start: None, end: None };

    /// The positions that it takes in an array of this length.
    pub fn range(self, length: usize) -> Range<usize> {
        let clamp = |bound| position(bound, length).unwrap_or(if bound < 0 { 0 } else { length });
        let start = self.start.map_or(0, clamp);
        start..self.end.map_or(length, clamp).max(start)
    }

    /// The most elements that it takes of any array, if there is a most.
    pub fn max_len(self) -> Option<u64> {
        match (self.start.unwrap_or(0), self.end) {
            (0.., None | Some(..0)) => None,
            (start, None) => Some(start.unsigned_abs()),
            (start @ ..0, Some(end @ 0..)) => Some(start.unsigned_abs().min(end.unsigned_abs())),
            (start, Some(end)) => Some(end.saturating_sub(start).max(0).unsigned_abs()),
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = |it: Option<i64>| it.map(|it| it.to_string()).unwrap_or_default();
        match self {
            Self::Key(name) if can_follow_a_dot(name) => write!(f, ".{name}"),
            Self::Key(name) => write!(f, "[{}]", Value::from(&**name)),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Each(Slice::ALL) => f.write_str("[*]"),
            Self::Each(Slice { start, end }) => write!(f, "[{}:{}]", bound(*start), bound(*end)),
            Self::Filter(filter) => write!(f, "[?{}]", filter.canonical),
            Self::Position => write!(f, "[{INDEX}]"),
        }
    }
}

fn can_follow_a_dot(name: &str) -> bool {
    !matches!(name, "" | "*")
        && name.trim() == name
        && !name.contains(|c: char| c.is_control() || ".[]?".contains(c))
}

impl Path {
    /// Refuses a `?`, for a path that feeds nothing which could be left out.
    pub fn unmarked(self) -> Result<Self, SyntaxError> {
        let message = "`?` leaves out a parameter or an element, and has no meaning here";
        match self.optional_step.or(self.optional_value) {
            Some(at) => Err(SyntaxError::new(message, at..at + 1).moved(self.offset)),
            None => Ok(self),
        }
    }

    /// A path that starts inside a result, as `meta.next` does, written as one that starts at a step.
    pub fn from_inside(text: &str) -> String {
        let start = if text.is_empty() || text.starts_with(['[', '#']) { "_" } else { "_." };
        format!("{start}{text}")
    }

    /// The text of a path that starts inside a result and means every element of each array.
    pub fn inside<'s>(selectors: impl IntoIterator<Item = &'s Selector>) -> String {
        let spell = |selector: &Selector| match selector {
            Selector::Key(_) => selector.to_string(),
            _ => Selector::ALL.to_string(),
        };
        let text: String = selectors.into_iter().map(spell).collect();
        text.strip_prefix('.').unwrap_or(&text).to_owned()
    }

    /// The text before its first part.
    pub fn head(&self) -> &str {
        let is_first = self.facet != Facet::Value
            && self.parts.first().is_none_or(|part| part.range.start >= self.facet_range.end);
        if is_first { &self.text[..self.facet_range.end] } else { &self.step }
    }

    /// The text of its start and its first `count` parts.
    pub fn prefix(&self, count: usize) -> &str {
        self.parts[..count].last().map_or(self.head(), |part| &self.text[..part.range.end])
    }

    /// What each part picks.
    pub fn selectors(&self) -> impl DoubleEndedIterator<Item = &Selector> {
        self.parts.iter().map(|part| &part.selector)
    }

    /// Whether it has a `[*]`, a slice or a filter.
    pub fn has_wildcard(&self) -> bool {
        self.selectors().any(Selector::is_wildcard)
    }

    /// The most elements that its wildcards can give, if each is a slice that has a most.
    pub fn max_len(&self) -> Option<u64> {
        let most = self.selectors().try_fold(1_u64, |most, selector| match selector {
            Selector::Each(slice) => most.checked_mul(slice.max_len()?),
            Selector::Filter(_) => None,
            _ => Some(most),
        });
        most.filter(|_| self.has_wildcard())
    }

    /// The input that it reads, if it starts at one.
    pub fn input(&self) -> Option<&str> {
        match self.selectors().next() {
            Some(Selector::Key(name)) if self.step == INPUT => Some(name),
            _ => None,
        }
    }

    /// Whether it is `other`, or goes on from there.
    pub fn starts_with(&self, other: &Path) -> bool {
        (&self.step, self.facet) == (&other.step, other.facet)
            && self.parts.len() >= other.parts.len()
            && self.parts.iter().zip(&other.parts).all(|(a, b)| a.selector == b.selector)
    }

    /// Whether its start is followed by `[$index]`.
    pub fn has_position(&self) -> bool {
        self.selectors().next() == Some(&Selector::Position)
    }

    /// Each filter of its own, with the index of its part.
    pub fn filters(&self) -> impl Iterator<Item = (usize, &Filter)> {
        self.selectors().enumerate().filter_map(|(index, selector)| match selector {
            Selector::Filter(filter) => Some((index, &**filter)),
            _ => None,
        })
    }

    /// It and each path in its filters, at any depth, in the order written.
    pub fn all_paths(&self) -> Vec<&Self> {
        let operands = self.filters().flat_map(|(_, filter)| filter.test.operands());
        [self].into_iter().chain(operands.flat_map(|it| it.path.all_paths())).collect()
    }

    /// The same without those that start at `@`, so each names something that must be there first.
    pub fn paths(&self) -> impl Iterator<Item = &Self> {
        self.all_paths().into_iter().filter(|path| path.step != CURRENT)
    }

    /// What its filters read of their elements, as paths from its own start, with `[*]` for each
    /// filter. They have its text, so they are for following and not for showing.
    pub fn tested_paths(&self) -> Vec<Self> {
        let mut tested = Vec::new();
        for (index, filter) in self.filters() {
            let inner = filter.test.operands().into_iter().map(|it| &it.path);
            for inner in inner.filter(|it| it.step == CURRENT) {
                for rest in inner.tested_paths().iter().chain([inner]) {
                    let parts = self.parts[..=index].iter().chain(&rest.parts).map(|part| Part {
                        selector: match &part.selector {
                            Selector::Filter(_) => Selector::ALL,
                            other => other.clone(),
                        },
                        range: 0..0,
                    });
                    tested.push(Self { parts: parts.collect(), ..self.clone() });
                }
            }
        }
        tested
    }

    /// Whether it reads `$item` or `$index`, in a filter too.
    pub fn reads_the_item(&self) -> bool {
        self.paths().any(|path| path.step == ITEM || path.has_position())
    }

    pub(super) fn expect(&mut self, expected: &mut dyn FnMut(&Self) -> Expected) {
        self.expected = expected(self);
        for part in &mut self.parts {
            if let Selector::Filter(filter) = &mut part.selector {
                filter.test.expect(expected);
            }
        }
    }
}

impl PartialEq for Filter {
    fn eq(&self, other: &Self) -> bool {
        self.canonical == other.canonical
    }
}

impl Eq for Filter {}

impl Test {
    /// Its operands, in the order written, without those in their filters.
    pub fn operands(&self) -> Vec<&Operand> {
        match &self.kind {
            TestKind::Set(operand) => vec![operand],
            TestKind::Not(test) => test.operands(),
            TestKind::All(tests) | TestKind::Any(tests) => {
                tests.iter().flat_map(Self::operands).collect()
            }
            TestKind::Compare { sides, .. } | TestKind::Match { sides, .. } => {
                sides.iter().filter_map(Side::operand).collect()
            }
        }
    }

    /// The tests that must all be true for it to be: those that `&&` joins, or else itself.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match &self.kind {
            TestKind::All(tests) => tests.iter().flat_map(Self::conjuncts).collect(),
            _ => vec![self],
        }
    }

    pub(super) fn expect(&mut self, expected: &mut dyn FnMut(&Path) -> Expected) {
        match &mut self.kind {
            TestKind::Set(operand) => operand.path.expect(expected),
            TestKind::Not(test) => test.expect(expected),
            TestKind::All(tests) | TestKind::Any(tests) => {
                tests.iter_mut().for_each(|test| test.expect(expected));
            }
            TestKind::Compare { sides, .. } | TestKind::Match { sides, .. } => {
                for side in sides.iter_mut() {
                    if let Side::Operand(operand) = side {
                        operand.path.expect(expected);
                    }
                }
            }
        }
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grouped = |test: &Self| match test.kind {
            TestKind::All(_) | TestKind::Any(_) => format!("({test})"),
            _ => test.to_string(),
        };
        let list = |tests: &[Self], sign| tests.iter().map(grouped).collect::<Vec<_>>().join(sign);
        match &self.kind {
            TestKind::Set(operand) => write!(f, "{operand}"),
            TestKind::Not(test) => match test.kind {
                TestKind::Set(_) | TestKind::Match { .. } => write!(f, "!{test}"),
                _ => write!(f, "!({test})"),
            },
            TestKind::All(tests) => f.write_str(&list(tests, " && ")),
            TestKind::Any(tests) => f.write_str(&list(tests, " || ")),
            TestKind::Compare { sides, operator } => {
                write!(f, "{} {operator} {}", sides[0], sides[1])
            }
            TestKind::Match { sides, is_whole } => {
                let name = if *is_whole { "match" } else { "search" };
                write!(f, "{name}({}, {})", sides[0], sides[1])
            }
        }
    }
}

impl Side {
    /// The operand, if it is one.
    pub fn operand(&self) -> Option<&Operand> {
        if let Self::Operand(operand) = self { Some(operand) } else { None }
    }

    /// The value, if it is a literal.
    pub fn literal(&self) -> Option<&Value> {
        if let Self::Literal(literal) = self { Some(&literal.value) } else { None }
    }

    /// Its bytes.
    pub fn range(&self) -> Range<usize> {
        match self {
            Self::Operand(operand) => operand.range(),
            Self::Literal(literal) => literal.range.clone(),
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operand(operand) => write!(f, "{operand}"),
            Self::Literal(literal) => write!(f, "{}", literal.value),
        }
    }
}

impl Operator {
    pub(super) const ALL: [(&str, Self); 6] = [
        ("==", Self::Equal),
        ("!=", Self::Unequal),
        ("<", Self::Order(Ordering::Less, false)),
        ("<=", Self::Order(Ordering::Less, true)),
        (">", Self::Order(Ordering::Greater, false)),
        (">=", Self::Order(Ordering::Greater, true)),
    ];
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::ALL.iter().find(|(_, it)| it == self).map_or("", |(sign, _)| sign))
    }
}

impl Operand {
    /// Its bytes.
    pub fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.text.len()
    }

    /// Its path, if it is nothing more.
    pub fn plain(&self) -> Option<&Path> {
        self.function.is_none().then_some(&self.path)
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A key that is safe after a dot in a lone path may hold a sign of a test.
        let spell = |selector: &Selector| match selector {
            Selector::Key(name) if name.contains(|c| "=!<>&|(),{} ".contains(c)) => {
                format!("[{}]", Value::from(&**name))
            }
            other => other.to_string(),
        };
        let Path { step, text, facet_range, .. } = &self.path;
        let parts: String = self.path.selectors().map(spell).collect();
        let path = format!("{step}{}{parts}", &text[facet_range.clone()]);
        match &self.function {
            None => f.write_str(&path),
            Some(Function::Length) => write!(f, "length({path})"),
            Some(Function::Value) => write!(f, "value({path})"),
            Some(Function::Join(between)) => write!(f, "join({path}, {})", Value::from(&**between)),
            Some(Function::Pick { selectors, takes_all }) => {
                write!(f, "{}({path}", if *takes_all { "nodes" } else { "pick" })?;
                selectors.iter().try_for_each(|it| write!(f, ", {}", Value::from(&**it)))?;
                f.write_str(")")
            }
        }
    }
}
