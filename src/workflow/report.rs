//! `Report`, which a handler returns when its step ends, and the macro behind each generated step's
//! `Outcome`.

use std::fmt;
use std::path::PathBuf;

/// What a step hands back. `O` is the step's own `Outcome`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report<O> {
    /// How the step ended.
    pub outcome: O,
    /// What the next step gets as `{{last.summary}}`. At most `summaryMaxChars` characters.
    pub summary: String,
    /// The Markdown document that a step with a gate submits along with `ready`.
    pub artifact: Option<String>,
    /// The folder that a step with a `workspace` binds along with `ready`.
    pub workspace: Option<PathBuf>,
}

impl<O> Report<O> {
    /// A report with no artifact and no workspace.
    pub fn new(outcome: O, summary: impl Into<String>) -> Self {
        Self { outcome, summary: summary.into(), artifact: None, workspace: None }
    }

    /// Adds the document for the step's gate.
    #[must_use]
    pub fn artifact(mut self, markdown: impl Into<String>) -> Self {
        self.artifact = Some(markdown.into());
        self
    }

    /// Adds the folder that later steps work in. It must exist, inside one of the `allowedRoots`.
    #[must_use]
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.workspace = Some(folder.into());
        self
    }

    /// The same report, with its outcome converted.
    pub fn map<T>(self, convert: impl FnOnce(O) -> T) -> Report<T> {
        let Self { outcome, summary, artifact, workspace } = self;
        Report { outcome: convert(outcome), summary, artifact, workspace }
    }
}

/// Why a run would refuse a report. Its text is fit to send back to a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub(super) reason: String,
    pub(super) is_of_artifact: bool,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for Refusal {}

/// Completes a step's own `Outcome`, whose variants are some of those of `workflow::Outcome`.
#[doc(hidden)]
#[macro_export]
macro_rules! __step_outcome {
    ($($variant:ident),+) => {
        impl Outcome {
            /// Every outcome of the step, in file order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// Its name in the manifest.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $crate::workflow::Outcome::$variant.as_str(),)+
                }
            }
        }

        impl From<Outcome> for $crate::workflow::Outcome {
            fn from(outcome: Outcome) -> Self {
                match outcome {
                    $(Outcome::$variant => Self::$variant,)+
                }
            }
        }

        impl ::std::fmt::Display for Outcome {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl ::std::str::FromStr for Outcome {
            type Err = $crate::UnknownWord;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                const NAMES: &[&str] = &[$(Outcome::$variant.as_str()),+];
                let outcome = Self::ALL.iter().copied().find(|outcome| outcome.as_str() == name);
                outcome.ok_or_else(|| $crate::__private::unknown_word(name, NAMES))
            }
        }

        impl $crate::__private::serde::Serialize for Outcome {
            fn serialize<S: $crate::__private::serde::Serializer>(
                &self,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for Outcome {
            fn deserialize<D: $crate::__private::serde::Deserializer<'de>>(
                deserializer: D,
            ) -> Result<Self, D::Error> {
                let name = String::deserialize(deserializer)?;
                name.parse().map_err($crate::__private::serde::de::Error::custom)
            }
        }
    };
}
