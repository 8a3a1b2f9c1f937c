# An invented shop.
openapi: 3.1.0
info: { title: Shop, version: "1" }
paths:
  /items:
    get:
      operationId: listItems
      parameters: [{ name: count, in: query, required: true, schema: { type: integer } }]
      responses: { 200: { $ref: "#/components/responses/Names" } }
  /items/{name}:
    get:
      operationId: getItem
      parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
      responses: { 200: { $ref: "#/components/responses/Item" } }
  /orders:
    post:
      operationId: addOrder
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Named" } } }
      responses: { 200: { $ref: "#/components/responses/Order" } }
  /orders/{name}:
    get:
      operationId: getOrder
      parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
      responses: { 200: { $ref: "#/components/responses/Order" } }
    delete:
      operationId: cancelOrder
      parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
      responses: { 204: { description: It is gone. } }
  /payments:
    post:
      operationId: pay
      parameters: [{ name: Idempotency-Key, in: header, schema: { type: string } }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Named" } } }
      responses: { 200: { $ref: "#/components/responses/Order" } }
  /shipments:
    post:
      operationId: ship
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Named" } } }
      responses: { 200: { $ref: "#/components/responses/Order" } }
  /sessions:
    post:
      operationId: logIn
      requestBody:
        required: true
        content: { application/json: { schema: { required: [password], properties: { password: { type: string, format: password } } } } }
      responses: { 200: { $ref: "#/components/responses/Session" } }
  /account:
    get:
      operationId: getAccount
      parameters: [{ name: X-Auth-Token, in: header, required: true, schema: { type: string } }]
      responses: { 200: { $ref: "#/components/responses/Item" } }
components:
  schemas:
    Named:
      type: object
      required: [name]
      properties: { name: { type: string }, price: { type: number }, note: { type: string } }
  responses:
    Names:
      description: The names.
      content: { application/json: { schema: { type: array, items: { type: string } } } }
    Item:
      description: An item.
      content:
        application/json:
          schema:
            type: object
            required: [name, price, note]
            properties: { name: { type: string }, price: { type: number }, note: { type: string } }
    Order:
      description: An order.
      content:
        application/json:
          schema:
            type: object
            required: [name, state]
            properties: { name: { type: string }, state: { enum: [open, shipped] } }
    Session:
      description: A session.
      content:
        application/json:
          schema: { type: object, required: [access_token], properties: { access_token: { type: string } } }
