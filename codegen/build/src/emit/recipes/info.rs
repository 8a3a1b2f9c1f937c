//! The constants that describe a recipe's manifest, and the plan that the engine runs.

use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::{ExternalCall, Tolerated};
use agentbind_schema::{json_literal, names, number};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::outputs::OutputField;
use super::step::{StepModule, beside_steps};
use crate::emit::fields::Fields;
use crate::emit::{embed, step_enum};
use crate::plan::{Action, Caller, Cost, FileHeader, Recipe, Step};

/// The names that [`constants`] and `run` use. Steps become modules beside them, so all that
/// lives in the namespace of types starts with a capital or an underscore.
pub fn imports(recipe: &Recipe) -> TokenStream {
    let calls = || recipe.steps().flat_map(|step| [Some(step), step.undo()]).flatten();
    let any = |has: fn(Step) -> bool| calls().any(has);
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
        ("UndoInfo", any(|step| step.plan.undo.is_some())),
    ];
    let names = names.iter().filter(|(_, used)| *used).map(|(name, _)| format_ident!("{name}"));
    let of_step_enum = step_enum::imports();
    let tools =
        any(|step| step.model.tool.as_ref().is_some_and(|it| !it.catalog.is_empty())).then(|| {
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
        use ::agentbind::{Client, Run, exact::to_value, tool::Protocol};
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
    let is_workflow = recipe.model.is_workflow();
    let generated_at = (!is_workflow).then_some(generated_at).into_iter();
    let most_calls = match is_workflow {
        true => {
            " The most calls that a run makes, with its `retry` actions. `None` if a jump leads back."
        }
        false => {
            " The most calls that a run makes, apart from retries and polling. `None` if it has no bound."
        }
    };
    let [of_id, of_info] = ["The {}'s id", "All that the manifest says of the {}"]
        .map(|it| format!(" {}.", it.replace("{}", recipe.model.noun())));
    quote! {
        #[doc = #of_id]
        pub const ID: &str = #id;
        /// Its title.
        pub const TITLE: &str = #title;
        /// What it does.
        pub const DESCRIPTION: &str = #description;
        /// The `version` of its file.
        pub const FILE_VERSION: &str = #version;
        #(
            /// When its file was written.
            pub const GENERATED_AT: &str = #generated_at;
        )*
        #(
            /// The note at the top of its file.
            pub const FILE_NOTE: &str = #note;
        )*
        #[doc = #most_calls]
        pub const MAX_CALLS: Option<u64> = #calls;
        /// The same, of the calls that are paid for: those of steps with an `external_call`.
        pub const MAX_PAID_CALLS: Option<u64> = #paid_calls;

        #[doc = #of_info]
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
    // Without a path the arguments of a call are whole, and checked, before the first is made.
    let is_checked_late =
        step.flow.is_none() && (!step.setters.is_empty() || step.inner().is_some());
    let input = match is_checked_late && matches!(step.model.caller, Caller::Listed(_)) {
        true => quote!(Some(__private::check::<#module::Input>)),
        false => quote!(None),
    };
    let output = quote!(__private::#reader::<#module::Output>);
    let own = match step.model.action {
        Action::Call => {
            quote!(Call { tool: #module::TOOL.embedded(), input: #input, output: #output })
        }
        Action::Data => quote!(Data(#output)),
        Action::Run(_) => quote!(Run { recipe: &#module::recipe::PLAN, input: #input }),
    };
    let undo = step.undo().map(|_| quote!(, __private::StepTypes::Undo(#module::UNDO.embedded())));
    quote!(__private::StepTypes::#own #undo)
}

fn mappings(step: &Step, are_texts: bool) -> impl Iterator<Item = TokenStream> {
    let setters = step.setters.iter().filter(move |it| it.is_text() == are_texts);
    let written = setters.map(|it| (&it.parameter, it.written()));
    written.map(|(parameter, path)| quote!(Mapping { parameter: #parameter, path: #path }))
}

fn undo_info(undo: Step) -> TokenStream {
    Fields::of(quote!(UndoInfo))
        .set("tool", &undo.tool.name)
        .set("protocol", word(quote!(Protocol), undo.protocol.as_str()))
        .list("input_map", mappings(&undo, false))
        .list("text", mappings(&undo, true))
        .set_if(!undo.fixed.is_empty(), "fixed_params", json_literal(&undo.fixed.clone().into()))
        .finish()
}

fn step_info(recipe: &Recipe, step: &Step) -> TokenStream {
    let manifest = &step.model.manifest;
    let text = |it: &Condition| it.text.clone();
    let payer = word(quote!(ExternalCall), step.external_call.as_str());
    Fields::of(quote!(StepInfo))
        .set("id", &step.id)
        .set("description", &manifest.description)
        .set("tool", &step.tool.name)
        .set("protocol", word(quote!(Protocol), step.protocol.as_str()))
        .set_if(step.external_call != ExternalCall::None, "external_call", payer)
        .list("depends_on", recipe.ids(&step.depends_on))
        .some("input_from", manifest.input_from.clone().flatten())
        .list("input_map", mappings(step, false))
        .list("text", mappings(step, true))
        .some("for_each", step.each.as_ref().map(|it| &it.text))
        .some("max_pages", step.max_pages.map(|it| number(it as i128)))
        .list("when", step.when.iter().map(text))
        .list("until", step.until.iter().map(text))
        .list("tolerate", step.tolerate.iter().map(tolerated))
        .some("open", step.open.as_ref().map(|names| quote!(&[#(#names),*])))
        .some("approve", step.approve.as_ref().map(|it| it.written()))
        .some("undo", step.undo().map(undo_info))
        .some("max_items", step.max_items.map(|it| number(it as i128)))
        .set_if(!step.fixed.is_empty(), "fixed_params", json_literal(&step.fixed.clone().into()))
        .finish()
}

fn tolerated(failure: &Tolerated) -> TokenStream {
    let Tolerated::Status(status) = failure else {
        return word(quote!(Tolerated), &failure.to_string());
    };
    let status = Literal::u16_unsuffixed(*status);
    quote!(Tolerated::Status(#status))
}
