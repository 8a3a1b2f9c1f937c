//! The `Option` and `Vec` around the result of one call.

use proc_macro2::TokenStream;
use quote::quote;

use crate::plan::Layer;

/// The type of a value inside these layers.
pub fn layered(layers: &[Layer], value: TokenStream) -> TokenStream {
    layers.iter().rfold(value, |inner, layer| match layer {
        Layer::Option => quote!(Option<#inner>),
        Layer::List => quote!(Vec<#inner>),
    })
}

/// The items of a step whose result is not just that of one call. It `runs_a_recipe` if its module
/// has one as `recipe`.
pub fn items(layers: &[Layer], runs_a_recipe: bool) -> Option<TokenStream> {
    let ty = layered(layers, quote!(Output));
    let method = |layer: &Layer| if *layer == Layer::Option { quote!(maybe) } else { quote!(each) };
    let mut calls = layers.iter().map(method).chain(runs_a_recipe.then(|| quote!(output)));
    let outermost = calls.next()?;
    let innermost =
        if runs_a_recipe { quote!(recipe::finish) } else { quote!(__private::Checked::take) };
    let take = calls.rfold(innermost, |take, it| quote!(|it| it.#it(#take)));
    Some(quote! {
        /// What the step gives.
        pub type Outcome = #ty;

        pub(super) fn outcome(result: __private::Checked) -> Outcome {
            result.#outermost(#take)
        }
    })
}
