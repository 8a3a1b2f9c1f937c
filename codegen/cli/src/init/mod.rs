//! `agentbind init`.

mod cargo_toml;
mod origin;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use agentbind_build::internal::write_if_changed;

use self::cargo_toml::CargoToml;
use self::origin::Origin;
use crate::failure::{Failure, Outcome};
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The crate's folder. It is made if it does not exist
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Depend on this checkout of agentbind [default: the one that built this program]
    #[arg(long, value_name = "CHECKOUT")]
    path: Option<PathBuf>,

    /// Depend on this Git repository of agentbind
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,

    /// The folder of manifests, from DIR. If there is none, it is made with an example in it
    #[arg(long, value_name = "FOLDER", default_value = "manifests")]
    manifests: String,
}

const EXAMPLE: [(&str, &str); 2] = [
    ("example/notes.recipes.yaml", include_str!("starter/notes.recipes.yaml")),
    ("example/notes.tools.yaml", include_str!("starter/notes.tools.yaml")),
];
const INCLUDE: &str = "agentbind::include_bindings!();";

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { folder, path, git, manifests } = arguments;
    let origin = Origin::choose(path, git)?;
    let has_manifests =
        fs::read_dir(folder.join(&manifests)).is_ok_and(|mut all| all.next().is_some());
    let sources = ["src/lib.rs", "src/main.rs"].map(|file| folder.join(file));

    // All that can be refused comes before the first write.
    let mut cargo = CargoToml::open(&folder)?;
    let writes_main = cargo.is_new() && !sources.iter().any(|file| file.exists());
    let mut added = cargo.add_agentbind(&origin)?;
    if writes_main {
        added |= cargo.add_tokio()?;
    }

    if cargo.is_new() {
        create(&folder.join("Cargo.toml"), &cargo.text())?;
        create(&folder.join(".gitignore"), "/target\n")?;
    } else if added {
        let path = folder.join("Cargo.toml");
        write_if_changed(&path, &cargo.text()).map_err(|e| Failure::cannot("write", &path, e))?;
    }
    if added {
        output::status("Added", &format!("agentbind, {origin}"));
    }
    if !has_manifests {
        for (name, text) in EXAMPLE {
            create(&folder.join(&manifests).join(name), text)?;
        }
    }

    let call = format!("agentbind_build::build({manifests:?});");
    match cargo.build_script().map(|script| folder.join(script)) {
        Some(script) => {
            create(&script, &format!("fn main() {{\n    {call}\n}}\n"))?;
            if !mentions(&script, "agentbind_build") {
                output::status("Next", &format!("add `{call}` to `main` in {}", script.display()));
            }
        }
        None => output::status("Next", &format!("turn the build script on, and call `{call}`")),
    }

    if writes_main {
        let main = if has_manifests { BARE_MAIN } else { include_str!("starter/main.rs") };
        create(&folder.join("src/main.rs"), main)?;
        output::status("Next", &format!("run `cargo run` in {}", folder.display()));
    } else if !sources.iter().any(|file| mentions(file, "include_bindings!")) {
        output::status("Next", &format!("put `{INCLUDE}` where the bindings should be"));
    }
    Ok(())
}

const BARE_MAIN: &str = include_str!("starter/bare_main.rs");

/// Writes a file, unless there is one.
fn create(path: &Path, text: &str) -> Outcome {
    if path.symlink_metadata().is_err() {
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
            .map_err(|error| Failure::cannot("create", path, error))?;
        output::status("Created", &path.to_string_lossy());
    }
    Ok(())
}

fn mentions(file: &Path, word: &str) -> bool {
    fs::read_to_string(file).is_ok_and(|text| text.contains(word))
}
