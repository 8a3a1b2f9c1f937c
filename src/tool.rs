//! Tools, and what describes their requests.
//!
//! Each generated tool module has a [`Tool`], named `TOOL`. Its [`ToolInfo`] is what the catalog says
//! of the tool, and what a [transport](crate::transport) makes a request from.

pub use agentbind_core::plan::{
    Agent, Framing, Paging, Placement, RequestPart, Returns, Security, Server, Streaming, ToolInfo,
    Wire,
};
pub use agentbind_core::recipe::{Method, Payload, Protocol, Style, Turn, Writing};

pub use crate::recipe::items::Items;
pub use crate::recipe::pages::Pages;
pub use crate::recipe::tool::Tool;
