openapi: 3.1.0
info: { title: Warehouse, version: "1", description: An invented service that keeps stock. }
security: [{ session: [] }]
paths:
  /items/{sku}/reservations:
    post:
      operationId: reserve
      summary: Sets some of an item aside.
      parameters: [{ name: sku, in: path, required: true, schema: { type: string } }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [count]
              properties: { count: { type: integer } }
      responses:
        "200":
          description: They are set aside.
          content:
            application/json:
              schema:
                type: object
                required: [ticket]
                properties: { ticket: { type: string } }
        "409": { description: There are too few. }
components:
  securitySchemes:
    session: { type: http, scheme: bearer }
