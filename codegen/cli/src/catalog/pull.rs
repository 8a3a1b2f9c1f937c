//! `agentbind catalog pull`.

use std::path::PathBuf;

use agentbind::__private::list_tools;
use agentbind_build::internal::load::{Files, Kind, tidy};
use serde_json::json;

use super::files::{examine, folder_of, save, saved_tools};
use super::{drift, order};
use crate::failure::{Failure, Outcome};
use crate::interrupt;
use crate::output::{self, counted};
use crate::project::Refs;
use crate::servers::{self, Header};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("server").required(true))]
pub struct Arguments {
    /// An MCP server to start
    #[arg(long, value_name = "CMD", group = "server")]
    mcp_command: Option<String>,

    /// An MCP server that speaks streamable HTTP
    #[arg(long, value_name = "URL", group = "server")]
    mcp_url: Option<String>,

    /// Send a header from an environment variable
    #[arg(long, value_name = "HEADER=VAR", conflicts_with = "mcp_command")]
    header_env: Vec<String>,

    /// The catalog, such as manifests/memory.tools.json
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Write nothing; fail if the server differs from FILE, and name the steps that this breaks
    #[arg(long)]
    check: bool,

    #[command(flatten)]
    refs: Refs,
}

pub fn run(arguments: Arguments) -> Outcome {
    let headers = arguments.header_env.iter().map(|flag| Header::from_env(flag));
    let server = match &arguments.mcp_url {
        Some(url) => servers::mcp_over_http(url, &headers.collect::<Outcome<Vec<_>>>()?)?,
        None => servers::mcp_child(arguments.mcp_command.as_deref().unwrap_or_default())?,
    };
    let mut tools = interrupt::until_interrupted(async move {
        let tools = list_tools(&server).await;
        agentbind::Client::new(server).close().await;
        tools.map_err(|error| Failure::input(format!("cannot list the server's tools: {error}")))
    })?;
    // A server may list them in any order, and a diff should show only real changes.
    tools.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
    tools.dedup();
    // A file that is missing or broken has no order to keep.
    if let Ok(saved) = Files::default().document(&arguments.out) {
        order::keep(saved_tools(saved.value()), &mut tools);
    }

    let (path, text) = (&arguments.out, format!("{:#}\n", json!({ "tools": tools })));
    if arguments.check {
        return drift::report(path, &tools, text, &arguments.refs.options());
    }
    save(path, &text)?;
    let mut found =
        examine(folder_of(path), &Files::default(), &arguments.refs.options()).diagnostics;
    found.retain(|diagnostic| tidy(diagnostic.file()) == tidy(path));
    output::diagnostics(&found);
    output::status("Saved", &format!("{} to {}", counted(tools.len(), "tool"), path.display()));
    if Kind::of_path(path) != Some(Kind::Tools) {
        output::status("Note", "recipes find a catalog only under a name like `NAME.tools.json`");
    }
    Ok(())
}
