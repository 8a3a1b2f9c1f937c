//! The regular expressions of JSON Schema, which are those of ECMA-262, and those of JSONPath.

mod automaton;
mod interoperable;
mod syntax;

use regress::Regex;

use self::automaton::Automaton;
use self::syntax::{Term, respell};

/// A compiled `pattern`.
pub struct Pattern {
    source: String,
    engine: Matcher,
    caveat: Option<String>,
}

enum Matcher {
    /// Backtracking, where that is known to take linear time.
    Tame(Regex),
    Linear(Automaton),
    Unbounded(Regex),
}

impl Matcher {
    /// `strict` is the pattern as Unicode mode takes it. If `regex` is of the older mode, that text is
    /// only near enough to judge its cost.
    fn new(regex: Regex, strict: &str, is_unicode: bool) -> Self {
        match Term::parse(strict) {
            Some(parts) if parts.is_tame() => Self::Tame(regex),
            Some(parts) if is_unicode => {
                Automaton::new(&parts).map_or(Self::Unbounded(regex), Self::Linear)
            }
            _ => Self::Unbounded(regex),
        }
    }
}

impl Pattern {
    /// Compiles in Unicode mode, with the spellings that only the older mode takes put right. If
    /// that fails it compiles in the older mode, and the error says why that fails too.
    pub fn new(source: &str) -> Result<Self, String> {
        let compiled = |engine, caveat| Ok(Self { source: source.to_owned(), engine, caveat });
        if let Ok(regex) = Regex::with_flags(source, "u") {
            return compiled(Matcher::new(regex, source, true), None);
        }
        let strict = respell(source);
        let foreign = strict.foreign.map(|syntax| {
            format!("`{syntax}` is not syntax of ECMA-262, so it is read as plain characters")
        });
        let cause = match Regex::with_flags(&strict.text, "u") {
            Ok(regex) => return compiled(Matcher::new(regex, &strict.text, true), foreign),
            Err(cause) => cause.to_string().to_lowercase(),
        };
        let lost = strict.needs_unicode.map(|syntax| {
            format!("Unicode mode refuses this pattern ({cause}), so `{syntax}` loses its meaning")
        });
        let regex = Regex::new(source).map_err(|cause| cause.to_string().to_lowercase())?;
        compiled(Matcher::new(regex, &strict.text, false), lost.or(foreign))
    }

    /// Compiles an I-Regexp (RFC 9485), as JSONPath's `match` and `search` take. It runs in linear
    /// time. If it `is_whole`, all of a text must fit it.
    ///
    /// # Errors
    ///
    /// If it has syntax that I-Regexp lacks, such as a backreference, or is too large.
    pub fn interoperable(source: &str, is_whole: bool) -> Result<Self, String> {
        let inner = interoperable::translate(source)?;
        let text = if is_whole { format!("^(?:{inner})$") } else { inner };
        let automaton = Term::parse(&text).and_then(|parts| Automaton::new(&parts));
        let too_large = "it is too large, once each counted repetition is written out";
        let engine = Matcher::Linear(automaton.ok_or(too_large)?);
        Ok(Self { source: source.to_owned(), engine, caveat: None })
    }

    /// The pattern as it is written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Why it may not match what its author meant it to.
    pub fn caveat(&self) -> Option<&str> {
        self.caveat.as_deref()
    }

    /// Whether some text may take more than linear time.
    pub fn may_be_slow(&self) -> bool {
        matches!(self.engine, Matcher::Unbounded(_))
    }

    /// Whether it matches anywhere in the text.
    pub fn matches(&self, text: &str) -> bool {
        match &self.engine {
            Matcher::Tame(regex) | Matcher::Unbounded(regex) => regex.find(text).is_some(),
            Matcher::Linear(automaton) => automaton.matches(text),
        }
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

    #[test]
    fn a_text_that_would_make_backtracking_run_for_ever_is_judged() {
        let text = "a".repeat(50_000) + "!";
        for source in
            ["^(a+)+$", "^(a|a)*$", "a*a*a*b", "(a|a){40}b", r"^(?=(\w+)*$)", r"(?<=b(\p{L}+)+)!"]
        {
            let pattern = Pattern::new(source).unwrap();
            assert!(!pattern.may_be_slow() && !pattern.matches(&text), "{source}");
        }
        for (source, is_slow) in
            [(r"^(a+)+\1$", true), ("(a{1,900}){1,900}", true), (r"^(a)b\1$", false)]
        {
            assert_eq!(Pattern::new(source).unwrap().may_be_slow(), is_slow, "{source}");
        }
    }

    #[test]
    fn an_i_regexp_matches_the_whole_or_any_part() {
        for (source, text, is_whole, is_inside) in [
            ("a|bc", "abc", false, true),
            ("a.c", "a\u{2028}c", true, true),
            ("a.c", "a\rc", false, false),
            (r"[-\p{Lu}\]a-c/]{2,}", "É-]b/", true, true),
            (r"[^a-]\.", "-.", false, false),
            ("^b", "ab", false, false),
            ("", "a", false, true),
            ("(a+)+b", &"a".repeat(50_000), false, false),
        ] {
            let matches =
                |is_whole| Pattern::interoperable(source, is_whole).unwrap().matches(text);
            assert_eq!((matches(true), matches(false)), (is_whole, is_inside), "{source}");
        }
        for source in ["(", "a)", "[]", "[a", "a{2,1}", "a{,2}", "^*", r"\b", r"\p{Greek}", "\\"] {
            assert!(Pattern::interoperable(source, false).is_err(), "{source}");
        }
    }

    fn any_pattern() -> impl Strategy<Value = String> {
        let leaf = r"[ab.é^$]|\\[bBdWs]|\[\^?[a\\]\]b?\]|\\p\{L\}|\\x61|\\u00e9|\\ud83d\\ude00|";
        leaf.prop_recursive(4, 16, 3, |inner| {
            let parts = prop::collection::vec(inner.clone(), 1..4);
            prop_oneof![
                (parts, r"\|?").prop_map(|(parts, between)| parts.join(&between)),
                (inner.clone(), r"\?(:|<?[=!])|").prop_map(|(it, kind)| format!("({kind}{it})")),
                (inner, r"([*+?]|\{2,?\}|\{[01],2\})\??")
                    .prop_map(|(it, count)| format!("(?:{it}){count}")),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::with_cases(2000)
        })]

        #[test]
        fn the_automaton_agrees_with_backtracking(
            source in any_pattern(),
            texts in prop::collection::vec("[aab1 é😀\n]{0,5}", 20),
        ) {
            if let Ok(regex) = Regex::with_flags(&source, "u") {
                let automaton = Automaton::new(&Term::parse(&source).unwrap()).unwrap();
                for text in texts {
                    prop_assert_eq!(automaton.matches(&text), regex.find(&text).is_some(), "{}", text);
                }
            }
        }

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
