arazzo: 1.1.0
info: { title: Report a fault, version: "1" }
sourceDescriptions: [{ name: gitea, type: openapi, url: gitea.swagger.json }]
components:
  parameters:
    owner: { name: owner, in: path, value: keeper }
    repo: { name: repo, in: path, value: $inputs.repo }
workflows:
  - workflowId: report
    inputs:
      type: object
      required: [repo, title]
      properties: { repo: { type: string }, title: { type: string } }
    steps:
      - stepId: labels
        operationId: issueListLabels
        parameters: &place [{ reference: $components.parameters.owner }, { reference: $components.parameters.repo }]
        successCriteria: [{ condition: $statusCode == 200 }]
        onFailure:
          - { name: absent, type: retry, retryAfter: 0, stepId: prepare, criteria: [{ condition: $statusCode == 404 }] }
        outputs:
          bug: { context: $response.body, selector: "$[?@.name == 'bug'].id", type: jsonpath }
      - stepId: issues
        operationId: issueListIssues
        parameters: *place
        onSuccess:
          - name: known
            type: goto
            stepId: comment
            criteria: [{ context: $response.body, condition: "$[?@.title == '{$inputs.title}']", type: jsonpath }]
      - stepId: issue
        operationId: issueCreateIssue
        parameters: *place
        requestBody: { payload: { title: $inputs.title, labels: $steps.labels.outputs.bug } }
        successCriteria: [{ condition: $statusCode == 201 }]
        outputs: { number: $response.body#/number }
      - stepId: comment
        operationId: issueCreateComment
        parameters:
          - { reference: $components.parameters.owner }
          - { reference: $components.parameters.repo }
          - { name: index, in: path, value: 1 }
        requestBody: { payload: { body: "Seen: {$inputs.title}" } }
        onSuccess: [{ name: done, type: end }]
      - stepId: prepare
        workflowId: makeRepository
        parameters: [{ name: repo, value: $inputs.repo }]
    outputs: { number: $steps.issue.outputs.number }

  - workflowId: makeRepository
    inputs: { type: object, required: [repo], properties: { repo: { type: string } } }
    steps:
      - stepId: repo
        operationId: createCurrentUserRepo
        requestBody: { payload: { name: $inputs.repo } }
      - stepId: label
        operationId: issueCreateLabel
        parameters: *place
        requestBody: { payload: { name: bug, color: "#ee0701" } }
