//! The tools, commands and folders that a step may use, and the checks of them. A path is checked
//! after its links are followed.

use std::io::{self, ErrorKind};
use std::path::{self, Component, Path, PathBuf};

use super::command::Bash;
use super::{Denied, DeniedKind};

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
        confine(base.as_ref(), roots, path.as_ref())
    }

    pub(super) fn binds_workspace(&self) -> bool {
        !self.roots.is_empty()
    }

    pub(super) fn bash(&self) -> Bash {
        self.bash
    }

    pub(super) fn roots(&self) -> &'static [&'static str] {
        self.roots
    }
}

/// Where `path` really leads, if that is inside one of `roots`. Both are relative to `base`.
fn confine(base: &Path, roots: &[&str], path: &Path) -> Result<PathBuf, Denied> {
    let denied = |reason| Denied::new(DeniedKind::OutsideRoots, reason);
    let real = resolve(base, path)
        .map_err(|error| denied(format!("cannot tell where {path:?} leads: {error}")))?;
    // A root that cannot be resolved allows nothing.
    let real_roots: Vec<_> =
        roots.iter().filter_map(|root| resolve(base, Path::new(root)).ok()).collect();
    if real_roots.iter().any(|root| real.starts_with(root)) {
        return Ok(real);
    }
    Err(denied(format!("{path:?} leads to {real:?}, outside the allowed roots {real_roots:?}")))
}

/// An absolute path with no `..` and no symbolic link. Its last parts need not exist yet.
fn resolve(base: &Path, path: &Path) -> io::Result<PathBuf> {
    let whole = match path.strip_prefix("~") {
        Ok(rest) => std::env::home_dir()
            .ok_or_else(|| io::Error::other("there is no home folder"))?
            .join(rest),
        Err(_) => base.join(path),
    };
    let whole = path::absolute(whole)?;
    let mut missing = Vec::new();
    let mut existing = whole.components();
    // A dangling link counts as existing, so that `canonicalize` refuses it: writing through it
    // would make a file wherever it points.
    while let Err(error) = existing.as_path().symlink_metadata() {
        match existing.next_back() {
            Some(Component::Normal(name)) if error.kind() == ErrorKind::NotFound => {
                missing.push(name);
            }
            _ => return Err(error),
        }
    }
    let mut real = existing.as_path().canonicalize()?;
    real.extend(missing.iter().rev());
    Ok(real)
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_path_leaves_its_root() {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        for name in ["root/sub", "root-beside", "outside/deep"] {
            fs::create_dir_all(base.join(name)).unwrap();
        }
        symlink("../outside/deep", base.join("root/out")).unwrap();
        symlink("../outside/new", base.join("root/dangling")).unwrap();
        symlink("loop", base.join("root/loop")).unwrap();
        symlink("sub", base.join("root/in")).unwrap();
        symlink("root", base.join("alias")).unwrap();
        let confine = |path: &str| confine(&base, &["missing", "alias"], Path::new(path));

        for (path, real) in [
            ("root", "root"),
            ("root/sub/../new/file", "root/new/file"),
            ("root/in/file", "root/sub/file"),
            ("outside/../root/./sub/", "root/sub"),
            ("missing/file", "missing/file"),
        ] {
            assert_eq!(confine(path), Ok(base.join(real)));
        }
        for path in [
            "",
            "root/..",
            "root-beside",
            "root/../outside",
            "root/out",
            "root/out/new",
            "root/out/../file",
            "root/new/../out/file",
            "root/new/../../outside",
            "root/dangling",
            "root/dangling/",
            "root/dangling/file",
            "root/loop",
            "root/a\0b",
            base.join("outside").to_str().unwrap(),
        ] {
            assert_eq!(confine(path).unwrap_err().kind(), DeniedKind::OutsideRoots, "{path}");
        }
    }

    #[test]
    fn a_tilde_is_the_home_folder() {
        let home = std::env::home_dir().unwrap().canonicalize().unwrap();
        let path = home.join("no-such-root/tree");
        assert_eq!(confine(Path::new("."), &["~/no-such-root"], &path), Ok(path));
    }
}
