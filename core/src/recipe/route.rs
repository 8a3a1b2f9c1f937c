//! The syntax of a REST route, such as `GET /screen/{preset}`.

use super::syntax::SyntaxError;
use super::words::Method;

/// Where a tool is reached over REST, below the base URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route<'a> {
    /// The HTTP method.
    pub method: Method,
    /// The path, which starts with `/` and holds a `{name}` for each path parameter.
    pub path: &'a str,
}

impl<'a> Route<'a> {
    /// Reads a route.
    pub fn parse(text: &'a str) -> Result<Self, SyntaxError> {
        let Some((method, path)) = text.split_once(' ') else {
            let message = "a route is a method and a path, as in `GET /screen/{preset}`";
            return Err(SyntaxError::new(message, 0..text.len()));
        };
        let method = method
            .parse()
            .map_err(|error| SyntaxError::new(format!("{error}"), 0..method.len()))?;
        let path = path.trim_start_matches(' ');
        let start = text.len() - path.len();
        if !path.starts_with('/') {
            let message = "the path of a route starts with `/`; the client supplies the base URL";
            return Err(SyntaxError::new(message, start..text.len()));
        }
        check_characters(text, start)?;
        check_segments(path, start)?;
        Ok(Self { method, path })
    }

    /// The names of the path parameters, in order.
    pub fn parameters(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.path.split(['{', '}']).skip(1).step_by(2)
    }
}

fn check_characters(text: &str, start: usize) -> Result<(), SyntaxError> {
    let unclosed = |open: usize| SyntaxError::new("this `{` is never closed", open..open + 1);
    let mut open = None;
    for (offset, character) in text.char_indices().skip_while(|&(offset, _)| offset < start) {
        match (character, open) {
            ('{', None) => open = Some(offset),
            ('{' | '/', Some(open)) => return Err(unclosed(open)),
            ('}', Some(open)) if open + 1 == offset => {
                return Err(SyntaxError::new("a parameter needs a name", open..offset + 1));
            }
            ('}', Some(_)) => open = None,
            ('?', None) => {
                let message = "a route has no query; parameters are added to it for each call";
                return Err(SyntaxError::new(message, offset..text.len()));
            }
            ('}' | '#' | '\\' | ' ', None) => {
                return Err(SyntaxError::unexpected(text, offset, "in a route"));
            }
            _ if character.is_control() => {
                return Err(SyntaxError::unexpected(text, offset, "in a route"));
            }
            _ => {}
        }
    }
    open.map_or(Ok(()), |open| Err(unclosed(open)))
}

fn check_segments(path: &str, mut offset: usize) -> Result<(), SyntaxError> {
    for segment in path.split('/') {
        if is_dot_segment(segment) {
            let message = "a route cannot hold `.` or `..`, which could leave the base URL";
            return Err(SyntaxError::new(message, offset..offset + segment.len()));
        }
        offset += segment.len() + 1;
    }
    Ok(())
}

/// Whether a URL parser takes this segment for `.` or `..`, which it does even when encoded.
pub fn is_dot_segment(segment: &str) -> bool {
    [".", "..", "%2e", ".%2e", "%2e.", "%2e%2e"]
        .iter()
        .any(|dots| dots.eq_ignore_ascii_case(segment))
}
