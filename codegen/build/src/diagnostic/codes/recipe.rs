//! The `recipe/` codes.

codes! {}
