//! What a `ModelHandler` tells its observer, and how it is told to stop.

use std::future::{pending, poll_fn};
use std::sync::Mutex;
use std::task::{self, Poll, Waker};

use serde_json::Value;

use crate::lock::lock;
use crate::transport::Boxed;
use crate::{Event, Run};

/// Something that happened in a step. See [`ModelHandler::observe`](super::ModelHandler::observe).
///
/// No text in it holds a secret that the run knows. All of them come from a model or a server.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// It is the model's turn.
    #[non_exhaustive]
    Turn {
        /// Its number in this visit of the step, from 1.
        number: u32,
        /// Whether the run's file had the reply, so that the model is not asked.
        is_restored: bool,
    },
    /// The model has written prose, beside its calls or in their place.
    #[non_exhaustive]
    Said {
        /// Its words.
        text: &'a str,
    },
    /// The model calls a tool.
    #[non_exhaustive]
    Call {
        /// The name under which it was offered.
        tool: &'a str,
        /// What it is given.
        arguments: &'a Value,
        /// Whether the run's file had its result, so that it is not made.
        is_restored: bool,
    },
    /// The step does not allow that call.
    #[non_exhaustive]
    Denied {
        /// Its tool.
        tool: &'a str,
        /// What the model is told.
        reason: &'a str,
    },
    /// That call or its command has failed, or a report was refused.
    #[non_exhaustive]
    Failed {
        /// Its tool, which may be `report`.
        tool: &'a str,
        /// What the model is told.
        reason: &'a str,
    },
    /// A turn or a call is throttled or retried, or is waited for after the signal to stop.
    Waiting(Event<'a>),
}

type Observer = dyn Fn(&str, Progress<'_>) + Send + Sync;

/// A handler's observer and its signal to stop.
pub(super) struct Watch {
    pub observer: Option<Box<Observer>>,
    /// `None` once it has come.
    pub signal: Mutex<Option<Boxed<'static, ()>>>,
}

impl Default for Watch {
    fn default() -> Self {
        Self { observer: None, signal: Mutex::new(Some(Box::pin(pending()))) }
    }
}

impl Watch {
    pub fn tell(&self, step: &str, progress: Progress<'_>) {
        self.observer.iter().for_each(|observer| observer(step, progress));
    }

    pub fn is_stopped(&self) -> bool {
        self.poll(&mut task::Context::from_waker(Waker::noop())).is_ready()
    }

    /// Has a call stop at the signal, and tell of its waits.
    pub fn over<'a>(&'a self, step: &'a str, run: Run<'a, Value>) -> Run<'a, Value> {
        run.stop_on(poll_fn(|context| self.poll(context))).observe(move |event| {
            if let Event::Throttled { .. } | Event::Retrying { .. } | Event::Stopping { .. } = event
            {
                self.tell(step, Progress::Waiting(event));
            }
        })
    }

    fn poll(&self, context: &mut task::Context<'_>) -> Poll<()> {
        let mut signal = lock(&self.signal);
        signal.take_if(|it| it.as_mut().poll(context).is_ready());
        if signal.is_none() { Poll::Ready(()) } else { Poll::Pending }
    }
}
