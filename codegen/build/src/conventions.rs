//! The switches by which editions of the bindings differ. Nothing else asks which edition it is.

use agentbind_schema::{Derives, Formatted};

/// How the bindings are made. The default is edition 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Conventions {
    /// A catalog has one type for each named schema. Its types are named by where they are written,
    /// are plain where that will do, and take required values by name.
    pub shares_types: bool,
    /// Each step has an input and a result type of its own, whatever its tool takes and gives, and
    /// takes its parents in the order of their ids.
    pub types_each_step: bool,
    /// The bindings export the run time, so that a crate of them stands alone.
    pub exports_run_time: bool,
    /// The derives that settings add.
    pub derives: Derives,
    /// The types that settings choose for formats.
    pub formats: Vec<Formatted>,
}

impl Conventions {
    /// The switches of an edition.
    pub fn of(edition: i64) -> Self {
        let since_2 = edition >= 2;
        Self {
            shares_types: since_2,
            types_each_step: since_2,
            exports_run_time: since_2,
            ..Self::default()
        }
    }
}
