# The tools of an invented server.
tools:
  - name: find_name
    annotations: { readOnlyHint: true }
    inputSchema:
      type: object
      required: [who]
      properties:
        who: { anyOf: [{ type: string, minLength: 1 }, { type: boolean }] }
        tone: { enum: [warm, dry] }
    outputSchema: { type: object, required: [name], properties: { name: { type: string } } }
