//! `recipes::<id>::inputs`: the types of `x-input`.

use agentbind_schema::{Member, Mode, Module};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::step::beside_steps;
use crate::emit::Generator;
use crate::plan::{Input, Recipe};

/// The name of the struct.
pub const ROOT: &str = "Inputs";

/// The recipe's own input.
pub struct Inputs<'a> {
    pub input: &'a Input,
    /// The name of their module.
    pub name: Ident,
    pub types: Module,
    pub members: Vec<Member>,
}

impl<'a> Inputs<'a> {
    /// `path` is that of the recipe's module.
    pub fn of(recipe: &'a Recipe, path: &str, generator: &Generator) -> Option<Self> {
        let (input, name) = (recipe.input.as_ref()?, beside_steps(recipe, "inputs"));
        let mut types = generator.exact_types(format!("{path}::{name}"));
        types.add(
            ROOT,
            &input
                .given
                .described("What the path `$input` finds. Callers write the recipe's `Input`."),
            Mode::Exact,
        );
        types.hide_secrets(&input.unshown);
        Some(Self { input, members: types.members(ROOT, &quote!(#name)), name, types })
    }

    pub fn module(&self) -> TokenStream {
        let (name, items) = (&self.name, self.types.tokens());
        quote! {
            /// The types of the recipe's own inputs.
            pub mod #name { #items }
        }
    }
}
