//! The bindings that agentbind generates from this crate's `manifests/`, which are all invented.
//!
//! `examples/tour` runs them.

agentbind::include_bindings!();

/// The pages of the manual, whose Rust examples run against these bindings.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/catalogs.md")]
    mod catalogs {}
    #[doc = include_str!("../../docs/recipes.md")]
    mod recipes {}
    #[doc = include_str!("../../docs/recipes-in-rust.md")]
    mod recipes_in_rust {}
    #[doc = include_str!("../../docs/missing-values.md")]
    mod missing_values {}
    #[doc = include_str!("../../docs/streams.md")]
    mod streams {}
    #[doc = include_str!("../../docs/paging.md")]
    mod paging {}
    #[doc = include_str!("../../docs/running.md")]
    mod running {}
    #[doc = include_str!("../../docs/failures.md")]
    mod failures {}
    #[doc = include_str!("../../docs/replies.md")]
    mod replies {}
    #[doc = include_str!("../../docs/resuming.md")]
    mod resuming {}
    #[doc = include_str!("../../docs/secrets.md")]
    mod secrets {}
    #[doc = include_str!("../../docs/jobs.md")]
    mod jobs {}
    #[doc = include_str!("../../docs/testing.md")]
    mod testing {}
    #[doc = include_str!("../../docs/serving.md")]
    mod serving {}
    #[doc = include_str!("../../docs/services.md")]
    mod services {}
    #[doc = include_str!("../../docs/agents.md")]
    mod agents {}
    #[doc = include_str!("../../docs/workflow-handlers.md")]
    mod workflow_handlers {}
    #[doc = include_str!("../../docs/arazzo.md")]
    mod arazzo {}
    #[doc = include_str!("../../docs/openapi.md")]
    mod openapi {}
    #[doc = include_str!("../../docs/rest.md")]
    mod rest {}
    #[doc = include_str!("../../docs/files.md")]
    mod files {}
    #[doc = include_str!("../../docs/mcp.md")]
    mod mcp {}
    #[doc = include_str!("../../docs/settings.md")]
    mod settings {}
    #[doc = include_str!("../../docs/exact-types.md")]
    mod exact_types {}
}
