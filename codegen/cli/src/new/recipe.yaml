version: "1"
generated_at: "{now}"
recipes:
  - id: {name}
    title: {title}
    description: Say what the recipe does.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: Say what its output holds.
    steps:
      - id: first
        tool: {tool}
        description: Say what the step is for.
        depends_on: []
        input_map: {}
        transport: {transport}
        external_call: none
