//! Measures each row of `docs/performance.md` side by side, and prints the table.
//!
//! Arguments choose groups of rows by name.

mod builds;
mod commands;
mod conformance;
mod invented;
mod large;
mod loopback;
mod measure;
mod parsing;
mod scratch;
mod sweep;
mod typify_alone;

mod bindings {
    agentbind::include_bindings!();
}

const GROUPS: [(&str, fn()); 11] = [
    ("cold", builds::cold),
    ("rebuild", builds::rebuild),
    ("size", builds::size),
    ("ajv", commands::beside_ajv),
    ("scaling", commands::scaling),
    ("fan-out", commands::fan_out),
    ("parsing", parsing::rows),
    ("loopback", loopback::rows),
    ("large", large::table),
    ("sweep", sweep::tables),
    ("conformance", conformance::of_plain_typify),
];

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    let is_timed = chosen != ["conformance"] && chosen != ["sweep"];
    if (cfg!(debug_assertions) && is_timed)
        || chosen.iter().any(|name| GROUPS.iter().all(|group| group.0 != name))
    {
        eprintln!(
            "usage: cargo run --release -p agentbind-bench [{}]...",
            GROUPS.map(|group| group.0).join("|")
        );
        std::process::exit(2);
    }
    println!(
        "| What | Ours | Beside | Ratio (spread) | Target | Holds |\n|---|---|---|---|---|---|"
    );
    for (name, run) in GROUPS {
        if chosen.is_empty() || chosen.iter().any(|wanted| wanted == name) {
            run();
        }
    }
}
