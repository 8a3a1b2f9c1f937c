//! `tools::<catalog>::<tool>`: arguments, output and `call`.

use agentbind_core::recipe::{Protocol, Style};
use agentbind_schema::{Mode, Module, docs, names, print};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::fields::Fields;
use super::imports;
use super::memo::{self, Memo};
use super::top_module::top_module;
use crate::model::Catalog;
use crate::options::Options;
use crate::plan::{Placement, RequestPart, Returns, Tool};

/// The module `tools`.
pub fn all(catalogs: &[Catalog], options: &Options, memo: &mut dyn Memo) -> String {
    let text = |each| {
        memo.text(&|| memo::of_catalog(each), &mut || print(catalog(each, options.json_schema)))
    };
    let modules: Vec<_> = catalogs.iter().map(text).collect();
    top_module("tools", "The tools of each catalog.", &modules.join("\n"))
}

fn catalog(catalog: &Catalog, json_schema: bool) -> TokenStream {
    let name = names::snake(&catalog.name);
    let docs = docs(&format!("The tools of the catalog `{}`.", catalog.name));
    let tools = catalog.tools.iter().map(|tool| module(tool, json_schema));
    quote! {
        #docs
        #[allow(clippy::module_inception)]
        pub mod #name { #(#tools)* }
    }
}

/// The types of a tool's module. Steps name them too.
pub fn types(tool: &Tool, json_schema: bool) -> Module {
    let mut module = Module::new().json_schema(json_schema).reserve(&["Args", "Output"]);
    if let Some(schema) = &tool.input {
        module.add("Args", schema, Mode::Exact);
        module.hide_secrets(&tool.secrets);
    }
    if let Some(schema) = &tool.output {
        module.add("Output", schema, Mode::Open);
    }
    module
}

/// The path of a tool's module from the module `tools`.
pub fn path(tool: &Tool) -> TokenStream {
    let (catalog, name) = (names::snake(&tool.catalog), names::snake(&tool.rust_name));
    quote!(#catalog::#name)
}

pub fn module(tool: &Tool, json_schema: bool) -> TokenStream {
    let name = names::snake(&tool.rust_name);
    let call_docs = docs(&format!("Calls `{}`.", tool.name));
    let about = [&tool.title, &tool.description].map(|text| text.as_deref().unwrap_or_default());
    let about = docs(&about.join("\n\n"));
    let docs = if about.is_empty() { &call_docs } else { &about };
    let (imports, types) = imports::split(types(tool, json_schema).tokens());
    let imports = if imports.is_empty() {
        quote!(
            use ::agentbind::exact;
        )
    } else {
        imports
    };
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
    let info = info(tool);
    quote! {
        #docs
        pub mod #name {
            #imports
            use ::agentbind::recipe;

            #call_docs
            pub fn call(client: &::agentbind::Client, args: Args) -> recipe::Run<'_, Output> {
                TOOL.call(client, &args)
            }

            /// The tool's description, which is also how a mock names it.
            pub static TOOL: recipe::Tool<Args, Output> = recipe::Tool::new(#info);

            #untyped_args
            #untyped_output
            #types
        }
    }
}

#[deny(unused_variables)]
fn info(tool: &Tool) -> TokenStream {
    // The module's name, docs and types stand for the fields that are left out.
    let Tool {
        name,
        catalog,
        protocol,
        route,
        read_only,
        idempotent,
        secrets,
        placements,
        style: usual_style,
        styles,
        media_type,
        returns,
        rust_name: _,
        at: _,
        title: _,
        description: _,
        input: _,
        output: _,
        inferred: _,
    } = tool;
    let places = placements.iter().map(place);
    let styles = styles.iter().map(|(name, it)| (name, style(*it)));
    let is_json = media_type.as_deref() == Some(Tool::JSON);
    let media_type = media_type.as_ref().map_or(quote!(None), |it| quote!(Some(#it)));
    let result = match returns {
        Returns::Unknown => quote!(Unknown),
        Returns::Json => quote!(Json),
        Returns::Text(media_type) => quote!(Text(#media_type)),
        Returns::JsonOrText => quote!(JsonOrText),
    };
    Fields::of(quote!(recipe::ToolInfo))
        .set("name", name)
        .some("catalog", Some(catalog))
        .set_if(*protocol == Protocol::Rest, "protocol", quote!(recipe::Protocol::Rest))
        .some("route", route.as_ref())
        .set_if(*read_only, "read_only", true)
        .set_if(*idempotent, "idempotent", true)
        .list("secrets", secrets)
        .list("places", places)
        .set_if(*usual_style != Style::Joined, "style", style(*usual_style))
        .list("styles", styles.map(|(name, style)| quote!((#name, #style))))
        .set_if(!is_json, "media_type", media_type)
        .set_if(*returns != Returns::Unknown, "returns", quote!(recipe::Returns::#result))
        .finish()
}

fn style(style: Style) -> TokenStream {
    let variant = format_ident!("{style:?}");
    quote!(recipe::Style::#variant)
}

fn place(Placement { parameter, part, wire_name }: &Placement) -> TokenStream {
    let place = match part {
        RequestPart::Path => quote!(Path(#wire_name)),
        RequestPart::Query => quote!(Query(#wire_name)),
        RequestPart::Header => quote!(Header(#wire_name)),
        RequestPart::Field => quote!(Field(#wire_name)),
        RequestPart::Body => quote!(Body),
    };
    quote!((#parameter, recipe::Place::#place))
}
