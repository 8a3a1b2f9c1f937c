//! JSON Pointers (RFC 6901).

use std::borrow::Cow;

/// The pointer of an object's property. The key may hold `/` and `~`.
pub fn join(parent: &str, key: &str) -> String {
    let mut pointer = String::with_capacity(parent.len() + 1 + key.len());
    pointer.push_str(parent);
    pointer.push('/');
    pointer.push_str(&escape(key));
    pointer
}

/// A key as a pointer writes it.
pub fn escape(key: &str) -> Cow<'_, str> {
    // Build scripts are not optimized, and there a search by characters is much slower.
    if key.as_bytes().contains(&b'~') || key.as_bytes().contains(&b'/') {
        key.replace('~', "~0").replace('/', "~1").into()
    } else {
        key.into()
    }
}

/// The keys and indexes on the way to a value.
pub fn segments(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    pointer.split('/').skip(1).map(unescape)
}

/// The pointer of the parent, and the last key or index. The root has neither.
pub fn split_last(pointer: &str) -> Option<(&str, Cow<'_, str>)> {
    pointer.rsplit_once('/').map(|(parent, last)| (parent, unescape(last)))
}

/// The key that a segment of a pointer stands for.
pub fn unescape(segment: &str) -> Cow<'_, str> {
    if segment.contains('~') {
        segment.replace("~1", "/").replace("~0", "~").into()
    } else {
        segment.into()
    }
}
