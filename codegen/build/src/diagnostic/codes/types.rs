//! The `types/` codes: a JSON Schema that cannot become exact types.

use crate::diagnostic::Edit::{Add, Replace};

const FILE: &str = "order.schema.yaml";
const FOLDER: &[(&str, &str)] = &[(
    FILE,
    "\
$schema: https://json-schema.org/draft/2020-12/schema
type: object
properties:
  count: { type: integer }
  item: { $ref: '#/$defs/item' }
$defs:
  item: { type: string, pattern: '^[A-Z]+$' }
",
)];

codes! {
    INVALID_SCHEMA = Error("types/invalid-schema") {
        summary: "a keyword has a value that JSON Schema does not allow",
        explanation: "A validator would refuse the schema or ignore the keyword, so no type can \
            stand for it.",
        right: FOLDER,
        wrong: &[Replace(FILE, "type: integer", "type: int")],
    }
    UNRESOLVED_REF = Error("types/unresolved-ref") {
        summary: "a `$ref` leads nowhere",
        explanation: "A reference may lead into the same document, or to another local file by a \
            relative path. Nothing is fetched from the network: save such a schema beside this one.",
        right: FOLDER,
        wrong: &[Replace(FILE, "#/$defs/item", "#/$defs/items")],
    }
    UNSUPPORTED = Error("types/unsupported") {
        summary: "a schema has a rule that generated types cannot enforce",
        explanation: "A generated type accepts exactly what its schema accepts. Where that cannot \
            be done, the keyword is refused, and never dropped in silence.",
        right: FOLDER,
        wrong: &[Replace(FILE, "https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-03/schema#")],
    }
    PATTERN = Error("types/pattern") {
        summary: "a pattern is not a regular expression",
        explanation: "JSON Schema's patterns are those of ECMA-262, as in JavaScript.",
        right: FOLDER,
        wrong: &[Replace(FILE, "[A-Z]+", "[A-Z+")],
    }
    NAME_CLASH = Error("types/name-clash") {
        summary: "two schema files would become one module",
        explanation: "A `*.schema.*` file becomes the module `types::<stem>`, in whichever folder \
            it lies. Rename one of the files.",
        right: FOLDER,
        wrong: &[Add("old/order.schema.json", "{ \"type\": \"object\" }\n")],
    }
}
