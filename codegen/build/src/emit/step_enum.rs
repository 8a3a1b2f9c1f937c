//! The `Step` enum that every recipe and workflow has.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::step_variant;

/// The names that [`step_enum`] uses. None is a module in lower case, such as `fmt`, since a step
/// could have that name.
pub fn imports() -> TokenStream {
    quote! {
        use ::std::fmt::{Display, Formatter, Result as FmtResult};
        use ::std::str::FromStr;
        use ::agentbind::__private::serde::{Deserialize, Serialize};
        use ::agentbind::{__private, UnknownWord};
    }
}

/// The enum of `steps`, each an id and its docs, with `methods` beside `ALL` and `id`.
pub fn step_enum(
    docs: TokenStream,
    steps: &[(&str, TokenStream)],
    methods: TokenStream,
) -> TokenStream {
    let ids: Vec<_> = steps.iter().map(|(id, _)| id).collect();
    let variants: Vec<_> = ids.iter().map(|id| step_variant(id)).collect();
    let variant_docs = steps.iter().map(|(_, docs)| docs);
    let count = proc_macro2::Literal::usize_unsuffixed(steps.len());
    quote! {
        #docs
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[serde(crate = "::agentbind::__private::serde")]
        #[allow(clippy::enum_variant_names, clippy::upper_case_acronyms)]
        pub enum Step {
            #(#variant_docs #[serde(rename = #ids)] #variants,)*
        }

        impl Step {
            /// Every step, in file order.
            pub const ALL: [Self; #count] = [#(Self::#variants),*];

            const ALL_IDS: &[&str] = &[#(#ids),*];

            /// Its id in the manifest.
            #[must_use]
            pub const fn id(self) -> &'static str {
                Self::ALL_IDS[self as usize]
            }

            #methods
        }

        impl Display for Step {
            fn fmt(&self, f: &mut Formatter<'_>) -> FmtResult {
                f.pad(self.id())
            }
        }

        impl FromStr for Step {
            type Err = UnknownWord;

            fn from_str(id: &str) -> Result<Self, UnknownWord> {
                let step = Self::ALL.into_iter().find(|step| step.id() == id);
                step.ok_or_else(|| __private::unknown_word(id, Self::ALL_IDS))
            }
        }
    }
}
