//! Turns agent manifests into typed Rust from a build script.

mod check;
mod diagnostic;
mod emit;
mod load;
mod model;
mod pipeline;

pub use diagnostic::{Diagnostic, Severity};

/// The stages themselves, for the `agentbind` command. They may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::pipeline::{Analysis, Options, analyze};

    pub mod check {
        pub use crate::check::*;
    }
    pub mod diagnostic {
        pub use crate::diagnostic::*;
    }
    pub mod emit {
        pub use crate::emit::*;
    }
    pub mod load {
        pub use crate::load::*;
    }
    pub mod model {
        pub use crate::model::*;
    }
}
