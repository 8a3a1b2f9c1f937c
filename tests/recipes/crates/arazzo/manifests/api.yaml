openapi: 3.1.0
info: { title: Jobs, version: "1" }
paths:
  /jobs/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    get:
      operationId: getJob
      responses:
        "200":
          description: It is done.
          content: { application/json: { schema: { $ref: "#/components/schemas/Done" } } }
        "202":
          description: It waits.
          content: { application/json: { schema: { $ref: "#/components/schemas/Waiting" } } }
        "404":
          description: There is none.
          content:
            application/json:
              schema: { type: object, required: [reason], properties: { reason: { type: string } } }
    put:
      operationId: putJob
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [id]
              additionalProperties: false
              properties: { id: { type: integer }, count: { type: integer } }
      responses: { "204": { description: It is kept. } }
    delete:
      operationId: dropJob
      responses: { "204": { description: It is gone. } }
components:
  schemas:
    Done: { type: object, required: [count], properties: { count: { type: integer } } }
    Waiting: { type: object, properties: { count: { type: integer } } }
