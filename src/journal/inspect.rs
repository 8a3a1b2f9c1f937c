//! A run's history as JSON.

use serde_json::json;

use super::history::{History, PastCall, UndoStatus};
use crate::approval::{Approval, ProposedCall};
use crate::json::Json;
use crate::left_out::ToleratedFailure;
use crate::timestamp::timestamp;

impl History {
    /// All of it, as `agentbind inspect --format json` prints it.
    pub fn to_json(&self) -> Json {
        let call = |call: &PastCall| {
            let plain = Json::from(json!({
                "step": call.step,
                "place": call.place(),
                "element": call.element,
                "page": call.page,
                "tool": call.tool,
                "started": call.started.map(timestamp),
                "duration_ms": call.duration.map(|it| it.as_millis() as u64),
                "effect": call.effect.as_str(),
                "repeated": call.is_repeated,
                "idempotency_key": call.idempotency_key,
                "undo": call.undo.map(UndoStatus::as_str),
                "error": call.error,
            }));
            let exact = [("arguments", Some(&call.arguments)), ("result", call.result.as_ref())];
            let exact = exact.map(|(key, it)| (key.to_owned(), it.cloned().unwrap_or_default()));
            Json::object(plain.fields().into_iter().flatten().chain(exact))
        };
        Json::object([
            ("recipe", Json::string(&self.recipe)),
            ("status", Json::string(self.status.as_str())),
            ("ended", json!(self.ended.map(timestamp)).into()),
            ("error", json!(self.error).into()),
            ("calls", Json::array(self.calls.iter().map(call))),
            ("skipped", json!(self.skipped).into()),
            ("tolerated", Json::array(self.tolerated.iter().map(ToleratedFailure::to_json))),
            ("approvals", Json::array(self.approvals.iter().map(Approval::to_json))),
            ("undone", json!(self.is_undone).into()),
            ("output", self.output.clone().unwrap_or_default()),
        ])
    }
}

impl Approval {
    /// As [`History::to_json`] has it.
    pub fn to_json(&self) -> Json {
        let call = |call: &ProposedCall| {
            let (tool, element) = (Json::string(&call.tool), json!(call.element).into());
            Json::object([
                ("tool", tool),
                ("element", element),
                ("sent", json!(call.is_sent).into()),
                ("arguments", call.arguments.clone()),
            ])
        };
        let decision = self.decision.as_ref().map(|it| {
        json!({ "approved": it.is_approved, "by": it.by, "at": timestamp(it.at), "comment": it.comment })
    });
        Json::object([
            ("id", Json::string(&self.id)),
            ("step", Json::string(&self.step)),
            ("place", Json::string(&self.place)),
            ("text", Json::string(&self.text)),
            ("calls", Json::array(self.calls.iter().map(call))),
            ("asked", Json::string(&timestamp(self.asked))),
            ("decision", json!(decision).into()),
        ])
    }
}

impl ToleratedFailure {
    pub(crate) fn to_json(&self) -> Json {
        let Self { step, place, element, cause } = self;
        json!({ "step": step, "place": place, "element": element, "cause": cause }).into()
    }
}
