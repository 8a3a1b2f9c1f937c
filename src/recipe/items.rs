//! The items of a tool's stream, outside a recipe.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use super::run::start;
use crate::driver::Job;
use crate::error::Error;
use crate::exact::__support::{Origin, read_str};
use crate::exact::{self, Exact};
use crate::json::Json;
use crate::machine::Outputs;
use crate::transport::Boxed;
use crate::transport::stream::{Batch, Outlet, misfit};

/// The items of a stream, each as soon as the server has sent it.
///
/// An operation that answers with server-sent events or JSON Lines has a function `stream` that
/// gives one. It is a [`Stream`](futures_core::Stream), and ends after its last item or its first
/// error. Once the server has answered, the request is never made again. To close the connection,
/// drop it.
#[must_use = "nothing is sent until an item is asked for"]
pub struct Items<'a, T> {
    /// The call, until the first item is asked for.
    job: Option<Job<'a>>,
    /// The call after that, until it has ended.
    call: Option<Boxed<'a, Result<Outputs, Error>>>,
    outlet: Arc<Outlet>,
    batch: Batch,
    /// How many items it has given of this batch, and of all.
    given: (usize, usize),
    read: fn(&str, Origin) -> Result<T, exact::Error>,
}

impl<'a, T> Items<'a, T> {
    pub(super) fn new(mut job: Job<'a>) -> Self
    where
        T: Exact,
    {
        let outlet = job.options.outlet.insert(Arc::default()).clone();
        Self {
            job: Some(job),
            call: None,
            outlet,
            batch: Batch::default(),
            given: (0, 0),
            read: read_str,
        }
    }

    /// Sends a credential with the request, as [`Run::header`](crate::Run::header) does.
    pub fn header(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.job.iter_mut().for_each(|it| it.options.add_header(name, value.as_ref(), true));
        self
    }

    /// The same for a header that is no secret, such as `Last-Event-ID`.
    pub fn public_header(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.job.iter_mut().for_each(|it| it.options.add_header(name, value.as_ref(), false));
        self
    }

    /// The next item, or `None` after the last. No item is lost if the future is dropped.
    ///
    /// # Errors
    ///
    /// The call failed, the stream broke or was silent for too long, or an item does not fit its
    /// schema. No item follows an error.
    pub async fn next(&mut self) -> Option<Result<T, Error>> {
        poll_fn(|context| self.poll(context)).await
    }

    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<T, Error>>> {
        loop {
            if let Some(text) = self.batch.get(self.given.0) {
                self.given = (self.given.0 + 1, self.given.1 + 1);
                match (self.read)(text, Origin::InReply) {
                    Ok(item) => return Poll::Ready(Some(Ok(item))),
                    Err(error) => self.outlet.refuse(match text.parse::<Json>() {
                        Ok(item) => misfit(self.given.1, &error, Some(item)),
                        Err(error) => misfit(self.given.1, &error, None),
                    }),
                }
                self.batch = Batch::default();
            }
            if let Some(job) = self.job.take() {
                self.call = Some(start(job, None));
            }
            let Some(call) = &mut self.call else { return Poll::Ready(None) };
            if let Poll::Ready(ended) = call.as_mut().poll(context) {
                self.call = None;
                return Poll::Ready(ended.err().map(Err));
            }
            let Some(batch) = self.outlet.take() else { return Poll::Pending };
            (self.batch, self.given.0) = (batch, 0);
        }
    }
}

impl<T> futures_core::Stream for Items<'_, T> {
    type Item = Result<T, Error>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.get_mut().poll(context)
    }
}

impl<T> fmt::Debug for Items<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items").field("given", &self.given.1).finish_non_exhaustive()
    }
}
