version: 1
tools:
  one:
    inferred: true
    outputSchema:
      type: object
      required:
        - rows
      properties:
        rows:
          type: array
          items:
            type: object
            required:
              - id
            properties:
              id:
                type: string
  two:
    inferred: true
    outputSchema:
      type: object
      required:
        - got
      properties:
        got:
          type: array
          items:
            type: string
