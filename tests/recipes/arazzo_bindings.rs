//! The bindings of Arazzo workflows, really compiled and run.

use agentbind_build::Builder;

use crate::downstream::{Downstream, checkout};

#[test]
fn outputs_have_their_types_whatever_the_status() {
    let (sources, user) = (
        checkout().join("tests/recipes/crates/arazzo"),
        Downstream::with_only("arazzo-user", &["arazzo"]),
    );
    let bindings = Builder::new(sources.join("manifests")).generate().unwrap();
    user.copy(sources.join("src"), "src").file("src/bindings.rs", bindings.source());
    assert!(!user.passes("run").stderr.contains("warning"));
}
