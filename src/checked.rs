//! A step's reply, and its result in the generated type.

use std::any::{Any, TypeId};

use serde_json::Value;

use crate::exact::Exact;
use crate::hooks::Typed;
use crate::transport::Reply;

/// A reply whose value passed its tool's check.
pub struct Checked {
    pub(crate) reply: Reply,
    /// For a reply of parts, a `Vec` with that of each.
    pub(crate) typed: Typed,
}

impl From<Reply> for Checked {
    fn from(reply: Reply) -> Self {
        Self { reply, typed: None }
    }
}

impl Checked {
    pub(crate) fn of_parts(parts: Vec<Self>) -> Self {
        let (replies, typed): (_, Vec<_>) =
            parts.into_iter().map(|it| (it.reply, it.typed)).unzip();
        Self { reply: Reply::of_parts(replies), typed: Some(Box::new(typed)) }
    }

    /// The result of each element or page.
    pub fn each<T>(self, take: impl Fn(Self) -> T) -> Vec<T> {
        let typed = self.typed.and_then(|all| all.downcast::<Vec<Typed>>().ok());
        let mut typed = typed.into_iter().flat_map(|all| *all);
        let parts = self.reply.into_parts().into_iter();
        parts.map(|reply| take(Self { reply, typed: typed.next().flatten() })).collect()
    }

    /// The result, unless it was skipped or tolerated.
    pub fn maybe<T>(self, take: impl Fn(Self) -> T) -> Option<T> {
        self.reply.has_value().then(|| take(self))
    }

    pub(crate) fn satisfies<T: Exact + 'static>(&self, condition: impl Fn(&T) -> bool) -> bool {
        let typed = self.typed.as_ref().and_then(|it| it.downcast_ref());
        typed.map_or_else(|| condition(&reread(&self.reply)), &condition)
    }

    /// The result of one call.
    #[doc(hidden)]
    pub fn take<T: Exact + 'static>(self) -> T {
        let any: Box<dyn Any> = match self.typed {
            Some(typed) if typed.is::<T>() => typed,
            _ if TypeId::of::<T>() == TypeId::of::<Value>() => {
                Box::new(self.reply.json().to_value())
            }
            _ => return reread(&self.reply),
        };
        *any.downcast().expect("the type was just compared")
    }
}

/// For a result that was not kept, or was kept in another type than the step's own.
fn reread<T: Exact>(reply: &Reply) -> T {
    reply.json().read(reply.status).expect("a step's output type accepts all that its tool's does")
}
