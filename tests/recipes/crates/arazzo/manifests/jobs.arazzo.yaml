arazzo: 1.1.0
info: { title: Jobs, version: "1" }
sourceDescriptions: [{ name: jobs, url: api.yaml }]
components:
  inputs:
    job: { type: object, required: [id], properties: { id: { type: integer } } }
  parameters:
    id: { name: id, in: path, value: $inputs.id }
workflows:
  - workflowId: whole
    inputs: { $ref: "#/components/inputs/job" }
    steps:
      - stepId: type
        operationId: getJob
        parameters: [{ reference: $components.parameters.id }]
        outputs: { all: $response.body, status: $statusCode }
    outputs: { job: $steps.type.outputs.all, status: $steps.type.outputs.status, id: $inputs.id }
  - workflowId: any-status
    inputs: { $ref: "#/components/inputs/job" }
    steps:
      - stepId: tools
        operationId: getJob
        parameters: [{ reference: $components.parameters.id }]
        successCriteria: [{ condition: $statusCode == 200 || $statusCode == 404 }]
        outputs: { all: $response.body, reason: $response.body#/reason }
    outputs: { body: $steps.tools.outputs.all, reason: $steps.tools.outputs.reason }
  - workflowId: recovers
    inputs: { $ref: "#/components/inputs/job" }
    steps:
      - stepId: inputs
        operationId: getJob
        parameters: [{ reference: $components.parameters.id }]
        onSuccess: [{ name: found, type: end }]
        onFailure: [{ name: lost, type: goto, workflowId: silent }]
        outputs: { all: $response.body }
    outputs: { job: $steps.inputs.outputs.all }
  - workflowId: silent
    steps:
      - { stepId: 1st, operationId: dropJob, parameters: [{ name: id, in: path, value: 0 }] }
  - workflowId: nested
    steps:
      - { stepId: waiting, workflowId: whole, parameters: [{ name: id, value: 2 }], outputs: { job: $outputs.job } }
      - { stepId: lost, workflowId: any-status, parameters: [{ name: id, value: 3 }], outputs: { body: $outputs.body } }
    outputs: { waiting: $steps.waiting.outputs.job, lost: $steps.lost.outputs.body, fixed: plain text }
  - workflowId: spread
    inputs: { type: object, required: [job, key], properties: { job: {}, key: { type: string } } }
    steps:
      - stepId: put
        operationId: putJob
        parameters: [{ name: id, in: path, value: 1 }, { name: Authorization, in: header, value: $inputs.key }]
        requestBody: { payload: $inputs.job, replacements: [{ target: /count, value: 2 }] }
