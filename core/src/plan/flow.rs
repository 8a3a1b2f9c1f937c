//! A plan whose steps run one at a time, and in which the outcome of each decides which is next.

use serde::{Deserialize, Serialize};

use crate::embed::{as_object, is_default};
use crate::recipe::condition::Condition;
use crate::recipe::expression::Expression;
use crate::recipe::path::Path;
use crate::recipe::template::Template;

/// How often one run of a plan may visit one step, retries included.
pub const MOST_VISITS: usize = 1000;

/// When a step has succeeded, and what follows it. An index is that of a step of the same plan.
///
/// In its criteria a path that starts at the step's own id reads the reply that has just come,
/// whatever its status.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flow {
    /// All of these must hold. With none, a call succeeds on a 2xx, and an inner plan if it finishes.
    pub success: Vec<Criterion>,
    /// After a success, the first of these whose criteria hold is taken.
    pub on_success: Vec<Branch>,
    /// The step that follows if none is. With `None` the plan has finished.
    pub next: Option<usize>,
    /// The same after a failure. If none is taken, the run fails.
    pub on_failure: Vec<Branch>,
    /// How long one call may take, if not as long as the client allows.
    pub timeout_ms: Option<u64>,
    /// Whether its first visit takes the output that its inner plan has given another such step of
    /// the run, for the same input, instead of running that plan again.
    pub is_shared: bool,
}

/// One way on from a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    /// What its author calls it.
    pub name: String,
    /// All of these must hold.
    #[serde(default, skip_serializing_if = "is_default")]
    pub criteria: Vec<Criterion>,
    /// The statuses that those name. Only for these may it lead to the repeat of a failed write
    /// that took effect, or may have.
    #[serde(default, skip_serializing_if = "is_default")]
    pub statuses: Vec<u16>,
    /// Where it leads.
    pub then: Then,
}

/// Where a [`Branch`] leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Then {
    /// The plan has finished, or after a failure it has failed.
    End,
    /// To this step, and on from there.
    Goto(usize),
    /// To the same step again. Once its limit is spent, later branches get their turn.
    Retry {
        /// The wait before that, unless the reply has `Retry-After`.
        after_ms: u64,
        /// How many times.
        limit: u32,
        /// A step that runs first, and then comes back whatever follows it otherwise.
        first: Option<usize>,
    },
}

/// A test that holds or fails. One that cannot be evaluated fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Criterion {
    /// As its author wrote it, for messages.
    pub written: String,
    /// What it asks.
    pub assertion: Assertion,
}

/// What a [`Criterion`] asks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Assertion {
    /// This is true, where strings are compared without regard to case, and with a number as numbers.
    /// An operand that stands alone must be `true`, `false`, `null` or nothing.
    Simple(Condition),
    /// This pattern of ECMA-262 is found in the text of the value. The pattern's own braces are
    /// doubled, and what fills a hole is a part of the pattern.
    Pattern(Expression, Template),
    /// This query of RFC 9535 finds any node in the value. A hole inside quotes is escaped for
    /// them, and any other becomes one literal or, after a dot, one name.
    Query(Expression, Template),
}

as_object!(Flow { success, on_success, next, on_failure, timeout_ms, is_shared });

impl Flow {
    /// Each branch, of a success and then of a failure.
    pub fn branches(&self) -> impl Iterator<Item = &Branch> {
        self.on_success.iter().chain(&self.on_failure)
    }

    /// The paths of all its criteria.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let criteria = self.success.iter().chain(self.branches().flat_map(|it| &it.criteria));
        criteria.flat_map(|it| it.assertion.paths())
    }
}

impl Assertion {
    /// The paths that it reads.
    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Simple(condition) => condition.paths().collect(),
            Self::Pattern(context, text) | Self::Query(context, text) => [context]
                .into_iter()
                .chain(text.expressions())
                .flat_map(Expression::paths)
                .collect(),
        }
    }
}
