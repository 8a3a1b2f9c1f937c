//! Where the documents that a schema names are found. It is never the network.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use super::document::{Contents, Document, tidy};
use super::meta::meta_schema;
use super::vocabulary::Language;
use super::{Dialect, uri};

/// The most meta-schemas between a schema and its draft.
const MAX_META_SCHEMAS: usize = 16;

pub(super) type Loader<'a> = Box<dyn FnMut(&Path) -> Result<Value, String> + 'a>;

/// Why a `$ref` or a `$schema` leads nowhere.
#[derive(Clone)]
pub(super) struct NotFound {
    pub message: String,
    /// The URL for which a local copy would mend it.
    pub url: Option<String>,
}

impl From<String> for NotFound {
    fn from(message: String) -> Self {
        Self { message, url: None }
    }
}

#[derive(Default)]
pub(super) struct Library<'a> {
    pub loader: Option<Loader<'a>>,
    /// By URI.
    pub supplied: HashMap<String, Rc<Value>>,
    /// The file of a URL, or the folder of those that start with it.
    pub copies: BTreeMap<String, PathBuf>,
    languages: HashMap<String, Result<Language, NotFound>>,
}

impl<'a> Library<'a> {
    /// The document at an absolute URI, if it was supplied, has a local copy or is built in.
    pub fn find(&mut self, uri: &str) -> Result<Option<Document<'a>>, String> {
        let (contents, file) = if let Some(supplied) = self.supplied.get(uri) {
            (supplied.clone(), None)
        } else if let (Some(file), Some(load)) = (self.copy_of(uri)?, &mut self.loader) {
            let value = load(&file).map_err(|cause| format!("cannot read `{uri}`: {cause}"))?;
            (Rc::new(value), Some(file))
        } else if let Some(built_in) = meta_schema(uri) {
            (Rc::new(built_in), None)
        } else {
            return Ok(None);
        };
        Ok(Some(Document { contents: Contents::Loaded(contents), file, found_by_uri: true }))
    }

    fn copy_of(&self, uri: &str) -> Result<Option<PathBuf>, String> {
        // Of the prefixes of one text, the longest sorts last.
        for (url, path) in self.copies.iter().rev() {
            if uri == url {
                return Ok(Some(tidy(path)));
            }
            let inside = uri.strip_prefix(url.strip_suffix('/').unwrap_or(url));
            let Some(inside) = inside.and_then(|rest| rest.strip_prefix('/')) else { continue };
            // An encoded slash can hide a `..` from the URL, but not from the file system.
            let inside = uri::percent_decode(inside);
            if !inside.split(['/', '\\']).all(is_file_name) {
                return Err(format!("`{uri}` names no file inside `{}`", path.display()));
            }
            return Ok(Some(tidy(&path.join(inside))));
        }
        Ok(None)
    }

    /// What a value of `$schema` says about the keywords beside it.
    pub fn language(&mut self, uri: &str) -> Result<Language, NotFound> {
        if let Some(dialect) = Dialect::named(uri) {
            return Ok(dialect.into());
        }
        if !self.languages.contains_key(uri) {
            let language = self.custom_language(uri, 0);
            self.languages.insert(uri.to_owned(), language);
        }
        self.languages[uri].clone()
    }

    fn custom_language(&mut self, name: &str, depth: usize) -> Result<Language, NotFound> {
        let url = uri::normalize(name);
        let message = format!("`{name}` is not a draft of JSON Schema from 4 to 2020-12");
        if depth == MAX_META_SCHEMAS {
            return Err(message.into());
        }
        let Some(Document { contents: meta, .. }) = self.find(&url)? else {
            let is_custom = uri::has_scheme(name) && !url.contains("json-schema.org/");
            return Err(NotFound { message, url: is_custom.then_some(url) });
        };
        let parent = meta["$schema"].as_str().filter(|parent| uri::normalize(parent) != url);
        let dialect = match parent.map(|parent| (parent, Dialect::named(parent))) {
            Some((_, Some(dialect))) => dialect,
            Some((parent, None)) => self.custom_language(parent, depth + 1)?.dialect,
            None if meta["$vocabulary"].is_object() => Dialect::Draft2020,
            None => return Err(format!("{message}, and names none in its own `$schema`").into()),
        };
        Language::declared(dialect, &meta["$vocabulary"]).map_err(|vocabulary| {
            format!("`{name}` requires the vocabulary `{vocabulary}`, which is unknown").into()
        })
    }
}

fn is_file_name(text: &str) -> bool {
    matches!(Path::new(text).components().next(), Some(Component::Normal(_)))
}
