# An invented recipe.
version: "1"
generated_at: "2026-01-01T00:00:00Z"
recipes:
  - id: buy
    title: Buy
    description: Orders at the price of the offer.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: The result of each step.
    steps:
      - id: offer
        tool: offer
        description: Reads the offer.
        depends_on: []
        input_map: {}
        transport: rest
        external_call: none
      - id: order
        tool: order
        description: Orders.
        depends_on: [offer]
        x-when: offer.price == 1.500
        input_map: { price: offer.price }
        fixed_params: { amount: 2.50 }
        transport: rest
        external_call: none
