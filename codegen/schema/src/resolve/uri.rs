//! The URIs of `$id` and `$ref`, which authors write less strictly than RFC 3986 does.

use iri_string::percent_encode::PercentEncodedForUri;
use iri_string::percent_encode::decode::decode_whatwg_bytes;
use iri_string::types::{UriAbsoluteStr, UriReferenceString};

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
