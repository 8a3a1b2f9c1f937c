//! What the settings choose for generated types.

use agentbind_schema::{Derives, Formatted};

/// The settings `derives`, `formats` and `temporal`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeSettings {
    /// The derives to add.
    pub derives: Derives,
    /// The types that stand for formats.
    pub formats: Vec<Formatted>,
    /// Whether each recipe has what a durable engine needs.
    pub is_durable: bool,
}
