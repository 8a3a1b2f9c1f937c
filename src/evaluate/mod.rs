//! The one evaluator of expressions and conditions.
//!
//! In a fan-out, what does not depend on the element is worked out once. A filter that does depend on it
//! is a *lookup*: its rows are indexed by their equalities, and its test sees only those that may pass.

#[cfg(feature = "arazzo")]
pub mod criterion;
mod embedding;
mod failure;
mod function;
mod index;
mod memo;
mod pick;
mod rows;
#[cfg(test)]
mod tests;
mod truth;

use std::sync::Arc;

use agentbind_core::Kinds;
use agentbind_core::pattern::Pattern;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{
    CURRENT, INPUT, ITEM, Operand, Operator, Path, RESULT, Selector, Side, Test, TestKind,
};

use self::embedding::as_text;
pub use self::embedding::embedded;
use self::failure::Failure;
pub use self::function::applied;
use self::function::apply;
use self::index::{Index, Keys};
use self::memo::Memo;
pub use self::pick::{index, locate};
use self::rows::{Place, Row, Rows, at_index};
pub use self::truth::Truth;
use self::truth::{Answer, Reading, combine, compare, values};
use crate::json::Json;
use crate::select::{Found, Gap, Gather, Lacking, Nothing, kind, select};
use crate::transport::Reply;

/// What paths start at.
pub trait Starts {
    fn reply(&self, path: &Path) -> &Reply;

    /// In a fan-out: `$index`, and what all its elements share.
    fn element(&self) -> Option<(usize, &Cache)> {
        None
    }

    /// The step with a failed or undecided element that a path to many results does not show.
    fn hidden_loss<'p>(&'p self, _: &'p Path) -> Option<&'p str> {
        None
    }
}

/// All paths of a poll start at its reply.
impl Starts for Reply {
    fn reply(&self, _: &Path) -> &Reply {
        self
    }
}

/// What has been worked out, by the address of its part of the plan. That plan must outlive it.
#[derive(Default)]
pub struct Cache {
    values: Memo<(usize, Gather), Result<Found, Failure>>,
    readings: Memo<(usize, bool), Result<Reading, String>>,
    tables: Memo<(usize, Gather), Result<Arc<Table>, Failure>>,
    patterns: Memo<(String, bool), Result<Arc<Pattern>, String>>,
}

/// The rows of a lookup.
struct Table {
    rows: Rows,
    /// Its first column is for the tests that do not depend on the element. It lacks the rows that fail those.
    index: Index,
    /// The rows of which it cannot tell, because a value in them cannot be judged.
    unindexed: Vec<usize>,
}

/// What an expression gives.
pub struct Resolved<'p> {
    /// The operand that decided that. `None` if the literal did.
    pub operand: Option<&'p Operand>,
    /// Its path, or else the one in a filter that read a step with no result.
    pub path: Option<&'p Path>,
    pub outcome: Result<Found, Nothing>,
}

pub struct Evaluator<'a> {
    starts: &'a dyn Starts,
    /// For what the rows of a filter share, and the elements of a fan-out do not.
    own: Cache,
}

impl<'a> Evaluator<'a> {
    pub fn new(starts: &'a dyn Starts) -> Self {
        Self { starts, own: Cache::default() }
    }

    /// The first value that is neither nothing nor `null`, or else what the last operand finds.
    ///
    /// A path with a `?` at its end leaves out each element that would otherwise stop the run or be
    /// made `null`. That includes a `null` unless it `takes_null`.
    pub fn resolve<'p>(
        self,
        expression: &'p Expression,
        gather: Gather,
        takes_null: bool,
    ) -> Resolved<'p> {
        if expression.is_text() {
            return self.text(expression);
        }
        let (mut last, mut worst) = (None, None::<(Gap, Resolved<'p>)>);
        for operand in &expression.operands {
            let (path, outcome) = match self.gap_in_filters(&operand.path) {
                Some((gap, path)) => (path, Err(Nothing::Gap(gap))),
                None => (&operand.path, self.value(operand, gather, takes_null)),
            };
            let resolved = Resolved { operand: Some(operand), path: Some(path), outcome };
            match resolved.outcome {
                Ok(Found { ref value, .. }) if value.is_null() => {}
                Err(Nothing::Absent(_)) => {}
                Err(Nothing::Gap(_)) if path.optional_step.is_some() => {}
                Err(Nothing::Gap(gap)) => {
                    worst = worst.filter(|it| it.0 >= gap).or(Some((gap, resolved)));
                    continue;
                }
                // A fallback is for what is missing, and must not cover up what is damaged.
                _ => return resolved,
            }
            last = Some(resolved);
        }
        match &expression.fallback {
            Some(literal) => {
                let found = Found { value: (&literal.value).into(), ..Found::default() };
                Resolved { operand: None, path: None, outcome: Ok(found) }
            }
            None => worst.map(|it| it.1).or(last).expect("an expression has an operand"),
        }
    }

    /// What the path of an operand finds, before any function, if it finds anything.
    pub fn elements_of(&self, Operand { path, .. }: &Operand) -> Option<Found> {
        let gather = Gather { lacking: Lacking::LeaveOut, ..Gather::default() };
        let find = || self.find(path, self.start(path, None), gather);
        // The address of the path itself may be that of its operand.
        self.cache(path).values.get((address(&path.parts[0]), gather), find).ok()
    }

    /// What `text(…)` gives, or else the first of its operands that has no value.
    fn text<'p>(&self, expression: &'p Expression) -> Resolved<'p> {
        let mut text = expression.around[0].clone();
        for (operand, after) in expression.operands.iter().zip(&expression.around[1..]) {
            let outcome = match self.value(operand, Gather::default(), false) {
                Ok(found) if found.value.is_null() => {
                    Err(Nothing::Absent(format!("`{}` is null", operand.text)))
                }
                other => other,
            };
            let Ok(found) = outcome else {
                return Resolved { operand: Some(operand), path: Some(&operand.path), outcome };
            };
            text.extend([&as_text(&found.value), after].map(String::as_str));
        }
        let found = Found { value: Json::string(&text), ..Found::default() };
        Resolved { operand: None, path: None, outcome: Ok(found) }
    }

    /// The answer to a condition. It fails where no schema is, and a value is of the wrong type to tell.
    pub fn judge(self, test: &Test) -> Answer {
        self.test(test, None)
    }

    fn cache(&self, path: &Path) -> &Cache {
        self.starts.element().filter(|_| !varies(path)).map_or(&self.own, |it| it.1)
    }

    /// The least harmless step or element with no result that the filters of a path read.
    fn gap_in_filters<'p>(&self, path: &'p Path) -> Option<(Gap, &'p Path)> {
        let operands = path.filters().flat_map(|(_, filter)| filter.test.operands());
        let gap = |operand: &'p Operand| {
            let own = match (operand.path.step != CURRENT).then(|| self.read(operand, false, None))
            {
                Some(Ok(Reading::Unknown(_, gap))) => gap.filter(|it| *it != Gap::Unreadable),
                _ => None,
            };
            own.map(|gap| (gap, &operand.path))
                .into_iter()
                .chain(self.gap_in_filters(&operand.path))
        };
        operands.flat_map(gap).max_by_key(|it| it.0)
    }

    fn value(
        &self,
        operand: &Operand,
        mut gather: Gather,
        takes_null: bool,
    ) -> Result<Found, Nothing> {
        let (path, is_plain) = (&operand.path, operand.function.is_none());
        if !is_plain {
            gather = Gather { refuses_null: false, limit: None, ..gather };
        }
        if path.optional_value.is_some() {
            gather = Gather {
                lacking: Lacking::LeaveOut,
                refuses_null: !(takes_null && is_plain),
                ..gather
            };
        }
        let value = self.cache(path).values.get((address(operand), gather), || {
            let found = self.find(path, self.start(path, None), gather)?;
            match &operand.function {
                Some(function) => apply(function, path, found),
                None => Ok(found),
            }
        });
        value.map_err(|failure| match failure {
            Failure::Nothing(nothing) => nothing,
            Failure::Stop(reason) => Nothing::Misfit(reason),
        })
    }

    /// Where a path starts, given the element that the nearest filter tests.
    fn start<'p>(&'p self, path: &Path, current: Option<Place<'p>>) -> Place<'p> {
        current.filter(|_| path.step == CURRENT).unwrap_or_else(|| Place {
            reply: self.starts.reply(path),
            facet: path.facet,
            way: &[],
            element: None,
            plain: None,
            readable: None,
        })
    }

    fn find(&self, path: &Path, place: Place<'_>, gather: Gather) -> Result<Found, Failure> {
        let position = match (path.has_position(), self.starts.element()) {
            (false, _) => None,
            (true, Some((index, _))) => Some(at_index(index)),
            (true, None) => return Err(Failure::Stop("only a fan-out has an `$index`".to_owned())),
        };
        let mut from = usize::from(position.is_some());
        let place = if from == 1 { Place { way: position.as_slice(), ..place } } else { place };
        let mut rows = None;
        let mut filters: Vec<_> = path.filters().map(|(part, it)| (part, &it.test)).collect();
        let is_shared = from == 0 && ![CURRENT, ITEM, RESULT].contains(&&*path.step);
        if let Some((_, shared)) = self.starts.element()
            && is_shared
            && gather.limit.is_none()
            && gather.lacking != Lacking::Null
            && let Some(lookup) = filters.iter().position(|it| test_varies(it.1))
        {
            let table = shared.tables.get((address(path), gather), || {
                self.table(path, place, &filters[..=lookup], gather).map(Arc::new)
            })?;
            let (part, test) = filters.drain(..=lookup).next_back().expect("it is among them");
            let candidates = self.candidates(&table, test, place);
            (rows, from) = (Some(self.passing(&table.rows, candidates, test, place)?), part + 1);
        }
        for (part, test) in filters {
            let all = rows_at(rows, place, path, (from, part))?;
            (rows, from) = (Some(self.passing(&all, 0..all.rows.len(), test, place)?), part + 1);
        }
        Ok(match rows {
            Some(rows) => rows.gather(place, path, from, gather)?,
            None => select(path, place.reach(&path.parts[from..]), gather)?,
        })
    }

    fn passing(
        &self,
        rows: &Rows,
        candidates: impl IntoIterator<Item = usize>,
        test: &Test,
        place: Place<'_>,
    ) -> Result<Rows, Failure> {
        rows.passing(candidates, |row| self.test(test, Some(place.of(row)))).map_err(Failure::Stop)
    }

    /// That of the last of these filters, which are the first of a path. Each comes with its part.
    fn table(
        &self,
        path: &Path,
        place: Place<'_>,
        filters: &[(usize, &Test)],
        gather: Gather,
    ) -> Result<Table, Failure> {
        let mut rows = Rows::first(place, path, (0, filters[0].0))?;
        for pair in filters.windows(2) {
            let passed = self.passing(&rows, 0..rows.rows.len(), pair[0].1, place)?;
            rows = passed.next(place, path, (pair[0].0 + 1, pair[1].0));
        }
        rows.settle_faults(path, gather);
        let test = filters[filters.len() - 1].1;
        let constant: Vec<_> = test.conjuncts().into_iter().filter(|it| !test_varies(it)).collect();
        let columns = equalities(test);
        let keys = |row: &Row| -> Result<Option<Keys>, String> {
            let current = Some(place.of(row));
            let first = match combine(constant.iter().map(|it| self.test(it, current)), false)? {
                Truth::False => return Ok(None),
                truth => (truth == Truth::True).then(String::new),
            };
            let keys = columns.iter().map(|[own, _]| Ok(self.read(own, false, current)?.key()));
            [Ok(first)].into_iter().chain(keys).collect::<Result<_, _>>().map(Some)
        };
        let (mut indexed, mut unindexed) = (Vec::new(), Vec::new());
        for (number, row) in rows.rows.iter().enumerate() {
            match keys(row) {
                Ok(keys) => indexed.extend(keys.map(|keys| (number, keys))),
                Err(_) => unindexed.push(number),
            }
        }
        Ok(Table { rows, index: Index::new(indexed), unindexed })
    }

    /// Each row for which the test may be true or fail, and one for which it is unknown if there is one.
    fn candidates(&self, table: &Table, test: &Test, place: Place<'_>) -> Vec<usize> {
        let keys =
            equalities(test).into_iter().map(|[_, it]| Ok(self.read(it, false, None)?.key()));
        let probe: Result<Keys, String> =
            [Ok(Some(String::new()))].into_iter().chain(keys).collect();
        let Ok(probe) = probe else { return (0..table.rows.rows.len()).collect() };
        let (mut candidates, mut unknown) = (table.unindexed.clone(), None);
        let is_unknown = |row: &usize| {
            self.test(test, Some(place.of(&table.rows.rows[*row]))) != Ok(Truth::False)
        };
        table.index.look_up(&probe, |rows, is_known| match is_known {
            true => candidates.extend(rows),
            false => unknown = unknown.or_else(|| rows.iter().copied().find(is_unknown)),
        });
        candidates.extend(unknown);
        candidates.sort_unstable();
        candidates
    }

    fn test(&self, test: &Test, current: Option<Place<'_>>) -> Answer {
        let sides = match &test.kind {
            TestKind::Set(operand) => return Ok(self.read(operand, true, current)?.is_set()),
            TestKind::Not(test) => return self.test(test, current).map(Truth::negated),
            TestKind::All(tests) | TestKind::Any(tests) => {
                let decisive = matches!(test.kind, TestKind::Any(_));
                return combine(tests.iter().map(|it| self.test(it, current)), decisive);
            }
            TestKind::Compare { sides, .. } | TestKind::Match { sides, .. } => sides,
        };
        let read = |side: &Side| match side {
            Side::Operand(operand) => self.read(operand, false, current),
            Side::Literal(literal) => Ok(Reading::Value((&literal.value).into())),
        };
        match (values(sides, [read(&sides[0])?, read(&sides[1])?]), &test.kind) {
            (Err(reason), _) => Ok(Truth::Unknown(reason)),
            (Ok(values), TestKind::Compare { operator, .. }) => compare(sides, &values, *operator),
            (Ok(values), kind) => self.matches(
                &sides[1],
                &values,
                matches!(kind, TestKind::Match { is_whole: true, .. }),
            ),
        }
    }

    /// What is no string matches no pattern. A pattern that is wrong is no reason to say so.
    fn matches(&self, side: &Side, [text, pattern]: &[Json; 2], is_whole: bool) -> Answer {
        let Some(source) = pattern.text() else {
            let reason = format!("`{side}` is {}, and a pattern is a string", kind(pattern));
            return if pattern.is_null() { Ok(Truth::Unknown(reason)) } else { Err(reason) };
        };
        let shared = self.starts.element().map_or(&self.own, |it| it.1);
        let cache = side.operand().map_or(shared, |it| self.cache(&it.path));
        let compile = || Pattern::interoperable(&source, is_whole).map(Arc::new);
        // The reason would show a part of the pattern, which may be a secret.
        let pattern =
            (cache.patterns.get((source.to_string(), is_whole), compile)).map_err(|_| {
                format!("`{side}` is not a pattern of I-Regexp (RFC 9485), or is too large")
            })?;
        Ok(text.text().is_some_and(|text| pattern.matches(&text)).into())
    }

    /// What a test finds at an operand, which `is_bare` if the test is nothing more.
    fn read(
        &self,
        operand: &Operand,
        is_bare: bool,
        current: Option<Place<'_>>,
    ) -> Result<Reading, String> {
        let read = || self.read_afresh(operand, is_bare && operand.function.is_none(), current);
        match &*operand.path.step {
            CURRENT => read(),
            _ => self.cache(&operand.path).readings.get((address(operand), is_bare), read),
        }
    }

    fn read_afresh(
        &self,
        Operand { path, function, .. }: &Operand,
        is_bare: bool,
        current: Option<Place<'_>>,
    ) -> Result<Reading, String> {
        let (step, schema) = (&*path.step, path.expected.schema.as_ref());
        let unknown = |reason| Ok(Reading::Unknown(reason, None));
        let of_failure = |failure| match failure {
            Failure::Nothing(Nothing::Gap(gap)) => {
                Ok(Reading::Unknown(format!("`{step}` {}", gap.words()), Some(gap)))
            }
            Failure::Nothing(Nothing::Absent(reason)) => Ok(Reading::Nothing(reason)),
            Failure::Nothing(Nothing::Misfit(reason)) if schema.is_none() => Err(reason),
            Failure::Nothing(Nothing::Incomplete(reason) | Nothing::Misfit(reason)) => {
                unknown(reason)
            }
            Failure::Stop(reason) => Err(reason),
        };
        // An element may be `null` or `""` in its own right, and only then is it read whole.
        let may_be_empty =
            step == INPUT || [ITEM, CURRENT].contains(&step) && path.parts.is_empty();
        let readable = Some((&*path.expected.fields, may_be_empty));
        // `!rows[*].error` asks whether any row has one, so rows without it are no obstacle. And a filter
        // at the end asks whether any element passed, whatever that is.
        let asks_for_values =
            is_bare && !matches!(path.selectors().next_back(), Some(Selector::Filter(_)));
        let lacking = if is_bare { Lacking::LeaveOut } else { Lacking::Fail };
        let gather = Gather { lacking, refuses_null: asks_for_values, limit: None };
        let found = self.find(path, Place { readable, ..self.start(path, current) }, gather);
        let lost = match &found {
            Err(Failure::Nothing(Nothing::Gap(_))) => None,
            Ok(found) if found.undecided > 0 => {
                return unknown(format!("a filter of `{}` is unknown for an element", path.text));
            }
            Ok(found) if found.gap > Some(Gap::Skipped) => Some(step),
            _ => (step != CURRENT).then(|| self.starts.hidden_loss(path)).flatten(),
        };
        let found = match (found, lost) {
            (_, Some(step)) => {
                return unknown(format!("an element of `{step}` failed or was not read"));
            }
            (Err(failure), _) => return of_failure(failure),
            (Ok(found), _) => found,
        };
        let elements = path.has_wildcard().then(|| found.value.elements()).flatten();
        let values = elements.as_deref().unwrap_or(std::slice::from_ref(&found.value));
        if schema.is_some_and(|it| {
            !values.iter().all(|value| it.validator().is_valid(&value.to_value()))
        }) {
            return match found.value.is_null() {
                // Many servers write `null` for an optional field that they do not have.
                true => Ok(Reading::Nothing(format!("`{}` is null", path.text))),
                false => unknown(format!("`{}` does not fit its schema", path.text)),
            };
        }
        if asks_for_values && elements.iter().flatten().any(|it| it.kind() == Kinds::BOOLEAN) {
            return Err(format!(
                "`{}` is an array of booleans, which is not one answer",
                path.text
            ));
        }
        match function {
            Some(function) => apply(function, path, found),
            None => Ok(found),
        }
        .map_or_else(of_failure, |found| Ok(Reading::Value(found.value)))
    }
}

/// The rows of a filter, after those that passed the filter before it if there is one.
fn rows_at(
    passed: Option<Rows>,
    place: Place<'_>,
    path: &Path,
    parts: (usize, usize),
) -> Result<Rows, Nothing> {
    passed.map_or_else(|| Rows::first(place, path, parts), |it| Ok(it.next(place, path, parts)))
}

/// Each `==` that a test needs between a value of its row and one of the element, in that order.
fn equalities(test: &Test) -> Vec<[&Operand; 2]> {
    let is_lookup = |[own, other]: &[&Operand; 2]| {
        own.path.step == CURRENT
            && !varies(&own.path)
            && other.path.step != CURRENT
            && varies(&other.path)
    };
    let pairs = test.conjuncts().into_iter().filter_map(|test| match &test.kind {
        TestKind::Compare { sides, operator: Operator::Equal } => {
            Some([sides[0].operand()?, sides[1].operand()?])
        }
        _ => None,
    });
    pairs.flat_map(|[left, right]| [[left, right], [right, left]]).filter(is_lookup).collect()
}

/// Whether it may find something else for another call of the same step.
fn varies(path: &Path) -> bool {
    path.reads_the_item() || path.paths().any(|it| it.step == RESULT)
}

fn test_varies(test: &Test) -> bool {
    test.operands().iter().any(|it| varies(&it.path))
}

fn address<T>(part: &T) -> usize {
    std::ptr::from_ref(part).addr()
}
