//! The static description of a recipe, which the engine runs.

use agentbind_core::exact::Value;
use agentbind_schema::json_literal;
use agentbind_schema::names;
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::step::StepModule;
use crate::emit::fields::Fields;
use crate::model::{Caller, Edition, Mapping, Recipe, Step};

/// The names that [`constants`] and `run` use. Steps become modules beside them, so all that
/// lives in the namespace of types starts with a capital or an underscore.
pub fn imports(recipe: &Recipe) -> TokenStream {
    let any = |has: fn(&Step) -> bool| recipe.steps.iter().any(has);
    let names = [
        ("ExternalCall", any(|step| step.manifest.external_call.as_str() != "none")),
        ("Mapping", any(|step| !step.mappings.is_empty())),
        ("Market", recipe.manifest.market.is_some()),
        ("Protocol", true),
        ("RecipeInfo", true),
        ("Run", true),
        ("Status", true),
        ("StepInfo", true),
        ("Tier", true),
    ];
    let names = names.iter().filter(|(_, used)| *used).map(|(name, _)| format_ident!("{name}"));
    quote! {
        use ::agentbind::__private::serde::{Deserialize, Serialize};
        use ::agentbind::recipe::{#(#names),*};
        use ::agentbind::{__private, Client, exact::to_value};
    }
}

/// The constants of a recipe's module.
pub fn constants(recipe: &Recipe, modules: &[StepModule]) -> TokenStream {
    let manifest = &recipe.manifest;
    let (id, title, description) = (recipe.id(), &manifest.title, &manifest.description);
    let market = manifest.market.as_ref().map(|market| word(quote!(Market), market.as_str()));
    let info = Fields::of(quote!(RecipeInfo))
        .set("id", quote!(ID))
        .set("title", quote!(TITLE))
        .set("description", quote!(DESCRIPTION))
        .set("output_contract", &manifest.output_contract)
        .some("market", market)
        .set("required_tier", word(quote!(Tier), manifest.required_tier.as_str()))
        .set("status", word(quote!(Status), manifest.status.as_str()))
        .set_if(manifest.r#async, "is_async", true)
        .set_if(manifest.llm_required, "llm_required", true)
        .some("quota", text(&manifest.quota))
        .some("estimated_runtime", text(&manifest.estimated_runtime))
        .some("max_symbols", recipe.max_symbols.map(Literal::usize_unsuffixed))
        .some("failure_fallback", text(&manifest.failure_fallback))
        .some("guardrail", text(&manifest.guardrail))
        .some("note", text(&manifest.note))
        .list(
            "steps",
            recipe.steps.iter().zip(modules).map(|(step, it)| step_info(recipe, step, it)),
        )
        .finish();
    let Edition { version, generated_at, note } = &*recipe.edition;
    let note = note.iter();
    quote! {
        /// The recipe's id.
        pub const ID: &str = #id;
        /// Its title.
        pub const TITLE: &str = #title;
        /// What it does.
        pub const DESCRIPTION: &str = #description;
        /// The `version` of its file.
        pub const FILE_VERSION: &str = #version;
        /// When its file was written.
        pub const GENERATED_AT: &str = #generated_at;
        #(
            /// The note at the top of its file.
            pub const FILE_NOTE: &str = #note;
        )*

        /// All that the manifest says of the recipe.
        pub static RECIPE: RecipeInfo = #info;
    }
}

/// A field that may be absent or `null`.
pub fn text(field: &Option<Option<String>>) -> Option<&str> {
    field.as_ref()?.as_deref()
}

/// The variant of one of the engine's enums for a word of the format.
fn word(of: TokenStream, word: &str) -> TokenStream {
    let variant = names::pascal(word);
    quote!(#of::#variant)
}

fn step_info(recipe: &Recipe, step: &Step, module: &StepModule) -> TokenStream {
    let manifest = &step.manifest;
    let StepModule { name: module, has_own_output, .. } = module;
    let external_call = manifest.external_call.as_str();
    let fixed_params = Value::from_iter(step.fixed_params.clone());
    // Without an `input_map` the arguments are whole, and checked, before the first call.
    let check_input = !step.mappings.is_empty() && matches!(step.caller, Caller::Listed(_));
    Fields::of(quote!(StepInfo))
        .set("id", step.id())
        .set("description", &manifest.description)
        .set("tool", quote!(#module::TOOL.info()))
        .set("protocol", word(quote!(Protocol), manifest.transport.as_str()))
        .set_if(external_call != "none", "external_call", word(quote!(ExternalCall), external_call))
        .list("depends_on", step.depends_on.iter().map(|&parent| recipe.steps[parent].id()))
        .some("input_from", text(&manifest.input_from))
        .list("input_map", step.mappings.iter().map(mapping))
        .some("max_items", step.max_items.map(Literal::usize_unsuffixed))
        .set_if(!step.fixed_params.is_empty(), "fixed_params", json_literal(&fixed_params))
        .some("check_input", check_input.then(|| quote!(&__private::check::<#module::Input>)))
        .some("read_result", has_own_output.then(|| quote!(&__private::read::<#module::Output>)))
        .finish()
}

fn mapping(Mapping { parameter, path, optional, joined, .. }: &Mapping) -> TokenStream {
    let constructor = if *optional { quote!(optional) } else { quote!(required) };
    let joined = joined.then(|| quote!(.joined()));
    quote!(Mapping::#constructor(#parameter, #path) #joined)
}
