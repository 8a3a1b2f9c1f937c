# An invented API.
openapi: 3.1.0
info: { title: Shop, version: "1" }
paths:
  /offer:
    get:
      operationId: offer
      responses:
        "200":
          description: An offer.
          content:
            application/json:
              schema:
                type: object
                required: [price, stock]
                properties: { price: { type: number }, stock: { type: integer } }
  /orders:
    post:
      operationId: order
      parameters:
        - { name: price, in: query, schema: { type: number } }
        - { name: amount, in: query, schema: { type: number, maximum: 1000000000000000000000000 } }
        - { name: id, in: query, schema: { type: integer } }
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              properties: { policy: { type: string }, key: { type: string }, file: { type: string } }
      responses:
        "204": { description: Ordered. }
