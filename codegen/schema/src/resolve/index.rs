//! The documents that a schema spans, and the resources and anchors in them.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::dialect::Language;
use super::keywords::{Nesting, applicator};
use super::library::{self, Document, Library};

/// How the URI starts that is made up for a document which has none.
pub(super) const LOCAL: &str = "local://";

/// A place in one of the documents.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct DocumentPointer {
    pub document: usize,
    pub pointer: String,
}

impl DocumentPointer {
    pub fn child(&self, key: &str) -> Self {
        let pointer = agentbind_core::pointer::join(&self.pointer, key);
        Self { document: self.document, pointer }
    }
}

/// A document, or a schema in one that has its own `$id`.
pub(super) struct Resource {
    pub uri: String,
    pub root: DocumentPointer,
    pub language: Language,
    pub anchors: HashMap<String, DocumentPointer>,
    /// `$recursiveAnchor` is the one with the empty name.
    pub dynamic_anchors: BTreeMap<String, DocumentPointer>,
}

/// What is known of the schemas that extend others.
#[derive(Default)]
pub(super) struct Families {
    /// By document, the named schemas that extend each schema, however far down.
    pub descendants: HashMap<usize, HashMap<DocumentPointer, Vec<DocumentPointer>>>,
    /// The children of each schema with a `discriminator` that has been asked for.
    pub children: HashMap<DocumentPointer, Vec<DocumentPointer>>,
}

#[derive(Default)]
pub(super) struct Index<'a> {
    pub library: Library<'a>,
    pub documents: Vec<Document<'a>>,
    pub resources: Vec<Resource>,
    pub by_uri: HashMap<String, usize>,
    by_root: HashMap<DocumentPointer, usize>,
}

impl<'a> Index<'a> {
    /// Adds a document, and returns the resource at its root.
    pub fn add(&mut self, document: Document<'a>, uri: Option<&str>, language: Language) -> usize {
        let root = DocumentPointer { document: self.documents.len(), pointer: String::new() };
        let uri = uri.map_or_else(|| format!("{LOCAL}{}/~", root.document), str::to_owned);
        let contents = document.contents.clone();
        self.documents.push(document);
        let language = self.declared(&contents).unwrap_or(language);
        let resource = self.add_resource(uri.clone(), &root, language);
        self.scan(&contents, &root, resource);
        if let Some(schemas) = contents.pointer("/components/schemas").and_then(Value::as_object) {
            for (name, schema) in schemas {
                self.scan(schema, &root.child("components").child("schemas").child(name), resource);
            }
        }
        let resource = self.resource_of(&root);
        self.by_uri.insert(uri, resource);
        resource
    }

    /// The innermost resource around a place.
    pub fn resource_of(&self, location: &DocumentPointer) -> usize {
        let mut location = location.clone();
        loop {
            if let Some(resource) = self.resource_at(&location) {
                return resource;
            }
            location.pointer.truncate(location.pointer.rfind('/').unwrap_or(0));
        }
    }

    pub fn resource_at(&self, location: &DocumentPointer) -> Option<usize> {
        self.by_root.get(location).copied()
    }

    fn add_resource(&mut self, uri: String, root: &DocumentPointer, language: Language) -> usize {
        let resource = self.resources.len();
        self.by_uri.entry(uri.clone()).or_insert(resource);
        self.by_root.insert(root.clone(), resource);
        let (anchors, dynamic_anchors) = Default::default();
        self.resources.push(Resource {
            uri,
            root: root.clone(),
            language,
            anchors,
            dynamic_anchors,
        });
        resource
    }

    fn scan(&mut self, schema: &Value, at: &DocumentPointer, mut resource: usize) {
        let Value::Object(keywords) = schema else { return };
        let language = self.declared(schema).unwrap_or(self.resources[resource].language);
        let dialect = language.dialect;
        let hidden = dialect.ref_hides_siblings() && keywords.contains_key("$ref");
        if let Some(Value::String(id)) = keywords.get(dialect.id_keyword()).filter(|_| !hidden) {
            let (path, anchor) = library::split_fragment(id);
            if !path.is_empty() {
                let uri = library::join(&self.resources[resource].uri, path);
                resource = self.add_resource(uri, at, language);
            }
            self.resources[resource].anchors.insert(anchor.to_owned(), at.clone());
        }
        for (keyword, value) in keywords {
            let Resource { anchors, dynamic_anchors, .. } = &mut self.resources[resource];
            match (keyword.as_str(), value) {
                ("$anchor", Value::String(name)) => drop(anchors.insert(name.clone(), at.clone())),
                ("$dynamicAnchor", Value::String(name)) => {
                    anchors.insert(name.clone(), at.clone());
                    dynamic_anchors.insert(name.clone(), at.clone());
                }
                ("$recursiveAnchor", Value::Bool(true)) => {
                    dynamic_anchors.insert(String::new(), at.clone());
                }
                (_, Value::Array(_) | Value::Object(_)) => {
                    self.scan_keyword(keyword, value, at, resource);
                }
                _ => {}
            }
        }
    }

    fn scan_keyword(
        &mut self,
        keyword: &str,
        value: &Value,
        at: &DocumentPointer,
        resource: usize,
    ) {
        let holds = match (keyword, applicator(keyword)) {
            ("$defs" | "definitions" | "dependencies", _) => Nesting::Named,
            ("additionalItems", _) => Nesting::One,
            (_, Some(holds)) => holds,
            _ => return,
        };
        let at = at.child(keyword);
        match value {
            Value::Array(list) => {
                for (index, schema) in list.iter().enumerate() {
                    self.scan(schema, &at.child(&index.to_string()), resource);
                }
            }
            Value::Object(named) if holds == Nesting::Named => {
                for (name, schema) in named {
                    self.scan(schema, &at.child(name), resource);
                }
            }
            _ => self.scan(value, &at, resource),
        }
    }

    fn declared(&mut self, schema: &Value) -> Option<Language> {
        self.library.language(schema.get("$schema")?.as_str()?).ok()
    }
}
