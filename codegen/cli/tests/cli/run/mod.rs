//! `agentbind run`.

mod agents;
#[cfg(unix)]
mod child;
#[cfg(unix)]
mod everything;
mod faults;
mod live;
mod loopback;
mod openapi;
mod secrets;
pub mod shop;
mod undisturbed;
mod until;
mod wire;
mod written;
mod wrong;
