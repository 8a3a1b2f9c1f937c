# Invented recipes.
version: "1"
generated_at: "2026-01-01T00:00:00Z"
recipes:
  - id: find_and_read
    title: Find and read
    description: An invented recipe.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: The result of each step.
    failure_fallback: Search by hand.
    steps:
      - id: find
        tool: search_notes
        description: Calls search_notes.
        depends_on: []
        input_map: {}
        transport: mcp
        external_call: none
        fixed_params: { scope: mine }
      - id: read
        tool: read_note
        description: Calls read_note.
        depends_on: [find]
        input_map: { title: "find.matches[0].title" }
        transport: mcp
        external_call: none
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
  - id: export
    title: Wait for an export
    description: An invented recipe.
    market: null
    required_tier: api_pro
    async: true
    llm_required: false
    status: complete
    output_contract: The result of each step.
    max_symbols: 2
    steps:
      - id: status
        tool: export_state
        description: Calls export_state.
        depends_on: []
        input_map: {}
        transport: mcp
        external_call: byo_key
  - id: compare
    title: Compare two notes
    description: An invented recipe.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: The result of each step.
    steps:
      - id: left
        tool: read_note
        description: Calls read_note.
        depends_on: []
        input_map: {}
        transport: mcp
        external_call: none
      - id: right
        tool: read_note
        description: Calls read_note.
        depends_on: []
        input_map: {}
        transport: mcp
        external_call: none
      - id: type
        tool: announce
        description: Calls announce.
        depends_on: [left, right]
        input_map: { url: "left.text", channel: "right.text" }
        transport: mcp
        external_call: none
  - id: restock
    title: Copy an item
    description: An invented recipe.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: The result of each step.
    steps:
      - id: list
        tool: listItems
        description: Calls listItems.
        depends_on: []
        input_map: {}
        transport: rest
        external_call: none
      - id: create
        tool: createItem
        description: Calls createItem.
        depends_on: [list]
        input_map: { name: "list[0].name" }
        transport: rest
        external_call: none
