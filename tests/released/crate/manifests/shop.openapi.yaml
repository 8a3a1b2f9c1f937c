# An invented API. Some optional parts are ones that the release left out of its types.
openapi: 3.0.3
info: { title: An invented shop, version: "1" }
paths:
  /items:
    get:
      operationId: listItems
      parameters:
        - { name: q, in: query, required: true, schema: { type: string } }
        - { name: page, in: query, schema: { type: integer } }
        - { name: ids, in: query, schema: { type: array, items: { type: string } } }
        - { name: X-Trace, in: header, schema: { type: string } }
        - { name: session, in: cookie, schema: { type: string } }
        - { name: colours, in: query, style: pipeDelimited, explode: false, schema: { type: array, items: { type: string } } }
        - { name: range, in: query, style: deepObject, explode: true, schema: { type: object, properties: { min: { type: number } } } }
      responses:
        "200":
          description: The items.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Item" } }
    post:
      operationId: createItem
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Item" }
      responses:
        "201":
          description: The item.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Item" }
        "422":
          description: A refusal.
          content:
            application/json:
              schema: { type: object, properties: { detail: { type: string } } }
  /items/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    patch:
      operationId: renameItem
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { type: string }
                id: { type: string }
      responses:
        "200":
          description: The item.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Item" }
        "204": { description: Nothing changed. }
    delete:
      operationId: deleteItem
      responses:
        "204": { description: It is gone. }
  /items/{id}/tags:
    put:
      operationId: setTags
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { type: array, items: { type: string } }
      responses:
        "204": { description: They are set. }
  /items/{id}/photo:
    put:
      operationId: setPhoto
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          image/png:
            schema: { type: string, format: binary }
      responses:
        "204": { description: It is set. }
  /motto:
    get:
      operationId: getMotto
      responses:
        "200":
          description: One line.
          content:
            text/plain:
              schema: { type: string }
  /health:
    get:
      responses:
        "204": { description: The shop is open. }
components:
  schemas:
    Item:
      type: object
      required: [id, name, price]
      properties:
        id: { type: string, readOnly: true }
        name: { type: string }
        price: { $ref: "#/components/schemas/Price" }
        stock: { type: integer, format: int32 }
        note: { type: string, nullable: true }
        added: { type: string, format: date-time }
    Price:
      type: object
      required: [amount, currency]
      properties:
        amount: { type: number }
        currency: { type: string, enum: [EUR, USD] }
