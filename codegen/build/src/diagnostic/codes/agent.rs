//! The `agent/` codes.

use crate::diagnostic::Edit::Replace;

const SECOND: &str = "summary.agent.yaml";
const FOLDER: &[(&str, &str)] = &[
    (
        "greeter.agent.yaml",
        "\
universalIdentifier: 0b6f3a52-91c4-4e7d-8a23-d5c07e19f4b6
standardId: 0b6f3a52-91c4-4e7d-8a23-d5c07e19f4b6
name: helpDesk
label: Help desk
prompt: Greet the customer, and ask what they need.
modelId: auto
",
    ),
    (
        SECOND,
        "\
universalIdentifier: &id c84d17e0-5a2b-4f96-b3d8-7e61a0c92f45
standardId: *id
name: summary
label: Summary
prompt: Sum up the ticket in one line.
modelId: auto
responseFormat:
  type: json
  schema: { type: object, properties: { line: { type: string } } }
",
    ),
];

codes! {
    DUPLICATE_ID = Error("agent/duplicate-id") {
        summary: "two agents have one identifier",
        explanation: "Twenty tells agents apart by `universalIdentifier`. A copied manifest needs \
            a new UUID, there and in `standardId`.",
        right: FOLDER,
        wrong: &[Replace(
            SECOND,
            "c84d17e0-5a2b-4f96-b3d8-7e61a0c92f45",
            "0b6f3a52-91c4-4e7d-8a23-d5c07e19f4b6",
        )],
    }
    DUPLICATE_NAME = Error("agent/duplicate-name") {
        summary: "two agents have one name",
        explanation: "Code refers to an agent by its `name`, so each needs its own.",
        right: FOLDER,
        wrong: &[Replace(SECOND, "name: summary", "name: helpDesk")],
    }
    NAME_CLASH = Error("agent/name-clash") {
        summary: "the names of two agents become one Rust name",
        explanation: "An agent's module is its name in snake case, so names must differ in more \
            than the case of their letters.",
        right: FOLDER,
        wrong: &[Replace(SECOND, "name: summary", "name: HelpDesk")],
    }
    UNUSED_SCHEMA = Warning("agent/unused-schema") {
        summary: "an agent that replies in text has a response schema",
        explanation: "The schema applies only when `responseFormat.type` is `json`. With `text`, \
            the agent's `Response` is a `String`.",
        right: FOLDER,
        wrong: &[Replace(SECOND, "type: json", "type: text")],
    }
}
