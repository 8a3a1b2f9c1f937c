arazzo: 1.0.1
info: { title: Bistro, version: "1" }
sourceDescriptions:
  - { name: bistro, url: bistro-api.yaml, type: openapi }
workflows:
  - workflowId: bookTable
    summary: Books the smallest free table, if there is one.
    inputs:
      type: object
      required: [name, guests]
      properties:
        name: { type: string }
        guests: { type: integer }
    steps:
      - stepId: find
        operationId: findTables
        parameters:
          - { name: guests, in: query, value: $inputs.guests }
        onSuccess:
          - name: full
            type: end
            criteria: [{ condition: $response.body#/free == 0 }]
        outputs:
          table: $response.body#/tables/0/id
      - stepId: book
        operationId: addBooking
        requestBody:
          contentType: application/json
          payload: { table: $steps.find.outputs.table, name: $inputs.name }
        successCriteria: [{ condition: $statusCode == 201 }]
        onFailure:
          - name: busy
            type: retry
            retryAfter: 0.1
            retryLimit: 2
            criteria: [{ condition: $statusCode == 503 }]
        outputs:
          code: $response.body#/code
    outputs:
      code: $steps.book.outputs.code
