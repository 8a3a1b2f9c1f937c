//! The `catalog/` codes: tool lists, OpenAPI documents and overrides.

use crate::diagnostic::Edit::{Add, Replace};

const TOOLS: &str = "books.tools.yaml";
const OVERRIDES: &str = "books.overrides.yaml";
const OPENAPI: &str = "shop.openapi.yaml";

const FOLDER: &[(&str, &str)] = &[
    (
        TOOLS,
        "\
tools:
  - name: list_books
    inputSchema:
      properties: { genre: { type: string } }
  - name: count_books
    inputSchema: { properties: {} }
",
    ),
    (
        OVERRIDES,
        "\
version: 1
tools:
  list_books:
    route: GET /books/{genre}
    readOnly: true
",
    ),
];

const API: &[(&str, &str)] = &[(
    OPENAPI,
    "\
openapi: 3.1.0
info: { title: Shop, version: '1' }
paths:
  /orders:
    get:
      operationId: list_orders
      parameters:
        - { name: customer, in: query, schema: { type: string } }
",
)];

codes! {
    INVALID = Error("catalog/invalid") {
        summary: "part of a catalog is missing or has the wrong type",
        explanation: "A `*.tools.*` file is the result of MCP's `tools/list`: a `tools` array \
            whose entries each have a `name` and an `inputSchema`. In an OpenAPI document, only \
            the parts that make up a tool are checked.",
        right: FOLDER,
        wrong: &[Replace(TOOLS, "name: count_books", "title: count_books")],
    }
    VERSION = Error("catalog/version") {
        summary: "a file is of a version that agentbind does not read",
        explanation: "agentbind reads Swagger 2.0, OpenAPI 3.0 to 3.2, and version 1 of the overrides format.",
        right: API,
        wrong: &[Replace(OPENAPI, "openapi: 3.1.0", "openapi: 4.0.0")],
    }
    DUPLICATE_NAME = Error("catalog/duplicate-name") {
        summary: "two catalogs, or two tools of one catalog, have the same name",
        explanation: "A catalog is named by the stem of its file, and becomes `tools::<stem>`, \
            whichever folder it is in.",
        right: FOLDER,
        wrong: &[Replace(TOOLS, "count_books", "list_books")],
    }
    NAME_CLASH = Error("catalog/name-clash") {
        summary: "two names of tools or catalogs become the same Rust module",
        explanation: "Names are put in snake_case. A tool gets a \
            number instead, unless a `rename` asks for the name. To part two tools without editing \
            their catalog, give one of them a `rename` in an overrides file.",
        right: FOLDER,
        wrong: &[Replace(OVERRIDES, "readOnly: true", "rename: count_books")],
    }
    BROKEN_TOOL = Warning("catalog/broken-tool") {
        summary: "a tool that nothing uses has an error, and is left out of the bindings",
        explanation: "One faulty tool of a server should not cost you the others. It is an error, \
            with its own code, once a recipe calls the tool or the settings name it. An \
            `inputSchema` or `outputSchema` in an overrides file stands in for a faulty one.",
        right: FOLDER,
        wrong: &[Replace(TOOLS, "{ properties: {} }", "{ properties: null }")],
    }
    FIRST_PAGE = Warning("catalog/first-page") {
        summary: "a tool list has a `nextCursor`",
        explanation: "The server has more tools than the file holds. `agentbind catalog pull` \
            saves every page.",
        right: FOLDER,
        wrong: &[Replace(TOOLS, "tools:", "nextCursor: page-2\ntools:")],
    }
    UNSUPPORTED = Warning("catalog/unsupported") {
        summary: "a part of an OpenAPI document is not followed",
        explanation: "The message says which, and why. An optional part is left out, and an \
            operation that requires one gives no tool.",
        right: API,
        wrong: &[Replace(OPENAPI, "in: query", "in: path")],
    }
    UNKNOWN_TOOL = Error("catalog/unknown-tool") {
        summary: "an overrides file names a tool that no catalog has",
        explanation: "Overrides are merged into the catalogs of their own folder. Only in a folder \
            with no catalog do they bring tools of their own.",
        right: FOLDER,
        wrong: &[Replace(OVERRIDES, "list_books", "list_book")],
    }
    UNKNOWN_KEY = Error("catalog/unknown-key") {
        summary: "an overrides file has a key that is not part of the format",
        explanation: "A tool can have `route`, `readOnly`, `idempotent`, `idempotencyKey`, `secret`, \
            `inputSchema`, `outputSchema`, `inferred`, `rename`, `arrays`, `body`, `pages`, \
            `optional` and `required`.",
        right: FOLDER,
        wrong: &[Replace(OVERRIDES, "readOnly", "read_only")],
    }
    BAD_ROUTE = Error("catalog/bad-route") {
        summary: "a route is not a method and a path",
        explanation: "A route is an HTTP method in capitals, a space, and a path below the base \
            URL, with `{name}` for each path parameter. It has no query.",
        right: FOLDER,
        wrong: &[Replace(OVERRIDES, "{genre}", "{genre")],
    }
    UNKNOWN_PARAMETER = Error("catalog/unknown-parameter") {
        summary: "a route or `secret` names a parameter that the tool does not have",
        explanation: "The name is spelled as in the tool's input schema.",
        right: FOLDER,
        wrong: &[Replace(OVERRIDES, "{genre}", "{genra}")],
    }
    UNKNOWN_FIELD = Error("catalog/unknown-field") {
        summary: "a path in an overrides file finds nothing in the tool's result",
        explanation: "Such a path starts inside the result, as in `rows[*].price`.",
        right: FOLDER,
        wrong: &[Replace(OVERRIDES, "readOnly: true", "outputSchema: { properties: { title: {} } }\n    optional: [titel]")],
    }
    CONFLICT = Error("catalog/conflict") {
        summary: "two overrides files disagree",
        explanation: "Several files can add to one tool, but not give one key two values. An \
            `outputSchema` that is marked `inferred` gives way to any other.",
        right: FOLDER,
        wrong: &[Add("more.overrides.yaml", "tools:\n  list_books: { readOnly: false }\n")],
    }
}
