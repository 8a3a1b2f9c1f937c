# The tools of an invented MCP server.
tools:
  - name: read_note
    annotations: { readOnlyHint: true }
    inputSchema:
      type: object
      required: [title]
      properties:
        title: { type: string }
    outputSchema:
      type: object
      required: [text]
      properties:
        text: { type: string }
  - name: publishNote
    inputSchema:
      type: object
      required: [text, key]
      properties:
        text: { type: string }
        key: { type: string }
  - name: announce
    inputSchema:
      type: object
      required: [url]
      properties:
        url: { type: string }
