//! The `schema/` codes: a file that the JSON Schema of its format refuses.

use crate::diagnostic::Edit::{Add, Remove, Replace};

const AGENT: &str = "triage.agent.yaml";
const FOLDER: &[(&str, &str)] = &[(
    AGENT,
    "\
universalIdentifier: 6f1c2a9e-3b7d-4c58-9a10-5e2f8d4b7c31
standardId: 6f1c2a9e-3b7d-4c58-9a10-5e2f8d4b7c31
name: triage
label: Triage
prompt: Sort each ticket by how urgent it is.
modelId: auto
responseFormat:
  type: text
",
)];

const RECIPES: &str = "clock.recipes.yaml";
const CLOCK: &str = "\
version: '1'
generated_at: '2026-01-05T09:00:00Z'
recipes:
  - id: tell_time
    title: Tell the time
    description: Reads a clock.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    guardrail: Never guess.
    output_contract: The time.
    steps:
      - id: read
        tool: now
        description: Reads it.
        depends_on: []
        input_map: {}
        transport: mcp
        external_call: none
";

codes! {
    MISSING_PROPERTY = Error("schema/missing-property") {
        summary: "a required property is missing",
        explanation: "The format requires the property, always or because of a value beside it.",
        right: FOLDER,
        wrong: &[Replace(AGENT, "name: triage\nlabel: Triage", "name: triage")],
    }
    UNKNOWN_PROPERTY = Error("schema/unknown-property") {
        summary: "a property is not part of the format",
        explanation: "The format does not allow this key here. If it is a misspelling of a \
            required property, that one is not reported as missing too.",
        right: FOLDER,
        wrong: &[Replace(AGENT, "label:", "lable:")],
    }
    IGNORED_PROPERTY = Warning("schema/ignored-property") {
        summary: "a key in a recipes file is one that nothing reads",
        explanation: "The recipes format allows keys that it does not name, and nothing reads them. \
            So a setting may be lost. Each such key of a recipe or a step is \
            reported, also one that starts with `x-`. At the top of the file, only a likely \
            misspelling is.",
        right: &[("clock.tools.yaml", "tools: [{ name: now, inputSchema: {} }]\n"), (RECIPES, CLOCK)],
        wrong: &[Replace(RECIPES, "guardrail:", "guardrails:")],
    }
    MISTYPED_KEY = Error("schema/mistyped-key") {
        summary: "a key is nearly one of those that decide what a run does",
        explanation: "Nothing reads `when`, `x-wen` or `if`, so the step would run without its \
            condition. The same goes for each key that agentbind adds, for `fixed_params`, \
            `max_items` and `max_symbols`, and for a step's key on a \
            recipe or a recipe's key on a step. If the key is your own, give it a name that is \
            further from ours.",
        right: &[("clock.tools.yaml", "tools: [{ name: now, inputSchema: {} }]\n"), (RECIPES, CLOCK)],
        wrong: &[Replace(RECIPES, "input_map: {}", "input_map: {}\n        tolerate: [refused]")],
    }
    WRONG_TYPE = Error("schema/wrong-type") {
        summary: "a value has the wrong type",
        explanation: "The format wants another kind of value here. In YAML, text that looks like \
            a number, `true`, `false` or `null` needs quotes.",
        right: FOLDER,
        wrong: &[Replace(AGENT, "label: Triage", "label: 2024")],
    }
    UNKNOWN_VALUE = Error("schema/unknown-value") {
        summary: "a value is not one of those that the format lists",
        explanation: "Only the listed values are allowed, and their case matters.",
        right: FOLDER,
        wrong: &[Replace(AGENT, "type: text", "type: txt")],
    }
    INVALID_VALUE = Error("schema/invalid-value") {
        summary: "a value breaks a rule of the format",
        explanation: "The value has the right type, but breaks a pattern, a length, a bound or \
            another rule. The message names the rule.",
        right: FOLDER,
        wrong: &[Replace(AGENT, "name: triage", "name: ticket-triage")],
    }
    UNKNOWN_FORMAT = Error("schema/unknown-format") {
        summary: "a file is of no known format",
        explanation: "The file was asked for by name, but neither its name, its `$schema` nor its \
            content says what it is. In a folder, such a file is passed over.",
        right: FOLDER,
        wrong: &[Add("notes.yaml", "colour: green\n")],
    }
    NO_MANIFESTS = Warning("schema/no-manifests") {
        summary: "a folder holds no manifests",
        explanation: "Files are told apart by name: `*.agent.*`, `agents/**/*.manifest.*`, \
            `*.recipes.*`, `agent-recipes.*`, `*.workflow.*`, `*.tools.*`, `*.openapi.*`, \
            `*.overrides.*` and `*.schema.*`, each ending in `json`, `jsonc`, `yaml` or `yml`.",
        right: FOLDER,
        wrong: &[Remove(AGENT)],
    }
}
