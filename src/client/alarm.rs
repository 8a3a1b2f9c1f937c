//! One timer for all the time-outs and pauses of a run.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use futures_timer::Delay;

use crate::lock::lock;
use crate::transport::Boxed;

/// Longer than any run, yet safe to add to the present.
const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 60 * 60);

/// One timer, set for the earliest deadline that anyone waits for.
///
/// Setting a timer wakes another thread, which is a large share of a call on loopback. The time-out
/// of each call ends later than that of the one before, so this one is seldom set again. That
/// is sound because the futures of a run share a task, and all are polled whenever it wakes.
pub(crate) struct Alarm<'a> {
    timer: Mutex<Option<Timer>>,
    spare: &'a Spare,
    sleep: Option<Sleep>,
}

/// Starts a timer of a durable engine. To drop it cancels it.
pub(crate) type Sleep = Arc<dyn Fn(Duration) -> Boxed<'static, ()> + Send + Sync>;

type Timer = (Instant, Delay);

/// The timer of a run that has ended. It is still set, which usually serves the next run too.
pub(super) type Spare = Mutex<Option<Timer>>;

impl<'a> Alarm<'a> {
    pub(super) fn new(spare: &'a Spare, sleep: Option<Sleep>) -> Self {
        Self { timer: Mutex::new(lock(spare).take()), spare, sleep }
    }

    /// The output of `future`, or `None` if it takes longer than `limit`.
    pub async fn within<T>(&self, limit: Duration, future: impl Future<Output = T>) -> Option<T> {
        let deadline = Instant::now() + limit.min(FOREVER);
        let (mut future, mut timer) = (pin!(future), None);
        poll_fn(|context| match (future.as_mut().poll(context), &self.sleep) {
            (Poll::Ready(output), _) => Poll::Ready(Some(output)),
            (Poll::Pending, None) => self.poll_until(deadline, context).map(|()| None),
            (Poll::Pending, Some(sleep)) => {
                let timer = timer.get_or_insert_with(|| sleep(limit.min(FOREVER)));
                timer.as_mut().poll(context).map(|()| None)
            }
        })
        .await
    }

    fn poll_until(&self, deadline: Instant, context: &mut Context<'_>) -> Poll<()> {
        let now = Instant::now();
        if now >= deadline {
            return Poll::Ready(());
        }
        let mut timer = lock(&self.timer);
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

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        let Some(mut timer) = lock(&self.timer).take() else { return };
        // It must not keep the run's task alive.
        if Pin::new(&mut timer.1).poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            *lock(self.spare) = Some(timer);
        }
    }
}
