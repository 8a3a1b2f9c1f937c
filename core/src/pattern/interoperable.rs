//! Checks an I-Regexp (RFC 9485), and writes it in the syntax of ECMA-262.
//!
//! `^` and `$` are anchors, as they are after the RFC's own mapping and in JSONPath's compliance suite.

const MAX_LENGTH: usize = 1000;
const MAX_DEPTH: usize = 32;

/// Each general category of Unicode, with the second letters that it may have.
const CATEGORIES: [(char, &str); 7] = [
    ('L', "lmotu"),
    ('M', "cen"),
    ('N', "dlo"),
    ('P', "cdefios"),
    ('Z', "lps"),
    ('S', "ckmo"),
    ('C', "cfno"),
];

/// The error says what is wrong, as a clause.
pub(super) fn translate(source: &str) -> Result<String, String> {
    if source.chars().count() > MAX_LENGTH {
        return Err(format!("it has more than {MAX_LENGTH} characters"));
    }
    let mut it = Translator { rest: source, out: String::new() };
    let (mut depth, mut may_repeat) = (0, false);
    while let Some(next) = it.next() {
        match next {
            '(' if it.rest.starts_with('?') => {
                return Err("`(?` starts a lookaround or a flag, and a pattern has neither".into());
            }
            '(' if depth == MAX_DEPTH => {
                return Err(format!("it has more than {MAX_DEPTH} levels of groups"));
            }
            '(' => (depth, it.out) = (depth + 1, it.out + "(?:"),
            ')' if depth > 0 => (depth, it.out) = (depth - 1, it.out + ")"),
            ')' | ']' | '}' => return Err(format!("`{next}` closes nothing; write `[\\{next}]`")),
            '*' | '+' | '?' | '{' if !may_repeat => {
                return Err(format!("`{next}` follows nothing that it could repeat"));
            }
            '{' => it.counts()?,
            '*' | '+' | '?' | '|' | '^' | '$' => it.out.push(next),
            '.' => it.out += r"[^\n\r]",
            '[' => it.class()?,
            _ => drop(it.member(next)?),
        }
        may_repeat = !"(|^$*+?{".contains(next);
    }
    if depth > 0 { Err("a `(` is never closed".into()) } else { Ok(it.out) }
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, sign: char) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn counts(&mut self) -> Result<(), String> {
        let wrong = "a count is `{2}`, `{2,}` or `{2,5}`, with the lower number first";
        let (counts, rest) = self.rest.split_once('}').ok_or(wrong)?;
        let number = |text: &str| text.parse::<u32>().ok().filter(|_| !text.starts_with('+'));
        let (min, max) = counts.split_once(',').unwrap_or((counts, counts));
        number(min).filter(|&min| max.is_empty() || number(max) >= Some(min)).ok_or(wrong)?;
        self.out.extend(["{", counts, "}"]);
        self.rest = rest;
        Ok(())
    }

    fn class(&mut self) -> Result<(), String> {
        let open = if self.eat('^') { "[^" } else { "[" };
        self.out += open;
        let (unclosed, mut is_first) = ("a `[` is never closed", true);
        loop {
            match self.next().ok_or(unclosed)? {
                ']' if !is_first => break,
                '-' if is_first || self.rest.starts_with(']') => self.out += r"\-",
                sign @ ('[' | ']' | '-') => return Err(format!("`{sign}` needs a `\\` there")),
                next => {
                    let low = self.member(next)?;
                    if !self.rest.starts_with("-]") && self.eat('-') {
                        self.out.push('-');
                        let next = self.next().ok_or(unclosed)?;
                        if low.is_none() || self.member(next)? < low || "[-".contains(next) {
                            return Err("a range goes from a character to a later one".into());
                        }
                    }
                }
            }
            is_first = false;
        }
        self.out.push(']');
        Ok(())
    }

    /// Writes a character, which it gives, or a category of them.
    fn member(&mut self, first: char) -> Result<Option<char>, String> {
        let escaped =
            (first == '\\').then(|| self.next().ok_or("it ends in a `\\`")).transpose()?;
        let character = match escaped {
            None => first,
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some(sign) if "()*+-.?[\\]^{|}".contains(sign) => sign,
            Some(letter @ ('p' | 'P')) => return self.category(letter).map(|()| None),
            Some(other) => {
                let help = match other {
                    'd' => "; write `[0-9]`",
                    'w' => "; write `[A-Za-z0-9_]`",
                    's' => r"; write `[ \t\r\n]`",
                    '$' => "; write `[$]`",
                    '1'..='9' | 'k' => ", since a backreference needs backtracking",
                    _ => "",
                };
                return Err(format!("`\\{}` is not in I-Regexp{help}", other.escape_debug()));
            }
        };
        self.out.extend(character.escape_unicode());
        Ok(Some(character))
    }

    fn category(&mut self, letter: char) -> Result<(), String> {
        let is_known = |name: &str| {
            let mut seconds =
                CATEGORIES.iter().filter_map(|it| Some((name.strip_prefix(it.0)?, it.1)));
            seconds.any(|(second, all)| second.len() < 2 && all.contains(second))
        };
        let braced = self.rest.strip_prefix('{').and_then(|it| it.split_once('}'));
        let (name, rest) = braced.filter(|(name, _)| is_known(name)).ok_or_else(|| {
            format!("`\\{letter}` takes a general category of Unicode, as in `\\{letter}{{Lu}}`")
        })?;
        self.out += &format!("\\{letter}{{{name}}}");
        self.rest = rest;
        Ok(())
    }
}
