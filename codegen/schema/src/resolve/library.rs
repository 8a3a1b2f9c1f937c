//! The documents that a schema names: their URIs, and where they are found, which is never the
//! network.

use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use iri_string::percent_encode::PercentEncodedForUri;
use iri_string::percent_encode::decode::decode_whatwg_bytes;
use iri_string::types::{UriAbsoluteStr, UriReferenceString};
use serde_json::Value;

use super::Dialect;
use super::dialect::{Language, meta_schema};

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
        Ok(Some(Document { contents: SharedDocument::Loaded(contents), file, found_by_uri: true }))
    }

    pub fn copy_of(&self, uri: &str) -> Result<Option<PathBuf>, String> {
        // Of the prefixes of one text, the longest sorts last.
        for (url, path) in self.copies.iter().rev() {
            if uri == url {
                return Ok(Some(tidy(path)));
            }
            let inside = uri.strip_prefix(url.strip_suffix('/').unwrap_or(url));
            let Some(inside) = inside.and_then(|rest| rest.strip_prefix('/')) else { continue };
            // An encoded slash can hide a `..` from the URL, but not from the file system.
            let inside = percent_decode(inside);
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
        let url = normalize(name);
        let message = format!("`{name}` is not a draft of JSON Schema from 4 to 2020-12");
        if depth == MAX_META_SCHEMAS {
            return Err(message.into());
        }
        let Some(Document { contents: meta, .. }) = self.find(&url)? else {
            let is_custom = has_scheme(name) && !url.contains("json-schema.org/");
            return Err(NotFound { message, url: is_custom.then_some(url) });
        };
        let parent = meta["$schema"].as_str().filter(|parent| normalize(parent) != url);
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

/// A document that can be read while the index is changed.
#[derive(Clone)]
pub(super) enum SharedDocument<'a> {
    Given(&'a Value),
    Loaded(Rc<Value>),
}

impl Deref for SharedDocument<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        match self {
            Self::Given(value) => value,
            Self::Loaded(value) => value,
        }
    }
}

pub(super) struct Document<'a> {
    pub contents: SharedDocument<'a>,
    pub file: Option<PathBuf>,
    /// Its references are then URIs too, and never paths from its file.
    pub found_by_uri: bool,
}

/// The path without `.` and `..`, so that one file has one name.
pub fn tidy(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

/// The URI without its fragment, and the fragment.
pub(super) fn split_fragment(uri: &str) -> (&str, &str) {
    uri.split_once('#').unwrap_or((uri, ""))
}

/// Whether the text is a URI that needs no base.
pub fn has_scheme(uri: &str) -> bool {
    parse(split_fragment(uri).0).is_some_and(|uri| uri.scheme_str().is_some())
}

/// Resolves a reference that has no fragment against `base`, so that equal URIs are equal text.
/// What is no URI at all can still be a name, and stays as it is.
pub(super) fn join(base: &str, reference: &str) -> String {
    match (UriAbsoluteStr::new(base), parse(reference)) {
        (Ok(base), Some(reference)) => reference.resolve_against(base).and_normalize().to_string(),
        _ => reference.to_owned(),
    }
}

/// An absolute URI as [`join`] spells it, without its fragment.
pub(super) fn normalize(uri: &str) -> String {
    join("local:", split_fragment(uri).0)
}

/// What follows the folder of `base` in `uri`.
pub(super) fn relative_to<'a>(base: &str, uri: &'a str) -> Option<&'a str> {
    let folder = join(base, ".");
    uri.strip_prefix(&folder).filter(|_| folder.ends_with('/'))
}

/// The text with each `%XX` decoded.
pub fn percent_decode(text: &str) -> String {
    String::from_utf8_lossy(&decode_whatwg_bytes(text.as_bytes()).into_bytes()).into_owned()
}

/// Encodes what a file's name may hold and a URI may not, such as a space.
fn parse(reference: &str) -> Option<UriReferenceString> {
    let mut encoded = String::new();
    for (index, piece) in reference.split('%').enumerate() {
        if index > 0 {
            let is_escape = piece.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
            encoded += if is_escape { "%" } else { "%25" };
        }
        encoded += &PercentEncodedForUri::characters(piece).to_string();
    }
    // Brackets belong only around a host.
    let without_brackets = |_| encoded.replace('[', "%5B").replace(']', "%5D").parse();
    encoded.parse().or_else(without_brackets).ok()
}

#[cfg(test)]
mod tests {
    use super::join;

    #[test]
    fn joins_as_rfc_3986_does() {
        let cases = [
            ("g", "http://a/b/c/g"),
            (".", "http://a/b/c/"),
            ("..", "http://a/b/"),
            ("g/..", "http://a/b/c/"),
            ("?y", "http://a/b/c/d?y"),
            ("g?y/../x", "http://a/b/c/g?y/../x"),
            ("//g", "http://g"),
            ("../../../g", "http://a/g"),
            ("HTTP://A/x/%2e%2E/%7e", "http://a/~"),
            ("urn:x", "urn:x"),
            ("my é.json", "http://a/b/c/my%20%C3%A9.json"),
            ("my%20%c3%a9.json", "http://a/b/c/my%20%C3%A9.json"),
            ("[id] 100%.json", "http://a/b/c/%5Bid%5D%20100%25.json"),
        ];
        for (reference, expected) in cases {
            assert_eq!(join("http://a/b/c/d?q", reference), expected);
        }
    }
}
