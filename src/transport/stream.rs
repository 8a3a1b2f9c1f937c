//! The way of a stream's items from a transport to whoever takes them: a caller who waits for each,
//! an array, or both.

use std::future::poll_fn;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::task::Poll;

use super::activity::Activity;
use super::error::{Error, ErrorKind};
use super::reply::Reply;
use crate::json::Json;
use crate::lock::lock;

/// The items that arrived together, as texts that should be JSON. They are parsed only once, by
/// whoever takes them.
#[derive(Default)]
pub(crate) struct Batch {
    /// The items, and after them the start of one that is being written.
    pub text: String,
    ends: Vec<usize>,
}

impl Batch {
    /// Makes an item of what was written since the last.
    pub fn end_item(&mut self) {
        self.ends.push(self.text.len());
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        let start = index.checked_sub(1).map_or(Some(&0), |it| self.ends.get(it))?;
        Some(&self.text[*start..*self.ends.get(index)?])
    }

    pub fn of<'a>(items: impl IntoIterator<Item = &'a Json>) -> Self {
        let mut batch = Self::default();
        for item in items {
            batch.text += item.as_str();
            batch.end_item();
        }
        batch
    }
}

/// Where a run hands a batch to the caller, who polls the run again only when that is used up. So
/// nothing is read ahead of the caller.
#[derive(Default)]
pub(crate) struct Outlet(Mutex<Handover>);

#[derive(Default)]
enum Handover {
    #[default]
    Idle,
    Offered(Batch),
    Refused(Error),
}

impl Outlet {
    pub fn take(&self) -> Option<Batch> {
        let mut handover = lock(&self.0);
        match std::mem::take(&mut *handover) {
            Handover::Offered(batch) => Some(batch),
            other => {
                *handover = other;
                None
            }
        }
    }

    /// Fails the call for an item of the last batch, so that the error is made as any other is.
    pub fn refuse(&self, error: Error) {
        *lock(&self.0) = Handover::Refused(error);
    }

    async fn offer(&self, batch: Batch) -> Result<(), Error> {
        *lock(&self.0) = Handover::Offered(batch);
        poll_fn(|context| match &*lock(&self.0) {
            Handover::Idle => Poll::Ready(Ok(())),
            Handover::Refused(error) => Poll::Ready(Err(error.clone())),
            Handover::Offered(_) => {
                context.waker().wake_by_ref();
                Poll::Pending
            }
        })
        .await
    }
}

/// Who takes the items as they come.
#[derive(Clone, Copy)]
pub(crate) enum Taker<'a> {
    Outlet(&'a Outlet),
    /// A function, which may say why an item does not fit.
    Each(&'a (dyn Fn(Json) -> Result<(), String> + Sync)),
}

/// Takes the items of one attempt at a call.
pub(crate) struct Receiver<'a> {
    taker: Option<Taker<'a>>,
    /// How many items a function has been given.
    given: AtomicUsize,
    /// The items and their size, unless nobody needs them once they are handed over.
    kept: Mutex<Option<(Vec<Json>, usize)>>,
    has_begun: AtomicBool,
}

impl<'a> Receiver<'a> {
    pub fn new(taker: Option<Taker<'a>>, is_saved: bool) -> Self {
        let kept = (taker.is_none() || is_saved).then(Default::default);
        Self { taker, given: 0.into(), kept: kept.into(), has_begun: false.into() }
    }

    async fn hand_over(&self, taker: Taker<'_>, batch: Batch) -> Result<(), Error> {
        let take = match taker {
            Taker::Outlet(outlet) => return outlet.offer(batch).await,
            Taker::Each(take) => take,
        };
        (0..).map_while(|index| batch.get(index)).try_for_each(|text| {
            let number = self.given.fetch_add(1, Ordering::Relaxed) + 1;
            let item: Json = text.parse().map_err(|it| misfit(number, &it, None))?;
            take(item.clone()).map_err(|why| misfit(number, &why, Some(item)))
        })
    }

    /// Whether the server has answered with a stream, which a retry would start again.
    pub fn has_begun(&self) -> bool {
        self.has_begun.load(Ordering::Relaxed)
    }

    pub fn note_begun(&self) {
        self.has_begun.store(true, Ordering::Relaxed);
    }

    /// The items so far as an array, or `null` if they are not kept.
    pub fn array(&self) -> Json {
        lock(&self.kept).as_ref().map_or_else(Json::null, |(all, _)| Json::array(all.clone()))
    }

    /// An empty batch says that the stream has begun, or is still alive.
    pub async fn take(&self, batch: Batch, limit: usize, activity: &Activity) -> Result<(), Error> {
        self.note_begun();
        activity.note();
        // The caller gets the items before a fault, whether or not they are recorded.
        let kept = self.keep(&batch, limit);
        if let Some(taker) = self.taker.filter(|_| !batch.ends.is_empty()) {
            self.hand_over(taker, batch).await?;
            // The caller's own time is no silence of the server.
            activity.note();
        }
        kept
    }

    fn keep(&self, batch: &Batch, limit: usize) -> Result<(), Error> {
        let mut kept = lock(&self.kept);
        let Some((all, size)) = &mut *kept else { return Ok(()) };
        for text in (0..).map_while(|index| batch.get(index)) {
            *size += text.len() + 1;
            if *size > limit {
                return Err(Error::too_large(limit));
            }
            let item = Json::parse_or_return(text.to_owned());
            all.push(item.map_err(|it| misfit(all.len() + 1, &it.error, None))?);
        }
        Ok(())
    }

    /// Completes the outcome of a call. A transport that has no stream, such as a recording, gives
    /// the items as an array, which are then handed over here.
    pub async fn conclude(&self, mut outcome: Result<Reply, Error>) -> Result<Reply, Error> {
        if self.has_begun() {
            match &mut outcome {
                Ok(reply) if reply.json.is_null() => {
                    reply.json =
                        Some(self.array()).filter(Json::is_array).unwrap_or(Json::array([]));
                }
                Err(error) if lock(&self.kept).is_some() => {
                    error.reply.get_or_insert_with(|| Reply::of(Json::null()).into()).json =
                        self.array();
                }
                _ => {}
            }
        } else if let Some(taker) = self.taker {
            let reply = outcome.as_ref().map_or_else(Error::items_so_far, Some);
            if let Some(items) = reply.and_then(|it| it.json.elements()) {
                self.note_begun();
                self.hand_over(taker, Batch::of(&items)).await?;
            }
        }
        outcome
    }
}

impl Error {
    /// The reply with the items that a stream gave before it broke.
    pub(crate) fn items_so_far(&self) -> Option<&Reply> {
        self.reply().filter(|it| it.json.is_array() && self.status.is_none_or(|it| it < 300))
    }
}

/// The error for the item of this number, counted from 1.
pub(crate) fn misfit(number: usize, why: &dyn std::fmt::Display, item: Option<Json>) -> Error {
    let error =
        Error::new(ErrorKind::InvalidResponse, format!("item {number} of its stream: {why}"));
    item.into_iter().fold(error, |error, item| error.with_reply(Json::array([item]).into()))
}
