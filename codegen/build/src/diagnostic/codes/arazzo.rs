//! The `arazzo/` codes of workflows and their steps.

use crate::diagnostic::Edit::Replace;

const FLOWS: &str = "shop.arazzo.yaml";

const FOLDER: &[(&str, &str)] = &[
    (
        FLOWS,
        "\
arazzo: 1.1.0
info: { title: Shop, version: '1' }
sourceDescriptions:
  - { name: shop, url: shop-api.yaml, type: openapi }
workflows:
  - workflowId: order
    inputs: { required: [item], properties: { item: { type: string } } }
    steps:
      - stepId: place
        operationId: placeOrder
        requestBody:
          contentType: application/json
          payload: { item: $inputs.item, count: 1 }
        successCriteria:
          - condition: $statusCode == 201
        onFailure:
          - reference: $components.failureActions.again
        outputs:
          id: $response.body#/id
      - stepId: look
        operationId: getOrder
        parameters:
          - { name: id, in: path, value: $steps.place.outputs.id }
components:
  failureActions:
    again: { name: again, type: retry }
",
    ),
    (
        "shop-api.yaml",
        "\
openapi: 3.1.0
info: { title: Shop, version: '1' }
paths:
  /orders:
    post:
      operationId: placeOrder
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [item]
              properties: { item: { type: string }, count: { type: integer, minimum: 1 } }
      responses:
        '201':
          description: The order.
          content:
            application/json:
              schema: { required: [id], properties: { id: { type: integer } } }
  /orders/{id}:
    get:
      operationId: getOrder
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer } }
",
    ),
];

const LOOK: &str = "      - stepId: look\n";
const ID: &str = "          - { name: id,";
const STATUS: &str = "condition: $statusCode == 201";
const XPATH: &str = "{ context: $response.body, condition: /order, type: xpath }";

codes! {
    SYNTAX = Error("arazzo/syntax") {
        summary: "an expression, a condition, a pattern, a query or a template does not parse",
        explanation: "A value is one runtime expression, such as `$inputs.id`, or a text that embeds \
            some in braces, such as `No. {$inputs.id}`. A simple condition compares expressions with \
            numbers, strings in single quotes, `true`, `false` and `null`. What may be meant either \
            as an expression or as plain text is refused too.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "$inputs.item", "$input.item")],
    }
    LOOSE_EXPRESSION = Warning("arazzo/loose-expression") {
        summary: "an expression has one plain meaning, but not the form that Arazzo gives it",
        explanation: "`$response.body.id` is read as `$response.body#/id`, `$steps.a.id` as \
            `$steps.a.outputs.id`, and a string in double quotes as one in single quotes. Other \
            tools may read such a document in another way. `agentbind check --fix` writes the \
            regular form.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "body#/id", "body.id")],
    }
    UNSUPPORTED = Error("arazzo/unsupported") {
        summary: "a workflow needs something that agentbind cannot run",
        explanation: "That is a step of AsyncAPI, XPath, Goessner's JSONPath, or an extension that \
            changes what is sent, such as `x-operation` and `x-security`. It is an error if the \
            workflow is asked for by its id, or if its document has no other that works. Otherwise \
            it is the warning `arazzo/left-out`.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, STATUS, XPATH)],
    }
    LEFT_OUT = Warning("arazzo/left-out") {
        summary: "a workflow has no bindings, as it needs something that is not supported",
        explanation: "The other workflows of the document work. One that runs this one is left out \
            with it. `arazzo/unsupported` lists what is not supported.",
        right: FOLDER,
        wrong: &[
            Replace(FLOWS, STATUS, XPATH),
            Replace(FLOWS, "components:", "  - workflowId: first\n    steps:\n      - stepId: look\n        operationId: getOrder\n        parameters: [{ name: id, in: path, value: 1 }]\ncomponents:"),
        ],
    }
    IGNORED_SERVER = Warning("arazzo/ignored-server") {
        summary: "a source description names its server with an extension",
        explanation: "`x-serverUrl` is no part of Arazzo. Requests go to the server that the OpenAPI \
            document names, unless the client is given another, as with `--base-url NAME=URL`.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "type: openapi", "x-serverUrl: 'http://localhost:8080'")],
    }
    DUPLICATE = Error("arazzo/duplicate") {
        summary: "an id or a parameter is used twice",
        explanation: "The steps of a workflow each need their own id, and so do the workflows of a \
            project, since each is a module. A list of parameters has each name once for each place.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "stepId: look", "stepId: place")],
    }
    UNKNOWN_COMPONENT = Error("arazzo/unknown-component") {
        summary: "a `reference` names no component of its sort",
        explanation: "A list of parameters refers to `$components.parameters.NAME`, and a list of \
            actions to `$components.successActions.NAME` or `$components.failureActions.NAME`, in \
            the same document.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "failureActions.again", "failureActions.agian")],
    }
    UNKNOWN_INPUT = Error("arazzo/unknown-input") {
        summary: "an expression reads an input that the workflow does not have",
        explanation: "The inputs of a workflow are the `properties` of its `inputs`. They are the \
            fields of its `Input`, so a caller can give no other.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "$inputs.item", "$inputs.itme")],
    }
    UNKNOWN_STEP = Error("arazzo/unknown-step") {
        summary: "an expression, an action or `dependsOn` names a step that does not exist",
        explanation: "`$steps.ID` and the `stepId` of an action are steps of the same workflow. Ids \
            are compared by case.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "$steps.place", "$steps.plcae")],
    }
    UNKNOWN_OUTPUT = Error("arazzo/unknown-output") {
        summary: "an expression reads an output that a step or a workflow does not have",
        explanation: "A step gives later steps only what it lists under `outputs`. One that runs a \
            workflow also gives the outputs of that.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "outputs.id", "outputs.number")],
    }
    UNKNOWN_FIELD = Error("arazzo/unknown-field") {
        summary: "a pointer or a query leads to a field that the value does not have",
        explanation: "The body of a response is the one that the operation declares for the statuses \
            that the success criteria allow, or in an action for those that its own criteria allow. \
            A list of `properties` is taken as complete. If the server sends more than its document \
            says, give the operation an `outputSchema` in an overrides file.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "body#/id", "body#/order_id")],
    }
    UNKNOWN_PARAMETER = Error("arazzo/unknown-parameter") {
        summary: "a step gives a parameter, a field or an input that nothing takes",
        explanation: "A parameter must be one that the operation declares with the same `in`, or the \
            place of one of its API keys. A field of a payload must be one of its body. A parameter \
            of a workflow goes to each step that has it, and some step must.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "count: 1", "cuont: 1")],
    }
    UNDECLARED_HEADER = Warning("arazzo/undeclared-header") {
        summary: "a step sends a header that its operation does not declare",
        explanation: "The header is sent, and is kept secret if it is named like a credential. For \
            `Authorization` it is better to declare a security scheme, and to give the client the \
            credential, so that no workflow passes it on.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, ID, "          - { name: X-Trace, in: header, value: order }\n          - { name: id,")],
    }
    MISSING_PARAMETER = Error("arazzo/missing-parameter") {
        summary: "nothing gives a required parameter, field or input",
        explanation: "The caller of a workflow gives only its inputs, so each step must give all \
            that its operation requires. A workflow that is run by `dependsOn`, or by an action with \
            no `parameters`, gets the inputs that have the same names.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "item: $inputs.item, ", "")],
    }
    TYPE_MISMATCH = Error("arazzo/type-mismatch") {
        summary: "a value cannot meet its parameter or its place in the body",
        explanation: "No value that the expression may find fits the schema of its place. To send a \
            number where a body takes a string, embed it in a text: `'{$inputs.count}'`.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "count: 1", "count: $inputs.item")],
    }
    REFUSED_VALUE = Error("arazzo/refused-value") {
        summary: "a constant does not fit its schema, or cannot be sent as it is written",
        explanation: "A constant is held to all the rules of its parameter or its field when the \
            bindings are generated.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "count: 1", "count: 0")],
    }
    CONTENT_TYPE = Error("arazzo/content-type") {
        summary: "a `contentType` is not the one in which the operation's body is sent",
        explanation: "An operation is sent in one media type, which is JSON if it declares that. To \
            send another that it declares, choose that with `body: { type: … }` in an overrides \
            file. The error shows the line to write.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "application/json", "application/xml")],
    }
    FIXED_SECRET = Error("arazzo/fixed-secret") {
        summary: "a secret is written in the document",
        explanation: "A constant is compiled into the program. Take a password or a token from an \
            input, or leave it to the client, which sends the credentials of security schemes.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, ID, "          - { name: Authorization, in: header, value: Bearer 4f9xK2mQ7pL0aZ8w }\n          - { name: id,")],
    }
    MAY_BE_ABSENT = Warning("arazzo/may-be-absent") {
        summary: "a step needs a value that may be absent",
        explanation: "A parameter that a step gives is part of its request, so the run stops if its \
            expression finds nothing. Only an optional input that the caller did not give leaves an \
            optional parameter out. List an input under `required`, and a field that the server \
            always sends under the override `required`.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "required: [item], ", "")],
    }
    IMPOSSIBLE_CRITERION = Error("arazzo/impossible-criterion") {
        summary: "a criterion has the same answer for every reply",
        explanation: "It compares a value with one that its schema rules out, or it asks for a \
            status that the criteria beside it rule out. All the criteria of a list must hold, so \
            a choice of statuses is one condition with `||`.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "== 201", "== 201\n          - condition: $statusCode == 200")],
    }
    NOT_RUN = Error("arazzo/not-run") {
        summary: "an output is read on a route where its step may not have succeeded",
        explanation: "A `goto` may pass over the step or follow its failure, or the step may come \
            later. What a step sends must be there on every route that leads to it. An output of the \
            workflow may read any step, and is an `Option` if that may not have succeeded.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "type: retry", "type: goto, stepId: look")],
    }
    UNREACHABLE = Warning("arazzo/unreachable") {
        summary: "a step never runs, an action is never taken, or a header is never sent",
        explanation: "The first action whose criteria hold is taken, so one with no criteria hides \
            those after it, and the next step too. The parameters of a workflow do not go to the \
            steps of another that it runs.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, LOOK, "        onSuccess: [{ name: done, type: end }]\n      - stepId: look\n")],
    }
    CYCLE = Error("arazzo/cycle") {
        summary: "workflows run each other, or steps or outputs wait for each other",
        explanation: "A workflow cannot run itself, by a step, an action or `dependsOn`, even by way \
            of others. To repeat steps, use a `goto` to a step of the same workflow.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "    steps:", "    dependsOn: [order]\n    steps:")],
    }
}
