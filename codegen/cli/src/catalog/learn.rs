//! `agentbind catalog learn`.

use std::path::{Path, PathBuf};

use agentbind::__private::{RecordedCall, optional_path, read_recording};
use agentbind_build::internal::Analysis;
use agentbind_build::internal::diagnostic::{listed, quoted};
use agentbind_build::internal::load::{CatalogFile, Document, Files, Kind, Source, Syntax};
use agentbind_build::internal::model::{Kinds, Outline, Tool};
use agentbind_core::pointer;
use agentbind_core::recipe::AGENT_PREFIX;
use agentbind_schema::Schema;
use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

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

    /// The overrides file [default: the one beside each tool's catalog]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    refs: Refs,
}

/// What is learned of each tool.
type Findings<'a> = IndexMap<&'a str, Finding>;

#[derive(Default)]
struct Finding {
    /// The results of a tool that has no output schema.
    results: Vec<Value>,
    /// The paths of the fields that its own schema requires, and some result lacks.
    optional: IndexSet<String>,
}

pub fn run(Arguments { file, out, refs }: Arguments) -> Outcome {
    let calls = read_recording(&file).map_err(|reason| Failure::cannot("read", &file, reason))?;
    let folders = match &out {
        Some(out) => vec![folder_of(out)],
        None => vec![Path::new("."), folder_of(&file)],
    };
    let projects: Vec<_> =
        folders.into_iter().map(|it| examine(it, &Files::default(), &refs.options())).collect();

    let mut files = IndexMap::<PathBuf, Findings>::new();
    let (mut skipped, mut validators) = (IndexMap::new(), IndexMap::new());
    for call in &calls {
        if call.catalog.is_none() && call.tool.starts_with(AGENT_PREFIX) {
            skipped.insert(&call.tool, "it is an agent");
            continue;
        }
        let Some(result) = call.sample() else { continue };
        let located = |it| Some((it, locate(it, call, out.as_deref())?));
        let (project, found) = projects.iter().find_map(located).unzip();
        let declared = found.as_ref().and_then(|(tool, _)| tool.as_ref()?.output.as_ref());
        if declared.is_some_and(|schema| is_foreign(&Outline::of(schema), &result)) {
            skipped.insert(
                &call.tool,
                "a result has none of the fields of its schema, so it may be an error",
            );
            continue;
        }
        let path = match (found, &out) {
            (Some((Some(tool @ Tool { output: Some(schema), inferred: false, .. }), path)), _) => {
                let type_settings = &project.expect("the tool is in it").project.type_settings;
                let validator = validators
                    .entry((&tool.catalog, &tool.name))
                    .or_insert_with(|| schema.open(&type_settings.formats).validator());
                let errors = validator.errors(&result);
                let telling =
                    errors.iter().filter(|it| is_in_listed_fields(schema, &result, it.pointer()));
                let paths: Vec<_> =
                    telling.filter_map(|error| optional_path(error, &result)).collect();
                if paths.len() < errors.len() {
                    skipped.insert(
                        &call.tool,
                        "a value does not fit its output schema, which only `lenient` accepts",
                    );
                } else if paths.is_empty() {
                    skipped.entry(&call.tool).or_insert("it has an output schema");
                }
                for field in paths {
                    let lessons = files.entry(out.clone().unwrap_or(path.clone())).or_default();
                    lessons.entry(&call.tool).or_default().optional.insert(field);
                }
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
        files.entry(path).or_default().entry(&call.tool).or_default().results.push(result);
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
        for (tool, Finding { results, optional }) in samples {
            let what = match results.len() {
                0 => format!("that {tool} may omit {}", listed(optional)),
                count => format!("{tool} from {}", counted(count, "result")),
            };
            output::status("Learned", &format!("{what}, in {}", path.display()));
        }
    }
    Ok(())
}

/// Whether a value has none of the fields that its outline lists, as an error with status 200 has not.
fn is_foreign(outline: &Outline<'_>, value: &Value) -> bool {
    let fields = outline.fields();
    match (value, outline.elements()) {
        (Value::Array(items), Some(each)) => {
            !items.is_empty() && items.iter().all(|it| is_foreign(&each, it))
        }
        (Value::Object(object), _) if !fields.is_empty() => {
            !fields.iter().any(|it| object.contains_key(*it))
        }
        _ => {
            let has_fields =
                !fields.is_empty() || outline.elements().is_some_and(|it| !it.fields().is_empty());
            has_fields && !outline.kinds().meets(Kinds::of(value))
        }
    }
}

/// Whether the way to a place in a result leads only through listed fields, whose names are no data,
/// and does not end at what may be an error.
fn is_in_listed_fields(schema: &Schema, result: &Value, at: &str) -> bool {
    let end =
        pointer::segments(at).try_fold((Outline::of(schema), result), |(outline, value), key| {
            match value {
                Value::Array(items) => {
                    let index = key.parse().ok()?;
                    Some((outline.element(index)?, items.get(index)?))
                }
                _ => {
                    Some((outline.field(&key).filter(|_| outline.lists(&key))?, value.get(&*key)?))
                }
            }
        });
    // An empty field holds no error.
    let is_empty = |value: &Value| value.is_null() || value.as_object().is_some_and(Map::is_empty);
    end.is_some_and(|(outline, value)| is_empty(value) || !is_foreign(&outline, value))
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
        let mut steps = recipe.steps.iter().flat_map(|step| step.with_undo());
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
    // The source of an Arazzo document has another name than its file, and may lie anywhere.
    let is_it = |it: &CatalogFile| it.is_source && tool.is_some_and(|tool| tool.catalog == it.name);
    let (stem, file) = &match analysis.inputs.catalogs().into_iter().find(is_it) {
        Some(source) => (source.name.clone(), source.folder.join(source.name)),
        None => (analysis.inputs.get(file)?.1?.stem(), file.clone()),
    };
    let mut existing = analysis.inputs.of(Kind::Overrides);
    let path =
        match existing.find(|it| it.stem() == *stem && folder_of(it.path()) == folder_of(file)) {
            Some(document) => document.path().to_owned(),
            None => file.with_file_name(format!("{stem}.overrides.yaml")),
        };
    Some((tool, path))
}

fn has_catalog(analysis: &Analysis, beside: &Path) -> bool {
    let mut catalogs = analysis.inputs.of(Kind::Tools).chain(analysis.inputs.of(Kind::OpenApi));
    catalogs.any(|catalog| folder_of(catalog.path()) == folder_of(beside))
}

/// The text of an overrides file with what was learned in it.
fn learn(path: &Path, samples: &Findings) -> Outcome<String> {
    let blank = match Syntax::of_path(path) {
        Some(Syntax::Json) => "{\n  \"version\": 1\n}\n",
        _ => "version: 1\n",
    };
    let parsed = match path.exists() {
        true => Files::default().document(path),
        false => Document::parse(Source::new(path, blank)),
    };
    let mut document = parsed.map_err(unreadable)?;
    for (tool, lesson) in samples {
        for (key, value) in lesson.entries(&document.value()["tools"][tool]) {
            document = edit::set(&document, &["tools", tool, key], value).ok_or_else(|| {
                let reason = "that would change what else it says; name a new file with `--out`";
                Failure::cannot(&format!("add {} to", quoted(tool)), path, reason)
            })?;
        }
    }
    Ok(document.source().text().to_owned())
}

impl Finding {
    /// The keys to set in a tool's override, which is now `earlier`.
    fn entries(&self, earlier: &Value) -> Vec<(&'static str, Value)> {
        if self.results.is_empty() {
            let known =
                earlier["optional"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let all: IndexSet<_> = known.chain(self.optional.iter().map(String::as_str)).collect();
            return vec![("optional", all.into_iter().collect())];
        }
        let mut seen = match earlier.get("outputSchema") {
            None => InferredSchema::default(),
            Some(schema) if earlier["inferred"] == true => InferredSchema::from_schema(schema),
            // The user's own, in a file that has some other mistake.
            Some(_) => return Vec::new(),
        };
        self.results.iter().for_each(|result| seen.add(result));
        vec![("inferred", true.into()), ("outputSchema", seen.to_schema())]
    }
}
