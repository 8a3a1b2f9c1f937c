//! The static description of a recipe, which the engine runs.

// A field of the plan that is bound here and not printed is a mistake.
#![deny(unused_variables)]

use agentbind_core::recipe::path::Facet;
use agentbind_core::recipe::{ExternalCall, Tolerated};
use agentbind_schema::{json_literal, names, number};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::outputs::OutputField;
use super::step::{StepModule, beside_steps};
use crate::emit::fields::Fields;
use crate::emit::step_enum;
use crate::plan::{Caller, Control, Cost, FileHeader, Mapping, Recipe, Step, Tested};

/// The names that [`constants`] and `run` use. Steps become modules beside them, so all that
/// lives in the namespace of types starts with a capital or an underscore.
pub fn imports(recipe: &Recipe) -> TokenStream {
    let any = |has: fn(&Step) -> bool| recipe.steps.iter().any(has);
    let names = [
        ("Condition", any(|step| !step.control.when.is_empty() || !step.control.until.is_empty())),
        ("ExternalCall", any(|step| step.external_call != ExternalCall::None)),
        ("Mapping", any(|step| step.mappings().next().is_some())),
        ("Market", recipe.market.is_some()),
        ("OutputInfo", !recipe.outputs.is_empty()),
        ("RecipeInfo", true),
        ("Status", true),
        ("StepInfo", true),
        ("Tier", true),
        ("Tolerated", any(|step| !step.control.tolerate.is_empty())),
    ];
    let names = names.iter().filter(|(_, used)| *used).map(|(name, _)| format_ident!("{name}"));
    let of_step_enum = step_enum::imports();
    let tools =
        any(|step| step.tool.is_some() && step.agent().is_none()).then(|| {
            match beside_steps(recipe, "tools") {
                name if name == "tools" => quote!(
                    use super::super::tools;
                ),
                name => quote!(use super::super::tools as #name;),
            }
        });
    quote! {
        #of_step_enum
        use ::agentbind::recipe::{#(#names),*};
        use ::agentbind::{Client, Run, __private::into_value, tool::Protocol};
        #tools
    }
}

/// The constants of a recipe's module.
pub fn constants(recipe: &Recipe, modules: &[StepModule], fields: &[OutputField]) -> TokenStream {
    let Recipe {
        id,
        title,
        description,
        output_contract,
        market,
        required_tier,
        status,
        is_async,
        llm_required,
        quota,
        estimated_runtime,
        max_symbols,
        failure_fallback,
        guardrail,
        note,
        steps,
        order: _,
        input,
        outputs: _,
        header,
    } = recipe;
    let defaults = input.as_ref().map(|it| it.defaults.clone()).unwrap_or_default();
    let info = Fields::of(quote!(RecipeInfo))
        .set("id", quote!(ID))
        .set("title", quote!(TITLE))
        .set("description", quote!(DESCRIPTION))
        .set("output_contract", output_contract)
        .some("market", market.map(|market| word(quote!(Market), market.as_str())))
        .set("required_tier", word(quote!(Tier), required_tier.as_str()))
        .set("status", word(quote!(Status), status.as_str()))
        .set_if(*is_async, "is_async", true)
        .set_if(*llm_required, "llm_required", true)
        .some("quota", quota.as_ref())
        .some("estimated_runtime", estimated_runtime.as_ref())
        .some("max_symbols", max_symbols.map(|it| number(it as i128)))
        .some("failure_fallback", failure_fallback.as_ref())
        .some("guardrail", guardrail.as_ref())
        .some("note", note.as_ref())
        .list("inputs", input.iter().flat_map(|it| &it.names))
        .some("made_secret", recipe.made_secret(&[]))
        .list("secret_inputs", input.iter().flat_map(|it| &it.secrets))
        .set_if(
            input.is_some(),
            "input_schema",
            input.as_ref().map(|it| json_literal(it.schema.as_value())),
        )
        .set_if(!defaults.is_empty(), "input_defaults", json_literal(&defaults.into()))
        .list("outputs", fields.iter().filter_map(|it| it.info.as_ref()))
        .list("steps", steps.iter().zip(modules).map(|(step, it)| step_info(recipe, step, it)))
        .finish();
    let FileHeader { version, generated_at, note } = &**header;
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
    }
}

/// The variant of one of the engine's enums for a word of the format.
fn word(of: TokenStream, word: &str) -> TokenStream {
    let variant = names::pascal(word);
    quote!(#of::#variant)
}

fn step_info(recipe: &Recipe, step: &Step, module: &StepModule) -> TokenStream {
    // The step's module declares its tool.
    let Step {
        id,
        description,
        protocol,
        external_call,
        input_from,
        max_items,
        tool_name: _,
        tool: _,
        depends_on,
        arguments: _,
        caller,
        is_closed: _,
        control,
        tested,
    } = step;
    let Control {
        for_each,
        max_pages,
        when,
        until,
        tolerate,
        may_be_skipped: _,
        may_skip_elements: _,
        may_inherit_losses: _,
    } = control;
    let (reader, module) = (&module.types.reader, &module.name);
    let (text, input_map): (Vec<_>, Vec<_>) = step.mappings().partition(|it| it.is_text);
    let fixed_params = step.fixed_params();
    // Without a path the arguments are whole, and checked, before the first call.
    let check_input = step.mappings().next().is_some() && matches!(caller, Caller::Listed(_));
    let payer = word(quote!(ExternalCall), external_call.as_str());
    Fields::of(quote!(StepInfo))
        .set("id", id)
        .set("description", description)
        .set("tool", quote!(#module::TOOL.info()))
        .set("protocol", word(quote!(Protocol), protocol.as_str()))
        .set_if(*external_call != ExternalCall::None, "external_call", payer)
        .list("depends_on", recipe.ids(depends_on))
        .some("input_from", input_from.as_ref())
        .list("input_map", input_map.into_iter().map(mapping))
        .list("text", text.into_iter().map(mapping))
        .some("for_each", for_each.as_ref())
        .some("max_pages", max_pages.map(|it| number(it as i128)))
        .list("when", when.iter().map(|text| condition(text, &tested[text])))
        .list("until", until.iter().map(|text| condition(text, &tested[text])))
        .list("tolerate", tolerate.iter().map(tolerated))
        .some("open", step.open_parameters().map(|names| quote!(&[#(#names),*])))
        .set_if(control.has_gaps(), "has_gaps", true)
        .set_if(control.may_lose_elements(Facet::Value), "may_lose_elements", true)
        .some("max_items", max_items.map(|it| number(it as i128)))
        .set_if(!fixed_params.is_empty(), "fixed_params", json_literal(&fixed_params.into()))
        .some("check_input", check_input.then(|| quote!(&__private::check::<#module::Input>)))
        .some("read_result", Some(quote!(&__private::#reader::<#module::Output>)))
        .finish()
}

fn mapping(mapping: &Mapping) -> TokenStream {
    let Mapping {
        parameter,
        keys,
        path,
        is_text: _,
        optional,
        joined,
        nullable,
        nullable_elements,
    } = mapping;
    let constructor = if *optional { quote!(optional) } else { quote!(required) };
    let marks =
        [(joined, "joined"), (nullable, "nullable"), (nullable_elements, "nullable_elements")];
    let marks =
        marks.iter().filter(|(is_set, _)| **is_set).map(|(_, name)| format_ident!("{name}"));
    let nested = (keys.len() > 1).then(|| quote!(.nested(&[#(#keys),*])));
    quote!(Mapping::#constructor(#parameter, #path) #(.#marks())* #nested)
}

fn condition(text: &str, Tested { schema, fields }: &Tested) -> TokenStream {
    let schema = schema.iter().map(json_literal);
    let fields = (!fields.is_empty()).then(|| quote!(.among(&[#(#fields),*])));
    quote!(Condition::new(#text) #(.fitting(#schema))* #fields)
}

fn tolerated(failure: &Tolerated) -> TokenStream {
    let Tolerated::Status(status) = failure else { return quote!(Tolerated::Refused) };
    let status = Literal::u16_unsuffixed(*status);
    quote!(Tolerated::Status(#status))
}
