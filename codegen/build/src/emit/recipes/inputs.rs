//! `recipes::<id>::inputs`: the types of `x-input`.

use agentbind_schema::{Member, TypeTree};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::step::beside_steps;
use crate::emit::Generator;
use crate::plan::{Input, Recipe};

/// The recipe's own input.
pub struct Inputs<'a> {
    pub input: &'a Input,
    /// The name of their module.
    pub name: Ident,
    pub types: TypeTree,
    pub members: Vec<Member>,
}

impl<'a> Inputs<'a> {
    /// `path` is that of the recipe's module.
    pub fn of(recipe: &'a Recipe, path: &str, generator: &Generator) -> Option<Self> {
        let (input, name) = (recipe.model.input.as_ref()?, beside_steps(recipe, "inputs"));
        let schema = input
            .given
            .described("What the path `$input` finds. Callers write the recipe's `Input`.");
        let choices = generator.choices(format!("{path}::{name}"));
        let mut types = TypeTree::exact("Inputs", &schema, choices);
        types.hide_secrets(&input.unshown);
        Some(Self { input, members: types.members(&quote!(#name)), name, types })
    }

    pub fn module(&self) -> TokenStream {
        let (name, [imports, items]) = (&self.name, self.types.module(None));
        // The outermost struct only turns the fields of the recipe's `Input` into JSON.
        quote! {
            /// The types of the recipe's own inputs.
            pub mod #name { #imports #[doc(hidden)] #items }
        }
    }
}
