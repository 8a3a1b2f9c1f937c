//! Rewrites one schema object in the canonical form, keyword by keyword.

use agentbind_core::pattern::Pattern;
use agentbind_core::schema::{ASSERTED_FORMAT, DEFINITIONS};
use serde_json::{Map, Value, json};

use super::discriminator::{DISCRIMINATOR, UNIONS};
use super::index::DocumentPointer;
use super::keywords::{self, BadKeyword, Nesting, applicator, is_annotation};
use super::library::NotFound;
use super::{Dialect, DynamicScope, Resolver};
use crate::Problem;
use crate::ProblemKind::{self, DoubtfulPattern, Invalid, UnresolvedRef, Unsupported};

type Keywords = Map<String, Value>;

#[derive(Clone, Copy)]
struct RewriteScope<'s> {
    resource: usize,
    scope: &'s DynamicScope,
    /// Whether this schema is a member of a child's `allOf`.
    is_extended: bool,
}

impl Resolver<'_> {
    pub(super) fn rewrite_at(&mut self, at: &DocumentPointer, scope: &DynamicScope) -> Value {
        let document = self.index.documents[at.document].contents.clone();
        let context =
            RewriteScope { resource: self.index.resource_of(at), scope, is_extended: false };
        let source = |at: &DocumentPointer| document.pointer(&at.pointer).unwrap_or(&Value::Null);
        let Some(parent) = self.parent_of_base(at) else {
            return self.rewrite(source(at), at, context);
        };
        let mut base = source(&parent).as_object().cloned().unwrap_or_default();
        base.retain(|keyword, _| keyword != DISCRIMINATOR && !UNIONS.contains(&keyword.as_str()));
        self.rewrite(&base.into(), &parent, context)
    }

    fn rewrite(
        &mut self,
        schema: &Value,
        at: &DocumentPointer,
        context: RewriteScope<'_>,
    ) -> Value {
        let Value::Object(source) = schema else {
            if !schema.is_boolean() {
                self.refuse(Invalid, at, "a schema must be an object, `true` or `false`".into());
            }
            return Value::Bool(schema != false);
        };
        let scope;
        let mut context = context;
        if let Some(resource) = self.index.resource_at(at) {
            scope = self.enter(resource, context.scope);
            context = RewriteScope { resource, scope: &scope, ..context };
        }
        let language = self.index.resources[context.resource].language;
        let hides = language.dialect.ref_hides_siblings() && source.contains_key("$ref");
        let mut canonical = Keywords::new();
        let family = match source.contains_key(DISCRIMINATOR) {
            true => self.family(at, context.scope),
            false => Ok(Vec::new()),
        };
        let family = family.unwrap_or_else(|cause| {
            self.not_found(Unsupported, &at.child(DISCRIMINATOR), cause);
            Vec::new()
        });
        let is_child = self.is_child(source, at);
        for keyword in source.keys() {
            let hidden =
                (hides && keyword != "$ref" || !family.is_empty()) && !is_annotation(keyword);
            let is_extended = match keyword.as_str() {
                "$ref" => context.is_extended || is_child && !hides,
                "allOf" => is_child,
                _ => false,
            };
            let context = RewriteScope { is_extended, ..context };
            if !hidden
                && language.knows(keyword)
                && let Err((kind, message)) =
                    self.keyword(keyword, source, at, context, &mut canonical)
            {
                self.refuse(kind, &at.child(keyword), message);
            }
        }
        if !family.is_empty() {
            canonical.insert("anyOf".to_owned(), family.into());
        } else if self.is_api {
            self.mark_branches(at, &mut canonical);
        }
        let nullable =
            if language.dialect == Dialect::Swagger20 { "x-nullable" } else { "nullable" };
        if [nullable, "nullable"].iter().any(|it| source.get(*it) == Some(&Value::Bool(true))) {
            allow_null(&mut canonical);
        }
        Value::Object(canonical)
    }

    fn keyword(
        &mut self,
        keyword: &str,
        source: &Keywords,
        at: &DocumentPointer,
        context: RewriteScope<'_>,
        canonical: &mut Keywords,
    ) -> Result<(), BadKeyword> {
        let value = &source[keyword];
        let is_set = |flag: &str| source.get(flag) == Some(&Value::Bool(true));
        let asserts_formats =
            self.assert_formats || self.index.resources[context.resource].language.asserts_formats;
        let is_swagger =
            self.index.resources[context.resource].language.dialect == Dialect::Swagger20;
        let renamed = match (keyword, value) {
            // A parameter says so of itself.
            ("required", Value::Bool(_)) if is_swagger => return Ok(()),
            ("type", _) if is_swagger && value == "file" => {
                canonical
                    .extend([("type".into(), "string".into()), ("format".into(), "binary".into())]);
                return Ok(());
            }
            ("contentMediaType", _) if self.is_api && !source.contains_key("contentEncoding") => {
                canonical.extend(
                    (!source.contains_key("format")).then(|| ("format".into(), "binary".into())),
                );
                return Ok(());
            }
            ("format", _) if is_swagger && source.get("type").is_some_and(|it| it == "file") => {
                return Ok(());
            }
            ("$schema", Value::String(uri)) => {
                if let Err(cause) = self.index.library.language(uri) {
                    self.not_found(Unsupported, &at.child(keyword), cause);
                }
                return Ok(());
            }
            ("$ref" | "$dynamicRef" | "$recursiveRef", _) => {
                let text =
                    value.as_str().ok_or((Invalid, format!("`{keyword}` must be a string")))?;
                let target = self.locate(keyword, text, context.resource, context.scope);
                let target =
                    target.map(|it| if context.is_extended { self.extended(it) } else { it });
                match target.and_then(|target| self.define(target, context.scope)) {
                    Ok(name) => add(canonical, "$ref", format!("{DEFINITIONS}{name}").into()),
                    Err(cause) => self.not_found(UnresolvedRef, &at.child(keyword), cause),
                }
                return Ok(());
            }
            ("dependencies", Value::Object(dependencies)) => {
                for (name, needs) in dependencies {
                    let (keyword, needs) = if keywords::is_names(needs) {
                        ("dependentRequired", needs.clone())
                    } else {
                        (
                            "dependentSchemas",
                            self.rewrite(needs, &at.child(keyword).child(name), context),
                        )
                    };
                    add(canonical, keyword, json!({ name: needs }));
                }
                return Ok(());
            }
            ("format", Value::String(format)) if asserts_formats => {
                if !matches!(format.as_str(), "date-time" | "date" | "time") {
                    return Err((Unsupported, format!("the format `{format}` cannot be enforced")));
                }
                add(canonical, ASSERTED_FORMAT, value.clone());
                keyword
            }
            ("pattern", Value::String(pattern)) => {
                self.check_pattern(pattern, &at.child(keyword));
                keyword
            }
            ("items", Value::Array(_)) => "prefixItems",
            ("additionalItems", _) if source.get("items").is_some_and(Value::is_array) => "items",
            ("minimum", _) if is_set("exclusiveMinimum") => "exclusiveMinimum",
            ("maximum", _) if is_set("exclusiveMaximum") => "exclusiveMaximum",
            ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_)) => return Ok(()),
            _ => keyword,
        };
        if let Some(holds) = applicator(renamed) {
            let subschemas = self.subschemas(keyword, holds, value, &at.child(keyword), context)?;
            add(canonical, renamed, subschemas);
        } else if keywords::check(keyword, value)? {
            add(canonical, renamed, value.clone());
        }
        Ok(())
    }

    fn not_found(&mut self, kind: ProblemKind, at: &DocumentPointer, cause: NotFound) {
        self.problems.push(Problem { url: cause.url, ..self.problem(kind, at, cause.message) });
    }

    fn check_pattern(&mut self, source: &str, at: &DocumentPointer) {
        match Pattern::new(source) {
            Ok(pattern) => match pattern.caveat() {
                Some(caveat) => {
                    self.warnings.push(self.problem(DoubtfulPattern, at, caveat.into()))
                }
                None if pattern.may_be_slow() => {
                    let message =
                        "this pattern needs backtracking, so some texts may take very long";
                    self.warnings.push(self.problem(ProblemKind::SlowPattern, at, message.into()));
                }
                None => {}
            },
            Err(cause) => {
                let message = format!("`{source}` is not an ECMA-262 regular expression: {cause}");
                self.refuse(ProblemKind::Pattern, at, message);
            }
        }
    }

    fn subschemas(
        &mut self,
        keyword: &str,
        holds: Nesting,
        value: &Value,
        at: &DocumentPointer,
        context: RewriteScope<'_>,
    ) -> Result<Value, BadKeyword> {
        match (holds, value) {
            (Nesting::One, _) => Ok(self.rewrite(value, at, context)),
            (Nesting::List, Value::Array(list)) if !list.is_empty() || !keyword.ends_with("Of") => {
                let rewrite = |(index, schema): (usize, _)| {
                    self.rewrite(schema, &at.child(&index.to_string()), context)
                };
                Ok(list.iter().enumerate().map(rewrite).collect())
            }
            (Nesting::List, _) => {
                Err((Invalid, format!("`{keyword}` must be a list of one or more schemas")))
            }
            (Nesting::Named, Value::Object(named)) => {
                let mut schemas = Keywords::new();
                for (name, schema) in named {
                    let at = at.child(name);
                    if keyword == "patternProperties" {
                        self.check_pattern(name, &at);
                    }
                    schemas.insert(name.clone(), self.rewrite(schema, &at, context));
                }
                Ok(Value::Object(schemas))
            }
            (Nesting::Named, _) => {
                Err((Invalid, format!("`{keyword}` must be an object of schemas")))
            }
        }
    }
}

/// Adds a keyword. Two spellings of one keyword both hold.
fn add(canonical: &mut Keywords, keyword: &str, value: Value) {
    if !canonical.contains_key(keyword) {
        canonical.insert(keyword.to_owned(), value);
    } else if let Value::Array(all) = canonical.entry("allOf").or_insert(json!([])) {
        all.push(json!({ keyword: value }));
    }
}

/// OpenAPI's `nullable`. It is also written beside `$ref` and `allOf`, where there is no `type`.
fn allow_null(canonical: &mut Keywords) {
    let composed =
        ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|key| canonical.contains_key(*key));
    match canonical.get_mut("type").filter(|_| !composed) {
        Some(Value::Array(types)) if types.contains(&json!("null")) => {}
        Some(Value::Array(types)) => types.push(json!("null")),
        Some(single) if single != "null" => *single = json!([single.take(), "null"]),
        Some(_) => {}
        None => {
            let (annotations, rules): (Keywords, Keywords) = std::mem::take(canonical)
                .into_iter()
                .partition(|(keyword, _)| is_annotation(keyword));
            *canonical = annotations;
            if !rules.is_empty() {
                canonical.insert("anyOf".to_owned(), json!([rules, { "type": "null" }]));
            }
        }
    }
}
