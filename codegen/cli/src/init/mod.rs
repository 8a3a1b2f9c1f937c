//! `agentbind init`.

mod cargo_toml;
mod origin;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use agentbind_build::internal::load::Files;
use agentbind_build::internal::model::Project;
use agentbind_build::internal::{Options, Purpose, analyze, emit, plan};
use agentbind_core::recipe::Protocol;
use toml_edit::InlineTable;

use self::cargo_toml::CargoToml;
use self::origin::{Origin, VERSION};
use crate::failure::{Failure, Outcome};
use crate::{output, project};

#[derive(clap::Args)]
pub struct Arguments {
    /// The crate's folder. It is made if it does not exist
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Depend on this checkout [default: the one that built this program]
    #[arg(long, value_name = "CHECKOUT")]
    path: Option<PathBuf>,

    /// Depend on this Git repository of agentbind
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,

    /// The folder of manifests, from DIR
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
    let mut cargo = CargoToml::of_package(&absolute(&folder))?;
    let mut workspace = cargo.workspace()?;
    if let Some(workspace) = &mut workspace {
        workspace.add_member(&cargo)?;
    }
    let project = match has_manifests {
        true => analyze(&[folder.join(&manifests)], &Files::default(), &generating()).project,
        false => Project::default(),
    };
    let transports = transports(&project, &folder.join(&manifests));
    let mut features = emit::features(&project, &generating());
    let mut runtime = origin.dependency(&[]);
    if lib {
        // A package must give a version for what it depends on. Its users cannot turn a feature off.
        runtime.insert("version", VERSION.into());
        runtime.insert("default-features", false.into());
        features.extend((!has_manifests).then_some("client"));
        features.extend(["rustls", "brotli"].iter().filter(|_| !transports.is_empty()));
    } else {
        features.retain(|it| !["client", "workflow"].contains(it));
    }
    features.extend(&transports);
    // A library needs the generator only for the test of its committed bindings.
    let generator_section = if lib { "dev-dependencies" } else { "build-dependencies" };
    let of_generator = Vec::from_iter(features.iter().copied().filter(|it| *it == "arazzo"));
    let tokio = InlineTable::from_iter([("version", "1")]);
    let dependencies = [
        ("dependencies", "agentbind", runtime, &*features),
        (
            generator_section,
            "agentbind-build",
            origin.dependency(&["codegen", "build"]),
            &*of_generator,
        ),
        ("dependencies", "tokio", tokio, &["macros", "rt"]),
    ];
    let mut added = Vec::new();
    for (section, name, mut source, features) in dependencies {
        let mut told = name.to_owned();
        if !features.is_empty() {
            told += &format!(" with {}", features.join(", "));
        }
        if workspace.as_ref().is_some_and(|it| it.shares(name)) {
            source = InlineTable::from_iter([("workspace", true)]);
        } else if name == "agentbind" && !cargo.has(section, name) {
            told += &format!(", {origin}");
        }
        if !(lib && name == "tokio") && cargo.depend(section, name, source, features)? {
            added.push(told);
        }
    }

    if cargo.save()? && cargo.is_new() {
        output::status("Created", &folder.join("Cargo.toml").to_string_lossy());
    }
    added.iter().for_each(|dependency| output::status("Added", dependency));
    match workspace {
        Some(workspace) if workspace.save()? => {
            output::status("Joined", &format!("the workspace of {}", workspace.path.display()));
        }
        None if cargo.is_new() => create(&folder.join(".gitignore"), "/target\n")?,
        _ => {}
    }
    if !has_manifests {
        for (name, text) in EXAMPLE {
            create(&folder.join(&manifests).join(name), text)?;
        }
    }
    if lib {
        write_library(&folder, &manifests)?;
    } else {
        write_build_script(&folder, &cargo, &manifests)?;
        if cargo.is_new() && !sources.iter().any(|file| file.exists()) {
            let main = match has_manifests {
                true => include_str!("starter/bare_main.rs"),
                false => include_str!("starter/main.rs"),
            };
            create(&folder.join("src/main.rs"), main)?;
            output::status("Next", &format!("run `cargo run` in {}", folder.display()));
        } else if !sources.iter().any(|file| mentions(file, "include_bindings!")) {
            output::status("Next", &format!("put `{INCLUDE}` where the bindings should be"));
        }
    }
    if cargo.has_old_edition() {
        output::status("Next", "move the crate to Rust 2021 or later, which the bindings need");
    }
    if transports.is_empty() {
        output::status(
            "Later",
            "to reach a real server, run `cargo add agentbind --features mcp`, or `rest` or `model`",
        );
    }
    Ok(())
}

fn generating() -> Options {
    Options { purpose: Purpose::Generate, ..Options::default() }
}

/// The features of the transports that the manifests call over. The example runs on a mock.
fn transports(project: &Project, manifests: &Path) -> Vec<&'static str> {
    let is_own = |file: &Path| !EXAMPLE.iter().any(|(name, _)| manifests.join(name) == file);
    let catalogs = project.catalogs.iter().filter(|it| is_own(&it.file));
    let mut used: Vec<_> =
        catalogs.flat_map(|it| &it.tools).map(|it| it.usual_protocol()).collect();
    for recipe in project.recipes.iter().filter(|it| is_own(&it.file)) {
        used.extend(plan::lower(recipe).calls().map(|step| step.protocol));
    }
    used.extend((!project.agents.is_empty()).then_some(Protocol::Model));
    let all = [Protocol::Mcp, Protocol::Rest, Protocol::Model];
    all.into_iter().filter(|it| used.contains(it)).map(Protocol::as_str).collect()
}

fn write_build_script(folder: &Path, cargo: &CargoToml, manifests: &str) -> Outcome {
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
    Ok(())
}

/// Committed bindings, and a test that keeps them fresh.
fn write_library(folder: &Path, manifests: &str) -> Outcome {
    let test = include_str!("starter/fresh.rs").replace("\"manifests\"", &format!("{manifests:?}"));
    create(&folder.join("tests/fresh.rs"), &test)?;
    let root = folder.join("src/lib.rs");
    create(&root, include_str!("starter/lib.rs"))?;

    let project = project::load(&folder.join(manifests), &generating())?.project;
    create(&folder.join("src/bindings.rs"), &emit::bindings(&project, &generating()))?;
    if !mentions(&root, "mod bindings") {
        let line = "mod bindings; pub use bindings::*;";
        output::status("Next", &format!("add `{line}` to {}", root.display()));
    }
    let advice = "after an edit to a manifest, run `cargo test` to write the bindings again";
    output::status("Next", advice);
    Ok(())
}

/// The path as Cargo will see it from inside the folder, which need not exist yet.
fn absolute(folder: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for part in std::path::absolute(folder).unwrap_or_default().components() {
        match part {
            Component::ParentDir => drop(path.pop()),
            part => path.push(part),
        }
        path = path.canonicalize().unwrap_or(path);
    }
    path
}

/// Writes a file, unless there is one.
pub fn create(path: &Path, text: &str) -> Outcome {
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
