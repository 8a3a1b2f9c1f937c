//! An API's document with the files that it refers to, and the reasons for which a part of it
//! cannot be used.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use agentbind_core::schema::Node;
use agentbind_schema::{Dialect, Problem, Resolver, Schema, has_scheme, percent_decode};
use typed_arena::Arena;

use crate::check::catalog::located::Located;
use crate::check::{Context, types};
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::{Document, Location, tidy};

/// A longer chain of references is taken for a cycle.
const MAX_HOPS: usize = 32;

pub struct Description<'a> {
    pub root: Located<'a>,
    pub is_swagger: bool,
    resolver: RefCell<Resolver<'a>>,
    arena: &'a Arena<Document>,
    parts: RefCell<HashMap<PathBuf, Result<&'a Document, Diagnostic>>>,
}

impl<'a> Description<'a> {
    /// `None` for a version that is not read, which is reported.
    pub fn open<'files: 'a>(
        cx: &mut Context<'files>,
        (document, arena): (&'a Document, &'a Arena<Document>),
    ) -> Option<Self> {
        let root = Located::root(document);
        let version = root.get("swagger").or_else(|| root.need(cx, "openapi"))?;
        // YAML reads `3.1` as a number.
        let text = version.value.as_str().map_or_else(|| version.value.to_string(), String::from);
        let dialect = match text.split('.').take(2).collect::<Vec<_>>()[..] {
            ["2"] | ["2", "0"] => Dialect::Swagger20,
            ["3", "0"] => Dialect::OpenApi30,
            ["3", "1" | "2"] => Dialect::Draft2020,
            _ => {
                let message = "this is not Swagger 2.0, or OpenAPI 3.0 to 3.2";
                let help = "convert the document to one of those";
                cx.report(
                    Diagnostic::new(&catalog::VERSION, version.at(), message).with_help(help),
                );
                return None;
            }
        };
        let resolver = types::resolver(cx, document, document.value()).dialect(dialect).api();
        Some(Self {
            root,
            is_swagger: dialect == Dialect::Swagger20,
            resolver: resolver.into(),
            arena,
            parts: HashMap::from([(tidy(document.path()), Ok(document))]).into(),
        })
    }

    /// The object that `start` is, or refers to. The references of schemas are the resolver's.
    pub fn follow(
        &self,
        cx: &mut Context<'_>,
        start: Located<'a>,
    ) -> Result<Located<'a>, Unusable> {
        let invalid =
            |at: &Located, message: String| Diagnostic::new(&catalog::INVALID, at.at(), message);
        let mut entry = start.clone();
        for _ in 0..MAX_HOPS {
            let Some(reference) = entry.get("$ref") else { return Ok(entry) };
            let text = reference.string(cx).ok_or(Unusable::Faulty)?;
            let (file, pointer) = text.split_once('#').unwrap_or((text, ""));
            if has_scheme(file) {
                return Err(Unusable::Unsupported(
                    reference.at(),
                    "only local files are read; save a copy, and refer to that".into(),
                ));
            } else if !file.is_empty() {
                entry.document = self
                    .part(cx, entry.document.folder().join(percent_decode(file)))
                    .map_err(|error| {
                        Unusable::reported(
                            cx,
                            invalid(
                                &reference,
                                format!("cannot read {}: {}", quoted(file), types::cause(&error)),
                            ),
                        )
                    })?;
            }
            let (pointer, whole) = (percent_decode(pointer), entry.document.value());
            let Some(value) = whole.pointer(&pointer) else {
                let (parent, last) = pointer.rsplit_once('/').unwrap_or_default();
                let siblings = whole
                    .pointer(parent)
                    .and_then(|it| it.as_object())
                    .into_iter()
                    .flat_map(|it| it.keys());
                let error =
                    invalid(&reference, format!("the document has nothing at {}", quoted(text)));
                return Err(Unusable::reported(cx, error.with_suggestion(last, siblings)));
            };
            entry = Located { pointer, value, ..entry };
        }
        Err(Unusable::reported(cx, invalid(&start, "this `$ref` leads round in a circle".into())))
    }

    /// The entries of the object under `key`, which may be elsewhere. It has none if it is absent.
    pub fn entries(
        &self,
        cx: &mut Context<'_>,
        owner: &Located<'a>,
        key: &str,
    ) -> Result<Vec<(&'a str, Located<'a>)>, Unusable> {
        let Some(object) = owner.get(key) else { return Ok(Vec::new()) };
        let mut entries = self.follow(cx, object)?.properties(cx).ok_or(Unusable::Faulty)?;
        entries.retain(|(key, _)| !key.starts_with("x-"));
        Ok(entries)
    }

    fn part(&self, cx: &Context<'_>, path: PathBuf) -> Result<&'a Document, Diagnostic> {
        let read = |path: &PathBuf| Ok(&*self.arena.alloc(cx.files.document(path)?));
        self.parts.borrow_mut().entry(tidy(&path)).or_insert_with_key(read).clone()
    }

    /// The schema at `entry`, to be bundled with others.
    pub fn fragment(&self, entry: &Located) -> Result<Node, Vec<Problem>> {
        let file = Some(entry.document.path()).filter(|it| *it != self.root.document.path());
        self.resolver.borrow_mut().fragment(file, &entry.pointer)
    }

    pub fn bundle(&self, root: Node) -> Schema {
        self.resolver.borrow().bundle(root)
    }

    /// The schema at `entry`, to look at. What is wrong with it is reported where it is used.
    pub fn schema(&self, entry: Option<&Located>) -> Option<Schema> {
        Some(self.bundle(self.fragment(entry?).ok()?))
    }

    /// Takes the warnings of the schemas that were read since the last call.
    pub fn take_warnings(&self) -> Vec<Problem> {
        self.resolver.borrow_mut().take_warnings()
    }

    pub fn report(&self, cx: &mut Context<'_>, problems: Vec<Problem>) {
        types::report(cx, self.root.document, "", problems);
    }
}

/// Why an operation gives no tool.
pub enum Unusable {
    /// It needs something that agentbind cannot do.
    Unsupported(Location, String),
    /// It has an error, which is reported.
    Faulty,
}

impl Unusable {
    pub fn reported(cx: &mut Context<'_>, error: Diagnostic) -> Self {
        cx.report(error);
        Self::Faulty
    }
}

/// The warning for a part that is left out.
pub fn left_out(at: Location, message: String) -> Diagnostic {
    Diagnostic::new(&catalog::UNSUPPORTED, at, message).with_label("so it is left out")
}
