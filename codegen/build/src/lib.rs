//! Turns agent manifests into typed Rust from a build script.
