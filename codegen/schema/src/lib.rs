//! JSON Schema to exact Rust types.
