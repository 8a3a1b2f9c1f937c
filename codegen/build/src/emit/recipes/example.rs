//! The example call in the rustdoc of a recipe.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::records::with_input;
use super::step::StepModule;

/// Lines of rustdoc that run the recipe and print the result of the step `last`.
///
/// The block is `text`, since a doc test would need the path at which the user includes the bindings.
pub fn example(
    module: &Ident,
    steps: &[StepModule],
    last: Option<&StepModule>,
    is_by_name: bool,
) -> TokenStream {
    let mut lines = vec![format!("use recipes::{module}::*;"), String::new()];
    lines.extend(if is_by_name { built_input(steps) } else { literal_input(steps) });
    lines.push("let output = run(&client, input).await?;".to_owned());
    lines.extend(last.map(|step| format!("println!(\"{{:?}}\", output.{});", step.name)));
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

fn literal_input(steps: &[StepModule]) -> Vec<String> {
    let with_input = steps.iter().filter(|step| step.types.input.is_some());
    let mut lines: Vec<_> =
        with_input.map(|step| format!("    {}: {},", step.name, value(step, false))).collect();
    if lines.is_empty() {
        return vec!["let input = Input {};".to_owned()];
    }
    lines.insert(0, "let input = Input {".to_owned());
    lines.push("};".to_owned());
    lines
}

fn built_input(steps: &[StepModule]) -> Vec<String> {
    let needed: Vec<_> = with_input(steps, false).collect();
    if needed.len() < 2 {
        let only = needed.first().map(|step| value(step, true));
        return vec![format!("let input = Input::new({});", only.unwrap_or_default())];
    }
    let given = needed.iter().map(|step| format!("    .{}({})", step.name, value(step, true)));
    let lines = ["let input = Input::builder()".to_owned()].into_iter().chain(given);
    lines.chain(["    .build();".to_owned()]).collect()
}

/// A step's input, with a variable for each value that the caller must give.
fn value(StepModule { name: step, types, .. }: &StepModule, is_by_name: bool) -> String {
    let free = |name: &String| if name == "client" { "client_".into() } else { name.clone() };
    match types.input.as_ref().and_then(|input| input.required.as_ref()) {
        Some(fields) if is_by_name && fields.len() > 1 => {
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
