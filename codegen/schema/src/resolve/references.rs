//! Follows a `$ref` to its definition, and refuses references that loop or nest too deeply without
//! moving on to a part of the value.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use agentbind_core::pointer;
use agentbind_core::schema::{Keyword, Node};
use serde_json::Value;

use super::dialect::Language;
use super::index::{DocumentPointer, LOCAL};
use super::library::{self, Document, NotFound, SharedDocument, tidy};
use super::{DynamicScope, Resolver, SchemaSize, Sizes};
use crate::table::Label;
use crate::{Problem, ProblemKind};

/// Dynamic anchors can multiply the copies of a schema without bound.
const MAX_DEFINITIONS: usize = 100_000;

impl Resolver<'_> {
    /// The place that `keyword` leads to.
    pub(super) fn locate(
        &mut self,
        keyword: &str,
        reference: &str,
        resource: usize,
        scope: &DynamicScope,
    ) -> Result<DocumentPointer, NotFound> {
        let (path, fragment) = library::split_fragment(reference);
        let fragment = library::percent_decode(fragment);
        let found = self.find_resource(path, resource)?;
        let found = &self.index.resources[found];
        let is_dynamic = keyword != "$ref" && found.dynamic_anchors.contains_key(&fragment);
        let target = if let Some(outermost) = scope.get(&fragment).filter(|_| is_dynamic) {
            Some(outermost.clone())
        } else if fragment.is_empty() || fragment.starts_with('/') {
            let DocumentPointer { document, pointer } = found.root.clone();
            Some(DocumentPointer { document, pointer: pointer + &fragment })
        } else {
            found.anchors.get(&fragment).cloned()
        };
        let exists = |at: &DocumentPointer| {
            self.index.documents[at.document].contents.pointer(&at.pointer).is_some()
        };
        Ok(target.filter(exists).ok_or_else(|| format!("nothing is at `{reference}`"))?)
    }

    /// The definition of the schema at `target`, which is queued to be rewritten if it is new.
    pub(super) fn define(
        &mut self,
        target: DocumentPointer,
        scope: &DynamicScope,
    ) -> Result<String, NotFound> {
        let key = (target.clone(), self.enter(self.index.resource_of(&target), scope));
        if let Some(name) = self.names.get(&key) {
            return Ok(name.clone());
        }
        if self.names.len() >= MAX_DEFINITIONS {
            return Err(format!("references lead to more than {MAX_DEFINITIONS} schemas").into());
        }
        let name = self.taken_names.take(&[self.name_of(&target)], "_");
        self.pending.push_back((name.clone(), target, key.1.clone()));
        self.names.insert(key, name.clone());
        Ok(name)
    }

    fn find_resource(&mut self, path: &str, from: usize) -> Result<usize, NotFound> {
        if path.is_empty() {
            return Ok(from);
        }
        let from = &self.index.resources[from];
        let (absolute, language) = (library::join(&from.uri, path), from.language);
        if let Some(&resource) = self.index.by_uri.get(&absolute) {
            return Ok(resource);
        }
        if let Some(document) = self.index.library.find(&absolute)? {
            return Ok(self.index.add(document, Some(&absolute), language));
        }
        let url =
            Some(absolute.clone()).filter(|it| library::has_scheme(it) && !it.starts_with(LOCAL));
        // Schemas that are published side by side are usually kept side by side.
        let relative = if library::has_scheme(path) || path.starts_with('/') {
            library::relative_to(&from.uri, &absolute)
        } else {
            Some(path)
        };
        let referrer = &self.index.documents[from.root.document];
        let beside = referrer.file.as_deref().filter(|_| !referrer.found_by_uri);
        let (Some(relative), Some(folder)) = (relative, beside.and_then(Path::parent)) else {
            let name = url.as_deref().unwrap_or(path);
            let message = format!("`{name}` is not a local file, and schemas are never fetched");
            return Err(NotFound { message, url });
        };
        let file = tidy(&folder.join(library::percent_decode(relative)));
        self.open(file, language)
            .map_err(|cause| NotFound { message: format!("cannot read `{path}`: {cause}"), url })
    }

    /// The resource at the root of a local file.
    pub(super) fn open(&mut self, file: PathBuf, language: Language) -> Result<usize, String> {
        let is_open = |open: &Document<'_>| !open.found_by_uri && open.file.as_ref() == Some(&file);
        if let Some(document) = self.index.documents.iter().position(is_open) {
            return Ok(self
                .index
                .resource_of(&DocumentPointer { document, pointer: String::new() }));
        }
        let load = self.index.library.loader.as_mut().ok_or("no files are read")?;
        let contents = SharedDocument::Loaded(Rc::new(load(&file)?));
        let document = Document { contents, file: Some(file), found_by_uri: false };
        Ok(self.index.add(document, None, language))
    }

    /// The author's name for the schema at `target`, from its place alone. A part of a lone schema
    /// that is only pointed at has none.
    pub(super) fn label_of(&self, target: &DocumentPointer) -> Option<Label> {
        let file = self.index.documents[target.document].file.as_deref();
        let file = file.filter(|_| target.document > 0).unwrap_or(Path::new(""));
        let place = format!("{}#{}", file.display(), target.pointer);
        Some(Label { name: self.label_text(target)?, place })
    }

    fn label_text(&self, target: &DocumentPointer) -> Option<String> {
        const LISTS: [&str; 5] =
            ["/components/schemas/", "/components/", "/$defs/", "/definitions/", "/paths/"];
        if let Some(parent) = self.parent_of_base(target) {
            return Some(self.label_text(&parent)? + " base");
        }
        let listed = LISTS.iter().find(|list| target.pointer.starts_with(**list));
        let file = self.index.documents[target.document].file.as_ref();
        let (first, rest) = match listed {
            Some(list) => (None, &target.pointer[list.len() - 1..]),
            None if target.document == 0 => return None,
            None => (file?.file_name()?.to_str()?.split('.').next(), &*target.pointer),
        };
        let mut words: Vec<_> = first.map(Into::into).into_iter().collect();
        for word in pointer::segments(rest) {
            let is_filler =
                ["properties", "content", "application/json", "schema"].contains(&&*word);
            words.extend((words.is_empty() || !is_filler).then_some(word));
        }
        Some(words.join(" "))
    }

    /// A key for the schema at `target`, like its name. It needs no escaping in a reference.
    fn name_of(&self, target: &DocumentPointer) -> String {
        let document = &self.index.documents[target.document];
        let key = target.pointer.rsplit('/').find(|key| {
            !matches!(*key, "" | "items" | "schema" | "anyOf" | "oneOf" | "allOf" | "properties")
                && key.parse::<usize>().is_err()
        });
        let stem = || document.file.as_ref()?.file_name()?.to_str()?.split('.').next();
        let title = || document.contents.get("title").and_then(Value::as_str);
        let name = key.or_else(stem).or_else(title).filter(|name| !name.is_empty());
        name.unwrap_or("root").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
    }
}

const MAX_DEPTH: usize = 128;
const MAX_SCHEMAS: usize = 100_000;

impl Resolver<'_> {
    /// The problems of each definition that `root` reaches.
    pub(super) fn problems_reached_from(&mut self, root: &Node) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut seen = HashSet::new();
        let mut sizes = std::mem::take(&mut self.sizes);
        let mut pending = vec![root];
        while let Some(schema) = pending.pop() {
            pending.extend(schema.children());
            let is_new = |name: &&str| !self.sound.contains(*name) && seen.insert(name.to_string());
            let Some(name) = schema.reference().filter(is_new) else { continue };
            problems.extend(self.definitions[name].problems.iter().cloned());
            pending.push(&self.table.definitions[name]);
            if let Err(problem) = self.measure_definition(name, 0, &mut sizes) {
                problems.push(problem);
                sizes.clear();
                break;
            }
        }
        self.sizes = sizes;
        if problems.is_empty() {
            self.sound.extend(seen);
        }
        problems
    }

    fn measure_definition(
        &self,
        name: &str,
        depth: usize,
        sizes: &mut Sizes,
    ) -> Result<SchemaSize, Problem> {
        let definition = &self.definitions[name];
        let refuse =
            |kind, message: &str| Err(self.problem(kind, &definition.source, message.into()));
        let size = match sizes.get(name) {
            Some(Some(size)) => *size,
            Some(None) => {
                let message = "this schema refers to itself before it looks inside the value";
                return refuse(ProblemKind::Invalid, message);
            }
            None if depth > MAX_DEPTH => SchemaSize::default(),
            None => {
                sizes.insert(name.to_owned(), None);
                self.measure(&self.table.definitions[name], depth, sizes)?
            }
        };
        if depth + size.depth > MAX_DEPTH || size.schemas > MAX_SCHEMAS {
            let message = format!(
                "references apply more than {MAX_SCHEMAS} schemas, or {MAX_DEPTH} levels of them, to one value"
            );
            return refuse(ProblemKind::Unsupported, &message);
        }
        sizes.insert(name.to_owned(), Some(size));
        Ok(size)
    }

    fn measure(
        &self,
        schema: &Node,
        depth: usize,
        sizes: &mut Sizes,
    ) -> Result<SchemaSize, Problem> {
        let mut total = SchemaSize { depth: 1, schemas: 1 };
        let mut add = |part: SchemaSize| {
            total.depth = total.depth.max(part.depth + 1);
            total.schemas = total.schemas.saturating_add(part.schemas);
        };
        if let Some(name) = schema.reference() {
            add(self.measure_definition(name, depth + 1, sizes)?);
        }
        for child in schema.0.iter().filter(|it| it.is_in_place()).flat_map(Keyword::children) {
            add(self.measure(child, depth + 1, sizes)?);
        }
        Ok(total)
    }
}
