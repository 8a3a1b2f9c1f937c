//! `agentbind serve`: offers recipes as the tools of an MCP server.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use agentbind::__private::{self, About, preview};
use agentbind::serve::Server;
use agentbind::{Client, Entry};
use agentbind_build::internal::Options;
use agentbind_build::internal::plan::{Recipe, lower, schemas};

use crate::client::{self, Consent, remedy};
use crate::failure::{Failure, Outcome};
use crate::output::{counted, status};
use crate::project::{self, Refs};
use crate::{hooks, interrupt, servers};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of manifests, a recipes file or an Arazzo file
    path: PathBuf,

    /// Offer only this recipe (may be repeated)
    #[arg(long = "recipe", value_name = "ID", value_delimiter = ',')]
    recipes: Vec<String>,

    #[command(flatten)]
    consent: Consent,

    /// Give a secret input its value from a variable
    #[arg(long, value_name = "[STEP.]NAME=VAR", help_heading = "Credentials and consent")]
    secret_env: Vec<String>,

    #[command(flatten)]
    refs: Refs,

    /// Serve HTTP here and not on stdio; a port alone is on loopback
    #[arg(long, value_name = "[HOST:]PORT", value_parser = address, help_heading = "HTTP")]
    http: Option<String>,

    /// Answer only requests with the bearer token in this variable
    #[arg(long, value_name = "VAR", requires = "http", help_heading = "HTTP")]
    token_env: Option<String>,

    /// Serve on loopback without a token, to every program on this machine
    #[arg(long, requires = "http", conflicts_with = "token_env", help_heading = "HTTP")]
    no_token: bool,

    /// Also answer to this name in `Host`
    #[arg(long, value_name = "NAME", requires = "http", help_heading = "HTTP")]
    allow_host: Vec<String>,

    /// Also accept this `Origin` header
    #[arg(long, value_name = "URL", requires = "http", help_heading = "HTTP")]
    allow_origin: Vec<String>,

    /// How many runs may be in flight at once [default: 64]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_runs: Option<usize>,

    /// How long an approval may take [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = client::timeout, help_heading = "Limits")]
    approval_timeout: Option<Duration>,

    /// The size of the largest request [default: 4 MiB]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_request_bytes: Option<usize>,

    #[command(flatten)]
    client: client::Flags,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (recipes, allowed) = (arguments.recipes.clone(), arguments.consent.allowed_codes());
    let options = Options { recipes, allowed, ..arguments.refs.options() };
    let project = project::load(&arguments.path, &options)?.project;
    let plans: Vec<_> = project.recipes.iter().filter(|it| it.is_selected).map(lower).collect();
    let client = arguments.consent.given(arguments.client.build(&project, &plans, false)?);
    let entry = |plan: &Recipe| {
        let recipe = hooks::runnable(plan, &project.type_settings);
        let about = About {
            title: plan.model.manifest.title.as_str().into(),
            description: plan.model.manifest.description.as_str().into(),
            terms: plan.terms_in_words().into(),
            schemas: schemas::of_entry(plan, &project.type_settings)
                .map(|it| it.as_value().to_string().into()),
        };
        (Entry::loaded(recipe.clone(), about), recipe)
    };
    let (entries, mut offered): (Vec<_>, Vec<_>) = plans.iter().map(entry).unzip();
    let server = arguments.configured(Server::new(client.clone(), &entries))?;
    for withheld in server.withheld() {
        offered.retain(|recipe| recipe.plan.id != withheld.recipe);
        let help = remedy(&withheld.cause, "").map(|help| format!("; {help}")).unwrap_or_default();
        status("Withheld", &format!("{}: {}{help}", withheld.recipe, withheld.cause));
    }
    if entries.is_empty() {
        return Err(Failure::input(format!(
            "there is no recipe in `{}`",
            arguments.path.display()
        )));
    }
    offered.iter().for_each(|recipe| warn_of_failure(&client, recipe));
    let count = counted(offered.len(), "recipe");
    interrupt::until_interrupted(async move {
        let Some(address) = &arguments.http else {
            status("Serving", &format!("{count} on standard input and output"));
            return server.stdio().await.map_err(|error| failure("serve", &error));
        };
        let listener = server
            .bind(address)
            .await
            .map_err(|error| failure(&format!("serve on {address}"), &error))?;
        status("Serving", &format!("{count} at {}", listener.url()));
        match listener.run().await {}
    })
}

impl Arguments {
    fn configured(&self, mut server: Server) -> Outcome<Server> {
        for flag in &self.secret_env {
            let secret = servers::from_env("--secret-env", "SECRET", flag)?;
            server = server.secret(secret.name, secret.value);
        }
        if let Some(variable) = &self.token_env {
            server = server.bearer_token(servers::variable(variable, "`--token-env`")?);
        }
        if self.no_token {
            server = server.no_token();
        }
        server = self.allow_host.iter().fold(server, Server::allow_host);
        server = self.allow_origin.iter().fold(server, Server::allow_origin);
        server = self.max_runs.into_iter().fold(server, Server::max_runs);
        server = self.approval_timeout.into_iter().fold(server, Server::approval_timeout);
        Ok(self.max_request_bytes.into_iter().fold(server, Server::max_request_bytes))
    }
}

/// The recipe is still offered, so that whoever calls it learns what is missing.
fn warn_of_failure(client: &Client, recipe: &Arc<__private::Recipe>) {
    if recipe.plan.id.len() > 64 {
        status(
            "Warning",
            &format!("{}: many hosts take no name of more than 64 characters", recipe.plan.id),
        );
    }
    let steps = preview(client, recipe).into_iter().flat_map(|it| it.stages).flatten();
    let mut obstacles =
        steps.filter_map(|it| Some((&recipe.plan.steps[it.index].id, it.obstacle?)));
    if let Some((step, cause)) = obstacles.next() {
        let help = remedy(&cause, step).map(|help| format!("; {help}")).unwrap_or_default();
        status("Warning", &format!("{} will fail at step `{step}`: {cause}{help}", recipe.plan.id));
    }
}

fn failure(verb: &str, error: &io::Error) -> Failure {
    let message = format!("cannot {verb}: {error}");
    match error.kind() {
        ErrorKind::InvalidInput if message.ends_with("bearer token") => Failure::Usage(
            message + "\n  help: pass `--token-env VAR`, or on loopback `--no-token`",
        ),
        ErrorKind::InvalidInput => Failure::Usage(message),
        _ => Failure::Input(message),
    }
}

fn address(text: &str) -> Result<String, &'static str> {
    let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
    let port: u16 =
        port.parse().ok().filter(|_| !host.contains('/')).ok_or("expected PORT or HOST:PORT")?;
    Ok(format!("{}:{port}", if host.is_empty() { "127.0.0.1" } else { host }))
}
