//! The error of a build that generates no bindings.

use std::path::PathBuf;
use std::{fmt, io};

use crate::diagnostic::counted;
use crate::{Diagnostic, Severity};

/// Why no bindings were generated.
///
/// `Display` and `Debug` both show each diagnostic with its source lines, so a build script's
/// `main` can return it.
pub struct Error(Cause);

pub(crate) enum Cause {
    Manifests(Vec<Diagnostic>),
    Usage(String),
    Write(PathBuf, io::Error),
}

impl Error {
    /// Every error and warning in the manifests. It is empty if the fault lies elsewhere.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        match &self.0 {
            Cause::Manifests(diagnostics) => diagnostics,
            Cause::Usage(_) | Cause::Write(..) => &[],
        }
    }

    pub(crate) fn summary(&self) -> String {
        match &self.0 {
            Cause::Manifests(all) => {
                let errors = all.iter().filter(|d| d.severity() == Severity::Error).count();
                format!("the manifests have {}", counted(errors, "error"))
            }
            Cause::Usage(message) => message.clone(),
            Cause::Write(path, error) => format!("cannot write `{}`: {error}", path.display()),
        }
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.summary())?;
        self.diagnostics().iter().try_for_each(|diagnostic| write!(formatter, "\n\n{diagnostic}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}
