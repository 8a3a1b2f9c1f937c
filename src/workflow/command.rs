//! Checks a command line against a step's allow-list.
//!
//! The line is not parsed as a shell would parse it. Only a subset is accepted, in which no shell
//! can find anything but one command with literal words.

use agentbind_core::workflow::shell::runs_other_commands;

use super::{Denied, DeniedKind};

/// How the line starts that the ready tool `bash` adds to a command's output.
pub(super) const ENDED: &str = "It ended with";
pub(super) const STOPPED: &str = "It was stopped after";

/// That line of a tool's result, if it tells of a failure. Recordings and state files have only the text.
pub(super) fn failed_ending<'a>(tool: &str, result: &'a str) -> Option<&'a str> {
    let line = result.lines().next_back().filter(|_| tool == "bash")?;
    let line = line.strip_prefix('[')?.strip_suffix(".]")?;
    (line.starts_with(STOPPED) || line.starts_with(ENDED) && !line.ends_with(": 0")).then_some(line)
}

/// A step's `permissions.bash`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bash {
    /// No command.
    Deny,
    /// The commands that match a rule.
    AllowList(&'static [BashRule]),
    /// Any command.
    Unrestricted,
}

/// The words that a command must start with: the executable, then a prefix of its arguments.
pub type BashRule = &'static [&'static str];

impl Bash {
    pub(super) fn check(self, line: &str) -> Result<(), Denied> {
        let rules = match self {
            Self::Unrestricted => return Ok(()),
            Self::AllowList(rules) => rules,
            Self::Deny => &[],
        };
        if !rules.is_empty() {
            let words =
                plain_words(line).map_err(|why| Denied::new(DeniedKind::ShellSyntax, why))?;
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            if rules.iter().any(|rule| words.starts_with(rule)) {
                return Ok(());
            }
        }
        let listed: Vec<_> = rules.iter().map(|rule| rule.join(" ")).collect();
        Err(Denied::not_listed("command", line, &listed))
    }
}

/// What a shell does with this character outside quotes, if it does anything.
fn meaning(character: char) -> Option<&'static str> {
    match character {
        ';' | '&' | '|' => Some("chains commands"),
        '<' | '>' => Some("redirects"),
        '$' | '`' => Some("substitutes"),
        '(' | ')' | '{' | '}' => Some("groups or expands"),
        '*' | '?' | '[' | ']' | '~' => Some("expands to file names"),
        '#' => Some("starts a comment"),
        _ => None,
    }
}

/// The words of a line that is one plain command.
pub(super) fn plain_words(line: &str) -> Result<Vec<String>, String> {
    if let Some(control) = line.chars().find(|c| c.is_control() && *c != '\t') {
        return Err(format!("a command must be one line of text, and this one holds {control:?}"));
    }
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        if let Some(effect) = meaning(character) {
            return Err(format!(
                "`{character}` {effect}, and this step may run only one plain command at a time; \
                 put it in single quotes if it is meant as text"
            ));
        }
        match character {
            ' ' | '\t' => words.extend(word.take()),
            '\\' => {
                let escaped = characters.next().ok_or("the command ends with a backslash")?;
                word.get_or_insert_default().push(escaped);
            }
            '\'' | '"' => {
                let (quoted, rest) = (characters.as_str().split_once(character))
                    .ok_or_else(|| format!("a `{character}` is never closed"))?;
                // Even in single quotes, fish reads `\'` and `\\` as escapes.
                let is_plain =
                    character == '\'' && !quoted.contains("\\\\") && !quoted.ends_with('\\');
                if quoted.contains('\\') && !is_plain {
                    return Err("shells differ on this backslash inside quotes; \
                                write it as `\\\\` outside them"
                        .to_owned());
                }
                if character == '"' && quoted.contains(['$', '`']) {
                    return Err(
                        "a shell still substitutes inside double quotes; use single quotes"
                            .to_owned(),
                    );
                }
                word.get_or_insert_default().push_str(quoted);
                characters = rest.chars();
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    match words.first() {
        None => Err("the command is empty".to_owned()),
        Some(first) if runs_other_commands(first) => {
            Err(format!("`{first}` runs other commands, which an allow-list cannot check"))
        }
        Some(_) => Ok(words),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIT: Bash =
        Bash::AllowList(&[&["git", "status"], &["git", "diff", "--stat"], &["ls"], &["eval"]]);

    #[test]
    fn a_command_that_starts_with_a_rule_is_allowed() {
        for line in [
            "git status",
            "  git\tstatus --short ",
            "git diff --stat 'HEAD~1'",
            r#"'git' "sta"tus a\;b"#,
            r#"ls 'a; b $(c) `d` > e' "f | g" ''"#,
        ] {
            assert_eq!(GIT.check(line), Ok(()), "{line}");
        }
    }

    #[test]
    fn a_rule_matches_whole_words_only() {
        for line in [
            "git",
            "git diff",
            "git statusx",
            "git 'status --short'",
            "git -c a=b status",
            "git '' status",
            "git\u{a0}status",
            "./git status",
            "PATH=. git status",
            "lsof",
        ] {
            assert_eq!(GIT.check(line).unwrap_err().kind(), DeniedKind::NotListed, "{line}");
        }
    }

    #[test]
    fn shell_syntax_is_refused() {
        for line in [
            "ls; true",
            "ls && true",
            "ls || true",
            "ls | true",
            "ls & true",
            "ls\ntrue",
            "ls\rtrue",
            "ls \\\ntrue",
            "ls $(true)",
            "ls `true`",
            "ls \"$(true)\"",
            "ls \"`true`\"",
            "ls \"\\\"\"; true \"",
            "ls '\\'; true '\\'",
            r"ls 'a\' '; true; \'",
            "ls $'a'",
            "ls ${A}",
            "ls > a",
            "ls 2>&1",
            "ls <(true)",
            "ls <<< a",
            "ls {a,b}",
            "ls *",
            "ls ~",
            "ls #'\ntrue #'",
            "ls 'a",
            "ls \\",
            "ls \0",
            "eval 'ls; true'",
            "/bin/sh -c ls",
            " ",
        ] {
            assert_eq!(GIT.check(line).unwrap_err().kind(), DeniedKind::ShellSyntax, "{line}");
        }
    }

    /// `set -- LINE` makes a real shell split the line without running it.
    #[test]
    #[cfg(unix)]
    fn a_real_shell_finds_the_same_words() {
        let alphabet = ['a', ' ', '\'', '"', '\\', ';', '$', '=', '!'];
        let mut tails = vec![String::new()];
        for _ in 0..4 {
            tails = tails.iter().flat_map(|tail| alphabet.map(|c| format!("{tail}{c}"))).collect();
        }
        let (mut script, mut expected) = (String::new(), String::new());
        for line in tails.iter().map(|tail| format!("a {tail}")) {
            if let Ok(words) = plain_words(&line) {
                script += &format!("set -- {line}\nprintf '<%s>' \"$@\"\n");
                expected.extend(words.iter().map(|word| format!("<{word}>")));
            }
        }
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("words.sh");
        std::fs::write(&path, script).unwrap();
        let output = std::process::Command::new("sh").arg(path).output().unwrap();
        assert!(expected.len() > 5000);
        assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
    }
}
