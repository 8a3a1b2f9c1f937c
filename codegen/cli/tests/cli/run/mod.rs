//! `agentbind run`.

mod agents;
mod approving;
mod arazzo;
mod calling;
#[cfg(unix)]
mod child;
mod conditions;
mod credentials;
#[cfg(unix)]
mod everything;
mod faults;
mod files;
#[cfg(unix)]
mod full_disk;
#[cfg(unix)]
mod gitea;
mod idempotency;
mod live;
mod logging;
mod loopback;
mod missing;
mod openapi;
mod outages;
mod paging;
mod replaying;
mod requests;
mod resuming;
mod scene;
mod secrets;
pub mod shop;
mod undisturbed;
mod until;
mod wire;
#[cfg(unix)]
mod workflow;
mod written;
mod wrong;
