//! Measures each row of `docs/performance.md` side by side, and prints the table.
//!
//! Arguments choose groups of rows by name. With `--once`, a build that takes minutes is measured once.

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
    ("tests", cold::tests),
    ("large", large::beside_the_baseline),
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
    ("sizes", large::sizes),
    ("sweep", sweep::tables),
    ("conformance", conformance::of_plain_typify),
];

/// The groups whose inputs are in no package.
const NEEDS: [(&str, &str); 2] = [("arazzo", arazzo::SAMPLES), ("conformance", conformance::SUITE)];

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|it| it != "--once").collect();
    let is_timed = chosen != ["conformance"] && chosen != ["sweep"];
    if (env!("OPT_LEVEL") != "3" && is_timed)
        || chosen.iter().any(|name| GROUPS.iter().all(|group| group.0 != name))
    {
        eprintln!(
            "usage: cargo run --profile bench -p agentbind-bench [{}]...",
            Vec::from_iter(GROUPS.iter().map(|group| group.0)).join("|")
        );
        std::process::exit(2);
    }
    println!("| What | Ours | Beside | Ratio (spread) |\n|---|---|---|---|");
    for (name, run) in GROUPS {
        let is_named = chosen.iter().any(|wanted| wanted == name);
        if !is_named && !chosen.is_empty() {
            continue;
        }
        let needed = NEEDS.iter().find(|it| it.0 == *name).map(|it| scratch::shared(it.1));
        match needed.filter(|folder| !folder.exists()) {
            None => run(),
            Some(folder) => {
                eprintln!("`{name}` is left out: it needs {}", folder.display());
                if is_named {
                    std::process::exit(1);
                }
            }
        }
    }
}
