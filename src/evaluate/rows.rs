//! The elements that a path has come to on its way to a filter, and those that the filter keeps.

use agentbind_core::recipe::path::{Facet, Part, Path, Selector};

use super::truth::Truth;
use crate::json::Json;
use crate::select::{Found, Gap, Gather, Nothing, Reach, Walk, has_only_failures, select};
use crate::transport::Reply;
use crate::transport::reply::{is_empty_body, is_foreign_body};

const ALL: Part = Part { selector: Selector::ALL, range: 0..0 };

#[cfg(test)]
thread_local! {
    /// How many walks there have been, by which a test tells the cost without a clock.
    pub(super) static WALKS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// A place in a reply, from which a path goes on.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub reply: &'a Reply,
    pub facet: Facet,
    /// The keys and indices that lead there.
    pub way: &'a [Part],
    /// Its value, if it is the element that a filter tests.
    pub element: Option<&'a Json>,
    /// Its value, if that lies within the reply to one call. Any other would show `null` where a result
    /// is missing, so a path must then take the way from the reply.
    pub plain: Option<&'a Json>,
    /// For a test: a result counts only if it has one of these fields, and if it is not empty or may be.
    pub readable: Option<(&'a [String], bool)>,
}

impl<'a> Place<'a> {
    pub fn reach(self, parts: &[Part]) -> Reach {
        #[cfg(test)]
        WALKS.set(WALKS.get() + 1);
        let is_readable = |result: &Json| {
            self.readable.is_none_or(|(fields, may_be_empty)| {
                !is_foreign_body(result, fields) && (may_be_empty || !is_empty_body(result))
            })
        };
        match (self.element, self.plain) {
            (Some(element), _) if !is_readable(element) => Reach::Gap(Gap::Unreadable),
            (_, Some(value)) => Reach::of(parts, value),
            (Some(_), _) => self.reply.walk(self.facet, &[self.way, parts].concat(), None),
            _ => self.reply.walk(self.facet, &[self.way, parts].concat(), Some(&is_readable)),
        }
    }

    /// The same path, further on at one of its rows.
    fn at(self, row: &'a Row) -> Self {
        Self {
            way: &row.way,
            plain: self.reply.is_in_one_call(&row.way).then_some(&row.value),
            ..self
        }
    }

    /// Where `@` starts, for a row that was reached from this place.
    pub fn of(self, row: &'a Row) -> Self {
        Self { element: Some(&row.value), readable: None, ..self.at(row) }
    }
}

#[derive(Clone)]
pub(super) struct Row {
    /// The index that each wildcard took to reach it.
    at: Vec<usize>,
    way: Vec<Part>,
    value: Json,
}

#[derive(Clone, Default)]
pub(super) struct Rows {
    pub rows: Vec<Row>,
    /// Each element in which the path did not get as far as the rows.
    faults: Vec<(Vec<usize>, Reach)>,
    left_out: Found,
}

impl Rows {
    /// The elements of the array that the parts of a path lead to, from part `from` to its first
    /// filter, which is part `to`.
    pub fn first(
        place: Place<'_>,
        path: &Path,
        (from, to): (usize, usize),
    ) -> Result<Self, Nothing> {
        let (parts, left) = ([&path.parts[from..to], &[ALL]].concat(), path.parts.len() - to - 1);
        let (reach, mut rows) = (place.reach(&parts), Self::default());
        if !matches!(reach, Reach::Each(..)) || has_only_failures(&reach) {
            return select(path, reach.before(left), Gather::default()).map(|_| rows);
        }
        rows.add(reach, &parts, left, (Vec::new(), place.way.to_vec()));
        Ok(rows)
    }

    /// The same from each of these rows, up to the next filter.
    pub fn next(mut self, place: Place<'_>, path: &Path, (from, to): (usize, usize)) -> Self {
        let (parts, left) = ([&path.parts[from..to], &[ALL]].concat(), path.parts.len() - to - 1);
        for row in std::mem::take(&mut self.rows) {
            let reach = place.at(&row).reach(&parts);
            self.add(reach, &parts, left, (row.at, row.way));
        }
        self.faults.sort_by(|one, other| one.0.cmp(&other.0));
        self
    }

    fn add(
        &mut self,
        reach: Reach,
        parts: &[Part],
        left: usize,
        (at, way): (Vec<usize>, Vec<Part>),
    ) {
        match reach {
            Reach::End(value) => self.rows.push(Row { at, way, value }),
            Reach::Gap(gap) => self.left_out.gap = self.left_out.gap.max(Some(gap)),
            Reach::Each(first, elements) => {
                let wildcard = parts.iter().take_while(|it| !it.selector.is_wildcard()).count();
                for (element, index) in elements.into_iter().zip(first..) {
                    let way = [&way, &parts[..wildcard], &[at_index(index)]].concat();
                    self.add(
                        element,
                        &parts[wildcard + 1..],
                        left,
                        ([&at, &[index][..]].concat(), way),
                    );
                }
            }
            fault => self.faults.push((at, fault.before(left))),
        }
    }

    /// Those of the `candidates`, which are in order, for which a test is true.
    pub fn passing(
        &self,
        candidates: impl IntoIterator<Item = usize>,
        test: impl Fn(&Row) -> Result<Truth, String>,
    ) -> Result<Self, String> {
        let (faults, left_out) = (self.faults.clone(), self.left_out.clone());
        let mut passed = Self { rows: Vec::new(), faults, left_out };
        for row in candidates.into_iter().map(|index| &self.rows[index]) {
            match test(row)? {
                Truth::True => passed.rows.push(row.clone()),
                Truth::False => {}
                Truth::Unknown(_) => {
                    passed.left_out.undecided += 1;
                    passed.left_out.gap = passed.left_out.gap.max(Some(Gap::Undecided));
                }
            }
        }
        Ok(passed)
    }

    /// Counts the faults that only leave an element out, and keeps just the first of the others, so
    /// that a lookup need not go through them. No fault may become `null`, and no limit may cut.
    pub fn settle_faults(&mut self, path: &Path, gather: Gather) {
        let mut walk = Walk::new(path, gather, self.left_out.clone());
        let mut faults = std::mem::take(&mut self.faults).into_iter();
        self.faults.extend(faults.find(|(at, fault)| walk.add(at, fault.clone()).is_err()));
        self.left_out = walk.finish();
    }

    /// What the parts after the last filter, `from` on, find in them.
    pub fn gather(
        self,
        place: Place<'_>,
        path: &Path,
        from: usize,
        gather: Gather,
    ) -> Result<Found, Nothing> {
        let mut walk = Walk::new(path, gather, self.left_out);
        let mut faults = self.faults.into_iter().peekable();
        for row in &self.rows {
            while let Some((at, fault)) = faults.next_if(|it| it.0 < row.at) {
                walk.add(&at, fault)?;
            }
            walk.add(&row.at, place.at(row).reach(&path.parts[from..]))?;
        }
        faults.try_for_each(|(at, fault)| walk.add(&at, fault))?;
        Ok(walk.finish())
    }
}

pub(super) fn at_index(index: usize) -> Part {
    Part { selector: Selector::Index(index.try_into().unwrap_or(i64::MAX)), range: 0..0 }
}
