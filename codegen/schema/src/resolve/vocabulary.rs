//! The vocabularies of drafts 2019-09 and 2020-12, of which a meta-schema may choose some.

use serde_json::Value;

use super::Dialect;

/// The keywords of each vocabulary of 2020-12, with their older spellings.
const VOCABULARIES: [(&str, &str); 7] = [
    (
        "core",
        "$id $schema $ref $anchor $dynamicRef $dynamicAnchor $recursiveRef $recursiveAnchor \
         $vocabulary $comment $defs",
    ),
    (
        "applicator",
        "prefixItems items additionalItems contains additionalProperties properties \
         patternProperties dependentSchemas propertyNames if then else allOf anyOf oneOf not",
    ),
    ("unevaluated", "unevaluatedItems unevaluatedProperties"),
    (
        "validation",
        "type const enum multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength \
         minLength pattern maxItems minItems uniqueItems maxContains minContains maxProperties \
         minProperties required dependentRequired",
    ),
    ("meta-data", "title description default deprecated readOnly writeOnly examples"),
    ("format-annotation", "format"),
    ("content", "contentEncoding contentMediaType contentSchema"),
];

/// A set of the standard vocabularies, with a bit for each.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Vocabularies(u8);

impl Vocabularies {
    const ALL: Self = Self(u8::MAX);

    /// What one vocabulary of a draft holds. 2019-09 divides and names them a little differently.
    pub fn named(draft: &str, name: &str) -> Option<Self> {
        let bit = |name| VOCABULARIES.iter().position(|it| it.0 == name).map(|index| 1 << index);
        let bits = match (draft, name) {
            ("2019-09", "applicator") => bit("applicator")? | bit("unevaluated")?,
            ("2019-09", "format") | ("2020-12", "format-assertion") => bit("format-annotation")?,
            ("2019-09" | "2020-12", _) => bit(name)?,
            _ => return None,
        };
        Some(Self(bits))
    }

    /// Whether one of them defines the keyword. `None` if no vocabulary does.
    pub fn define(self, keyword: &str) -> Option<bool> {
        let index = VOCABULARIES.iter().position(|it| it.1.split(' ').any(|it| it == keyword))?;
        Some(self.0 & (1 << index) != 0)
    }
}

/// A dialect, and the parts of it that are in use.
#[derive(Clone, Copy)]
pub(super) struct Language {
    pub dialect: Dialect,
    pub asserts_formats: bool,
    vocabularies: Vocabularies,
}

impl From<Dialect> for Language {
    fn from(dialect: Dialect) -> Self {
        Self { dialect, asserts_formats: false, vocabularies: Vocabularies::ALL }
    }
}

impl Language {
    /// The language of a meta-schema with this `$vocabulary`, or the unknown one that it requires.
    pub fn declared(dialect: Dialect, vocabulary: &Value) -> Result<Self, &str> {
        let Some(listed) = vocabulary.as_object().filter(|_| dialect == Dialect::Draft2020) else {
            return Ok(dialect.into());
        };
        let mut language = Self { vocabularies: Vocabularies(0), ..dialect.into() };
        for (uri, is_required) in listed {
            let path = uri.strip_prefix("https://json-schema.org/draft/");
            let (draft, name) = path.and_then(|it| it.split_once("/vocab/")).unwrap_or_default();
            match Vocabularies::named(draft, name) {
                Some(known) => language.vocabularies.0 |= known.0,
                None if is_required == false => continue,
                None => return Err(uri),
            }
            language.asserts_formats |=
                is_required == true && matches!(name, "format" | "format-assertion");
        }
        Ok(language)
    }

    /// Whether the keyword means anything. Those of the core always do.
    pub fn knows(self, keyword: &str) -> bool {
        let in_use = || {
            let spelling = if keyword == "dependencies" { "dependentSchemas" } else { keyword };
            keyword.starts_with('$') || self.vocabularies.define(spelling) != Some(false)
        };
        self.dialect.knows(keyword) && (self.vocabularies == Vocabularies::ALL || in_use())
    }
}
