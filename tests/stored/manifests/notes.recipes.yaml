# Invented recipes.
version: "1"
generated_at: "2026-01-01T00:00:00Z"
recipes:
  - id: share
    title: Share a note
    description: An invented recipe.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: The result of each step.
    steps:
      - id: read
        tool: read_note
        description: Calls read_note.
        depends_on: []
        input_map: {}
        transport: mcp
        external_call: none
      - id: publish
        tool: publishNote
        description: Calls publishNote.
        depends_on: [read]
        input_map: { text: "read.text" }
        transport: rest
        external_call: none
      - id: announce
        tool: announce
        description: Calls announce.
        depends_on: [publish]
        input_map: { url: "publish.url" }
        transport: mcp
        external_call: none
