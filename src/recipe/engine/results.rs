//! The results of a run so far, and what an expression finds in them.

use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{INPUT, ITEM, Path, Selector};
use agentbind_core::recipe::reach::{Gap, Reach};
use agentbind_core::recipe::select::{Found, Gather, Lacking, Nothing, select};

use super::Job;
use super::program::Program;
use crate::recipe::checked::Checked;
use crate::transport::Reply;

/// All that the paths of a run can start at, but for an element.
pub(super) struct Results<'a> {
    pub job: &'a Job<'a>,
    pub programs: &'a [Program],
    pub input: Reply,
    /// By the index of their step. The caller gave those of the steps that are not to run.
    pub steps: Vec<Option<Checked>>,
}

impl Results<'_> {
    pub fn get(&self, start: &str) -> Option<&Reply> {
        match start {
            INPUT => Some(&self.input),
            id => Some(&self.steps[self.job.index_of(id)?].as_ref()?.reply),
        }
    }
}

/// What paths can start at.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub results: &'a Results<'a>,
    pub item: Option<&'a Reply>,
}

/// What an expression gives.
pub(super) struct Resolved<'p> {
    /// The path that decided that. `None` if the literal did.
    pub path: Option<&'p Path<'static>>,
    pub outcome: Result<Found, Nothing>,
}

impl<'a> Scope<'a> {
    pub fn of(results: &'a Results<'a>) -> Self {
        Self { results, item: None }
    }

    /// What the path starts at, if that is known yet.
    pub fn start(self, path: &Path<'_>) -> Option<&'a Reply> {
        if path.step == ITEM { self.item } else { self.results.get(path.step) }
    }

    pub fn knows(self, expression: &Expression<'_>) -> bool {
        expression.paths.iter().all(|path| self.start(path).is_some())
    }

    /// The first value that is neither nothing nor `null`, or else what the last path finds.
    ///
    /// A path with a `?` at its end leaves out each element that would otherwise stop the run or be
    /// made `null`. That includes a `null` unless it `takes_null`.
    pub fn resolve<'p>(
        self,
        expression: &'p Expression<'static>,
        gather: Gather,
        takes_null: bool,
    ) -> Resolved<'p> {
        let (mut last, mut gap) = (None, None::<(Gap, _)>);
        for path in &expression.paths {
            let reply = self.start(path).expect("a path is followed only once its start is known");
            let gather = match path.optional_value {
                Some(_) => {
                    Gather { lacking: Lacking::LeaveOut, refuses_null: !takes_null, ..gather }
                }
                None => gather,
            };
            let resolved =
                Resolved { path: Some(path), outcome: select(path, reply.reach(path), gather) };
            match resolved.outcome {
                Ok(Found { value: serde_json::Value::Null, .. }) | Err(Nothing::Absent(_)) => {}
                Err(Nothing::Gap(_)) if path.optional_step.is_some() => {}
                Err(Nothing::Gap(reason)) => {
                    gap = gap.filter(|(worst, _)| *worst >= reason).or(Some((reason, path)));
                }
                // A fallback is for what is missing, and must not cover up what is damaged.
                _ => return resolved,
            }
            last = Some(resolved);
        }
        match (&expression.fallback, gap) {
            (Some(literal), _) => {
                let found = Found { value: literal.value.clone(), ..Found::default() };
                Resolved { path: None, outcome: Ok(found) }
            }
            (None, Some((reason, path))) => {
                Resolved { path: Some(path), outcome: Err(Nothing::Gap(reason)) }
            }
            (None, None) => last.expect("an expression has a path"),
        }
    }

    /// The same for `x-for-each`.
    pub fn resolve_elements<'p>(self, each: &'p Expression<'static>) -> Resolved<'p> {
        self.resolve(each, Gather::default(), false)
    }

    /// Each element with no result that a path takes as `null`, since it reads a fan-out whole.
    pub fn gaps_within(self, path: &Path<'_>) -> impl Iterator<Item = (usize, Gap)> {
        let whole = self.start(path).filter(|_| path.parts.is_empty());
        let parts = whole.map_or(&[][..], Reply::parts).iter().enumerate();
        parts.filter(|(_, it)| !it.has_value()).filter_map(|(index, it)| match it.reach(path) {
            Reach::Gap(gap) => Some((index, gap)),
            _ => None,
        })
    }

    /// The step with a failed or undecided element that a path to many results does not show: it is
    /// `null` among them, or a wildcard left it out on the way to their fan-out.
    pub fn hidden_loss(self, path: &Path<'static>) -> Option<&'static str> {
        if self.gaps_within(path).any(|(_, gap)| gap > Gap::Skipped) {
            return Some(path.step);
        }
        let mut path = path;
        while path.selectors().next().is_none_or(Selector::is_wildcard) {
            let each = self.results.programs[self.results.job.index_of(path.step)?].each.as_ref();
            let source = self.resolve_elements(each.filter(|it| self.knows(it))?);
            path = source.path?;
            if source.outcome.ok()?.gap > Some(Gap::Skipped) {
                return Some(path.step);
            }
        }
        None
    }
}
