//! Keeps secret values out of errors and files, also where a server repeats them.

pub(crate) mod naming;
