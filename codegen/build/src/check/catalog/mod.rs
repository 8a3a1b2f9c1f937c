//! Catalogs: the tools of each folder, from tool lists, OpenAPI documents and overrides.

mod body_choice;
mod broken;
mod demand;
mod draft;
mod idempotency;
mod located;
mod mcp;
mod namesakes;
mod openapi;
mod overrides;
mod paging;
mod parameters;
mod patterns;
mod presence;
mod result_path;
mod streaming;
mod toolbox;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use agentbind_core::recipe::{AGENT_PREFIX, is_local};
use agentbind_schema::{Schema, fits, names};
use typed_arena::Arena;

use self::body_choice::BodyChoice;
use self::broken::Broken;
use self::demand::{Demand, ToolUse};
use self::draft::ToolList;
use self::located::Located;
use self::overrides::Override;
pub(super) use self::parameters::unknown_parameter;
pub use self::parameters::{Descent, descend};
use self::patterns::PatternErrors;
pub(super) use self::toolbox::{Coverage, ToolIndex};
use super::settings::Settings;
use super::{Context, Unique};
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::{CatalogFile, Document, Inputs, Kind};
use crate::model::Catalog;

/// What steps can call.
#[derive(Default)]
pub(super) struct Toolboxes<'a> {
    /// For the recipes of each folder that has a catalog.
    pub folders: HashMap<&'a Path, ToolIndex>,
    /// For Arazzo workflows, by the name of the source.
    pub sources: HashMap<String, ToolIndex>,
}

/// Reads every catalog.
pub(super) fn catalogs<'a, 'files: 'a>(
    cx: &mut Context<'files>,
    inputs: &'a Inputs,
    settings: &Settings,
) -> (Vec<Catalog>, Toolboxes<'a>) {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for file in inputs.catalogs() {
        folders.entry(file.folder).or_default().push(file);
    }
    let mut stems = Unique::new("catalog name", &catalog::DUPLICATE_NAME, &catalog::NAME_CLASH);
    let mut catalogs = Vec::new();
    let mut toolboxes = Toolboxes::default();
    for (path, documents) in folders {
        let demand = Demand::new(cx, inputs, (path, &documents), &settings.tools);
        let parts = Arena::new();
        let read = |cx: &mut Context<'files>, file: &CatalogFile<'a>, choices| {
            cx.capture(|cx| match file.kind {
                Kind::OpenApi => openapi::read(cx, (file, &parts), &demand, choices),
                _ => mcp::read(cx, file.document),
            })
        };
        let lists = documents.iter().filter(|it| matches!(it.kind, Kind::Tools | Kind::OpenApi));
        let (listings, found): (_, Vec<_>) =
            lists.clone().map(|it| read(cx, it, Vec::new())).unzip();
        let mut folder = Folder::new(listings, inputs.has_broken_catalog(path));
        let overrides = documents.iter().filter(|it| it.kind == Kind::Overrides);
        let patterns: Vec<_> =
            overrides.flat_map(|it| folder.add_overrides(cx, it.document)).collect();
        for (pattern, entry) in patterns {
            folder.add_pattern(cx, pattern, &entry, &demand);
        }
        for (index, (source, mut found)) in lists.zip(found).enumerate() {
            // Overrides need the names of the tools, and a body that they choose changes the arguments.
            let choices = folder.body_choices(cx, index);
            if choices.iter().any(|it| *it != BodyChoice::default()) {
                (folder.listings[index], found) = read(cx, source, choices);
            }
            found.into_iter().for_each(|it| cx.report(it));
        }
        let (found, toolbox) =
            folder.finish(cx, (&demand, settings), &mut stems, &mut toolboxes.sources);
        catalogs.extend(found);
        toolboxes.folders.insert(path, toolbox);
    }
    (catalogs, toolboxes)
}

/// The catalogs of one folder, while overrides are merged into them.
struct Folder<'a> {
    listings: Vec<ToolList<'a>>,
    /// For each tool name, the listings that have it.
    owners: HashMap<String, Vec<usize>>,
    /// By listing and tool name.
    overrides: HashMap<(usize, String), Override<'a>>,
    coverage: Coverage,
    /// Whether an override names no tool, and so may be what another tool lacks.
    has_strays: bool,
}

impl<'a> Folder<'a> {
    fn new(listings: Vec<ToolList<'a>>, broken: bool) -> Self {
        let mut owners = HashMap::<_, Vec<_>>::new();
        for (index, listing) in listings.iter().enumerate() {
            for draft in &listing.drafts {
                owners.entry(draft.tool.name.clone()).or_default().push(index);
            }
        }
        let coverage = if broken || listings.iter().any(|listing| !listing.complete) {
            Coverage::Broken
        } else if listings.is_empty() {
            Coverage::NoCatalog
        } else {
            Coverage::Complete
        };
        Self { listings, owners, overrides: HashMap::new(), coverage, has_strays: false }
    }

    /// Takes in what a file says under the names of tools, and hands back what it says under patterns.
    fn add_overrides(
        &mut self,
        cx: &mut Context<'_>,
        document: &'a Document,
    ) -> Vec<(&'a str, Located<'a>)> {
        let Some(tools) = overrides::read(cx, document) else {
            self.coverage = Coverage::Broken;
            return Vec::new();
        };
        let is_pattern = |name: &str| name.contains('*') && !self.owners.contains_key(name);
        let (patterns, tools): (_, Vec<_>) = tools.into_iter().partition(|it| is_pattern(it.0));
        let stem = document.stem();
        for (name, entry) in tools {
            if !self.owners.contains_key(name) && !self.adopt(cx, name, &entry) {
                continue;
            }
            // Of catalogs that share a tool name, the one that is named like this file is meant.
            let owners = self.owners[name].as_slice();
            let namesake = owners.iter().find(|&&owner| self.listings[owner].name == stem);
            for &owner in namesake.map_or(owners, std::slice::from_ref) {
                self.overrides
                    .entry((owner, name.to_owned()))
                    .or_default()
                    .add(cx, name, &entry, false);
            }
        }
        patterns
    }

    /// A file that is named like a catalog speaks only of that catalog's tools.
    fn add_pattern(
        &mut self,
        cx: &mut Context<'_>,
        pattern: &str,
        entry: &Located<'a>,
        demand: &Demand,
    ) {
        let has_no_catalog = self.coverage == Coverage::NoCatalog;
        for name in demand.called().filter(|name| has_no_catalog && fits(pattern, name)) {
            if !self.owners.contains_key(name) && !name.starts_with(AGENT_PREFIX) && !is_local(name)
            {
                self.adopt(cx, name, entry);
            }
        }
        let stem = entry.document.stem();
        let has_namesake = !has_no_catalog && self.listings.iter().any(|it| it.name == stem);
        let mut is_used = false;
        for (index, listing) in self.listings.iter().enumerate() {
            let tools = listing.drafts.iter().map(|draft| &draft.tool);
            let tools = tools.filter(|_| !has_namesake || listing.name == stem);
            for tool in tools.filter(|tool| tool.names().any(|name| fits(pattern, name))) {
                self.overrides
                    .entry((index, tool.name.clone()))
                    .or_default()
                    .add(cx, &tool.name, entry, true);
                is_used = true;
            }
        }
        if !is_used && self.coverage == Coverage::Complete {
            self.has_strays = true;
            let message = format!("no tool matches {}", quoted(pattern));
            let error = Diagnostic::new(&catalog::UNKNOWN_TOOL, entry.at_key(), message);
            cx.report(
                error.with_help(
                    "`*` stands for any text in a tool's name, or in its `METHOD /path`",
                ),
            );
        }
    }

    /// What the overrides say of the body of each tool of a listing.
    fn body_choices(&self, cx: &mut Context<'_>, listing: usize) -> Vec<BodyChoice> {
        let drafts = self.listings[listing].drafts.iter();
        let said = drafts.map(|draft| {
            let merged = self.overrides.get(&(listing, draft.tool.name.clone()));
            merged.map(|it| it.body(cx, draft)).unwrap_or_default()
        });
        said.collect()
    }

    /// Takes in a tool that only overrides name, if there is no catalog that should have had it.
    fn adopt(&mut self, cx: &mut Context<'_>, name: &str, entry: &Located<'a>) -> bool {
        if self.coverage == Coverage::Complete {
            let drafts = self.listings.iter().flat_map(|listing| &listing.drafts);
            let message = format!("no catalog in this folder has a tool {}", quoted(name));
            self.has_strays = true;
            cx.report(
                Diagnostic::new(&catalog::UNKNOWN_TOOL, entry.at_key(), message)
                    .with_suggestion(name, drafts.map(|draft| &draft.tool.name)),
            );
        }
        if self.coverage != Coverage::NoCatalog {
            return false;
        }
        let own = self.listings.iter().position(|it| it.document.path() == entry.document.path());
        let own = own.unwrap_or_else(|| {
            self.listings.push(ToolList::new(entry.document));
            self.listings.len() - 1
        });
        self.listings[own].add(name, entry.at_key());
        self.owners.insert(name.to_owned(), vec![own]);
        true
    }

    fn finish(
        mut self,
        cx: &mut Context<'_>,
        (demand, settings): (&Demand, &Settings),
        stems: &mut Unique,
        sources: &mut HashMap<String, ToolIndex>,
    ) -> (Vec<Catalog>, ToolIndex) {
        let (mut catalogs, mut misfits) = (Vec::new(), PatternErrors::default());
        let mut toolbox = ToolIndex::new(self.coverage);
        for (index, ToolList { document, name, mut drafts, api, complete }) in
            self.listings.into_iter().enumerate()
        {
            // Recipes see a file once, however many names sources give it.
            let is_repeat = catalogs.iter().any(|it: &Catalog| it.file == document.path());
            let coverage = if complete { Coverage::Complete } else { Coverage::Broken };
            let own = (demand.is_source(&name))
                .then(|| sources.entry(name.clone()).or_insert(ToolIndex::new(coverage)));
            let mut indexes: Vec<_> =
                own.into_iter().chain((!is_repeat).then_some(&mut toolbox)).collect();
            namesakes::number(&mut drafts, |name| {
                self.overrides.get(&(index, name.to_owned()))?.rename()
            });
            stems.claim(cx, &name, &[&names::snake(&name)], document.at(""));
            let mut taken =
                Unique::new("tool name", &catalog::DUPLICATE_NAME, &catalog::NAME_CLASH);
            let (mut tools, mut left_out, mut broken) =
                (Vec::new(), Vec::new(), Broken::new(&name));
            for mut draft in drafts {
                let (need, lost) = (demand.need(&draft.tool), draft.lost.take());
                let mut merged =
                    self.overrides.remove(&(index, draft.tool.name.clone())).unwrap_or_default();
                draft.tool.aliases.extend(merged.rename().map(str::to_owned));
                let (mut tool, faults) = if need == ToolUse::None || lost.is_some() {
                    (draft.tool, Vec::new())
                } else {
                    merged.apply(cx, draft, &mut misfits)
                };
                if settings.lenient.contains(&name) {
                    [tool.output, tool.failure] =
                        [tool.output.take(), tool.failure.take()].map(|it| it.map(Schema::lenient));
                    tool.stream = tool.stream.map(|(streaming, item)| (streaming, item.lenient()));
                }
                let (tool, is_sound) = (Arc::new(tool), faults.is_empty());
                if let Some(reason) = lost {
                    indexes.iter_mut().for_each(|it| it.add_lost(&tool, &reason));
                    cx.report(reason.with_label("so no tool is made of this"));
                    left_out.push(tool);
                    continue;
                }
                let in_doubt = merged.faulty || self.has_strays || !is_sound;
                indexes.iter_mut().for_each(|it| it.add(&tool, in_doubt));
                match need {
                    ToolUse::Used => broken.used(cx, &tool.name, faults),
                    ToolUse::Wanted if !is_sound => broken.unused(&tool.name, faults),
                    _ => {}
                }
                if need == ToolUse::Used || need == ToolUse::Wanted && is_sound {
                    taken.claim(cx, &tool.name, &[&names::snake(&tool.rust_name)], tool.at.clone());
                    tools.push(tool);
                } else {
                    left_out.push(tool);
                }
            }
            broken.warn(cx);
            catalogs.push(Catalog { name, file: document.path().to_owned(), tools, left_out, api });
        }
        misfits.report(cx);
        (catalogs, toolbox)
    }
}
