//! The documents of a project, each with its kind, and the settings file that applies to them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use agentbind_core::recipe::{AGENT_PREFIX, RECIPE_PREFIX};
use serde_json::Value;

use super::files::FoundFiles;
use super::{Document, Files, Kind, Location, ReadError, tidy};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::schema;

/// The manifests, catalogs and schemas that some paths lead to, in the order of their paths.
#[derive(Default)]
pub struct Inputs {
    /// A file that did not parse has no document.
    pub(super) found: BTreeMap<PathBuf, (Kind, Option<Document>)>,
    /// The folders in which a catalog did not parse.
    pub(super) incomplete: BTreeSet<PathBuf>,
    /// The settings file that applies.
    settings: Option<PathBuf>,
    has_whole_folder: bool,
    /// The files that were read only since a step may call what they have.
    pub(super) brought: BTreeSet<PathBuf>,
    /// The OpenAPI documents that Arazzo documents name, each once for each name.
    pub(super) apis: Vec<NamedApi>,
    /// For each Arazzo document, what each of its source descriptions leads to.
    #[cfg(feature = "arazzo")]
    pub(super) sources: BTreeMap<PathBuf, Vec<SourceFile>>,
}

/// An OpenAPI document that is the catalog of a source description.
#[cfg_attr(not(feature = "arazzo"), expect(dead_code))]
pub(super) struct NamedApi {
    pub name: String,
    pub file: PathBuf,
    /// The folder whose overrides apply to it, and whose recipes can call it.
    pub folder: PathBuf,
    /// Where it is first given this name.
    pub at: Location,
}

/// What a source description leads to.
#[cfg(feature = "arazzo")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SourceFile {
    /// The catalog of its name.
    OpenApi,
    /// Another Arazzo document.
    Arazzo(PathBuf),
    /// An AsyncAPI document, which is not read.
    AsyncApi,
    /// Nothing, for a reason that is reported.
    Broken,
}

/// A file that lists tools, or says more of them.
#[derive(Clone)]
pub struct CatalogFile<'a> {
    /// What it is.
    pub kind: Kind,
    /// Its content.
    pub document: &'a Document,
    /// The name of its catalog.
    pub name: String,
    /// The folder that it serves.
    pub folder: &'a Path,
    /// Whether it has that name from a source description.
    pub is_source: bool,
}

impl Inputs {
    /// Walks each folder and reads each file. Recipes and overrides bring the catalogs beside them.
    pub fn load(paths: &[PathBuf], files: &Files) -> (Self, Vec<Diagnostic>) {
        let mut inputs = Self::default();
        let mut loader = InputLoader { inputs: &mut inputs, files, problems: Vec::new() };
        let (mut need_catalogs, mut walked) = (BTreeSet::new(), Vec::new());
        for path in paths {
            let is_virtual_folder =
                || files.overlays_under(path).next().is_some() && files.overlaid(path).is_none();
            if path.is_dir() || is_virtual_folder() {
                loader.folder(path);
                walked.push(path.as_path());
            } else if let Some(Kind::Recipes | Kind::Overrides) = loader.named(path) {
                need_catalogs.extend(path.parent());
            }
        }
        need_catalogs.into_iter().for_each(|folder| loader.catalogs_in(folder));
        loader.settings(&walked);
        loader.called_recipes(&walked);
        loader.called_agents(&walked);
        let problems = loader.problems;
        (inputs, problems)
    }

    /// The settings that apply, if they parsed.
    pub fn settings(&self) -> Option<&Document> {
        self.get(self.settings.as_ref()?)?.1
    }

    /// Whether all that the settings apply to has been read.
    pub fn has_whole_folder(&self) -> bool {
        self.has_whole_folder
    }

    /// The id of every recipe and of every Arazzo workflow, selected or not.
    pub fn recipe_ids(&self) -> Vec<&str> {
        let recipes = self.of(Kind::Recipes).filter_map(|file| file.value()["recipes"].as_array());
        let workflows = self.of(Kind::Arazzo).filter_map(|it| it.value()["workflows"].as_array());
        let ids = recipes.flatten().map(|recipe| &recipe["id"]);
        ids.chain(workflows.flatten().map(|it| &it["workflowId"]))
            .filter_map(Value::as_str)
            .collect()
    }

    /// The catalogs and overrides that parsed. A source is there once for each of its names.
    pub fn catalogs(&self) -> Vec<CatalogFile<'_>> {
        let mut all = Vec::new();
        for (kind, document) in self.all().filter(|(kind, _)| kind.is_catalog()) {
            let (name, folder) = (document.stem(), document.folder());
            let mut file = CatalogFile { kind, document, name, folder, is_source: false };
            let earlier = all.len();
            for api in self.apis.iter().filter(|api| api.file == document.path()) {
                let (name, folder) = (api.name.clone(), api.folder.as_path());
                all.push(CatalogFile { kind, document, name, folder, is_source: true });
            }
            // Overrides that are named for a source apply to it, wherever its file is.
            let namesake = self.apis.iter().find(|api| api.name == file.name);
            if let (Kind::Overrides, Some(api)) = (kind, namesake) {
                file.folder = &api.folder;
            }
            if all.len() == earlier {
                all.push(file);
            }
        }
        all
    }

    /// Whether a file was read only since a step of another may call what it has.
    pub fn is_brought(&self, path: &Path) -> bool {
        self.brought.contains(path)
    }

    /// Every document that parsed.
    pub fn all(&self) -> impl Iterator<Item = (Kind, &Document)> {
        self.found.values().filter_map(|(kind, document)| Some((*kind, document.as_ref()?)))
    }

    /// The documents of one kind.
    pub fn of(&self, wanted: Kind) -> impl Iterator<Item = &Document> {
        self.all().filter(move |(kind, _)| *kind == wanted).map(|(_, document)| document)
    }

    /// What is known of one file.
    pub fn get(&self, path: &Path) -> Option<(Kind, Option<&Document>)> {
        self.found.get(path).map(|(kind, document)| (*kind, document.as_ref()))
    }

    /// The paths of all files, whether or not they parsed.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.found.keys().map(PathBuf::as_path)
    }

    /// Whether a catalog in this folder did not parse, so that a missing tool proves nothing.
    pub fn has_broken_catalog(&self, folder: &Path) -> bool {
        self.incomplete.contains(folder)
    }
}

/// The recipes of a file, which has not been checked.
pub fn written_recipes(file: &Document) -> impl Iterator<Item = &Value> {
    file.value()["recipes"].as_array().into_iter().flatten()
}

/// The `tool` of each step and each undo of such a recipe.
pub fn written_tools(recipe: &Value) -> impl Iterator<Item = &str> {
    let steps = recipe["steps"].as_array().into_iter().flatten();
    steps.flat_map(|step| [step, &step["x-undo"]]).filter_map(|call| call["tool"].as_str())
}

pub(super) struct InputLoader<'a> {
    pub inputs: &'a mut Inputs,
    pub files: &'a Files,
    pub problems: Vec<Diagnostic>,
}

impl InputLoader<'_> {
    pub fn catalogs_in(&mut self, folder: &Path) {
        for path in FoundFiles::shallow(folder, self.files).files {
            if let Some(kind) = Kind::of_path(&path).filter(|kind| kind.is_catalog()) {
                self.read(&path, kind);
            }
        }
    }

    fn folder(&mut self, root: &Path) {
        let walk = FoundFiles::deep(root, self.files);
        let mut named = Vec::new();
        for path in &walk.files {
            match Kind::of_path(path) {
                Some(_) if self.inputs.found.contains_key(path) => {}
                Some(kind) => named.push((path.as_path(), kind)),
                None => self.read_if_declared(path),
            }
        }
        let documents = self.files.documents(&Vec::from_iter(named.iter().map(|it| it.0)));
        for ((path, kind), document) in named.into_iter().zip(documents) {
            self.add(path, kind, document);
        }
        for (path, error) in walk.unreadable {
            if self.files.overlays_under(&path).next().is_none() {
                self.problems.push(ReadError::Io(error).into_diagnostic(&path));
            }
        }
        if self.problems.is_empty() && self.inputs.found.is_empty() {
            let message = format!("there are no manifests in `{}`", root.display());
            let warning = Diagnostic::new(&schema::NO_MANIFESTS, Location::path(root), message);
            self.problems.push(warning.with_help(NAMING));
        }
    }

    fn settings(&mut self, walked: &[&Path]) {
        let found = self.inputs.found.iter();
        let manifests = found.filter(|(_, (kind, _))| *kind != Kind::Settings).map(|(it, _)| it);
        let path = find(manifests.map(|it| &**it), self.files)
            .or_else(|| find(self.inputs.paths(), self.files));
        let Some(path) = path else { return };
        self.read(&path, Kind::Settings);
        let is_in = |folder: &&Path| {
            tidy(&path).strip_prefix(tidy(folder)).is_ok_and(|rest| !rest.starts_with(".."))
        };
        self.inputs.has_whole_folder = walked.iter().any(is_in);
        self.inputs.settings = Some(path);
    }

    /// A recipes file that was named alone brings those beside it, if it runs a recipe that it lacks.
    fn called_recipes(&mut self, walked: &[&Path]) {
        let ids: BTreeSet<_> = self.inputs.recipe_ids().into_iter().collect();
        let lacks_one = |file: &&Document| {
            let tools = written_recipes(file).flat_map(written_tools);
            tools.filter_map(|it| it.strip_prefix(RECIPE_PREFIX)).any(|id| !ids.contains(id))
        };
        let named = self.named_recipes(walked).filter(lacks_one);
        let folders: BTreeSet<_> = named.map(|file| file.folder().to_owned()).collect();
        for path in folders.iter().flat_map(|it| FoundFiles::shallow(it, self.files).files) {
            let is_read =
                |it| it == Kind::Recipes || it == Kind::Arazzo && cfg!(feature = "arazzo");
            if let Some(kind) = Kind::of_path(&path).filter(|&it| is_read(it))
                && !self.inputs.paths().any(|it| tidy(it) == tidy(&path))
            {
                self.read(&path, kind);
                self.inputs.brought.insert(path);
            }
        }
    }

    fn named_recipes(&self, walked: &[&Path]) -> impl Iterator<Item = &Document> {
        let all = self.inputs.of(Kind::Recipes);
        all.filter(|file| !walked.iter().any(|it| file.path().starts_with(it)))
    }

    /// A recipes file that was named alone brings the agents below its settings, or else below its folder.
    fn called_agents(&mut self, walked: &[&Path]) {
        let calls_one = |file: &&Document| {
            written_recipes(file).flat_map(written_tools).any(|it| it.starts_with(AGENT_PREFIX))
        };
        let named = self.named_recipes(walked);
        let top = self.inputs.settings.as_deref().and_then(Path::parent);
        let roots: BTreeSet<_> =
            named.filter(calls_one).map(|file| top.unwrap_or(file.folder()).to_owned()).collect();
        for path in roots.iter().flat_map(|root| FoundFiles::deep(root, self.files).files) {
            if Kind::of_path(&path) == Some(Kind::Agent)
                && !self.inputs.paths().any(|it| tidy(it) == tidy(&path))
            {
                self.read(&path, Kind::Agent);
            }
        }
    }

    fn named(&mut self, path: &Path) -> Option<Kind> {
        if let Some(kind) = Kind::of_path(path) {
            self.read(path, kind);
            return self.inputs.get(path).map(|(kind, _)| kind);
        }
        let document = self.files.document(path).map_err(|error| self.problems.push(error)).ok()?;
        let kind = Kind::declared(document.source().text(), document.value())
            .or_else(|| Kind::of_content(document.value()));
        match kind {
            Some(kind) => self.add(path, kind, Ok(document)),
            None => {
                let message = "this is not an agent, recipes, a workflow, a catalog or a schema";
                let error = Diagnostic::new(&schema::UNKNOWN_FORMAT, document.at(""), message);
                self.problems.push(error.with_help(NAMING));
            }
        }
        kind
    }

    fn read(&mut self, path: &Path, kind: Kind) {
        if !self.inputs.found.contains_key(path) {
            self.add(path, kind, self.files.document(path));
        }
    }

    /// Any other JSON or YAML file may be unrelated, so its faults count only if it names a format.
    fn read_if_declared(&mut self, path: &Path) {
        let Ok(source) = self.files.text(path) else { return };
        let Some(likely) = Kind::named_in_text(source.text()) else { return };
        match Document::parse(source) {
            Ok(document) => {
                if let Some(kind) = Kind::declared(document.source().text(), document.value()) {
                    self.add(path, kind, Ok(document));
                }
            }
            error => self.add(path, likely, error),
        }
    }

    pub fn add(&mut self, path: &Path, kind: Kind, parsed: Result<Document, Diagnostic>) {
        // Arazzo documents are often called `*.workflow.yaml`, and no other format has this key.
        let has_key = parsed.as_ref().is_ok_and(|it| it.value()["arazzo"].is_string());
        let kind = if has_key { Kind::Arazzo } else { kind };
        let parsed = parsed.and_then(|document| match kind {
            Kind::Arazzo if cfg!(not(feature = "arazzo")) => Err(needs_feature(&document)),
            _ => Ok(document),
        });
        let document = match parsed {
            Ok(document) if kind == Kind::Tools => Some(document.without_envelope()),
            Ok(document) => Some(document),
            Err(error) => {
                self.problems.push(error);
                if kind.is_catalog() {
                    self.inputs.incomplete.extend(path.parent().map(Path::to_owned));
                }
                None
            }
        };
        self.inputs.found.insert(path.to_owned(), (kind, document));
    }
}

fn needs_feature(document: &Document) -> Diagnostic {
    let message = "reading an Arazzo document needs the feature `arazzo`";
    let help =
        "in Cargo.toml, add `features = [\"arazzo\"]` to `agentbind-build` and to `agentbind`";
    Diagnostic::new(&schema::UNKNOWN_FORMAT, document.key("/arazzo"), message).with_help(help)
}

const NAMING: &str = "name a file for its kind, as in `a.recipes.json`, `a.workflow.yaml`, \
    `a.arazzo.yaml`, `a.agent.json` or `a.tools.json`";

const NAMES: [&str; 4] = ["agentbind.yaml", "agentbind.yml", "agentbind.json", "agentbind.jsonc"];

/// The nearest one in or above the folder that holds all `manifests`, within its crate or repository.
pub(super) fn find<'a>(
    manifests: impl Iterator<Item = &'a Path>,
    files: &Files,
) -> Option<PathBuf> {
    let mut folder = manifests.filter_map(Path::parent).map(Path::to_owned).reduce(|a, b| {
        a.components().zip(b.components()).take_while(|(a, b)| a == b).map(|it| it.0).collect()
    })?;
    loop {
        let exists = |path: &PathBuf| path.is_file() || files.overlaid(path).is_some();
        if let Some(found) = NAMES.iter().map(|name| folder.join(name)).find(exists) {
            return Some(found);
        }
        let is_top =
            Path::new(".").join(&folder).canonicalize().is_ok_and(|it| it.parent().is_none());
        if is_top || ["Cargo.toml", ".git"].iter().any(|mark| folder.join(mark).exists()) {
            return None;
        }
        match folder.components().next_back() {
            Some(Component::Normal(_)) if !folder.is_symlink() => drop(folder.pop()),
            _ if Path::new(".").join(&folder).is_dir() => folder.push(".."),
            _ => return None,
        }
    }
}

#[cfg(all(test, not(feature = "arazzo")))]
mod tests {
    use super::*;

    #[test]
    fn an_arazzo_document_names_the_feature_that_it_needs() {
        let mut files = Files::default();
        files.overlay("m/a.arazzo.yaml", "arazzo: 1.0.1");
        let (_, problems) = Inputs::load(&["m".into()], &files);
        let messages = Vec::from_iter(problems.iter().map(Diagnostic::message));
        assert_eq!(messages, ["reading an Arazzo document needs the feature `arazzo`"]);
    }
}
