//! Where a new crate gets agentbind from.

use std::fmt;
use std::path::{Path, PathBuf};

use toml_edit::InlineTable;

use crate::failure::{Failure, Outcome};

pub enum Origin {
    Checkout(PathBuf),
    Git(String),
    Registry,
}

pub const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));

impl Origin {
    /// With no option, a program that was built from a checkout gives its users that checkout.
    pub fn choose(path: Option<PathBuf>, git: Option<String>) -> Outcome<Self> {
        match (path, git) {
            (Some(path), _) => Self::checkout(&path).ok_or_else(|| {
                Failure::input(format!("`{}` is not a checkout of agentbind", path.display()))
            }),
            (None, Some(url)) => Ok(Self::Git(url)),
            (None, None) => {
                let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
                Ok(Self::checkout(&own).unwrap_or(Self::Registry))
            }
        }
    }

    fn checkout(path: &Path) -> Option<Self> {
        let path = path.canonicalize().ok()?;
        path.join("codegen/build/Cargo.toml").is_file().then_some(Self::Checkout(path))
    }

    /// The dependency on the package that lies in this folder of the repository.
    pub fn dependency(&self, folder: &[&str]) -> InlineTable {
        InlineTable::from_iter([match self {
            Self::Checkout(top) => {
                let path = folder.iter().fold(top.clone(), |path, name| path.join(name));
                ("path", path.to_string_lossy().into_owned())
            }
            Self::Git(url) => ("git", url.clone()),
            Self::Registry => ("version", VERSION.to_owned()),
        }])
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Checkout(path) => write!(formatter, "from {}", path.display()),
            Self::Git(url) => write!(formatter, "from {url}"),
            Self::Registry => write!(formatter, "version {VERSION} (see `--path` and `--git`)"),
        }
    }
}
