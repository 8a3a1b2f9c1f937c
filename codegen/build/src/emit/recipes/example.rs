//! The example call in the rustdoc of a recipe.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::records::InputField;
use super::step::StepModule;

/// Lines of rustdoc that run the recipe and print the field `shown` of its output.
///
/// The block is `text`, since a doc test would need the path at which the user includes the bindings.
pub fn example(
    module: &Ident,
    fields: &[InputField],
    steps: &[StepModule],
    shown: Option<&Ident>,
) -> TokenStream {
    let mut lines = vec![format!("use recipes::{module}::*;"), String::new()];
    lines.extend(built_input(fields, steps));
    lines.push("let output = run(&client, input).await?;".to_owned());
    lines.extend(shown.map(|name| format!("println!(\"{{:?}}\", output.{name});")));
    let lines = lines.iter().map(|line| format!(" {line}").trim_end().to_owned());
    quote! {
        ///
        /// # Example
        ///
        /// ```text
        #(#[doc = #lines])*
        /// ```
    }
}

fn built_input(fields: &[InputField], steps: &[StepModule]) -> Vec<String> {
    let needed: Vec<_> = fields.iter().filter(|it| it.parameter.is_required).collect();
    let value = |field: &InputField| match steps
        .iter()
        .find(|step| !field.is_own && step.name == field.name)
    {
        Some(step) => value(step),
        None if field.name == "client" => "client_".to_owned(),
        None => field.name.to_string(),
    };
    if needed.len() < 2 {
        let only = needed.first().map(|field| value(field));
        return vec![format!("let input = Input::new({});", only.unwrap_or_default())];
    }
    let given = needed.iter().map(|field| format!("    .{}({})", field.name, value(field)));
    let lines = ["let input = Input::builder()".to_owned()].into_iter().chain(given);
    lines.chain(["    .build();".to_owned()]).collect()
}

/// A step's input, with a variable for each value that the caller must give.
fn value(StepModule { name: step, types, .. }: &StepModule) -> String {
    let free = |name: &String| if name == "client" { "client_".into() } else { name.clone() };
    match types.input.as_ref().and_then(|input| input.required.as_ref()) {
        Some(fields) if fields.len() > 1 => {
            let given: String = fields.iter().map(|it| format!(".{it}({})", free(it))).collect();
            format!("{step}::Input::builder(){given}.build()")
        }
        Some(fields) => {
            format!(
                "{step}::Input::new({})",
                fields.iter().map(free).collect::<Vec<_>>().join(", ")
            )
        }
        None => {
            format!("{}_input", step.to_string().trim_start_matches("r#").trim_end_matches('_'))
        }
    }
}
