//! `agentbind catalog learn`.

use std::path::{Path, PathBuf};

use agentbind::__private::{RecordedCall, read_recording};
use agentbind_build::internal::Analysis;
use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::load::{Document, Files, Kind, Source, Syntax};
use agentbind_build::internal::model::Tool;
use indexmap::IndexMap;
use serde_json::Value;

use super::edit;
use super::files::{examine, folder_of, save, unreadable};
use super::infer::InferredSchema;
use crate::failure::{Failure, Outcome};
use crate::output::{self, counted};
use crate::project::Refs;

#[derive(clap::Args)]
pub struct Arguments {
    /// A recording, from `agentbind run --record`
    file: PathBuf,

    /// The overrides file [default: the one beside each tool's catalog, which is looked for below
    /// the current folder and the recording's]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    refs: Refs,
}

/// The recorded results of each tool.
type Samples<'a> = IndexMap<&'a str, Vec<Value>>;

pub fn run(Arguments { file, out, refs }: Arguments) -> Outcome {
    let calls = read_recording(&file).map_err(|reason| Failure::cannot("read", &file, reason))?;
    let folders = match &out {
        Some(out) => vec![folder_of(out)],
        None => vec![Path::new("."), folder_of(&file)],
    };
    let projects: Vec<_> =
        folders.into_iter().map(|it| examine(it, &Files::default(), &refs.options())).collect();

    let mut files = IndexMap::<PathBuf, Samples>::new();
    let mut skipped = IndexMap::new();
    for call in &calls {
        let Some(result) = call.sample() else { continue };
        let found = projects.iter().find_map(|project| locate(project, call, out.as_deref()));
        let path = match (found, &out) {
            (Some((Some(tool), _)), _) if tool.output.is_some() && !tool.inferred => {
                skipped.insert(&call.tool, "it has an output schema");
                continue;
            }
            (None, Some(out)) if call.catalog.is_some() && has_catalog(&projects[0], out) => {
                skipped.insert(&call.tool, "no catalog beside the overrides file has it");
                continue;
            }
            (_, Some(out)) => out.clone(),
            (Some((_, path)), None) => path,
            (None, None) => {
                let tool = quoted(&call.tool);
                let help = "name the overrides file with `--out`";
                return Err(Failure::input(format!(
                    "cannot tell which folder {tool} belongs to\n  help: {help}"
                )));
            }
        };
        files.entry(path).or_default().entry(&call.tool).or_default().push(result);
    }
    if files.is_empty() && skipped.is_empty() {
        return Err(Failure::cannot("learn from", &file, "it holds no successful call"));
    }
    for (tool, reason) in skipped {
        output::status("Skipped", &format!("{tool}: {reason}"));
    }
    // Every file is made ready before any is written.
    let edited =
        files.iter().map(|(path, samples)| learn(path, samples)).collect::<Outcome<Vec<_>>>()?;
    for ((path, samples), text) in files.iter().zip(edited) {
        save(path, &text)?;
        for (tool, results) in samples {
            let results = counted(results.len(), "result");
            output::status("Learned", &format!("{tool} from {results}, in {}", path.display()));
        }
    }
    Ok(())
}

/// The tool of a call, and the overrides file where it belongs, if only one folder can be meant.
fn locate<'a>(
    analysis: &'a Analysis,
    call: &RecordedCall,
    out: Option<&Path>,
) -> Option<(Option<&'a Tool>, PathBuf)> {
    let project = &analysis.project;
    let in_catalogs = project.catalogs.iter().filter_map(|catalog| {
        let tool = catalog.tools.iter().find(|tool| tool.name == call.tool)?;
        let is_meant = call.catalog.as_ref().is_none_or(|name| *name == catalog.name);
        is_meant.then_some((Some(&**tool), &catalog.file))
    });
    let in_recipes = project.recipes.iter().filter_map(|recipe| {
        let mut steps = recipe.steps.iter();
        let calls_it = steps.any(|step| step.tool.is_none() && *step.manifest.tool == call.tool);
        (calls_it && call.catalog.is_none()).then_some((None, &recipe.file))
    });
    let mut places = in_catalogs
        .chain(in_recipes)
        .filter(|(_, file)| out.is_none_or(|out| folder_of(out) == folder_of(file)));
    let (tool, file) = places.next()?;
    if places.any(|(_, other)| folder_of(other) != folder_of(file)) {
        return None;
    }
    let stem = analysis.inputs.get(file)?.1?.stem();
    let mut existing = analysis.inputs.of(Kind::Overrides);
    let path =
        match existing.find(|it| it.stem() == stem && folder_of(it.path()) == folder_of(file)) {
            Some(document) => document.path().to_owned(),
            None => file.with_file_name(format!("{stem}.overrides.yaml")),
        };
    Some((tool, path))
}

fn has_catalog(analysis: &Analysis, beside: &Path) -> bool {
    let mut catalogs = analysis.inputs.of(Kind::Tools).chain(analysis.inputs.of(Kind::OpenApi));
    catalogs.any(|catalog| folder_of(catalog.path()) == folder_of(beside))
}

/// The text of an overrides file with the inferred schemas in it.
fn learn(path: &Path, samples: &Samples) -> Outcome<String> {
    let blank = match Syntax::of_path(path) {
        Some(Syntax::Json) => "{\n  \"version\": 1\n}\n",
        _ => "version: 1\n",
    };
    let parsed = match path.exists() {
        true => Files::default().document(path),
        false => Document::parse(Source::new(path, blank)),
    };
    let mut document = parsed.map_err(unreadable)?;
    for (tool, results) in samples {
        let entry = &document.value()["tools"][tool];
        let mut seen = match entry.get("outputSchema") {
            None => InferredSchema::default(),
            Some(earlier) if entry["inferred"] == true => InferredSchema::from_schema(earlier),
            // The user's own, in a file that has some other mistake.
            Some(_) => continue,
        };
        results.iter().for_each(|result| seen.add(result));
        for (key, value) in [("inferred", true.into()), ("outputSchema", seen.to_schema())] {
            document = edit::set(&document, &["tools", tool, key], value).ok_or_else(|| {
                let reason = "that would change what else it says; name a new file with `--out`";
                Failure::cannot(&format!("add {} to", quoted(tool)), path, reason)
            })?;
        }
    }
    Ok(document.source().text().to_owned())
}
