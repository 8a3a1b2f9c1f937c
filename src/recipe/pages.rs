//! The pages of a tool's result, outside a recipe.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use serde_json::{Value, json};

use super::run::start;
use crate::Client;
use crate::cause::Cause;
use crate::checked::Checked;
use crate::driver::{Job, trace};
use crate::error::Error;
use crate::hooks::Recipe;
use crate::json::Json;
use crate::left_out::LeftOut;
use crate::machine::Outputs;
use crate::paging::Pager;
use crate::transport::Boxed;

/// The pages of a tool's result. Each is fetched when it is asked for.
///
/// A tool with `pages` in an overrides file has a function `pages` that gives one. It is a
/// [`Stream`](futures_core::Stream), and ends after its last page or its first error. If it ends
/// without an error, it has given every row once.
#[must_use = "no page is fetched until one is asked for"]
pub struct Pages<'a, T> {
    client: &'a Client,
    /// The plan that calls the tool.
    recipe: Arc<Recipe>,
    arguments: Json,
    /// `None` once it has ended.
    pager: Option<Pager>,
    left_out: LeftOut,
    call: Option<Boxed<'a, Result<Outputs, Error>>>,
    take: fn(Checked) -> T,
}

impl<'a, T> Pages<'a, T> {
    pub(super) fn new(
        client: &'a Client,
        recipe: &Arc<Recipe>,
        arguments: Value,
        take: fn(Checked) -> T,
    ) -> Self {
        let mut arguments = Json::from(if arguments.is_null() { json!({}) } else { arguments });
        let pager = recipe.tool().paging.clone().map(|paging| Pager::new(paging, &mut arguments));
        Self {
            client,
            recipe: recipe.clone(),
            arguments,
            pager,
            left_out: LeftOut::default(),
            call: None,
            take,
        }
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
        self.left_out.clone()
    }

    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<T, Error>>> {
        while let Some(pager) = &mut self.pager {
            let call = self.call.get_or_insert_with(|| {
                let mut job = Job::tool(self.client, &self.recipe, self.arguments.clone());
                job.given.page = pager.request.clone();
                if pager.page > self.client.max_calls {
                    let (count, limit) = (pager.page, self.client.max_calls);
                    job.refusal = Some(Cause::TooManyCalls { count, limit });
                }
                start(job, None)
            });
            let (page, number) = (ready!(call.as_mut().poll(context)), pager.page);
            self.call = None;
            let turned = page.map(|mut outputs| outputs.whole(0)).and_then(|mut page| {
                let failure = |cause| Error::of_tool(&self.recipe, cause);
                let reading = pager.read(&page.reply).map_err(failure)?;
                let (is_kept, goes_on) = (reading.is_kept, reading.goes_on());
                let read = self.recipe.hooks[0].read_result.as_ref();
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
                    trace::left_out(&self.recipe.plan.id, &page.reply.left_out());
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
        f.debug_struct("Pages").field("tool", &self.recipe.plan.id).finish_non_exhaustive()
    }
}
