//! The parts of RFC 3986 and RFC 6901 that `$id` and `$ref` need.

/// The URI without its fragment, and the fragment.
pub(super) fn split_fragment(uri: &str) -> (&str, &str) {
    uri.split_once('#').unwrap_or((uri, ""))
}

pub(super) fn has_scheme(uri: &str) -> bool {
    uri.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    })
}

/// All of `uri` up to and with its last slash.
pub(super) fn folder(uri: &str) -> &str {
    let path = uri.split('?').next().unwrap_or(uri);
    &uri[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

/// Resolves a reference that has no fragment against `base`.
pub(super) fn join(base: &str, reference: &str) -> String {
    if reference.is_empty() {
        return base.to_owned();
    }
    if has_scheme(reference) {
        return reference.to_owned();
    }
    let scheme = base.find(':').map_or(0, |colon| colon + 1);
    if reference.starts_with("//") {
        return format!("{}{reference}", &base[..scheme]);
    }
    let path_start = match base[scheme..].strip_prefix("//") {
        Some(rest) => scheme + 2 + rest.find('/').unwrap_or(rest.len()),
        None => scheme,
    };
    let (origin, base_path) = base.split_at(path_start);
    let inherited = if reference.starts_with('/') { "" } else { folder(base_path) };
    let path = format!("{inherited}{reference}");
    let mut segments = Vec::new();
    for segment in path.trim_start_matches('/').split('/') {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    format!("{origin}/{}", segments.join("/"))
}

/// The text with each `%XX` decoded.
pub fn percent_decode(text: &str) -> String {
    let mut bytes = Vec::new();
    let mut at = 0;
    while let Some(&byte) = text.as_bytes().get(at) {
        let digits = text.get(at + 1..at + 3).filter(|_| byte == b'%');
        let decoded = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(decoded.unwrap_or(byte));
        at += if decoded.is_some() { 3 } else { 1 };
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::join;

    #[test]
    fn joins_as_rfc_3986_does() {
        let cases = [
            ("g", "http://a/b/c/g"),
            ("./g/", "http://a/b/c/g/"),
            ("/g", "http://a/g"),
            ("//g", "http://g"),
            ("../../../g", "http://a/g"),
            ("urn:x", "urn:x"),
        ];
        for (reference, expected) in cases {
            assert_eq!(join("http://a/b/c/d?q", reference), expected);
        }
    }
}
