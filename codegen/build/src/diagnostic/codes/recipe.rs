//! The `recipe/` codes.

pub use super::keys::{
    AMBIGUOUS_CONDITION, ARRAY_GAP, BAD_INDEX, BAD_INPUT, BAD_OPEN, IMPOSSIBLE_CONDITION,
    INCOMPLETE_PARAMETER, NEVER_TOLERATED, NO_PAGING, NOT_REPEATABLE, NOT_TEXT, OPTIONAL_INPUT,
    REQUIRED_PARAMETER, UNBOUNDED_COST, UNKNOWN_START, UNUSED_INPUT, WRONG_ARGUMENT,
};
pub use super::steps::{BAD_UNDO, SKIPPABLE_APPROVAL};
use crate::diagnostic::Edit::{Add, Remove, Replace};

const RECIPES: &str = "books.recipes.yaml";
const TOOLS: &str = "books.tools.yaml";
const OVERRIDES: &str = "books.overrides.yaml";
const FOLDER: &[(&str, &str)] = &[
    (
        RECIPES,
        "\
version: '1'
generated_at: '2026-01-05T09:00:00Z'
recipes:
  - id: rate_poetry
    title: Rate poetry
    description: Lists books of poems, then rates them.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: rate holds the ratings.
    steps:
      - id: list
        tool: list_books
        description: List the books.
        depends_on: []
        input_map: {}
        fixed_params: { genre: poetry }
        transport: mcp
        external_call: none
      - id: rate
        tool: rate_books
        description: Rate them.
        depends_on: [list]
        input_map: { isbns: 'list.rows[*].isbn' }
        max_items: 10
        transport: mcp
        external_call: none
",
    ),
    (
        TOOLS,
        "\
tools:
  - name: list_books
    inputSchema:
      properties:
        genre: { enum: [poetry, history] }
    outputSchema:
      required: [rows]
      properties:
        rows:
          items:
            required: [isbn]
            properties: { isbn: { type: string }, price: { type: number } }
  - name: rate_books
    inputSchema:
      required: [isbns]
      properties:
        isbns: { type: array, items: { type: string } }
",
    ),
];

/// With a limit, a REST step and a step that takes the caller's key.
const PAID: &[(&str, &str)] = &[
    (
        RECIPES,
        "\
version: '1'
generated_at: '2026-01-05T09:00:00Z'
recipes:
  - id: review_shelf
    title: Review a shelf
    description: Has a model review the books on a shelf.
    market: null
    required_tier: free
    async: false
    llm_required: true
    status: complete
    max_symbols: 2
    output_contract: review holds the text.
    steps:
      - id: review
        tool: review_books
        description: Review them.
        depends_on: []
        input_map: {}
        fixed_params: { shelf: poetry, symbols: [PR, PS], short: true }
        transport: rest
        external_call: byo_key
",
    ),
    (
        TOOLS,
        "\
tools:
  - name: review_books
    inputSchema:
      properties: { shelf: {}, symbols: {}, short: {}, words: {}, key: { type: string } }
      not: { required: [short, words] }
",
    ),
    (OVERRIDES, "tools:\n  review_books:\n    route: POST /shelves/{shelf}\n    secret: [key]\n"),
];

codes! {
    DUPLICATE_ID = Error("recipe/duplicate-id") {
        summary: "two recipes, or two steps of one recipe, have the same id",
        explanation: "A step's id must be unique in its recipe. A recipe's id must be unique among \
            all files that are generated together, as each becomes a module of `recipes`.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "id: rate\n", "id: list\n")],
    }
    NAME_CLASH = Error("recipe/name-clash") {
        summary: "two ids become the same Rust name",
        explanation: "An id becomes a module in snake_case, and a step's id also a variant in \
            PascalCase. So `top_10` and `top10` cannot be steps of one recipe.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "id: rate\n", "id: list_\n")],
    }
    UNKNOWN_STEP = Error("recipe/unknown-step") {
        summary: "`depends_on` or a path names a step that is not there",
        explanation: "A step can name only the other steps of its own recipe. They may come \
            before or after it in the file.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "[list]", "[lst]")],
    }
    MISSING_DEPENDENCY = Error("recipe/missing-dependency") {
        summary: "a path reads a step that is not in `depends_on`",
        explanation: "`depends_on` alone decides the order of steps, so it must list each step \
            that a path reads, also inside a filter, and even one that is already an ancestor.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "[list]", "[]")],
    }
    REPEATED_DEPENDENCY = Warning("recipe/repeated-dependency") {
        summary: "`depends_on` lists a step twice",
        explanation: "The second entry is ignored. Another step may have been meant.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "[list]", "[list, list]")],
    }
    CYCLE = Error("recipe/cycle") {
        summary: "a step depends on itself, or a recipe runs itself",
        explanation: "It does so directly or through others. None of those steps could start, and a \
            run of those recipes would never end.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "depends_on: []", "depends_on: [rate]")],
    }
    PATH_SYNTAX = Error("recipe/path-syntax") {
        summary: "an expression, a condition or a text cannot be read",
        explanation: "A path is the id of a step, then any of `.key`, `[N]`, `[*]`, a slice such as \
            `[:10]` and a filter such as `[?@.price > 5]`, and it may end with `?` or go on with `??`. A key of \
            any spelling goes in brackets as a JSON string: `list[\"@odata.nextLink\"]`. `@` stands only \
            in a filter, and text goes in double quotes. A constant belongs in `fixed_params`.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "[*]", "[first]")],
    }
    SET_TWICE = Error("recipe/set-twice") {
        summary: "`input_map` and `fixed_params` set the same parameter",
        explanation: "Each parameter has one owner: `input_map`, `fixed_params` or the caller.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "max_items: 10", "fixed_params: { isbns: [] }")],
    }
    BAD_LIMIT = Error("recipe/bad-limit") {
        summary: "`max_items` is less than 1",
        explanation: "Such a limit would leave nothing to work on. For no limit, leave the field \
            out or write `null`.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "max_items: 10", "max_items: 0")],
    }
    UNUSED_LIMIT = Warning("recipe/unused-limit") {
        summary: "a limit has no effect",
        explanation: "`max_items` shortens only the arrays that a `[*]` makes in that step. A \
            `max_symbols` below 1 is ignored.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "{ isbns: 'list.rows[*].isbn' }", "{}")],
    }
    NO_CATALOG = Warning("recipe/no-catalog") {
        summary: "a recipes file has no catalog beside it",
        explanation: "The recipes still generate and run, with JSON values for arguments and \
            results. To have them checked and typed, put a `*.tools.*` or `*.openapi.*` file in \
            the same folder.",
        right: FOLDER,
        wrong: &[Remove(TOOLS)],
    }
    UNKNOWN_TOOL = Error("recipe/unknown-tool") {
        summary: "a step calls a tool that no catalog has, or a recipe that its folder lacks",
        explanation: "A recipes file sees the catalogs and the recipes in its own folder. If the \
            server has gained the tool, pull its catalog again.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "list_books", "list_book")],
    }
    AMBIGUOUS_TOOL = Error("recipe/ambiguous-tool") {
        summary: "a step calls a tool that two catalogs have",
        explanation: "A step names only its tool, so the server cannot be told. Catalogs may share \
            a name that no recipe in their folder uses.",
        right: FOLDER,
        wrong: &[Add("shop.tools.yaml", "tools:\n  - { name: list_books, inputSchema: {} }\n")],
    }
    NO_ROUTE = Warning("recipe/no-route") {
        summary: "a `rest` step calls a tool that has no route",
        explanation: "Routes come from OpenAPI or from an overrides file. Without one the run \
            fails before its first call, unless the client is given the route or is told to send \
            that tool over MCP.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "transport: mcp", "transport: rest")],
    }
    UNKNOWN_PARAMETER = Error("recipe/unknown-parameter") {
        summary: "a step sets a parameter that its tool does not have",
        explanation: "A schema that lists properties is taken as complete, unless it allows more \
            with `additionalProperties` or `patternProperties`.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "genre:", "genra:")],
    }
    REFUSED_VALUE = Error("recipe/refused-value") {
        summary: "a value in `fixed_params` does not fit its parameter",
        explanation: "The value is held against all of the parameter's schema: type, listed \
            values, bounds and pattern. A `date`, a `date-time` or a `uuid` must be spelled as one, \
            in the `default` of an input too. A file is an object with its `text`, never a string.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "genre: poetry", "genre: poerty")],
    }
    RESPELLED_VALUE = Error("recipe/respelled-value") {
        summary: "a value without quotes would be sent in another spelling",
        explanation: "YAML reads `01234` as 1234, `1.10` as 1.1 and `True` as true. Where the \
            parameter may be a string, or an input's `default` is turned into text, that would send \
            what nobody wrote. Put the value in quotes, or spell it as it is to be sent.",
        right: &[
            FOLDER[0],
            (TOOLS, "tools:\n  - { name: list_books, inputSchema: {} }\n  - { name: rate_books, inputSchema: {} }\n"),
        ],
        wrong: &[Replace(RECIPES, "genre: poetry", "genre: 0821")],
    }
    REFUSED_COMBINATION = Error("recipe/refused-combination") {
        summary: "the parameters that a step sets break a rule across parameters",
        explanation: "A rule such as `oneOf`, `not`, `dependentRequired` or `maxProperties` refuses \
            the call, whatever the caller gives or leaves out.",
        right: PAID,
        wrong: &[Replace(RECIPES, "short: true", "short: true, words: 90")],
    }
    UNSENDABLE_VALUE = Error("recipe/unsendable-value") {
        summary: "a value cannot be written in the path, the query or a header of a request",
        explanation: "Only text goes there, so no object, alone or in an array. A path parameter \
            cannot be empty, `.`, `..` or `null`. A header holds only visible ASCII. No element \
            may hold the delimiter that joins its array. In any place, a whole number that does not fit in 64 bits would lose digits.",
        right: PAID,
        wrong: &[Replace(RECIPES, "shelf: poetry", "shelf: { name: poetry }")],
    }
    TOO_MANY_SYMBOLS = Error("recipe/too-many-symbols") {
        summary: "a parameter always has more symbols than `max_symbols` allows",
        explanation: "`max_symbols` bounds each parameter whose name ends in `symbols`. This one \
            is past it by its fixed value, or by its schema's `minItems`.",
        right: PAID,
        wrong: &[Replace(RECIPES, "[PR, PS]", "[PR, PS, PT]")],
    }
    UNMARKED_SECRET = Warning("recipe/unmarked-secret") {
        summary: "a `byo_key` step has a parameter named like a key that is not marked secret",
        explanation: "A name such as `key` is also given to harmless values, so its value is kept out \
            of messages, state files and recordings only if it looks random. List the \
            parameter under `secret` in an overrides file, or give it `format: password`. If the \
            client marks it at run time, or it is no secret, allow this code.",
        right: PAID,
        wrong: &[Replace(OVERRIDES, "[key]", "[]")],
    }
    FIXED_SECRET = Error("recipe/fixed-secret") {
        summary: "`fixed_params` holds a secret",
        explanation: "Fixed values are written into the generated code. A parameter that an \
            overrides file lists under `secret`, that has `format: password`, or that is named like \
            `password` or `api_key`, must come from the caller or from another step.",
        right: FOLDER,
        wrong: &[Add(OVERRIDES, "tools:\n  list_books: { secret: [genre] }\n")],
    }
    UNKNOWN_FIELD = Error("recipe/unknown-field") {
        summary: "a path reads a field that the result does not have",
        explanation: "A schema that lists properties is taken as complete, unless it allows more. \
            If the server does send the field, give the tool a fuller `outputSchema` in an \
            overrides file.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "].isbn", "].isbm")],
    }
    NOT_AN_ARRAY = Error("recipe/not-an-array") {
        summary: "a path applies `[*]` or `[N]` to what is not an array",
        explanation: "`[*]` maps over the elements of an array, not over the fields of an object.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "list.rows[*]", "list[*]")],
    }
    NOT_AN_OBJECT = Error("recipe/not-an-object") {
        summary: "a path applies `.key` to what is not an object",
        explanation: "To reach into an array, put `[*]` or `[N]` before the key.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "rows[*]", "rows")],
    }
    TYPE_MISMATCH = Error("recipe/type-mismatch") {
        summary: "what a path finds can never fit its parameter",
        explanation: "The two types have no value in common. Nor has an array that `max_items` \
            keeps below the parameter's `minItems`. Nothing is converted, except that a number or \
            a boolean can feed a string in a path, a query or a header, and an array can feed one \
            in the query of a GET request.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "].isbn", "].price")],
    }
    UNCHECKED_PATH = Note("recipe/unchecked-path") {
        summary: "no schema says what a path finds, or what its parameter takes",
        explanation: "A typo in such a path is found only when the recipe runs. `check` counts \
            these paths, and `deny: [recipe/unchecked-path]` in the settings makes each an error. \
            `agentbind catalog learn` infers a result's schema from a recorded run, and an \
            overrides file can give a tool either schema.",
        right: FOLDER,
        wrong: &[
            Replace(TOOLS, "isbn: { type: string }", "isbn: {}"),
            Add("agentbind.yaml", "deny: [recipe/unchecked-path]\n"),
        ],
    }
    UNMARKED_AGENT = Warning("recipe/unmarked-agent") {
        summary: "a recipe calls an agent, and does not say that it pays for a model",
        explanation: "A step whose tool is `agent:<name>` spends your own key, so it should say \
            `external_call: byo_key`, and its recipe `llm_required: true`. A run needs the consent \
            whatever they say.",
        right: FOLDER,
        wrong: &[
            Add(
                "critic.agent.yaml",
                "universalIdentifier: &id 6e1c9a04-27b5-4d38-9f60-3ab8d7c512e9\nstandardId: *id\n\
                 name: critic\nlabel: Critic\nprompt: Say which book is best.\nmodelId: auto\n",
            ),
            Replace(RECIPES, "tool: rate_books", "tool: agent:critic"),
            Replace(RECIPES, "{ isbns: ", "{ input: "),
            Replace(RECIPES, "llm_required: false", "llm_required: true"),
        ],
    }
    MAY_BE_ABSENT = Warning("recipe/may-be-absent") {
        summary: "a path may find a field absent or `null`, and that would stop the run",
        explanation: "A parameter that a recipe maps is part of its request, so the run stops before \
            the call if the path finds no value. If the server always sends the field, say so with \
            the override `required`; the help has it ready for all such fields of the tool. \
            Otherwise say what should happen: `?` leaves the parameter or the element out, `??` \
            gives another value, and `x-when` skips the step. This also reports a path that splits \
            a listed key at its dot, where the schema allows unlisted keys too.",
        right: FOLDER,
        wrong: &[Replace(TOOLS, "required: [rows]", "required: []")],
    }
    DEPRECATED = Warning("recipe/deprecated") {
        summary: "a step uses an operation, a parameter or a field that is deprecated",
        explanation: "Its catalog says that it may go away, and its description often names what to \
            use instead. The step still runs. This is reported for the steps of an Arazzo workflow \
            too. To go on using it without a warning, allow this code.",
        right: FOLDER,
        wrong: &[Replace(TOOLS, "history] }", "history], deprecated: true }")],
    }
}
