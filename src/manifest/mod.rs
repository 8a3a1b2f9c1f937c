//! The exact types of the three manifest formats, generated from their JSON Schemas.
//!
//! ```
//! use agentbind::exact;
//! use agentbind::manifest::Workflow;
//!
//! let error = exact::from_str::<Workflow>(r#"{ "version": 1, "maxStepVisits": 0 }"#).unwrap_err();
//! assert_eq!(error.to_string(), "`/maxStepVisits`: must be at least 1");
//! ```

mod write;
pub(crate) mod yaml;

pub use agent::Agent;
pub use recipes::Recipes;
pub use workflow::Workflow;

/// A Twenty agent, and its parts.
pub mod agent {
    include!(concat!(env!("OUT_DIR"), "/agent.rs"));
}

/// A file of Finmagine recipes, and its parts.
pub mod recipes {
    include!(concat!(env!("OUT_DIR"), "/recipes.rs"));

    pub use defs::Recipe;
}

/// A Pi workflow, and its parts.
pub mod workflow {
    include!(concat!(env!("OUT_DIR"), "/workflow.rs"));

    pub use defs::bash::Mode;
    pub use defs::{ArtifactContract, Bash, BashRule, Gate, Permissions, Prompt, Step, Workspace};
}
