//! The run time of the bindings that agentbind generates.
//!
//! agentbind turns Finmagine recipes, Pi workflows, Twenty agents and the catalogs of their tools
//! into typed Rust. Call `agentbind_build::build("manifests")` in `build.rs`, and bring the result
//! into your crate with [`include_bindings!`].
//!
//! Each generated function takes a [`Client`], which reaches servers through a [`transport`], and
//! returns a [`Run`], which gives the typed result or an [`Error`]. In a test, give the client a
//! mock from [`testing`]:
//!
//! ```
//! use agentbind::{Client, exact::json, testing::Mock};
//!
//! let mock = Mock::new().on_json("read_note", |_| Ok(json!({ "text": "Let it steep." })));
//! let client = Client::new(mock);
//! // With the bindings of a catalog `notes` that has this tool:
//! // let note = tools::notes::read_note::call(&client, args).await?;
//! ```
//!
//! The three manifest formats are generated types themselves. Like all [`exact`] types, they
//! accept a value only if their schema does:
//!
//! ```
//! # #[cfg(feature = "manifest")] {
//! use agentbind::exact::{self, json};
//! use agentbind::manifest::workflow::Gate;
//!
//! let gate: Gate = exact::from_value(&json!({ "timeoutMs": 5000 })).unwrap();
//! assert_eq!(gate.timeout_ms_or_default(), 5000);
//! assert!(exact::from_value::<Gate>(&json!({ "timeoutMs": "soon" })).is_err());
//! # }
//! ```
//!
//! # Features
//!
//! `client`, `workflow`, `rustls` and `brotli` are on by default. With none, there are only the
//! [`exact`] types. Bindings that need a feature which is off name it in a compile error.
//!
//! | Feature | What it adds |
//! |---|---|
//! | `client` | `Client`, the engine and mocks, which tools, recipes and agents need. The transports turn it on. |
//! | `workflow` | The driver of workflows. It turns on `client`. |
//! | `arazzo` | The criteria, branches and retries of Arazzo workflows. It turns on `client`. |
//! | `manifest` | The types of the three manifest formats, to read and write them in code |
//! | `mcp` | The transport `Mcp`, for MCP servers as child processes or over HTTP |
//! | `rest` | The transport `Rest`, for REST APIs |
//! | `model` | The transport `Model`, for language models |
//! | `oauth` | `Login`, to log in to MCP servers with OAuth. It turns on `mcp`. |
//! | `serve` | The module `serve`, which offers recipes as MCP tools. It turns on `mcp`. |
//! | `durable` | What a durable engine needs to host runs. `agentbind-temporal` turns it on. |
//! | `rustls` | HTTPS for the transports that are on, through rustls and aws-lc |
//! | `brotli` | Replies in brotli for the transports that are on |
//! | `tracing` | Spans and events for runs, steps, calls and requests. `mcp`, `rest` and `model` turn it on. |
//! | `schemars` | `JsonSchema` for the types that are generated with it |
//! | `chrono`, `jiff`, `uuid` | Those crates' types for `date-time`, `date` and `uuid` |
//!
//! `manifest`, `model` and `serve` turn on serde_json's `preserve_order` for your whole program.

// The features share their helpers, so only a build with all of them can tell what is dead.
#![cfg_attr(
    not(all(
        feature = "durable",
        feature = "model",
        feature = "oauth",
        feature = "rest",
        feature = "serve",
        feature = "workflow"
    )),
    allow(dead_code)
)]
#![warn(clippy::missing_errors_doc, clippy::missing_panics_doc)]

// Generated code names this crate, and `manifest` is generated code.
extern crate self as agentbind;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
#[cfg(feature = "client")]
pub mod agent;
#[cfg(feature = "client")]
mod approval;
#[cfg(feature = "client")]
mod cause;
#[cfg(feature = "client")]
mod checked;
#[cfg(feature = "client")]
mod client;
#[cfg(feature = "client")]
mod clock;
#[cfg(feature = "client")]
mod denied;
#[cfg(feature = "client")]
mod digest;
#[cfg(feature = "client")]
mod driver;
#[cfg(feature = "durable")]
#[doc(hidden)]
pub mod durable;
#[cfg(feature = "client")]
mod error;
#[cfg(feature = "client")]
mod evaluate;
pub mod exact;
#[cfg(feature = "client")]
mod file;
#[cfg(feature = "client")]
mod hooks;
#[cfg(feature = "client")]
mod journal;
#[cfg(feature = "client")]
mod json;
#[cfg(feature = "client")]
mod left_out;
#[cfg(feature = "client")]
mod lock;
#[cfg(feature = "client")]
mod machine;
#[cfg(feature = "manifest")]
pub mod manifest;
#[cfg(feature = "client")]
mod paging;
#[cfg(feature = "client")]
mod plain_schema;
#[cfg(feature = "client")]
pub mod recipe;
#[cfg(feature = "client")]
mod saved;
#[cfg(feature = "client")]
mod secret;
#[cfg(feature = "client")]
mod select;
#[cfg(feature = "serve")]
pub mod serve;
#[cfg(feature = "client")]
pub mod testing;
#[cfg(feature = "client")]
mod timestamp;
#[cfg(feature = "client")]
pub mod tool;
#[cfg(feature = "client")]
mod trace;
#[cfg(feature = "client")]
pub mod transport;
#[cfg(feature = "workflow")]
pub mod workflow;

/// What a run did, from its state file or from its error.
#[cfg(feature = "client")]
pub mod history {
    pub use crate::journal::history::{Effect, History, PastCall, RunStatus, UndoStatus};
}

pub use agentbind_core::UnknownWord;

#[cfg(feature = "client")]
pub use self::{
    cause::Cause,
    client::Client,
    json::Json,
    left_out::LeftOut,
    recipe::{Error, Event, entry::Entry, run::Run},
};

/// Brings in the bindings that `agentbind_build` generated in the crate's build script.
///
/// It expands to the modules `agents`, `recipes`, `tools`, `types` and `workflows`, as far as the
/// manifests call for them, and may stand in any module. With an argument, it brings in the output
/// of the `Builder` that was given that name.
#[macro_export]
macro_rules! include_bindings {
    () => {
        $crate::include_bindings!("agentbind");
    };
    ($name:literal) => {
        ::core::include!(::core::concat!(
            ::core::env!("OUT_DIR", "add a build.rs that calls `agentbind_build::build`"),
            "/",
            $name,
            ".rs"
        ));
    };
}
