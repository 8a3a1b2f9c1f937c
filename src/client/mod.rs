//! `Client`: the transports that calls go through, with their limits and consent.

mod alarm;
mod guard;
mod rate_limit;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agentbind_core::plan::ToolInfo;
use agentbind_core::recipe::{Protocol, Tier};

use self::alarm::Spare;
pub(crate) use self::alarm::{Alarm, Sleep};
pub(crate) use self::guard::Guard;
use self::rate_limit::RateLimit;
use crate::cause::Cause;
use crate::denied::Denied;
use crate::journal::recording::Recorder;
use crate::lock::lock;
use crate::secret::Credential;
use crate::transport::{AnyTransport, Limits, Transport, Usage};

/// What generated functions make their calls through: transports, consent and limits.
///
/// Make one and keep it. Clones share their connections, rate limit and recording.
///
/// ```
/// use std::time::Duration;
///
/// use agentbind::Client;
/// use agentbind::recipe::Tier;
///
/// # let transport = agentbind::testing::Mock::new();
/// let client = Client::new(transport)
///     .tier(Tier::Free)
///     .rate_limit(10, Duration::from_secs(3600))
///     .timeout(Duration::from_secs(20));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Client {
    /// Each with the catalog that it is reserved for.
    transports: Vec<(Option<String>, Arc<AnyTransport>)>,
    pub(crate) routes: BTreeMap<String, String>,
    pub(crate) over_mcp: BTreeSet<String>,
    pub(crate) secret_parameters: Vec<String>,
    /// Secrets that no transport knows of, and that any result may repeat.
    pub(crate) held_secrets: Vec<Credential>,
    pub(crate) allows_byo_key: bool,
    pub(crate) has_many_callers: bool,
    pub(crate) tier: Option<Tier>,
    pub(crate) limits: Limits,
    max_download_bytes: Option<u64>,
    pub(crate) model_timeout: Duration,
    pub(crate) retries: u32,
    pub(crate) corrections: u32,
    pub(crate) max_retry_wait: Duration,
    pub(crate) overlap: usize,
    pub(crate) max_calls: usize,
    pub(crate) poll_every: Duration,
    pub(crate) poll_deadline: Duration,
    pub(crate) rate_limit: Option<Arc<RateLimit>>,
    pub(crate) recorder: Option<Arc<Recorder>>,
    pub(crate) usage: Arc<Mutex<Usage>>,
    pub(crate) guards: Vec<Arc<dyn Guard>>,
    spare_timer: Arc<Spare>,
}

impl Default for Client {
    /// A client with no transport yet.
    fn default() -> Self {
        Self {
            transports: Vec::new(),
            routes: BTreeMap::new(),
            over_mcp: BTreeSet::new(),
            secret_parameters: Vec::new(),
            held_secrets: Vec::new(),
            allows_byo_key: false,
            has_many_callers: false,
            tier: None,
            limits: Limits::default(),
            max_download_bytes: None,
            model_timeout: Duration::from_secs(600),
            retries: 3,
            corrections: 2,
            max_retry_wait: Duration::from_secs(60),
            overlap: 8,
            max_calls: 20_000,
            poll_every: Duration::from_secs(2),
            poll_deadline: Duration::from_secs(600),
            rate_limit: None,
            recorder: None,
            usage: Arc::default(),
            guards: Vec::new(),
            spare_timer: Arc::default(),
        }
    }
}

impl Client {
    /// A client that sends its calls through `transport`.
    pub fn new(transport: impl Transport) -> Self {
        Self::default().transport(transport)
    }

    /// Adds a transport. A step goes to the first that [takes](crate::transport::Server::protocols) its protocol.
    pub fn transport(mut self, transport: impl Transport) -> Self {
        self.transports.push((None, AnyTransport::new(transport)));
        self
    }

    /// Adds a transport for the tools of one catalog only: `"memory"` for `memory.tools.json`.
    /// For those it comes before the others.
    pub fn catalog(mut self, name: impl Into<String>, transport: impl Transport) -> Self {
        self.transports.push((Some(name.into()), AnyTransport::new(transport)));
        self
    }

    /// Adds each server of a host's `mcp.json`, for the [catalog](Self::catalog) of its name.
    #[cfg(feature = "mcp")]
    pub fn servers(self, servers: crate::transport::McpServers) -> Self {
        servers.iter().fold(self, |client, (name, server)| client.catalog(name, server.clone()))
    }

    /// Gives a tool its REST route, such as `GET /screen/{preset}`, in place of any in a catalog.
    pub fn route(mut self, tool: impl Into<String>, route: impl Into<String>) -> Self {
        self.routes.insert(tool.into(), route.into());
        self
    }

    /// Sends a tool over MCP, also in steps that say `rest`.
    pub fn over_mcp(mut self, tool: impl Into<String>) -> Self {
        self.over_mcp.insert(tool.into());
        self
    }

    /// Consents to `byo_key` steps and to agents, which spend your own key with a model provider.
    pub fn allow_byo_key(mut self) -> Self {
        self.allows_byo_key = true;
        self
    }

    /// States your plan, so that a recipe that needs a higher one is refused before any call.
    /// Without it the server is left to refuse.
    pub fn tier(mut self, tier: Tier) -> Self {
        self.tier = Some(tier);
        self
    }

    /// Keeps the values of every parameter, result field and header of this name out of errors,
    /// state files and recordings.
    pub fn secret(mut self, parameter: impl Into<String>) -> Self {
        self.secret_parameters.push(parameter.into());
        self
    }

    /// How long one attempt at a call may take. The default is 60 seconds, and 600 for a model.
    /// It starts again whenever more of a file has come or gone.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        (self.limits.timeout, self.model_timeout) = (timeout, timeout);
        self
    }

    /// The size of the largest response that is read into memory. The default is 64 MiB.
    ///
    /// Once you set it, a larger download needs a destination or [room](Self::max_download_bytes).
    pub fn max_response_bytes(mut self, bytes: usize) -> Self {
        self.limits.max_response_bytes = bytes;
        self.max_download_bytes.get_or_insert(0);
        self
    }

    /// How much of the disk one run may fill with downloads that are too large for memory, and that
    /// have no destination such as [`Run::save_to`](crate::Run::save_to). The default is 2 GiB.
    pub fn max_download_bytes(mut self, bytes: u64) -> Self {
        self.max_download_bytes = Some(bytes);
        self
    }

    pub(crate) fn download_room(&self) -> u64 {
        self.max_download_bytes.unwrap_or(2 << 30)
    }

    /// How often a failed call is made again, where that is safe. The default is 3.
    pub fn retries(mut self, retries: u32) -> Self {
        self.retries = retries;
        self
    }

    /// How often an agent's reply that its schema refuses goes back to the model with its mistakes.
    /// The default is 2.
    pub fn corrections(mut self, times: u32) -> Self {
        self.corrections = times;
        self
    }

    /// The longest pause before a retry. A call fails at once if `Retry-After` asks for more. The
    /// default is 60 seconds.
    pub fn max_retry_wait(mut self, wait: Duration) -> Self {
        self.max_retry_wait = wait;
        self
    }

    /// Makes at most `calls` calls in any `period`, and waits when it must. Retries and polls count.
    /// Zero is taken as one.
    pub fn rate_limit(mut self, calls: usize, period: Duration) -> Self {
        self.rate_limit = Some(Arc::new(RateLimit::new(calls.max(1), period)));
        self
    }

    /// How many read-only calls of a run may be in flight at once. The default is 8, and zero is
    /// taken as one.
    pub fn overlap(mut self, steps: usize) -> Self {
        self.overlap = steps.max(1);
        self
    }

    /// How many calls one run may make, apart from retries and polls. A fan-out that would pass it
    /// does not start. The default is 20,000.
    pub fn max_calls(mut self, calls: usize) -> Self {
        self.max_calls = calls;
        self
    }

    /// The pause between a result of a polled step and its next call. The default is 2 seconds.
    pub fn poll_every(mut self, pause: Duration) -> Self {
        self.poll_every = pause;
        self
    }

    /// How long a call is polled before the run fails. The default is 10 minutes.
    pub fn poll_deadline(mut self, after: Duration) -> Self {
        self.poll_deadline = after;
        self
    }

    /// Writes each call and its outcome to this file, for [`Replay`](crate::testing::Replay) and
    /// `agentbind catalog learn`. An older recording there is replaced, unless the first run resumes.
    /// The file is locked while a run is under way.
    pub fn record(mut self, path: impl Into<PathBuf>) -> Self {
        self.recorder = Some(Arc::new(Recorder::new(path.into())));
        self
    }

    /// Ends sessions politely, and gives child processes a moment to exit.
    ///
    /// Without it they get SIGTERM when the last clone of the client is dropped.
    pub async fn close(self) {
        for (_, transport) in &self.transports {
            transport.server.close().await;
        }
    }

    /// The tokens that models have used for this client and its clones, in calls that failed too.
    pub fn usage(&self) -> Usage {
        *lock(&self.usage)
    }

    /// A clone for a call that this process answers itself with `local`, unless a recording does.
    pub(crate) fn locally(&self, local: impl Transport) -> Self {
        let replay = self.replay().cloned();
        Self {
            transports: vec![(None, replay.unwrap_or_else(|| AnyTransport::new(local)))],
            held_secrets: self.credentials(),
            rate_limit: None,
            retries: 0,
            guards: Vec::new(),
            ..self.clone()
        }
    }

    /// The transport that answers from a recording for the tools of any catalog.
    pub(crate) fn replay(&self) -> Option<&Arc<AnyTransport>> {
        let mut all = self.transports.iter().filter(|it| it.0.is_none()).map(|it| &it.1);
        all.find(|it| it.server.backend.has_recorded(&ToolInfo::default()).is_some())
    }

    /// Asks each guard in turn.
    pub(crate) fn guarded(
        &self,
        ask: impl Fn(&dyn Guard) -> Result<(), Denied>,
    ) -> Result<(), Cause> {
        self.guards.iter().try_for_each(|guard| ask(&**guard)).map_err(Cause::Denied)
    }

    pub(crate) fn credentials(&self) -> Vec<Credential> {
        let sent = self.transports.iter().flat_map(|(_, transport)| transport.server.credentials());
        sent.chain(self.held_secrets.clone()).map(|it| self.marked(it)).collect()
    }

    /// Makes a secret of a setting whose name is marked.
    pub(crate) fn marked(&self, mut sent: Credential) -> Credential {
        sent.is_secret |=
            self.secret_parameters.iter().any(|it| it.eq_ignore_ascii_case(&sent.name));
        sent
    }

    pub(crate) fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    pub(crate) fn alarm(&self, sleep: Option<Sleep>) -> Alarm<'_> {
        Alarm::new(&self.spare_timer, sleep)
    }

    pub(crate) fn is_secret(&self, tool: &ToolInfo, parameter: &str) -> bool {
        tool.secrets.iter().any(|it| it == parameter) || self.has_secret_named(parameter)
    }

    pub(crate) fn has_secret_named(&self, name: &str) -> bool {
        self.secret_parameters.iter().any(|it| it == name)
    }

    pub(crate) fn transport_for(
        &self,
        tool: &ToolInfo,
        protocol: Protocol,
    ) -> Option<&AnyTransport> {
        let reserved_for = |wanted: Option<&str>| {
            let mut transports = self.transports.iter();
            transports
                .find(|(catalog, it)| catalog.as_deref() == wanted && it.server.serves(protocol))
        };
        // A transport takes every protocol unless it says otherwise, and few of those know of models.
        let mut transports = self.transports.iter().filter(|_| protocol == Protocol::Model);
        let for_models = transports
            .find(|(_, it)| it.server.serves(protocol) && !it.server.serves(Protocol::Mcp));
        for_models
            .or_else(|| reserved_for(tool.catalog.as_deref()))
            .or_else(|| reserved_for(None))
            .map(|(_, it)| &**it)
    }

    pub(crate) fn route_of<'a>(&'a self, tool: &'a ToolInfo) -> Option<&'a str> {
        self.routes.get(&tool.name).map(String::as_str).or(tool.route.as_deref())
    }

    pub(crate) fn sends_over_mcp(&self, tool: &ToolInfo) -> bool {
        self.over_mcp.contains(&tool.name) && tool.protocol != Protocol::Model
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("transports", &self.transports.len())
            .field("tier", &self.tier)
            .field("allows_byo_key", &self.allows_byo_key)
            .field("limits", &self.limits)
            .field("retries", &self.retries)
            .field("overlap", &self.overlap)
            .finish_non_exhaustive()
    }
}
