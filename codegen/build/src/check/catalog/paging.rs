//! The override `pages`: how a tool hands out its result in pages.

use agentbind_core::exact::Value;
use agentbind_core::recipe::Turn;
use agentbind_core::recipe::path::{Facet, Path, Selector};

use super::located::Located;
use super::parameters::Descent;
use super::{parameters, result_path};
use crate::check::Context;
use crate::check::follow::{expected_fields, follow};
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::Location;
use crate::model::{Key, Kinds, Outline, Paging, Tool};

const FORMS: &str = "write `{ cursor: PARAMETER, next: PATH }`, `{ url: PATH }`, `{ number: \
                     PARAMETER, items: PATH }`, `{ offset: PARAMETER, items: PATH }` or `link`";

/// The key that names each way of paging, with those that only it has.
const WAYS: [&[&str]; 5] =
    [&["cursor", "next"], &["url"], &["number", "start"], &["offset", "start"], &["link"]];
const SHARED_KEYS: [&str; 4] = ["items", "more", "total", "end"];

/// The paging that `entry` describes. `None` if it has an error.
pub fn read(cx: &mut Context<'_>, tool: &Tool, entry: &Located<'_>) -> Option<Paging> {
    let way = if entry.value == "link" { "link" } else { way(cx, entry)? };
    let result = tool.output.as_ref().map_or_else(Outline::any, Outline::of);
    let (parameter, takes) = match entry.get(way).filter(|_| !matches!(way, "url" | "link")) {
        Some(named) => parameter(cx, tool, &named)?,
        None => (Vec::new(), Outline::any()),
    };
    let as_text = takes.kinds() - Kinds::NULL == Kinds::STRING;
    let turn = match way {
        "cursor" => Turn::Cursor,
        "url" => Turn::Url,
        "link" if entry.get(way).is_none_or(|it| *it.value == true) => Turn::Link,
        "link" => return refuse(cx, invalid(entry.at(), "`link` can only be `true`")),
        _ if !takes.kinds().meets(Kinds::NUMBER | Kinds::STRING) => {
            let message =
                format!("{} takes {takes}, so it cannot count", quoted(&parameter.join(".")));
            return refuse(cx, invalid(entry.get(way)?.at(), message));
        }
        "number" => Turn::Number(start(cx, entry, &takes, None)?),
        _ => Turn::Offset(start(cx, entry, &takes, Some(0))?),
    };
    let mut path = |entry: Option<Located<'_>>, kinds: Kinds, wanted: &str| match entry {
        Some(entry) => typed_path(cx, tool, &entry, kinds, wanted).map(Some),
        None => Some(None),
    };
    let cursors = (takes.kinds() - Kinds::NULL) | if as_text { Kinds::NUMBER } else { Kinds::NONE };
    let cursor = format!("{} takes {takes}", quoted(&parameter.join(".")));
    let next = path(entry.get("next"), cursors, &cursor)?.or(path(
        entry.get("url"),
        Kinds::STRING,
        "a URL is a string",
    )?);
    let items = path(entry.get("items"), Kinds::ARRAY, "the rows of a page are an array")?;
    let more = path(entry.get("more"), Kinds::BOOLEAN | Kinds::STRING, "`more` takes a boolean")?;
    let total = path(entry.get("total"), Kinds::NUMBER | Kinds::STRING, "`total` takes a number")?;
    if turn == Turn::Cursor {
        entry.need(cx, "next")?;
    }
    let (end_statuses, ends_when_empty) =
        entry.get("end").map_or(Some(Default::default()), |it| ends(cx, &it))?;
    let counts_rows = turn.start().is_some() || total.is_some() || ends_when_empty;
    if counts_rows && items.is_none() && !result.kinds().meets(Kinds::ARRAY) {
        let message = format!(
            "the items of a page must be an array, not {result}; `items` says where they are"
        );
        return refuse(cx, invalid(entry.at(), message));
    }
    let texts: Vec<_> = [&next, &items, &more, &total]
        .into_iter()
        .flatten()
        .map(|it| Path::from_inside(it))
        .collect();
    let paths: Vec<_> = texts.iter().flat_map(|text| Path::parse(text)).collect();
    let is_listed = |path: &Path| {
        path.facet == Facet::Value && follow(path, result.clone()).is_ok_and(|it| it.is_listed)
    };
    Some(Paging {
        is_listed: paths.iter().all(is_listed),
        fields: expected_fields(&result, &paths),
        turn,
        parameter,
        next,
        items,
        more,
        total,
        end_statuses,
        ends_when_empty,
        as_text,
    })
}

/// The key that names the way of paging, if the other keys go with it.
fn way(cx: &mut Context<'_>, entry: &Located<'_>) -> Option<&'static str> {
    let own = WAYS.into_iter().find(|keys| entry.get(keys[0]).is_some());
    let allowed = [&own.map_or_else(|| WAYS.concat(), <[_]>::to_vec), &SHARED_KEYS[..]].concat();
    let properties = entry.value.as_object().and_then(|_| entry.properties(cx)).unwrap_or_default();
    if let Some((key, stray)) = properties.iter().find(|(key, _)| !allowed.contains(key)) {
        let message = format!("this paging has no key {}", quoted(key));
        let error = Diagnostic::new(&catalog::UNKNOWN_KEY, stray.at_key(), message);
        return refuse(cx, error.with_help(FORMS).with_suggestion(key, allowed));
    }
    let no_way = || invalid(entry.at(), "this is no way of paging").with_help(FORMS);
    own.map(|keys| keys[0]).or_else(|| refuse(cx, no_way()))
}

/// The keys that a name leads through, which may be dotted, and what is taken there.
fn parameter<'t>(
    cx: &mut Context<'_>,
    tool: &'t Tool,
    named: &Located<'t>,
) -> Option<(Vec<String>, Outline<'t>)> {
    let name = named.string(cx)?;
    let Descent { keys, holders, .. } =
        parameters::descend(tool.input.as_ref().map(Outline::of), name);
    let keys = keys.iter().map(Key::name).collect::<Option<Vec<_>>>().or_else(|| {
        refuse(cx, invalid(named.at(), "paging sets a parameter or a field, and no element"))
    })?;
    let takes = match holders.last() {
        None => Outline::any(),
        Some(holder) => holder.field(keys[keys.len() - 1]).or_else(|| {
            let (code, key) = (&catalog::UNKNOWN_PARAMETER, keys[keys.len() - 1]);
            refuse(cx, parameters::unknown_parameter(code, tool, holder, key, named.at()))
        })?,
    };
    Some((keys.into_iter().map(str::to_owned).collect(), takes))
}

/// Where counting starts. A guess would lose the first page of a server that counts from 0.
fn start(
    cx: &mut Context<'_>,
    entry: &Located<'_>,
    takes: &Outline<'_>,
    usual: Option<u64>,
) -> Option<u64> {
    let count = |value: &Value| {
        let whole = value.as_f64().filter(|it| it.fract() == 0.0 && *it >= 0.0).map(|it| it as u64);
        whole.or_else(|| value.as_str()?.parse().ok())
    };
    if let Some(start) = entry.get("start") {
        let error = || invalid(start.at(), "`start` must be a whole number, and not negative");
        return count(start.value).or_else(|| refuse(cx, error()));
    }
    let least = || takes.minimums().filter_map(|it| count(&it)).max();
    takes.default().and_then(count).or_else(least).or(usual).or_else(|| {
        let error = invalid(entry.at(), "nothing says whether pages count from 0 or from 1");
        let label = "the parameter has no `default` and no `minimum`";
        refuse(cx, error.with_label(label).with_help("add `start: 1` or `start: 0`"))
    })
}

/// The path at `entry`, if it can find one of these kinds.
fn typed_path(
    cx: &mut Context<'_>,
    tool: &Tool,
    entry: &Located<'_>,
    kinds: Kinds,
    wanted: &str,
) -> Option<String> {
    let fault = result_path::follow(cx, tool, entry, |path, found| {
        let is_many = path.has_wildcard();
        if path.selectors().any(|it| it.is_wildcard() && *it != Selector::ALL) {
            return Some("a slice would leave out rows of each page".to_owned());
        }
        let fits = kinds.meets(if is_many { Kinds::ARRAY } else { found.kinds() });
        let found = if is_many { found.in_array() } else { found.to_string() };
        (!fits).then(|| format!("{wanted}, and this is {found}"))
    })?;
    match fault {
        Some(message) => refuse(cx, invalid(entry.at(), message)),
        None => entry.value.as_str().map(str::to_owned),
    }
}

/// The statuses under `end`, and whether it has `empty`.
fn ends(cx: &mut Context<'_>, list: &Located<'_>) -> Option<(Vec<u16>, bool)> {
    let (mut statuses, mut has_empty) = (Vec::new(), false);
    for end in list.items(cx)? {
        match end.value.as_u64() {
            Some(status @ 201..600) => statuses.push(status as u16),
            _ if end.value == "empty" => has_empty = true,
            _ => {
                return refuse(
                    cx,
                    invalid(end.at(), "`end` lists `empty`, and statuses above 200"),
                );
            }
        }
    }
    Some((statuses, has_empty))
}

fn invalid(at: Location, message: impl AsRef<str>) -> Diagnostic {
    Diagnostic::new(&catalog::INVALID, at, message)
}

fn refuse<T>(cx: &mut Context<'_>, error: Diagnostic) -> Option<T> {
    cx.report(error);
    None
}
