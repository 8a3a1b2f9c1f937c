//! `tools::<catalog>::<tool>`: arguments, output and `call`.

use agentbind_schema::{TYPES, docs, names, print_nested, print_opening};
use proc_macro2::TokenStream;
use quote::quote;

use super::memo::Memo;
use super::top_module::{run_errors, top_module};
use super::{Generator, api, embed};
use crate::model::Catalog;
use crate::plan::{Tool, lower_tool};

/// The module `tools`.
pub fn all(catalogs: &[Catalog], generator: &Generator, memo: &mut dyn Memo) -> String {
    let text = |each: &Catalog| {
        memo.text(&|| generator.fingerprint(&each.name), &mut || catalog(each, generator))
    };
    let modules: Vec<_> = catalogs.iter().map(text).collect();
    top_module("tools", "The tools of each catalog.", &modules.join("\n"))
}

/// Its modules are printed one at a time, so that the tokens of all are never held at once.
fn catalog(catalog: &Catalog, generator: &Generator) -> String {
    let name = names::snake(&catalog.name);
    let docs = docs(&format!("The tools of the catalog `{}`.", catalog.name));
    let mut source =
        print_opening(quote! { #docs #[allow(clippy::module_inception)] pub mod #name {} });
    for module in modules(catalog, generator) {
        source.extend(["\n", &print_nested(module)]);
    }
    source + "}\n"
}

/// The set-up of its server, the module of each tool, and that of the types that they share.
pub fn modules(catalog: &Catalog, generator: &Generator) -> impl Iterator<Item = TokenStream> {
    let tree = generator.types_of(&catalog.name);
    let types = tree.has_named_types().then(|| {
        let [imports, items] = tree.module(Some(TYPES));
        quote! {
            /// The schemas that the catalog names, in the forms that results have.
            pub mod types { #imports #items }
        }
    });
    let tools = catalog.tools.iter().map(|tool| module(tool, generator));
    catalog.api.iter().map(api::items).chain(tools).chain(types)
}

fn module(tool: &Tool, generator: &Generator) -> TokenStream {
    let name = generator.module_of(tool);
    let call_docs = docs(&format!("Calls `{}`.", tool.name));
    let about = [&tool.title, &tool.description].map(|text| text.as_deref().unwrap_or_default());
    let (about, errors) = (about.join("\n\n"), run_errors());
    let docs = if about.trim().is_empty() { call_docs.clone() } else { docs(&about) };
    let [imports, types] = generator.types_of(&tool.catalog).module(Some(&name.to_string()));
    let untyped_args = tool.input.is_none().then(|| {
        quote! {
            /// The arguments, as a JSON object. The tool has no schema for them.
            pub type Args = exact::Value;
        }
    });
    let untyped_output = tool.output.is_none().then(|| {
        quote! {
            /// The result. The tool has no schema for it.
            pub type Output = exact::Value;
        }
    });
    let (info, failure) = (embed::json(serde_json::to_value(lower_tool(tool)), 3), failure(tool));
    // Only its functions are, since recipes, mocks and the registry name the rest.
    let deprecated = tool.deprecated.then(|| quote!(#[deprecated]));
    let pages = tool.paging.as_ref().map(|_| {
        quote! {
            /// Its pages, from the one that `args` asks for. Each is fetched when it is needed.
            #deprecated
            pub fn pages(client: &::agentbind::Client, args: Args) -> ::agentbind::tool::Pages<'_, Output> {
                TOOL.pages(client, args)
            }
        }
    });
    let stream = stream(tool, deprecated.as_ref());
    let new = if generator.has_deep_result(tool) { quote!(deep) } else { quote!(new) };
    quote! {
        #docs
        pub mod #name {
            #imports

            #call_docs
            #errors
            #deprecated
            pub fn call(client: &::agentbind::Client, args: Args) -> ::agentbind::Run<'_, Output> {
                TOOL.call(client, args)
            }

            #pages
            #stream

            /// The tool's description, which is also how a mock names it.
            pub static TOOL: ::agentbind::tool::Tool<Args, Output> = ::agentbind::tool::Tool::#new(#info);

            #untyped_args
            #untyped_output
            #types
            #failure
        }
    }
}

/// `stream` and `STREAM`.
fn stream(tool: &Tool, deprecated: Option<&TokenStream>) -> Option<TokenStream> {
    let info = embed::json(serde_json::to_value(lower_tool(&tool.streaming()?)), 3);
    Some(quote! {
        /// The items of its stream, each as soon as the server has sent it.
        #deprecated
        pub fn stream(client: &::agentbind::Client, args: Args) -> ::agentbind::tool::Items<'_, Item> {
            STREAM.stream(client, args)
        }

        /// The description of its stream, which is also how a mock names that.
        pub static STREAM: ::agentbind::tool::Tool<Args, ::std::vec::Vec<Item>> = ::agentbind::tool::Tool::deep(#info);
    })
}

/// `Failure::of`.
fn failure(tool: &Tool) -> Option<TokenStream> {
    tool.failure.as_ref()?;
    Some(quote! {
        impl Failure {
            /// The body with which the server failed this tool's call, if that is the error.
            #[must_use]
            pub fn of(error: &::agentbind::Error) -> Option<Self> {
                ::agentbind::__private::failure(error, TOOL.info())
            }
        }
    })
}
