//! The drafts of JSON Schema: where they differ, their vocabularies, and what their meta-schemas
//! ask of a schema.
//!
//! A tool that takes a schema as an argument refers to them, and nobody keeps a local copy.

use serde_json::{Map, Value, json};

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

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum MetaSchema {
    V4,
    V6,
    V7,
    V2019,
    V2020,
}

/// The document at `uri`, if it is one of them.
pub(super) fn meta_schema(uri: &str) -> Option<Value> {
    let path = uri.split_once("://")?.1.strip_prefix("json-schema.org/")?;
    let (folder, part) = match path.split_once("/meta/") {
        Some((folder, name)) => {
            (folder, Some(Vocabularies::named(folder.strip_prefix("draft/")?, name)?))
        }
        None => (path.strip_suffix("/schema")?, None),
    };
    let draft = match folder {
        "draft-04" => MetaSchema::V4,
        "draft-06" => MetaSchema::V6,
        "draft-07" => MetaSchema::V7,
        "draft/2019-09" => MetaSchema::V2019,
        "draft/2020-12" => MetaSchema::V2020,
        _ => return None,
    };
    let mut document = whole(draft);
    document["$schema"] = format!("https://json-schema.org/{folder}/schema").into();
    if let (Some(part), Value::Object(properties)) = (part, &mut document["properties"]) {
        properties.retain(|keyword, _| part.define(keyword) == Some(true));
    }
    Some(document)
}

fn whole(draft: MetaSchema) -> Value {
    let (mut document, schema) = match draft {
        MetaSchema::V2020 => {
            (json!({ "$dynamicAnchor": "meta" }), json!({ "$dynamicRef": "#meta" }))
        }
        MetaSchema::V2019 => (json!({ "$recursiveAnchor": true }), json!({ "$recursiveRef": "#" })),
        _ => (json!({}), json!({ "$ref": "#" })),
    };
    let of_type = |name: &str| json!({ "type": name });
    let matching = |pattern: &str| json!({ "type": "string", "pattern": pattern });
    let map = |values: &Value| json!({ "type": "object", "additionalProperties": values });
    let schemas = json!({ "type": "array", "minItems": 1, "items": schema });
    let mut names = json!({ "type": "array", "items": of_type("string"), "uniqueItems": true });
    if draft == MetaSchema::V4 {
        names["minItems"] = 1.into();
    }
    let count = json!({ "type": "integer", "minimum": 0 });
    let one_type = json!({ "enum": super::keywords::TYPES });
    let types = json!({ "type": "array", "items": one_type, "minItems": 1, "uniqueItems": true });

    // Other schemas refer to these by name.
    let counts = if draft == MetaSchema::V4 { "positiveInteger" } else { "nonNegativeInteger" };
    document[if draft < MetaSchema::V2019 { "definitions" } else { "$defs" }] = json!({
        counts: count,
        format!("{counts}Default0"): count,
        "schemaArray": schemas,
        "simpleTypes": one_type,
        "stringArray": names,
    });

    // A later rule for a keyword replaces an earlier one.
    let mut rules = vec![
        ("$id $schema $ref $comment title description pattern format", of_type("string")),
        ("contentMediaType contentEncoding", of_type("string")),
        ("readOnly writeOnly uniqueItems", of_type("boolean")),
        ("examples enum", of_type("array")),
        ("type", json!({ "anyOf": [one_type, types] })),
        ("multipleOf", json!({ "type": "number", "exclusiveMinimum": 0 })),
        ("minimum maximum exclusiveMinimum exclusiveMaximum", of_type("number")),
        ("minLength maxLength minItems maxItems minProperties maxProperties", count.clone()),
        ("required", names.clone()),
        ("items contains additionalProperties propertyNames if then else not", schema.clone()),
        ("allOf anyOf oneOf", schemas.clone()),
        ("definitions properties patternProperties", map(&schema)),
        ("dependencies", map(&json!({ "anyOf": [schema, names] }))),
    ];
    if draft >= MetaSchema::V2019 {
        rules.extend([
            ("$id", matching("^[^#]*#?$")),
            ("$anchor $dynamicAnchor $recursiveAnchor", matching("^[A-Za-z_][-A-Za-z0-9._]*$")),
            ("$dynamicRef $recursiveRef", of_type("string")),
            ("$vocabulary", map(&of_type("boolean"))),
            ("$defs dependentSchemas", map(&schema)),
            ("deprecated", of_type("boolean")),
            ("minContains maxContains", count),
            ("dependentRequired", map(&names)),
            ("prefixItems", schemas.clone()),
            ("unevaluatedItems unevaluatedProperties contentSchema", schema.clone()),
        ]);
    }
    if draft <= MetaSchema::V2019 {
        rules.push(("items", json!({ "anyOf": [schema, schemas] })));
        rules.push(("additionalItems", schema.clone()));
    }
    if draft == MetaSchema::V2019 {
        rules.push(("$anchor", matching("^[A-Za-z][-A-Za-z0-9.:_]*$")));
        rules.push(("$recursiveAnchor", of_type("boolean")));
    }
    if draft == MetaSchema::V4 {
        let or_boolean = json!({ "anyOf": [of_type("boolean"), schema] });
        rules.extend([
            ("id", of_type("string")),
            ("default", json!({})),
            ("exclusiveMinimum exclusiveMaximum", of_type("boolean")),
            ("additionalItems additionalProperties", or_boolean),
            ("enum", json!({ "type": "array", "minItems": 1, "uniqueItems": true })),
        ]);
        document["dependencies"] =
            json!({ "exclusiveMinimum": ["minimum"], "exclusiveMaximum": ["maximum"] });
    }
    let each = rules.iter().flat_map(|(keywords, rule)| {
        keywords.split(' ').map(|keyword| (keyword.to_owned(), rule.clone()))
    });
    let properties: Map<_, _> = each.filter(|(keyword, _)| since(keyword) <= draft).collect();
    document["title"] = "JsonSchema".into();
    document["type"] =
        if draft == MetaSchema::V4 { "object".into() } else { json!(["object", "boolean"]) };
    document["properties"] = properties.into();
    document
}

/// The first draft that has a keyword, where the rules above do not say.
fn since(keyword: &str) -> MetaSchema {
    match keyword {
        "$id" | "$ref" | "examples" | "contains" | "propertyNames" => MetaSchema::V6,
        "$comment" | "readOnly" | "writeOnly" | "if" | "then" | "else" => MetaSchema::V7,
        "contentMediaType" | "contentEncoding" => MetaSchema::V7,
        "$dynamicAnchor" | "$dynamicRef" | "prefixItems" => MetaSchema::V2020,
        _ => MetaSchema::V4,
    }
}
