//! Questions about text that may or may not be JSON.

use std::collections::HashSet;

use serde::de::IgnoredAny;

/// Whether it starts as an object or an array does.
pub(crate) fn starts_like_container(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

/// Whether all that keeps it from being JSON is that it stops too soon.
pub(crate) fn ends_early(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof())
}

/// The first key that an object has twice. A tree keeps only the last of them.
pub(crate) fn repeated_key(json: &str) -> Option<String> {
    // The keys of each object that is open.
    let (mut open, mut rest) = (Vec::<HashSet<String>>::new(), json);
    loop {
        rest = &rest[rest.find(['{', '}', '"'])?..];
        let mut length = 1;
        if rest.starts_with('{') {
            open.push(HashSet::new());
        } else if rest.starts_with('}') {
            open.pop();
        } else {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            let string = strings.next()?.ok()?;
            length = strings.byte_offset();
            if rest[length..].trim_start().starts_with(':')
                && let Some(key) = open.last_mut()?.replace(string)
            {
                return Some(key);
            }
        }
        rest = &rest[length..];
    }
}
