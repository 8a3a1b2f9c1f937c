//! The modules that the generator adds, and where each root stands.

use crate::Mode;
use crate::hint::{Hint, Key, Origin};

/// The module of a catalog's named schemas.
pub const TYPES: &str = "types";
/// Stands for the module of a schema that is no tool's. No Rust name is empty.
pub const WHOLE: &str = "";
/// The module of the definitions that such a schema, or a tool's own schemas, bring.
pub const DEFS: &str = "defs";
/// The module, in either of those, of the forms that arguments have.
pub const REQUEST: &str = "request";
/// The module of the parts of a tool's result.
pub const OUTPUT: &str = "output";
/// The module of the parts of a tool's failures.
pub const FAILURE: &str = "failure";

pub(super) fn fixed(path: &[&str]) -> Vec<Key> {
    path.iter().map(|name| Key::Fixed(name.trim_start_matches("r#").to_owned())).collect()
}

/// The module for one form of the named schemas that are kept in `home`.
pub(super) fn library(home: &[&str], mode: Mode) -> Vec<Key> {
    [fixed(home), fixed(if mode == Mode::Exact { &[REQUEST] } else { &[] })].concat()
}

/// For the arguments or the result of the tool whose module this is.
pub(super) fn root(module: &str, mode: Mode) -> Hint {
    let (own, inner) = match mode {
        Mode::Exact => ("Args", fixed(&[module])),
        Mode::Open => ("Output", fixed(&[module, OUTPUT])),
    };
    rooted(module, own, inner)
}

/// For the bodies of that tool's failures.
pub(super) fn failure(module: &str) -> Hint {
    rooted(module, "Failure", fixed(&[module, FAILURE]))
}

pub(super) fn rooted(module: &str, own: &str, inner: Vec<Key>) -> Hint {
    let (home, owner_depth) = (fixed(&[module]), inner.len());
    Hint { own: own.into(), origin: Origin::Root, home, inner, owner_depth }
}
