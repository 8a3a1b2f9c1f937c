# An invented schema.
type: object
required: [name, species, version]
properties:
  version: { const: 1 }
  name: { type: string, minLength: 1 }
  species: { enum: [cat, guinea-pig] }
  age: { type: integer, minimum: 0, maximum: 40 }
  chip: { type: integer }
  indoor: { type: boolean, default: true }
  nickname: { type: [string, "null"] }
  position: { type: array, prefixItems: [{ type: number }, { type: number }], minItems: 2, maxItems: 2 }
  labels: { type: object, additionalProperties: { type: string } }
  keeper: { oneOf: [{ type: string }, { $ref: "#/$defs/Shelter" }] }
  mother: { $ref: "#" }
$defs:
  Shelter:
    type: object
    additionalProperties: false
    required: [city]
    properties:
      city: { type: string }
