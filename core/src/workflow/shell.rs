//! Recognises programs that run other commands, and so would get around an allow-list.

/// Whether this is a shell, or a word of the shell that runs its arguments as a command.
pub fn runs_other_commands(executable: &str) -> bool {
    const SHELLS: &[&str] = &["bash", "csh", "dash", "fish", "ksh", "sh", "tcsh", "zsh"];
    const RUNNERS: &[&str] = &[
        ".", "builtin", "command", "coproc", "env", "eval", "exec", "source", "time", "trap",
        "xargs",
    ];
    let name = executable.rsplit('/').next().unwrap_or(executable);
    SHELLS.contains(&name) || RUNNERS.contains(&name)
}
