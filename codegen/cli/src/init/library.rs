//! The sources of `init --lib`: committed bindings, and a test that keeps them fresh.

use std::path::Path;

use agentbind_build::internal::{Options, Purpose, emit};

use super::files::{create, mentions};
use crate::failure::Outcome;
use crate::{output, project};

pub fn write(folder: &Path, manifests: &str) -> Outcome {
    let test = include_str!("starter/fresh.rs").replace("\"manifests\"", &format!("{manifests:?}"));
    create(&folder.join("tests/fresh.rs"), &test)?;
    let root = folder.join("src/lib.rs");
    create(&root, include_str!("starter/lib.rs"))?;

    let options = Options { purpose: Purpose::Generate, ..Options::default() };
    let project = project::load(&folder.join(manifests), &options)?.project;
    create(&folder.join("src/bindings.rs"), &emit::bindings(&project, &options))?;
    if !mentions(&root, "mod bindings") {
        output::status(
            "Next",
            &format!("add `mod bindings; pub use bindings::*;` to {}", root.display()),
        );
    }
    output::status(
        "Next",
        "after an edit to a manifest, run `cargo test` to write the bindings again",
    );
    Ok(())
}
