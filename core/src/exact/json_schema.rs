//! `JsonSchema` for generated types.

use std::hash::{DefaultHasher, Hash, Hasher};

use schemars::{Schema, SchemaGenerator};
use serde_json::Value;

#[doc(hidden)]
#[macro_export]
macro_rules! __exact_json_schema {
    ($name:ident, $schema:literal) => {
        impl $crate::exact::__support::schemars::JsonSchema for $name {
            fn schema_name() -> ::std::borrow::Cow<'static, str> {
                ::core::stringify!($name).into()
            }

            fn schema_id() -> ::std::borrow::Cow<'static, str> {
                ::core::concat!(::core::module_path!(), "::", ::core::stringify!($name)).into()
            }

            fn json_schema(
                generator: &mut $crate::exact::__support::schemars::SchemaGenerator,
            ) -> $crate::exact::__support::schemars::Schema {
                $crate::exact::__support::json_schema($schema, generator)
            }
        }
    };
}

/// A type's canonical schema, with its definitions moved to where the generator keeps them.
pub fn json_schema(canonical: &str, generator: &mut SchemaGenerator) -> Schema {
    let mut schema: Value = serde_json::from_str(canonical).unwrap_or(Value::Bool(true));
    if let Some(definitions) = schema.get("$defs") {
        // Other types put their definitions there too, and may use the same names.
        let mut hasher = DefaultHasher::new();
        definitions.hash(&mut hasher);
        let prefix = format!("{:08x}_", hasher.finish() >> 32);
        let home = generator.settings().definitions_path.trim_matches(['#', '/']);
        let moved =
            canonical.replace(r##""$ref":"#/$defs/"##, &format!(r##""$ref":"#/{home}/{prefix}"##));
        schema = serde_json::from_str(&moved).unwrap_or(schema);
        if let Some(Value::Object(definitions)) =
            schema.as_object_mut().and_then(|root| crate::remove_key(root, "$defs"))
        {
            let renamed =
                definitions.into_iter().map(|(name, schema)| (format!("{prefix}{name}"), schema));
            generator.definitions_mut().extend(renamed);
        }
    }
    schema.try_into().unwrap_or_default()
}
