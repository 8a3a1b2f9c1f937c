openapi: 3.1.0
info: { title: Store, version: "1" }
paths:
  /items:
    get:
      operationId: findItems
      parameters:
        - { name: q, in: query, required: true, schema: { type: string } }
        - { name: page, in: query, schema: { type: integer } }
        - { name: tags, in: query, schema: { type: array, items: { type: string } } }
      responses:
        "200":
          description: The items.
          content:
            application/json:
              schema:
                required: [items]
                properties:
                  items:
                    type: array
                    items:
                      required: [id]
                      properties: { id: { type: integer }, name: { type: string } }
        "400":
          description: The query is wrong.
          content:
            application/json:
              schema: { properties: { hint: { type: string } } }
  /orders:
    post:
      operationId: placeOrder
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [item]
              properties:
                item: { type: integer }
                count: { type: integer, minimum: 1 }
                notes: { type: array, items: { type: string } }
                to: { required: [city], properties: { city: { type: string } } }
      responses:
        "201":
          description: It is placed.
          content:
            application/json:
              schema:
                required: [number]
                properties: { number: { type: integer }, state: { enum: [open, paid] } }
        "202":
          description: It waits.
          content:
            application/json:
              schema: { required: [ticket], properties: { ticket: { type: string } } }
        "409":
          description: It is refused.
          content:
            application/json:
              schema: { properties: { reason: { type: string } } }
  /orders/{number}/payment:
    post:
      operationId: payOrder
      parameters:
        - { name: number, in: path, required: true, schema: { type: integer } }
      responses:
        "200":
          description: The receipt.
          content:
            application/json:
              schema: { required: [receipt], properties: { receipt: { type: string } } }
  /login:
    post:
      operationId: logIn
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              properties:
                user: { type: string }
                pin: { type: string, format: password }
                days: { type: integer }
      responses:
        "200":
          description: The session.
          content:
            application/json:
              schema: { required: [ticket], properties: { ticket: { type: string } } }
components:
  securitySchemes:
    key: { type: apiKey, in: query, name: k }
