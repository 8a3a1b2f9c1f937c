//! Where in a document a reader is.

use std::cell::Cell;

use super::error::{Error, Violation};
use crate::pointer;

/// The way from the top of a document to a value. It lives on the stack, and costs nothing until
/// there is an error.
#[derive(Clone, Copy)]
pub enum At<'a> {
    /// serde's errors hold only text, so a caller that wants an [`Error`] gives a place for it.
    Top(Option<&'a Cell<Option<Error>>>),
    Property(&'a At<'a>, &'a str),
    Element(&'a At<'a>, usize),
    /// The same place, inside a type that is for what a server sends.
    Open(&'a At<'a>),
    /// The same, where that type is a struct whose fields may all be missing or unfit.
    Lenient(&'a At<'a>),
    /// The same place, which is the whole body of a reply. It has this status if it came over HTTP.
    Body(&'a At<'a>, Option<u16>),
}

impl At<'_> {
    pub(super) fn pointer(&self) -> String {
        match self {
            Self::Top(_) => String::new(),
            Self::Property(parent, name) => pointer::join(&parent.pointer(), name),
            Self::Element(parent, index) => format!("{}/{index}", parent.pointer()),
            Self::Open(place) | Self::Lenient(place) | Self::Body(place, _) => place.pointer(),
        }
    }

    /// Whether `null` in an optional property reads as absent here. It depends on the place, since
    /// arguments and results may share a type.
    pub(super) fn is_open(&self) -> bool {
        match self {
            Self::Top(_) => false,
            Self::Property(parent, _) | Self::Element(parent, _) => parent.is_open(),
            Self::Open(_) | Self::Lenient(_) | Self::Body(..) => true,
        }
    }

    /// If this is the whole body of a reply, its status.
    pub(super) fn body(&self) -> Option<Option<u16>> {
        match self {
            Self::Body(_, status) => Some(*status),
            Self::Open(place) | Self::Lenient(place) => place.body(),
            _ => None,
        }
    }

    #[cold]
    pub(super) fn fail<E: serde::de::Error>(&self, violation: Violation) -> E {
        self.raise(Error::new(String::new(), violation))
    }

    /// Fails with an error whose pointer starts at this value.
    #[cold]
    pub(super) fn raise<E: serde::de::Error>(&self, error: Error) -> E {
        E::custom(self.record(error))
    }

    fn record(&self, error: Error) -> String {
        let error = error.under(&self.pointer());
        let message = error.to_string();
        let mut at = self;
        while let Self::Property(parent, _)
        | Self::Element(parent, _)
        | Self::Open(parent)
        | Self::Lenient(parent)
        | Self::Body(parent, _) = at
        {
            at = parent;
        }
        if let Self::Top(Some(slot)) = at {
            slot.set(Some(error));
        }
        message
    }
}
