//! `Version`: a recipe and a client's settings, as a run began with them.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::delivery::Delivered;
use super::settings::Settings;
use super::snapshot;
use crate::Client;
use crate::digest::sha256;
use crate::driver::deliver::{admit, carries_a_secret, deliver, find_secret};
use crate::driver::host::Attempt;
use crate::driver::preflight::sending;
use crate::driver::{Destination, Job};
use crate::error::Error;
use crate::hooks::Recipe;
use crate::json::Json;
use crate::transport::{self, Call, ErrorKind, Reply, Server, Transport};

const FORMAT: (&str, u64) = ("agentbind plan", 1);

/// All that a run follows. An engine keeps its text with the run, so an edit changes no run in flight.
pub struct Version {
    text: String,
    digest: String,
    pub(super) recipe: Arc<Recipe>,
    settings: Settings,
}

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    format: &'a str,
    version: u64,
    #[serde(borrow)]
    settings: &'a RawValue,
    #[serde(borrow)]
    snapshot: &'a RawValue,
}

impl Version {
    /// That of new runs on a worker with this client.
    ///
    /// # Errors
    ///
    /// If the snapshot is not one that the build has made.
    pub fn new(snapshot: &str, client: &Client) -> Result<Self, String> {
        let write = || {
            let settings = &serde_json::value::to_raw_value(&Settings::of(client))?;
            let (snapshot, (format, version)) = (serde_json::from_str(snapshot)?, FORMAT);
            serde_json::to_string(&Saved { format, version, settings, snapshot })
        };
        Self::parse(write().map_err(|it| it.to_string())?)
    }

    /// Reads a [text](Self::text).
    ///
    /// # Errors
    ///
    /// If it is damaged, or of a later release.
    pub fn parse(text: String) -> Result<Self, String> {
        let saved: Saved<'_> = serde_json::from_str(&text).map_err(|it| it.to_string())?;
        if (saved.format, saved.version) != FORMAT {
            return Err(format!(
                "its plan is of version {}, which needs a later worker",
                saved.version
            ));
        }
        let settings = serde_json::from_str(saved.settings.get()).map_err(|it| it.to_string())?;
        let recipe = snapshot::read(saved.snapshot.get())?;
        Ok(Self { digest: Self::digest_of(&text), text, recipe, settings })
    }

    /// What tells the version with this text from any other.
    pub fn digest_of(text: &str) -> String {
        sha256(text.as_bytes())[..32].to_owned()
    }

    /// All of it as JSON.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// See [`Self::digest_of`].
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The id of its recipe.
    pub fn id(&self) -> &str {
        &self.recipe.plan.id
    }

    /// Why its runs cannot be kept without encryption, if that is known before any.
    pub fn needs_a_key(&self, client: &Client) -> Option<String> {
        let job = self.job(client, Json::null());
        let written = || find_secret(&job, &self.text.parse().ok()?);
        carries_a_secret(&job).or_else(|| Some(format!("it holds the secret `{}`", written()?)))
    }

    /// The name of a secret in a run's input.
    pub fn find_secret(&self, client: &Client, input: &Json) -> Option<String> {
        find_secret_in_input(client, Some(&self.recipe), input)
    }

    /// Checks a run's input, and that the client can make its calls.
    ///
    /// # Errors
    ///
    /// Those for which a local run is refused before its first call.
    pub async fn admit(&self, client: &Client, input: Json) -> Result<(), Error> {
        let mut job = self.job(client, input);
        job.options.has_approver_elsewhere = true;
        admit(&job).await
    }

    /// Makes the attempt of a [`Command::Call`](super::Command::Call). Unless the outcome `is_sealed`
    /// on its way to the session, it has stand-ins for its secrets.
    ///
    /// `None` if nothing was sent, because other calls have kept its server busy for all of `in_time`.
    pub async fn deliver(
        &self,
        client: &Client,
        attempt: &str,
        is_sealed: bool,
        in_time: Duration,
    ) -> Option<Delivered> {
        let client = self.settings.apply(client.clone());
        let job = self.job(&client, Json::null());
        let attempt = serde_json::from_str::<Attempt>(attempt).ok();
        let Some((index, attempt)) = attempt.and_then(|it| Some((job.index_of(&it.step)?, it)))
        else {
            let error = transport::Error::new(ErrorKind::NotSent, "its plan has no such call");
            return Some(Delivered::new(Err(error).into(), false));
        };
        let is_write = !sending(&job, index).is_some_and(|it| it.read_only);
        Some(Delivered::new(deliver(&job, index, attempt, (is_sealed, in_time)).await?, is_write))
    }

    pub(super) fn job<'a>(&self, client: &'a Client, input: Json) -> Job<'a> {
        let mut job = Job::from_json(client, &self.recipe, input);
        // A file on one worker's disk is of no use to the next.
        job.options.destination = Some(Destination::Memory);
        job
    }

    /// The client of a session, which is the same on every worker. The worker's own gave its consent.
    pub(super) fn stand_in_client(&self) -> Client {
        self.settings.apply(Client::new(Elsewhere).allow_byo_key())
    }
}

/// The name of a secret in the input of a recipe. Without the recipe, only one that is named like a secret is found.
pub fn find_secret_in_input(
    client: &Client,
    recipe: Option<&Arc<Recipe>>,
    input: &Json,
) -> Option<String> {
    find_secret(&Job::from_json(client, recipe.unwrap_or(&Recipe::empty()), input.clone()), input)
}

/// Whether a value has a file that is only a handle, for content that no other process can reach.
pub fn holds_a_large_file(value: &Json) -> bool {
    !value.files().is_empty()
}

/// Makes a client fit for a worker, and gives the calls a second that its rate limit allows.
///
/// # Errors
///
/// If it has a setting that cannot hold across workers.
pub fn prepare_client(client: &mut Client) -> Result<Option<f64>, &'static str> {
    if client.is_recording() {
        return Err("a worker cannot make a recording, as it makes only some of a run's calls");
    }
    client.has_many_callers = true;
    let limit = client.rate_limit.as_ref().filter(|it| !it.period.is_zero());
    Ok(limit.map(|it| it.calls as f64 / it.period.as_secs_f64()))
}

struct Elsewhere;

impl Transport for Elsewhere {
    async fn call(&self, _: Call<'_>) -> Result<Reply, transport::Error> {
        unreachable!("the host makes each attempt")
    }

    fn server(&self) -> Server {
        Server::offline()
    }
}
