# Invented recipes.
version: "1"
generated_at: "2026-01-01T00:00:00Z"
recipes:
  - id: bare
    title: No catalog
    description: An invented recipe.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: The result of each step.
    steps:
      - id: first
        tool: one
        description: Calls one.
        depends_on: []
        input_map: {}
        transport: mcp
        external_call: none
      - id: second
        tool: two
        description: Calls two.
        depends_on: [first]
        input_map: { ids: "first.rows[*].id" }
        transport: mcp
        external_call: none
        max_items: 2
