# An invented recipe for the invented server in examples/tour.
version: "1"
generated_at: "2026-12-26T00:00:00Z"
recipes:
  - id: best_of_screens
    title: The best of several screens
    description: Applies each screen, rates all that they find, and saves the best if it is a buy.
    market: us
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: best is the top rating, and url the new list if there is one.
    x-input:
      type: object
      required: [presets, max_price]
      properties:
        presets: { type: array, items: { enum: [value, growth] } }
        max_price: { type: number }
    x-output: { best: "rate.ratings[0].symbol", url: save.url }
    steps:
      - id: screen
        tool: screen_stocks
        description: Apply each screen.
        depends_on: []
        x-for-each: $input.presets
        max_items: 2
        input_map: { preset: $item, max_price: $input.max_price }
        fixed_params: { market: us }
        transport: mcp
        external_call: none
      - id: rate
        tool: rate_stocks
        description: Rate all that they found.
        depends_on: [screen]
        input_map: { symbols: "screen[*].rows[*].symbol" }
        max_items: 10
        transport: mcp
        external_call: none
      - id: save
        tool: save_watchlist
        description: Save the best, if it is a buy.
        depends_on: [rate]
        x-when: rate.ratings[0].verdict == "buy"
        x-text: { name: "under-{$input.max_price}" }
        input_map: { symbols: "rate.ratings[*].symbol" }
        max_items: 1
        transport: mcp
        external_call: none
