//! The committed bindings are what the manifests give today.

use std::fs;

#[test]
fn the_bindings_are_fresh() -> Result<(), Box<dyn std::error::Error>> {
    let bindings = agentbind_build::Builder::new("manifests").generate()?;
    if !fs::read_to_string("src/bindings.rs")?.lines().eq(bindings.source().lines()) {
        fs::write("src/bindings.rs", bindings.source())?;
        return Err("src/bindings.rs was stale and is now written again; commit it".into());
    }
    Ok(())
}
