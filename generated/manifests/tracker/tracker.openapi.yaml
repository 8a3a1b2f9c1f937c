# An invented issue tracker.
openapi: 3.1.0
info: { title: Tracker, version: "1" }
paths:
  /repos/{repo}/issues:
    get:
      operationId: list_issues
      parameters:
        - { name: repo, in: path, required: true, schema: { type: string } }
        - { name: state, in: query, schema: { enum: [open, closed] } }
        - { name: page, in: query, schema: { type: integer, minimum: 1 } }
      responses:
        200:
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [total, items]
                properties:
                  total: { type: integer }
                  items: { type: array, items: { $ref: "#/components/schemas/Issue" } }
  /repos/{repo}/issues/{number}:
    get:
      operationId: get_issue
      summary: Reads one issue.
      parameters:
        - { name: repo, in: path, required: true, schema: { type: string } }
        - { name: number, in: path, required: true, schema: { type: integer, format: int64, minimum: 1 } }
      responses:
        200:
          description: The issue.
          content: { application/json: { schema: { $ref: "#/components/schemas/Issue" } } }
  /repos/{repo}/releases:
    post:
      operationId: create_release
      parameters:
        - { name: repo, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: { type: string }
                draft: { type: boolean }
                token: { type: string, format: password }
                meta:
                  type: object
                  required: [source]
                  properties:
                    source: { type: string }
                    issue_ids: { type: array, items: { type: integer } }
      responses:
        201:
          description: The release.
          content: { application/json: { schema: { $ref: "#/components/schemas/Release" } } }
  /releases/{id}:
    get:
      operationId: get_release
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer, format: int64 } }
      responses:
        200:
          description: The release.
          content: { application/json: { schema: { $ref: "#/components/schemas/Release" } } }
components:
  schemas:
    Issue:
      type: object
      required: [id, number, kind]
      properties:
        id: { type: integer, format: int64 }
        number: { type: integer, format: int64 }
        kind: { enum: [bug, feature, chore] }
        milestone: { type: string }
    Release:
      type: object
      required: [id, url, state]
      properties:
        id: { type: integer, format: int64 }
        url: { type: string }
        state: { enum: [building, ready] }
