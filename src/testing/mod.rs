//! Transports that need no server, for testing code that runs recipes.
//!
//! Both sit behind a real [`Client`](crate::Client), so paths, checks, consent and retries work as
//! they do in production.

mod difference;
mod mock;
mod replay;

pub use mock::Mock;
pub use replay::Replay;
