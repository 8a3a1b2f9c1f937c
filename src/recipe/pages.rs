//! The pages of a tool's result, outside a recipe.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use serde_json::Value;

use super::checked::Checked;
use super::engine::Job;
use super::{Cause, Error, Run};
use crate::Client;
use crate::paging::{After, Turner};
use crate::tool_info::ToolInfo;

/// The pages of a tool's result. Each is fetched when it is asked for.
///
/// A tool with `pages` in an overrides file has a function `pages` that gives one. It is a
/// [`Stream`](futures_core::Stream), and ends after its last page or its first error.
#[must_use = "no page is fetched until one is asked for"]
pub struct Pages<'a, T> {
    client: &'a Client,
    tool: &'static ToolInfo,
    arguments: Value,
    /// `None` once it has ended.
    turner: Option<Turner>,
    call: Option<Run<'a, Checked>>,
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
        let turner = tool.paging.map(|paging| Turner::new(paging, &mut arguments));
        Self { client, tool, arguments, turner, call: None, take }
    }

    /// The next page, or `None` after the last.
    pub async fn next(&mut self) -> Option<Result<T, Error>> {
        poll_fn(|context| self.poll(context)).await
    }

    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<T, Error>>> {
        let Some(turner) = &mut self.turner else { return Poll::Ready(None) };
        let call = self.call.get_or_insert_with(|| {
            let mut job = Job::tool(self.client, self.tool, self.arguments.clone());
            job.links.clone_from(&turner.links);
            if turner.page > self.client.max_calls {
                job.refusal =
                    Some(Cause::TooManyCalls { count: turner.page, limit: self.client.max_calls });
            }
            Run::new(job, |outputs| outputs.whole(0))
        });
        let page = ready!(Pin::new(call).poll(context));
        self.call = None;
        let turned = page.and_then(|page| match turner.turn(&page.reply, &mut self.arguments) {
            Ok(after) => Ok((page, after)),
            Err(cause) => Err(Error::of_tool(self.tool, cause)),
        });
        if !matches!(turned, Ok((_, After::More))) {
            self.turner = None;
        }
        Poll::Ready(match turned {
            Ok((_, After::PastTheEnd)) => None,
            turned => Some(turned.map(|(page, _)| (self.take)(page))),
        })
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
