//! Generated from `schemas/agentbind.schema.json`. Edit the schema, not this file.

use ::agentbind::exact;

/// The choices for one folder of manifests.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(clippy::doc_markdown)]
pub struct Settings {
    /// The address of this schema, for editors.
    pub schema: Option<String>,
    /// It has no effect. Only 2 is accepted, and 1 is an error that says how to upgrade.
    pub edition: Option<Edition>,
    /// By catalog: generate only these tools, and those that recipes call. In a name, `*` stands
    /// for any text.
    pub tools: Option<exact::Map<Vec<String>>>,
    /// The catalogs whose results may break their own schemas. Every field of a result is optional,
    /// and a value that does not fit is kept in `extra`.
    pub lenient: Option<Vec<String>>,
    /// Check and generate only the recipes with these ids.
    pub recipes: Option<Vec<String>>,
    /// The codes of the warnings to leave out.
    pub allow: Option<Vec<String>>,
    /// The codes of the warnings and notes that are to fail the build.
    pub deny: Option<Vec<String>>,
    /// For a URL that schemas name, the file or the folder that stands for it, from this file's
    /// folder.
    pub refs: Option<exact::Map<String>>,
    /// For an agent's `modelId`, `auto` included, the model that really answers.
    pub models: Option<exact::Map<String>>,
    /// Whether to generate what `agentbind-temporal` needs to start and to run each recipe.
    pub temporal: Option<bool>,
    /// For a pattern of paths such as `tools::shop::*`, the derives to add to those types.
    pub derives: Option<exact::Map<Vec<String>>>,
    /// The crates whose types stand for strings of these formats in tools. Each needs the feature
    /// of its name.
    pub formats: Option<Formats>,
}
exact::object!(
    Settings(schema = optional("$schema"), edition = optional("edition"), tools = optional("tools"),
        lenient = optional("lenient"), recipes = optional("recipes"), allow = optional("allow"),
        deny = optional("deny"), refs = optional("refs"), models = optional("models"),
        temporal = optional("temporal"), derives = optional("derives"),
        formats = optional("formats"))
    where r#"{"properties":{"recipes":{"minItems":1}}}"#
);

/// It has no effect. Only 2 is accepted, and 1 is an error that says how to upgrade.
///
/// It keeps to `{"enum":[1,2]}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edition(i64);
exact::newtype!(Edition(i64) as i64 where r#"{"enum":[1,2]}"#);

/// The crates whose types stand for strings of these formats in tools. Each needs the feature of
/// its name.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(clippy::doc_markdown)]
pub struct Formats {
    /// `jiff::Timestamp`, or `chrono::DateTime<Utc>`.
    pub date_time: Option<defs::Calendar>,
    /// `jiff::civil::Date`, or `chrono::NaiveDate`.
    pub date: Option<defs::Calendar>,
    /// `uuid::Uuid`.
    pub uuid: Option<formats::Uuid>,
}
exact::object!(
    Formats(date_time = optional("date-time"), date = optional("date"), uuid = optional("uuid"))
);

/// The definitions in the schema.
pub mod defs {
    use super::exact;

    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    #[allow(missing_docs)]
    pub enum Calendar {
        /// `jiff`
        Jiff,
        /// `chrono`
        Chrono,
    }
    exact::strings!(Calendar(Jiff = "jiff", Chrono = "chrono"));
}

/// The types inside `formats`.
pub mod formats {
    use super::exact;

    /// `uuid::Uuid`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    #[allow(clippy::doc_markdown)]
    pub enum Uuid {
        /// `uuid`
        Uuid,
    }
    exact::strings!(Uuid(Uuid = "uuid"));
}
