# The tool of an invented MCP server.
tools:
  - name: weigh
    inputSchema: { type: object, required: [tare], properties: { tare: { type: number } } }
    outputSchema: { type: object, required: [net], properties: { net: { type: number } } }
