//! What a person is asked to approve, and what they decide.

use std::fmt;
use std::time::SystemTime;

use crate::json::Json;

/// The calls of a step with `x-approve`, none of which this run has made yet.
///
/// Secrets in it are stand-ins. `Debug` shows neither its text nor any arguments.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Approval {
    /// What tells it from any other that its run asks for.
    pub id: String,
    /// The id of the step, such as `create`, or `repos/create` inside another recipe.
    pub step: String,
    /// The same with the element of each step around it, as in `repos[2]/create`.
    pub place: String,
    /// The text of `x-approve`, filled in.
    pub text: String,
    /// Each call that the step will make.
    pub calls: Vec<ProposedCall>,
    /// When it was first asked for.
    pub asked: SystemTime,
    /// What was decided, if anything has been.
    pub decision: Option<Decision>,
}

/// A call that is shown before it is made: one of an [`Approval`], or of [an undo](crate::Run::dry_undo).
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct ProposedCall {
    /// The name of its tool.
    pub tool: String,
    /// The index of its element, in a fan-out.
    pub element: Option<usize>,
    /// Its arguments, with the digest of an upload in place of its bytes.
    pub arguments: Json,
    /// Whether an earlier attempt at the run has made this write, so that it is not sent again.
    pub is_sent: bool,
}

/// A person's answer to an [`Approval`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// Whether the calls may be made.
    pub is_approved: bool,
    /// Who decided.
    pub by: String,
    /// Why, in their words.
    pub comment: Option<String>,
    /// When they did.
    pub at: SystemTime,
}

impl Decision {
    /// This person lets the calls be made.
    pub fn approve(by: impl Into<String>) -> Self {
        Self { is_approved: true, by: by.into(), comment: None, at: SystemTime::now() }
    }

    /// This person does not. The run fails, and so does any later one with its state file that proposes the same calls.
    pub fn reject(by: impl Into<String>) -> Self {
        Self { is_approved: false, ..Self::approve(by) }
    }

    /// Says why.
    #[must_use]
    pub fn because(self, comment: impl Into<String>) -> Self {
        Self { comment: Some(comment.into()), ..self }
    }
}

/// How far a run got. See [`Run::or_waiting`](crate::Run::or_waiting).
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "a run makes one, and callers match on it")]
pub enum Outcome<T> {
    /// It has this output.
    Finished(T),
    /// It waits for a person. Once they have decided, a run with the same state file goes on.
    Waiting(Approval),
}

impl fmt::Debug for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Approval")
            .field("place", &self.place)
            .field("calls", &self.calls)
            .field("decision", &self.decision)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for ProposedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProposedCall")
            .field("tool", &self.tool)
            .field("element", &self.element)
            .finish_non_exhaustive()
    }
}
