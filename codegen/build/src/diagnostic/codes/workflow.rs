//! The `workflow/` codes.

codes! {}
