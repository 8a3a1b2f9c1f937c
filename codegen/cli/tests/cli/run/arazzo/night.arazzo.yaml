arazzo: 1.0.1
info: { title: Another document, version: "1" }
sourceDescriptions: [{ name: zoo, type: openapi, url: zoo-api.yaml }]
workflows:
  - workflowId: lockUp
    steps:
      - stepId: locked
        operationId: mark
        parameters: [{ name: name, in: path, value: locked }]
