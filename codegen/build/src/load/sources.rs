//! Finds and reads the files that Arazzo documents name in `sourceDescriptions`.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use agentbind_schema::{Resolver, has_scheme, percent_decode};
use serde_json::Value;

use super::arazzo::items;
use super::files::FoundFiles;
pub use super::inputs::SourceFile;
use super::inputs::{InputLoader, NamedApi};
use super::{Document, Files, Inputs, Kind, Location, ReadError, tidy};
use crate::diagnostic::codes::sources;
use crate::diagnostic::{Diagnostic, quoted};

/// The format's schema refuses a document that has more.
const MAX_SOURCES: usize = 256;

/// Adds the sources of every Arazzo document, and theirs in turn. `refs` has the files of URLs.
pub fn load(inputs: &mut Inputs, files: &Files, refs: &[(String, PathBuf)]) -> Vec<Diagnostic> {
    let pending: Vec<_> = inputs.of(Kind::Arazzo).cloned().collect();
    if pending.is_empty() {
        return Vec::new();
    }
    let mut loader = SourceLoader {
        known: inputs.paths().map(|path| (identity(path), path.to_owned())).collect(),
        loader: InputLoader { inputs, files, problems: Vec::new() },
        refs: refs.iter().fold(Resolver::new(&Value::Null), |all, (url, path)| all.refs(url, path)),
        visited: HashSet::new(),
        pending,
    };
    let mut next = 0;
    while let Some(document) = loader.pending.get(next).cloned() {
        loader.document(&document);
        next += 1;
    }
    loader.loader.problems
}

impl Inputs {
    /// What each source description of an Arazzo document leads to, in their order.
    pub fn sources(&self, document: &Document) -> &[SourceFile] {
        self.sources.get(document.path()).map_or(&[], Vec::as_slice)
    }
}

/// What all the paths of one file have in common.
fn identity(path: &Path) -> PathBuf {
    Path::new(".").join(path).canonicalize().unwrap_or_else(|_| tidy(path))
}

struct SourceLoader<'a> {
    loader: InputLoader<'a>,
    refs: Resolver<'static>,
    /// The path under which each file was read, by its identity.
    known: HashMap<PathBuf, PathBuf>,
    /// The folders that were searched for overrides.
    visited: HashSet<PathBuf>,
    pending: Vec<Document>,
}

impl SourceLoader<'_> {
    fn document(&mut self, document: &Document) {
        self.overrides_in(document.folder());
        let (mut found, mut names) = (Vec::new(), HashMap::new());
        let written = items(&document.value()["sourceDescriptions"]);
        for (index, source) in written.take(MAX_SOURCES).enumerate() {
            let at = |key: &str| document.at(&format!("/sourceDescriptions/{index}/{key}"));
            let read = match source["name"].as_str().map(|name| (name, names.insert(name, index))) {
                Some((name, Some(first))) => {
                    let first = document.at(&format!("/sourceDescriptions/{first}/name"));
                    let message = format!("the source name {} is used twice", quoted(name));
                    let error = Diagnostic::new(&sources::SOURCE_NAME, at("name"), message);
                    Err(error.with_related(first, "first used here"))
                }
                _ => self.source(document, source, &at),
            };
            let file =
                read.map_err(|it| self.loader.problems.push(it)).unwrap_or(SourceFile::Broken);
            if file == SourceFile::Broken {
                self.loader.inputs.incomplete.insert(document.folder().to_owned());
            }
            found.push(file);
        }
        self.loader.inputs.sources.insert(document.path().to_owned(), found);
    }

    /// Overrides apply however the document was reached, since they may mark secrets. Those of a
    /// folder speak of all its catalogs, so they bring them.
    fn overrides_in(&mut self, folder: &Path) {
        if !self.visited.insert(identity(folder)) {
            return;
        }
        let beside = FoundFiles::shallow(folder, self.loader.files).files;
        let kinds = beside.iter().filter_map(|path| Some((path, Kind::of_path(path)?)));
        if kinds.clone().all(|(_, kind)| kind != Kind::Overrides) {
            return;
        }
        for (path, kind) in kinds.filter(|(_, kind)| kind.is_catalog()) {
            if let Entry::Vacant(entry) = self.known.entry(identity(path)) {
                entry.insert(path.clone());
                self.loader.add(path, kind, self.loader.files.document(path));
            }
        }
    }

    fn source(
        &mut self,
        document: &Document,
        source: &Value,
        at: &dyn Fn(&str) -> Location,
    ) -> Result<SourceFile, Diagnostic> {
        // What the format's schema refuses is reported with that.
        let (Some(name), Some(url)) = (source["name"].as_str(), source["url"].as_str()) else {
            return Ok(SourceFile::Broken);
        };
        if source["type"] == "asyncapi" {
            return Ok(SourceFile::AsyncApi);
        }
        let path = self.locate(document, name, url, at("url"))?;
        if Kind::of_path(&path) == Some(Kind::OpenApi) {
            self.overrides_in(path.parent().unwrap_or(Path::new("")));
        }
        let known = self.known.get(&identity(&path)).cloned();
        let path = known.clone().unwrap_or(path);
        let parsed = match self.loader.inputs.get(&path) {
            Some((_, Some(parsed))) => parsed.clone(),
            Some((_, None)) => return Ok(SourceFile::Broken),
            None => {
                Document::parse(self.loader.files.text(&path).map_err(|error| match error {
                    ReadError::Refused(error) => error,
                    error => unreadable(error.into_diagnostic(&path).message(), at("url")),
                })?)?
            }
        };
        let has = |key: &&str| parsed.value().get(key).is_some();
        let found = ["arazzo", "asyncapi", "openapi", "swagger"].into_iter().find(has);
        let Some(found) = found.map(|key| if key == "swagger" { "openapi" } else { key }) else {
            let message = format!("{} is not an OpenAPI or an Arazzo document", quoted(url));
            return Err(Diagnostic::new(&sources::SOURCE_TYPE, at("url"), message));
        };
        if let Some(said @ ("arazzo" | "openapi")) =
            source["type"].as_str().filter(|it| *it != found)
        {
            let message = format!("the type of {} is `{found}`", quoted(url));
            let error = Diagnostic::new(&sources::SOURCE_TYPE, at("type"), message);
            return Err(error.with_replacement(said, found));
        }
        if found == "asyncapi" {
            return Ok(SourceFile::AsyncApi);
        }
        let kind = if found == "arazzo" { Kind::Arazzo } else { Kind::OpenApi };
        if known.is_none() {
            self.known.insert(identity(&path), path.clone());
            self.loader.inputs.brought.insert(path.clone());
            self.pending.extend((kind == Kind::Arazzo).then(|| parsed.clone()));
        }
        let file = match kind {
            Kind::Arazzo => SourceFile::Arazzo(path.clone()),
            _ => self.name(document, name, path.clone(), at("name"))?,
        };
        self.loader.inputs.found.insert(path, (kind, Some(parsed)));
        Ok(file)
    }

    /// Makes a file the catalog of a name.
    fn name(
        &mut self,
        document: &Document,
        name: &str,
        file: PathBuf,
        at: Location,
    ) -> Result<SourceFile, Diagnostic> {
        let inputs = &mut *self.loader.inputs;
        match inputs.apis.iter().find(|it| it.name == name) {
            Some(other) if other.file != file => {
                let message = format!("the source name {} stands for two files", quoted(name));
                let label = format!("here it is `{}`", other.file.display());
                return Err(Diagnostic::new(&sources::SOURCE_NAME, at, message)
                    .with_label(format!("here it is `{}`", file.display()))
                    .with_related(other.at.clone(), label)
                    .with_help("a source is the catalog of its name, so rename one of them"));
            }
            Some(_) => {}
            None => {
                let own = file.parent().filter(|_| !inputs.is_brought(&file));
                let folder = own.unwrap_or(document.folder()).to_owned();
                inputs.apis.push(NamedApi { name: name.to_owned(), file, folder, at });
            }
        }
        Ok(SourceFile::OpenApi)
    }

    /// The file of a `url`.
    fn locate(
        &self,
        document: &Document,
        name: &str,
        url: &str,
        at: Location,
    ) -> Result<PathBuf, Diagnostic> {
        let own = document.value()["$self"].as_str().unwrap_or_default();
        let is_url = |text: &str| has_scheme(text) || text.starts_with("//");
        // A relative `$self` says where the document counts as being.
        let base = own.rsplit_once('/').filter(|_| !is_url(own)).map_or("", |it| it.0);
        let beside = tidy(&document.folder().join(percent_decode(base)).join(percent_decode(url)));
        if !is_url(url) && !is_url(own) {
            return Ok(beside);
        }
        let (whole, copy) = self.refs.copy_of(if is_url(own) { own } else { url }, url);
        let is_it = |other: &&Document| other.value()["$self"] == whole.as_str();
        let named = || Some(self.loader.inputs.of(Kind::Arazzo).find(is_it)?.path().to_owned());
        // A document that was copied from its `$self` may have been copied with its sources.
        let is_copied =
            !is_url(url) && !url.starts_with('/') && self.loader.files.text(&beside).is_ok();
        let copy = copy.map_err(|message| unreadable(&message, at.clone()))?;
        copy.or_else(named).or(is_copied.then_some(beside)).ok_or_else(|| {
            let message =
                format!("the source {} is at a URL, and nothing is fetched", quoted(name));
            let extension = if whole.ends_with(".json") { "json" } else { "yaml" };
            let line = format!("refs: {{ {}: {name}.{extension} }}", Value::from(whole));
            let help = format!("save a copy, and name it in `agentbind.yaml`: `{line}`");
            Diagnostic::new(&sources::REMOTE_SOURCE, at, message).with_help(help)
        })
    }
}

fn unreadable(cause: &str, at: Location) -> Diagnostic {
    Diagnostic::new(&sources::UNREADABLE_SOURCE, at, cause)
        .with_help("a `url` is relative to the Arazzo document, or is mapped by `refs`")
}
