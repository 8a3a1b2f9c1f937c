//! Texts that are too large for one payload.
//!
//! Each piece is the input of a child workflow that does nothing. So Temporal stores it, and any
//! client can read it without a worker.

use temporalio_client::{Client, NamespacedClient, WorkflowFetchHistoryOptions};
use temporalio_common::data_converters::{SerializationContextData, WorkflowSerializationContext};
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ChildWorkflowOptions, ParentClosePolicy, WorkflowCancellationToken, WorkflowContext,
    WorkflowResult,
};

use crate::data::{Data, start_of};
use crate::key::Key;
use crate::messages::Stored;

/// The bytes of a piece before it is compressed, so that their number is the same in each replay.
pub(crate) const PIECE: usize = 1 << 20;

/// The most bytes of all pieces of a text. A history holds 50 MB, and may have three texts beside its calls.
const LARGEST_TEXT: usize = 12_000_000;

#[workflow]
#[derive(Default)]
pub(crate) struct Piece;

#[workflow_methods]
impl Piece {
    #[run(name = "agentbind-piece")]
    pub(crate) async fn run(
        _context: &mut WorkflowContext<Self>,
        _piece: Data,
    ) -> WorkflowResult<()> {
        Ok(())
    }
}

/// For a child that neither the end of its parent nor a request to cancel that may stop.
pub(crate) fn independent(id: String) -> ChildWorkflowOptions {
    let options = ChildWorkflowOptions::builder()
        .workflow_id(id)
        .parent_close_policy(ParentClosePolicy::Abandon);
    options.cancellation_token(WorkflowCancellationToken::new()).build()
}

pub(crate) async fn store<W>(
    context: &WorkflowContext<W>,
    text: String,
    key: Option<&Key>,
) -> Result<Stored, String> {
    if text.len() <= PIECE {
        return Ok(Stored::Here(text));
    }
    let (mut rest, mut pieces, mut size) = (&*text, Vec::new(), 0);
    while !rest.is_empty() {
        let start = start_of(rest, PIECE);
        let piece = Data::compress(start, key);
        (rest, size) = (&rest[start.len()..], size + piece.len());
        if size > LARGEST_TEXT {
            return Err(format!(
                "that is more than {LARGEST_TEXT} bytes when compressed, which is all that a history has room for"
            ));
        }
        pieces.push(piece);
    }
    let (id, count) = (format!("agentbind-piece/{}", context.uuid4()), pieces.len());
    // One at a time, since all the commands of a task must fit in one message.
    for (index, piece) in pieces.into_iter().enumerate() {
        let options = independent(format!("{id}/{index}"));
        context
            .start_child_workflow(Piece::run, piece, options)
            .await
            .map_err(|it| it.to_string())?;
    }
    Ok(Stored::Pieces { id, count })
}

/// `None` if Temporal no longer has it.
pub(crate) async fn fetch(
    client: &Client,
    id: String,
) -> Result<Option<Data>, Box<dyn std::error::Error + Send + Sync>> {
    let history = client
        .get_workflow_handle::<Piece>(id)
        .fetch_history(WorkflowFetchHistoryOptions::default());
    let events = match history.into_events().await {
        Err(temporalio_client::errors::WorkflowInteractionError::NotFound(_)) => return Ok(None),
        events => events?,
    };
    let Some(Attributes::WorkflowExecutionStartedEventAttributes(started)) =
        events.into_iter().next().and_then(|it| it.attributes)
    else {
        return Ok(None);
    };
    let context = SerializationContextData::Workflow(WorkflowSerializationContext::new());
    let payloads = started.input.unwrap_or_default().payloads;
    Ok(Some(client.data_converter().from_payloads(&context, payloads).await?))
}
