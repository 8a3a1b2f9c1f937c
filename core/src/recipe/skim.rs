//! Walks a path through text that is known to be JSON.
//!
//! A parser would check again all that it passes, which costs as much as the first read did. This
//! only finds where each value ends, and has serde_json read those at the end of the path. The small
//! functions run for each token, so they are inlined.

use serde_json::{Map, Value};

use super::path::{Part, Selector, Slice};
use super::reach::Reach;

/// How far the parts of a path get in `json`. Text that is not JSON need not be noticed. A slice
/// and an index from the end need an array's length, and are left to a tree.
pub fn skim(parts: &[Part<'_>], json: &str) -> Option<Reach> {
    walk(parts, json.as_bytes()).map(|(reach, _)| reach)
}

/// Follows the path in the value at the start of `json`, and gives what comes after that value.
fn walk<'a>(parts: &[Part<'_>], json: &'a [u8]) -> Option<(Reach, &'a [u8])> {
    let Some((part, rest)) = parts.split_first() else {
        return parse(json).map(|(value, after)| (Reach::End(value), after));
    };
    let mut reach = Reach::Absent(rest.len());
    let mut follow = |json| {
        let after;
        (reach, after) = walk(rest, json)?;
        Some(after)
    };
    let after = match (&part.selector, token(json)?) {
        (Selector::Key(wanted), (b'{', inside)) => after_members(inside, |member| {
            let (is_wanted, value) = key_is(wanted, member)?;
            // Of a key that is there twice the last counts, as in a tree.
            if is_wanted { follow(value) } else { after_value(value) }
        }),
        (Selector::Index(wanted @ 0..), (b'[', inside)) => {
            let mut indices = 0..;
            after_members(inside, |item| {
                if indices.next()? == *wanted { follow(item) } else { after_value(item) }
            })
        }
        (Selector::Each(Slice::ALL), (b'[', inside)) => {
            let mut all = Vec::new();
            let after = after_members(inside, |item| {
                let (reach, after) = walk(rest, item)?;
                all.push(reach);
                Some(after)
            });
            reach = Reach::Each(0, all);
            after
        }
        (Selector::Index(_) | Selector::Each(_), (b'[', _)) => return None,
        (_, (first, _)) => {
            reach = Reach::stuck(parts, &of_kind(first));
            after_value(json)
        }
    };
    Some((reach, after?))
}

/// What follows an object or an array that has been opened. `pass` passes each member.
fn after_members<'a>(
    mut json: &'a [u8],
    mut pass: impl FnMut(&'a [u8]) -> Option<&'a [u8]>,
) -> Option<&'a [u8]> {
    if let (b'}' | b']', after) = token(json)? {
        return Some(after);
    }
    loop {
        match token(pass(json)?)? {
            (b',', next) => json = next,
            (_, after) => return Some(after),
        }
    }
}

/// Whether a member of an object has this key, and what follows its colon.
#[inline(always)]
fn key_is<'a>(wanted: &str, member: &'a [u8]) -> Option<(bool, &'a [u8])> {
    let (_, inside) = token(member)?;
    let (is_wanted, after) = match inside.split_at(plain_length(inside)) {
        (key, [b'"', after @ ..]) => (key == wanted.as_bytes(), after),
        _ => parse(member).map(|(key, after)| (key == wanted, after))?,
    };
    Some((is_wanted, token(after)?.1))
}

#[inline(always)]
fn after_value(mut json: &[u8]) -> Option<&[u8]> {
    let mut depth = 0_usize;
    loop {
        let first;
        (first, json) = token(json)?;
        match first {
            b'"' => json = after_string(json)?,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.checked_sub(1)?,
            b',' | b':' => {}
            _ => {
                let end = json.iter().position(|it| matches!(it, b',' | b'}' | b']'));
                json = &json[end.unwrap_or(json.len())..];
            }
        }
        if depth == 0 {
            return Some(json);
        }
    }
}

/// What follows a string that has been opened.
#[inline(always)]
fn after_string(mut json: &[u8]) -> Option<&[u8]> {
    loop {
        match json.get(plain_length(json)..)? {
            [b'"', after @ ..] => return Some(after),
            escape => json = escape.get(2..)?,
        }
    }
}

/// How many bytes come before a quote or a backslash. It looks at eight at a time.
#[inline(always)]
fn plain_length(json: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = json.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        // The first byte that is zero is the first to borrow, and so to gain a top bit.
        let zeros = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7);
        let marks = |byte: u8| zeros(u64::from_le_bytes(word) ^ (ONES * u64::from(byte)));
        let found = marks(b'"') | marks(b'\\');
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|it| !matches!(it, b'"' | b'\\')).count()
}

/// The first byte that is not white space, and what follows it.
#[inline(always)]
fn token(mut json: &[u8]) -> Option<(u8, &[u8])> {
    loop {
        match json.split_first()? {
            (..=b' ', after) => json = after,
            (&first, after) => return Some((first, after)),
        }
    }
}

/// The value at the start of `json`, and what follows it.
fn parse(json: &[u8]) -> Option<(Value, &[u8])> {
    let mut values = serde_json::Deserializer::from_slice(json).into_iter();
    let value = values.next()?.ok()?;
    Some((value, &json[values.byte_offset()..]))
}

/// A value of the same kind as one that starts with this byte.
fn of_kind(first: u8) -> Value {
    match first {
        b'{' => Map::new().into(),
        b'[' => Value::Array(Vec::new()),
        b'"' => "".into(),
        b't' | b'f' => true.into(),
        b'n' => Value::Null,
        _ => 0.into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::recipe::path::Path;

    fn paths(longest: usize) -> Vec<String> {
        let selectors = [".a", r#"["\u0062"]"#, r#"["\"é"]"#, "[*]", "[0]", "[1]", "[9]"];
        let longer = |paths: &Vec<String>| {
            Some(paths.iter().flat_map(|path| selectors.map(|it| format!("{path}{it}"))).collect())
        };
        let by_length = std::iter::successors(Some(vec!["s".to_owned()]), longer);
        by_length.take(longest + 1).flatten().collect()
    }

    fn assert_as_in_the_tree(json: &str, paths: &[String]) {
        let tree = serde_json::from_str(json).unwrap();
        for path in paths {
            let parts = Path::parse(path).unwrap().parts;
            assert_eq!(skim(&parts, json), Some(Reach::of(&parts, &tree)), "{path} in {json}");
        }
    }

    /// With repeated and escaped keys, punctuation in strings, and white space wherever it may be.
    fn any_json() -> impl Strategy<Value = String> {
        fn spaced(inner: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
            let space = || select(&["", "", " ", "\r\n\t"]);
            (space(), inner, space()).prop_map(|(before, it, after)| [before, &it, after].concat())
        }
        let string = r#""([a é,:\[\]{}!]{1,9}|\\["\\/n]|\\u0022){0,4}""#;
        let scalar = prop_oneof![string, r"null|true|false|-?[0-9](\.5)?([eE][+-]1)?|\[ \]|\{ \}"];
        spaced(scalar).prop_recursive(4, 32, 4, move |value| {
            let key = prop_oneof![4 => r#""(a|b|\\u0061|\\"é|ab)""#, 1 => string];
            let field = (spaced(key), value.clone()).prop_map(|(key, it)| format!("{key}:{it}"));
            spaced(prop_oneof![
                prop::collection::vec(value, 0..4).prop_map(|it| format!("[{}]", it.join(","))),
                prop::collection::vec(field, 0..4).prop_map(|it| format!("{{{}}}", it.join(","))),
            ])
        })
    }

    #[test]
    fn every_short_path_gets_as_far_in_text_as_in_the_tree() {
        let json = r#"{"a":0,"\u0061":[{"a":[1,null,"x"],"b":true},[[],{"a":-1}],null,1.5],"b":{"a":"x","b":[]}}"#;
        assert_as_in_the_tree(json, &paths(4));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::with_cases(300)
        })]

        #[test]
        fn a_path_gets_as_far_however_the_json_is_spelled(json in any_json()) {
            assert_as_in_the_tree(&json, &paths(3));
        }

        #[test]
        fn a_container_that_is_cut_short_has_no_reach(json in any_json()) {
            let json = format!("[{json}]");
            for path in paths(1) {
                let parts = Path::parse(&path).unwrap().parts;
                for (end, _) in json.char_indices() {
                    prop_assert_eq!(skim(&parts, &json[..end]), None, "{}", &json[..end]);
                }
            }
        }
    }
}
