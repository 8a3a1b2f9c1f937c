//! The types and the canonical schemas of the three formats, of our keys for recipes and of the settings,
//! through which manifests are read.
//!
//! The formats' are what `agentbind::manifest` is. They are committed, so that a user's build script need
//! not wait for the run time to compile. A test writes them again when they are stale.

pub use agent::Agent;
pub use keys::Keys;
pub use recipes::Recipes;
pub use settings::Settings;
pub use workflow::Workflow;

#[rustfmt::skip]
pub mod agent;
#[rustfmt::skip]
#[allow(dead_code)]
pub mod keys;
#[rustfmt::skip]
pub mod recipes;
#[rustfmt::skip]
#[allow(dead_code)]
pub mod settings;
#[rustfmt::skip]
pub mod workflow;

/// The canonical schemas, as JSON.
#[expect(missing_docs, reason = "each is named for its format")]
pub mod schemas {
    pub const AGENT: &str = include_str!("agent.json");
    #[cfg(feature = "arazzo")]
    pub const ARAZZO: &str = include_str!("arazzo.json");
    pub const KEYS: &str = include_str!("keys.json");
    pub const RECIPES: &str = include_str!("recipes.json");
    pub const SETTINGS: &str = include_str!("settings.json");
    pub const WORKFLOW: &str = include_str!("workflow.json");
}
