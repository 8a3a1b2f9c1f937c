//! `RecipeInput`, by which a recipe's `Input` stands for the recipe.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::Client;
use crate::hooks::Recipe;
use crate::json::Json;
use crate::machine::Outputs;

/// The `Input` of a recipe, in bindings that were generated with the setting `temporal: true`.
pub trait RecipeInput {
    /// That recipe's `Output`.
    type Output: DeserializeOwned;

    #[doc(hidden)]
    fn recipe() -> &'static Arc<Recipe>;

    #[doc(hidden)]
    fn into_json(self, client: &Client) -> Json;

    #[doc(hidden)]
    fn finish(outputs: &mut Outputs) -> Self::Output;
}

/// It stands in a recipe's module.
#[doc(hidden)]
#[macro_export]
macro_rules! __recipe_input {
    ($input:ident, $output:ident) => {
        impl $crate::recipe::RecipeInput for $input {
            type Output = $output;

            fn recipe() -> &'static ::std::sync::Arc<$crate::__private::Recipe> {
                PLAN.get()
            }

            fn into_json(self, client: &$crate::Client) -> $crate::Json {
                $crate::__private::input_of(&run(client, self))
            }

            fn finish(outputs: &mut $crate::__private::Outputs) -> $output {
                finish(outputs)
            }
        }
    };
}
