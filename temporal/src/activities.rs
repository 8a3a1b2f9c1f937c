//! The activities: all that a run does outside its workflow.

use std::sync::Arc;

use agentbind::durable::Delivered;
use serde_json::value::RawValue;
use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use crate::data::{Data, LARGEST, to_json};
use crate::messages::{Admission, Request, Response, Start};
use crate::pieces;
use crate::versions::Shared;

pub(crate) struct Activities(pub Arc<Shared>);

#[activities]
impl Activities {
    /// Chooses the version that a run follows, and refuses a run that could not finish.
    #[activity(name = "agentbind-admit")]
    pub(crate) async fn admit(
        self: Arc<Self>,
        _context: ActivityContext,
        start: Data,
    ) -> Result<Data, ActivityError> {
        let admission =
            self.admission(&start).await.map_or_else(Admission::Refused, Admission::Admitted);
        Ok(Data::pack(&to_json(&admission), self.0.key.as_ref()))
    }

    /// Makes one attempt at a call. A failure of that is its output, so Temporal repeats only what it has lost.
    #[activity(name = "agentbind-call")]
    pub(crate) async fn call(
        self: Arc<Self>,
        context: ActivityContext,
        request: Data,
    ) -> Result<Data, ActivityError> {
        let key = self.0.key.as_ref();
        let respond = |response: &Response| Data::pack(&to_json(response), key);
        let unable = |reason| {
            tracing::warn!(target: "agentbind", reason, "this worker cannot read a call");
            Ok(Data::plain(&Response::Unable(format!("a worker cannot read the call: {reason}"))))
        };
        let text = request.text(key);
        let request = text.as_deref().map_err(String::clone).and_then(|it| {
            serde_json::from_str::<Request<'_>>(it).map_err(|_| "it is damaged".to_owned())
        });
        let request = match request {
            Ok(request) => request,
            Err(reason) => return unable(reason),
        };
        let versions = &self.0.versions;
        let version = match versions
            .get(request.plan)
            .map(Ok)
            .or_else(|| Some(versions.read(request.plan_text?.get())))
        {
            Some(Ok(version)) => version,
            Some(Err(reason)) => return unable(reason),
            None => return Ok(respond(&Response::LacksThePlan)),
        };
        let beat = async {
            loop {
                tokio::time::sleep(self.0.lost_after / 4).await;
                let _ = context.record_heartbeat(()).await;
            }
        };
        let delivered = tokio::select! {
            delivered = version.deliver(&self.0.client, request.attempt.get(), key.is_some(), self.0.lost_after / 4) => delivered,
            () = context.cancelled(), if request.is_harmless => return Err(ActivityError::cancelled()),
            never = beat => never,
        };
        let Some(delivered) = delivered else {
            return Ok(Data::plain(&Response::Unable(
                "other calls keep its server busy".to_owned(),
            )));
        };
        let pack = |it: &Delivered| {
            respond(&Response::Outcome(RawValue::from_string(it.text()).expect("it is JSON")))
        };
        Ok(match pack(&delivered) {
            // Temporal would refuse it, and the call would count as lost.
            whole if whole.len() > LARGEST => pack(&delivered.without_its_reply(format!(
                "its reply is {} bytes when compressed, and Temporal takes {LARGEST} at most",
                whole.len()
            ))),
            whole => whole,
        })
    }

    /// Reads a piece of a stored text.
    #[activity(name = "agentbind-load")]
    pub(crate) async fn load(context: ActivityContext, id: String) -> Result<Data, ActivityError> {
        let piece = pieces::fetch(&context.client(), id).await.map_err(ApplicationFailure::new)?;
        Ok(piece.ok_or_else(|| {
            ApplicationFailure::non_retryable("Temporal no longer has the run's state")
        })?)
    }
}

impl Activities {
    async fn admission(&self, start: &Data) -> Result<Box<RawValue>, String> {
        let Shared { client, key, versions, .. } = &*self.0;
        let unread = |reason| format!("the workflow's input cannot be read: {reason}");
        let start: Start = start.read(key.as_ref()).map_err(unread)?;
        let is_clear = start.sealed.is_none();
        let (recipe, input) = start.open(key.as_ref()).map_err(unread)?;
        let Some(version) = versions.current.get(&recipe) else {
            let ids =
                Vec::from_iter(versions.current.keys().map(|it| format!("`{it}`"))).join(", ");
            return Err(format!(
                "the worker has no recipe `{}`; it has {ids}",
                recipe.escape_debug()
            ));
        };
        if let Some(name) = is_clear.then(|| version.find_secret(client, &input)).flatten() {
            return Err(format!(
                "the input holds the secret `{name}` without encryption, so nothing was sent; it is now in \
                 Temporal's history, so replace it, and start the run with `sealed` in place of `input`"
            ));
        }
        version.admit(client, input).await.map_err(|it| it.to_string())?;
        RawValue::from_string(version.text().to_owned()).map_err(|it| it.to_string())
    }
}
