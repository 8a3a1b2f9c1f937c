//! `Worker`, which runs the recipes of a registry.

use std::future::pending;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use agentbind::Client;
use agentbind::durable::{Version, prepare_client};
use temporalio_client::{NamespacedClient, WorkflowCountOptions, WorkflowHistory};
use temporalio_common::protos::temporal::api::enums::v1::IndexedValueType;
use temporalio_common::protos::temporal::api::operatorservice::v1::AddSearchAttributesRequest;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::workflow_replayer::{WorkflowReplayer, WorkflowReplayerOptions};
use temporalio_sdk::{Runtime, WorkerOptions};

use crate::activities::Activities;
use crate::data::Data;
use crate::error::Error;
use crate::key::{Key, VARIABLE};
use crate::messages::{RECIPE, WAITING};
use crate::pieces::{PIECE, Piece};
use crate::versions::{Shared, Versions};
use crate::workflow::Recipe;

const SLOTS: usize = 100;

/// Runs the workflows and makes the calls of one task queue. See [`Temporal::worker`](crate::Temporal::worker).
#[must_use = "a worker does nothing until it is run"]
pub struct Worker {
    connection: temporalio_client::Client,
    queue: String,
    shared: Shared,
    calls_per_second: Option<f64>,
    slots: usize,
}

impl Shared {
    fn new(client: Client, key: Option<Key>, versions: Versions) -> Self {
        let (lost_after, keep_for) =
            (Duration::from_secs(30), Duration::from_secs(7 * 24 * 60 * 60));
        Self { client, key, versions, lost_after, keep_for }
    }
}

impl Worker {
    pub(crate) fn new<'a>(
        (connection, queue, key): (temporalio_client::Client, String, Option<Key>),
        snapshots: impl IntoIterator<Item = &'a str>,
        mut client: Client,
    ) -> Result<Self, Error> {
        let calls_per_second =
            prepare_client(&mut client).map_err(|it| Error::Unfit(it.to_owned()))?;
        let mut versions = Versions::default();
        for snapshot in snapshots {
            let version = Version::new(snapshot, &client)
                .map_err(|it| Error::Unfit(format!("a recipe cannot be read: {it}")))?;
            let id = version.id().to_owned();
            let refuse = |reason: String| {
                Err(Error::Unfit(format!("recipe `{id}` cannot run on Temporal: {reason}")))
            };
            let size = Data::compress(version.text(), None).len();
            if let Some(reason) = key.is_none().then(|| version.needs_a_key(&client)).flatten() {
                return refuse(format!(
                    "{reason}, which the history would keep without encryption; give workers and starters a key in `{VARIABLE}`"
                ));
            } else if size > PIECE {
                return refuse(format!(
                    "its plan and its schemas are {size} bytes when compressed, and a run keeps {PIECE} at most"
                ));
            } else if versions.add(version).is_some() {
                return refuse("another has the same id".to_owned());
            }
        }
        Ok(Self {
            connection,
            queue,
            shared: Shared::new(client, key, versions),
            calls_per_second,
            slots: SLOTS,
        })
    }

    /// How many calls it makes at once. The default is 100, and zero is taken as one.
    pub fn slots(mut self, calls: usize) -> Self {
        self.slots = calls.max(1);
        self
    }

    /// How long a worker may be silent during a call before that call counts as lost. The default is
    /// 30 seconds, and the least is one. Give all workers of a queue the same.
    pub fn lost_after(mut self, silence: Duration) -> Self {
        self.shared.lost_after = silence.max(Duration::from_secs(1));
        self
    }

    /// How long a run that has written can be resumed or undone after its end. The default is 7 days.
    pub fn keep_for(mut self, time: Duration) -> Self {
        self.shared.keep_for =
            time.clamp(Duration::from_secs(1), Duration::from_secs(100 * 365 * 24 * 60 * 60));
        self
    }

    /// Works until the program ends. The future is not `Send`, so await it in `main`.
    /// To stop it, use [`Self::run_until`]: the SDK does not expect to be dropped at work.
    ///
    /// # Errors
    ///
    /// If the namespace lacks our search attributes and they cannot be added, or Temporal refuses the worker.
    pub async fn run(self) -> Result<(), Error> {
        self.run_until(pending()).await
    }

    /// The same until `signal` is ready. It then finishes the calls that it has begun.
    ///
    /// # Errors
    ///
    /// Those of [`Self::run`].
    pub async fn run_until(self, signal: impl Future<Output = ()>) -> Result<(), Error> {
        add_search_attributes(&self.connection).await?;
        let (shared, slots) = (Arc::new(self.shared), FixedSizeSlotSupplier::new);
        let tuner = TunerHolder::builder()
            .workflow_task_slot_supplier(slots(SLOTS))
            .activity_task_slot_supplier(slots(self.slots))
            .local_activity_task_slot_supplier(slots(SLOTS))
            .nexus_task_slot_supplier(slots(1));
        let for_workflows = shared.clone();
        let options = WorkerOptions::new(self.queue)
            .register_workflow_with_factory(move || Recipe::new(for_workflows.clone()))
            .and_then(|it| it.register_workflow::<Piece>())
            .map_err(Error::temporal)?
            .register_activities(Activities(shared.clone()))
            .tuner(tuner.build())
            .max_heartbeat_throttle_interval(shared.lost_after / 4)
            .sticky_queue_schedule_to_start_timeout(shared.lost_after.min(Duration::from_secs(5)))
            .maybe_max_task_queue_activities_per_second(self.calls_per_second);
        let runtime = Runtime::from_current_tokio(Default::default())
            .map_err(|it| Error::temporal(it.to_string()))?;
        let mut worker = temporalio_sdk::Worker::new(&runtime, self.connection, options.build())
            .map_err(|it| Error::temporal(it.to_string()))?;
        let stop = worker.shutdown_handle();
        let mut work = pin!(worker.run());
        let ended = tokio::select! {
            ended = &mut work => ended,
            () = signal => {
                stop();
                work.await
            }
        };
        shared.client.clone().close().await;
        ended.map_err(|it| Error::temporal(it.to_string()))
    }
}

/// A workflow that sets an attribute which the namespace lacks is stuck until it has that.
async fn add_search_attributes(client: &temporalio_client::Client) -> Result<(), Error> {
    for name in [RECIPE, WAITING] {
        let is_known = async || {
            client
                .count_workflows(format!("{name} = ''"), WorkflowCountOptions::default())
                .await
                .is_ok()
        };
        if is_known().await {
            continue;
        }
        let search_attributes = [(name.to_owned(), IndexedValueType::Keyword.into())].into();
        let request =
            AddSearchAttributesRequest { search_attributes, namespace: client.namespace() };
        let added = client
            .connection()
            .operator_service()
            .add_search_attributes(tonic::Request::new(request))
            .await;
        // Servers cache their namespaces, and another worker may have been first.
        let mut tries = if added.is_ok() { 100 } else { 10 };
        while !is_known().await {
            if tries == 0 {
                let why = added.err().map(|it| format!(" ({})", it.message())).unwrap_or_default();
                return Err(Error::Unfit(format!(
                    "the namespace needs the search attribute `{name}`, of the type Keyword, and the worker cannot add it{why}"
                )));
            }
            tries -= 1;
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
    }
    Ok(())
}

/// Replays a history that Temporal's client has fetched, and makes no call.
///
/// It needs no recipe, since a history holds its own. Use it to see that a new release of this crate
/// can take over your runs.
///
/// # Errors
///
/// If this release would do anything else than the history has, or cannot read it with this key.
pub async fn replay(history: WorkflowHistory, key: Option<Key>) -> Result<(), Error> {
    let shared = Arc::new(Shared::new(Client::default(), key, Versions::default()));
    let options = WorkflowReplayerOptions::new()
        .register_workflow_with_factory(move || Recipe::new(shared.clone()))
        .and_then(|it| it.register_workflow::<Piece>())
        .map_err(Error::temporal)?;
    let replayer =
        WorkflowReplayer::new(options.build()).map_err(|it| Error::temporal(it.to_string()))?;
    replayer.replay_workflow(history).await.map_err(|it| Error::temporal(it.to_string()))
}
