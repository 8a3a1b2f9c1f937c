//! The `catalog/` codes.

codes! {}
