//! The input and the result type of a step.

use agentbind_schema::{Outline, Part, TYPES, TypeTree, docs, names};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::emit::generator::{DATA, Generator};
use crate::plan::{Action, Caller, Step, schemas};

/// The types of one step, and their items.
pub struct StepTypes {
    /// `None` for an agent, a recipe or data that leaves nothing to the caller, and in a workflow.
    pub input: Option<Input>,
    /// The name of its result type, as the recipe's `Output` shows it.
    pub output: Ident,
    /// The function that reads it.
    pub reader: TokenStream,
    pub items: TokenStream,
}

pub struct Input {
    pub name: Ident,
    pub has_default: bool,
    /// The required fields, if it is a struct.
    pub required: Option<Vec<String>>,
}

const UNTYPED: &str =
    " The parameters that are left to the caller, as a JSON object. `null` gives none.";
const WHOLE: &str = " The recipe leaves all parameters to the caller.";

/// `path` is that of the step's module.
pub fn of(step: &Step, path: &str, generator: &Generator) -> StepTypes {
    let stem = names::pascal(&step.id).to_string();
    let [input_name, output] =
        ["Input", "Output"].map(|role| format_ident!("{}{role}", stem.trim_end_matches('_')));
    let is_agent = step.agent().is_some();
    let calls_a_tool = !is_agent && matches!(step.model.action, Action::Call);
    let has_input = step.flow.is_none() && (calls_a_tool || step.model.caller != Caller::Nothing);
    let (input, input_type) = has_input.then(|| input(step, (path, input_name), generator)).unzip();

    let data = step.model.tool.as_ref().filter(|_| matches!(step.model.action, Action::Data));
    let data = data.map(|tool| generator.data_types(tool, path.to_owned()));
    let data_module = data.as_ref().map(|types| {
        let (name, [imports, items]) = (format_ident!("{DATA}"), types.module(Some(DATA)));
        let named = types.has_named_types().then(|| {
            let [imports, items] = types.module(Some(TYPES));
            quote! {
                /// The named schemas inside what it builds.
                pub mod types { #imports #items }
            }
        });
        quote! {
            /// The types of what it builds.
            pub mod #name { #imports #items }
            #named
        }
    });
    let of_tool = match step.model.tool {
        Some(_) if data.is_some() => quote!(data::Output),
        Some(_) if is_agent => quote!(agent::Response),
        Some(_) => quote!(tool::Output),
        None => quote!(exact::Value),
    };
    // A response is exact, so it may have no default.
    let default = (!is_agent).then(|| quote!(Default,));
    let derives = quote!(Clone, Debug, #default PartialEq);
    let derive = generator.type_settings.derives.attribute(&format!("{path}::{output}"), derives);
    let schema = generator.schema_impl(&output, || schemas::call_result(step));
    let output_type = match step.inner() {
        Some(_) => quote! { pub type #output = recipe::Output; },
        None if step.flow.is_some() => quote! { pub type #output = #of_tool; },
        None => {
            quote! { #derive pub struct #output(pub #of_tool); exact::wrapper!(#output(#of_tool)); #schema }
        }
    };
    let is_deep = step.model.tool.as_ref().is_some_and(|tool| generator.has_deep_result(tool))
        || data.is_some_and(|types| types.has_deep_result(DATA));
    let reader = if is_deep || is_agent { quote!(read_deep) } else { quote!(read) };
    let about = docs(&format!("What `{}` returns.", step.tool.name));
    let short_names = match &input {
        Some(Input { name, .. }) => quote! { pub use self::{#name as Input, #output as Output}; },
        None => quote! { pub use self::#output as Output; },
    };
    StepTypes {
        input,
        output,
        reader,
        items: quote!(#input_type #about #output_type #short_names #data_module),
    }
}

fn input(step: &Step, (path, name): (&str, Ident), generator: &Generator) -> (Input, TokenStream) {
    let untyped = quote! { #[doc = #UNTYPED] pub type #name = exact::Value; };
    if step.agent().is_some() {
        let alias = quote! { #[doc = #WHOLE] pub type #name = ::agentbind::agent::Args; };
        return (
            Input { name, has_default: false, required: Some(vec!["input".to_owned()]) },
            alias,
        );
    }
    if step.inner().is_some() {
        return of_recipe(step, (path, name), generator);
    }
    let Some((tool, schema)) =
        step.model.tool.as_ref().and_then(|it| Some((it, it.input.as_ref()?)))
    else {
        return (Input { name, has_default: true, required: None }, untyped);
    };
    let left = if let Caller::Listed(left) = &step.model.caller { &left[..] } else { &[] };
    let (all, is_left) = (Outline::of(schema), |name: &str| left.iter().any(|it| it.name == name));
    let withheld = all.fields().into_iter().filter(|name| step.model.is_closed && !is_left(name));
    let set: Vec<_> = step.model.set_parameters().chain(withheld).collect();
    let module = generator.module_of(tool).to_string();
    let is_closed = step.model.is_closed && left.iter().all(|it| all.lists(&it.name));
    let part =
        generator.types_of(&tool.catalog).part(&module, (path, &name.to_string()), &set, is_closed);
    let required = part.as_ref().map(|part| part.required.clone());
    let is_optional = match &required {
        Some(fields) => fields.is_empty(),
        None => left.iter().all(|parameter| !parameter.required),
    };
    let (has_default, item) = match part {
        part if set.is_empty() => {
            (is_optional && part.is_some(), quote! { #[doc = #WHOLE] pub type #name = tool::Args; })
        }
        Some(Part { items, .. }) => {
            let schema = generator.schema_impl(&name, || schemas::step_input(step));
            (is_optional, quote! { #items #schema })
        }
        None => (is_optional, untyped),
    };
    (Input { name, has_default, required }, item)
}

/// The part of another recipe's input that a step leaves to its caller.
fn of_recipe(
    step: &Step,
    (path, name): (&str, Ident),
    generator: &Generator,
) -> (Input, TokenStream) {
    let schema = schemas::step_input(step).described("The inputs that are left to the caller.");
    let choices = generator.choices(format!("{path}::inputs"));
    let mut types = TypeTree::exact(&name.to_string(), &schema, choices);
    let inner = step.model.inner().and_then(|inner| inner.recipe.input.as_ref());
    inner.into_iter().for_each(|input| types.hide_secrets(&input.unshown));
    step.tool.password_fields.values().for_each(|names| types.hide_secrets(names));
    let members = types.members(&quote!(inputs)).into_iter().map(|it| it.parameter);
    let required: Vec<_> =
        members.filter(|it| it.is_required).map(|it| names::ident(&it.name).to_string()).collect();
    let [imports, items] = types.module(None);
    let items = quote! {
        /// The types of the inputs that are left to the caller.
        pub mod inputs { #imports #items }
        pub use self::inputs::#name;
    };
    (Input { name, has_default: required.is_empty(), required: Some(required) }, items)
}
