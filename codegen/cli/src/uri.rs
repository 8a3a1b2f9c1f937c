//! Paths as URIs, for SARIF and the language server.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A `file:` URI for an absolute path, and a relative reference for any other.
pub fn from_path(path: &Path) -> String {
    if let Ok(url) = url::Url::from_file_path(path) {
        return url.into();
    }
    let segments = path.components().filter(|component| *component != Component::CurDir);
    let segments: Vec<_> = segments
        .map(|segment| percent_encode(segment.as_os_str().as_encoded_bytes(), RESERVED).to_string())
        .collect();
    if segments.is_empty() { ".".to_owned() } else { segments.join("/") }
}

/// The path of a `file:` URI.
pub fn to_path(uri: &str) -> Option<PathBuf> {
    url::Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}
