//! What a step left out of its calls or of its result.

use std::fmt;
use std::ops::AddAssign;

/// How many elements a step left out, and why.
///
/// [`Reply::left_out`](crate::transport::Reply::left_out) gives that of a step, and
/// [`Pages::left_out`](crate::tool::Pages::left_out) that of a stream. `Display` lists all that is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeftOut {
    /// The elements that `max_items` cut from the arrays that it sent.
    pub cut: usize,
    /// The elements that a `?` left out, because they lack the value.
    pub lacking: usize,
    /// The elements of its fan-out whose condition was false, or that had no result to work on.
    pub skipped: usize,
    /// Those that were skipped because their condition was unknown, be it that of a filter in `x-for-each`.
    pub undecided: usize,
    /// The arguments for which a filter left out elements, because their test was unknown.
    pub unsure: usize,
    /// Those whose failure was tolerated.
    pub tolerated: usize,
    /// The rows that an earlier page had given already.
    pub repeated: usize,
    /// The path of its cursor, if no schema lists that and the first page lacks it. Either there is
    /// only one page, or the path is mistyped and all the others are missing.
    pub unfound_cursor: Option<String>,
}

/// A step, or an element of one, whose failure `x-tolerate` covered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToleratedFailure {
    /// The id of the step, such as `classify`, or `repos/hook` inside another recipe.
    pub step: String,
    /// The index of the element, in a fan-out.
    pub element: Option<usize>,
    /// Both, with the element of each step around it, as in `classify[17]` or `repos[2]/hook`.
    pub place: String,
    /// Why it failed. It holds no secret, and may quote a server.
    pub cause: String,
}

impl LeftOut {
    /// Whether nothing was left out.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl AddAssign for LeftOut {
    fn add_assign(&mut self, other: Self) {
        self.cut += other.cut;
        self.lacking += other.lacking;
        self.skipped += other.skipped;
        self.undecided += other.undecided;
        self.unsure += other.unsure;
        self.tolerated += other.tolerated;
        self.repeated += other.repeated;
        self.unfound_cursor = self.unfound_cursor.take().or(other.unfound_cursor);
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.cut, "cut by `max_items`"),
            (self.lacking, "without a value"),
            (self.skipped, "skipped"),
            (self.undecided, "skipped on an unknown condition"),
            (self.unsure, "filtered with a test that was unknown for some element"),
            (self.tolerated, "tolerated"),
            (self.repeated, "repeated from an earlier page"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let cursor = self.unfound_cursor.as_ref().map(|path| {
            format!("any later pages, if the cursor `{path}` is mistyped: the first page lacks it, and no schema lists it")
        });
        let all: Vec<_> =
            counts.map(|(count, why)| format!("{count} {why}")).chain(cursor).collect();
        f.write_str(&if all.is_empty() { "nothing".to_owned() } else { all.join(", ") })
    }
}
