//! Writes a caller that uses all of some bindings, in the ways that the manual teaches.
//!
//! It has the modules of the bindings, each with a glob import of the real one, so that it can spell
//! a type as they do.

use agentbind_build::internal::emit::{Generator, modules};
use agentbind_build::internal::model::Project;
use agentbind_schema::names;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::{Fields, FnArg, Item, ItemEnum, ItemMacro, ItemStruct, Visibility};

/// It expects the bindings in `crate::<module>`.
pub fn of(project: &Project, module: &TokenStream) -> TokenStream {
    // Here no two types are one, so each is named by its own path.
    let generator = Generator::for_comparing(project);
    let catalogs = project.catalogs.iter().map(|catalog| {
        let name = names::snake(&catalog.name);
        let mut items = parsed(modules::of_catalog(catalog, &generator).collect());
        // The definitions of an MCP tool are named through the tool.
        let is_list = catalog.file.to_string_lossy().contains(".tools.");
        items.retain(|item| !(is_list && matches!(item, Item::Mod(it) if it.ident == "types")));
        let calls = mirror(&items, &quote!(crate::#module::tools::#name));
        quote!(pub mod #name { #calls })
    });
    let recipes =
        parsed(project.recipes.iter().map(|it| modules::recipe(it, &generator)).collect());
    let recipes = (!recipes.is_empty()).then(|| mirror(&recipes, &quote!(crate::#module::recipes)));
    quote! { pub mod tools { #(#catalogs)* } pub mod recipes { #recipes } }
}

fn parsed(tokens: TokenStream) -> Vec<Item> {
    syn::parse2::<syn::File>(tokens).unwrap().items
}

fn mirror(items: &[Item], real: &TokenStream) -> TokenStream {
    let is_built = |name: &syn::Ident| {
        items.iter().any(|item| matches!(item, Item::Macro(it) if table(it, "build").is_some_and(|it| name == &it[0].to_string())))
    };
    let uses = items.iter().map(|item| match item {
        Item::Use(import) if matches!(import.vis, Visibility::Inherited) => quote!(#import),
        Item::Mod(module) => {
            let name = &module.ident;
            let inner = mirror(&module.content.as_ref().unwrap().1, &quote!(#real::#name));
            quote!(pub mod #name { #inner })
        }
        Item::Struct(it) => function(of_struct(it, is_built(&it.ident))),
        Item::Enum(it) => function(of_enum(it)),
        Item::Macro(it) => of_table(it).map(function).unwrap_or_default(),
        Item::Type(syn::ItemType { ident, ty, .. }) => function(quote!((it: #ident) -> #ty { it })),
        Item::Fn(it) if it.sig.ident != "until" && it.sig.ident != "finish" => {
            let syn::Signature { ident, generics, inputs, output, .. } = &it.sig;
            let names = inputs
                .iter()
                .map(|input| if let FnArg::Typed(it) = input { &it.pat } else { panic!() });
            function(quote!(#generics(#inputs) #output { #ident(#(#names),*) }))
        }
        _ => TokenStream::new(),
    });
    quote!(pub use #real::*; #(#uses)*)
}

fn function(rest: TokenStream) -> TokenStream {
    quote!(const _: () = { fn calls #rest };)
}

/// Reads each field, and makes a result as a mock does.
fn of_struct(ItemStruct { ident, fields, attrs, .. }: &ItemStruct, is_built: bool) -> TokenStream {
    let Fields::Named(fields) = fields else { return quote!((_: #ident) {}) };
    let (names, types): (Vec<_>, Vec<_>) =
        fields.named.iter().map(|it| (&it.ident, &it.ty)).unzip();
    let is_result = !is_built && quote!(#(#attrs)*).to_string().contains("Default ,");
    let literal =
        is_result.then(|| quote!(#ident { #(#names: it.#names,)* ..Default::default() };));
    quote!((it: #ident) { #(let _: &#types = &it.#names;)* #literal })
}

fn of_enum(ItemEnum { ident, variants, .. }: &ItemEnum) -> TokenStream {
    let arms = variants.iter().map(|syn::Variant { ident: name, fields, .. }| {
        match fields.iter().next() {
            Some(syn::Field { ty, .. }) => quote!(#ident::#name(inner) => { let _: #ty = inner; }),
            None => quote!(#ident::#name => {}),
        }
    });
    quote!((it: #ident) { match it { #(#arms)* } })
}

fn table(call: &ItemMacro, name: &str) -> Option<Vec<TokenTree>> {
    (call.mac.path.segments.last()?.ident == name)
        .then(|| call.mac.tokens.clone().into_iter().collect())
}

/// Converts a result form, or builds arguments with every setter.
fn of_table(call: &ItemMacro) -> Option<TokenStream> {
    if let Some([name, source]) = table(call, "try_from").as_deref() {
        return Some(quote!((it: #source) { let _ = #name::try_from(it); }));
    }
    let table = table(call, "build")?;
    let (name, optional, required) = (&table[0], entries(table.get(1)), entries(table.get(3)));
    let value = |(_, ty): &(_, TokenStream)| quote!(crate::any::<#ty>());
    let set = |entry: &(TokenTree, _)| {
        let (setter, value) = (&entry.0, value(entry));
        quote!(.#setter(#value))
    };
    let (given, optional) = (required.iter().map(set), optional.iter().map(set));
    let made = match &required[..] {
        [_, _, ..] => quote!(#name::builder() #(#given)* .build()),
        only => {
            let value = only.first().map(value);
            quote!(#name::new(#value))
        }
    };
    Some(quote!(() -> #name { #made #(#optional)* }))
}

/// The setter and the type of each `name = kind(Type)`.
fn entries(list: Option<&TokenTree>) -> Vec<(TokenTree, TokenStream)> {
    let Some(TokenTree::Group(list)) = list else { return Vec::new() };
    let tokens: Vec<_> = list.stream().into_iter().collect();
    let entry = |window: &[TokenTree]| match window {
        [setter, _, TokenTree::Ident(kind), TokenTree::Group(ty)] => {
            let (ty, is_list) = (ty.stream(), kind == "all" || kind == "each");
            Some((setter.clone(), if is_list { quote!(Vec<#ty>) } else { ty }))
        }
        _ => None,
    };
    tokens.windows(4).filter_map(entry).collect()
}
