# Additions to the invented catalog, with each key of version 1.
version: 1
tools:
  publishNote:
    rename: publish
    route: POST /published
    readOnly: false
    idempotent: false
    secret: [key]
    outputSchema:
      type: object
      required: [url, receipt]
      properties:
        url: { type: string }
        receipt: { type: string }
  announce:
    inputSchema:
      type: object
      required: [url]
      properties:
        url: { type: string }
        channel: { type: string }
    inferred: true
    outputSchema: { type: object, properties: { sent: { type: boolean } } }
