//! Writes a manifest that was built or changed in Rust.

use super::{Agent, Recipes, Workflow, yaml};
use crate::exact::{self, Exact, Value};

macro_rules! writable {
    ($($manifest:ident),*) => {$(
        impl $manifest {
            /// The manifest as indented JSON.
            ///
            /// # Errors
            ///
            /// The first rule of its schema that it breaks.
            pub fn to_json(&self) -> Result<String, exact::Error> {
                checked(self).map(|value| format!("{value:#}\n"))
            }

            /// The manifest as block-style YAML.
            ///
            /// # Errors
            ///
            /// The first rule of its schema that it breaks.
            pub fn to_yaml(&self) -> Result<String, exact::Error> {
                checked(self).map(|value| yaml::document(&value))
            }
        }
    )*};
}

writable!(Agent, Recipes, Workflow);

fn checked(manifest: &impl Exact) -> Result<Value, exact::Error> {
    manifest.validate().map(|()| exact::to_value(manifest))
}
