//! One timer for all the time-outs and pauses of a run.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Mutex;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_timer::Delay;

use crate::lock::lock;

/// One timer, set for the earliest deadline that anyone waits for.
///
/// Setting a timer wakes another thread, which is a large share of a call on loopback. The time-out
/// of each call ends later than that of the one before, so a run normally sets this one once. That
/// is sound because the futures of a run share a task, and all are polled whenever it wakes.
#[derive(Default)]
pub(super) struct Alarm(Mutex<Option<(Instant, Delay)>>);

impl Alarm {
    /// The output of `future`, or `None` if it takes longer than `limit`.
    pub async fn within<T>(&self, limit: Duration, future: impl Future<Output = T>) -> Option<T> {
        let deadline = Instant::now() + limit.min(crate::client::FOREVER);
        let mut future = pin!(future);
        poll_fn(|context| match future.as_mut().poll(context) {
            Poll::Ready(output) => Poll::Ready(Some(output)),
            Poll::Pending => self.poll_until(deadline, context).map(|()| None),
        })
        .await
    }

    fn poll_until(&self, deadline: Instant, context: &mut Context<'_>) -> Poll<()> {
        let now = Instant::now();
        if now >= deadline {
            return Poll::Ready(());
        }
        let mut timer = lock(&self.0);
        let (_, delay) = match &mut *timer {
            Some(timer) if timer.0 <= deadline => timer,
            timer => timer.insert((deadline, Delay::new(deadline - now))),
        };
        if Pin::new(delay).poll(context).is_ready() {
            // It may have rung for a future that was polled a moment too soon, so all go again.
            *timer = None;
            context.waker().wake_by_ref();
        }
        Poll::Pending
    }
}
