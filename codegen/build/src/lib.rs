//! Turns agent manifests into typed Rust from a build script.
//!
//! Call [`build`] from `main` in `build.rs`, and put `agentbind::include_bindings!();` in the crate:
//!
//! ```no_run
//! agentbind_build::build("manifests");
//! ```
//!
//! The folder may hold Twenty agents, Finmagine recipes, Pi workflows, the tool catalogs that
//! recipes are checked against, and any JSON Schema, each as JSON or YAML. A mistake in one fails
//! the build at its file, line and column. [`Builder`] has the options:
//!
//! ```no_run
//! agentbind_build::Builder::new("manifests")
//!     .recipes(["screen_then_rate"])
//!     .allow("recipe/no-route")
//!     .build()?;
//! # Ok::<(), agentbind_build::Error>(())
//! ```
//!
//! # Features
//!
//! `arazzo`, which is off by default, reads Arazzo documents. Their bindings need the feature of
//! the same name in `agentbind`.

#![warn(clippy::missing_errors_doc, clippy::missing_panics_doc)]

// The committed types of `manifest` name the run time, and need only this part of it.
extern crate agentbind_core as agentbind;

mod builder;
mod cache;
mod check;
mod diagnostic;
mod emit;
mod error;
mod load;
mod manifest;
mod model;
mod options;
mod parallel;
mod pipeline;
mod plan;
mod source;

pub use builder::{Bindings, Builder, build};
pub use diagnostic::{Diagnostic, Severity};
pub use error::Error;

/// The stages themselves, for the `agentbind` command. They may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::builder::write_if_changed;
    pub use crate::options::{Options, Purpose};
    pub use crate::pipeline::{Analysis, analyze};

    pub mod check {
        pub use crate::check::schema::Format;
        pub use crate::check::{
            Context, DeadEnd, Found, descend, follow, subrecipe, types, written,
        };
    }
    pub mod diagnostic {
        pub use crate::diagnostic::{
            Code, Edit, arrange, closest, codes, counted, did_you_mean, is_unseen, listed,
            printable, quoted,
        };
    }
    pub mod emit {
        pub use crate::emit::{Generator, Memo, bindings, bindings_with, features, modules, types};
    }
    pub mod load {
        pub use crate::load::{
            CatalogFile, Cursor, Document, Files, Inputs, Kind, Location, Position, ReadError,
            Source, Span, Syntax, tidy,
        };
        #[cfg(feature = "arazzo")]
        pub use crate::load::{arazzo, sources::SourceFile};
    }
    pub mod manifest {
        pub use crate::manifest::{agent, recipes, schemas, workflow};
    }
    pub mod model {
        pub use crate::model::{
            Action, Agent, Api, Caller, Carrier, Case, Catalog, Grants, Kinds, Mapping, Outline,
            Paging, Parameter, PathCount, Placement, Project, Recipe, RequestPart, Returns, Scheme,
            Security, Server, Step, Tool, TypeSettings, Types, Wire, Workflow, WorkflowStep, facet,
            made_up,
        };
    }
    pub mod plan {
        pub use crate::plan::{
            Action, Caller, Checks, Control, Cost, Input, Layer, Output, Recipe, Role, Step, Tool,
            branch_in_words, criteria_in_words, flow_in_words, lower, schemas, snapshot,
            successors,
        };
    }
}
