//! Changes to the tools of a catalog.

use std::collections::BTreeSet;

use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::emit::Generator;
use agentbind_build::internal::model::{Catalog, Tool};
use agentbind_build::internal::model::{Paging, Returns};
use agentbind_schema::Mode;

use super::catalog_types::CatalogTypes;
use super::changes::Impact::{Breaking, Compatible, Permissions};
use super::changes::{Changes, Impact};
use super::schema::is_same;
use super::wire;
use super::writes::DecidingTools;

pub fn compare(
    changes: &mut Changes<'_>,
    generators: &[Generator<'_>; 2],
    deciding: &DecidingTools,
    old: Option<&Catalog>,
    new: &Catalog,
) {
    let Some(old) = old else { return changes.compatible("added") };
    let is_changed = generators[0].fingerprint(&old.name) != generators[1].fingerprint(&new.name);
    let mut types = is_changed.then(|| CatalogTypes::new(generators, [old, new]));
    changes.each(
        "tool",
        [&old.tools, &new.tools],
        |tool| &tool.name,
        |changes, old, new| {
            let Some(old) = old else { return changes.compatible("added") };
            tool(changes, Permissions.when(deciding.has(old) || deciding.has(new)), old, new);
            types.iter_mut().for_each(|types| schemas(changes, types, [old, new]));
        },
    );
    wire::catalog(changes, old, new);
    if let Some(types) = types {
        types.finish(changes);
    }
}

/// `impact` is that of any change to its calls.
fn tool(changes: &mut Changes<'_>, impact: Impact, old: &Tool, new: &Tool) {
    changes.setting(Breaking, "rename", &old.rust_name, &new.rust_name);
    changes.setting(Breaking | impact, "protocol", old.protocol, new.protocol);
    let [before, after] = [old, new].map(|tool| tool.route.as_deref().unwrap_or("none"));
    changes.setting(Breaking.when(new.route.is_none()) | impact, "route", before, after);
    changes.setting(Permissions, "readOnly", old.read_only, new.read_only);
    changes.setting(Permissions, "idempotent", old.idempotent, new.idempotent);
    if !old.read_only && !new.read_only {
        changes.setting(Permissions, "destructive", old.destructive, new.destructive);
    }
    let impacts = Breaking.when(new.paging.is_none()) | impact;
    changes.value(impacts, "pages", [&old.paging, &new.paging], |paging| {
        paging.as_ref().map_or("none".to_owned(), Paging::to_string)
    });
    changes.value(
        Breaking.when(old.stream.is_some()) | impact,
        "stream",
        [old, new].map(media_type_of_stream).each_ref(),
        Clone::clone,
    );
    let [was, is] =
        [old, new].map(|it| BTreeSet::from_iter(it.secrets.iter().chain(&it.secret_fields)));
    for secret in was.difference(&is) {
        changes.add(Permissions, format!("{} is no longer secret", quoted(secret)));
    }
    for secret in is.difference(&was) {
        changes.compatible(format!("{} is now secret", quoted(secret)));
    }
    if old.deprecated != new.deprecated {
        changes.compatible(if new.deprecated {
            "is now deprecated"
        } else {
            "is no longer deprecated"
        });
    }
    wire::tool(changes, impact, [old, new]);
    let or_none = |text: &Option<String>| text.clone().unwrap_or_else(|| "none".to_owned());
    changes.value(Compatible, "title", [&old.title, &new.title], or_none);
    changes.value(Compatible, "description", [&old.description, &new.description], or_none);
}

fn media_type_of_stream(tool: &Tool) -> String {
    tool.stream.as_ref().map_or("none", |(it, _)| &it.media_type).to_owned()
}

fn schemas(
    changes: &mut Changes<'_>,
    types: &mut CatalogTypes<'_>,
    tools @ [old, new]: [&Tool; 2],
) {
    // The items of a tool that has only a stream are compared as its result.
    if let (Some((_, before)), Some((_, after))) = (&old.stream, &new.stream)
        && !matches!(new.returns, Returns::Stream(_))
    {
        types.report_items(&mut changes.within("items"), tools, [before, after]);
    }
    let parts = [
        ("arguments", Mode::Exact, &old.input, &new.input),
        ("result", Mode::Open, &old.output, &new.output),
    ];
    if parts.iter().all(|(.., old, new)| match (old, new) {
        (Some(old), Some(new)) => is_same(old, new),
        _ => old == new,
    }) {
        return;
    }
    for (part, mode, old, new) in parts {
        let changes = &mut changes.within(part);
        match (old, new) {
            (Some(old), Some(new)) => types.report(changes, tools, mode, [old, new]),
            (Some(_), None) => changes.breaking("has lost its schema, and is now a `Value`"),
            (None, Some(_)) => changes.breaking("has a schema, and is no longer a `Value`"),
            (None, None) => {}
        }
    }
}
