//! The journal of a run, from which it is resumed and recorded.
//!
//! A record is appended before and after each call. A recording is a copy of those that end a step.

mod log;
pub(crate) mod record;
pub(crate) mod recording;
mod state_file;
mod version1;

pub(crate) use self::record::run_record;
pub(crate) use self::state_file::Journal;
