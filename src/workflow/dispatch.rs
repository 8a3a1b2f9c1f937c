//! The traits through which a run calls the methods of a handler.

use super::{Context, Outcome, Report, Review, Verdict, WorkflowInfo};

/// The `Step` enum of a generated workflow.
pub trait Steps: Copy + PartialEq + Send + Sync + 'static {
    /// The workflow that the steps belong to.
    const WORKFLOW: &'static WorkflowInfo;

    /// The step at this place in the file.
    fn at(index: usize) -> Self;
}

/// Calls the method that a handler of type `H` has for a step.
///
/// `Kind` keeps the bindings' implementation for their `Handler` apart from that for [`AnyHandler`].
#[diagnostic::on_unimplemented(
    message = "`{H}` implements neither this workflow's `Handler` nor `AnyHandler`"
)]
pub trait Dispatch<H, D = (), Kind = ()>: Steps {
    /// The handler's error.
    type Error;

    /// Calls the step's own method.
    fn work(
        self,
        handler: &mut H,
        cx: Context<'_, D>,
    ) -> impl Future<Output = Result<Report<Outcome>, Self::Error>> + Send;

    /// Calls the method of the step's gate.
    fn review(
        self,
        _handler: &mut H,
        _review: Review<'_>,
    ) -> impl Future<Output = Result<Verdict, Self::Error>> + Send {
        async { Ok(Verdict::Defer) }
    }
}

/// The work of every step in one method, for [`Run::drive`](super::Run::drive).
///
/// `S` is the workflow's `Step`, and `D` the run's data. Unlike a workflow's own `Handler`, it still
/// compiles when a step is added, and an outcome that a step lacks is refused only as the run goes.
pub trait AnyHandler<S, D = ()>: Send {
    /// A failure that stops the run before the step, so that it can be tried again.
    type Error;

    /// Does the work of a step. Implement it as an `async fn`.
    fn step(
        &mut self,
        step: S,
        cx: Context<'_, D>,
    ) -> impl Future<Output = Result<Report<Outcome>, Self::Error>> + Send;

    /// Decides on the artifact of a step with a gate. By default it defers, and the run waits for
    /// [`Run::decide`](super::Run::decide).
    fn gate(
        &mut self,
        step: S,
        review: Review<'_>,
    ) -> impl Future<Output = Result<Verdict, Self::Error>> + Send {
        let _ = (step, review);
        async { Ok(Verdict::Defer) }
    }
}

/// The `Kind` of an [`AnyHandler`].
pub enum AnyStep {}

impl<S: Steps, H: AnyHandler<S, D>, D> Dispatch<H, D, AnyStep> for S {
    type Error = H::Error;

    fn work(
        self,
        handler: &mut H,
        cx: Context<'_, D>,
    ) -> impl Future<Output = Result<Report<Outcome>, H::Error>> + Send {
        handler.step(self, cx)
    }

    fn review(
        self,
        handler: &mut H,
        review: Review<'_>,
    ) -> impl Future<Output = Result<Verdict, H::Error>> + Send {
        handler.gate(self, review)
    }
}
