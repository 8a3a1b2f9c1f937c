# What market.tools.json lacks. `agentbind catalog pull` never touches this file.
version: 1
tools:
  save_watchlist:
    idempotent: true
    outputSchema:
      type: object
      required: [url]
      properties:
        url: { type: string, description: Where the list can be read. }
