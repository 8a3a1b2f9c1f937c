openapi: 3.1.0
info: { title: Bistro, version: "1", description: An invented restaurant that takes bookings. }
servers: [{ url: "https://bistro.example/v1" }]
paths:
  /tables:
    get:
      operationId: findTables
      summary: The tables that are free.
      parameters:
        - { name: guests, in: query, required: true, schema: { type: integer } }
      responses:
        "200":
          description: The free tables, the smallest first.
          content:
            application/json:
              schema:
                type: object
                required: [free, tables]
                properties:
                  free: { type: integer }
                  tables: { type: array, items: { $ref: "#/components/schemas/Table" } }
  /bookings:
    post:
      operationId: addBooking
      summary: Books a table.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [table, name]
              properties: { table: { type: integer }, name: { type: string } }
      responses:
        "201":
          description: It is booked.
          content:
            application/json:
              schema: { type: object, required: [code], properties: { code: { type: string } } }
        "503": { description: Nothing is booked. Try again soon. }
  /menu:
    get:
      operationId: getMenu
      summary: No workflow calls this, so it is not generated.
      responses: { "200": { description: The menu., content: { text/plain: {} } } }
components:
  schemas:
    Table:
      type: object
      required: [id, seats]
      properties: { id: { type: integer }, seats: { type: integer } }
