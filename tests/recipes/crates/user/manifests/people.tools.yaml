# Invented. `person` is one schema in the arguments and in the result.
tools:
  - name: greet
    inputSchema:
      type: object
      properties:
        person: &person { type: object, properties: { name: { type: string } } }
    outputSchema:
      type: object
      required: [id]
      properties:
        id: { type: integer }
        person: *person
        age: { type: number }
        note: { type: [string, "null"] }
        either: { anyOf: [{ type: string }, *person] }
