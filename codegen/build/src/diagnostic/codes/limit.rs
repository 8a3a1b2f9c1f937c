//! The `limit/` codes: input that would take too much time or memory.

use super::syntax::{FOLDER, JSON, YAML};
use crate::diagnostic::Edit::{Repeat, Replace};

const CATALOG: &str = "books.tools.json";
const RECIPES: &str = "books.recipes.yaml";
const NESTED: &str = "\
version: '1'
generated_at: '2026-01-05T09:00:00Z'
recipes:
  - id: nest
    title: Nest a value
    description: Builds an object.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: build holds the object.
    steps:
      - id: build
        tool: builtin:data
        description: Build it.
        depends_on: []
        input_map: {}
        fixed_params: { field_a: 1 }
        transport: mcp
        external_call: none
";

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
    RECIPE_SIZE = Error("limit/recipe-size") {
        summary: "a recipe is too large with the recipes that it runs",
        explanation: "Recipes may run inside a recipe to a depth of 8, and make 10,000 steps with \
            its own. The type of what such a recipe or a `builtin:data` step gives may be made of \
            200,000 schemas, nested 100 levels deep, and a name in such a step may have 40 parts.",
        right: &[(RECIPES, NESTED), (CATALOG, "[{ \"name\": \"list\", \"inputSchema\": {} }]\n")],
        wrong: &[Repeat(RECIPES, "field", "field.", 60)],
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
