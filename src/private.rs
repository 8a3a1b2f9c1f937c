//! What only generated code and the other agentbind crates call. It may change in any release.

pub use crate::atomic::write as write_atomically;
pub use crate::exact::__support::{Kinds, Validator, Violation};
pub use crate::recipe::path::{Part, Path, Selector};
pub use crate::recipe::route::Route;
pub use crate::recipe::syntax::SyntaxError;
pub use crate::workflow::private::*;
pub use {serde, serde_json};
