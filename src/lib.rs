//! What the bindings that agentbind generates run on.
