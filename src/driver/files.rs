//! The driver's part in sending and receiving large files: checks, digests, room and progress.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use agentbind_core::plan::Step;
use agentbind_core::recipe::path::Selector;

use super::event::Event;
use super::job::{Destination, Job};
use crate::cause::Cause;
use crate::file::kept::Kept;
use crate::file::stored::Stored;
use crate::file::target::Target;
use crate::machine::{Call, Sending};
use crate::transport::Boxed;
use crate::transport::layout::Layout;
use crate::transport::transfer::{Meter, Room, Storage, Transfer};

/// What the calls of a run share.
pub(super) struct Files<'a> {
    job: &'a Job<'a>,
    room: Room,
    /// The state file's folder, in which a download then needs no copy.
    kept: Option<Target>,
}

/// Works out the digests of the caller's files, if the run is saved. A reader is copied for that.
pub(super) async fn prepare(
    job: &Job<'_>,
    signal: &mut Option<Boxed<'_, ()>>,
) -> Result<(), Cause> {
    if !is_saved(job) {
        return Ok(());
    }
    let given = job.given.parameters.iter().flatten().chain([&job.given.input]);
    let files: Vec<_> = given.flat_map(|it| it.files()).cloned().collect();
    let mut work = pin!(hash(&files));
    poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Pending if signal.as_mut().is_some_and(|it| it.as_mut().poll(context).is_ready()) => {
            Poll::Ready(Err(Cause::Interrupted { is_unknown: false }))
        }
        polled => polled,
    })
    .await
}

async fn hash(files: &[Arc<Stored>]) -> Result<(), Cause> {
    for file in files {
        file.hash().await.map_err(Cause::transfer)?;
    }
    Ok(())
}

fn is_saved(job: &Job<'_>) -> bool {
    job.options.state_file.is_some() || job.client.recorder.is_some()
}

impl<'a> Files<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let room = Room { limit: job.client.download_room(), used: 0.into() };
        Self {
            job,
            room,
            kept: job.options.state_file.as_ref().map(|it| Kept::beside(it).target()),
        }
    }

    /// Refuses a call whose large files cannot all be sent as they were given.
    pub async fn check(&self, call: &Call, step: &Step, sending: Sending<'_>) -> Result<(), Cause> {
        let files = call.arguments.files();
        let layout =
            sending.route.and_then(|it| Layout::of(&step.tool, it, &call.arguments, &[]).ok());
        let sent = layout.map_or(0, |it| it.body.files().filter_map(|it| it.stored()).count());
        if sent < files.len() {
            // The server would get its handle.
            let reason =
                "a large file or a reader can be sent only where an operation takes a file";
            return Err(Cause::transfer(reason));
        }
        files.iter().try_for_each(|it| it.check()).map_err(Cause::transfer)?;
        if is_saved(self.job) { hash(files).await } else { Ok(()) }
    }

    /// For one attempt.
    pub fn transfer(&self, step: &Step) -> Transfer<'_> {
        let storage = match &self.job.options.destination {
            Some(Destination::Target(target)) => Storage::Target(target),
            // A saved run keeps the file first, and the writer gets it from there.
            Some(Destination::Writer(sink)) if !is_saved(self.job) => Storage::Writer(&**sink),
            Some(Destination::Memory) => Storage::Memory,
            _ if self.room.limit == 0 || self.is_content_output(step) => Storage::Memory,
            Some(Destination::Later) if !self.is_read(step) => {
                Storage::Spool(8 << 20, &self.room, self.kept.as_ref())
            }
            _ => Storage::Spool(u64::MAX, &self.room, self.kept.as_ref()),
        };
        Transfer { storage, meter: Meter::default() }
    }

    /// Whether another step may use the step's file, and so need it in memory.
    fn is_read(&self, step: &Step) -> bool {
        let reads = |it: &Step| {
            let of_flow = it.flow.iter().flat_map(|it| it.paths());
            it.paths().map(|it| it.0).chain(of_flow).any(|path| path.step == step.id)
        };
        step.tool.returns.may_be_file()
            && (step.id.contains('/') || self.job.steps.iter().any(reads))
    }

    /// Whether an output reads the content of the step's file, which would be `null` for a large one.
    fn is_content_output(&self, step: &Step) -> bool {
        let inner = self.job.steps.iter().filter_map(Step::inner).flat_map(|it| &it.outputs);
        let is_content =
            |it: &Selector| matches!(it, Selector::Key(key) if key == "text" || key == "base64");
        step.tool.returns.may_be_file()
            && self.job.outputs.iter().chain(inner).flat_map(|it| it.value.paths()).any(|path| {
                step.id.rsplit('/').next() == Some(&path.step) && path.selectors().any(is_content)
            })
    }

    /// The work of an attempt, during which the observer is told how far its files have got.
    pub fn reporting<'w, T: 'w>(
        &'w self,
        (step, element): (&'w Step, Option<usize>),
        meter: &'w Meter,
        mut work: Boxed<'w, T>,
    ) -> Boxed<'w, T> {
        if self.job.options.observer.is_none() {
            return work;
        }
        Box::pin(poll_fn(move |context| {
            let polled = work.as_mut().poll(context);
            for (direction, (bytes, total)) in meter.take_news(context.waker()) {
                self.job.report(|| Event::Transferred { step, element, direction, bytes, total });
            }
            polled
        }))
    }
}
