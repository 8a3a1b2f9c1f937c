//! The header `Link`.

/// A header that is not a list of links, in which the next one might hide.
#[derive(Debug, PartialEq)]
pub(super) struct Malformed;

/// The target of the first link whose relations hold `next`, as RFC 8288 writes them.
pub(super) fn next_link(mut header: &str) -> Result<Option<&str>, Malformed> {
    loop {
        let link = header.trim_start_matches([',', ' ', '\t']);
        if link.is_empty() {
            return Ok(None);
        }
        let (target, rest) =
            link.strip_prefix('<').and_then(|it| it.split_once('>')).ok_or(Malformed)?;
        let (mut is_quoted, mut is_escaped, mut start) = (false, false, 0);
        let mut relations = None;
        header = "";
        for (at, character) in rest.char_indices().chain([(rest.len(), ',')]) {
            match character {
                _ if std::mem::take(&mut is_escaped) => {}
                '\\' => is_escaped = is_quoted,
                '"' => is_quoted = !is_quoted,
                ';' | ',' if !is_quoted => {
                    let pair = rest[start..at].split_once('=');
                    relations =
                        relations.or(pair.filter(|it| it.0.trim().eq_ignore_ascii_case("rel")));
                    start = at + 1;
                    if character == ',' {
                        header = &rest[at..];
                        break;
                    }
                }
                _ => {}
            }
        }
        let mut words = relations.into_iter().flat_map(|(_, it)| it.split(['"', ' ', '\t']));
        if words.any(|word| word.eq_ignore_ascii_case("next")) {
            return Ok(Some(target.trim()));
        } else if is_quoted {
            return Err(Malformed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Malformed, next_link};

    #[test]
    fn the_next_link_is_found_however_it_is_written() {
        for (header, next) in [
            (r#"</a?p=2>; rel="next", </a?p=9>; rel="last""#, Some("/a?p=2")),
            (r#"</a?p=1>; rel="prev",</a?ids=1,2;3>;REL=Next"#, Some("/a?ids=1,2;3")),
            (r#"</a>; title="x, <y>; rel=next", </b>; rel="last next""#, Some("/b")),
            (r#"</a>; title="\"; rel=next"; rel=prev"#, None),
            (r#"</a>; rel="next-archive""#, None),
            ("", None),
        ] {
            assert_eq!(next_link(header), Ok(next), "{header}");
        }
        for header in [r#"</a>; rel="next"#, "/a?p=2; rel=next", "</a>; rel=prev, </b; rel=next"] {
            assert_eq!(next_link(header), Err(Malformed), "{header}");
        }
    }
}
