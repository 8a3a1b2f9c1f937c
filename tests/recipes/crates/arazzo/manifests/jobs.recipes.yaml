version: "1"
generated_at: "2026-01-01T00:00:00Z"
recipes:
  - id: all
    title: Runs workflows as its steps
    description: ""
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: ""
    steps:
      - &step
        id: waiting
        description: ""
        tool: recipe:whole
        transport: rest
        external_call: none
        depends_on: []
        input_map: {}
        fixed_params: { id: 2 }
      - { <<: *step, id: lost, tool: "recipe:any-status", fixed_params: { id: 3 } }
      - { <<: *step, id: recovered, tool: "recipe:recovers", fixed_params: { id: 3 } }
      - { <<: *step, id: quiet, tool: "recipe:silent", fixed_params: {} }
