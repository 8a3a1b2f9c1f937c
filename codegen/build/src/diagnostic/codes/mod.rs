//! Every kind of problem, in a file for each area.

use super::{Code, did_you_mean, quoted};

/// Declares a static for each code, and `ALL`.
macro_rules! codes {
    ($($name:ident = $severity:ident($id:literal) {
        summary: $summary:literal,
        explanation: $explanation:literal,
        right: $right:expr,
        wrong: $wrong:expr $(,)?
    })*) => {
        $(
            #[doc = $summary]
            pub static $name: $crate::diagnostic::Code = $crate::diagnostic::Code {
                id: $id,
                severity: $crate::diagnostic::Severity::$severity,
                summary: $summary,
                explanation: $explanation,
                right: $right,
                wrong: $wrong,
            };
        )*
        pub(super) static ALL: &[&$crate::diagnostic::Code] = &[$(&$name),*];
    };
}

pub mod agent;
#[cfg(feature = "arazzo")]
pub mod arazzo;
pub mod catalog;
mod keys;
pub mod limit;
pub mod recipe;
pub mod schema;
pub mod settings;
#[cfg(feature = "arazzo")]
pub mod sources;
mod steps;
pub mod syntax;
pub mod types;
pub mod workflow;

/// Every code, in the order of the manual.
pub fn all() -> impl Iterator<Item = &'static Code> {
    [
        syntax::ALL,
        schema::ALL,
        settings::ALL,
        agent::ALL,
        recipe::ALL,
        keys::ALL,
        steps::ALL,
        workflow::ALL,
        #[cfg(feature = "arazzo")]
        sources::ALL,
        #[cfg(feature = "arazzo")]
        arazzo::ALL,
        catalog::ALL,
        types::ALL,
        limit::ALL,
    ]
    .into_iter()
    .flatten()
    .copied()
}

/// The code with this id, or a message that there is none.
#[doc(hidden)]
pub fn find(id: &str) -> Result<&'static Code, String> {
    all().find(|code| code.id == id).ok_or_else(|| {
        format!("there is no code {}{}", quoted(id), did_you_mean(id, all().map(|code| code.id)))
    })
}
