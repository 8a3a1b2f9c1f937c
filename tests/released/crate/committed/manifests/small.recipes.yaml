# Invented recipes.
version: "1"
generated_at: "2026-01-01T00:00:00Z"
recipes:
  - id: greet
    title: Greet
    description: An invented recipe.
    market: null
    required_tier: free
    async: true
    llm_required: false
    status: complete
    output_contract: The result of each step.
    steps:
      - id: find
        tool: find_name
        description: Calls find_name.
        depends_on: []
        input_map: {}
        transport: mcp
        external_call: none
      - id: say
        tool: say
        description: Calls say.
        depends_on: [find]
        input_map: { name: "find.name" }
        transport: rest
        external_call: none
        fixed_params: { loud: true }
