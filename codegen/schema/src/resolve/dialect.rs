//! The drafts of JSON Schema, and where they differ.

/// How to read a schema that has no `$schema`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// Draft 4.
    Draft4,
    /// Drafts 6 and 7.
    Draft7,
    /// Drafts 2019-09 and 2020-12, and OpenAPI 3.1. Older spellings are read too.
    #[default]
    Draft2020,
    /// The Schema Object of OpenAPI 3.0.
    OpenApi30,
    /// The Schema Object of Swagger 2.0, and a parameter that is written like one.
    Swagger20,
}

impl Dialect {
    /// The dialect that a value of `$schema` names.
    pub(super) fn named(uri: &str) -> Option<Self> {
        let uri = uri.split_once("://")?.1.trim_start_matches("www.");
        if uri.starts_with("spec.openapis.org/oas/3.") {
            return Some(Self::Draft2020);
        }
        let path = uri.strip_prefix("json-schema.org/")?.trim_end_matches('#');
        match path.trim_end_matches("schema").trim_end_matches('/') {
            "draft-04" => Some(Self::Draft4),
            "draft-06" | "draft-07" | "draft/draft-07" => Some(Self::Draft7),
            "draft/2019-09" | "draft/2020-12" | "" => Some(Self::Draft2020),
            _ => None,
        }
    }

    /// Before 2019-09, whatever stands beside a `$ref` is ignored.
    pub(super) fn ref_hides_siblings(self) -> bool {
        self != Self::Draft2020
    }

    pub(super) fn id_keyword(self) -> &'static str {
        if self == Self::Draft4 { "id" } else { "$id" }
    }

    /// Whether the keyword means anything in this dialect.
    pub(super) fn knows(self, keyword: &str) -> bool {
        let since_2019 = matches!(
            keyword,
            "prefixItems"
                | "minContains"
                | "maxContains"
                | "dependentRequired"
                | "dependentSchemas"
                | "unevaluatedItems"
                | "unevaluatedProperties"
                | "$dynamicRef"
                | "$recursiveRef"
        );
        self == Self::Draft2020 || !since_2019
    }
}
