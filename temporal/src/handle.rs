//! `Handle`: one run, as its starter and the people who decide on it see it.

use std::fmt;
use std::time::Duration;

use agentbind::Json;
use agentbind::durable::{Finished, Wait, Waiting, find_secret_in_input};
use agentbind::history::History;
use agentbind::recipe::Decision;
use futures::TryStreamExt;
use serde::de::DeserializeOwned;
use temporalio_client::errors::{
    WorkflowGetResultError, WorkflowInteractionError, WorkflowQueryError, WorkflowUpdateError,
};
use temporalio_client::{Client, WorkflowHandle};
use temporalio_common::error::IncomingError;
use temporalio_common::{QueryDefinition, UpdateDefinition};
use temporalio_sdk::workflows::WorkflowImplementation;

use crate::data::{Data, to_json};
use crate::error::Error;
use crate::key::{Key, VARIABLE};
use crate::messages::{BUSY, JournalPart, KEPT_BY, NOT_BEGUN, ORDERED, Report, Stored, Words};
use crate::pieces;
use crate::workflow::Recipe;

/// How often, and after what pause, a run that is busy is asked again.
const TRIES: u32 = 300;
const PAUSE: Duration = Duration::from_millis(200);

const LONGEST_QUERY: Duration = Duration::from_secs(60);

type Read<Output> = fn(&Finished, &Json) -> Result<Output, String>;

/// A run on Temporal. To drop it changes nothing there.
///
/// [`output`](Self::output) and [`cancel`](Self::cancel) need only the server. The others need a worker too.
pub struct Handle<Output> {
    client: Client,
    key: Option<Key>,
    id: String,
    read: Read<Output>,
    hides_secrets: bool,
    allows_stand_ins: bool,
}

impl<Output> Handle<Output> {
    pub(crate) fn new(client: Client, key: Option<Key>, id: String, read: Read<Output>) -> Self {
        Self { client, key, id, read, hides_secrets: false, allows_stand_ins: false }
    }

    /// The id with which it was started.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Has the output keep a stand-in, such as `[secret fetch.token]`, for each secret. That needs no key.
    #[must_use]
    pub fn hide_secrets(self) -> Self {
        Self { hides_secrets: true, ..self }
    }

    /// Lets the output have a stand-in for a secret that has stayed on the worker.
    #[must_use]
    pub fn allow_stand_ins(self) -> Self {
        Self { allows_stand_ins: true, ..self }
    }

    /// Waits for its end, for however long it waits for a person.
    ///
    /// # Errors
    ///
    /// If it has failed, was cancelled or undone, or its output does not fit `Output`.
    pub async fn output(&self) -> Result<Output, Error> {
        let mut text = self.end().await?;
        let parse = |text: &str| {
            serde_json::from_str::<Report>(text).map_err(|it| Error::Output(it.to_string()))
        };
        if let Some(stored) = parse(&text)?.stored {
            text = self.load(stored).await?;
        }
        let report = parse(&text)?;
        if report.undone {
            return Err(Error::Undone);
        }
        let finished: Finished =
            serde_json::from_str(&text).map_err(|it| Error::Output(it.to_string()))?;
        let unseal = |it: String| {
            Key::unseal(self.key.as_ref(), &it)?.parse::<Json>().map_err(|it| it.to_string())
        };
        let exact = finished.exact.clone().map(Ok).or(report.sealed.map(unseal));
        let has_stand_ins =
            if exact.is_some() { finished.lacks_secrets } else { finished.has_stand_ins };
        let output = match exact {
            _ if self.hides_secrets => Ok(finished.output.clone()),
            Some(Err(reason)) => Err(format!("it holds a secret, and {reason}")),
            _ if has_stand_ins && !self.allows_stand_ins => Err(
                "it has a stand-in for a secret that has stayed on the worker, so allow stand-ins"
                    .to_owned(),
            ),
            exact => exact.unwrap_or_else(|| Ok(finished.output.clone())),
        };
        output.and_then(|it| (self.read)(&finished, &it)).map_err(Error::Output)
    }

    /// What it waits for, if it does.
    ///
    /// # Errors
    ///
    /// If there is no such run, or no worker answers.
    pub async fn waiting(&self) -> Result<Option<Waiting>, Error> {
        self.ask(&self.latest().await?, || Recipe::waiting, ()).await
    }

    /// What it has done so far, as a state file would tell. A run that is under way counts as interrupted.
    ///
    /// # Errors
    ///
    /// If there is no such run, it was refused before it began, or no worker answers.
    pub async fn history(&self) -> Result<History, Error> {
        let (id, mut text, mut next) = (self.latest().await?, String::new(), Some((0, 0)));
        while let Some(from) = next {
            let part: JournalPart = self.ask(&id, || Recipe::journal, from).await?;
            text += &part.text;
            next = part.next;
        }
        agentbind::durable::history(&text).map_err(Error::temporal)
    }

    /// What the query `inspect` gives, with the parts that are too large for that.
    ///
    /// # Errors
    ///
    /// Those of [`Self::history`].
    pub async fn inspect(&self) -> Result<Json, Error> {
        let id = self.latest().await?;
        let answer: Json = self.ask(&id, || Recipe::inspect, ()).await?;
        let mut fields = answer.fields().unwrap_or_default();
        fields.extend((id != self.id).then(|| (KEPT_BY.to_owned(), Json::string(&id))));
        if fields.shift_remove("too_large").is_some() {
            for (name, part) in self.history().await?.to_json().fields().unwrap_or_default() {
                fields.entry(name).or_insert(part);
            }
        }
        Ok(Json::object(fields))
    }

    /// Decides the approval that it waits for. Its [history](Self::history) has the calls.
    ///
    /// # Errors
    ///
    /// If it no longer waits for this one.
    pub async fn decide(&self, approval: &Waiting, decision: &Decision) -> Result<(), Error> {
        let (by, comment) = (Some(decision.by.clone()), decision.comment.clone());
        let words = Words { id: Some(approval.id.clone()), by, comment, ..Words::default() };
        match decision.is_approved {
            true => self.order(|| Recipe::approve, words).await,
            false => self.order(|| Recipe::reject, words).await,
        }
    }

    /// Gives your word that the write in doubt had no effect, so that it is sent again.
    ///
    /// # Errors
    ///
    /// If it no longer waits for this.
    pub async fn repeat(&self, doubt: &Waiting) -> Result<(), Error> {
        self.order(|| Recipe::repeat, about(doubt)).await
    }

    /// Gives your word that the write in doubt took effect. Give its `result` if a later step or the output needs one.
    ///
    /// # Errors
    ///
    /// If it no longer waits for this.
    pub async fn assume_done(&self, doubt: &Waiting, result: Option<Json>) -> Result<(), Error> {
        self.order(|| Recipe::assume_done, Words { result, ..about(doubt) }).await
    }

    /// Has a run that failed or was cancelled after a write go on from there.
    ///
    /// # Errors
    ///
    /// If it has not ended in that way, or is no longer [kept](crate::Worker::keep_for).
    pub async fn resume(&self) -> Result<(), Error> {
        self.order(|| Recipe::resume, Words::default()).await
    }

    /// Stops it if it is under way, sends the `x-undo` of each write, and waits until that has ended.
    ///
    /// # Errors
    ///
    /// If it has nothing to undo or is no longer [kept](crate::Worker::keep_for), if an undo fails, or if a write is in doubt.
    pub async fn undo(&self) -> Result<History, Error> {
        self.order(|| Recipe::undo, Words::default()).await?;
        let doubt = async {
            loop {
                tokio::time::sleep(5 * PAUSE).await;
                if let Ok(Some(doubt @ Waiting { kind: Wait::Decision, .. })) = self.waiting().await
                {
                    break doubt;
                }
            }
        };
        tokio::select! {
            ended = self.end() => ended?,
            doubt = doubt => return Err(Error::Waits(doubt)),
        };
        self.history().await
    }

    /// Gives your word that you have taken back this step's writes yourself, after an undo that could not.
    /// The undo then goes on.
    ///
    /// # Errors
    ///
    /// If no undo has stopped, or the step has no `x-undo`.
    pub async fn assume_undone(&self, step: &str) -> Result<(), Error> {
        self.order(
            || Recipe::assume_done,
            Words { step: Some(format!("{step}:undo")), ..Words::default() },
        )
        .await
    }

    /// Asks it to stop before its next call. A write in flight finishes.
    ///
    /// # Errors
    ///
    /// If there is no such run.
    pub async fn cancel(&self) -> Result<(), Error> {
        let id = self.last_active().await?;
        self.workflow(&id).cancel(Default::default()).await.map_err(Error::temporal)
    }

    fn workflow(&self, id: &str) -> WorkflowHandle<Client, Recipe> {
        self.client.get_workflow_handle(id)
    }

    /// The id of the workflow that keeps this one's run, and whether this one has taken an order as a keeper.
    async fn memo(&self, id: &str) -> Result<(Option<String>, bool), Error> {
        let memo = match self.workflow(id).describe(Default::default()).await {
            Err(WorkflowInteractionError::NotFound(_)) => {
                return Err(Error::NotFound(id.to_owned()));
            }
            described => described.map_err(Error::temporal)?.memo(),
        };
        Ok((memo.get(KEPT_BY).map_err(Error::temporal)?, memo.raw_value(ORDERED).is_some()))
    }

    async fn ordered_keeper(&self, id: &str) -> Result<Option<String>, Error> {
        let Some(keeper) = self.memo(id).await?.0 else { return Ok(None) };
        match self.memo(&keeper).await {
            Err(Error::NotFound(_)) => Ok(None),
            memo => Ok(memo?.1.then_some(keeper)),
        }
    }

    /// The id of the workflow that has the run now.
    async fn latest(&self) -> Result<String, Error> {
        let mut id = self.id.clone();
        loop {
            id = match self.memo(&id).await {
                Ok((Some(keeper), _)) => keeper,
                Ok(_) => return Ok(id),
                Err(Error::NotFound(_)) if id == self.id => self.newest_keeper().await?,
                Err(error) => return Err(error),
            };
        }
    }

    /// A keeper may outlive the namespace's memory of the run's first workflow.
    async fn newest_keeper(&self) -> Result<String, Error> {
        let start = self.id.replace('\\', "\\\\").replace('\'', "\\'");
        let listed = self
            .client
            .list_workflows(format!("WorkflowId STARTS_WITH '{start}/kept/'"), Default::default());
        let keepers: Vec<_> = listed.try_collect().await.map_err(Error::temporal)?;
        let newest = keepers.iter().max_by_key(|it| it.start_time());
        newest.map(|it| it.id().to_owned()).ok_or_else(|| Error::NotFound(self.id.clone()))
    }

    /// The same, unless that workflow only keeps the run.
    async fn last_active(&self) -> Result<String, Error> {
        let mut id = self.id.clone();
        loop {
            id = match self.ordered_keeper(&id).await {
                Ok(Some(keeper)) => keeper,
                Ok(None) => return Ok(id),
                Err(Error::NotFound(_)) if id == self.id => {
                    let keeper = self.newest_keeper().await?;
                    let is_ordered = self.memo(&keeper).await?.1;
                    let parent = self
                        .workflow(&keeper)
                        .describe(Default::default())
                        .await
                        .map_err(Error::temporal)?;
                    let parent = parent.parent_id().filter(|it| *it != self.id).map(str::to_owned);
                    return if is_ordered { Some(keeper) } else { parent }
                        .ok_or(Error::NotFound(id));
                }
                Err(error) => return Err(error),
            };
        }
    }

    /// The result of the last workflow that has done anything with the run.
    async fn end(&self) -> Result<String, Error> {
        let mut id = self.id.clone();
        loop {
            let (ended, is_kept) = match self.result(&id).await {
                Err(Error::NotFound(_)) if id == self.id => {
                    (Err(Error::NotFound(id.clone())), true)
                }
                result => result.map(|(ended, report)| (ended, report.kept_by.is_some()))?,
            };
            let last = if is_kept { self.last_active().await? } else { id.clone() };
            if last == id {
                return ended;
            }
            id = last;
        }
    }

    async fn result(&self, id: &str) -> Result<(Result<String, Error>, Report), Error> {
        let report = |data: Option<Data>| {
            data.and_then(|it| it.read::<Report>(None).ok()).unwrap_or_default()
        };
        Ok(match self.workflow(id).get_result(Default::default()).await {
            Ok(result) => (result.text(None).map_err(Error::Output), report(Some(result))),
            Err(WorkflowGetResultError::Failed(error)) => {
                let details = if let IncomingError::Application(it) = &*error {
                    it.details().ok().flatten()
                } else {
                    None
                };
                let report = report(details);
                (
                    Err(Error::Failed {
                        message: error.failure().message.clone(),
                        place: report.place.clone(),
                    }),
                    report,
                )
            }
            Err(WorkflowGetResultError::Cancelled { details }) => {
                let report = report(details.deserialize().ok());
                let message = report
                    .message
                    .clone()
                    .unwrap_or_else(|| "the run was cancelled before it began".to_owned());
                (Err(Error::Cancelled(message)), report)
            }
            Err(WorkflowGetResultError::NotFound(_)) => return Err(Error::NotFound(id.to_owned())),
            Err(error) => return Err(Error::temporal(error)),
        })
    }

    async fn load(&self, stored: Stored) -> Result<String, Error> {
        let (id, count, mut text) = match stored {
            Stored::Here(text) => return Ok(text),
            Stored::Pieces { id, count } => (id, count, String::new()),
        };
        for index in 0..count {
            let piece = pieces::fetch(&self.client, format!("{id}/{index}"))
                .await
                .map_err(Error::Temporal)?;
            let piece = piece.ok_or_else(|| "Temporal no longer has it".to_owned());
            text += &piece.and_then(|it| it.text(self.key.as_ref())).map_err(Error::Output)?;
        }
        Ok(text)
    }

    async fn ask<Q, Answer>(
        &self,
        id: &str,
        query: impl Fn() -> Q,
        input: Q::Input,
    ) -> Result<Answer, Error>
    where
        Q: QueryDefinition<
                Workflow = <Recipe as WorkflowImplementation>::Run,
                Input: Copy + Send,
                Output = Data,
            >,
        Answer: DeserializeOwned,
    {
        let run = self.workflow(id);
        for _ in 0..TRIES {
            let answer =
                tokio::time::timeout(LONGEST_QUERY, run.query(query(), input, Default::default()));
            match answer
                .await
                .map_err(|_| Error::temporal("no worker has answered, and only one can"))?
            {
                Err(WorkflowQueryError::Rpc(it)) if it.message().contains(NOT_BEGUN) => {}
                answer => {
                    return answer.map_err(Error::temporal)?.read(None).map_err(Error::temporal);
                }
            }
            if run
                .describe(Default::default())
                .await
                .map_err(Error::temporal)?
                .close_time()
                .is_some()
            {
                break;
            }
            tokio::time::sleep(PAUSE).await;
        }
        Err(Error::Unfit("the run has not begun, so it has no history".to_owned()))
    }

    async fn order<U>(&self, update: impl Fn() -> U, mut words: Words) -> Result<(), Error>
    where
        U: UpdateDefinition<
                Workflow = <Recipe as WorkflowImplementation>::Run,
                Input = Data,
                Output = (),
            >,
    {
        let text = to_json(&words);
        if let Some(key) = &self.key {
            words = Words { sealed: Some(key.seal(&text)), ..Words::default() };
        } else if let Some(name) = text
            .parse()
            .ok()
            .and_then(|it| find_secret_in_input(&agentbind::Client::default(), None, &it))
        {
            return Err(Error::Refused(format!(
                "it holds the secret `{name}`, and `{VARIABLE}` is not set"
            )));
        }
        for _ in 0..TRIES {
            let id = self.latest().await?;
            match self
                .workflow(&id)
                .execute_update(update(), Data::plain(&words), Default::default())
                .await
            {
                Ok(()) => return Ok(()),
                Err(WorkflowUpdateError::Failed(it)) if it.message.contains(BUSY) => {
                    tokio::time::sleep(PAUSE).await
                }
                Err(WorkflowUpdateError::Failed(it)) => return Err(Error::Refused(it.message)),
                Err(WorkflowUpdateError::NotFound(_)) if self.latest().await? != id => {}
                Err(WorkflowUpdateError::NotFound(_)) => {
                    let is_undone = self.result(&id).await?.1.undone;
                    let reason = if is_undone {
                        "it was undone already"
                    } else {
                        "it has ended, and is not kept"
                    };
                    return Err(Error::Refused(reason.to_owned()));
                }
                Err(error) => return Err(Error::temporal(error)),
            }
        }
        Err(Error::Refused(BUSY.to_owned()))
    }
}

fn about(doubt: &Waiting) -> Words {
    Words { id: Some(doubt.id.clone()), step: doubt.step.clone(), ..Words::default() }
}

impl<Output> fmt::Debug for Handle<Output> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").field("id", &self.id).finish_non_exhaustive()
    }
}
