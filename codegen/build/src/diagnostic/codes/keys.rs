//! The `recipe/` codes of the keys that agentbind adds to the format.

use crate::diagnostic::Edit::Replace;

const RECIPES: &str = "books.recipes.yaml";
const OVERRIDES: &str = "books.overrides.yaml";
const FOLDER: &[(&str, &str)] = &[
    (
        RECIPES,
        "\
version: '1'
generated_at: '2026-01-05T09:00:00Z'
recipes:
  - id: review_shelf
    title: Review a shelf
    description: Has each book that is lent out reviewed.
    market: null
    required_tier: free
    async: false
    llm_required: true
    status: complete
    output_contract: review holds the reviews.
    x-input: { required: [shelf], properties: { shelf: { type: string } } }
    steps:
      - id: list
        tool: list_books
        description: List the books.
        depends_on: []
        input_map: { shelf: $input.shelf }
        x-pages: 10
        transport: mcp
        external_call: none
      - id: review
        tool: review_book
        description: Review each.
        depends_on: [list]
        x-for-each: list[*].rows[*]
        max_items: 20
        x-when: $item.state == \"lent\"
        input_map: { book.isbn: $item.isbn, book.shelf: $input.shelf }
        x-text: { prompt: 'Review {$item.isbn}' }
        x-tolerate: [refused]
        transport: mcp
        external_call: finmagine_free_tier
",
    ),
    (
        "books.tools.yaml",
        "\
tools:
  - name: list_books
    inputSchema:
      properties: { shelf: { type: string }, page: { type: integer, minimum: 1 } }
    outputSchema:
      required: [rows]
      properties:
        rows:
          items:
            required: [isbn]
            properties: { isbn: { type: string }, state: { enum: [lent, in] }, due: { type: boolean } }
  - name: review_book
    inputSchema:
      properties:
        prompt: { type: string }
        book: { required: [isbn], properties: { isbn: {}, shelf: {} } }
",
    ),
    (OVERRIDES, "tools:\n  list_books:\n    pages: { number: page, items: rows }\n"),
];

codes! {
    BAD_INPUT = Error("recipe/bad-input") {
        summary: "`x-input` is not the schema of an object, or a default does not fit",
        explanation: "Each property of `x-input` becomes a field of `Input`, so it must describe an \
            object and list its `properties`. A `default` is sent when the caller gives no value.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "{ type: string } } }", "{ type: string, default: 7 } } }")],
    }
    UNUSED_INPUT = Warning("recipe/unused-input") {
        summary: "no path reads a property of `x-input`",
        explanation: "A caller would give a value that is never sent anywhere.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "{ type: string } } }", "{ type: string }, genre: {} } }")],
    }
    UNKNOWN_START = Error("recipe/unknown-start") {
        summary: "a path starts at something that is not there",
        explanation: "`$input` needs `x-input` in the recipe, and `$item` needs `x-for-each` in the \
            step. Only `x-undo` reads `$result`, and `x-approve` reads no `$item`. A condition of \
            `x-until` starts at its own step.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "{ shelf: $input.shelf }", "{ shelf: $item.shelf }")],
    }
    IMPOSSIBLE_CONDITION = Error("recipe/impossible-condition") {
        summary: "a condition or a filter compares a value with one that it can never have",
        explanation: "The two sides are of different types, or the `enum` of one lists no value that \
            the other can have. The comparison would give the same answer in every run.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "\"lent\"", "\"lend\"")],
    }
    NOT_TEXT = Error("recipe/not-text") {
        summary: "a path in `x-text` finds an object or an array",
        explanation: "Only a string, a number or a boolean can stand in text. `join` makes one text \
            of an array.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "{$item.isbn}", "{$item}")],
    }
    INCOMPLETE_PARAMETER = Error("recipe/incomplete-parameter") {
        summary: "a step sets some fields of an object or elements of an array, and not one that it requires",
        explanation: "A dotted name such as `book.shelf` makes the whole parameter the recipe's, so \
            the caller cannot give its other fields. Set them too, from `$input` if the caller knows them.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "book.isbn: $item.isbn, ", "")],
    }
    NO_PAGING = Error("recipe/no-paging") {
        summary: "a step has `x-pages`, and its tool has no paging that it can follow",
        explanation: "Catalogs do not say how a tool goes from page to page. The override `pages` does.",
        right: FOLDER,
        wrong: &[Replace(OVERRIDES, "pages: { number: page, items: rows }", "readOnly: true")],
    }
    NOT_REPEATABLE = Error("recipe/not-repeatable") {
        summary: "a step has `x-until`, and cannot be polled",
        explanation: "Polling sends one call again and again, so its tool must be read-only or \
            idempotent. A step with `x-pages` is not polled, and neither is a recipe or `builtin:data`.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "x-tolerate: [refused]", "x-until: review#content")],
    }
    NEVER_TOLERATED = Error("recipe/never-tolerated") {
        summary: "`x-tolerate` lists a failure that the step's transport does not have",
        explanation: "A `rest` step fails with an HTTP status. An `mcp` step fails with `refused`, \
            which is a result that its tool marks `isError`. Either may list `failed`, which is all that \
            a step that runs a recipe may list. `builtin:data` has no failure to tolerate.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "[refused]", "[404]")],
    }
    UNBOUNDED_COST = Warning("recipe/unbounded-cost") {
        summary: "a paid fan-out has no `max_items`",
        explanation: "A step with an `external_call` is paid for once for each element, and a server \
            decides how many there are. `max_items` gives the recipe's cost a bound, and fails the step \
            if there are more. A slice such as `rows[:10]` takes the first ones.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "        max_items: 20\n", "")],
    }
    OPTIONAL_INPUT = Error("recipe/optional-input") {
        summary: "a recipe that writes maps an input that its caller need not give",
        explanation: "Without the input the call would lack a parameter, and a missing filter makes \
            a write reach further. Say that this is meant with `$input.name?`, give another value \
            with `??` or a `default`, or make the input required.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "required: [shelf], ", ""), Replace(RECIPES, ", book.shelf: $input.shelf", "")],
    }
    REQUIRED_PARAMETER = Error("recipe/required-parameter") {
        summary: "a `?` would leave out a parameter that the tool requires",
        explanation: "`?` has the call sent without the parameter, and the tool takes no such call. \
            Without the `?`, the run stops if the value is missing, and the step is skipped if the \
            step that it reads has no result. `??` gives another value.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "book.isbn: $item.isbn,", "book.isbn: '$item.isbn?',")],
    }
    AMBIGUOUS_CONDITION = Error("recipe/ambiguous-condition") {
        summary: "a condition is a wildcard over booleans",
        explanation: "A path alone holds if it finds an array that is not empty, so `checks[*].ok` \
            would hold even if every check had failed. `checks[?@.ok]` asks whether any is true, and \
            `!checks[?!@.ok]` whether all are.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "$item.state == \"lent\"", "list[*].rows[*].due")],
    }
    WRONG_ARGUMENT = Error("recipe/wrong-argument") {
        summary: "a function is given a value of a type that it cannot take",
        explanation: "`length` takes an array or a string. `join` takes an array of strings, numbers \
            or booleans. `match` and `search` take strings. A wildcard and a filter each give an array.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "$item.state == \"lent\"", "length($item.due) > 0")],
    }
    BAD_INDEX = Error("recipe/bad-index") {
        summary: "`$index` would not find the result for the same element",
        explanation: "`other[$index]` is the result that the step `other` has for the current element. \
            So both steps must have `x-for-each`, with the same path. To work on fewer elements in one \
            of them, give it `x-when`, which keeps each element in its place.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "$item.state == \"lent\"", "list[$index].rows")],
    }
    ARRAY_GAP = Error("recipe/array-gap") {
        summary: "the names that build an array skip an index, or may leave one out",
        explanation: "Names such as `tags[0]` and `tags[1]` build an array, so their indexes count from \
            0 and skip none. Only the last element may be left out, by a `?` or by an optional input.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "book.shelf:", "'book.shelf[1]':")],
    }
    BAD_OPEN = Error("recipe/bad-open") {
        summary: "`x-open` lists a parameter that the step sets, or stands in a recipe that is not closed",
        explanation: "In a recipe with `x-input`, the caller gives only those inputs, the required \
            parameters that nothing sets, and the optional ones that a step lists in `x-open`.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "x-tolerate: [refused]", "x-open: [prompt]")],
    }
}
