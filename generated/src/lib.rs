//! Bindings generated from invented manifests.
