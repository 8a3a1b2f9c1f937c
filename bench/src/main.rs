//! Measures each row of `docs/performance.md` side by side, and prints the table.
//!
//! Arguments choose groups of rows by name. With `--once`, a cold build is measured once.

mod arazzo;
mod builds;
mod cold;
mod commands;
mod conformance;
mod files;
mod growth;
mod invented;
mod large;
mod loopback;
mod measure;
mod parsing;
mod progenitor;
mod scratch;
mod streams;
mod sweep;
mod typify_alone;

mod bindings {
    agentbind::include_bindings!();
}

const GROUPS: &[(&str, fn())] = &[
    ("cold", cold::default_features),
    ("committed", cold::committed),
    ("starter", cold::starter),
    ("install", cold::install),
    ("progenitor", progenitor::row),
    ("rebuild", builds::rebuild),
    ("size", builds::size),
    ("ajv", commands::beside_ajv),
    ("arazzo", arazzo::beside_redocly),
    ("scaling", growth::of_manifests),
    ("runs", growth::of_runs),
    ("lookups", growth::of_lookups),
    ("memory", growth::of_memory),
    ("parsing", parsing::rows),
    ("loopback", loopback::rows),
    ("files", files::rows),
    ("streams", streams::rows),
    ("large", large::table),
    ("sweep", sweep::tables),
    ("conformance", conformance::of_plain_typify),
];

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|it| it != "--once").collect();
    let is_timed = chosen != ["conformance"] && chosen != ["sweep"];
    if (cfg!(debug_assertions) && is_timed)
        || chosen.iter().any(|name| GROUPS.iter().all(|group| group.0 != name))
    {
        eprintln!(
            "usage: cargo run --release -p agentbind-bench [{}]...",
            Vec::from_iter(GROUPS.iter().map(|group| group.0)).join("|")
        );
        std::process::exit(2);
    }
    println!("| What | Ours | Beside | Ratio (spread) |\n|---|---|---|---|");
    for (name, run) in GROUPS {
        if chosen.is_empty() || chosen.iter().any(|wanted| wanted == name) {
            run();
        }
    }
}
