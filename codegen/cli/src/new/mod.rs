//! `agentbind new`: writes a manifest that passes `check`.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use agentbind::tool::Protocol;
use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::load::{Files, tidy};
use agentbind_build::internal::{Options, Purpose, analyze};
use serde_json::Value;

use crate::failure::{Failure, Outcome};
use crate::init::create;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// recipe, workflow or agent
    #[arg(value_enum, hide_possible_values = true)]
    kind: Kind,

    /// Its id or name, which the file is named after
    name: String,

    /// Where to write it [default: `manifests` if there is one, or else here]
    #[arg(long = "in", value_name = "FOLDER")]
    folder: Option<PathBuf>,

    /// The tool of a recipe's first step [default: one from the catalogs]
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// A Finmagine recipe of one step
    Recipe,
    /// A Pi workflow of one step, and its prompt
    Workflow,
    /// A Twenty agent
    Agent,
}

pub fn run(Arguments { kind, name, folder, tool }: Arguments) -> Outcome {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        return Err(Failure::usage(format!(
            "{} cannot be a name: it has more than letters, digits, `_` and `-`",
            quoted(&name)
        )));
    }
    if tool.is_some() && kind != Kind::Recipe {
        return Err(Failure::usage("`--tool` is for a recipe"));
    }
    let usual = Path::new("manifests");
    let folder = folder.unwrap_or_else(|| if usual.is_dir() { usual.into() } else { ".".into() });
    let files = files(kind, &name, &folder, tool);
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Failure::cannot("create", path, "it exists already"));
    }
    check(&folder, &files)?;
    files.iter().try_for_each(|(path, text)| create(path, text))
}

/// The manifest, and then any file that it names.
fn files(kind: Kind, name: &str, folder: &Path, tool: Option<String>) -> Vec<(PathBuf, String)> {
    // YAML would read `true` or `7` as no string.
    let scalar = |text: &str| match text.to_lowercase().parse::<Value>().is_err()
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-/ ".contains(c))
    {
        true => text.to_owned(),
        false => Value::from(text).to_string(),
    };
    let title = name[..1].to_ascii_uppercase() + &name[1..].replace(['_', '-'], " ");
    let fill = |template: &str| {
        template.replace("{name}", &scalar(name)).replace("{title}", &scalar(&title))
    };
    let file = |suffix: &str| folder.join(format!("{name}.{suffix}"));
    match kind {
        Kind::Recipe => {
            let (tool, protocol) = first_tool(folder, tool);
            let text = fill(include_str!("recipe.yaml"))
                .replace("{now}", &today())
                .replace("{transport}", protocol.as_str());
            vec![(file("recipes.yaml"), text.replace("{tool}", &scalar(&tool)))]
        }
        Kind::Workflow => {
            let text = fill(include_str!("workflow.yaml"))
                .replace("{prompt}", &format!("{name}.prompt.md"));
            vec![
                (file("workflow.yaml"), text),
                (file("prompt.md"), "Do this: {{workflow.input}}\n".to_owned()),
            ]
        }
        Kind::Agent => {
            vec![(file("agent.yaml"), fill(include_str!("agent.yaml")).replace("{uuid}", &uuid()))]
        }
    }
}

/// The tool that is named, or else one of the folder's that only reads, if it has one.
fn first_tool(folder: &Path, named: Option<String>) -> (String, Protocol) {
    let analysis = analyze(&[folder.to_owned()], &Files::default(), &options());
    let beside = analysis.project.catalogs.iter().filter(|it| it.file.parent() == Some(folder));
    let tool = match &named {
        Some(name) => {
            beside.flat_map(|it| it.all_tools()).find(|tool| tool.names().any(|it| it == name))
        }
        None => {
            beside.flat_map(|it| &it.tools).min_by_key(|tool| !tool.read_only).map(|tool| &**tool)
        }
    };
    let name =
        named.or(tool.map(|it| it.name.clone())).unwrap_or_else(|| "name_of_a_tool".to_owned());
    (name, tool.map_or(Protocol::Mcp, |tool| tool.usual_protocol()))
}

fn options() -> Options {
    Options { purpose: Purpose::Check, ..Options::default() }
}

/// Refuses a manifest that would be an error among those of the folder, as with a name that is taken.
fn check(folder: &Path, new: &[(PathBuf, String)]) -> Outcome {
    let mut files = Files::default();
    new.iter().for_each(|(path, text)| files.overlay(path, text));
    let manifest = &new[0].0;
    let paths: Vec<_> =
        folder.is_dir().then(|| folder.to_owned()).into_iter().chain([manifest.clone()]).collect();
    let mut errors = analyze(&paths, &files, &options()).diagnostics;
    errors.retain(|it| {
        let mut related = it.details().related.iter();
        it.is_error()
            && (tidy(it.file()) == tidy(manifest)
                || related.any(|(span, _)| tidy(span.source.path()) == tidy(manifest)))
    });
    output::diagnostics(&errors);
    if errors.is_empty() {
        Ok(())
    } else {
        Err(Failure::usage("the manifest would not pass `check`, so nothing was written"))
    }
}

/// The start of this day, in UTC.
fn today() -> String {
    let mut days =
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |it| it.as_secs() / 86_400);
    let (mut year, mut month) = (1970, 0);
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if days < length {
            return format!("{year}-{:02}-{:02}T00:00:00Z", month + 1, days + 1);
        }
        (days, year, month) = (days - length, year + month / 11, (month + 1) % 12);
    }
}

/// A UUID of version 4. The standard library seeds its hashers from the system's source of randomness.
fn uuid() -> String {
    let [high, low] = [0, 1].map(|index| RandomState::new().hash_one(index));
    let hex = format!("{:016x}{:016x}", high & !0xf000 | 0x4000, low >> 2 | 1 << 63);
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &hex[part]).join("-")
}
