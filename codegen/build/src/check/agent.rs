//! The rules of Twenty agents.

use std::hash::{BuildHasher, RandomState};

use crate::manifest::{self, agent::ModelId};
use agentbind_schema::names;
use serde_json::Value;

use super::settings::Settings;
use super::{Context, Unique, schema, types};
use crate::diagnostic::codes::agent as codes;
use crate::diagnostic::{Diagnostic, closest};
use crate::load::{Document, Inputs, Kind};
use crate::model::{Agent, Response};

const IDENTIFIER: &str = "/universalIdentifier";
const RESPONSE_SCHEMA: &str = "/responseFormat/schema";

/// Checks every agent, alone and against the others.
pub fn agents(cx: &mut Context<'_>, inputs: &Inputs, settings: &Settings) -> Vec<Agent> {
    let mut agent_names = Unique::new("agent name", &codes::DUPLICATE_NAME, &codes::NAME_CLASH);
    let mut identifiers = Unique::new("identifier", &codes::DUPLICATE_ID, &codes::DUPLICATE_ID);
    let mut agents = Vec::new();
    for document in inputs.of(Kind::Agent) {
        let advise = |pointer: &str, diagnostic| advise(document.value(), pointer, diagnostic);
        let Some(manifest) =
            schema::parse_with::<manifest::Agent>(cx, document, Kind::Agent, advise)
        else {
            continue;
        };
        if cx.is_sound(document, "/name") {
            let module = names::snake(&manifest.name);
            agent_names.claim(cx, &manifest.name, &[&module], document.at("/name"));
        }
        if cx.is_sound(document, IDENTIFIER) {
            identifiers.claim(cx, &manifest.universal_identifier, &[], document.at(IDENTIFIER));
        }
        let response = response(cx, document);
        let model = settings.models.get(manifest.model_id.as_str()).cloned();
        agents.push(Agent { file: document.path().to_owned(), manifest, model, response });
    }
    agents
}

fn response(cx: &mut Context<'_>, document: &Document) -> Option<Response> {
    let written = document.value().pointer(RESPONSE_SCHEMA).filter(|schema| schema.is_object())?;
    if document.value()["responseFormat"]["type"] == "text" {
        let message = "the agent replies in text, so its response schema is not used";
        cx.report(
            Diagnostic::new(&codes::UNUSED_SCHEMA, document.key(RESPONSE_SCHEMA), message)
                .with_help("set `type` to `json`, or remove the schema"),
        );
        return None;
    }
    let schema = types::schema(cx, document, RESPONSE_SCHEMA)?;
    let for_model = if refers_to_files(written) { schema.as_value() } else { written }.clone();
    Some(Response { schema, for_model })
}

fn refers_to_files(schema: &Value) -> bool {
    match schema {
        Value::Object(members) => {
            let reference = members.get("$ref").and_then(Value::as_str);
            reference.is_some_and(|reference| !reference.starts_with('#'))
                || members.values().any(refers_to_files)
        }
        Value::Array(items) => items.iter().any(refers_to_files),
        _ => false,
    }
}

/// Adds what to do to the schema errors that most first manifests have.
fn advise(agent: &Value, pointer: &str, diagnostic: Diagnostic) -> Diagnostic {
    let (identifier, standard) = (&agent["universalIdentifier"], &agent["standardId"]);
    match (pointer, agent["modelId"].as_str()) {
        // A misspelt key has its own suggestion.
        _ if diagnostic.code() == "schema/unknown-property" => diagnostic,
        (IDENTIFIER, _) => {
            let add = format!("use \"universalIdentifier\": \"{}\"", fresh_uuid());
            let keep = if standard.is_string() && identifier.is_null() {
                "; an agent that is already installed keeps its identity if you copy `standardId` \
                 instead"
            } else {
                ""
            };
            diagnostic.with_help(format!("{add}, and the same value for `standardId`{keep}"))
        }
        ("/standardId", _) if identifier.is_string() => {
            diagnostic.with_help(format!("use \"standardId\": {identifier}"))
        }
        ("/modelId", Some(model)) => diagnostic.with_replacement(model, nearest_model(model)),
        _ => diagnostic,
    }
}

/// A model is more often misremembered than mistyped, as in `claude-sonnet-4` or `openai/gpt-4o`.
fn nearest_model(found: &str) -> &'static str {
    let found = found.rsplit('/').next().unwrap_or(found).to_lowercase();
    let known = || ModelId::ALL.iter().map(|model| model.as_str());
    let words = |name: &str| -> Vec<String> {
        name.split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect()
    };
    let found_words = words(&found);
    let likeness = |model: &&str| {
        let shared = words(model).into_iter().filter(|word| found_words.contains(word));
        shared.map(|word| word.len()).sum::<usize>()
    };
    // Of equals the first wins, and `auto` is the first of all.
    let most_alike = known().rev().max_by_key(likeness).unwrap_or_default();
    let typo = closest(&found, known()).filter(|typo| likeness(typo) + 2 >= likeness(&most_alike));
    known().find(|model| *model == found).or(typo).unwrap_or(most_alike)
}

/// A version 4 UUID. The standard library seeds its hashers from the system's randomness.
fn fresh_uuid() -> String {
    let [high, low] = [0_u8, 1].map(|half| RandomState::new().hash_one(half));
    let (high, low) = (high & !0xf000 | 0x4000, low >> 2 | 1 << 63);
    let hex = format!("{high:016x}{low:016x}");
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
