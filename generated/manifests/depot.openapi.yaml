openapi: 3.1.0
info: { title: Depot, version: "1", description: An invented service that keeps vehicles. }
servers:
  - url: https://{region}.depot.example/v1
    variables:
      region: { default: eu, enum: [eu, us], description: Where the depot is. }
security: [{ api_key: [] }, { staff: [] }, { robot: [read] }]
paths:
  /vehicles/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    get:
      operationId: getVehicle
      summary: One vehicle, of whichever kind.
      responses:
        "200":
          description: The vehicle.
          content: { application/json: { schema: { $ref: "#/components/schemas/Vehicle" } } }
        "404":
          description: There is none.
          content: { application/json: { schema: { $ref: "#/components/schemas/Missing" } } }
        5XX:
          description: The depot is down.
          content: { application/json: { schema: { type: string } } }
  /vehicles:
    post:
      operationId: addVehicle
      summary: Adds a vehicle.
      security: [{ robot: [read, write] }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Vehicle" } } }
      responses: { "204": { description: It is added. } }
  /vehicles/{id}/photo:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    get:
      operationId: getPhoto
      summary: The photo of a vehicle.
      responses: { "200": { description: The photo., content: { image/png: {} } } }
    put:
      operationId: putPhoto
      summary: Replaces the photo of a vehicle.
      servers: [{ url: "https://uploads.depot.example" }]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [photo]
              properties:
                photo: { type: string, format: binary }
                caption: { type: string }
      responses: { "204": { description: It is replaced. } }
  /inspections:
    post:
      operationId: inspect
      summary: Inspects the depot, now or later.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [reason]
              properties: { reason: { type: string }, urgent: { type: boolean } }
      responses:
        "200":
          description: It is done.
          content: { application/json: { schema: { $ref: "#/components/schemas/Done" } } }
        "202":
          description: It is queued.
          content: { application/json: { schema: { $ref: "#/components/schemas/Queued" } } }
  /positions:
    get:
      operationId: watchPositions
      summary: Where the vehicles are, as they move.
      responses:
        "200":
          description: An event for each move.
          content:
            text/event-stream:
              itemSchema:
                properties:
                  data:
                    type: string
                    contentMediaType: application/json
                    contentSchema:
                      type: object
                      required: [vehicle, bay]
                      properties: { vehicle: { type: integer }, bay: { type: string } }
  /version:
    get:
      summary: The version of the service.
      security: []
      responses: { "200": { description: The version., content: { text/plain: {} } } }
components:
  securitySchemes:
    api_key: { type: apiKey, in: query, name: key }
    staff: { type: http, scheme: basic }
    robot:
      type: oauth2
      flows: { clientCredentials: { tokenUrl: /oauth/token, scopes: { read: Read., write: Write. } } }
  schemas:
    Vehicle:
      type: object
      required: [id, kind]
      properties:
        id: { allOf: [{ $ref: "#/components/schemas/Id" }] }
        kind: { type: string }
      discriminator:
        propertyName: kind
        mapping: { truck: "#/components/schemas/Truck" }
    Truck:
      allOf:
        - $ref: "#/components/schemas/Vehicle"
        - { required: [axles], properties: { axles: { type: integer } } }
    Van:
      allOf:
        - $ref: "#/components/schemas/Vehicle"
        - { properties: { axles: { type: integer }, seats: { type: integer } } }
    Id: { type: integer, readOnly: true }
    Missing:
      type: object
      required: [nearest]
      properties: { nearest: { type: integer } }
    Done:
      type: object
      required: [id]
      properties: { id: { type: string }, faults: { type: integer } }
    Queued:
      type: object
      required: [id]
      properties: { id: { type: string }, minutes: { type: integer } }
