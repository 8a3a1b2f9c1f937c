//! Security schemes, and the sets of them that an operation takes.

use agentbind_core::recipe::wire::is_header_name;
use serde_json::Value;

use super::description::Description;
use crate::check::Context;
use crate::model::{Carrier, Scheme, Security};

/// The schemes whose credential is one value that can be sent as it is.
pub fn schemes(cx: &mut Context<'_>, api: &Description<'_>) -> Vec<Scheme> {
    let (owner, key) = match api.is_swagger {
        true => (Some(api.root.clone()), "securityDefinitions"),
        false => (api.root.get("components"), "securitySchemes"),
    };
    let (schemes, _) = cx.capture(|cx| {
        let entries = api.entries(cx, &owner?, key).ok()?.into_iter();
        let scheme = |(name, entry): (&str, _)| {
            let scheme = api.follow(cx, entry).ok()?.value;
            let description = scheme["description"].as_str().unwrap_or_default().to_owned();
            Some(Scheme { name: name.to_owned(), description, carrier: carrier(scheme)? })
        };
        Some(entries.filter_map(scheme).collect())
    });
    schemes.unwrap_or_default()
}

fn carrier(scheme: &Value) -> Option<Carrier> {
    let (name, word) = (scheme["name"].as_str(), scheme["scheme"].as_str().unwrap_or_default());
    let header = || name.filter(|name| is_header_name(name)).map(str::to_owned);
    let bearer = || Carrier::Authorization("Bearer".into());
    let flow = if scheme["flow"] == "application" {
        scheme
    } else {
        &scheme["flows"]["clientCredentials"]
    };
    Some(match (scheme["type"].as_str()?, scheme["in"].as_str(), &*word.to_ascii_lowercase()) {
        ("apiKey", Some("header"), _) => Carrier::Header(header()?),
        ("apiKey", Some("cookie"), _) => Carrier::Cookie(header()?),
        ("apiKey", Some("query"), _) => Carrier::Query(name?.to_owned()),
        ("basic", ..) | ("http", _, "basic") => Carrier::Basic,
        ("openIdConnect", ..) | ("http", _, "bearer") => bearer(),
        // These answer a challenge.
        ("http", _, "digest" | "negotiate" | "ntlm") => return None,
        ("http", ..) if is_header_name(word) => Carrier::Authorization(word.to_owned()),
        ("oauth2", ..) => {
            flow["tokenUrl"].as_str().map_or_else(bearer, |url| Carrier::OAuth(url.to_owned()))
        }
        _ => return None,
    })
}

/// The `security` of a document or an operation. Only a client that fetches its tokens needs scopes.
pub fn of(owner: &Value, schemes: &[Scheme]) -> Option<Security> {
    let requirement = |(name, scopes): (&String, &Value)| {
        let is_fetched =
            schemes.iter().any(|it| it.name == *name && matches!(it.carrier, Carrier::OAuth(_)));
        let scopes = scopes
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .filter(|_| is_fetched);
        (name.clone(), scopes.collect::<Vec<_>>().join(" "))
    };
    let sets = owner["security"]
        .as_array()
        .filter(|_| !schemes.is_empty())?
        .iter()
        .filter_map(Value::as_object);
    Some(sets.map(|set| set.iter().map(requirement).collect()).collect())
}
