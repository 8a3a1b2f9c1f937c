//! How a tool hands out its result in pages.

/// What leads from one page to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Turn {
    /// A value in the result, which the next call is given.
    Cursor,
    /// The number of the page, which starts at this.
    Number(u64),
    /// The count of the items so far.
    Offset,
    /// The header `Link`, with `rel="next"`.
    Link,
}

impl Turn {
    /// Whether only an empty page shows the end, which takes one call more.
    pub const fn ends_at_an_empty_page(self) -> bool {
        matches!(self, Self::Number(_) | Self::Offset)
    }
}
