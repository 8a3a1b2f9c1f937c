//! The course of one workflow: it begins or continues a session, drives it, and ends or hands it over.

use std::cell::{Cell, RefCell, RefMut};
use std::future::{pending, poll_fn};
use std::pin::pin;
use std::task::Poll;
use std::time::{Duration, UNIX_EPOCH};

use agentbind::durable::{Ending, Finished, Order, Session, Wait};
use agentbind::{Cause, Json};
use temporalio_common::WorkflowDefinition;
use temporalio_common::search_attributes::SearchAttributeKey;
use temporalio_sdk::workflows::select;
use temporalio_sdk::{
    ActivityOptions, ApplicationFailure, ContinueAsNewOptions, LocalActivityOptions, MemoValue,
    TimerOptions, WaitConditionOptions, WorkflowCancellationToken, WorkflowContext, WorkflowResult,
    WorkflowTermination,
};
use temporalio_workflow::MemoValues;

use crate::activities::Activities;
use crate::calls::{Calls, MOST_BYTES};
use crate::data::{Data, to_json};
use crate::key::Key;
use crate::messages::{
    Admission, Continued, KEPT_BY, ORDERED, RECIPE, Report, Start, Stored, WAITING,
};
use crate::pieces::{self, PIECE};
use crate::versions::Shared;

/// After this many events, a workflow hands its run over. The server's limit is 51,200, and a worker
/// that has to replay a history should not take long.
const MOST_EVENTS: u32 = 10_000;

/// How long a task may take that has a large journal to resume from.
const LONG_TASK: Duration = Duration::from_secs(60);

/// What the workflow shares with its updates and queries.
#[derive(Default)]
pub(crate) struct State {
    pub session: Option<Session>,
    /// One that has been accepted, and is not yet obeyed.
    pub order: Option<Order>,
    pub is_closing: bool,
    /// The id of the workflow that has the run now that this one has ended.
    pub kept_by: Option<String>,
}

pub(crate) enum Next {
    End(Data),
    HandOver(Data, Box<ContinueAsNewOptions>),
}

/// `D` names the workflow's own type.
pub(crate) struct Course<'a, W, D> {
    context: &'a WorkflowContext<W>,
    shared: &'a Shared,
    state: &'a RefCell<State>,
    definition: Option<D>,
    first_id: String,
    spent: Cell<usize>,
}

fn failure(message: String, report: &Report) -> WorkflowTermination {
    // A policy that retries workflows would otherwise make each write again.
    let failure =
        ApplicationFailure::builder(message).type_name("agentbind".to_owned()).non_retryable(true);
    failure.details(Data::plain(report)).build().into()
}

impl<'a, W, D> Course<'a, W, D>
where
    D: WorkflowDefinition<Input = Data, Output = Data> + 'static,
{
    pub fn new(
        context: &'a WorkflowContext<W>,
        shared: &'a Shared,
        state: &'a RefCell<State>,
        definition: D,
    ) -> Self {
        let (first_id, definition) = (context.workflow_id().to_owned(), Some(definition));
        Self { context, shared, state, definition, first_id, spent: 0.into() }
    }

    fn session(&self) -> RefMut<'a, Session> {
        let session =
            RefMut::map(self.state.borrow_mut(), |it| it.session.as_mut().expect("it has begun"));
        session.set_time(self.context.workflow_time().unwrap_or(UNIX_EPOCH));
        session
    }

    fn is_cancelled(&self) -> bool {
        self.context.cancellation_token().is_cancelled()
    }

    fn has_order(&self) -> bool {
        self.state.borrow().order.is_some()
    }

    /// What this worker cannot read, another may. So only the task fails, and Temporal tries it again.
    async fn readable<T>(&self, read: Result<T, String>) -> T {
        match read {
            Ok(value) => value,
            Err(reason) => {
                tracing::warn!(target: "agentbind", reason, "this worker cannot read a run");
                self.context.force_task_fail(format!("this worker cannot read the run: {reason}"));
                pending().await
            }
        }
    }

    pub async fn run(mut self, start: Data) -> WorkflowResult<Next> {
        let session = self.open(start).await?;
        let recipe = SearchAttributeKey::<String>::keyword(RECIPE)
            .value_set(session.version().id().to_owned());
        self.context.upsert_search_attributes([recipe]);
        self.state.borrow_mut().session = Some(session);
        if self.session().waiting().is_none() {
            self.session().go_on();
        }
        let ending = loop {
            let kind = self.session().waiting().map(|it| it.kind);
            let ending = match kind {
                None => self.drive().await,
                Some(kind) => {
                    self.wait(kind).await?;
                    Ending::Interrupted
                }
            };
            let order = self.state.borrow_mut().order.take();
            match (order, ending) {
                (Some(order), _) => self.session().obey(order),
                (None, _) if kind == Some(Wait::Order) => {
                    let message = Some("it was kept, and got no order".to_owned());
                    return Ok(Next::End(Data::plain(&Report { message, ..Report::default() })));
                }
                (None, Ending::Waits) => {}
                (None, ending) => break ending,
            }
        };
        self.state.borrow_mut().is_closing = true;
        self.close(ending).await
    }

    async fn open(&mut self, start: Data) -> WorkflowResult<Session> {
        if self.context.info().attempt() > 1 {
            let message = "a retry policy has started the run again, which would repeat its writes, so nothing \
                           was sent; the history of its first attempt has the calls that it made";
            return Err(failure(message.to_owned(), &Report::default()));
        }
        let (key, seed) = (self.shared.key.as_ref(), self.context.uuid4());
        let text = if start.is_sealed() {
            Ok(self.readable(start.text(key)).await)
        } else {
            start.text(key)
        };
        let parsed = text.ok().and_then(|it| serde_json::from_str::<Start>(&it).ok());
        if let Some(Start { continued: Some(Continued { first_id, state }), .. }) = parsed {
            self.first_id = first_id;
            let text = self.load(state).await?;
            return Ok(self
                .readable(Session::restore(&text, &seed, |it| self.shared.versions.read(it)))
                .await);
        }
        if let Some(sealed) = parsed.as_ref().and_then(|it| it.sealed.as_ref()) {
            self.readable(Key::unseal(key, sealed)).await;
        }
        // It is local, so it costs no round trip and no share of a rate limit.
        let options = LocalActivityOptions::builder()
            .start_to_close_timeout(Duration::from_secs(60 * 60))
            .build();
        let admission =
            self.context.execute_local_activity(Activities::admit, start, options).await?;
        match self.readable(admission.read(key)).await {
            Admission::Refused(message) => Err(failure(message, &Report::default())),
            Admission::Admitted(version) => {
                let version = self.readable(self.shared.versions.read(version.get())).await;
                let (_, input) = self.readable(parsed.unwrap_or_default().open(key)).await;
                Ok(Session::new(version, input, &seed))
            }
        }
    }

    async fn load(&self, stored: Stored) -> WorkflowResult<String> {
        let (id, count, mut text) = match stored {
            Stored::Here(text) => return Ok(text),
            Stored::Pieces { id, count } => (id, count, String::new()),
        };
        for index in 0..count {
            let options = ActivityOptions::with_start_to_close_timeout(LONG_TASK);
            let options = options.cancellation_token(WorkflowCancellationToken::new()).build();
            let piece = self
                .context
                .execute_activity(Activities::load, format!("{id}/{index}"), options)
                .await?;
            text += &self.readable(piece.text(self.shared.key.as_ref())).await;
        }
        Ok(text)
    }

    /// Ready once there is an order, or a request to cancel.
    fn stirred(&self) -> impl futures::future::FusedFuture + '_ {
        self.context
            .wait_condition_with_options(|_| self.has_order(), WaitConditionOptions::default())
    }

    /// Runs one pass to its end.
    async fn drive(&self) -> Ending {
        let mut calls =
            Calls::new(self.context, self.shared, self.session().version().clone(), &self.spent);
        let (mut stirred, mut is_stopping) = (pin!(self.stirred()), false);
        loop {
            if !is_stopping && (self.has_order() || self.is_cancelled()) {
                is_stopping = true;
                self.session().interrupt();
                calls.withdraw();
            }
            let ending = self.session().poll();
            let commands = self.session().take_commands();
            commands.into_iter().for_each(|(number, command)| calls.obey(number, command));
            if let Some(ending) = ending {
                return ending;
            }
            let answered = poll_fn(|context| {
                match !is_stopping && stirred.as_mut().poll(context).is_ready() {
                    true => Poll::Ready(None),
                    false => calls.poll(context).map(Some),
                }
            });
            let Some((number, answer)) = answered.await else { continue };
            let answer = self.readable(answer).await;
            self.session().answer(number, answer);
            if self.context.history_length() > MOST_EVENTS || self.spent.get() > MOST_BYTES {
                self.session().interrupt();
            }
        }
    }

    /// Until there is an order or a request to cancel, or a run that has ended has been kept long enough.
    async fn wait(&self, kind: Wait) -> WorkflowResult<()> {
        let attribute = SearchAttributeKey::<String>::keyword(WAITING);
        self.context
            .upsert_search_attributes([attribute.value_set(to_json(&kind).replace('"', ""))]);
        if kind == Wait::Order {
            let token = WorkflowCancellationToken::new();
            let timer = TimerOptions::builder(self.shared.keep_for)
                .cancellation_token(token.clone())
                .build();
            select! {
                _ = self.stirred() => token.cancel(),
                _ = self.context.timer(timer) => {}
            }
            if self.has_order() {
                self.context.upsert_memo([(ORDERED, Some(MemoValue::new(true)))])?;
            }
        } else {
            self.stirred().await;
        }
        // The server refuses the way in which the SDK unsets one.
        self.context.upsert_search_attributes([attribute.value_set("nothing".to_owned())]);
        Ok(())
    }

    async fn close(&mut self, ending: Ending) -> WorkflowResult<Next> {
        let (message, place) = match ending {
            Ending::Finished(finished) => match self.result(*finished).await {
                Ok(fields) => {
                    let kept_by = self.keep("it has finished").await?.ok().flatten();
                    let kept_by = kept_by.map(|it| (KEPT_BY.to_owned(), Json::string(&it)));
                    return Ok(Next::End(Data::plain(&Json::object(
                        fields.into_iter().chain(kept_by),
                    ))));
                }
                Err(reason) => {
                    (format!("the run has finished, but its output is too large: {reason}"), None)
                }
            },
            Ending::Undone => {
                let stand = Some(self.session().writes()).filter(|it| !it.is_empty());
                let message = stand.map(|it| format!("these have no undo, and {it}"));
                return Ok(Next::End(Data::plain(&Report {
                    undone: true,
                    message,
                    ..Report::default()
                })));
            }
            Ending::Failed(error) => {
                let step = error.step().filter(|_| matches!(error.cause(), Cause::NoUndo { .. }));
                let remedy = step.map(|it| {
                    format!("; take it back by hand, and then have `{it}:undo` assumed done")
                });
                (format!("{error}{}", remedy.unwrap_or_default()), error.place())
            }
            Ending::Interrupted | Ending::Waits => match self.hand_over().await {
                _ if self.is_cancelled() => ("the run was cancelled".to_owned(), None),
                Ok(next) => return Ok(next),
                Err(reason) => {
                    (format!("the run cannot go on with all its results so far: {reason}"), None)
                }
            },
        };
        let (is_cancelled, writes) =
            (self.is_cancelled() && place.is_none(), self.session().writes());
        let mut message = if writes.is_empty() {
            message
        } else {
            format!("{message}; of its writes, these {writes}")
        };
        let kept_by = self.keep(&message).await?.unwrap_or_else(|reason| {
            message += &format!("; it cannot be kept for later: {reason}");
            None
        });
        message.extend(
            kept_by
                .iter()
                .map(|id| format!("; the workflow `{id}` keeps it, to be resumed or undone")),
        );
        let report = Report { message: Some(message.clone()), place, kept_by, ..Report::default() };
        Err(if is_cancelled {
            WorkflowTermination::cancelled_with_details(Data::plain(&report))
        } else {
            failure(message, &report)
        })
    }

    /// The fields of the workflow's result.
    async fn result(&self, mut finished: Finished) -> Result<Vec<(String, Json)>, String> {
        let key = self.shared.key.as_ref();
        let (mut fields, exact) =
            (Vec::from(finished.fields()), finished.exact.take().filter(|_| key.is_some()));
        // Pieces are encrypted as a whole.
        let whole = fields.iter().cloned().chain(exact.clone().map(|it| ("exact".to_owned(), it)));
        let text = Json::object(whole).to_string();
        if text.len() > PIECE {
            let stored = pieces::store(self.context, text, key).await?;
            return Ok(vec![("stored".to_owned(), to_json(&stored).parse().expect("it is JSON"))]);
        }
        let sealed = key.zip(exact).map(|(key, it)| Json::string(&key.seal(it.as_str())));
        fields.extend(sealed.map(|it| ("sealed".to_owned(), it)));
        Ok(fields)
    }

    /// The input of a workflow that goes on with the session, and how long its tasks may take.
    async fn successor(&self) -> Result<(Data, Option<Duration>), String> {
        let (key, text) = (self.shared.key.as_ref(), self.session().save());
        let state = pieces::store(self.context, text, key).await?;
        let task_timeout = matches!(state, Stored::Pieces { .. }).then_some(LONG_TASK);
        let continued = Some(Continued { first_id: self.first_id.clone(), state });
        Ok((Data::pack(&to_json(&Start { continued, ..Start::default() }), key), task_timeout))
    }

    async fn hand_over(&self) -> Result<Next, String> {
        if self.is_cancelled() {
            return Err(String::new());
        }
        let (start, task_timeout) = self.successor().await?;
        // The SDK passes on only the memo that the workflow began with.
        let mut memo = MemoValues::new();
        if self.first_id != self.context.workflow_id() {
            memo.insert(ORDERED, true);
        }
        let options = ContinueAsNewOptions::builder().maybe_task_timeout(task_timeout).memo(memo);
        Ok(Next::HandOver(start, options.build().into()))
    }

    /// A workflow that has closed takes no order, so a child keeps the run if one could be of use. Gives its id.
    async fn keep(&mut self, reason: &str) -> WorkflowResult<Result<Option<String>, String>> {
        let is_wanted = self.session().keep(reason.to_owned());
        let Some(definition) = self.definition.take().filter(|_| is_wanted) else {
            return Ok(Ok(None));
        };
        let (start, task_timeout) = match self.successor().await {
            Ok(successor) => successor,
            Err(reason) => return Ok(Err(reason)),
        };
        let id = format!("{}/kept/{}", self.first_id, &self.context.uuid4()[..8]);
        let mut options = pieces::independent(id.clone());
        options.task_timeout = task_timeout;
        if let Err(error) = self.context.start_child_workflow(definition, start, options).await {
            return Ok(Err(error.to_string()));
        }
        self.context.upsert_memo([(KEPT_BY, Some(MemoValue::new(id.clone())))])?;
        self.state.borrow_mut().kept_by = Some(id.clone());
        Ok(Ok(Some(id)))
    }
}
