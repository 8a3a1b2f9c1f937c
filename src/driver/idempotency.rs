//! Idempotency keys: which one a call is sent with, and for how long that makes it safe to repeat.
//!
//! A key that is made here is no argument. It travels beside them as a header, so the machine, an
//! approval, a recording and the search for a saved call never see it.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use agentbind_core::plan::{RequestPart, Step};
use agentbind_core::recipe::Tolerated;

use super::job::Job;
use crate::cause::Cause;
use crate::clock::Clock;
use crate::digest::sha256;
use crate::journal::history::Effect;
use crate::journal::record::SavedKey;
use crate::journal::{Journal, SavedCall};
use crate::json::Json;
use crate::machine::{Call, Outcome, Setup, Within};
use crate::secret::Credential;
use crate::transport::{self, ErrorKind};

/// How long a server is trusted to remember a key.
const LIFETIME: Duration = Duration::from_secs(60 * 60);

/// What a server answers while the first request with a key is under way.
const CONFLICT: u16 = 409;

/// The key of one call.
#[derive(Clone)]
pub(super) struct Key {
    pub saved: SavedKey,
    /// When it was first and last sent.
    sent: Option<(SystemTime, SystemTime)>,
    /// Whether a write with it may have taken effect.
    pub is_in_doubt: bool,
    /// Whether nothing else allows the next attempt.
    pub is_needed: bool,
    clock: Clock,
}

impl Key {
    /// The one that the recipe or the caller gives, or else a new one. `None` if the step takes no key.
    fn new(
        job: &Job<'_>,
        setup: &Setup<'_>,
        call: &Call,
        journal: Option<&Journal>,
    ) -> Option<Self> {
        let (step, own) = setup.step(call.step);
        let (tool, header) = (&*step.tool, own.sending.idempotency_key?.to_ascii_lowercase());
        let placed = tool.wire.placements.iter().filter(|it| it.part == RequestPart::Header);
        let argument = (placed.filter(|it| it.wire_name.eq_ignore_ascii_case(&header)))
            .find_map(|it| call.arguments.get(&it.parameter).filter(|it| !it.is_null()))
            .map(|it| it.text().map_or_else(|| it.to_string(), String::from));
        let of_run =
            || Some(job.options.headers.iter().rfind(|it| it.name == header)?.value.clone());
        let of_client = || {
            let transport = job.client.transport_for(tool, own.sending.protocol)?;
            transport.server.backend.header(tool, &header)
        };
        let clock = job.options.clock();
        let (value, is_given) = match argument.or_else(of_run).or_else(of_client) {
            // Servers read that as no key.
            Some(given) if given.trim().is_empty() => return None,
            Some(given) => {
                let salt = setup.salt.as_deref().unwrap_or_default();
                (sha256(format!("{salt}{given}").as_bytes()), true)
            }
            None => (uuid(&clock.random()), false),
        };
        let saved = SavedKey { header, value, is_given };
        let sent = journal.and_then(|it| it.times_of(&saved));
        Some(Self { saved, sent, is_in_doubt: false, is_needed: false, clock })
    }

    /// The one with which a saved call was last sent.
    pub fn of_saved(call: &SavedCall, journal: &Journal) -> Option<Self> {
        let saved = SavedKey::clone(call.key.as_ref()?);
        let is_in_doubt = !call.read_only && call.effect() == Effect::Unknown;
        let (sent, clock) = (journal.times_of(&saved), journal.clock.clone());
        Some(Self { sent, saved, is_in_doubt, is_needed: false, clock })
    }

    /// The key for another attempt at `past`, if that is a write in doubt. It `is_repeated` if the
    /// caller says that it had no effect.
    pub fn resumed(
        (job, setup): (&Job<'_>, &Setup<'_>),
        call: &Call,
        (past, journal): (&SavedCall, &Journal),
        is_repeated: bool,
    ) -> Option<Self> {
        let old = Self::of_saved(past, journal).filter(|it| it.is_in_doubt)?;
        let new = Self::new(job, setup, call, Some(journal))?;
        let is_needed = !is_repeated && !setup.step(call.step).1.sending.repeatable;
        // A server may keep its failure under the key, and would give that for ever.
        let is_spent = is_repeated && was_answered(past, journal);
        Some(if old.stands_for(&new) && !is_spent { Self { is_needed, ..old } } else { new })
    }

    /// Whether a call that would get `new` can be sent with this one instead.
    fn stands_for(&self, new: &Self) -> bool {
        let (old, new) = (&self.saved, &new.saved);
        old == new || !old.is_given && !new.is_given && old.header == new.header
    }

    /// For how long the server still knows it. A clock that has gone back tells nothing of its age.
    pub fn life_left(&self) -> Option<Duration> {
        let now = self.clock.now();
        let (first, _) = self.sent.filter(|&(_, last)| now >= last)?;
        LIFETIME.checked_sub(now.duration_since(first).ok()?).filter(|it| !it.is_zero())
    }

    pub fn is_live(&self) -> bool {
        self.life_left().is_some()
    }

    /// Whether another attempt cannot add to the effect of one in doubt.
    pub fn prevents_a_duplicate(&self) -> bool {
        self.is_in_doubt && self.is_live()
    }

    pub fn note_sent(&mut self) {
        let now = self.clock.now();
        self.sent = Some(self.sent.map_or((now, now), |(first, last)| (first, last.max(now))));
    }

    /// The header to add. A key that was given is in the request already.
    pub fn header(&self) -> Option<Credential> {
        let SavedKey { header, value, is_given } = &self.saved;
        (!is_given).then(|| Credential { is_secret: false, ..Credential::secret(header, value) })
    }

    /// Takes a 409 for what it may be: word that an earlier request with this key is under way. Another
    /// process may have sent one with a given key, unless the step has its own meaning for that status.
    pub fn judge(&self, step: &Step, error: transport::Error) -> transport::Error {
        let may_be_under_way = self.is_in_doubt || self.saved.is_given && !expects_a_conflict(step);
        match may_be_under_way && error.own_status() == Some(CONFLICT) {
            true => error.still_under_way(),
            false => error,
        }
    }
}

/// Whether the last attempt at a call got a failure from its server. A 409 says that it may not have ended.
fn was_answered(call: &SavedCall, journal: &Journal) -> bool {
    let last = call.failures.last().copied().or(call.result).filter(|&it| it > call.sent);
    matches!(last.and_then(|it| journal.record(it).outcome()), Some(Outcome::Error(error))
        if error.status().is_some_and(|it| it != CONFLICT) && matches!(error.kind(), ErrorKind::Refused | ErrorKind::Server))
}

fn expects_a_conflict(step: &Step) -> bool {
    step.tolerate.contains(&Tolerated::Status(CONFLICT))
        || step.flow.as_ref().is_some_and(|flow| {
            flow.on_failure.iter().any(|it| it.statuses.contains(&CONFLICT))
                || flow.success.iter().any(|it| it.written.contains(&CONFLICT.to_string()))
        })
}

/// Random digits as a UUID, which is the form that servers ask for.
fn uuid(hex: &str) -> String {
    let parts = [&hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..]];
    format!("{}-{}-4{}-8{}-{}", parts[0], parts[1], parts[2], parts[3], parts[4])
}

/// The keys of a run's writes that a later call must know of, each with the digest of its request.
#[derive(Default)]
pub(super) struct UsedKeys {
    /// By tool, the given keys of the writes that took effect or may have.
    given: HashMap<(String, SavedKey), String>,
    /// For each step of a flow, that of its write in doubt. A retry there is a new call.
    unsettled: HashMap<(usize, Within), (Key, String)>,
}

impl UsedKeys {
    /// The key for a call that no saved attempt has one for.
    pub fn for_call(
        &self,
        (job, setup): (&Job<'_>, &Setup<'_>),
        call: &Call,
        journal: Option<&Journal>,
    ) -> Result<Option<Key>, Cause> {
        let Some(new) = Key::new(job, setup, call, journal) else { return Ok(None) };
        let step = setup.step(call.step).0;
        let is_same = |earlier: &String| *earlier == request_digest(step, &call.arguments);
        if !self.given.get(&(step.tool.name.clone(), new.saved.clone())).is_none_or(is_same) {
            let message = format!(
                "its `{}` has been sent with other arguments, so the server could answer with that \
                 call's result and do nothing; give each call its own key, or give none",
                new.saved.header
            );
            return Err(Cause::Arguments { pointer: String::new(), message });
        }
        let earlier = self.unsettled.get(&(call.step, call.position().within));
        let earlier = earlier.filter(|(key, digest)| key.stands_for(&new) && is_same(digest));
        Ok(Some(earlier.map_or(new, |(key, _)| Key { is_needed: false, ..key.clone() })))
    }

    /// Takes in what a call with this key has done.
    pub fn note(
        &mut self,
        setup: &Setup<'_>,
        place @ (index, _): (usize, Within),
        arguments: &Json,
        (key, effect): (&Key, Effect),
    ) {
        let (step, own) = setup.step(index);
        if own.sending.read_only || effect == Effect::None {
            return;
        }
        let digest = || request_digest(step, arguments);
        if key.saved.is_given {
            self.given.insert((step.tool.name.clone(), key.saved.clone()), digest());
        }
        match effect {
            Effect::Unknown if step.flow.is_some() => {
                self.unsettled.insert(place, (key.clone(), digest()))
            }
            _ => self.unsettled.remove(&place),
        };
    }
}

/// That of the arguments less their credentials, which a flow may renew before it retries.
fn request_digest(step: &Step, arguments: &Json) -> String {
    let placements = step.tool.wire.placements.iter();
    let credentials = placements.filter(|it| {
        matches!(it.part, RequestPart::Header | RequestPart::Cookie) && it.is_secret()
    });
    let rest = credentials.fold(arguments.clone(), |rest, it| rest.without(&it.parameter));
    sha256(rest.canonical().as_bytes())
}
