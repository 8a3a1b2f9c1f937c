//! Keeps secret values out of errors and files, also where a server repeats them.
//!
//! A secret is replaced by a stand-in for people to read. What a program goes by is a [`Mark`]
//! beside the data, so no text that a server sends can pass for a secret.

mod credential;
mod hidden;
mod mark;
mod search;
mod set;
mod spelling;

pub(crate) use self::credential::Credential;
pub(crate) use self::hidden::Hidden;
pub(crate) use self::mark::{Mark, Piece, find_stand_in};
#[cfg(feature = "durable")]
pub(crate) use self::set::SavedSecret;
pub(crate) use self::set::Secrets;
pub(crate) use self::spelling::Spelling;
