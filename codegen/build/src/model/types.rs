//! A JSON Schema in a file of its own.

use agentbind_schema::Schema;

/// A `*.schema.*` file.
#[derive(Clone, Debug)]
pub struct Types {
    /// The stem of the file's name, which names the module and the root type.
    pub name: String,
    /// The schema.
    pub schema: Schema,
}
