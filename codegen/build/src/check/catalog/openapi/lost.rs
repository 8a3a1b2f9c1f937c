//! The reasons for which an operation gives no tool, or does without a part.

use crate::check::Context;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::catalog;
use crate::load::Location;

/// Why an operation gives no tool.
pub enum Lost {
    /// It needs something that agentbind cannot do.
    Unsupported(Location, String),
    /// It has an error, which is reported.
    Faulty,
}

impl Lost {
    pub fn reported(cx: &mut Context<'_>, error: Diagnostic) -> Self {
        cx.report(error);
        Self::Faulty
    }
}

/// The warning for a part that is left out.
pub fn left_out(at: Location, message: String) -> Diagnostic {
    Diagnostic::new(&catalog::UNSUPPORTED, at, message).with_label("so it is left out")
}
