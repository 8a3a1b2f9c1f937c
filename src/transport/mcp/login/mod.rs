//! OAuth for MCP servers, on rmcp's `auth`.

mod authority;
pub(crate) mod file;
mod redirect;
mod tokens;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

use self::authority::{Authority, check_private};
use self::file::{Grant, LoginFile, Saved};
use self::redirect::Redirect;
use self::tokens::Keeper;
use super::Mcp;
use super::http::Remote;
use super::session::Server;
use crate::secret::Secrets;
use crate::transport::endpoint::not_sent;
use crate::transport::{Error, ErrorKind};

/// Logs in to an MCP server with OAuth, as `agentbind login` does. It needs the feature `oauth`.
///
/// The tokens are saved in a file that only its owner can read, where [`Mcp::with_login`] finds them.
///
/// ```no_run
/// use agentbind::transport::{Login, Mcp};
///
/// # async fn example() -> Result<(), agentbind::transport::Error> {
/// let url = "https://mcp.shop.example/mcp";
/// Login::new(url)?.in_browser(|page| println!("Open {page}")).await?;
/// let client = agentbind::Client::new(Mcp::http(url)?.with_login());
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct Login {
    remote: Remote,
    folder: Option<PathBuf>,
    client_id: Option<String>,
    client_secret: Option<String>,
    client_metadata_url: Option<String>,
    scopes: Vec<String>,
    port: u16,
    allows_private_addresses: bool,
}

impl Login {
    /// A login to the server at this URL, which must be HTTPS or on loopback.
    ///
    /// # Errors
    ///
    /// If [`Mcp::http`] would refuse the URL, or it is plain `http` to another machine.
    pub fn new(url: impl AsRef<str>) -> Result<Self, Error> {
        let remote = Remote::new(url.as_ref())?;
        check_private("the server", remote.endpoint.url.as_str())?;
        let (folder, client_id, client_secret, client_metadata_url, scopes) = Default::default();
        let (port, allows_private_addresses) = (0, false);
        Ok(Self {
            remote,
            folder,
            client_id,
            client_secret,
            client_metadata_url,
            scopes,
            port,
            allows_private_addresses,
        })
    }

    /// Keeps the login under this folder. The default is `$AGENTBIND_HOME`, or else `agentbind` in the
    /// user's configuration folder.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Uses a client that was registered beforehand. Without one, agentbind registers itself.
    pub fn client_id(self, id: impl Into<String>) -> Self {
        Self { client_id: Some(id.into()), ..self }
    }

    /// The secret of that client. It is saved with the tokens, since renewing them takes it.
    pub fn client_secret(self, secret: impl Into<String>) -> Self {
        Self { client_secret: Some(secret.into()), ..self }
    }

    /// Names the client by the URL of its metadata document, if the authorization server takes that.
    pub fn client_metadata_url(self, url: impl Into<String>) -> Self {
        Self { client_metadata_url: Some(url.into()), ..self }
    }

    /// Asks for these scopes, with spaces between them, beside those of the saved login. Without it
    /// the server says which.
    pub fn scope(mut self, scope: &str) -> Self {
        self.scopes.extend(scope.split_whitespace().map(str::to_owned));
        self
    }

    /// The port of `http://127.0.0.1:PORT/callback`, to which the browser returns. By default it is a free one.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// Lets the server name an authorization server on a private network.
    pub fn allow_private_addresses(self) -> Self {
        Self { allows_private_addresses: true, ..self }
    }

    /// Logs a user in. `open` gets the page that they are to visit, and they have five minutes.
    ///
    /// # Errors
    ///
    /// If the server offers no login that can be used, the user refuses or takes too long, a
    /// request fails, or the login cannot be saved.
    pub async fn in_browser(&self, open: impl FnOnce(&str)) -> Result<(), Error> {
        self.log_in(Grant::AuthorizationCode, async |authority, saved| {
            let redirect = Redirect::listen(self.port).await?;
            let document = self.client_metadata_url.as_deref();
            let page = authority.begin(saved, &redirect.url, document).await?;
            open(page.as_str());
            authority.finish(saved, &redirect.returned(&page).await?).await
        })
        .await
    }

    /// Logs the client in under its own name, by its id and secret: OAuth's client credentials.
    ///
    /// # Errors
    ///
    /// If the id or the secret is not set, the server refuses them, a request fails, or the login
    /// cannot be saved.
    pub async fn as_client(&self) -> Result<(), Error> {
        if self.client_id.is_none() || self.client_secret.is_none() {
            return Err(not_sent("client credentials are a client id and its secret"));
        }
        self.log_in(Grant::ClientCredentials, async |authority, saved| authority.renew(saved).await)
            .await
    }

    /// Deletes the saved login, and says whether there was one.
    ///
    /// # Errors
    ///
    /// If the folder of logins is not known, or the file cannot be deleted.
    pub fn forget(&self) -> Result<bool, Error> {
        self.file()?.delete()
    }

    fn file(&self) -> Result<LoginFile, Error> {
        let file = LoginFile::of(&self.remote.endpoint, self.folder.clone());
        file.ok_or_else(|| {
            not_sent("there is no home folder to keep a login in; set `AGENTBIND_HOME`")
        })
    }

    async fn log_in(
        &self,
        grant: Grant,
        authorize: impl AsyncFnOnce(&mut Authority, &mut Saved) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.client_secret.is_some() && self.client_id.is_none() {
            return Err(not_sent("a client's secret needs its id"));
        }
        let file = self.file()?;
        let mut saved = Saved {
            grant,
            client_id: self.client_id.clone().unwrap_or_default(),
            client_secret: self.client_secret.clone(),
            allows_private_addresses: self.allows_private_addresses,
            ..Saved::default()
        };
        let flow = async {
            saved.challenge = self.challenge().await?;
            let mut authority = Authority::find(&self.remote.endpoint, &saved).await?;
            saved.issuer = authority.issuer();
            if !self.scopes.is_empty() {
                // A file that cannot be read is about to be replaced.
                let earlier = file.read().ok().flatten().filter(|it| it.issuer == saved.issuer);
                saved.scopes = earlier.map(|it| it.scopes).unwrap_or_default();
                saved.scopes.extend(self.scopes.iter().cloned());
            }
            saved.scopes = authority.scopes(&saved).await;
            authorize(&mut authority, &mut saved).await?;
            let _lock = file.lock().await?;
            file.write(&saved)
        };
        // rmcp logs the authorization code.
        let outcome = flow.with_subscriber(NoSubscriber::new()).await;
        outcome.map_err(|error| {
            let mut secrets = Secrets::default();
            secrets.add_credentials(&[saved.credentials(), self.remote.credentials()].concat());
            Error::new(error.kind(), secrets.hide_text(error.message()))
        })
    }

    /// What the server says to a request without a token. Some ask for one only when a tool is called.
    async fn challenge(&self) -> Result<Option<String>, Error> {
        let server = Mcp::new(Server::Http(Box::new(self.remote.clone())));
        let listed = server.tools().await;
        server.connection.close().await;
        match listed {
            Err(error) if matches!(error.kind(), ErrorKind::Unreachable | ErrorKind::NotSent) => {
                Err(Error::new(
                    error.kind(),
                    format!("the server does not answer: {}", error.message()),
                ))
            }
            listed => Ok(listed.err().and_then(|it| it.www_authenticate().map(str::to_owned))),
        }
    }
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Login({:?})", self.remote.endpoint)
    }
}

impl Mcp {
    /// Sends the token that a [`Login`] or `agentbind login` saved for this very URL, and renews it
    /// when it must. It needs the feature `oauth`.
    ///
    /// It does nothing if there is no such login, or if an `Authorization` header is given.
    #[must_use]
    pub fn with_login(self) -> Self {
        self.with_login_under(None)
    }

    /// The same for a login that was kept under this [folder](Login::folder).
    #[must_use]
    pub fn with_login_in(self, folder: impl Into<PathBuf>) -> Self {
        self.with_login_under(Some(folder.into()))
    }

    fn with_login_under(mut self, folder: Option<PathBuf>) -> Self {
        if let Server::Http(remote) = &mut self.server
            && let Some(file) = LoginFile::of(&remote.endpoint, folder)
        {
            remote.tokens = Some(Arc::new(Keeper::new(remote.endpoint.clone(), file)));
            self.connection = Arc::default();
        }
        self
    }
}
