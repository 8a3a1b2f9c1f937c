//! `Temporal`: a connection and a task queue, on which workers are made and runs are started.

use std::fmt;

use agentbind::durable::{Finished, find_secret_in_input};
use agentbind::recipe::RecipeInput;
use agentbind::{Client, Entry, Json};
use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::errors::WorkflowStartError;
use temporalio_client::{ClientOptions, Connection, WorkflowIdReusePolicy, WorkflowStartOptions};

use crate::data::{Data, LARGEST};
use crate::error::{Error, in_words};
use crate::handle::Handle;
use crate::key::{Key, VARIABLE};
use crate::messages::Start;
use crate::worker::Worker;
use crate::workflow::Recipe;

/// A connection to Temporal, a task queue, and the key if there is one. Clones share the connection.
#[derive(Clone)]
pub struct Temporal {
    client: temporalio_client::Client,
    queue: String,
    key: Option<Key>,
}

impl Temporal {
    /// Connects as Temporal's own command does, by `TEMPORAL_ADDRESS`, `TEMPORAL_NAMESPACE`,
    /// `TEMPORAL_API_KEY` and its configuration file. The key is that [in the environment](Key::from_env).
    ///
    /// # Errors
    ///
    /// If a setting is wrong, or the server cannot be reached.
    pub async fn connect(task_queue: impl Into<String>) -> Result<Self, Error> {
        let key = Key::from_env()?;
        let options = ClientOptions::load_from_config(LoadClientConfigProfileOptions::default());
        let (connection, options) =
            options.map_err(|it| Error::Unfit(format!("Temporal's settings are wrong: {it}")))?;
        let target = connection.target.origin().ascii_serialization();
        let connection = Connection::connect(connection).await;
        let connection = connection.map_err(|it| {
            Error::temporal(format!("cannot connect to {target}: {}", in_words(&it)))
        })?;
        let client =
            temporalio_client::Client::new(connection, options).map_err(Error::temporal)?;
        Ok(Self { key, ..Self::new(client, task_queue) })
    }

    /// Uses a client of your own, and no key.
    pub fn new(client: temporalio_client::Client, task_queue: impl Into<String>) -> Self {
        Self { client, queue: task_queue.into(), key: None }
    }

    /// Encrypts inputs, calls and their results with this key.
    #[must_use]
    pub fn key(self, key: Key) -> Self {
        Self { key: Some(key), ..self }
    }

    /// A worker that runs these recipes, and makes their calls through `client`. The client's
    /// [rate limit](Client::rate_limit) becomes that of the whole task queue.
    ///
    /// # Errors
    ///
    /// If an entry is not that of a recipe in bindings with the setting `temporal: true`, or a recipe has
    /// a secret and there is no key.
    pub fn worker<'a>(
        &self,
        recipes: impl IntoIterator<Item = &'a Entry>,
        client: Client,
    ) -> Result<Worker, Error> {
        let snapshot = |entry: &Entry| {
            entry.snapshot().ok_or_else(|| {
                Error::Unfit(format!(
                    "`{}` is not a recipe that was generated for Temporal; add `temporal: true` to `agentbind.yaml`",
                    entry.name()
                ))
            })
        };
        self.worker_of_snapshots(
            recipes.into_iter().map(snapshot).collect::<Result<Vec<_>, _>>()?,
            client,
        )
    }

    #[doc(hidden)]
    pub fn worker_of_snapshots<'a>(
        &self,
        snapshots: impl IntoIterator<Item = &'a str>,
        client: Client,
    ) -> Result<Worker, Error> {
        Worker::new((self.client.clone(), self.queue.clone(), self.key.clone()), snapshots, client)
    }

    /// Starts a run of the recipe whose `Input` this is. `id` is its workflow's id, which no other run may have had.
    ///
    /// # Errors
    ///
    /// If the id is taken, the input is too large, or it has a secret and there is no key.
    pub async fn start<I: RecipeInput>(
        &self,
        id: impl Into<String>,
        input: I,
    ) -> Result<Handle<I::Output>, Error> {
        let (id, client) = (id.into(), Client::default());
        let input = input.into_json(&client);
        let secret = || find_secret_in_input(&client, Some(I::recipe()), &input);
        self.begin(&id, &I::recipe().plan.id, &input, secret).await?;
        Ok(self.find::<I>(id))
    }

    /// The same for a recipe that is known only by its id. Without a key, only a secret that is named like one is noticed.
    ///
    /// # Errors
    ///
    /// Those of [`Self::start`].
    pub async fn start_json(
        &self,
        id: impl Into<String>,
        recipe: &str,
        input: impl Into<Json>,
    ) -> Result<Handle<Json>, Error> {
        let (id, input) = (id.into(), input.into());
        self.begin(&id, recipe, &input, || find_secret_in_input(&Client::default(), None, &input))
            .await?;
        Ok(self.find_json(id))
    }

    /// The run with this id, of the recipe whose `Input` is `I`. Nothing is asked of the server yet.
    pub fn find<I: RecipeInput>(&self, id: impl Into<String>) -> Handle<I::Output> {
        Handle::new(self.client.clone(), self.key.clone(), id.into(), Finished::typed::<I>)
    }

    /// The same for any recipe.
    pub fn find_json(&self, id: impl Into<String>) -> Handle<Json> {
        Handle::new(
            self.client.clone(),
            self.key.clone(),
            id.into(),
            |_, output| Ok(output.clone()),
        )
    }

    async fn begin(
        &self,
        id: &str,
        recipe: &str,
        input: &Json,
        secret: impl FnOnce() -> Option<String>,
    ) -> Result<(), Error> {
        let refuse = |reason: String| {
            Err(Error::Unfit(format!("nothing was started, as the input {reason}")))
        };
        let mut start = Start { recipe: Some(recipe.to_owned()), ..Start::default() };
        match (&self.key, self.key.is_none().then(secret).flatten()) {
            _ if agentbind::durable::holds_a_large_file(input) => {
                return refuse("has a file that is not in memory".to_owned());
            }
            (Some(key), _) => start.sealed = Some(key.seal(input.as_str())),
            (None, Some(name)) => {
                return refuse(format!("holds the secret `{name}`, and `{VARIABLE}` is not set"));
            }
            (None, None) => start.input = Some(input.clone()),
        }
        let start = Data::plain(&start);
        if start.len() > LARGEST {
            return refuse(format!(
                "is {} bytes, and Temporal takes {LARGEST} at most",
                start.len()
            ));
        }
        let options = WorkflowStartOptions::new(&*self.queue, id)
            .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate);
        match self.client.start_workflow(Recipe::run, start, options.build()).await {
            Ok(_) => Ok(()),
            Err(WorkflowStartError::AlreadyStarted { .. }) => {
                Err(Error::AlreadyStarted(id.to_owned()))
            }
            Err(error) => Err(Error::temporal(error)),
        }
    }
}

impl fmt::Debug for Temporal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Temporal")
            .field("queue", &self.queue)
            .field("key", &self.key)
            .finish_non_exhaustive()
    }
}
