//! `agentbind init`.

mod cargo_toml;
pub mod files;
mod library;
mod origin;

use std::fs;
use std::path::PathBuf;

use agentbind_build::internal::write_if_changed;

use self::cargo_toml::CargoToml;
use self::files::{create, mentions};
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

    /// Make a library of committed bindings, whose users compile no generator
    #[arg(long)]
    lib: bool,
}

const EXAMPLE: [(&str, &str); 2] = [
    ("example/notes.recipes.yaml", include_str!("starter/notes.recipes.yaml")),
    ("example/notes.tools.yaml", include_str!("starter/notes.tools.yaml")),
];
const INCLUDE: &str = "agentbind::include_bindings!();";

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { folder, path, git, manifests, lib } = arguments;
    let origin = Origin::choose(path, git)?;
    let has_manifests =
        fs::read_dir(folder.join(&manifests)).is_ok_and(|mut all| all.next().is_some());
    let sources = ["src/lib.rs", "src/main.rs"].map(|file| folder.join(file));

    // All that can be refused comes before the first write.
    let mut cargo = CargoToml::open(&folder)?;
    let writes_main = !lib && cargo.is_new() && !sources.iter().any(|file| file.exists());
    let mut added = if lib {
        cargo.add_agentbind_to_library(&origin)?
    } else {
        cargo.add_agentbind(&origin)?
    };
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

    if lib {
        return library::write(&folder, &manifests);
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
