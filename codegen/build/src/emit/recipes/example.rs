//! The example call in the rustdoc of a recipe.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::step::{Input, StepModule};

/// Lines of rustdoc that run the recipe and print the result of the step `last`.
///
/// The block is `text`, since a doc test would need the path at which the user includes the bindings.
pub fn example(module: &Ident, steps: &[StepModule], last: Option<&StepModule>) -> TokenStream {
    let field = |step: &StepModule| {
        Some(format!("    {}: {},", step.name, value(&step.name, step.input.as_ref()?)))
    };
    let fields: Vec<_> = steps.iter().filter_map(field).collect();
    let mut lines = vec![format!("use recipes::{module}::*;"), String::new()];
    if fields.is_empty() {
        lines.push("let output = run(&client, Input {}).await?;".to_owned());
    } else {
        lines.push("let input = Input {".to_owned());
        lines.extend(fields);
        lines.extend(["};", "let output = run(&client, input).await?;"].map(str::to_owned));
    }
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

/// A step's input, with a variable for each value that the caller must give.
fn value(step: &Ident, input: &Input) -> String {
    match &input.arguments {
        Some(arguments) => {
            let free =
                |name: &String| if name == "client" { "client_".into() } else { name.clone() };
            format!(
                "{step}::Input::new({})",
                arguments.iter().map(free).collect::<Vec<_>>().join(", ")
            )
        }
        None => {
            format!("{}_input", step.to_string().trim_start_matches("r#").trim_end_matches('_'))
        }
    }
}
