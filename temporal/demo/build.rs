//! Generates the bindings that `src/lib.rs` includes.

fn main() {
    agentbind_build::build("manifests");
}
