//! The regular expressions of JSON Schema, which are those of ECMA-262.

/// A compiled `pattern`.
pub struct Pattern {
    source: String,
    regex: regress::Regex,
}

impl Pattern {
    /// Compiles in Unicode mode, unless only the older mode takes it. The error says why neither does.
    pub fn new(source: &str) -> Result<Self, String> {
        let regex =
            regress::Regex::with_flags(source, "u").or_else(|_| regress::Regex::new(source));
        let regex = regex.map_err(|cause| cause.to_string().to_lowercase())?;
        Ok(Self { source: source.to_owned(), regex })
    }

    /// The pattern as it is written.
    pub fn source(&self) -> &str {
        &self.source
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
