//! What settings can change in generated types: their derives, and the types of other crates that
//! stand for a `format`.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

/// Patterns for the paths of types, each with the paths of some derive macros.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Derives(pub Vec<(String, Vec<String>)>);

impl Derives {
    /// The `derive` attribute of the type at `path`, which has the derives `own` anyway.
    pub fn attribute(&self, path: &str, own: TokenStream) -> TokenStream {
        let all = self.of(path, own);
        quote!(#[derive(#(#all),*)])
    }

    /// Gives the type at `target` the derives of the path `alias`.
    pub(crate) fn pass_on(&mut self, alias: &str, target: &str) {
        let [alias, target] = [alias, target].map(|path| path.replace("r#", ""));
        let own = self.0.iter().filter(|(it, _)| fits(it, &alias) && !fits(it, &target));
        let own: Vec<_> = own.flat_map(|(_, derives)| derives.clone()).collect();
        self.0.extend((!own.is_empty()).then_some((target, own)));
    }

    pub(crate) fn of(&self, path: &str, own: TokenStream) -> Vec<TokenStream> {
        let path = path.replace("r#", "");
        let own = own.into_iter().filter(|token| matches!(token, TokenTree::Ident(_)));
        let own: Vec<_> = own.map(TokenStream::from).collect();
        let mut taken: Vec<_> = own.iter().map(TokenStream::to_string).collect();
        let asked = self.0.iter().filter(|(pattern, _)| fits(pattern, &path)).flat_map(|it| &it.1);
        let added = asked.filter_map(|derive| {
            let derive: syn::Path = syn::parse_str(derive).ok()?;
            let name = derive.segments.last()?.ident.to_string();
            (!taken.contains(&name)).then(|| taken.push(name))?;
            Some(quote!(#derive))
        });
        own.iter().cloned().chain(added).collect()
    }
}

/// Whether a name fits a pattern, in which `*` stands for any text.
pub fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    let after = |name, part| str::split_once(name, part).map(|(_, after)| after);
    between.and_then(|between| middle.split('*').try_fold(between, after)).is_some()
}

/// A type for the strings of one `format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Formatted {
    /// `jiff::Timestamp`
    JiffTimestamp,
    /// `jiff::civil::Date`
    JiffDate,
    /// `chrono::DateTime<Utc>`
    ChronoDateTime,
    /// `chrono::NaiveDate`
    ChronoDate,
    /// `uuid::Uuid`
    Uuid,
}

impl Formatted {
    /// The type that a crate has for a format.
    pub fn of(format: &str, library: &str) -> Option<Self> {
        Some(match (format, library) {
            ("date-time", "jiff") => Self::JiffTimestamp,
            ("date", "jiff") => Self::JiffDate,
            ("date-time", "chrono") => Self::ChronoDateTime,
            ("date", "chrono") => Self::ChronoDate,
            ("uuid", "uuid") => Self::Uuid,
            _ => return None,
        })
    }

    /// The crate of the type, which is also a feature of `agentbind`.
    pub fn library(self) -> &'static str {
        match self {
            Self::JiffTimestamp | Self::JiffDate => "jiff",
            Self::ChronoDateTime | Self::ChronoDate => "chrono",
            Self::Uuid => "uuid",
        }
    }

    pub(crate) fn format(self) -> &'static str {
        match self {
            Self::JiffTimestamp | Self::ChronoDateTime => "date-time",
            Self::JiffDate | Self::ChronoDate => "date",
            Self::Uuid => "uuid",
        }
    }

    /// `exact` is the path of the module that exports the crates.
    pub(crate) fn path(self, exact: &TokenStream) -> TokenStream {
        match self {
            Self::JiffTimestamp => quote!(#exact::jiff::Timestamp),
            Self::JiffDate => quote!(#exact::jiff::civil::Date),
            Self::ChronoDateTime => quote!(#exact::chrono::DateTime<#exact::chrono::Utc>),
            Self::ChronoDate => quote!(#exact::chrono::NaiveDate),
            Self::Uuid => quote!(#exact::uuid::Uuid),
        }
    }
}

#[cfg(test)]
mod tests {

    #[test]
    fn a_star_stands_for_any_text() {
        let fitting = |pattern| ["issues/get", "get", "a"].map(|name| super::fits(pattern, name));
        assert_eq!(fitting("*"), [true, true, true]);
        assert_eq!(fitting("get"), [false, true, false]);
        assert_eq!(fitting("issues/*"), [true, false, false]);
        assert_eq!(fitting("*s*e*t"), [true, false, false]);
        assert_eq!(fitting("a*a"), [false, false, false]);
    }
}
