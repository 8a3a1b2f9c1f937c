//! `agentbind run`.

#[cfg(unix)]
mod child;
mod faults;
mod live;
mod loopback;
pub mod shop;
mod until;
