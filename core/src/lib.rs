//! What the generator and the run time of agentbind both need.
//!
//! Depend on `agentbind` or `agentbind-build`, which export what is meant for you. This crate may
//! change in any release.
//!
//! ```
//! use agentbind_core::exact::{equal, json};
//! use agentbind_core::pointer;
//!
//! // JSON Schema compares numbers by value.
//! assert!(equal(&json!(1), &json!(1.0)));
//! assert_eq!(pointer::join("/paths", "/pets"), "/paths/~1pets");
//! ```
//!
//! # Features
//!
//! None is on by default. The features of `agentbind` turn them on.
//!
//! | Feature | What it adds |
//! |---|---|
//! | `recipe` | The plan, the syntax of recipes, and the rule for what is secret |
//! | `workflow` | The syntax of workflows |
//! | `chrono`, `jiff`, `uuid` | Those crates' types for `date-time`, `date` and `uuid` |
//! | `schemars` | `JsonSchema` for the types that are generated with it |

#[cfg(feature = "recipe")]
pub mod atomic;
#[cfg(feature = "recipe")]
pub mod credential;
#[cfg(feature = "recipe")]
mod embed;
pub mod exact;
mod kinds;
pub mod pattern;
#[cfg(feature = "recipe")]
pub mod plan;
pub mod pointer;
#[cfg(feature = "recipe")]
pub mod recipe;
pub mod schema;
#[cfg(feature = "recipe")]
pub mod suggest;
mod types;
mod word;
#[cfg(feature = "workflow")]
pub mod workflow;

pub use kinds::Kinds;
pub use types::remove_key;
pub use word::{UnknownWord, unknown_word};
// For the macros, whose every path the compiler must resolve and keep for each generated type.
#[doc(hidden)]
pub use exact::__support::*;
