//! The reasons for which an operation gives no tool.

use crate::load::Location;

/// Why an operation gives no tool.
pub enum Lost {
    /// It needs something that agentbind cannot do.
    Unsupported(Location, String),
    /// It has an error, which is reported.
    Faulty,
}
