arazzo: 1.1.0
info: { title: Each construct, version: "1" }
sourceDescriptions:
  - { name: zoo, type: openapi, url: zoo-api.yaml }
  - { name: night, type: arazzo, url: night.arazzo.yaml }
components:
  inputs:
    all:
      type: object
      required: [name, number, code, animal]
      properties:
        name: { type: string }
        number: { type: integer }
        code: { type: string }
        animal: { type: object }
  parameters:
    few: { name: limit, in: query, value: 3 }
  successActions:
    finish: { name: finish, type: end }
  failureActions:
    patience: { name: patience, type: retry, retryAfter: 0, retryLimit: 2, criteria: [{ condition: $statusCode == 503 }] }
workflows:
  - workflowId: parameters
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: everyPlace
        operationId: listAnimals
        parameters:
          - { name: kind, in: query, value: $inputs.name }
          - { name: limit, in: query, value: 2 }
          - { name: X-Trace, in: header, value: "n-{$inputs.number}" }
          - { name: theme, in: cookie, value: dark }
      - stepId: inPath
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: $inputs.number }]

  - workflowId: sharedParameters
    parameters: [{ name: kind, in: query, value: cat }]
    steps:
      - stepId: inherits
        operationId: listAnimals
      - stepId: overrides
        operationId: listAnimals
        parameters:
          - { name: kind, in: query, value: owl }
          - { reference: $components.parameters.few }
      - stepId: revalues
        operationId: listAnimals
        parameters: [{ reference: $components.parameters.few, value: 9 }]

  - workflowId: operationNames
    steps:
      - stepId: byPath
        operationPath: "{$sourceDescriptions.zoo.url}#/paths/~1animals/get"
      - stepId: bySource
        operationId: $sourceDescriptions.zoo.listAnimals

  - workflowId: outputs
    steps:
      - stepId: listed
        operationId: listAnimals
        outputs:
          first: $response.body#/rows/0
          total: $response.header.X-Total
          status: $statusCode
          loose: $response.body#/extra/0/1
      - stepId: firstAgain
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: $steps.listed.outputs.first#/id }]
      - stepId: reported
        operationId: mark
        parameters: [{ name: name, in: path, value: $steps.listed.outputs.loose }, { name: with, in: query, value: "{$steps.listed.outputs.status} {$steps.listed.outputs.total}" }]
    outputs:
      name: $steps.listed.outputs.first#/name
      total: $steps.listed.outputs.total
      status: $steps.listed.outputs.status
      loose: $steps.listed.outputs.loose

  - workflowId: requestValues
    steps:
      - stepId: asked
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        outputs: { url: $url, id: $request.path.id }
      - stepId: told
        operationId: mark
        parameters: [{ name: name, in: path, value: "{$steps.asked.outputs.id}" }, { name: with, in: query, value: $steps.asked.outputs.url }]

  - workflowId: method
    steps:
      - stepId: fetched
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        outputs: { method: $method }
      - stepId: how
        operationId: mark
        parameters: [{ name: name, in: path, value: $steps.fetched.outputs.method }]

  - workflowId: undeclaredHeader
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: session
        operationId: logIn
        requestBody:
          contentType: application/x-www-form-urlencoded
          payload: { user: $inputs.name, pin: $inputs.code }
        outputs: { pass: $response.body#/pass }
      - stepId: asUser
        operationId: listAnimals
        parameters: [{ name: Authorization, in: header, value: "Bearer {$steps.session.outputs.pass}" }]

  - workflowId: objectPayload
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: built
        operationId: addAnimal
        requestBody:
          contentType: application/json
          payload:
            name: "{$inputs.name} no. {$inputs.number}"
            tame: true
            home: { pen: $inputs.number, wing: east }
            friends: [1, $inputs.number]

  - workflowId: wholePayload
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: spread
        operationId: putAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        requestBody:
          contentType: application/json
          payload: $inputs.animal

  - workflowId: replacements
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: inWritten
        operationId: addAnimal
        requestBody:
          contentType: application/json
          payload: { name: Bo, home: { pen: 1 } }
          replacements: [{ target: /home/pen, value: $inputs.number }, { target: /name, value: Mo }]
      - stepId: inGiven
        operationId: addAnimal
        requestBody:
          contentType: application/json
          payload: $inputs.animal
          replacements: [{ target: /meals/1/grams, value: 5 }, { target: /name, value: $inputs.name }]

  - workflowId: queryTarget
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: atNodes
        operationId: addAnimal
        requestBody:
          contentType: application/json
          payload: $inputs.animal
          replacements:
            - { target: "$.meals[?@.food == 'hay'].grams", targetSelectorType: jsonpath, value: $inputs.number }

  - workflowId: selectors
    steps:
      - stepId: selected
        operationId: listAnimals
        outputs:
          one: { context: $response.body, selector: "$.rows[?@.name == 'Ivy'].id", type: jsonpath }
          all: { context: $response.body, selector: "$.rows[*].id", type: jsonpath }
          name: { context: $response.body, selector: /rows/0/name, type: jsonpointer }
      - stepId: theOne
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: $steps.selected.outputs.one }]
      - stepId: theOthers
        operationId: addAnimal
        requestBody:
          contentType: application/json
          payload: { name: $steps.selected.outputs.name, friends: $steps.selected.outputs.all }

  - workflowId: jsonTemplate
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: quoted
        operationId: addAnimal
        requestBody:
          contentType: application/json
          payload: '{ "name": "{$inputs.name}", "home": { "pen": {$inputs.number} } }'

  - workflowId: formTemplate
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: encoded
        operationId: logIn
        requestBody:
          contentType: application/x-www-form-urlencoded
          payload: "user={$inputs.name}&pin={$inputs.code}"

  - workflowId: xmlTemplate
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: escaped
        operationId: addNote
        requestBody:
          contentType: application/xml
          payload: "<note>{$inputs.name}</note>"

  - workflowId: embeddedObject
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: asJson
        operationId: mark
        parameters: [{ name: name, in: path, value: asJson }, { name: with, in: query, value: "home {$inputs.animal#/home}" }]

  - workflowId: simpleCriteria
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: judged
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        successCriteria:
          - condition: $statusCode >= 200 && $statusCode < 300
          - condition: $response.body#/name == 'Rex' && $response.body#/tame == true
          - condition: $response.body#/id > 5 || $response.body#/id <= 1
          - condition: $response.body#/home/pen != $inputs.number
          - condition: $response.body#/home != null
      - stepId: allHeld
        operationId: mark
        parameters: [{ name: name, in: path, value: allHeld }]

  - workflowId: grouping
    steps:
      - stepId: grouped
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        successCriteria: [{ condition: "!($response.body#/tame == false) && ($statusCode == 200)" }]

  - workflowId: dereference
    steps:
      - stepId: dotted
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        successCriteria: [{ condition: $response.body.home.pen == 3 }]

  - workflowId: unmetCriterion
    steps:
      - stepId: misjudged
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        successCriteria: [{ condition: $response.body#/name == 'Ivy' }]
      - stepId: afterUnmet
        operationId: mark
        parameters: [{ name: name, in: path, value: afterUnmet }]

  - workflowId: anyCase
    steps:
      - stepId: shouted
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        successCriteria: [{ condition: $response.body#/name == 'REX' }]

  - workflowId: numericString
    steps:
      - stepId: counted
        operationId: listAnimals
        successCriteria: [{ condition: $response.header.X-Total > 1 }]

  - workflowId: patterns
    steps:
      - stepId: matched
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        successCriteria:
          - { context: $statusCode, condition: '^2\d{2}$', type: regex }
          - { context: $response.body#/name, condition: ^R, type: regex }
      - stepId: unmatched
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 2 }]
        successCriteria: [{ context: $response.body#/name, condition: ^R, type: regex }]

  - workflowId: queries
    steps:
      - stepId: found
        operationId: listAnimals
        successCriteria:
          - { context: $response.body, condition: "$.rows[?@.id > 1]", type: jsonpath }
          - { context: $response.body, condition: "$.rows[*]", type: { type: jsonpath, version: rfc9535 } }
      - stepId: notFound
        operationId: listAnimals
        successCriteria: [{ context: $response.body, condition: "$.rows[?@.id > 2]", type: jsonpath }]

  - workflowId: valueInQuery
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: filled
        operationId: listAnimals
        successCriteria: [{ context: $response.body, condition: "$.rows[?@.id < {$inputs.number}]", type: jsonpath }]

  - workflowId: expectedFailure
    steps:
      - stepId: absent
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 9 }]
        successCriteria: [{ condition: $statusCode == 404 }]
      - stepId: afterAbsent
        operationId: mark
        parameters: [{ name: name, in: path, value: afterAbsent }]

  - workflowId: noCriteria
    steps:
      - stepId: unjudged
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 9 }]
      - stepId: afterUnjudged
        operationId: mark
        parameters: [{ name: name, in: path, value: afterUnjudged }]

  - workflowId: endOnSuccess
    steps:
      - stepId: ends
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        onSuccess: [{ name: done, type: end, criteria: [{ condition: $statusCode == 200 }] }]
      - stepId: afterEnd
        operationId: mark
        parameters: [{ name: name, in: path, value: afterEnd }]

  - workflowId: firstActionWins
    steps:
      - stepId: chooses
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        onSuccess:
          - { name: other, type: end, criteria: [{ condition: $response.body#/id == 2 }] }
          - { name: this, type: goto, stepId: chosen, criteria: [{ condition: $response.body#/id == 1 }] }
          - { name: later, type: end }
      - stepId: passedOver
        operationId: mark
        parameters: [{ name: name, in: path, value: passedOver }]
      - stepId: chosen
        operationId: mark
        parameters: [{ name: name, in: path, value: chosen }]

  - workflowId: backwards
    steps:
      - stepId: round
        operationId: mark
        parameters: [{ name: name, in: path, value: round }]
      - stepId: again
        operationId: tryGate
        parameters: [{ name: shut, in: query, value: 0 }]
        onSuccess: [{ name: more, type: goto, stepId: round, criteria: [{ condition: $response.body#/tries < 3 }] }]

  - workflowId: gotoOnFailure
    steps:
      - stepId: missed
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 9 }]
        successCriteria: [{ condition: $statusCode == 200 }]
        onFailure: [{ name: instead, type: goto, stepId: fallback }]
      - stepId: afterMissed
        operationId: mark
        parameters: [{ name: name, in: path, value: afterMissed }]
      - stepId: fallback
        operationId: mark
        parameters: [{ name: name, in: path, value: fallback }]

  - workflowId: endOnFailure
    steps:
      - stepId: givesUp
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 9 }]
        successCriteria: [{ condition: $statusCode == 200 }]
        onFailure: [{ name: stop, type: end }]
      - stepId: afterGivingUp
        operationId: mark
        parameters: [{ name: name, in: path, value: afterGivingUp }]

  - workflowId: retry
    steps:
      - stepId: patient
        operationId: tryGate
        parameters: [{ name: shut, in: query, value: 2 }]
        successCriteria: [{ condition: $statusCode == 200 }]
        onFailure: [{ reference: $components.failureActions.patience }]
      - stepId: through
        operationId: mark
        parameters: [{ name: name, in: path, value: through }]

  - workflowId: retrySpent
    steps:
      - stepId: impatient
        operationId: tryGate
        parameters: [{ name: shut, in: query, value: 9 }]
        successCriteria: [{ condition: $statusCode == 200 }]
        onFailure: [{ name: once, type: retry, retryAfter: 0 }]
      - stepId: afterSpent
        operationId: mark
        parameters: [{ name: name, in: path, value: afterSpent }]

  - workflowId: actionAfterRetry
    steps:
      - stepId: resourceful
        operationId: tryGate
        parameters: [{ name: shut, in: query, value: 9 }]
        successCriteria: [{ condition: $statusCode == 200 }]
        onFailure:
          - { name: twice, type: retry, retryAfter: 0, retryLimit: 2 }
          - { name: around, type: goto, stepId: detour }
      - stepId: direct
        operationId: mark
        parameters: [{ name: name, in: path, value: direct }]
      - stepId: detour
        operationId: mark
        parameters: [{ name: name, in: path, value: detour }]

  - workflowId: retryAfterStep
    steps:
      - stepId: knocks
        operationId: tryGate
        parameters: [{ name: shut, in: query, value: 1 }]
        successCriteria: [{ condition: $statusCode == 200 }]
        onFailure: [{ name: ring, type: retry, retryAfter: 0, stepId: bell }]
        onSuccess: [{ name: inside, type: end }]
      - stepId: bell
        operationId: mark
        parameters: [{ name: name, in: path, value: bell }]

  - workflowId: retryAfterWorkflow
    steps:
      - stepId: calls
        operationId: tryGate
        parameters: [{ name: shut, in: query, value: 1 }]
        successCriteria: [{ condition: $statusCode == 200 }]
        onFailure: [{ name: call, type: retry, retryAfter: 0, workflowId: prepare }]

  - workflowId: retryOfWrite
    steps:
      - stepId: booked
        operationId: addAnimal
        requestBody:
          contentType: application/json
          payload: { name: Bo }
        successCriteria: [{ condition: $response.body#/id == 1 }]
        onFailure: [{ name: blindly, type: retry, retryAfter: 0, retryLimit: 2 }]

  - workflowId: retryWithConsent
    steps:
      - stepId: rebooked
        operationId: addAnimal
        requestBody:
          contentType: application/json
          payload: { name: Closed }
        successCriteria: [{ condition: $statusCode == 201 }]
        onFailure: [{ reference: $components.failureActions.patience }]

  - workflowId: workflowActions
    failureActions: [{ reference: $components.failureActions.patience }]
    successActions: [{ reference: $components.successActions.finish }]
    steps:
      - stepId: inheritsRetry
        operationId: tryGate
        parameters: [{ name: shut, in: query, value: 1 }]
        successCriteria: [{ condition: $statusCode == 200 }]
      - stepId: afterInherited
        operationId: mark
        parameters: [{ name: name, in: path, value: afterInherited }]

  - workflowId: stepAndWorkflowActions
    successActions: [{ reference: $components.successActions.finish }]
    steps:
      - stepId: ownAction
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        onSuccess: [{ name: never, type: end, criteria: [{ condition: $response.body#/id == 2 }] }]
      - stepId: afterOwn
        operationId: mark
        parameters: [{ name: name, in: path, value: afterOwn }]

  - workflowId: prepare
    steps:
      - stepId: prepared
        operationId: mark
        parameters: [{ name: name, in: path, value: prepared }]
      - stepId: keeper
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 2 }]
        outputs: { name: $response.body#/name }
    outputs:
      name: $steps.keeper.outputs.name

  - workflowId: lookUp
    inputs: { type: object, required: [number], properties: { number: { type: integer } } }
    steps:
      - stepId: lookedUp
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: $inputs.number }]
        successCriteria: [{ condition: $statusCode == 200 }]
        outputs: { name: $response.body#/name }
    outputs:
      name: $steps.lookedUp.outputs.name

  - workflowId: subWorkflow
    steps:
      - stepId: inner
        workflowId: lookUp
        parameters: [{ name: number, value: 2 }]
        outputs: { name: $outputs.name }
      - stepId: afterInner
        operationId: mark
        parameters: [{ name: name, in: path, value: $steps.inner.outputs.name }]

  - workflowId: nameOfStep
    inputs: { $ref: "#/components/inputs/all" }
    steps:
      - stepId: number
        operationId: mark
        parameters: [{ name: name, in: path, value: "{$inputs.number}" }]
      - stepId: 1st
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        outputs: { name: $response.body#/name }
      - stepId: "true"
        operationId: mark
        parameters: [{ name: name, in: path, value: $steps.1st.outputs.name }]
        successCriteria: [{ condition: $statusCode == 204 }]

  - workflowId: failedSubWorkflow
    steps:
      - stepId: failing
        workflowId: lookUp
        parameters: [{ name: number, value: 9 }]
      - stepId: afterFailing
        operationId: mark
        parameters: [{ name: name, in: path, value: afterFailing }]

  - workflowId: otherDocument
    steps:
      - stepId: foreign
        workflowId: $sourceDescriptions.night.lockUp
      - stepId: afterForeign
        operationId: mark
        parameters: [{ name: name, in: path, value: afterForeign }]

  - workflowId: gotoWorkflow
    steps:
      - stepId: leaves
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 1 }]
        onSuccess: [{ name: away, type: goto, workflowId: prepare }]
      - stepId: afterLeaving
        operationId: mark
        parameters: [{ name: name, in: path, value: afterLeaving }]

  - workflowId: dependsOn
    dependsOn: [prepare]
    steps:
      - stepId: dependent
        operationId: mark
        parameters: [{ name: name, in: path, value: $workflows.prepare.outputs.name }]

  - workflowId: missingValue
    steps:
      - stepId: homeless
        operationId: getAnimal
        parameters: [{ name: id, in: path, value: 2 }]
        outputs: { wing: $response.body#/home/wing }
      - stepId: withNothing
        operationId: mark
        parameters: [{ name: name, in: path, value: withNothing }, { name: with, in: query, value: $steps.homeless.outputs.wing }]
