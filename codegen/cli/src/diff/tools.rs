//! Changes to the tools of a catalog.

use std::sync::Arc;

use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::emit;
use agentbind_build::internal::model::{Catalog, Tool};

use super::changes::Changes;
use super::changes::Impact::{Breaking, Compatible, Permissions};
use super::schema::{Role, Types, is_same};

pub fn compare(changes: &mut Changes<'_>, old: Option<&Catalog>, new: &Catalog) {
    let Some(old) = old else { return changes.compatible("added") };
    changes.each("tool", [&old.tools, &new.tools], |tool| &tool.name, tool);
}

fn tool(changes: &mut Changes<'_>, old: Option<&Arc<Tool>>, new: &Arc<Tool>) {
    let Some(old) = old else { return changes.compatible("added") };
    changes.setting(Breaking, "rename", &old.rust_name, &new.rust_name);
    changes.setting(Breaking, "protocol", old.protocol, new.protocol);
    let [before, after] = [old, new].map(|tool| tool.route.as_deref().unwrap_or("none"));
    changes.setting(Breaking.when(new.route.is_none()), "route", before, after);
    changes.setting(Permissions.when(old.read_only), "readOnly", old.read_only, new.read_only);
    changes.setting(Compatible, "idempotent", old.idempotent, new.idempotent);
    for secret in old.secrets.iter().filter(|secret| !new.secrets.contains(secret)) {
        changes.add(Permissions, format!("{} is no longer secret", quoted(secret)));
    }
    for secret in new.secrets.iter().filter(|secret| !old.secrets.contains(secret)) {
        changes.compatible(format!("{} is now secret", quoted(secret)));
    }
    if (&old.placements, old.style, &old.styles, &old.media_type)
        != (&new.placements, new.style, &new.styles, &new.media_type)
    {
        changes.compatible("its arguments are sent in another place or form");
    }
    if (&old.title, &old.description) != (&new.title, &new.description) {
        changes.compatible("the description changed");
    }
    schemas(changes, old, new);
}

/// Both have one module, so a type of the one can take a name from the other.
fn schemas(changes: &mut Changes<'_>, old: &Tool, new: &Tool) {
    let parts = [
        ("arguments", Role::Arguments, "Args", &old.input, &new.input),
        ("result", Role::Result, "Output", &old.output, &new.output),
    ];
    if parts.iter().all(|(.., old, new)| match (old, new) {
        (Some(old), Some(new)) => is_same(old, new),
        _ => old == new,
    }) {
        return;
    }
    let mut types = Types::new([old, new].map(|it| emit::tools::types(it, false)), Role::Arguments);
    for (part, role, root, old, new) in parts {
        let changes = &mut changes.within(part);
        match (old, new) {
            (Some(old), Some(new)) => types.report(changes, role, root, [old, new]),
            (Some(_), None) => changes.breaking("has lost its schema, and is now a `Value`"),
            (None, Some(_)) => changes.breaking("has a schema, and is no longer a `Value`"),
            (None, None) => {}
        }
    }
}
