//! Rewrites JSON Schema of any dialect, in any number of local files, as one canonical [`Schema`].

mod dialect;
mod discriminator;
mod index;
mod keywords;
mod library;
mod references;
mod rewrite;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use agentbind_core::schema::{Keyword, Node};
use serde_json::Value;

use self::library::{Document, SharedDocument};
pub use self::library::{has_scheme, percent_decode, tidy};
pub use dialect::Dialect;
use index::{DocumentPointer, Families, Index};

use crate::names::Scope;
use crate::table::Table;
use crate::{Problem, ProblemKind, Schema};

/// Where each dynamic anchor leads, given the resources that were entered on the way here.
///
/// A schema is rewritten once for each of these, which turns `$dynamicRef` into `$ref`.
type DynamicScope = BTreeMap<String, DocumentPointer>;

/// Reads schemas out of a document. It never uses the network.
pub struct Resolver<'a> {
    root: &'a Value,
    file: Option<PathBuf>,
    dialect: Dialect,
    assert_formats: bool,
    /// Whether the document is an API's, whose schemas have keywords of their own.
    is_api: bool,
    families: Families,
    index: Index<'a>,
    names: HashMap<(DocumentPointer, DynamicScope), String>,
    taken_names: Scope,
    pending: VecDeque<(String, DocumentPointer, DynamicScope)>,
    table: Arc<Table>,
    definitions: HashMap<String, Provenance>,
    /// The definitions that reach no problem.
    sound: HashSet<String>,
    sizes: Sizes,
    problems: Vec<Problem>,
    warnings: Vec<Problem>,
}

/// Where a schema of the table came from.
struct Provenance {
    source: DocumentPointer,
    /// Kept, so that each schema that uses this definition is refused.
    problems: Vec<Problem>,
}

/// The schemas that a definition applies to one value. `None` while it is being measured.
type Sizes = HashMap<String, Option<SchemaSize>>;

#[derive(Clone, Copy, Default)]
struct SchemaSize {
    depth: usize,
    schemas: usize,
}

impl<'a> Resolver<'a> {
    /// A resolver for the document that `#` refers to.
    pub fn new(document: &'a Value) -> Self {
        Self {
            root: document,
            file: None,
            dialect: Dialect::default(),
            assert_formats: false,
            is_api: false,
            families: Families::default(),
            index: Index::default(),
            names: HashMap::new(),
            taken_names: Scope::default(),
            pending: VecDeque::new(),
            table: Arc::default(),
            definitions: HashMap::new(),
            sound: HashSet::new(),
            sizes: Sizes::default(),
            problems: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Sets the dialect of documents that have no `$schema`.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = dialect;
        self
    }

    /// Lets `$ref` name local files. `path` is where the document is; `load` reads another.
    pub fn files(
        mut self,
        path: impl AsRef<Path>,
        load: impl FnMut(&Path) -> Result<Value, String> + 'a,
    ) -> Self {
        self.file = Some(tidy(path.as_ref()));
        self.index.library.loader = Some(Box::new(load));
        self
    }

    /// Supplies the document that a `$ref` to `uri` means.
    pub fn document(mut self, uri: &str, document: Value) -> Self {
        self.index.library.supplied.insert(library::normalize(uri), Rc::new(document));
        self
    }

    /// Says that the document at `url` is the file `path`, and that those below `url` are in the
    /// folder `path`. The longest URL that fits wins. The `load` of [`Self::files`] reads them.
    pub fn refs(mut self, url: &str, path: impl Into<PathBuf>) -> Self {
        self.index.library.copies.insert(library::normalize(url), path.into());
        self
    }

    /// The URL that `reference` is when it is read at `base`, and the file that [`Self::refs`]
    /// gives for that.
    #[doc(hidden)]
    pub fn copy_of(
        &self,
        base: &str,
        reference: &str,
    ) -> (String, Result<Option<PathBuf>, String>) {
        let url = library::join(&library::normalize(base), library::split_fragment(reference).0);
        let copy = self.index.library.copy_of(&url);
        (url, copy)
    }

    /// Makes `format` refuse values. `date-time`, `date` and `time` can; others are then problems.
    pub fn assert_formats(mut self) -> Self {
        self.assert_formats = true;
        self
    }

    /// Says that the document is OpenAPI. A parent with a `discriminator` stands for
    /// its children too.
    #[doc(hidden)]
    pub fn api(mut self) -> Self {
        self.is_api = true;
        self
    }

    /// The schema at a JSON Pointer, which is `""` for the whole document.
    ///
    /// # Errors
    ///
    /// Each keyword that is invalid or cannot be enforced, in this schema or one that it uses.
    pub fn schema(&mut self, pointer: &str) -> Result<Schema, Vec<Problem>> {
        self.fragment(None, pointer).map(|root| Schema::new(root, self.table.clone(), false))
    }

    /// Takes the keywords read so far that are enforced, but perhaps not as their author meant.
    pub fn take_warnings(&mut self) -> Vec<Problem> {
        std::mem::take(&mut self.warnings)
    }

    /// The canonical form of one schema without its definitions, to build into a larger one.
    /// It is in the document, or in another `file`.
    ///
    /// # Errors
    ///
    /// As for [`Self::schema`].
    #[doc(hidden)]
    pub fn fragment(&mut self, file: Option<&Path>, pointer: &str) -> Result<Node, Vec<Problem>> {
        if self.index.documents.is_empty() {
            let (contents, file) = (SharedDocument::Given(self.root), self.file.clone());
            let root = Document { contents, file, found_by_uri: false };
            self.index.add(root, None, self.dialect.into());
        }
        let mut at = DocumentPointer { document: 0, pointer: pointer.to_owned() };
        if let Some(file) = file {
            let opened = self.open(tidy(file), self.dialect.into());
            let opened = opened
                .map_err(|cause| vec![self.problem(ProblemKind::UnresolvedRef, &at, cause)])?;
            at.document = self.index.resources[opened].root.document;
        }
        let scope = self.enter(self.index.resource_of(&at), &DynamicScope::new());
        let mut fragment = Node::read(&self.rewrite_at(&at, &scope));
        let mut problems = std::mem::take(&mut self.problems);
        while let Some((name, source, scope)) = self.pending.pop_front() {
            let schema = Node::read(&self.rewrite_at(&source, &scope));
            let (label, problems) = (self.label_of(&source), std::mem::take(&mut self.problems));
            Arc::make_mut(&mut self.table).insert(name.clone(), label, schema);
            self.definitions.insert(name, Provenance { source, problems });
        }
        // A schema that refers to itself is one type, not two.
        if let Some(name) = self.names.get(&(at, scope)) {
            fragment = Keyword::Ref(name.clone()).into();
        }
        for problem in self.problems_reached_from(&fragment) {
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        }
        if problems.is_empty() { Ok(fragment) } else { Err(problems) }
    }

    /// Joins a schema that was built from [fragments](Self::fragment) with their definitions.
    ///
    /// The schemas that are bundled after the last fragment is read share one table.
    #[doc(hidden)]
    pub fn bundle(&self, root: Node) -> Schema {
        Schema::new(root, self.table.clone(), true)
    }

    /// The dynamic scope inside a resource. The outermost anchor of a name wins.
    fn enter(&self, resource: usize, outer: &DynamicScope) -> DynamicScope {
        let mut scope = self.index.resources[resource].dynamic_anchors.clone();
        scope.extend(outer.clone());
        scope
    }

    fn problem(&self, kind: ProblemKind, at: &DocumentPointer, message: String) -> Problem {
        let file = self.index.documents[at.document].file.clone().filter(|_| at.document != 0);
        Problem { kind, file, pointer: at.pointer.clone(), message, url: None }
    }

    fn refuse(&mut self, kind: ProblemKind, at: &DocumentPointer, message: String) {
        self.problems.push(self.problem(kind, at, message));
    }
}
