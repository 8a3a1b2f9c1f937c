//! `tools::<catalog>::<tool>`: arguments, output and `call`.

use agentbind_core::recipe::{Protocol, Style};
use agentbind_schema::{TYPES, docs, names, print};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::fields::Fields;
use super::memo::Memo;
use super::top_module::top_module;
use super::{Generator, imports};
use crate::model::Catalog;
use crate::plan::{Placement, RequestPart, Returns, Tool};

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
    let empty = print(quote! { #docs #[allow(clippy::module_inception)] pub mod #name {} });
    let mut source = empty.trim_end().trim_end_matches('}').to_owned();
    for module in modules(catalog, generator) {
        let printed = print(quote! { mod around { #module } });
        source.extend(["\n", &printed["mod around {\n".len()..printed.len() - "}\n".len()]]);
    }
    source + "}\n"
}

/// The module of each tool, and that of the types that they share.
pub fn modules(catalog: &Catalog, generator: &Generator) -> impl Iterator<Item = TokenStream> {
    let shared = generator.conventions.shares_types.then(|| generator.shared(&catalog.name));
    let types = shared.into_iter().map(|it| it.items(TYPES)).filter(|items| !items.is_empty());
    let types = types.map(|items| {
        quote! {
            /// The schemas that the catalog names, in the forms that results have.
            pub mod types { #items }
        }
    });
    catalog.tools.iter().map(|tool| module(tool, generator)).chain(types)
}

fn module(tool: &Tool, generator: &Generator) -> TokenStream {
    let name = generator.module_of(tool);
    let call_docs = docs(&format!("Calls `{}`.", tool.name));
    let about = [&tool.title, &tool.description].map(|text| text.as_deref().unwrap_or_default());
    let about = docs(&about.join("\n\n"));
    let docs = if about.is_empty() { &call_docs } else { &about };
    let (imports, types) = imports::split(match generator.conventions.shares_types {
        true => generator.shared(&tool.catalog).items(&name.to_string()),
        false => generator.own_types(tool).tokens(),
    });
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
    let new = if generator.has_deep_result(tool) { quote!(deep) } else { quote!(new) };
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
            pub static TOOL: recipe::Tool<Args, Output> = recipe::Tool::#new(#info);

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
