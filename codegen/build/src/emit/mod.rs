//! The last stage: the model becomes Rust source. It cannot fail, and reads no file.

use proc_macro2::TokenStream;

use crate::model::Project;
use crate::pipeline::Options;

/// The source of all bindings, for a project that has no errors.
pub fn bindings(_project: &Project, _options: &Options) -> String {
    TokenStream::new().to_string()
}
