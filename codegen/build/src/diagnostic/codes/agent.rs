//! The `agent/` codes.

codes! {}
