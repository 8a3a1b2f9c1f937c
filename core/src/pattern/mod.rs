//! The regular expressions of JSON Schema, which are those of ECMA-262.

mod respell;

use regress::Regex;

use self::respell::respell;

/// A compiled `pattern`.
pub struct Pattern {
    source: String,
    regex: Regex,
    caveat: Option<String>,
}

impl Pattern {
    /// Compiles in Unicode mode, with the spellings that only the older mode takes put right. If
    /// that fails it compiles in the older mode, and the error says why that fails too.
    pub fn new(source: &str) -> Result<Self, String> {
        let compiled = |regex, caveat| Ok(Self { source: source.to_owned(), regex, caveat });
        if let Ok(regex) = Regex::with_flags(source, "u") {
            return compiled(regex, None);
        }
        let strict = respell(source);
        let foreign = strict.foreign.map(|syntax| {
            format!("`{syntax}` is not syntax of ECMA-262, so it is read as plain characters")
        });
        let cause = match Regex::with_flags(&strict.text, "u") {
            Ok(regex) => return compiled(regex, foreign),
            Err(cause) => cause.to_string().to_lowercase(),
        };
        let lost = strict.needs_unicode.map(|syntax| {
            format!("Unicode mode refuses this pattern ({cause}), so `{syntax}` loses its meaning")
        });
        let regex = Regex::new(source).map_err(|cause| cause.to_string().to_lowercase())?;
        compiled(regex, lost.or(foreign))
    }

    /// The pattern as it is written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Why it may not match what its author meant it to.
    pub fn caveat(&self) -> Option<&str> {
        self.caveat.as_deref()
    }

    /// Whether it matches anywhere in the text.
    pub fn matches(&self, text: &str) -> bool {
        self.regex.find(text).is_some()
    }
}

/// Whether a pattern that is used once matches. One that does not compile matches nothing.
pub fn matches(source: &str, text: &str) -> bool {
    Pattern::new(source).is_ok_and(|pattern| pattern.matches(text))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_older_spelling_leaves_the_rest_of_a_pattern_its_meaning() {
        let cases = [
            (r"^[\p{L}\_]+$", "änn_b", "{p}"),
            (r"^\p{Lu}\-\P{L}\ \é$", "Ä-1 é", "p{Lu}-P{L} é"),
            (r"^[\p{L}-.]+$", "é-.", "{"),
            (r"^[+-\p{L}]+$", "+-é", ","),
            (r"^[\p{L}\!-\#]+$", "é\"", "-"),
            (r"^{\p{N}{2}}]$", "{12}]", "{p{N}}}]"),
            (r"^\u{1F600}\:$", "😀:", "u:"),
            (r"^(?<a>\p{L})\:\k<a>\1$", "é:éé", "é:ée"),
            (r"^a{1\,2}$", "a{1,2}", "a"),
            (r"^\101(?=b)?b$", "Ab", "101b"),
        ];
        for (source, fits, differs) in cases {
            let pattern = Pattern::new(source).unwrap();
            assert!(pattern.matches(fits) && !pattern.matches(differs), "{source}");
            assert_eq!(pattern.caveat(), None, "{source}");
        }
    }

    #[test]
    fn syntax_that_is_read_as_plain_characters_is_named() {
        let cases = [
            (r"\Aa\z", r"`\A`"),
            (r"\pL", r"`\p`"),
            (r"\x{41}", r"`\x`"),
            (r"[\h]", r"`\h`"),
            (r"\p{Alnum}", r"`\p{Alnum}`"),
            (r"\p{L}\101", r"`\p{L}`"),
            ("[[:alpha:]]", "`[:alpha:]`"),
            ("[a-z&&[^b]]", "`&&[`"),
            ("a{,5}", "`{,5}`"),
        ];
        for (source, named) in cases {
            let pattern = Pattern::new(source).unwrap();
            assert!(pattern.caveat().is_some_and(|it| it.contains(named)), "{source}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(500))]

        #[test]
        fn what_the_older_mode_takes_matches_as_it_does_there(
            source in r"(\\[-_:,\]wdbAck1x]|[-a1,:^.*?(){}\[\]]|\[\\w-|\{1\}){1,7}",
            texts in prop::collection::vec(r"[-a1A_,:.^{}\[\]\\ck]{0,3}", 30),
        ) {
            if let Ok(older) = Regex::new(&source) {
                let pattern = Pattern::new(&source).unwrap();
                for text in texts {
                    prop_assert_eq!(pattern.matches(&text), older.find(&text).is_some(), "{}", text);
                }
            }
        }
    }
}
