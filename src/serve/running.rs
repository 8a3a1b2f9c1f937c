//! The run behind a call. It owns all that it needs, since it may outlast the request that began it.

use std::sync::{Arc, Mutex};

use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ElicitRequest, ProgressNotificationParam};
use rmcp::service::RequestContext;
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use super::abandoned::Watch;
use super::offer::Offer;
use super::progress::{Landed, Report};
use super::question::{self, Answer};
use super::result;
use crate::approval::Approval;
use crate::exact::Map;
use crate::json::Json;
use crate::left_out::ToleratedFailure;
use crate::lock::lock;
use crate::recipe::run::run_for_display;
use crate::recipe::{Cause, Error};
use crate::transport::Boxed;

type Outcome = Result<(Map<Json>, Vec<ToleratedFailure>), Error>;

/// A run, which moves only while it is [awaited](Self::proceed). To drop it cancels it.
pub(super) struct Running {
    run: Boxed<'static, Outcome>,
    updates: mpsc::UnboundedReceiver<Update>,
    watch: Watch,
    _admitted: OwnedSemaphorePermit,
}

enum Update {
    Progress(Report),
    Question(Box<ElicitRequest>, oneshot::Sender<Answer>),
}

/// How far a run has come.
pub(super) enum Reached {
    End(CallToolResult),
    /// It needs an answer to this form, and has no call in flight.
    Question(ElicitRequest, oneshot::Sender<Answer>),
}

impl Running {
    pub fn new(offer: Arc<Offer>, input: Value, admitted: OwnedSemaphorePermit) -> Self {
        let (sender, updates) = mpsc::unbounded_channel();
        let watch = Watch { offer: offer.clone(), landed: Arc::default() };
        let run = Box::pin(run(offer, input, watch.landed.clone(), sender));
        Self { run, updates, watch, _admitted: admitted }
    }

    /// Goes on, and tells the caller how that goes if they asked for it.
    pub async fn proceed(&mut self, context: &RequestContext<RoleServer>) -> Reached {
        let (token, updates) = (context.meta.get_progress_token(), &mut self.updates);
        let forward = async {
            loop {
                match (updates.recv().await?, token.clone()) {
                    (Update::Question(form, reply), _) => {
                        break Some(Reached::Question(*form, reply));
                    }
                    (Update::Progress(Report { done, total, message }), Some(token)) => {
                        let report = ProgressNotificationParam::new(token, done);
                        let report = report.with_total(total).with_message(message);
                        let _ = context.peer.notify_progress(report).await;
                    }
                    (Update::Progress(_), None) => {}
                }
            }
        };
        tokio::pin!(forward);
        let outcome = tokio::select! {
            outcome = &mut self.run => outcome,
            Some(question) = &mut forward => return question,
        };
        // The run owned the sender, so this ends, and before the result is sent.
        forward.await;
        // The host is told from here on, so nothing is left to log.
        let (offer, landed) = (&self.watch.offer, std::mem::take(&mut *lock(&self.watch.landed)));
        Reached::End(match outcome {
            Ok((output, tolerated)) => {
                result::success(offer, &Json::object(output), &landed, &tolerated)
            }
            Err(error) => result::failure(offer, &error, &landed),
        })
    }
}

async fn run(
    offer: Arc<Offer>,
    input: Value,
    landed: Arc<Mutex<Landed>>,
    updates: mpsc::UnboundedSender<Update>,
) -> Outcome {
    let (plan, undecided) = (&offer.recipe.plan, Mutex::new(None));
    let ask = async |approval: Approval| {
        let (reply, answer) = oneshot::channel();
        let _ = updates.send(Update::Question(question::form(&plan.id, &approval)?.into(), reply));
        answer.await.unwrap_or_else(|_| Err(question::unanswered("nobody was asked")))
    };
    let mut run = run_for_display(&offer.client, &offer.recipe, input).observe(|event| {
        if let Some(report) = lock(&landed).note(event, plan.steps.len()) {
            let _ = updates.send(Update::Progress(report));
        }
    });
    if plan.has_approval() {
        run = run.approve_with(|approval| {
            let (answer, undecided) = (ask(approval), &undecided);
            async move { answer.await.map_err(|why| *lock(undecided) = Some(why)).ok() }
        });
    }
    let mut outcome = run.with_tolerated().await;
    // The run's own advice is a state file, which a host cannot give.
    if let (Err(error), Some(message)) = (&mut outcome, lock(&undecided).take()) {
        error.0.cause = Cause::Options { message };
    }
    outcome
}
