//! The `limit/` codes: input that would take too much time or memory.

use super::syntax::{FOLDER, JSON, YAML};
use crate::diagnostic::Edit::{Repeat, Replace};

const CATALOG: &str = "books.tools.json";

codes! {
    FILE_SIZE = Error("limit/file-size") {
        summary: "a file is larger than 16 MiB",
        explanation: "Manifests, schemas, catalogs and prompts may each take 16 MiB. Split the \
            file, or remove what no recipe uses.",
        right: FOLDER,
        wrong: &[Repeat(YAML, "minimum: 1\n", "# sixteen bytes\n", 1 << 20)],
    }
    NESTING = Error("limit/nesting") {
        summary: "values are nested more than 128 levels deep",
        explanation: "Each array or object inside another is a level, also where a YAML alias puts \
            it there. In a schema, move the inner part to `$defs` and refer to it.",
        right: FOLDER,
        wrong: &[Repeat(JSON, "[", "[", 128)],
    }
    ALIAS_EXPANSION = Error("limit/alias-expansion") {
        summary: "YAML aliases expand to more than 16 MiB",
        explanation: "An alias stands for a copy of its anchor, so aliases of aliases multiply. \
            The size is worked out before any copy is made, with each copied key or value as at \
            least 8 bytes.",
        right: FOLDER,
        wrong: &[Replace(YAML, "minimum: 1", "\
a: &a [text, text, text, text, text, text, text, text, text, text]
b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
d: &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c]
e: &e [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d]
f: &f [*e, *e, *e, *e, *e, *e, *e, *e, *e, *e, *e, *e, *e, *e, *e]")],
    }
    OUTPUT_SIZE = Error("limit/output-size") {
        summary: "the bindings of a catalog would be too large",
        explanation: "With `JsonSchema`, each type has a copy of every schema that it reaches, so \
            the bindings grow as tools times schemas. A catalog may make 150,000 such copies, \
            counting each schema object. `check` gives this as a warning, since \
            recipes still run.",
        right: &[(CATALOG, "[{ \"name\": \"list\", \"inputSchema\": { \"anyOf\": [\n{}\n] } }]\n")],
        wrong: &[Repeat(CATALOG, "{}\n", "{}, {}, {}, {}, {}, {}, {}, {}, {}, {},\n", 15_000)],
    }
}
