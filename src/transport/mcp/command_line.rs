//! What the command that starts a server says: which server it is, and which credentials it gets.

use std::ffi::OsStr;
use std::process::Command;

use crate::secret::Credential;
use crate::secret::naming::{is_credential, names_credential};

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
            match word.split_once('=') {
                _ if flag.starts_with('-') && !word.starts_with('-') && names_credential(&flag) => {
                    line.add_secret(&flag, &word);
                }
                Some((name, value)) if names_credential(name) => line.add_secret(name, value),
                _ => line.server += &format!(" {word:?}"),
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
                line.server += &format!(" {name}={value:?}");
            }
        }
        // The server also inherits this program's variables. Name and value must both give one away.
        for (name, value) in std::env::vars_os().map(|(name, value)| (text(&name), text(&value))) {
            if names_credential(&name) && is_credential("", &value) {
                line.add_secret(&name, &value);
            }
        }
        line.server.extend(command.get_current_dir().map(|folder| format!(" in {folder:?}")));
        line
    }

    fn add_secret(&mut self, name: &str, value: &str) {
        // A server is more likely to repeat the password of a URL than all of it.
        let password =
            reqwest::Url::parse(value).ok().and_then(|url| Some(url.password()?.to_owned()));
        for value in password.into_iter().chain([value.to_owned()]) {
            let name = name.to_owned();
            self.credentials.push(Credential { name, value, is_secret: true, is_numbered: false });
        }
    }
}
