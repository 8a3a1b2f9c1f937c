//! The types of other crates that stand for strings of a `format`.

use proc_macro2::TokenStream;
use quote::quote;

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
