//! A checked recipe, lowered to the plan that runs it.
//!
//! `emit`, `run`, `graph` and `diff` all read that one plan. The model stands beside it for what no
//! run needs: schemas, descriptions and the order in which steps are shown.

mod branches;
mod checks;
mod cost;
mod lower;
mod recipe;
pub mod schemas;
mod secrets;
mod snapshot;

pub use self::branches::{branch_in_words, criteria_in_words, flow_in_words, successors};
pub use self::checks::Checks;
pub use self::cost::Cost;
pub use self::lower::{lower, lower_agent, lower_tool};
pub use self::recipe::{Recipe, Role, Step};
pub use self::snapshot::snapshot;
pub use crate::model::{Action, Caller, Control, FileHeader, Input, Layer, Output, Tool};
