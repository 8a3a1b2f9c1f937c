//! The workflow driver and the reading of replies, through this crate's generated bindings.

mod driver;
mod permissions;
mod replies;
mod saving;
mod team;
mod tour;
mod writes;
