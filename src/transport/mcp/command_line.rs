//! Reads the identity and the credentials of a server from the command that starts it.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use agentbind_core::credential::{is_credential, names_credential};

use crate::secret::Credential;

pub(super) struct CommandLine {
    /// The command without the values that are named like credentials, which may change.
    pub server: String,
    pub credentials: Vec<Credential>,
}

impl CommandLine {
    pub fn of(command: &Command) -> Self {
        let text = |word: &OsStr| word.to_string_lossy().into_owned();
        let mut line = Self { server: text(command.get_program()), credentials: Vec::new() };
        let mut flag = String::new();
        for word in command.get_args().map(text) {
            if flag.starts_with('-') && !word.starts_with('-') && names_credential(&flag) {
                line.add_secret(&flag, &word);
            } else {
                let rest = line.without_secrets(&word);
                line.server += &format!(" {rest:?}");
            }
            flag = if word.contains('=') { String::new() } else { word };
        }
        for (name, value) in
            command.get_envs().filter_map(|(name, it)| Some((text(name), text(it?))))
        {
            if is_credential(&name, &value) {
                line.add_secret(&name, &value);
            }
            if !names_credential(&name) {
                let rest = line.without_secrets(&value);
                line.server += &format!(" {name}={rest:?}");
            }
        }
        // The server also inherits this program's variables. Name and value must both give one away.
        for (name, value) in std::env::vars_os().map(|(name, value)| (text(&name), text(&value))) {
            if names_credential(&name) && is_credential("", &value) {
                line.credentials
                    .push(Credential { is_inherited: true, ..Credential::secret(&name, &value) });
            }
        }
        // With a relative path in it, as in `server .`, one command means another thing in each folder.
        let folder = std::path::absolute(command.get_current_dir().unwrap_or(Path::new(".")));
        let folder = folder.unwrap_or_default();
        if command.get_current_dir().is_some() || has_a_path_in(command, &folder) {
            line.server += &format!(" in {folder:?}");
        }
        line
    }

    /// Takes out what a word holds as `key=VALUE`, `Authorization: VALUE`, `"key": "VALUE"` or the
    /// password of a URL, and gives the rest.
    fn without_secrets(&mut self, word: &str) -> String {
        let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
        let mut rest = word.to_owned();
        for (at, _) in word.match_indices(['=', ':']) {
            let name = word[..at]
                .trim_end_matches('"')
                .rsplit(|c| !is_in_name(c))
                .next()
                .unwrap_or_default();
            let after = word[at + 1..].trim_start();
            let login =
                after.strip_prefix("//").and_then(|it| it.split('/').next()?.rsplit_once('@'));
            let found = match login.and_then(|(login, _)| login.split_once(':')) {
                Some((_, password)) => ("password", password),
                None if !names_credential(name) => continue,
                None if after.starts_with('"') => {
                    (name, after[1..].split('"').next().unwrap_or_default())
                }
                None if word.contains('?') => (name, after.split('&').next().unwrap_or_default()),
                None => (name, after),
            };
            self.add_secret(found.0, found.1);
            rest = rest.replace(found.1, "");
        }
        rest
    }

    fn add_secret(&mut self, name: &str, value: &str) {
        self.credentials.push(Credential::secret(name, value));
    }
}

/// Whether the program or an argument is the relative path of something in `folder`.
pub(super) fn has_a_path_in(command: &Command, folder: &Path) -> bool {
    let mut words = command.get_args().chain([command.get_program()]);
    words.any(|it| !it.is_empty() && Path::new(it).is_relative() && folder.join(it).exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_inside_an_argument_is_secret_and_no_part_of_the_server() {
        for form in [
            "Authorization: #",
            "postgres://me:#@db/main",
            "--env=API_KEY=#",
            "--url=http://localhost/?token=#&v=2",
            "{\"apiKey\": \"#\", \"v\": 2}",
        ] {
            let [one, other] = ["hunter2", "hunter3"]
                .map(|key| CommandLine::of(Command::new("serve").arg(form.replace('#', key))));
            assert!(one.credentials.iter().any(|it| it.value == "hunter2"), "{form}");
            assert_eq!(one.server, other.server);
        }
    }
}
