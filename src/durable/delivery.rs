//! The outcome of an attempt, as JSON on its way from a worker to its session.

use std::time::Duration;

use crate::driver::host::{Delivery, Withheld};
use crate::journal::record::milliseconds;
use crate::json::Json;
use crate::machine::Outcome;
use crate::secret::{Credential, Hidden};
use crate::transport::record::add_outcome;
use crate::transport::{Error, ErrorKind, Reply};

/// How much is kept of a failure that is too large.
const LONGEST_MESSAGE: usize = 2000;

/// How an attempt has ended on a worker.
pub struct Delivered {
    delivery: Delivery,
    is_write: bool,
}

impl Delivered {
    pub(super) fn new(delivery: Delivery, is_write: bool) -> Self {
        Self { delivery, is_write }
    }

    /// For [`Answer::Delivered`](super::Answer::Delivered).
    pub fn text(&self) -> String {
        let Delivery { outcome, has_begun, secrets } = &self.delivery;
        let found = Vec::from_iter(secrets.iter().map(|it| (&it.name, &it.value)));
        let mut record = Hidden::default()
            .with("has_begun", has_begun)
            .with("found", Some(found).filter(|it| !it.is_empty()))
            .with("withheld", outcome.as_ref().err());
        if let Ok(outcome) = outcome {
            add_outcome(&mut record.fields, outcome.as_ref());
            let wait = outcome.as_ref().err().and_then(Error::retry_after);
            record = record.with("retry_after_ms", wait.map(milliseconds));
        }
        Json::object(record.fields).to_string()
    }

    /// The same without what the server sent, which is too large for this `reason`. A write stays done.
    #[must_use]
    pub fn without_its_reply(mut self, reason: String) -> Self {
        self.delivery.outcome = self.delivery.outcome.and_then(|outcome| match outcome {
            Ok(_) if self.is_write => Err(Withheld {
                reason: format!("it took effect, but {reason}"),
                has_succeeded: true,
            }),
            Ok(reply) => {
                Ok(Err(Error::new(ErrorKind::TooLarge, reason).under_status(reply.status)))
            }
            Err(mut error) => {
                // A secret that is cut in two would not be found.
                if error.message.len() > LONGEST_MESSAGE {
                    error.message = reason;
                }
                error.reply = error.reply.map(|_| Reply::of(Json::null()).into());
                Ok(Err(error))
            }
        });
        self
    }
}

/// `None` if the text is not one that [`Delivered::text`] wrote.
pub(super) fn read(text: &str) -> Option<Delivery> {
    let record = Hidden::from_line(text)?;
    let wait = record.read("retry_after_ms").map(Duration::from_millis);
    let outcome = match record.outcome() {
        Some(Outcome::Reply(reply)) => Ok(Ok(reply)),
        Some(Outcome::Error(error)) => {
            Ok(Err(wait.into_iter().fold(error, Error::with_retry_after)))
        }
        _ => Err(record.read("withheld")?),
    };
    let found: Vec<(String, String)> = record.read("found").unwrap_or_default();
    let secrets = found.iter().map(|(name, it)| Credential::secret(name, it)).collect();
    Some(Delivery { outcome, has_begun: record.is("has_begun"), secrets })
}
