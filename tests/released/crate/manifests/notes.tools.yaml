# The tools of an invented MCP server.
tools:
  - name: search_notes
    annotations: { readOnlyHint: true }
    inputSchema:
      type: object
      additionalProperties: false
      required: [query, sort, scope]
      properties:
        query: { type: string, minLength: 1 }
        sort: { enum: [newest, best-match] }
        scope: { enum: [mine, all] }
        limit: { type: integer, minimum: 1, maximum: 50, default: 10 }
        offset: { type: integer }
        tag: { anyOf: [{ type: string }, { type: array, items: { type: string } }] }
    outputSchema:
      type: object
      required: [matches]
      properties:
        matches:
          type: array
          items:
            type: object
            required: [title, kind]
            properties:
              title: { type: string }
              kind: { enum: [text, list] }
              score: { type: [number, "null"] }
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
  - name: export_state
    annotations: { readOnlyHint: true }
    inputSchema: { type: object, properties: { symbols: { type: array, items: { type: string } } } }
    outputSchema:
      type: object
      required: [state]
      properties:
        state: { enum: [running, done] }
