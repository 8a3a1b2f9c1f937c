//! The file in which the login to one server is kept.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{env, fmt, io};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::saved::Format;
use crate::secret::Credential;
use crate::transport::Error;
use crate::transport::endpoint::{Endpoint, not_sent};

const FORMAT: Format = Format { name: "agentbind login", version: 1 };

/// A token is renewed this many seconds before its end, or after half its life if that is later.
const MARGIN: u64 = 30;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Grant {
    #[default]
    AuthorizationCode,
    ClientCredentials,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Saved {
    /// The `WWW-Authenticate` header, which may be the only way to the authorization server.
    pub challenge: Option<String>,
    pub issuer: String,
    pub allows_private_addresses: bool,
    pub grant: Grant,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub scopes: Vec<String>,
    pub access_token: String,
    pub refresh_token: Option<String>,
    /// In seconds since 1970.
    pub renew_at: Option<u64>,
}

impl Saved {
    /// Takes in the answer of a token endpoint.
    pub fn keep(&mut self, tokens: &Value) {
        let text = |key| tokens.get(key)?.as_str().map(str::to_owned);
        self.access_token = text("access_token").unwrap_or_default();
        self.refresh_token = text("refresh_token").or(self.refresh_token.take());
        let life = tokens["expires_in"].as_u64().filter(|&seconds| seconds > 0);
        self.renew_at = life.map(|life| now().saturating_add(life - MARGIN.min(life / 2)));
    }

    pub fn is_due(&self) -> bool {
        self.renew_at.is_some_and(|time| time <= now())
    }

    pub fn is_renewable(&self) -> bool {
        self.grant == Grant::ClientCredentials || self.refresh_token.is_some()
    }

    pub fn credentials(&self) -> Vec<Credential> {
        let named = [
            ("access token", Some(&self.access_token)),
            ("refresh token", self.refresh_token.as_ref()),
            ("client secret", self.client_secret.as_ref()),
        ];
        named
            .into_iter()
            .filter_map(|(name, value)| Some(Credential::secret(name, value?)))
            .collect()
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

pub(super) struct LoginFile {
    path: PathBuf,
    server: String,
}

impl LoginFile {
    /// `None` if no folder is given, and the user has none.
    pub fn of(endpoint: &Endpoint, folder: Option<PathBuf>) -> Option<Self> {
        let server = endpoint.server().trim_end_matches('?').to_owned();
        let host = endpoint.url.host_str()?.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let digest = hmac_sha256::Hash::hash(server.as_bytes());
        let digest = crate::digest::hex(&digest[..8]);
        let path = folder.or_else(home)?.join("logins").join(format!("{host:.64}-{digest}.json"));
        Some(Self { path, server })
    }

    pub fn read(&self) -> Result<Option<Saved>, Error> {
        let Some(fields) = FORMAT.read(&self.path).map_err(|why| self.fault(why))? else {
            return Ok(None);
        };
        if fields.get("server").is_none_or(|server| *server != *self.server) {
            return Err(self.fault("it is for another server"));
        }
        // serde's own words could quote a token.
        serde_json::from_value(fields.into()).map_err(|_| self.fault("a field is missing or wrong"))
    }

    /// The caller holds the [lock](Self::lock).
    pub fn write(&self, saved: &Saved) -> Result<(), Error> {
        let mut fields = Map::from_iter([("server".to_owned(), json!(self.server))]);
        fields.extend(json!(saved).as_object().cloned().unwrap_or_default());
        FORMAT.write(&self.path, &fields).map_err(|why| self.fault(why))
    }

    pub fn delete(&self) -> Result<bool, Error> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(self.fault(error)),
            removed => Ok(removed.is_ok()),
        }
    }

    /// Keeps two programs from spending one refresh token, for which a server may end the login.
    pub async fn lock(&self) -> Result<File, Error> {
        let mut folders = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        let made =
            self.path.parent().map_or(Ok(()), |folder| folders.recursive(true).create(folder));
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = made.and_then(|()| {
            options.create(true).append(true).open(self.path.with_extension("lock"))
        });
        let file = file.map_err(|error| self.fault(error))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => {
                    tokio::time::sleep(Duration::from_millis(20)).await
                }
                Err(TryLockError::Error(error)) => return Err(self.fault(error)),
            }
        }
    }

    fn fault(&self, why: impl fmt::Display) -> Error {
        not_sent(format!(
            "cannot use the login in `{}`: {why}; logging in again replaces it",
            self.path.display()
        ))
    }
}

/// The folder in which agentbind keeps the files of its user.
pub fn home() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let configuration = || match env::consts::OS {
        "windows" => variable("APPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Application Support")),
        _ => variable("XDG_CONFIG_HOME").or_else(|| Some(env::home_dir()?.join(".config"))),
    };
    variable("AGENTBIND_HOME").or_else(|| Some(configuration()?.join("agentbind")))
}
