//! `agents::<name>`: what the manifest says, and the type of a reply.

use crate::manifest::schemas;
use agentbind_schema::{Resolver, TypeTree, docs, json_literal, names, print};
use proc_macro2::TokenStream;
use quote::quote;

use super::fields::Fields;
use super::top_module::{run_errors, top_module};
use super::{Generator, embed};
use crate::model::{Agent, Response};
use crate::plan::lower_agent;

/// `ModelId`, and a module for each agent.
pub fn all(agents: &[Agent], generator: &Generator) -> String {
    if agents.is_empty() {
        return String::new();
    }
    let modules = agents.iter().map(|agent| module(agent, generator));
    let items: String = std::iter::once(model_id(generator)).chain(modules).map(print).collect();
    top_module("agents", "A module for each agent.", &items)
}

/// The same enum as in `agentbind::manifest`, which generated code cannot count on.
fn model_id(generator: &Generator) -> TokenStream {
    let format = schemas::AGENT.parse().expect("a built-in schema is JSON");
    let schema = Resolver::new(&format).schema("/properties/modelId");
    let schema = schema.expect("the agent format has `modelId`");
    let items = TypeTree::exact("ModelId", &schema, generator.choices("agents".into())).tokens();
    // Its imports must not meet the modules of agents, none of which can have this name.
    quote! {
        pub use model_id_::ModelId;

        mod model_id_ {
            #items
        }
    }
}

pub fn module(agent: &Agent, generator: &Generator) -> TokenStream {
    let manifest = &agent.manifest;
    let (name, label, prompt) = (agent.name(), manifest.label.as_str(), manifest.prompt.as_str());
    let identifier = manifest.universal_identifier.as_str();
    let description = manifest.description.as_ref().map(|text| text.as_str());
    let icon = manifest.icon.as_ref().map(|text| text.as_str());
    let model = names::pascal(manifest.model_id.as_str());
    let differs = |it: &&Response| *it.schema.as_value() != it.for_model;
    let canonical =
        agent.response.as_ref().filter(differs).map(|it| json_literal(it.schema.as_value()));
    let info = Fields::of(quote!(::agentbind::agent::AgentInfo))
        .set("universal_identifier", quote!(UNIVERSAL_IDENTIFIER))
        .set("name", quote!(NAME))
        .set("label", quote!(LABEL))
        .set("description", quote!(DESCRIPTION))
        .set("icon", quote!(ICON))
        .set("prompt", quote!(PROMPT))
        .set("model_id", manifest.model_id.as_str())
        .some("model", agent.model.as_deref())
        .some("response_schema", agent.response.as_ref().map(|_| quote!(RESPONSE_SCHEMA)))
        .set_if(canonical.is_some(), "canonical_schema", &canonical)
        .finish();

    let module = names::snake(name);
    let docs = docs(&description.map_or(label.to_owned(), |text| format!("{label}\n\n{text}")));
    let [description, icon] =
        [description, icon].map(|text| text.map_or(quote!(None), |text| quote!(Some(#text))));
    let json = agent.response.as_ref().zip(generator.agent_types(agent));
    let (imports, response) =
        json.map_or_else(prose, |(json, types)| typed(json, &types, canonical.is_some()));
    let (tool, errors) = (embed::json(serde_json::to_value(lower_agent(agent)), 2), run_errors());
    quote! {
        #docs
        #[allow(clippy::module_inception)]
        pub mod #module {
            #imports

            /// Sends the agent a message, and gives its response. What is not text is sent as JSON.
            #errors
            pub fn ask(
                client: &::agentbind::Client,
                input: impl ::std::convert::Into<::agentbind::exact::Value>,
            ) -> ::agentbind::Run<'_, Response> {
                TOOL.call(client, ::agentbind::agent::Args::new(input))
            }

            /// The agent as a tool, which is also how a mock names it.
            pub static TOOL: ::agentbind::tool::Tool<::agentbind::agent::Args, Response> = ::agentbind::tool::Tool::deep(#tool);

            /// The agent's `universalIdentifier`, which is also its `standardId`.
            pub const UNIVERSAL_IDENTIFIER: &str = #identifier;
            /// Its name in code.
            pub const NAME: &str = #name;
            /// Its name for people.
            pub const LABEL: &str = #label;
            /// What it does.
            pub const DESCRIPTION: ::std::option::Option<&str> = #description;
            /// An emoji, or the name of an icon.
            pub const ICON: ::std::option::Option<&str> = #icon;
            /// Its system prompt.
            pub const PROMPT: &str = #prompt;
            /// The model that it runs on.
            pub const MODEL_ID: super::ModelId = super::ModelId::#model;
            /// All that the manifest says of it.
            pub static AGENT: ::agentbind::agent::AgentInfo = #info;

            #response
        }
    }
}

/// The imports and the items for a reply in prose.
fn prose() -> (TokenStream, TokenStream) {
    let items = quote! {
        /// The agent replies in prose.
        pub type Response = String;

        /// Takes a model's reply as it is.
        ///
        /// # Errors
        ///
        /// Never, since the agent replies in prose.
        #[allow(clippy::unnecessary_wraps, reason = "every agent has the same `parse`")]
        pub fn parse(reply: &str) -> Result<Response, ::agentbind::agent::ReplyError> {
            Ok(reply.to_owned())
        }
    };
    (TokenStream::new(), items)
}

/// The imports and the items for a reply in JSON.
fn typed(response: &Response, types: &TypeTree, has_canonical: bool) -> (TokenStream, TokenStream) {
    let [imports, types] = types.module(None);
    let written = json_literal(&response.for_model);
    let canonical =
        if has_canonical { quote!(AGENT.canonical_schema) } else { quote!(RESPONSE_SCHEMA) };
    let items = quote! {
        /// The JSON Schema of a reply, as JSON text.
        pub const RESPONSE_SCHEMA: &str = #written;

        /// The JSON Schema of a reply, to send to a model as its response format.
        #[must_use]
        pub fn response_schema() -> exact::Value {
            __private::json_constant(RESPONSE_SCHEMA)
        }

        /// Reads a model's reply: bare JSON, JSON in a code fence, or JSON amid prose.
        ///
        /// # Errors
        ///
        /// If the reply has no JSON that fits the schema. The text of the error is meant to be sent to the model for another try.
        pub fn parse(reply: &str) -> ::std::result::Result<Response, ::agentbind::agent::ReplyError> {
            __private::parse_reply(reply, #canonical)
        }

        #types
    };
    // A property may give a module any name in lower case, so none but `exact` is imported.
    (quote!(#imports use ::agentbind::__private;), items)
}
