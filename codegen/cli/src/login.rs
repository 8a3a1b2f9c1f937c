//! `agentbind login`: gets the tokens for an MCP server with OAuth, and saves them.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use agentbind::transport::Login;

use agentbind_core::credential::PROVIDER_KEYS;

use crate::failure::{Failure, Outcome};
use crate::interrupt;
use crate::output::status;
use crate::servers::{self, misuse};

#[derive(clap::Args)]
pub struct Arguments {
    /// The MCP server
    #[arg(long, value_name = "URL")]
    mcp_url: String,

    /// Also ask for these scopes [default: the server's]
    #[arg(long, value_name = "SCOPES")]
    scope: Vec<String>,

    /// Use a client that is already registered
    #[arg(long, value_name = "ID", help_heading = "OAuth client")]
    client_id: Option<String>,

    /// The variable that holds that client's secret
    #[arg(long, value_name = "VAR", requires = "client_id", help_heading = "OAuth client")]
    client_secret_env: Option<String>,

    /// Log in as that client itself, with no browser
    #[arg(long, requires = "client_secret_env", help_heading = "OAuth client")]
    client_credentials: bool,

    /// Name the client by its metadata document
    #[arg(long, value_name = "URL", conflicts_with = "client_id", help_heading = "OAuth client")]
    client_metadata_url: Option<String>,

    /// The port to which the browser returns [default: a free one]
    #[arg(long, conflicts_with = "client_credentials")]
    port: Option<u16>,

    /// Allow an authorization server on a private network
    #[arg(long)]
    allow_private_addresses: bool,

    /// Delete the saved login
    #[arg(long, conflicts_with_all = ["scope", "client_id", "client_metadata_url", "port"])]
    forget: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let login = arguments.login()?;
    if arguments.forget {
        let was_saved = login.forget().map_err(|error| Failure::input(error.message()))?;
        status(
            "Finished",
            if was_saved { "the login is deleted" } else { "there is no login for this URL" },
        );
        return Ok(());
    }
    interrupt::until_interrupted(async {
        let outcome = match arguments.client_credentials {
            true => login.as_client().await,
            false => {
                login.in_browser(|page| open(page, arguments.client_secret_env.as_deref())).await
            }
        };
        outcome.map_err(|error| Failure::input(format!("cannot log in: {}", error.message())))
    })?;
    status("Logged in", "`run`, `serve` and `catalog pull` now use this login for this URL");
    Ok(())
}

impl Arguments {
    fn login(&self) -> Outcome<Login> {
        let mut login = Login::new(&self.mcp_url).map_err(misuse("--mcp-url"))?;
        if let Some(variable) = &self.client_secret_env {
            login = login.client_secret(servers::variable(variable, "`--client-secret-env`")?);
        }
        if self.allow_private_addresses {
            login = login.allow_private_addresses();
        }
        login = self.scope.iter().fold(login, |login, scope| login.scope(scope));
        login = self.client_id.iter().fold(login, Login::client_id);
        login = self.client_metadata_url.iter().fold(login, Login::client_metadata_url);
        Ok(self.port.into_iter().fold(login, Login::port))
    }
}

/// The page is one argument of the browser, and never passes through a shell.
fn open(page: &str, secret_variable: Option<&str>) {
    status("Open", page);
    let Some(browser) = std::env::var("BROWSER").ok().filter(|it| !it.trim().is_empty()) else {
        return;
    };
    let is_one_path = PathBuf::from(&browser).is_file();
    let mut words = shlex::split(&browser)
        .filter(|it| !is_one_path && !it.is_empty())
        .unwrap_or_else(|| vec![browser]);
    match words.iter_mut().skip(1).find(|word| word.contains("%s")) {
        Some(word) => *word = word.replace("%s", page),
        None => words.push(page.to_owned()),
    }
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    for name in PROVIDER_KEYS.iter().copied().chain(secret_variable) {
        command.env_remove(name);
    }
    if let Err(error) = command.spawn() {
        status("Note", &format!("cannot start `$BROWSER`: {error}; open the page yourself"));
    }
}
