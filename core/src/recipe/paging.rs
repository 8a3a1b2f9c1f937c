//! How a tool hands out its result in pages.

/// What leads from one page to the next.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Turn {
    /// A value in the result, which the next call is given.
    Cursor,
    /// The number of the page, which starts at this.
    Number(u64),
    /// The count of the rows so far, which starts at this.
    Offset(u64),
    /// A URL in the result.
    Url,
    /// The header `Link`, with `rel="next"`.
    #[default]
    Link,
}

impl Turn {
    /// Where counting starts, if the client counts and no page names the next.
    pub const fn start(self) -> Option<u64> {
        match self {
            Self::Number(start) | Self::Offset(start) => Some(start),
            _ => None,
        }
    }

    /// Whether the next page is a URL, which only a REST call can follow.
    pub const fn follows_urls(self) -> bool {
        matches!(self, Self::Url | Self::Link)
    }
}
