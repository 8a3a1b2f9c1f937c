# An invented server for repositories. Its operations are named as Gitea's are.
openapi: 3.1.0
info: { title: Forge, version: "1" }
paths:
  /orgs:
    post:
      operationId: orgCreate
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [username], properties: { username: { type: string } } }
      responses: { 201: { $ref: "#/components/responses/Created" } }
  /orgs/{org}:
    parameters: [&org { name: org, in: path, required: true, schema: { type: string } }]
    delete: { operationId: orgDelete, responses: &deleted { 204: { description: It is gone. } } }
  /orgs/{org}/teams:
    parameters: [*org]
    post:
      operationId: orgCreateTeam
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { type: string }
                includes_all_repositories: { type: boolean }
                units_map: { type: object, additionalProperties: { type: string } }
      responses: { 201: { $ref: "#/components/responses/Created" } }
  /teams/{id}:
    parameters: [&id { name: id, in: path, required: true, schema: { type: integer } }]
    delete: { operationId: orgDeleteTeam, responses: *deleted }
  /orgs/{org}/repos:
    parameters: [*org]
    post:
      operationId: createOrgRepo
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [name], properties: { name: { type: string } } }
      responses: { 201: { $ref: "#/components/responses/Created" } }
  /repos/{owner}/{repo}:
    parameters:
      - &owner { name: owner, in: path, required: true, schema: { type: string } }
      - &repo { name: repo, in: path, required: true, schema: { type: string } }
    delete: { operationId: repoDelete, responses: *deleted }
  /repos/{owner}/{repo}/hooks:
    parameters: [*owner, *repo]
    get:
      operationId: repoListHooks
      parameters: [{ name: page, in: query, schema: { type: integer, minimum: 1 } }]
      responses:
        200:
          description: One page.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Hook" } } } }
    post:
      operationId: repoCreateHook
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Hook" } } }
      responses:
        201:
          description: The webhook.
          content: { application/json: { schema: { type: object, required: [id], properties: { id: { type: integer } } } } }
  /repos/{owner}/{repo}/hooks/{id}:
    parameters: [*owner, *repo, *id]
    delete: { operationId: repoDeleteHook, responses: *deleted }
components:
  responses:
    Created:
      description: What was created.
      content:
        application/json:
          schema:
            type: object
            required: [id, name, html_url]
            properties: { id: { type: integer }, name: { type: string }, html_url: { type: string } }
  schemas:
    Hook:
      type: object
      required: [type, config]
      properties:
        type: { type: string }
        active: { type: boolean }
        config: { type: object, additionalProperties: { type: string } }
