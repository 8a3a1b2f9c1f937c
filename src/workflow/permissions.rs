//! The tools, commands and folders that a step may use, and the checks of them.

use std::path::{Path, PathBuf};

use super::command::Bash;
use super::{Denied, roots};

/// A step's permissions. Whatever the manifest does not list is refused.
///
/// These methods only answer. [`Context`](super::Context) has ones that also count a call against
/// `maxToolCalls`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permissions {
    tools: &'static [&'static str],
    mcp: &'static [&'static str],
    skills: &'static [&'static str],
    bash: Bash,
    /// Only the step that binds the workspace has any.
    roots: &'static [&'static str],
}

/// How generated code declares them.
#[doc(hidden)]
impl Permissions {
    pub const NONE: Self = Self { tools: &[], mcp: &[], skills: &[], bash: Bash::Deny, roots: &[] };

    pub const fn with_tools(self, tools: &'static [&'static str]) -> Self {
        Self { tools, ..self }
    }

    pub const fn with_mcp(self, mcp: &'static [&'static str]) -> Self {
        Self { mcp, ..self }
    }

    pub const fn with_skills(self, skills: &'static [&'static str]) -> Self {
        Self { skills, ..self }
    }

    pub const fn with_bash(self, bash: Bash) -> Self {
        Self { bash, ..self }
    }

    pub const fn with_roots(self, roots: &'static [&'static str]) -> Self {
        Self { roots, ..self }
    }
}

impl Permissions {
    /// The tools that the manifest lists, to offer to a model.
    pub const fn tools(&self) -> &'static [&'static str] {
        self.tools
    }

    /// The MCP servers and the `server/tool` pairs that the manifest lists.
    pub const fn mcp(&self) -> &'static [&'static str] {
        self.mcp
    }

    /// The skills that the manifest lists.
    pub const fn skills(&self) -> &'static [&'static str] {
        self.skills
    }

    /// Whether the step may use this tool. Listing an MCP server also allows the tool `mcp`.
    ///
    /// For `bash` and `mcp` that is half of the answer: ask [`check_command`](Self::check_command)
    /// or [`check_mcp`](Self::check_mcp) about each call.
    ///
    /// # Errors
    ///
    /// If the step does not list the tool.
    pub fn check_tool(&self, name: &str) -> Result<(), Denied> {
        let allowed = self.tools.contains(&name) || (name == "mcp" && !self.mcp.is_empty());
        allowed.then_some(()).ok_or_else(|| Denied::not_listed("tool", name, self.tools))
    }

    /// Whether the step may call this tool of this MCP server: `mcp` must list `server` or
    /// `server/tool`.
    ///
    /// # Errors
    ///
    /// If the step lists neither.
    pub fn check_mcp(&self, server: &str, tool: &str) -> Result<(), Denied> {
        let allowed = self.mcp.iter().any(|selector| match selector.split_once('/') {
            Some(pair) => pair == (server, tool),
            None => *selector == server,
        });
        let denied = || Denied::not_listed("MCP tool", &format!("{server}/{tool}"), self.mcp);
        allowed.then_some(()).ok_or_else(denied)
    }

    /// Whether the step may load this skill.
    ///
    /// # Errors
    ///
    /// If the step does not list the skill.
    pub fn check_skill(&self, name: &str) -> Result<(), Denied> {
        let allowed = self.skills.contains(&name);
        allowed.then_some(()).ok_or_else(|| Denied::not_listed("skill", name, self.skills))
    }

    /// Whether the step may run this command line.
    ///
    /// An allow-list accepts one plain command, with no chaining, substitution, redirection or
    /// expansion, whose first words are those of a rule.
    ///
    /// # Errors
    ///
    /// If the step may not use `bash`, or its rules do not allow the command.
    pub fn check_command(&self, line: &str) -> Result<(), Denied> {
        self.bash.check(line)
    }

    /// Whether the step may use this path, which need not exist yet. If so, returns where it really
    /// leads: use that, and not `path`.
    ///
    /// The step that binds the workspace may use its `allowedRoots`, and any other step what is in
    /// `base`. Relative paths and roots start at `base`, and `~` is the home folder.
    ///
    /// # Errors
    ///
    /// If the path leads outside the folders that the step may use, or cannot be resolved.
    pub fn check_path(
        &self,
        base: impl AsRef<Path>,
        path: impl AsRef<Path>,
    ) -> Result<PathBuf, Denied> {
        let roots = if self.binds_workspace() { self.roots } else { &["."] };
        roots::confine(base.as_ref(), roots, path.as_ref())
    }

    pub(super) fn binds_workspace(&self) -> bool {
        !self.roots.is_empty()
    }

    pub(super) fn roots(&self) -> &'static [&'static str] {
        self.roots
    }
}
