# The tools of an invented server. `agentbind catalog pull` saves those of a real one.
tools:
  - name: search_notes
    description: Finds the notes that hold some words.
    inputSchema:
      type: object
      required: [query]
      properties:
        query: { type: string }
    outputSchema:
      type: object
      required: [matches]
      properties:
        matches:
          type: array
          items:
            type: object
            required: [title]
            properties:
              title: { type: string }
  - name: read_note
    description: Gives the text of a note.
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
