//! What only generated code and the `agentbind` command call.
//!
//! Users commit bindings. If a change here breaks those, raise the number in `require_version!` and
//! in the generator.

/// Tells bindings that this run time does not fit how to mend that.
#[doc(hidden)]
#[macro_export]
macro_rules! __require_version {
    (7) => {};
    ($other:literal) => {
        compile_error!(
            "these bindings are of another version of agentbind; generate them again, with the \
             version of `agentbind-build` or of the command that `agentbind` has"
        );
    };
}

/// Tells bindings that need a feature which is off to turn it on.
#[doc(hidden)]
#[macro_export]
macro_rules! __require_feature {
    ($feature:ident) => {
        $crate::__private::features::$feature!($feature);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __feature_is_on {
    ($feature:ident) => {};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __feature_is_off {
    ($feature:ident) => {
        compile_error!(concat!(
            "these bindings need the feature `",
            stringify!($feature),
            "` of `agentbind`; turn it on in Cargo.toml"
        ));
        // A file that is missing stops rustc, which would otherwise bury that under hundreds of errors.
        include!("the bindings, without that feature");
    };
}

/// A `cfg` in the bindings would ask about the user's features, so each of ours is a macro.
pub mod features {
    macro_rules! declare {
        ($($name:ident = $feature:literal),*) => {$(
            #[cfg(feature = $feature)]
            pub use crate::__feature_is_on as $name;
            #[cfg(not(feature = $feature))]
            pub use crate::__feature_is_off as $name;
        )*};
    }

    declare!(client = "client", arazzo = "arazzo", workflow = "workflow", schemars = "schemars");
    declare!(chrono = "chrono", jiff = "jiff", uuid = "uuid");
}

#[cfg(feature = "manifest")]
pub use crate::manifest::yaml::document as to_yaml;
#[cfg(feature = "oauth")]
pub use crate::transport::mcp::login::file::home;
#[cfg(feature = "mcp")]
pub use crate::transport::mcp::{child::kill_servers, list_tools, stray_line};
#[cfg(feature = "client")]
pub use crate::{
    __recipe_input as recipe_input,
    agent::reply::{json_constant, parse_reply},
    checked::Checked,
    driver::preflight::{Preview, StepPreview, preview},
    driver::until::{until, until_found},
    error::{failure, finished, finished_as},
    file::kept::kept_path,
    hooks::{Check, Embedded, Hooks, Read, Recipe, StepTypes, Typed, check, read, read_deep},
    journal::recording::{RecordedCall, read_recording},
    json::write_pretty,
    machine::remedy::optional_path,
    machine::{Outputs, Sending},
    recipe::entry::{About, call_by_name},
    recipe::run::{
        given, input_of, refuse_stand_ins, run_for_display, run_for_json, run_for_printing,
        run_recipe, run_step, saving_files, with_items,
    },
    timestamp::timestamp,
};
pub use crate::{__require_feature as require_feature, __require_version as require_version};
#[cfg(feature = "workflow")]
pub use crate::{
    __step_outcome as step_outcome,
    workflow::command::{Bash, BashRule},
    workflow::dispatch::{Dispatch, Steps},
    workflow::loaded::{LoadedRun, StepAt, recall, remember, server_tools},
};
pub use agentbind_core::unknown_word;
pub use {serde, serde_json};
