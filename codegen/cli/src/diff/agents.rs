//! Changes to an agent.

use agentbind_build::internal::model::Agent;

use super::changes::Changes;
use super::changes::Impact::{Breaking, Cost};
use super::schema::{self, Role};

pub fn compare(changes: &mut Changes<'_>, old: Option<&Agent>, new: &Agent) {
    let Some(old) = old else { return changes.compatible("added") };
    let (before, after) = (&old.manifest, &new.manifest);
    let (id_before, id_after) = (&before.universal_identifier, &after.universal_identifier);
    changes.setting(Breaking, "universalIdentifier", id_before, id_after);
    // The manifest has no prices, so any other model may cost more.
    changes.setting(Cost, "modelId", before.model_id.as_str(), after.model_id.as_str());
    if old.model != new.model {
        changes.setting(Cost, "models", old.answering_model(), new.answering_model());
    }
    changes.rest(
        before,
        after,
        &["universalIdentifier", "standardId", "modelId", "responseFormat"],
    );
    match (&old.response, &new.response) {
        (Some(old), Some(new)) => {
            schema::compare(
                &mut changes.within("response"),
                Role::Reply,
                "Response",
                [&old.schema, &new.schema],
            );
        }
        (Some(_), None) => changes.breaking("replied in JSON and now replies in text"),
        (None, Some(_)) => changes.breaking("replied in text and now replies in JSON"),
        (None, None) => {}
    }
}
