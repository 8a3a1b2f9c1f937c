# Invented data.
version: "1"
generated_at: "2026-01-01T00:00:00Z"
recipes:
  - id: label
    title: Label each row
    description: Reads every page, and writes a label for each row.
    market: us
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: The labels.
    steps:
      - { id: list, tool: list, description: Lists., transport: rest, external_call: none, depends_on: [], input_map: {}, x-pages: 5 }
      - id: label
        tool: label
        description: Labels.
        transport: rest
        external_call: none
        depends_on: [list]
        x-for-each: list[*].rows[*]
        input_map: { id: $item.id }
