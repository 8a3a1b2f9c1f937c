//! What a durable engine needs to host runs. Only `agentbind-temporal` calls it, and it may change.
//!
//! A [`Session`] is the driver with all its I/O turned into plain values, so an engine can replay it.
//! A [`Version`] is all that it follows, and makes its calls on a worker.

mod delivery;
mod mailbox;
mod output;
mod session;
mod settings;
mod snapshot;
mod version;

pub use self::delivery::Delivered;
pub use self::mailbox::{Answer, Command};
pub use self::output::Finished;
pub use self::session::{Ending, Order, Session, Wait, Waiting, history};
pub use self::version::{Version, find_secret_in_input, holds_a_large_file, prepare_client};
pub use crate::driver::host::Care;
