openapi: 3.1.0
info: { title: Zoo, version: "1" }
servers: [{ url: "http://127.0.0.1:1" }]
paths:
  /login:
    post:
      operationId: logIn
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties: { user: { type: string }, pin: { type: string, format: password } }
      responses:
        "200":
          description: A session.
          content:
            application/json:
              schema: { type: object, required: [pass], properties: { pass: { type: string } } }
  /animals:
    get:
      operationId: listAnimals
      parameters:
        - { name: kind, in: query, schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer } }
        - { name: X-Trace, in: header, schema: { type: string } }
        - { name: theme, in: cookie, schema: { type: string } }
      responses:
        "200":
          description: The animals.
          headers: { X-Total: { schema: { type: string } } }
          content:
            application/json:
              schema:
                type: object
                required: [rows]
                properties:
                  rows: { type: array, items: { $ref: "#/components/schemas/Animal" } }
                  extra: {}
    post:
      operationId: addAnimal
      requestBody: &animal
        content: { application/json: { schema: { $ref: "#/components/schemas/Animal" } } }
      responses: &one
        "201":
          description: The animal.
          content: { application/json: { schema: { $ref: "#/components/schemas/Animal" } } }
        "503": { description: Closed. }
  /animals/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    get:
      operationId: getAnimal
      responses:
        "200":
          description: The animal.
          content: { application/json: { schema: { $ref: "#/components/schemas/Animal" } } }
        "404": { description: There is none. }
    put:
      operationId: putAnimal
      requestBody: *animal
      responses: *one
  /notes:
    post:
      operationId: addNote
      requestBody: { content: { application/xml: { schema: { type: string } } } }
      responses: { "204": { description: It is noted. } }
  /gate:
    get:
      operationId: tryGate
      description: It is shut the first `shut` times.
      parameters: [{ name: shut, in: query, required: true, schema: { type: integer } }]
      responses:
        "200":
          description: It is open.
          content: { application/json: { schema: { type: object, properties: { tries: { type: integer } } } } }
        "503": { description: It is shut. }
  /marks/{name}:
    get:
      operationId: mark
      parameters:
        - { name: name, in: path, required: true, schema: { type: string } }
        - { name: with, in: query, schema: { type: string } }
      responses: { "204": { description: It is marked. } }
components:
  schemas:
    Animal:
      type: object
      properties:
        id: { type: integer }
        name: { type: string }
        tame: { type: boolean }
        home: { type: object, properties: { pen: { type: integer }, wing: { type: string } } }
        meals: { type: array, items: { type: object, properties: { food: { type: string }, grams: { type: integer } } } }
        friends: { type: array, items: { type: integer } }
