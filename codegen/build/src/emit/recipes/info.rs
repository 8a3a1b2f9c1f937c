//! The constants that describe a recipe's manifest, and the plan that the engine runs.

use agentbind_core::plan::Criterion;
use agentbind_core::recipe::{ExternalCall, Tolerated};
use agentbind_schema::{json_literal, names, number};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::outputs::OutputField;
use super::step::{StepModule, beside_steps};
use crate::emit::fields::Fields;
use crate::emit::{embed, step_enum};
use crate::plan::{Caller, Cost, FileHeader, Recipe, Step};

/// The names that [`constants`] and `run` use. Steps become modules beside them, so all that
/// lives in the namespace of types starts with a capital or an underscore.
pub fn imports(recipe: &Recipe) -> TokenStream {
    let any = |has: fn(Step) -> bool| recipe.steps().any(has);
    let names = [
        ("ExternalCall", any(|step| step.external_call != ExternalCall::None)),
        ("Mapping", any(|step| !step.setters.is_empty())),
        ("Market", recipe.model.manifest.market.is_some()),
        ("OutputInfo", !recipe.outputs.is_empty()),
        ("RecipeInfo", true),
        ("Status", true),
        ("StepInfo", true),
        ("Tier", true),
        ("Tolerated", any(|step| !step.tolerate.is_empty())),
    ];
    let names = names.iter().filter(|(_, used)| *used).map(|(name, _)| format_ident!("{name}"));
    let of_step_enum = step_enum::imports();
    let tools =
        any(|step| step.model.tool.is_some() && step.agent().is_none()).then(
            || match beside_steps(recipe, "tools") {
                name if name == "tools" => quote!(
                    use super::super::tools;
                ),
                name => quote!(use super::super::tools as #name;),
            },
        );
    quote! {
        #of_step_enum
        use ::agentbind::recipe::{#(#names),*};
        use ::agentbind::{Client, Run, __private::into_value, tool::Protocol};
        #tools
    }
}

/// The constants of a recipe's module.
pub fn constants(recipe: &Recipe, modules: &[StepModule], fields: &[OutputField]) -> TokenStream {
    let manifest = &recipe.model.manifest;
    let outputs = recipe.outputs.iter().map(|it| (&it.name, &it.value.text));
    let info = Fields::of(quote!(RecipeInfo))
        .set("id", quote!(ID))
        .set("title", quote!(TITLE))
        .set("description", quote!(DESCRIPTION))
        .set("output_contract", &manifest.output_contract)
        .some("market", manifest.market.as_ref().map(|it| word(quote!(Market), it.as_str())))
        .set("required_tier", word(quote!(Tier), recipe.tier().as_str()))
        .set("status", word(quote!(Status), recipe.status().as_str()))
        .set_if(manifest.r#async, "is_async", true)
        .set_if(manifest.llm_required, "llm_required", true)
        .some("quota", recipe.quota())
        .some("estimated_runtime", recipe.estimated_runtime())
        .some("max_symbols", recipe.terms.max_symbols.map(|it| number(it as i128)))
        .some("failure_fallback", recipe.terms.fallback.as_ref())
        .some("guardrail", recipe.guardrail())
        .some("note", recipe.note())
        .list("inputs", recipe.input_names())
        .list(
            "outputs",
            outputs.map(|(name, path)| quote!(OutputInfo { name: #name, path: #path })),
        )
        .list("steps", recipe.steps().map(|step| step_info(recipe, &step)))
        .finish();
    let (id, title, description) = (&recipe.id, &manifest.title, &manifest.description);
    let plan = embed::json(serde_json::to_value(&recipe.plan), 2);
    let types = recipe.steps().zip(modules).map(|(step, module)| step_types(&step, module));
    let readers = fields.iter().filter_map(|it| it.read.as_ref());
    let FileHeader { version, generated_at, note } = &*recipe.model.header;
    let (note, Cost { calls, paid_calls }) = (note.iter(), recipe.cost());
    let [calls, paid_calls] = [calls, paid_calls].map(|count| {
        count.map(|it| number(it.into())).map_or(quote!(None), |count| quote!(Some(#count)))
    });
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
        /// The most calls that a run makes, apart from retries and polling. `None` if it has no bound.
        pub const MAX_CALLS: Option<u64> = #calls;
        /// The same, of the calls that are paid for: those of steps with an `external_call`.
        pub const MAX_PAID_CALLS: Option<u64> = #paid_calls;

        /// All that the manifest says of the recipe.
        pub static RECIPE: RecipeInfo = #info;

        /// What a run follows, with the tool and the types of each step and the type of each output.
        pub(crate) static PLAN: __private::Embedded =
            __private::Embedded::recipe(#plan, &[#(#types),*], &[#(#readers),*]);
    }
}

/// The variant of one of the engine's enums for a word of the format.
fn word(of: TokenStream, word: &str) -> TokenStream {
    let variant = names::pascal(word);
    quote!(#of::#variant)
}

fn step_types(step: &Step, module: &StepModule) -> TokenStream {
    let (reader, module) = (&module.types.reader, &module.name);
    // Without a path the arguments are whole, and checked, before the first call.
    let input = match !step.setters.is_empty() && matches!(step.model.caller, Caller::Listed(_)) {
        true => quote!(Some(__private::check::<#module::Input>)),
        false => quote!(None),
    };
    quote! {
        __private::StepTypes {
            tool: #module::TOOL.embedded(),
            input: #input,
            output: __private::#reader::<#module::Output>,
        }
    }
}

fn step_info(recipe: &Recipe, step: &Step) -> TokenStream {
    let manifest = &step.model.manifest;
    let mappings = |are_texts: bool| {
        let setters = step.setters.iter().filter(move |it| it.is_text() == are_texts);
        let written = setters.map(|it| (&it.parameter, it.written()));
        written.map(|(parameter, path)| quote!(Mapping { parameter: #parameter, path: #path }))
    };
    let text = |it: &Criterion| it.condition.text.clone();
    let payer = word(quote!(ExternalCall), step.external_call.as_str());
    Fields::of(quote!(StepInfo))
        .set("id", &step.id)
        .set("description", &manifest.description)
        .set("tool", &step.tool.name)
        .set("protocol", word(quote!(Protocol), step.protocol.as_str()))
        .set_if(step.external_call != ExternalCall::None, "external_call", payer)
        .list("depends_on", recipe.ids(&step.depends_on))
        .some("input_from", manifest.input_from.clone().flatten())
        .list("input_map", mappings(false))
        .list("text", mappings(true))
        .some("for_each", step.each.as_ref().map(|it| &it.text))
        .some("max_pages", step.max_pages.map(|it| number(it as i128)))
        .list("when", step.when.iter().map(text))
        .list("until", step.until.iter().map(text))
        .list("tolerate", step.tolerate.iter().map(tolerated))
        .some("open", step.open.as_ref().map(|names| quote!(&[#(#names),*])))
        .some("max_items", step.max_items.map(|it| number(it as i128)))
        .set_if(!step.fixed.is_empty(), "fixed_params", json_literal(&step.fixed.clone().into()))
        .finish()
}

fn tolerated(failure: &Tolerated) -> TokenStream {
    let Tolerated::Status(status) = failure else { return quote!(Tolerated::Refused) };
    let status = Literal::u16_unsuffixed(*status);
    quote!(Tolerated::Status(#status))
}
