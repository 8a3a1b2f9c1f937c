//! `tools::<catalog>::Api`: the server of an OpenAPI document, and a method for each of its credentials.

use agentbind_schema::{docs, names};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::embed;
use crate::diagnostic::listed;
use crate::model::{Api, Carrier, Scheme, Variable};

const TAKEN: &[&str] = &["at", "clone", "default", "from", "into", "new"];

pub fn items(api: &Api) -> TokenStream {
    let Api { variables, path, schemes, .. } = api;
    let texts = schemes
        .iter()
        .map(|it| it.name.as_str())
        .chain(variables.iter().map(|it| it.name.as_str()));
    let names = names::distinct_snake(TAKEN, &texts.collect::<Vec<_>>());
    let methods = schemes.iter().zip(&names).map(scheme_method);
    let methods = methods.chain(variables.iter().zip(&names[schemes.len()..]).map(variable_method));
    let info = embed::json(serde_json::to_value(api), 2);
    let base_url = Some(api.base_url()).filter(|url| !url.is_empty());
    let new = base_url.as_ref().map(|_| {
        quote! {
            /// The server at [`BASE_URL`].
            pub fn new() -> Self {
                Self(::agentbind::transport::Api::embedded(API, None))
            }
        }
    });
    let base_url = base_url.iter();
    let at = match path.is_empty() {
        true => docs("The server at this URL."),
        false => docs(&format!(
            "The server at this URL, which the document says ends in {}.",
            listed([path])
        )),
    };
    quote! {
            #(
                /// The first server that the document names.
                pub const BASE_URL: &str = #base_url;
            )*

            /// The server and the credentials for it, which `Rest::for_api` takes.
            #[derive(Clone, Debug)]
            #[must_use]
            pub struct Api(::agentbind::transport::Api);

            #[allow(clippy::new_without_default, clippy::should_implement_trait, clippy::wrong_self_convention)]
            impl Api {
                #new

                #at
                pub fn at(base_url: impl Into<String>) -> Self {
                    Self(::agentbind::transport::Api::embedded(API, Some(base_url.into())))
                }

                #(#methods)*
            }

            impl From<Api> for ::agentbind::transport::Api {
                fn from(api: Api) -> Self {
                    api.0
                }
            }

    const API: &str = #info;
    }
}

fn scheme_method(
    (Scheme { name, description, carrier }, method): (&Scheme, &Ident),
) -> TokenStream {
    let summary = match carrier {
        Carrier::Header(name) => format!("A key for the header {}.", listed([name])),
        Carrier::Query(name) => format!("A key for the query parameter {}.", listed([name])),
        Carrier::Cookie(name) => format!("A key for the cookie {}.", listed([name])),
        Carrier::Basic => "A user and a password for HTTP Basic.".to_owned(),
        Carrier::Authorization(word) => {
            format!("A token for `Authorization`, after {}.", listed([word]))
        }
        Carrier::OAuth(url) => {
            format!("A bearer token, or `ClientCredentials` that fetch one from {}.", listed([url]))
        }
    };
    let docs = docs(&format!("{summary}\n\n{description}"));
    if *carrier == Carrier::Basic {
        return quote! {
            #docs
            pub fn #method(self, user: impl AsRef<str>, password: impl AsRef<str>) -> Self {
                Self(self.0.basic(#name, user.as_ref(), password.as_ref()))
            }
        };
    }
    quote! {
        #docs
        pub fn #method(self, token: impl Into<::agentbind::transport::Token>) -> Self {
            Self(self.0.token(#name, token.into()))
        }
    }
}

fn variable_method(
    (Variable { name, description, default, values }, method): (&Variable, &Ident),
) -> TokenStream {
    let choices = if values.is_empty() {
        String::new()
    } else {
        format!(" It is one of {}.", listed(values))
    };
    let summary = format!("Sets {} in the URL, in place of {}.", listed([name]), listed([default]));
    let docs = docs(&format!("{summary}{choices}\n\n{description}"));
    quote! {
        #docs
        pub fn #method(self, value: impl Into<String>) -> Self {
            Self(self.0.variable(#name, value.into()))
        }
    }
}
