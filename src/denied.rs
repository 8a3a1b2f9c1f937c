//! The error for a tool, a command or a path that a step may not use.

use std::fmt;

/// A refusal. Its text says why, and can be given to a model as the result of its call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denied {
    kind: DeniedKind,
    reason: String,
}

/// The kind of rule behind a [`Denied`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeniedKind {
    /// The step's permissions do not list it.
    NotListed,
    /// The command line is more than one plain command.
    ShellSyntax,
    /// The path is not inside an allowed root, or it is not certain where it leads.
    OutsideRoots,
    /// The step has used up its `maxToolCalls`.
    BudgetSpent,
    /// An argument holds the stand-in for a secret.
    StandIn,
    /// The write could not be noted in the saved run, so a crash or another run would repeat it.
    NotNoted,
}

impl Denied {
    pub(crate) fn new(kind: DeniedKind, reason: String) -> Self {
        Self { kind, reason }
    }

    /// The refusal of a name that is not among `listed`.
    pub(crate) fn not_listed(what: &str, name: &str, listed: &[impl AsRef<str>]) -> Self {
        let listed: Vec<_> = listed.iter().map(|name| format!("`{}`", name.as_ref())).collect();
        let allowed = if listed.is_empty() { "none".to_owned() } else { listed.join(", ") };
        let reason = format!("this step may not use the {what} {name:?}; it allows {allowed}");
        Self::new(DeniedKind::NotListed, reason)
    }

    /// The kind of rule that refused.
    pub fn kind(&self) -> DeniedKind {
        self.kind
    }
}

impl fmt::Display for Denied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for Denied {}
