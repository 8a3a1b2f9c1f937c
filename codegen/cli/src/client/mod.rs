//! Builds the client of `run` and `serve` from their flags.

mod remedy;
pub mod replay;
mod rest;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use agentbind::Client;
use agentbind::recipe::Tier;
use agentbind::testing::Replay;
use agentbind::tool::Protocol;
use agentbind::transport::{Answer, Mcp, McpServers, Model, Transport};
use agentbind_build::internal::diagnostic::{did_you_mean, listed, quoted};
use agentbind_build::internal::model::{Carrier, Outline, Project};
use agentbind_build::internal::plan::{Recipe, Step};
use serde_json::json;

pub use self::remedy::remedy;
use crate::failure::{Failure, Outcome};
use crate::output::status;
use crate::servers::{self, Header};

#[derive(clap::Args)]
pub struct Consent {
    /// Consent to spend your key, or silence a warning
    #[arg(
        long,
        value_name = "byo_key|CODE",
        value_delimiter = ',',
        help_heading = "Credentials and consent"
    )]
    allow: Vec<String>,
}

impl Consent {
    const PAID: &str = "byo_key";

    pub fn allowed_codes(&self) -> Vec<String> {
        self.allow.iter().filter(|word| *word != Self::PAID).cloned().collect()
    }

    pub fn given(&self, client: Client) -> Client {
        if self.allow.iter().any(|word| word == Self::PAID) {
            client.allow_byo_key()
        } else {
            client
        }
    }
}

#[derive(clap::Args)]
#[group(id = "client")]
pub struct Flags {
    /// What answers every call in place of the servers, once [`replay::Flags::open`] has opened it.
    #[arg(skip)]
    replay: Option<Replay>,

    /// Where REST routes start
    #[arg(long, value_name = "[CATALOG=]URL", help_heading = "Servers")]
    base_url: Vec<String>,

    /// An MCP server to start
    #[arg(long, value_name = "[CATALOG=]CMD", help_heading = "Servers")]
    mcp_command: Vec<String>,

    /// An MCP server that speaks streamable HTTP
    #[arg(long, value_name = "[CATALOG=]URL", help_heading = "Servers")]
    mcp_url: Vec<String>,

    /// The servers of an mcp.json, by catalog
    #[arg(long, value_name = "FILE", help_heading = "Servers")]
    servers: Option<PathBuf>,

    /// Send a header from an environment variable
    #[arg(long, value_name = "[CATALOG:]HEADER=VAR", help_heading = "Credentials and consent")]
    header_env: Vec<String>,

    /// A scheme's token, USER:PASSWORD or ID:SECRET
    #[arg(long, value_name = "[CATALOG:]SCHEME=VAR", help_heading = "Credentials and consent")]
    credential_env: Vec<String>,

    /// Where the operations that name SERVER go
    #[arg(long, value_name = "[CATALOG=]SERVER=URL", help_heading = "Servers")]
    server_url: Vec<String>,

    /// Give a tool a route: 'quote=GET /quote/{symbol}'
    #[arg(long, value_name = "TOOL=ROUTE", help_heading = "Servers")]
    route: Vec<String>,

    /// Send this tool over MCP, whatever its steps say
    #[arg(long, value_name = "TOOL", help_heading = "Servers")]
    over_mcp: Vec<String>,

    /// Call MCP tools that their server does not list
    #[arg(long, help_heading = "Servers")]
    assume_tools: bool,

    /// Accept an MCP server's forms with their defaults
    #[arg(long, help_heading = "Servers")]
    accept_defaults: bool,

    /// Your plan: free, api_pro or api_max
    #[arg(long, help_heading = "Credentials and consent")]
    tier: Option<Tier>,

    /// Hide the values of this parameter, field or header
    #[arg(long, value_name = "NAME", help_heading = "Credentials and consent")]
    pub secret: Vec<String>,

    /// The model, in place of each agent's `modelId`
    #[arg(long, value_name = "NAME", help_heading = "Models")]
    model: Option<String>,

    /// An OpenAI-compatible server, which gets no provider's key
    #[arg(long, value_name = "URL", help_heading = "Models")]
    model_url: Option<String>,

    /// The environment variable that holds the key for that server
    #[arg(long, value_name = "VAR", requires = "model_url", help_heading = "Models")]
    model_key_env: Option<String>,

    /// The most tokens that a reply may have
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Models")]
    max_tokens: Option<u32>,

    /// How often a reply that misfits goes back to the model [default: 2]
    #[arg(long, value_name = "N", help_heading = "Models")]
    corrections: Option<u32>,

    /// Write each call and its result here
    #[arg(long, value_name = "FILE", help_heading = "Recordings")]
    record: Option<PathBuf>,

    /// For one attempt at a call [default: 60, and 600 for a model]
    #[arg(long, value_name = "SECONDS", value_parser = timeout, help_heading = "Limits")]
    timeout: Option<Duration>,

    /// How often a failed call is repeated, if safe [default: 3]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    retries: Option<u32>,

    /// The longest `Retry-After` to wait for [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    max_retry_wait: Option<Duration>,

    /// Make no more calls than this, as in 10/3600
    #[arg(long, value_name = "CALLS/SECONDS", value_parser = rate, help_heading = "Limits")]
    rate_limit: Option<(usize, Duration)>,

    /// How many reads may be in flight at once [default: 8]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    overlap: Option<usize>,

    /// The most calls, without retries and polls [default: 20000]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_calls: Option<usize>,

    /// The largest response in memory [default: 64 MiB]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_response_bytes: Option<usize>,

    /// The size of all larger downloads of a run [default: 2 GiB]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_download_bytes: Option<u64>,

    /// The pause between polls [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Polling")]
    poll_every: Option<Duration>,

    /// How long a step is polled [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Polling")]
    deadline: Option<Duration>,
}

impl Flags {
    /// A dry run sends nothing, so it needs no credentials.
    pub fn build(&self, project: &Project, recipes: &[Recipe], dry_run: bool) -> Outcome<Client> {
        let steps: Vec<_> = recipes.iter().flat_map(Recipe::calls).collect();
        let mut client = match &self.replay {
            // It spends nothing.
            Some(replay) => Client::new(replay.clone()).allow_byo_key(),
            None => self.with_transports(project, &steps, dry_run)?,
        };
        for flag in &self.route {
            let wrong = || Failure::usage("`--route` takes TOOL=ROUTE, as in 'quote=GET /quote'");
            let (tool, route) = flag.split_once('=').ok_or_else(wrong)?;
            client = client.route(called(&steps, tool)?, route);
        }
        for tool in &self.over_mcp {
            client = client.over_mcp(called(&steps, tool)?);
        }
        for parameter in &self.secret {
            let mut inputs = recipes.iter().flat_map(|it| &it.input).flat_map(|it| &it.names);
            let mut headers =
                self.header_env.iter().filter_map(|it| it.split('=').next()?.rsplit(':').next());
            let mut results = steps.iter().filter_map(|it| it.model.tool.as_ref()?.output.as_ref());
            if !inputs.any(|name| name == parameter)
                && !headers.any(|name| name.eq_ignore_ascii_case(parameter))
                && !results.any(|it| it.has_field(parameter))
            {
                check_parameter(&steps, parameter)?;
            }
            client = client.secret(parameter);
        }
        // A header that a security scheme names is a credential, however it is given.
        for scheme in project.catalogs.iter().flat_map(|it| &it.api).flat_map(|api| &api.schemes) {
            if let Carrier::Header(name) = &scheme.carrier {
                client = client.secret(name);
            }
        }
        client = self.record.iter().fold(client, Client::record);
        client = self.tier.into_iter().fold(client, Client::tier);
        client = self.timeout.into_iter().fold(client, Client::timeout);
        client = self.corrections.into_iter().fold(client, Client::corrections);
        client = self.retries.into_iter().fold(client, Client::retries);
        client = self.max_retry_wait.into_iter().fold(client, Client::max_retry_wait);
        client = self.overlap.into_iter().fold(client, Client::overlap);
        client = self.max_calls.into_iter().fold(client, Client::max_calls);
        client = self.max_response_bytes.into_iter().fold(client, Client::max_response_bytes);
        client = self.max_download_bytes.into_iter().fold(client, Client::max_download_bytes);
        client = self.poll_every.into_iter().fold(client, Client::poll_every);
        client = self.deadline.into_iter().fold(client, Client::poll_deadline);
        if self.is_replay() {
            // A recording has each call's last outcome, so a retry could only take another call's.
            return Ok(client.retries(0));
        }
        Ok(self.rate_limit.into_iter().fold(client, |it, (calls, per)| it.rate_limit(calls, per)))
    }

    /// The same for a Pi workflow, which needs a model, and whose tools are not all known yet.
    pub fn build_for_workflow(
        &mut self,
        project: &Project,
        calls: &[Recipe],
        dry_run: bool,
    ) -> Outcome<Client> {
        let secrets = std::mem::take(&mut self.secret);
        let client = secrets.iter().fold(self.build(project, calls, dry_run)?, Client::secret);
        Ok(if self.is_replay() { client } else { client.transport(self.model(dry_run)?) })
    }

    /// The flags that only a recipe has a use for, each with whether it is given.
    pub fn of_recipes(&self) -> [(&'static str, bool); 5] {
        [
            ("--tier", self.tier.is_some()),
            ("--overlap", self.overlap.is_some()),
            ("--max-calls", self.max_calls.is_some()),
            ("--poll-every", self.poll_every.is_some()),
            ("--deadline", self.deadline.is_some()),
        ]
    }

    pub fn servers_file(&self) -> Option<&std::path::Path> {
        self.servers.as_deref()
    }

    /// Whether a recording answers, so that no server may be reached or started.
    pub fn is_replay(&self) -> bool {
        self.replay.is_some()
    }

    pub fn times_polling(&self) -> bool {
        self.poll_every.or(self.deadline).is_some()
    }

    fn with_transports(&self, project: &Project, steps: &[Step], dry_run: bool) -> Outcome<Client> {
        let mut client = self.with_servers(project, dry_run)?;
        // They come last, so a flag for the same catalog takes their place.
        if let Some(file) = &self.servers {
            let servers = servers::of_file(file)?.map(|server| self.configured(server));
            self.note_missing(&servers, steps);
            client = client.servers(servers);
        }
        if steps.iter().any(|step| step.agent().is_some()) {
            client = client.transport(self.model(dry_run)?);
        }
        Ok(client)
    }

    fn model(&self, dry_run: bool) -> Outcome<Model> {
        let mut model = self
            .model_url
            .as_ref()
            .map_or_else(|| Ok(Model::new()), Model::at)
            .map_err(servers::misuse("--model-url"))?;
        if let Some(variable) = self.model_key_env.as_ref().filter(|_| !dry_run) {
            let key = servers::variable(variable, "`--model-key-env`")?;
            model = model.bearer(key).map_err(servers::misuse("--model-key-env"))?;
        }
        Ok(self
            .max_tokens
            .into_iter()
            .fold(self.model.iter().fold(model, Model::name), Model::max_tokens))
    }

    /// Says which catalogs have no server in the file, unless a flag may stand in for it.
    fn note_missing(&self, servers: &McpServers, steps: &[Step]) {
        let names = || servers.iter().map(|(name, _)| name);
        let over_mcp = steps.iter().filter(|step| step.protocol == Protocol::Mcp);
        let catalogs: BTreeSet<_> =
            over_mcp.filter_map(|step| Some(step.model.tool.as_ref()?.catalog.as_str())).collect();
        let has_flag = !self.mcp_command.is_empty() || !self.mcp_url.is_empty();
        for catalog in
            catalogs.into_iter().filter(|it| !has_flag && names().all(|name| name != *it))
        {
            status(
                "Note",
                &format!(
                    "the catalog {} has no server among [{}]",
                    quoted(catalog),
                    listed(names())
                ),
            );
        }
    }

    fn configured(&self, mut server: Mcp) -> Mcp {
        if self.assume_tools {
            server = server.assume_tools();
        }
        if self.accept_defaults {
            // Nobody is there to visit a page.
            server = server.on_input(|question| async move {
                question.url().map_or(Answer::Accept(json!({})), |_| Answer::Fail)
            });
        }
        server
    }

    fn with_servers<'a>(&'a self, project: &'a Project, dry_run: bool) -> Outcome<Client> {
        let scope_all = |flags, separator| scoped(project, flags, separator);
        let (rest, mcp_urls) = (scope_all(&self.base_url, '=')?, scope_all(&self.mcp_url, '=')?);
        let (commands, headers) =
            (scope_all(&self.mcp_command, '=')?, scope_all(&self.header_env, ':')?);
        check_one_each("REST", rest.iter())?;
        check_one_each("MCP", commands.iter().chain(&mcp_urls))?;
        let urls: Vec<_> = rest.iter().chain(&mcp_urls).map(|(catalog, _)| catalog).collect();
        if !urls.is_empty() && headers.iter().any(|(catalog, _)| !urls.contains(&catalog)) {
            let message =
                "a `--header-env` is for no URL: one with `CATALOG=` takes `CATALOG:HEADER=VAR`";
            return Err(Failure::usage(message));
        }
        rest::check_one_origin(&headers, &rest, &mcp_urls)?;
        let headers_for = |wanted| {
            let flags = headers.iter().filter(|(catalog, _)| *catalog == wanted && !dry_run);
            flags.map(|(_, flag)| Header::from_env(flag)).collect::<Outcome<Vec<_>>>()
        };
        let mut client = Client::default();
        let (credentials, others) =
            (scope_all(&self.credential_env, ':')?, scope_all(&self.server_url, '=')?);
        let is_for_none = |(catalog, _): &Scoped| rest.iter().all(|(it, _)| it != catalog);
        if credentials.iter().chain(&others).any(is_for_none) && !(dry_run && rest.is_empty()) {
            return Err(Failure::usage(
                "`--credential-env` and `--server-url` need a `--base-url` with the same CATALOG, or with none",
            ));
        }
        for &(catalog, url) in &rest {
            let own = |flags: &[Scoped<'a>]| {
                flags.iter().filter(|it| it.0 == catalog).map(|it| it.1).collect()
            };
            let flags = rest::Flags {
                url,
                catalogs: project
                    .catalogs
                    .iter()
                    .filter(|it| catalog.is_none_or(|name| it.name == name))
                    .collect(),
                headers: headers_for(catalog)?,
                credentials: own(if dry_run { &[] } else { &credentials }),
                servers: own(&others),
            };
            client = add(client, catalog, flags.transport()?);
        }
        for (catalog, url) in mcp_urls {
            client = add(
                client,
                catalog,
                self.configured(servers::mcp_over_http(url, &headers_for(catalog)?)?),
            );
        }
        for (catalog, command) in commands {
            client = add(client, catalog, self.configured(servers::mcp_child(command)?));
        }
        Ok(client)
    }
}

/// The name of the tool that a flag means, which may be written as a step writes it.
fn called<'a>(steps: &'a [Step], tool: &str) -> Outcome<&'a str> {
    let tools = || steps.iter().map(|step| step.tool.name.as_str());
    let mut listed = steps.iter().filter_map(|step| step.model.tool.as_deref());
    let aliased = listed.find(|it| it.names().any(|name| name == tool)).map(|it| it.name.as_str());
    if let Some(name) = tools().find(|name| *name == tool).or(aliased) {
        return Ok(name);
    }
    Err(Failure::usage(format!("no step calls {}{}", quoted(tool), did_you_mean(tool, tools()))))
}

/// A tool with no input schema may take any name.
fn check_parameter(steps: &[Step], name: &str) -> Outcome {
    let mut known = Vec::new();
    for step in steps {
        match step.model.tool.as_ref().and_then(|tool| tool.input.as_ref()).map(Outline::of) {
            Some(outline) if outline.field(name).is_none() => known.extend(outline.fields()),
            _ => return Ok(()),
        }
    }
    let hint = did_you_mean(name, known);
    Err(Failure::usage(format!("no step has a parameter {}{hint}", quoted(name))))
}

/// The value of a flag, and the catalog that it is limited to.
type Scoped<'a> = (Option<&'a str>, &'a str);

fn scoped<'a>(project: &Project, flags: &'a [String], separator: char) -> Outcome<Vec<Scoped<'a>>> {
    let catalogs = || project.catalogs.iter().map(|catalog| catalog.name.as_str());
    let is_name = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let split = |flag: &'a String| match flag.split_once(separator) {
        Some((name, rest)) if catalogs().any(|it| it == name) => Ok((Some(name), rest)),
        Some((name, _)) if is_name(name) && !sets_variable(flag, name, catalogs()) => {
            let hint = did_you_mean(name, catalogs());
            Err(Failure::usage(format!("there is no catalog {}{hint}", quoted(name))))
        }
        _ => Ok((None, flag.as_str())),
    };
    flags.iter().map(split).collect()
}

/// Whether a flag starts with a variable of a command, as in `npm_config_yes=true npx ..`, and not
/// with the mistyped name of a catalog.
fn sets_variable<'a>(flag: &str, name: &str, catalogs: impl Iterator<Item = &'a str>) -> bool {
    let has_program = shlex::split(flag).is_some_and(|words| words.len() > 1);
    servers::is_upper_case_variable(name)
        || servers::is_variable(name) && has_program && did_you_mean(name, catalogs).is_empty()
}

fn check_one_each<'a>(protocol: &str, servers: impl Iterator<Item = &'a Scoped<'a>>) -> Outcome {
    let mut seen = std::collections::HashSet::new();
    if servers.into_iter().all(|(catalog, _)| seen.insert(catalog)) {
        return Ok(());
    }
    Err(Failure::usage(format!(
        "two {protocol} servers are for the same tools; start each with `CATALOG=`"
    )))
}

fn add(client: Client, catalog: Option<&str>, transport: impl Transport) -> Client {
    match catalog {
        Some(catalog) => client.catalog(catalog, transport),
        None => client.transport(transport),
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds")
}

pub fn timeout(text: &str) -> Result<Duration, &'static str> {
    Some(seconds(text)?).filter(|it| !it.is_zero()).ok_or("expected more than 0 seconds")
}

fn rate(text: &str) -> Result<(usize, Duration), &'static str> {
    let (calls, period) = text.split_once('/').ok_or("expected CALLS/SECONDS")?;
    let calls = calls.parse().ok().filter(|&calls| calls > 0).ok_or("expected at least 1 call")?;
    Ok((calls, seconds(period)?))
}
