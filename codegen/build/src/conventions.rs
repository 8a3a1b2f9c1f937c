//! The switches by which editions of the bindings differ. Nothing else asks which edition it is.

use agentbind_schema::{Derives, Formatted, Schema};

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
    /// All of an OpenAPI document is followed, also where that gives an operation other arguments or
    /// another result, and a file that is only named `openapi` or `swagger` is one.
    pub reads_apis_fully: bool,
    /// An MCP tool whose module would be another's gets a number, as an operation does.
    pub numbers_namesakes: bool,
    /// The bindings have a `registry` also where they have only tools.
    pub lists_lone_tools: bool,
    /// The derives that settings add.
    pub derives: Derives,
    /// The types that settings choose for formats.
    pub formats: Vec<Formatted>,
}

impl Conventions {
    /// What a result must fit to be read as the type of this schema.
    pub fn open(&self, result: &Schema) -> Schema {
        if self.shares_types { result.open_in_catalog(&self.formats) } else { result.open() }
    }

    /// The switches of an edition.
    pub fn of(edition: i64) -> Self {
        let since_2 = edition >= 2;
        Self {
            shares_types: since_2,
            types_each_step: since_2,
            exports_run_time: since_2,
            reads_apis_fully: since_2,
            numbers_namesakes: since_2,
            lists_lone_tools: since_2,
            ..Self::default()
        }
    }
}
