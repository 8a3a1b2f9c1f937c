//! The choice between exact and open types.

/// How strictly a type follows its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// It accepts a document if and only if the schema does.
    Exact,
    /// For what a server sends, which changes without notice. It has the schema's types and required
    /// properties, keeps unknown properties, enum values and variants, and checks nothing else. `null`
    /// in an optional property reads as absent.
    Open,
}
