# An invented recipe. Change `title` to `titel` in the path on the last step, and build.
version: "1"
generated_at: "2026-01-01T00:00:00Z"
recipes:
  - id: find_and_read
    title: Find and read
    description: Searches the notes, then reads the best match.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: The text of one note.
    steps:
      - id: find
        tool: search_notes
        description: Searches for the caller's words.
        depends_on: []
        input_map: {}
        transport: mcp
        external_call: none
      - id: read
        tool: read_note
        description: Reads the first match.
        depends_on: [find]
        input_map:
          title: find.matches[0].title
        transport: mcp
        external_call: none
