arazzo: 1.1.0
info: { title: Store, version: "1" }
sourceDescriptions:
  - { name: store, url: store-api.yaml, type: openapi }
workflows:
  - workflowId: buy
    inputs: { $ref: "#/components/inputs/purchase" }
    steps:
      - stepId: find
        operationId: findItems
        parameters:
          - { name: q, in: query, value: $inputs.name }
          - { reference: $components.parameters.page }
        outputs:
          id: $response.body#/items/0/id
      - stepId: order
        operationId: placeOrder
        requestBody:
          contentType: application/json
          payload: { item: $steps.find.outputs.id, count: 1, to: { city: $inputs.city } }
        successCriteria:
          - condition: $statusCode == 201
        onFailure:
          - { name: busy, type: retry, criteria: [{ condition: $statusCode == 503 }] }
        outputs:
          number: $response.body#/number
      - stepId: settle
        workflowId: pay
        parameters: [{ name: order, value: $steps.order.outputs.number }]
        outputs:
          receipt: $outputs.receipt
    outputs:
      receipt: $steps.settle.outputs.receipt
  - workflowId: pay
    inputs: { required: [order], properties: { order: { type: integer } } }
    steps:
      - stepId: send
        operationId: payOrder
        parameters: [{ name: number, in: path, value: $inputs.order }]
        outputs: { receipt: $response.body#/receipt }
    outputs: { receipt: $steps.send.outputs.receipt }
  - workflowId: login
    inputs: { required: [pin], properties: { pin: { type: string } } }
    steps:
      - stepId: enter
        operationId: logIn
        requestBody:
          payload: { user: ada, pin: $inputs.pin }
        outputs: { token: $response.body#/ticket }
    outputs: { token: $steps.enter.outputs.token }
components:
  inputs:
    purchase:
      required: [name, city]
      properties:
        name: { type: string }
        city: { type: string }
        page: { type: integer }
  parameters:
    page: { name: page, in: query, value: $inputs.page }
