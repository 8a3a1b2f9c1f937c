//! Gates: the contract that an artifact must meet, and the decision on it.

use std::fmt;
use std::time::Duration;

use agentbind_core::workflow::heading::{heading_text, headings};

/// The review that a step's `ready` must pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gate {
    timeout_ms: u64,
    max_chars: Option<usize>,
    headings: &'static [Heading],
}

/// A heading that an artifact must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Heading {
    /// 1 for `#`, 2 for `##`, 3 for `###`.
    pub level: u8,
    /// Its text.
    pub title: &'static str,
    /// What belongs under it.
    pub guidance: &'static str,
}

impl Heading {
    #[doc(hidden)]
    pub const fn declare(level: u8, title: &'static str, guidance: &'static str) -> Self {
        Self { level, title, guidance }
    }
}

/// Writes the heading as a line of Markdown.
impl fmt::Display for Heading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", "#".repeat(self.level.into()), self.title)
    }
}

impl Gate {
    #[doc(hidden)]
    pub const fn declare(
        timeout_ms: u64,
        max_chars: Option<usize>,
        headings: &'static [Heading],
    ) -> Self {
        Self { timeout_ms, max_chars, headings }
    }

    /// The gate's `timeoutMs`, for a handler that calls a review service. A run puts no limit on
    /// the time that a decision takes.
    pub const fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms)
    }

    /// The most characters that an artifact may have.
    pub const fn max_chars(&self) -> Option<usize> {
        self.max_chars
    }

    /// The headings that an artifact must have, in any order.
    pub const fn headings(&self) -> &'static [Heading] {
        self.headings
    }

    /// Checks an artifact against the contract. A run does this before it asks for a verdict.
    ///
    /// # Errors
    ///
    /// How the artifact breaks the contract.
    pub fn check(&self, artifact: &str) -> Result<(), ArtifactError> {
        let mut problems = Vec::new();
        if artifact.trim().is_empty() {
            problems.push("it is empty".to_owned());
        }
        let length = artifact.chars().count();
        if let Some(limit) = self.max_chars.filter(|limit| length > *limit) {
            problems.push(format!("it has {length} characters, and the limit is {limit}"));
        }
        let found = headings(artifact);
        for heading in self.headings {
            let title = heading_text(heading.title);
            let mut levels = found.iter().filter(|(_, text)| *text == title).map(|found| found.0);
            if levels.clone().any(|level| level == heading.level) {
                continue;
            }
            problems.push(match levels.next() {
                Some(level) => format!("the heading `{heading}` is at level {level} instead"),
                None => format!("the heading `{heading}` is missing: {}", heading.guidance),
            });
        }
        if problems.is_empty() { Ok(()) } else { Err(ArtifactError { problems }) }
    }
}

/// Every way in which an artifact breaks its contract. The text is fit to send back to a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArtifactError {
    problems: Vec<String>,
}

impl fmt::Display for ArtifactError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the artifact does not meet its contract:\n- {}", self.problems.join("\n- "))
    }
}

impl std::error::Error for ArtifactError {}

/// An artifact that meets its contract and waits for a verdict.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Review<'a> {
    /// The document to review.
    pub artifact: &'a str,
    /// The summary that the step reported with it.
    pub summary: &'a str,
    /// The gate that it is at.
    pub gate: &'a Gate,
}

/// The decision at a gate.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Follow `ready`. Later steps get this text as `{{reviewed.feedback}}`.
    Approve(String),
    /// Follow `handoff`. The step gets this text as `{{gate.feedback}}`.
    Reject(String),
    /// Not yet: the run stops as [`Status::InReview`](super::Status::InReview), and can be saved.
    Defer,
}

impl Verdict {
    /// An approval with no feedback.
    pub fn approve() -> Self {
        Self::Approve(String::new())
    }

    /// A rejection that says what to change.
    pub fn reject(feedback: impl Into<String>) -> Self {
        Self::Reject(feedback.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GATE: Gate = Gate::declare(1000, Some(40), &[Heading::declare(2, "The `goal`", "Why.")]);

    #[test]
    fn any_markdown_spelling_of_a_heading_counts() {
        for artifact in [
            "## The `goal`",
            "\u{feff}##   The goal ##\r\ntext",
            "# Plan\n\nThe **goal**\n---\n",
            &format!("## The goal\n{}", "é".repeat(28)),
        ] {
            assert_eq!(GATE.check(artifact), Ok(()), "{artifact}");
        }
    }

    #[test]
    fn text_that_only_looks_like_the_heading_does_not() {
        for artifact in [
            "```\n## The goal\n```",
            "    ## The goal",
            "> ## The goal",
            "- ## The goal",
            "<!--\n## The goal\n-->",
            "##The goal",
            "## The goals",
        ] {
            let error = GATE.check(artifact).unwrap_err();
            assert_eq!(error.problems, ["the heading `## The `goal`` is missing: Why."]);
        }
    }

    #[test]
    fn every_problem_is_reported() {
        let error = GATE.check(&format!("### The goal\n{}", "é".repeat(28))).unwrap_err();
        assert_eq!(
            error.to_string(),
            "the artifact does not meet its contract:\n\
             - it has 41 characters, and the limit is 40\n\
             - the heading `## The `goal`` is at level 3 instead"
        );
    }
}
