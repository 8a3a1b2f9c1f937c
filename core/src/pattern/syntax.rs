//! The syntax of a pattern: rewrites ECMA-262's older one for Unicode mode, and reads the structure
//! of what regress has accepted.
//!
//! Without this, one needless escape such as `\_` would cost a pattern its `\p{L}`.

/// Deeper patterns are left to regress, so that nothing here overflows the stack.
const MAX_DEPTH: usize = 64;

pub(super) enum Term<'a> {
    /// The source of what matches one character: a letter, an escape, a class or `.`.
    Character(&'a str),
    Anchor(Assertion),
    Look {
        is_behind: bool,
        is_negated: bool,
        inner: Box<Self>,
    },
    Backreference,
    Sequence(Vec<Self>),
    Choice(Vec<Self>),
    Repeat {
        inner: Box<Self>,
        min: usize,
        max: Option<usize>,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Assertion {
    Start,
    End,
    Boundary,
    NoBoundary,
}

impl<'a> Term<'a> {
    /// `None` for syntax that is not known here, such as the flags of a group.
    pub fn parse(source: &'a str) -> Option<Self> {
        let mut parser = Parser { rest: source, depth: 0 };
        parser.choice().filter(|_| parser.rest.is_empty())
    }

    /// Whether backtracking is sure to take linear time, in which case it is also the quicker way.
    pub fn is_tame(&self) -> bool {
        let (loops, choices) = self.freedom();
        loops.saturating_add((!self.is_anchored()).into()) <= 1 && choices <= 4
    }

    fn is_anchored(&self) -> bool {
        match self {
            Self::Anchor(Assertion::Start) => true,
            Self::Sequence(parts) => parts.first().is_some_and(Self::is_anchored),
            Self::Choice(parts) => parts.iter().all(Self::is_anchored),
            _ => false,
        }
    }

    /// How many repetitions of a free length, and how many small choices, one attempt may pass.
    fn freedom(&self) -> (usize, usize) {
        let add = |a: (usize, usize), b: (usize, usize)| {
            (a.0.saturating_add(b.0), a.1.saturating_add(b.1))
        };
        match self {
            Self::Character(_) | Self::Anchor(_) => (0, 0),
            Self::Backreference => (1, 0),
            Self::Look { inner, .. } => inner.freedom(),
            Self::Sequence(parts) => parts.iter().map(Self::freedom).fold((0, 0), add),
            Self::Choice(parts) => {
                let most = parts
                    .iter()
                    .map(Self::freedom)
                    .fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
                add(most, (0, (parts.len() > 1).into()))
            }
            Self::Repeat { inner, min, max } => {
                let ((loops, choices), times) = (inner.freedom(), max.unwrap_or(usize::MAX));
                let own = match times.saturating_sub(*min) {
                    0 => (0, 0),
                    1 => (0, 1),
                    _ => (1, 0),
                };
                add(own, (loops.saturating_mul(times), choices.saturating_mul(times)))
            }
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn until(&mut self, end: char) -> Option<&'a str> {
        let (before, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(before)
    }

    fn choice(&mut self) -> Option<Term<'a>> {
        let mut branches = Vec::new();
        loop {
            let mut parts = Vec::new();
            while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
                let term = self.term()?;
                parts.push(self.repeated(term)?);
            }
            branches.push(Term::Sequence(parts));
            if !self.eat("|") {
                return Some(Term::Choice(branches));
            }
        }
    }

    fn term(&mut self) -> Option<Term<'a>> {
        let anchors = [
            ("^", Assertion::Start),
            ("$", Assertion::End),
            (r"\b", Assertion::Boundary),
            (r"\B", Assertion::NoBoundary),
        ];
        if let Some((_, anchor)) = anchors.into_iter().find(|(text, _)| self.eat(text)) {
            return Some(Term::Anchor(anchor));
        }
        let length = match self.rest.as_bytes() {
            [b'(', ..] => return self.group(),
            [b'\\', b'k', b'<', ..] => return self.until('>').map(|_| Term::Backreference),
            [b'\\', b'1'..=b'9', ..] => {
                self.rest = self.rest[1..].trim_start_matches(|c: char| c.is_ascii_digit());
                return Some(Term::Backreference);
            }
            [b'[', inside @ ..] => {
                let mut is_escaped = false;
                2 + inside.iter().position(|&byte| {
                    let ends = byte == b']' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    ends
                })?
            }
            [b'\\', b'p' | b'P' | b'u', b'{', ..] => self.rest.find('}')? + 1,
            [b'\\', b'u', ..] if self.starts_with_surrogates() => 12,
            [b'\\', b'u', ..] => 6,
            [b'\\', b'x', ..] => 4,
            [b'\\', b'c', ..] => 3,
            [b'\\', ..] => 2,
            _ => self.rest.chars().next()?.len_utf8(),
        };
        self.take(length).map(Term::Character)
    }

    /// Two such escapes are one character.
    fn starts_with_surrogates(&self) -> bool {
        let unit = |at: usize| {
            u16::from_str_radix(self.rest.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok()
        };
        matches!((unit(0), unit(6)), (Some(0xD800..0xDC00), Some(0xDC00..0xE000)))
    }

    fn group(&mut self) -> Option<Term<'a>> {
        let look = ["(?=", "(?!", "(?<=", "(?<!"].into_iter().find(|start| self.eat(start));
        let is_open = look.is_some()
            || self.eat("(?:")
            || self.eat("(?<") && self.until('>').is_some()
            || !self.rest.starts_with("(?") && self.eat("(");
        self.depth += 1;
        let inner = (is_open && self.depth <= MAX_DEPTH).then(|| self.choice())??;
        self.depth -= 1;
        self.eat(")").then(|| match look {
            Some(start) => Term::Look {
                is_behind: start.contains('<'),
                is_negated: start.contains('!'),
                inner: inner.into(),
            },
            None => inner,
        })
    }

    fn repeated(&mut self, inner: Term<'a>) -> Option<Term<'a>> {
        let (min, max) = match ["*", "+", "?", "{"].into_iter().find(|sign| self.eat(sign)) {
            None => return Some(inner),
            Some("*") => (0, None),
            Some("+") => (1, None),
            Some("?") => (0, Some(1)),
            Some(_) => {
                let counts = self.until('}')?;
                let (min, max) = counts.split_once(',').unwrap_or((counts, counts));
                (min.parse().ok()?, if max.is_empty() { None } else { Some(max.parse().ok()?) })
            }
        };
        // Laziness changes which match is found, and not whether there is one.
        self.eat("?");
        Some(Term::Repeat { inner: inner.into(), min, max })
    }
}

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
