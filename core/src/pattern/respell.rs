//! Rewrites a pattern in ECMA-262's older syntax so that Unicode mode accepts it.
//!
//! Without this, one needless escape such as `\_` would cost a pattern its `\p{L}`.

/// A pattern with no needless escape, no bare bracket and no range that ends in a class.
#[derive(Default)]
pub(super) struct Respelled<'a> {
    pub text: String,
    /// The first thing that is syntax only in other engines, such as `\A`.
    pub foreign: Option<&'a str>,
    /// The first thing that is syntax only in Unicode mode, such as `\p{L}`.
    pub needs_unicode: Option<&'a str>,
    rest: &'a str,
}

pub(super) fn respell(source: &str) -> Respelled<'_> {
    let mut pattern = Respelled { rest: source, ..Respelled::default() };
    while let Some(next) = pattern.rest.chars().next() {
        match next {
            '\\' => pattern.escape(false),
            '[' => pattern.class(),
            '{' => pattern.brace(),
            '}' | ']' => pattern.literal(next),
            _ => pattern.copy(next.len_utf8()),
        }
    }
    pattern
}

impl<'a> Respelled<'a> {
    fn copy(&mut self, length: usize) {
        let (copied, rest) = self.rest.split_at(length);
        self.text += copied;
        self.rest = rest;
    }

    /// Writes the next character by its number, so that it joins no syntax around it.
    fn literal(&mut self, next: char) {
        self.text.extend(next.escape_unicode());
        self.rest = &self.rest[next.len_utf8()..];
    }

    /// The rest up to and with `close`, if it starts with `open` and all between them is `inner`.
    fn enclosed(&self, open: &str, inner: fn(char) -> bool, close: &str) -> Option<&'a str> {
        let after = self.rest.strip_prefix(open)?.trim_start_matches(inner).strip_prefix(close)?;
        Some(&self.rest[..self.rest.len() - after.len()])
    }

    fn brace(&mut self) {
        match self.enclosed("{", |c| c.is_ascii_digit() || c == ',', "}") {
            Some(count) if count.starts_with("{,") => {
                self.foreign.get_or_insert(count);
                self.literal('{');
            }
            Some(count) if count != "{}" && count.matches(',').count() < 2 => {
                self.copy(count.len());
            }
            _ => self.literal('{'),
        }
    }

    fn class(&mut self) {
        self.copy(if self.rest.starts_with("[^") { 2 } else { 1 });
        while !self.rest.is_empty() && !self.rest.starts_with(']') {
            let first = self.rest;
            self.member();
            if let Some(last) = self.rest.strip_prefix('-').filter(|it| !it.starts_with(']')) {
                if is_set(first) || is_set(last) {
                    self.literal('-');
                } else {
                    self.copy(1);
                }
                self.member();
            }
        }
        self.copy(self.rest.len().min(1));
    }

    fn member(&mut self) {
        self.foreign = self.foreign.or(self.enclosed("[:", |c| c.is_ascii_lowercase(), ":]"));
        self.foreign = self.foreign.or(self.rest.starts_with("&&[").then_some("&&["));
        match self.rest.chars().next() {
            Some('\\') => self.escape(true),
            Some(next) => self.literal(next),
            None => {}
        }
    }

    fn escape(&mut self, in_class: bool) {
        let rest = self.rest;
        let Some(escaped) = rest[1..].chars().next() else { return self.copy(1) };
        let followed_by = |count: usize, fits: fn(&u8) -> bool| {
            let following = rest.as_bytes().get(2..2 + count)?;
            following.iter().all(fits).then_some(2 + count)
        };
        let length = match escaped {
            'p' | 'P' | 'u' if rest[2..].starts_with('{') => {
                let braced = self.enclosed(&rest[..3], |c| c != '}', "}");
                self.needs_unicode = self.needs_unicode.or(braced);
                braced.map(str::len)
            }
            'u' => followed_by(4, u8::is_ascii_hexdigit),
            'x' => followed_by(2, u8::is_ascii_hexdigit),
            'c' => followed_by(1, u8::is_ascii_alphabetic),
            'k' if !in_class => followed_by(1, |next| *next == b'<'),
            'B' if !in_class => Some(2),
            _ => "bdDsSwWfnrtv0123456789".contains(escaped).then_some(2),
        };
        if let Some(length) = length {
            return self.copy(length);
        }
        if escaped.is_ascii_alphabetic() {
            self.foreign.get_or_insert(&rest[..2]);
        }
        // A stray `\c` is not the letter, so it is left to the older mode.
        if escaped == 'c' {
            return self.copy(2);
        }
        self.rest = &rest[1..];
        self.literal(escaped);
    }
}

/// Whether the text starts with an escape that stands for many characters.
fn is_set(text: &str) -> bool {
    text.strip_prefix('\\')
        .is_some_and(|it| it.starts_with(['d', 'D', 's', 'S', 'w', 'W', 'p', 'P']))
}
