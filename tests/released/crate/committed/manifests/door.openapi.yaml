# An invented API.
openapi: 3.1.0
info: { title: An invented door, version: "1" }
paths:
  /say/{name}:
    post:
      operationId: say
      parameters:
        - { name: name, in: path, required: true, schema: { type: string } }
        - { name: loud, in: query, schema: { type: boolean } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [word], properties: { word: { type: string, format: password } } }
      responses:
        "200": { description: Said., content: { application/json: { schema: {} } } }
