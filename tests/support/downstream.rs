//! A user's crate, written to disk and really compiled.

// Each test binary uses its own part of this file.
#![allow(dead_code)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// The top of the checkout.
pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .find(|folder| folder.join("codegen").is_dir())
        .expect("tests run inside the checkout")
        .to_owned()
}

/// A file of the sample data that lies beside the checkout. Panics if it is not there.
pub fn shared(path: &str) -> PathBuf {
    let path = checkout().join("../shared").join(path);
    path.canonicalize()
        .unwrap_or_else(|error| panic!("this test needs {}: {error}", path.display()))
}

/// A file of the samples that are in the repository.
pub fn sample(name: &str) -> PathBuf {
    checkout().join("tests/samples").join(name)
}

/// A file of a package from npm. Panics if it is not there.
pub fn installed(path: &str) -> PathBuf {
    fetched(&format!("npm/node_modules/{path}"))
}

/// What a real MCP server answers to `tools/list`. Panics if it is not there.
pub fn real_catalog(name: &str) -> PathBuf {
    fetched(&format!("catalogs/{name}.json"))
}

/// The names that [`real_catalog`] knows.
pub const REAL_CATALOGS: [&str; 9] = [
    "everything",
    "excel",
    "filesystem",
    "git",
    "memory",
    "notion",
    "playwright",
    "sequential-thinking",
    "time",
];

fn fetched(path: &str) -> PathBuf {
    let path = checkout().join("target").join(path);
    assert!(path.exists(), "this test needs {}, which .ci/inputs.py fetches", path.display());
    path
}

/// A crate that depends on this checkout. All of them share one target folder.
pub struct Downstream {
    /// The crate's folder.
    pub root: PathBuf,
    name: String,
}

/// The features of `agentbind` in most of these crates. Each other set is a build of its own.
pub const FEATURES: [&str; 10] = [
    "arazzo", "chrono", "jiff", "manifest", "mcp", "model", "rest", "schemars", "uuid", "workflow",
];

impl Downstream {
    /// An empty crate with the usual [`FEATURES`], and with `serde_json` and `tokio`.
    pub fn new(name: &str) -> Self {
        Self::with_features(name, &FEATURES)
    }

    /// The same with other features of `agentbind`, and none by default.
    pub fn with_features(name: &str, features: &[&str]) -> Self {
        let root = Self::home().join("crates").join(name);
        if root.exists() {
            fs::remove_dir_all(&root).unwrap();
        }
        let checkout = checkout();
        let builder = checkout.join("codegen/build");
        let of_builder = Vec::from_iter(features.iter().filter(|it| **it == "arazzo"));
        let this = Self { root, name: name.to_owned() };
        this.file(
            "Cargo.toml",
            format!(
                r#"[package]
name = "{name}"
version = "0.0.0"
edition = "2024"

[workspace]

[dependencies]
agentbind = {{ path = {checkout:?}, default-features = false, features = {features:?} }}
serde_json = "1"
tokio = {{ version = "1", features = ["macros", "rt"] }}

[build-dependencies]
agentbind-build = {{ path = {builder:?}, features = {of_builder:?} }}

[profile.dev]
debug = false
incremental = false
"#
            ),
        );
        this.copy(checkout.join("Cargo.lock"), "Cargo.lock");
        this
    }

    /// A crate for committed bindings, which has no generator.
    pub fn with_only(name: &str, features: &[&str]) -> Self {
        let this = Self::with_features(name, features);
        let manifest = fs::read_to_string(this.root.join("Cargo.toml")).unwrap();
        let lines = manifest.lines().filter(|line| !line.starts_with("agentbind-build"));
        this.file("Cargo.toml", lines.collect::<Vec<_>>().join("\n"));
        this
    }

    /// A crate with `schemars`, and with rmcp to write an MCP server and its client.
    pub fn server(name: &str) -> Self {
        let this = Self::with_only(name, &["schemars"]);
        let rmcp = r#"rmcp = { version = "3", default-features = false, features = ["client", "macros", "server"] }"#;
        let manifest = fs::read_to_string(this.root.join("Cargo.toml")).unwrap();
        this.file(
            "Cargo.toml",
            manifest.replace("[dependencies]", &format!("[dependencies]\n{rmcp}")),
        );
        this
    }

    /// A client for MCP and REST, whose serde_json lacks `preserve_order` and has the other features
    /// that change how JSON is read. Its build script has those too.
    pub fn with_other_json(name: &str) -> Self {
        let this = Self::with_features(name, &["mcp", "rest", "workflow"]);
        let json = r#"serde_json = { version = "1", features = ["arbitrary_precision", "raw_value", "unbounded_depth"] }"#;
        let manifest = fs::read_to_string(this.root.join("Cargo.toml"))
            .unwrap()
            .replace(r#"serde_json = "1""#, &format!("serde = \"1\"\n{json}"))
            .replace("[build-dependencies]", &format!("[build-dependencies]\n{json}"));
        this.file("Cargo.toml", manifest);
        this
    }

    fn home() -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("downstream")
    }

    /// Adds the one-line build script, for the folder `manifests`.
    pub fn with_build_script(self) -> Self {
        self.file("build.rs", "fn main() {\n    agentbind_build::build(\"manifests\");\n}\n");
        self
    }

    /// Writes a file of the crate.
    pub fn file(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Copies a file or a folder into the crate.
    pub fn copy(&self, from: impl AsRef<Path>, to: &str) -> &Self {
        let from = from.as_ref();
        if !from.is_dir() {
            return self.file(to, fs::read(from).unwrap());
        }
        for entry in fs::read_dir(from).unwrap() {
            let entry = entry.unwrap();
            self.copy(entry.path(), &format!("{to}/{}", entry.file_name().display()));
        }
        self
    }

    /// Cargo, ready to run in the crate. `arguments` are split at spaces.
    pub fn cargo(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command
            .args(arguments.split(' '))
            .current_dir(&self.root)
            .env("CARGO_TARGET_DIR", Self::home().join("target"))
            .env("CARGO_TERM_COLOR", "never")
            .env("RUSTDOCFLAGS", "-D warnings");
        command
    }

    /// The program that `cargo build` made of `src/main.rs`.
    pub fn binary(&self) -> PathBuf {
        Self::home().join("target/debug").join(&self.name)
    }

    /// Runs cargo, which must succeed.
    #[track_caller]
    pub fn passes(&self, arguments: &str) -> Printed {
        let output = self.cargo(arguments).output().unwrap();
        let success = output.status.success();
        let printed = Printed::from(output);
        assert!(success, "`cargo {arguments}` failed:\n{}\n{}", printed.stdout, printed.stderr);
        printed
    }

    /// Runs cargo, which must fail.
    #[track_caller]
    pub fn fails(&self, arguments: &str) -> Printed {
        let output = self.cargo(arguments).output().unwrap();
        assert!(!output.status.success(), "`cargo {arguments}` should have failed");
        output.into()
    }
}

/// What a command printed.
pub struct Printed {
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl From<Output> for Printed {
    fn from(output: Output) -> Self {
        Self {
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}
