//! Builds a struct literal that lists only the fields that differ from its `DEFAULT`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

/// `Type { field: value, ..Type::DEFAULT }`
pub struct Fields {
    of: TokenStream,
    fields: TokenStream,
}

impl Fields {
    pub fn of(path: TokenStream) -> Self {
        Self { of: path, fields: TokenStream::new() }
    }

    pub fn set(mut self, name: &str, value: impl ToTokens) -> Self {
        let name = format_ident!("{name}");
        self.fields.extend(quote!(#name: #value,));
        self
    }

    pub fn set_if(self, condition: bool, name: &str, value: impl ToTokens) -> Self {
        if condition { self.set(name, value) } else { self }
    }

    /// A field that is `None` by default.
    pub fn some(self, name: &str, value: Option<impl ToTokens>) -> Self {
        self.set_if(value.is_some(), name, quote!(Some(#value)))
    }

    /// A field that is an empty slice by default.
    pub fn list(self, name: &str, items: impl IntoIterator<Item: ToTokens>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        self.set_if(!items.is_empty(), name, quote!(&[#(#items),*]))
    }

    pub fn finish(self) -> TokenStream {
        let Self { of, fields } = self;
        quote!(#of { #fields ..#of::DEFAULT })
    }
}
