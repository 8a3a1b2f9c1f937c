# An invented agent.
universalIdentifier: 5b1c9e0a-3f47-4d28-9a66-0c7e2d84b1f3
standardId: 5b1c9e0a-3f47-4d28-9a66-0c7e2d84b1f3
name: critic
label: Critic
description: Grades a note.
prompt: Grade the note.
modelId: auto
responseFormat:
  type: json
  schema:
    type: object
    additionalProperties: false
    required: [grade, reasons]
    properties:
      grade: { enum: [good, poor] }
      reasons: { type: array, items: { type: string } }
