# An invented agent.
universalIdentifier: 8d0e6a52-17b9-4c3e-a4f1-62b5c9d07e38
standardId: 8d0e6a52-17b9-4c3e-a4f1-62b5c9d07e38
name: porter
label: Porter
prompt: Say whether the door is open.
modelId: auto
responseFormat:
  type: json
  schema: { type: object, required: [open], properties: { open: { type: boolean } } }
