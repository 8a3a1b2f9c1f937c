//! The `recipe/` codes of approvals and undos.

use crate::diagnostic::Edit::Replace;

const RECIPES: &str = "shelves.recipes.yaml";
const FOLDER: &[(&str, &str)] = &[
    (
        RECIPES,
        "\
version: '1'
generated_at: '2026-01-05T09:00:00Z'
recipes:
  - id: open_shelf
    title: Open a shelf
    description: Adds a shelf, and announces it.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: add holds the shelf.
    x-input: { required: [name], properties: { name: { type: string } } }
    steps:
      - id: add
        tool: add_shelf
        description: Add the shelf.
        depends_on: []
        x-when: $input.name != \"\"
        x-approve: Open the shelf {$input.name}?
        input_map: { name: $input.name }
        x-undo: { tool: remove_shelf, input_map: { id: $result.id } }
        transport: mcp
        external_call: none
      - id: tell
        tool: announce
        description: Announce it.
        depends_on: [add]
        input_map: {}
        x-text: { text: 'Shelf {add.id} is open' }
        transport: mcp
        external_call: none
",
    ),
    (
        "shelves.tools.yaml",
        "\
tools:
  - name: add_shelf
    inputSchema: { required: [name], properties: { name: { type: string } } }
    outputSchema: { required: [id], properties: { id: { type: integer } } }
  - name: remove_shelf
    inputSchema: { required: [id], properties: { id: { type: integer } } }
  - name: announce
    inputSchema: { required: [text], properties: { text: { type: string } } }
",
    ),
];

codes! {
    SKIPPABLE_APPROVAL = Warning("recipe/skippable-approval") {
        summary: "a write waits for an approval that can be skipped without it",
        explanation: "`depends_on` only orders steps. A step that is skipped, or whose fan-out has no \
            element, asks nobody, and a write that comes after it is still made. Have the write read \
            that step's result or share its condition, so that it is skipped too, or give it its own \
            `x-approve`.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, "Shelf {add.id} is open", "A shelf is open")],
    }
    BAD_UNDO = Error("recipe/bad-undo") {
        summary: "`x-undo` lacks a required parameter, names no server's write, or stands on a read",
        explanation: "An undo is one call of a catalog's tool that takes back a write. It is made \
            from the saved run alone, so no caller can give an argument that it does not set.",
        right: FOLDER,
        wrong: &[Replace(RECIPES, ", input_map: { id: $result.id }", "")],
    }
}
