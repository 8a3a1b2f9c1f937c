//! The pages of a tool's result, outside a recipe.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use serde_json::Value;

use super::checked::Checked;
use super::engine::{Job, Outputs, trace};
use super::paging::Pager;
use super::run::start;
use super::{Cause, Error, LeftOut};
use crate::Client;
use crate::tool_info::ToolInfo;
use crate::transport::Boxed;

/// The pages of a tool's result. Each is fetched when it is asked for.
///
/// A tool with `pages` in an overrides file has a function `pages` that gives one. It is a
/// [`Stream`](futures_core::Stream), and ends after its last page or its first error. If it ends
/// without an error, it has given every row once.
#[must_use = "no page is fetched until one is asked for"]
pub struct Pages<'a, T> {
    client: &'a Client,
    tool: &'static ToolInfo,
    arguments: Value,
    /// `None` once it has ended.
    pager: Option<Pager>,
    left_out: LeftOut,
    call: Option<Boxed<'a, Result<Outputs, Error>>>,
    take: fn(Checked) -> T,
}

impl<'a, T> Pages<'a, T> {
    pub(super) fn new(
        client: &'a Client,
        tool: &'static ToolInfo,
        mut arguments: Value,
        take: fn(Checked) -> T,
    ) -> Self {
        if arguments.is_null() {
            arguments = Value::Object(Default::default());
        }
        let pager = tool.paging.map(|paging| Pager::new(paging, &mut arguments));
        Self { client, tool, arguments, pager, left_out: LeftOut::default(), call: None, take }
    }

    /// The next page, or `None` after the last.
    ///
    /// # Errors
    ///
    /// The call failed, or the server's pages do not add up to the whole. No page follows an error.
    pub async fn next(&mut self) -> Option<Result<T, Error>> {
        poll_fn(|context| self.poll(context)).await
    }

    /// What the pages so far have left out: the rows that an earlier page had given already.
    pub fn left_out(&self) -> LeftOut {
        self.left_out
    }

    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<T, Error>>> {
        while let Some(pager) = &mut self.pager {
            let call = self.call.get_or_insert_with(|| {
                let mut job = Job::tool(self.client, self.tool, self.arguments.clone());
                job.page = pager.request.clone();
                if pager.page > self.client.max_calls {
                    let (count, limit) = (pager.page, self.client.max_calls);
                    job.refusal = Some(Cause::TooManyCalls { count, limit });
                }
                start(job)
            });
            let (page, number) = (ready!(call.as_mut().poll(context)), pager.page);
            self.call = None;
            let turned = page.map(|mut outputs| outputs.whole(0)).and_then(|mut page| {
                let failure = |cause| Error::of_tool(self.tool, cause);
                let reading = pager.read(&page.reply).map_err(failure)?;
                let (is_kept, goes_on) = (reading.is_kept, reading.goes_on());
                let read = self.tool.read_result;
                pager.turn(reading, &mut page, read, &mut self.arguments).map_err(failure)?;
                Ok((is_kept.then_some(page), goes_on))
            });
            if !matches!(turned, Ok((_, true))) {
                self.pager = None;
            }
            match turned {
                Ok((None, _)) => {}
                Ok((Some(page), _)) => {
                    self.left_out += page.reply.left_out();
                    trace::left_out(self.tool.name, page.reply.left_out());
                    return Poll::Ready(Some(Ok((self.take)(page))));
                }
                Err(error) => return Poll::Ready(Some(Err(error.at_page(number)))),
            }
        }
        Poll::Ready(None)
    }
}

impl<T> futures_core::Stream for Pages<'_, T> {
    type Item = Result<T, Error>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.get_mut().poll(context)
    }
}

impl<T> fmt::Debug for Pages<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pages").field("tool", &self.tool.name).finish_non_exhaustive()
    }
}
