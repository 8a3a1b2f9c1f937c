//! The events that a run reports to its observer.

use std::time::Duration;

use agentbind_core::plan::Step;

use crate::left_out::ToleratedFailure;
use crate::transport::{Direction, ErrorKind, Reply};

/// Something that happened to a step. See [`Run::observe`](crate::Run::observe).
///
/// A step inside another recipe has events for each run of that, and an id such as `repos/create`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Its turn came.
    #[non_exhaustive]
    Started {
        /// The step.
        step: &'a Step,
    },
    /// It waits for the client's rate limit.
    #[non_exhaustive]
    Throttled {
        /// The step.
        step: &'a Step,
        /// For how long.
        wait: Duration,
    },
    /// Its call failed and will be made again.
    #[non_exhaustive]
    Retrying {
        /// The step.
        step: &'a Step,
        /// How the call failed.
        error: ErrorKind,
        /// The pause before the next call.
        wait: Duration,
    },
    /// Its agent's schema has refused a reply, which goes back to the model. `Retrying` follows.
    #[non_exhaustive]
    Corrected {
        /// The step.
        step: &'a Step,
        /// What the model wrote, without the run's secrets.
        reply: &'a str,
        /// What it is told of its mistakes, likewise.
        mistakes: &'a str,
    },
    /// More of a download has come, or more of an upload that is streamed has gone. There are at most
    /// ten of these in a second, and one at the end of each file. A retry counts from zero again.
    #[non_exhaustive]
    Transferred {
        /// The step.
        step: &'a Step,
        /// The index of the element, in a fan-out.
        element: Option<usize>,
        /// Which of the two it is.
        direction: Direction,
        /// How many bytes so far, of all the files that the request streams.
        bytes: u64,
        /// How many there will be, if that is known.
        total: Option<u64>,
    },
    /// It is polled, and its result does not meet the condition yet.
    #[non_exhaustive]
    Pending {
        /// The step.
        step: &'a Step,
        /// The whole reply.
        reply: &'a Reply,
    },
    /// It is not called: its condition is false or unknown, or a step that it reads has no result.
    #[non_exhaustive]
    Skipped {
        /// The step.
        step: &'a Step,
        /// Which of those, in words that quote the recipe and no result.
        reason: &'a str,
    },
    /// A call failed in a way that `x-tolerate` lists.
    #[non_exhaustive]
    Tolerated {
        /// The step.
        step: &'a Step,
        /// The index of the element, in a fan-out.
        element: Option<usize>,
        /// The HTTP status, if there was one.
        status: Option<u16>,
        /// Where it was, and why it failed.
        failure: &'a ToleratedFailure,
    },
    /// A step of an Arazzo workflow has failed, and one of its failure actions is taken.
    #[non_exhaustive]
    Branched {
        /// The step.
        step: &'a Step,
        /// The name of the action.
        action: &'a str,
        /// Whether that tries the step again.
        is_retry: bool,
        /// Where it was, and why it failed.
        failure: &'a ToleratedFailure,
    },
    /// It has another page.
    #[non_exhaustive]
    Page {
        /// The step.
        step: &'a Step,
        /// The index of the element, in a fan-out.
        element: Option<usize>,
        /// The number of the page, from 1.
        page: usize,
        /// Whether the page was in the state file.
        is_restored: bool,
    },
    /// The call for an element of a fan-out has ended. An element that is skipped has no such event.
    #[non_exhaustive]
    Element {
        /// The step.
        step: &'a Step,
        /// The index of the element.
        element: usize,
        /// How many calls have ended, with this one.
        ended: usize,
        /// How many elements get a call.
        total: usize,
        /// Whether its result was in the state file.
        is_restored: bool,
    },
    /// The run was [told to stop](crate::Run::stop_on), and waits for this step's write in flight.
    #[non_exhaustive]
    Stopping {
        /// The step.
        step: &'a Step,
        /// For how long at most.
        wait: Duration,
    },
    /// It has its result.
    #[non_exhaustive]
    Finished {
        /// The step.
        step: &'a Step,
        /// The whole reply.
        reply: &'a Reply,
    },
    /// Its result was in the state file, so it is not called.
    #[non_exhaustive]
    Restored {
        /// The step.
        step: &'a Step,
        /// The whole reply. Its headers may hold a stand-in, as for a cookie.
        reply: &'a Reply,
    },
}
