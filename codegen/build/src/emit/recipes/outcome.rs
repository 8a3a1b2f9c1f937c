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

/// The items of a step whose result is not just that of one call.
pub fn items(layers: &[Layer]) -> Option<TokenStream> {
    let ty = layered(layers, quote!(Output));
    let (outermost, inner) = layers.split_first()?;
    let method = |layer: &Layer| if *layer == Layer::Option { quote!(maybe) } else { quote!(each) };
    let take = inner
        .iter()
        .map(method)
        .rfold(quote!(__private::Checked::take), |take, it| quote!(|it| it.#it(#take)));
    let outermost = method(outermost);
    Some(quote! {
        /// What the step gives.
        pub type Outcome = #ty;

        pub(super) fn outcome(result: __private::Checked) -> Outcome {
            result.#outermost(#take)
        }
    })
}
