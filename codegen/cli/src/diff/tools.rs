//! Changes to the tools of a catalog.

use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::emit::{Generator, modules};
use agentbind_build::internal::model::{Carrier, Catalog, Outline, RequestPart, Security, Tool};
use agentbind_build::internal::plan::Wire;
use agentbind_schema::Mode;

use super::api::Api;
use super::changes::Changes;
use super::changes::Impact::{Breaking, Compatible, Permissions};
use super::schema::{OwnTypes, Role, is_same};
use super::shared::SharedTypes;
use agentbind::recipe::Turn;
use agentbind_build::internal::plan::Paging;

pub fn compare(
    changes: &mut Changes<'_>,
    generators: &[Generator<'_>; 2],
    old: Option<&Catalog>,
    new: &Catalog,
) {
    let Some(old) = old else { return changes.compatible("added") };
    let [before, after] = generators.each_ref().map(Generator::conventions);
    let is_changed = generators[0].fingerprint(&old.name) != generators[1].fingerprint(&new.name);
    let is_shared = before.shares_types && after.shares_types && is_changed;
    let mut shared = is_shared.then(|| SharedTypes::new(generators, [old, new]));
    changes.each(
        "tool",
        [&old.tools, &new.tools],
        |tool| &tool.name,
        |changes, old, new| {
            let Some(old) = old else { return changes.compatible("added") };
            tool(changes, old, new);
            if before.shares_types == after.shares_types {
                schemas(changes, generators, shared.as_mut(), [old, new]);
            }
        },
    );
    let url =
        |catalog: &Catalog| catalog.api.as_ref().map(|api| api.base_url()).unwrap_or_default();
    changes.setting(Permissions, "server", url(old), url(new));
    credentials(changes, old, new);
    if let Some(shared) = shared {
        shared.finish(changes);
    } else if is_changed && !changes.has_breaking() {
        let [old, new] = [(old, 0), (new, 1)]
            .map(|(it, side)| Api::of([modules::beside_tools(it, &generators[side])]));
        old.losses(&new, false).into_iter().take(1).for_each(|loss| changes.breaking(loss.message));
    }
}

/// Where each credential goes, and which of them an operation is sent.
fn credentials(changes: &mut Changes<'_>, old: &Catalog, new: &Catalog) {
    let [old, new] = [old, new].map(|catalog| catalog.api.clone().unwrap_or_default());
    changes.setting(Permissions, "security", security(&old.security), security(&new.security));
    let place = |carrier: &Carrier| match carrier {
        Carrier::Header(name) => format!("the header {name}"),
        Carrier::Query(name) => format!("{name} in the query"),
        Carrier::Cookie(name) => format!("the cookie {name}"),
        Carrier::Basic => "Authorization: Basic".to_owned(),
        Carrier::Authorization(word) => format!("Authorization: {word}"),
        Carrier::OAuth(url) => format!("a token from {url}"),
    };
    for scheme in &new.schemes {
        if let Some(before) = old.schemes.iter().find(|it| it.name == scheme.name) {
            changes.within("security").setting(
                Permissions,
                &scheme.name,
                place(&before.carrier),
                place(&scheme.carrier),
            );
        }
    }
}

fn security(sets: &Option<Security>) -> String {
    let scheme = |(name, scopes): &(String, String)| match &**scopes {
        "" => name.clone(),
        _ => format!("{name} ({scopes})"),
    };
    let set = |set: &Vec<_>| set.iter().map(scheme).collect::<Vec<_>>().join(" and ");
    match sets.as_ref().map(|sets| sets.iter().map(set).collect::<Vec<_>>().join(" or ")) {
        None => "the usual".to_owned(),
        Some(text) if text.is_empty() => "none".to_owned(),
        Some(text) => text,
    }
}

fn tool(changes: &mut Changes<'_>, old: &Tool, new: &Tool) {
    changes.setting(Breaking, "rename", &old.rust_name, &new.rust_name);
    changes.setting(Breaking, "protocol", old.protocol, new.protocol);
    let [before, after] = [old, new].map(|tool| tool.route.as_deref().unwrap_or("none"));
    changes.setting(Breaking.when(new.route.is_none()), "route", before, after);
    changes.setting(Permissions.when(old.read_only), "readOnly", old.read_only, new.read_only);
    changes.setting(Compatible, "idempotent", old.idempotent, new.idempotent);
    let [before, after] = [old, new].map(|tool| match &tool.paging {
        Some(Paging { turn, parameter, path, .. }) => match turn {
            Turn::Link => "link".to_owned(),
            Turn::Cursor => format!("cursor: {parameter}, next: {path}"),
            Turn::Number(first) => format!("number: {parameter} from {first}, items: {path}"),
            _ => format!("offset: {parameter}, items: {path}"),
        },
        None => "none".to_owned(),
    });
    changes.setting(Breaking.when(new.paging.is_none()), "pages", before, after);
    for secret in old.secrets.iter().filter(|secret| !new.secrets.contains(secret)) {
        changes.add(Permissions, format!("{} is no longer secret", quoted(secret)));
    }
    for secret in new.secrets.iter().filter(|secret| !old.secrets.contains(secret)) {
        changes.compatible(format!("{} is now secret", quoted(secret)));
    }
    let (before, after) = (places(old), places(new));
    let taken_over = before.iter().find_map(|(name, place)| {
        let (heir, _) = after.iter().find(|(heir, it)| it == place && heir != name)?;
        after.iter().any(|(it, _)| it == name).then_some((name, heir))
    });
    if let Some((name, heir)) = taken_over {
        let (name, heir) = (quoted(name), quoted(heir));
        changes.breaking(format!("{name} is now another parameter, and what it was is {heir}"));
    } else if old.wire.server != new.wire.server {
        changes.add(Permissions, "it is sent to another server");
    } else if (Wire { security: new.wire.security.clone(), ..old.wire.clone() }) != new.wire {
        changes.compatible("its arguments are sent in another place or form");
    }
    changes.setting(
        Permissions,
        "security",
        security(&old.wire.security),
        security(&new.wire.security),
    );
    if (&old.title, &old.description) != (&new.title, &new.description) {
        changes.compatible("the description changed");
    }
}

/// Each argument of a REST tool, with its part of the request and its name there.
fn places(tool: &Tool) -> Vec<(&str, (RequestPart, &str))> {
    let names = tool.input.iter().flat_map(|schema| Outline::of(schema).fields());
    names.filter_map(|name| Some((name, tool.place_of(name)?))).collect()
}

/// Both have one module, so a type of the one can take a name from the other.
fn schemas(
    changes: &mut Changes<'_>,
    generators: &[Generator<'_>; 2],
    mut shared: Option<&mut SharedTypes<'_>>,
    tools @ [old, new]: [&Tool; 2],
) {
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
    let modules = || [0, 1].map(|side| generators[side].own_types(tools[side]));
    let mut own = shared.is_none().then(|| OwnTypes::new(modules(), Role::Arguments));
    for (part, role, root, old, new) in parts {
        let changes = &mut changes.within(part);
        match (old, new) {
            (Some(old), Some(new)) => {
                let mode = if role == Role::Arguments { Mode::Exact } else { Mode::Open };
                shared.iter_mut().for_each(|it| it.report(changes, tools, mode, [old, new]));
                own.iter_mut().for_each(|it| it.report(changes, role, root, [old, new]));
            }
            (Some(_), None) => changes.breaking("has lost its schema, and is now a `Value`"),
            (None, Some(_)) => changes.breaking("has a schema, and is no longer a `Value`"),
            (None, None) => {}
        }
    }
}
