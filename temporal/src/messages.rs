//! The JSON that starters, workflows and workers send each other.
//!
//! Histories hold it, so a type here only gains fields that have a default.

use agentbind::Json;
use agentbind::durable::Order;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::data::Data;
use crate::key::Key;

/// The search attribute with a run's recipe, and that with what it waits for.
pub(crate) const RECIPE: &str = "AgentbindRecipe";
pub(crate) const WAITING: &str = "AgentbindWaiting";

/// The memo with the id of the workflow that keeps a run which has ended.
pub(crate) const KEPT_BY: &str = "kept_by";
/// The memo that such a workflow has once it has taken an order.
pub(crate) const ORDERED: &str = "ordered";

/// Why an order is refused while a run loads or stores its state.
pub(crate) const BUSY: &str = "it is busy, so try again in a moment";

/// Why a query has no answer before that.
pub(crate) const NOT_BEGUN: &str = "the run has not begun, or is loading its journal";

/// The input of the workflow.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Start {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recipe: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Json>,
    /// The input, encrypted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sealed: Option<String>,
    /// In place of the others, the run that an earlier workflow has handed over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continued: Option<Continued>,
}

impl Start {
    /// The recipe's id and its input.
    pub fn open(self, key: Option<&Key>) -> Result<(String, Json), String> {
        let recipe = self.recipe.ok_or("it names no `recipe`")?;
        let input = match (self.input, self.sealed) {
            (Some(_), Some(_)) => return Err("it has both `input` and `sealed`".to_owned()),
            (_, Some(sealed)) => {
                Key::unseal(key, &sealed)?.parse().map_err(|_| "what is sealed is not JSON")?
            }
            (input, None) => input.unwrap_or_else(|| Json::object::<String>([])),
        };
        Ok((recipe, input))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Continued {
    /// The id with which the run was started.
    pub first_id: String,
    pub state: Stored,
}

/// A text of any length.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stored {
    Here(String),
    /// It is the inputs of the workflows `<id>/0` and so on.
    Pieces {
        id: String,
        count: usize,
    },
}

/// What a worker says of a start.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Admission {
    /// The text of the version that the run is to follow.
    Admitted(Box<RawValue>),
    Refused(String),
}

/// The input of the activity that makes an attempt.
#[derive(Serialize, Deserialize)]
pub(crate) struct Request<'a> {
    /// The digest of the run's version.
    pub plan: &'a str,
    /// Its text, once a worker has answered that it lacks that.
    #[serde(borrow, default, skip_serializing_if = "Option::is_none")]
    pub plan_text: Option<&'a RawValue>,
    pub is_harmless: bool,
    #[serde(borrow)]
    pub attempt: &'a RawValue,
}

/// Its output.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Response {
    Outcome(Box<RawValue>),
    LacksThePlan,
    /// This worker has sent nothing, for this reason. Another may, or the same one later.
    Unable(String),
}

/// What the result of a workflow has beside the fields of a `Finished`, or in their place.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Report {
    /// The output with its secrets, encrypted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sealed: Option<String>,
    /// All the other fields, if they are too large for a result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<Stored>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
    /// How the run ended, if it has no output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_by: Option<String>,
}

/// The input of an update.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Words {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Json>,
    /// The others, encrypted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sealed: Option<String>,
}

/// The updates.
#[derive(Clone, Copy)]
pub(crate) enum Verb {
    Approve,
    Reject,
    Repeat,
    AssumeDone,
    Resume,
    Undo,
}

impl Verb {
    /// The order, and those of its words that have come without encryption.
    pub fn order(self, data: &Data, key: Option<&Key>) -> Result<(Order, Option<Json>), String> {
        let unread = |reason| format!("its input cannot be read: {reason}");
        let (mut words, mut clear) =
            (data.read::<Words>(key).map_err(unread)?, data.read(key).ok());
        if let Some(sealed) = words.sealed {
            let text = Key::unseal(key, &sealed).map_err(unread)?;
            words = serde_json::from_str(&text)
                .map_err(|_| unread("what is sealed is no order".to_owned()))?;
            clear = None;
        }
        let Words { id, by, comment, step, result, .. } = words;
        let step = step.ok_or("`step` must name the step whose write is in doubt");
        let is_approved = matches!(self, Self::Approve);
        let order = match self {
            Self::Approve | Self::Reject => {
                Order::Decide { id, is_approved, by: by.unwrap_or_default(), comment }
            }
            Self::Repeat => Order::Repeat { id, step: step? },
            Self::AssumeDone => Order::AssumeDone { id, step: step?, result },
            Self::Resume => Order::Resume,
            Self::Undo => Order::Undo,
        };
        Ok((order, clear))
    }
}

/// A part of a run's journal, and where the next begins: at a record, and a byte of it.
#[derive(Serialize, Deserialize)]
pub(crate) struct JournalPart {
    pub text: String,
    pub next: Option<(usize, usize)>,
}
