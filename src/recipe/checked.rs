//! A step's reply, and its result in the generated type.

use std::any::{Any, TypeId};

use serde_json::Value;

use crate::exact::Exact;
use crate::tool_info::Typed;
use crate::transport::Reply;

/// A reply whose value passed its tool's check.
pub(crate) struct Checked {
    pub reply: Reply,
    pub typed: Typed,
}

impl Checked {
    pub fn satisfies<T: Exact + 'static>(&self, condition: impl Fn(&T) -> bool) -> bool {
        let any: &dyn Any = match &self.typed {
            Some(typed) => typed.as_ref(),
            None => self.reply.json.value(),
        };
        any.downcast_ref().map_or_else(|| condition(&reread(&self.reply)), &condition)
    }

    pub fn take<T: Exact + 'static>(self) -> T {
        let any: Box<dyn Any> = match self.typed {
            Some(typed) if typed.is::<T>() => typed,
            _ if TypeId::of::<T>() == TypeId::of::<Value>() => {
                Box::new(self.reply.json.into_value())
            }
            _ => return reread(&self.reply),
        };
        *any.downcast().expect("the type was just compared")
    }
}

/// For a result that was not kept, or was kept in another type than the step's own.
fn reread<T: Exact>(reply: &Reply) -> T {
    reply.json.read(reply.status).expect("a step's output type accepts all that its tool's does")
}
