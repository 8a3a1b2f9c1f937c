//! `RUST_LOG`: the traces of runs, on standard error.

use std::io::{self, Write};

use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::fmt::{self, format};
use tracing_subscriber::prelude::*;

use crate::output;

/// Does nothing unless the variable is set.
pub fn start() {
    let Some(text) = std::env::var("RUST_LOG").ok().filter(|it| !it.trim().is_empty()) else {
        return;
    };
    // The variable may be meant for another program, so what cannot be read is passed over.
    let directives = text.split(',').map(str::trim).filter(|it| !it.is_empty());
    let targets: Targets =
        directives.filter_map(|it| it.parse::<Targets>().ok()).fold(Targets::new(), |all, one| {
            match one.default_level() {
                Some(level) => all.with_default(level),
                None => all.with_targets(one),
            }
        });
    // The libraries below us log whole requests and messages, with their secrets.
    let filter = filter_fn(move |it| {
        it.target() == "agentbind" && targets.would_enable(it.target(), it.level())
    });
    let fields = format::debug_fn(|out, field, value| match field.name() {
        "message" => write!(out, " {value:?}"),
        // These only say again, for an exporter, what other fields do.
        "gen_ai.operation.name" | "gen_ai.tool.name" => Ok(()),
        name if name.starts_with("otel.") || name.starts_with("server.") => Ok(()),
        name => write!(out, " {name}={value:?}"),
    });
    let lines = fmt::layer().fmt_fields(fields).with_target(false).with_writer(|| Line);
    tracing_subscriber::registry().with(lines.with_filter(filter)).init();
}

/// It is given each event in one write.
struct Line;

impl Write for Line {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = String::from_utf8_lossy(bytes).replace("{ ", "{");
        output::trace(&line.split_whitespace().collect::<Vec<_>>().join(" "));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
