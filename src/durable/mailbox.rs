//! Turns what the driver waits for into commands, and an engine's answers into what it waited for.

use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use super::delivery;
use crate::driver::host::{Attempt, Care, Delivery};
use crate::lock::lock;
use crate::transport::{Boxed, Error, ErrorKind};

/// What a session asks of its engine. Each has a number, by which it is answered.
#[derive(Debug)]
pub enum Command {
    /// Have a worker [deliver](super::Version::deliver) an attempt.
    Call {
        /// Its step and its element.
        place: String,
        /// As JSON, with any secrets in its arguments.
        attempt: String,
        /// How to treat it.
        care: Care,
    },
    /// Answer after this time.
    Sleep(Duration),
    /// The command of this number needs no answer any more.
    Cancel,
}

/// What has become of a [`Command`].
#[derive(Debug)]
pub enum Answer {
    /// The time is up.
    Fired,
    /// A worker has made the attempt, and this is the [text](super::Delivered::text) of its outcome.
    Delivered(String),
    /// A worker may have made it, and did not say how it ended.
    Lost(String),
    /// No worker has made it, and another attempt may do better.
    Withdrawn(String),
    /// No worker can make it.
    Refused(String),
}

#[derive(Clone, Default)]
pub(super) struct Mailbox(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    last: u64,
    commands: Vec<(u64, Command)>,
    /// For each command that is waited for, its answer once that has come.
    answers: HashMap<u64, Option<Answer>>,
}

/// Cancels its command if it is dropped before the answer.
struct Ticket(u64, Mailbox);

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut contents = lock(&self.1.0);
        if matches!(contents.answers.remove(&self.0), Some(None)) {
            contents.commands.push((self.0, Command::Cancel));
        }
    }
}

impl Mailbox {
    /// The session polls the driver after each answer, so this needs no waker.
    fn post(&self, command: Command) -> impl Future<Output = Answer> + Send + use<> {
        let mut contents = lock(&self.0);
        contents.last += 1;
        let ticket = Ticket(contents.last, self.clone());
        contents.commands.push((ticket.0, command));
        contents.answers.insert(ticket.0, None);
        poll_fn(move |_| {
            let Ticket(number, mailbox) = &ticket;
            let answers = &mut lock(&mailbox.0).answers;
            match answers.get(number) {
                Some(Some(_)) => {
                    answers.remove(number).flatten().map_or(Poll::Pending, Poll::Ready)
                }
                _ => Poll::Pending,
            }
        })
    }

    pub fn sleep(&self, wait: Duration) -> Boxed<'static, ()> {
        let answer = self.post(Command::Sleep(wait));
        Box::pin(async move { drop(answer.await) })
    }

    pub fn send(&self, attempt: &Attempt, care: Care) -> Boxed<'static, Delivery> {
        let place = attempt.position().name(&attempt.step);
        let attempt = serde_json::to_string(attempt).expect("it is plain data");
        let answer = self.post(Command::Call { place, attempt, care });
        Box::pin(async move {
            let failed = |kind, message: &str| Err(Error::new(kind, message)).into();
            let unread = || failed(ErrorKind::Disconnected, "its worker's answer cannot be read");
            match answer.await {
                Answer::Delivered(text) => delivery::read(&text).unwrap_or_else(unread),
                Answer::Lost(reason) => failed(ErrorKind::Disconnected, &reason),
                Answer::Withdrawn(reason) => failed(ErrorKind::Unreachable, &reason),
                Answer::Refused(reason) => failed(ErrorKind::NotSent, &reason),
                Answer::Fired => unread(),
            }
        })
    }

    pub fn take_commands(&self) -> Vec<(u64, Command)> {
        std::mem::take(&mut lock(&self.0).commands)
    }

    pub fn answer(&self, number: u64, answer: Answer) {
        if let Some(slot) = lock(&self.0).answers.get_mut(&number) {
            *slot = Some(answer);
        }
    }
}
