//! The open buffers, and the checked projects that they belong to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agentbind_build::Diagnostic;
use agentbind_build::internal::check::subrecipe;
use agentbind_build::internal::load::{Document, Files, Kind, Source, Span};
use agentbind_build::internal::model::{Action, Tool};
use agentbind_build::internal::{Analysis, Options, Purpose, analyze};
use agentbind_core::recipe::{DATA_TOOL, RECIPE_PREFIX};
use gen_lsp_types as lsp;
use serde_json::Value;

use super::{diagnostics, position};
use crate::uri;

#[derive(Default)]
pub struct Workspace {
    files: Files,
    options: Options,
    /// Each open file's URI, as the client spells it, and its version.
    buffers: BTreeMap<PathBuf, (lsp::Uri, i32)>,
    /// By folder.
    projects: BTreeMap<PathBuf, Analysis>,
    /// What recipes amount to as tools, by their file. They outlast an edit that breaks it.
    recipes: BTreeMap<PathBuf, BTreeMap<String, RecipeTools>>,
    /// The files for which the client shows diagnostics.
    marked: BTreeMap<PathBuf, lsp::Uri>,
    is_stale: bool,
}

/// One recipe as a tool, and the tool of each of its `builtin:data` steps by id.
pub struct RecipeTools {
    pub tool: Arc<Tool>,
    pub data: BTreeMap<String, Arc<Tool>>,
}

/// A cursor in an open manifest.
pub struct Focus<'a> {
    pub kind: Kind,
    pub source: Source,
    /// There is none while the text does not parse.
    pub document: Option<&'a Document>,
    pub offset: usize,
    /// The tools of the catalogs beside it, the agents, and the recipes beside it.
    pub tools: Vec<&'a Tool>,
    /// The project that it belongs to.
    pub analysis: &'a Analysis,
    /// Its own recipes, by id.
    recipes: Option<&'a BTreeMap<String, RecipeTools>>,
}

impl Workspace {
    pub fn new(mut options: Options) -> Self {
        // The client knows a file by its absolute path.
        for (_, path) in &mut options.refs {
            *path = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
        }
        Self { options: Options { purpose: Purpose::Check, ..options }, ..Self::default() }
    }

    pub fn set(&mut self, uri: lsp::Uri, version: i32, text: String) {
        if let Some(path) = uri::to_path(&uri.0) {
            self.files.overlay(&path, text);
            self.buffers.insert(path, (uri, version));
            self.mark_stale();
        }
    }

    pub fn close(&mut self, uri: &lsp::Uri) {
        if let Some(path) = uri::to_path(&uri.0) {
            self.files.remove_overlay(&path);
            self.buffers.remove(&path);
            self.mark_stale();
        }
    }

    pub fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    /// Checks again if anything has changed, and gives the diagnostics to send.
    pub fn refresh(&mut self) -> Vec<lsp::PublishDiagnosticsParams> {
        if !std::mem::take(&mut self.is_stale) {
            return Vec::new();
        }
        let check = |paths| analyze(&Vec::from_iter(paths), &self.files, &self.options);
        self.projects = self.roots().into_iter().map(|(top, paths)| (top, check(paths))).collect();
        self.update_recipes();

        let mut found: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
        for diagnostic in self.diagnostics() {
            found
                .entry(diagnostic.file())
                .or_default()
                .push(diagnostics::convert(diagnostic, |span| self.location(span)));
        }
        let marked = found.keys().map(|&path| (path.to_owned(), self.uri(path))).collect();
        for path in self.buffers.keys().chain(self.marked.keys()) {
            found.entry(path).or_default();
        }
        let notices = found.into_iter().map(|(path, diagnostics)| lsp::PublishDiagnosticsParams {
            uri: self.uri(path),
            version: self.buffers.get(path).map(|buffer| buffer.1),
            diagnostics,
        });
        let notices = notices.collect();
        self.marked = marked;
        notices
    }

    fn update_recipes(&mut self) {
        let mut old = std::mem::take(&mut self.recipes);
        let texts: Vec<_> = self.buffers.keys().filter_map(|it| self.files.text(it).ok()).collect();
        let is_id = |it: char| it.is_ascii_alphanumeric() || "_-".contains(it);
        let named = texts.iter().flat_map(|it| it.text().split(RECIPE_PREFIX).skip(1));
        let named: BTreeSet<_> =
            named.filter_map(|rest| rest.split(|it| !is_id(it)).next()).collect();
        for Analysis { inputs, project, .. } in self.projects.values() {
            for recipe in &project.recipes {
                let Some((_, Some(document))) = inputs.get(&recipe.file) else { continue };
                let (id, at) = (recipe.id(), document.at(&recipe.id_pointer()));
                let earlier = old.get_mut(&recipe.file).and_then(|all| all.remove(id));
                // Only a recipe that an open file names needs its types.
                let is_needed = recipe.is_sound && named.contains(id);
                let typed = is_needed.then(|| subrecipe(recipe, at.clone())).flatten();
                let typed = typed.map(|it| Tool::clone(&it.tool));
                let typed =
                    typed.or(earlier.map(|it| Tool { at: at.clone(), ..Tool::clone(&it.tool) }));
                let tool =
                    typed.unwrap_or_else(|| Tool::named(&format!("{RECIPE_PREFIX}{id}"), "", at));
                let tool = Tool { description: Some(recipe.manifest.description.clone()), ..tool };
                let data = recipe.steps.iter().filter(|step| matches!(step.action, Action::Data));
                let data = data.filter_map(|step| Some((step.id().to_owned(), step.tool.clone()?)));
                let tools = RecipeTools { tool: tool.into(), data: data.collect() };
                self.recipes.entry(recipe.file.clone()).or_default().insert(id.to_owned(), tools);
            }
            let is_broken = |path: &&Path| inputs.get(path).is_some_and(|it| it.1.is_none());
            self.recipes
                .extend(inputs.paths().filter(is_broken).filter_map(|it| old.remove_entry(it)));
        }
    }

    /// What to load for the open manifests. A folder named `manifests`, or `agents` for an agent,
    /// is taken whole. Any other may be a whole repository, so only its own files are.
    fn roots(&self) -> BTreeMap<PathBuf, BTreeSet<PathBuf>> {
        let mut roots: BTreeMap<PathBuf, BTreeSet<PathBuf>> = BTreeMap::new();
        for path in self.buffers.keys() {
            let Some(kind) = self.files.text(path).ok().and_then(|text| Kind::of_source(&text))
            else {
                continue;
            };
            let named = |name: &str| path.ancestors().find(|folder| folder.ends_with(name));
            if let Some(top) =
                named("manifests").or(named("agents").filter(|_| kind == Kind::Agent))
            {
                roots.entry(top.to_owned()).or_default().insert(top.to_owned());
            } else if let Some(folder) = path.parent() {
                let beside = fs::read_dir(folder).into_iter().flatten().flatten();
                let beside =
                    beside.map(|entry| entry.path()).filter(|p| Kind::of_path(p).is_some());
                roots.entry(folder.to_owned()).or_default().extend(beside.chain([path.clone()]));
            }
        }
        roots
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.projects.values().flat_map(|analysis| &analysis.diagnostics)
    }

    pub fn focus(&self, at: &lsp::TextDocumentPositionParams) -> Option<Focus<'_>> {
        let path = uri::to_path(&at.text_document.uri.0)?;
        let (analysis, (kind, document)) =
            self.projects.values().find_map(|all| Some((all, all.inputs.get(&path)?)))?;
        let source = self.files.text(&path).ok()?;
        let beside = analysis.project.catalogs.iter().filter(|c| c.file.parent() == path.parent());
        let agents = analysis.project.agent_tools.iter().map(|it| &**it);
        let files = self.recipes.iter().filter(|(file, _)| file.parent() == path.parent());
        let recipes = files.flat_map(|(_, all)| all.values()).map(|it| &*it.tool);
        let tools =
            beside.flat_map(|catalog| catalog.all_tools()).chain(agents).chain(recipes).collect();
        Some(Focus {
            kind,
            offset: position::offset(&source, at.position),
            source,
            document,
            tools,
            analysis,
            recipes: self.recipes.get(&path),
        })
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn uri(&self, path: &Path) -> lsp::Uri {
        let known = self.buffers.get(path).map(|buffer| &buffer.0).or(self.marked.get(path));
        known.cloned().unwrap_or_else(|| uri::from_path(path).into())
    }

    pub fn location(&self, span: &Span) -> lsp::Location {
        lsp::Location { uri: self.uri(span.source.path()), range: position::range(span) }
    }
}

impl<'a> Focus<'a> {
    /// What a step of a recipe names, which for `builtin:data` is a tool of its own.
    pub fn tool_of(&self, recipe: &Value, step: &Value) -> Option<&'a Tool> {
        let name = step["tool"].as_str()?;
        self.tool(name).or_else(|| {
            let tools = self.recipes.filter(|_| name == DATA_TOOL)?.get(recipe["id"].as_str()?)?;
            Some(tools.data.get(step["id"].as_str()?)?)
        })
    }

    pub fn tool(&self, name: &str) -> Option<&'a Tool> {
        let mut tools = self.tools.iter().copied();
        tools
            .clone()
            .find(|tool| tool.name == name)
            .or_else(|| tools.find(|it| it.names().any(|it| it == name)))
    }
}
