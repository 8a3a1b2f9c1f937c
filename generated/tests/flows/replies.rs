//! Reading a model's reply, and the registry.

use agentbind::agent::ReplyErrorKind::{Ambiguous, CutOff, NoJson, Quoted, Schema, Syntax};
use agentbind_demo::agents::{ModelId, analyst};
use agentbind_demo::registry;

const ANSWER: &str = r#"{"symbol": "ACME", "confidence": "low", "risks": ["a } ``` \" ["]}"#;
const OTHER: &str = r#"{"symbol": "BOLT", "confidence": "high", "risks": []}"#;

#[test]
fn the_answer_is_found_however_it_is_wrapped() {
    let expected: analyst::Response = serde_json::from_str(ANSWER).unwrap();
    for reply in [
        "\u{feff} ANSWER\n",
        "```json\nANSWER\n```",
        "```JSON\r\nANSWER\r\n```\r\n",
        "```\nANSWER\n```",
        "~~~json\nANSWER\n~~~",
        "```json\nANSWER",
        "```json\nANSWER```",
        "```json ANSWER ```",
        "1. Here:\n   ```json\n   ANSWER\n   ```",
        "I apologize for the mistake. Here it is: ANSWER",
        "ANSWER\nIt has risks, such as debt. This is not financial advice.",
        "Sure! Here it is: ANSWER Let me know if that helps.",
        "As [1] and [the docs](x) say, {name} isn't \"set :-{ in [0, 1), so: ANSWER",
        "The form is {\"symbol\": ...}, so: ANSWER",
        "Not OTHER but:\n```json\nANSWER\n```",
        "```python\nprint(OTHER)\n```\n```json\nANSWER\n```",
        "<think>Maybe OTHER {\"</think>\nANSWER",
        "Maybe OTHER. No.\n</think>\n\nANSWER",
        "A draft:\n```json\nOTHER\n```\nNo.</thinking>ANSWER",
        "OTHER</think>ANSWER",
        "```json\nOTHER or {\"symbol\": \"BO</think>ANSWER",
        "<think>a</think>OTHER, and \"</think>\" comes next.</think>\n```json\nANSWER\n```",
        "<think>{\"a\": \"</think>\"} OTHER</think>ANSWER",
        "Hm. <think>OTHER</think> ANSWER",
        "ANSWER\n\nOnce more: ANSWER",
    ] {
        let reply = reply.replace("ANSWER", ANSWER).replace("OTHER", OTHER);
        assert_eq!(analyst::parse(&reply).as_ref(), Ok(&expected), "{reply}");
    }
}

#[test]
fn a_closing_tag_in_a_string_of_the_answer_is_data() {
    let answer = r#"{"symbol": "</think>", "confidence": "low", "risks": ["\"</thinking> []"]}"#;
    for reply in ["ANSWER", "So: ANSWER.", "```json\nANSWER\n```", "OTHER \" </think> So: ANSWER"] {
        let reply = reply.replace("ANSWER", answer).replace("OTHER", OTHER);
        assert_eq!(analyst::parse(&reply), Ok(serde_json::from_str(answer).unwrap()), "{reply}");
    }
}

#[test]
fn a_doubtful_reply_is_an_error_and_never_a_guess() {
    for (reply, kind) in [
        ("", NoJson),
        ("I cannot pick {one}.", NoJson),
        ("<think>ANSWER", NoJson),
        ("ANSWER</think>", NoJson),
        ("</think><think>ANSWER", NoJson),
        ("{\"note\": \"</think>\", \"draft\": ANSWER", CutOff),
        ("{\"draft\": ANSWER, \"symbol\": \"AC", CutOff),
        ("For example OTHER. Mine: {\"symbol\": \"AC", CutOff),
        ("[1, ANSWER, 2", CutOff),
        ("{\"draft\": ANSWER,}", Syntax),
        ("{draft: ANSWER}", Syntax),
        ("{\"result\": ANSWER}", Schema),
        ("Here: [ANSWER]", Schema),
        ("Unlike OTHER:\n```json\n{\"symbol\": 1}\n```", Schema),
        ("Either ANSWER or OTHER", Ambiguous),
        ("I can’t pick. The form is:\n```json\nANSWER\n```", Quoted),
        ("For example: ANSWER", Quoted),
        ("Send the ratings, and I will answer in this form:\n```json\nANSWER\n```", Quoted),
        ("```json\nANSWER\n```\nActually, scratch that.", Quoted),
        ("```json\nANSWER\n```\nRather: {\"symbol\": \"BO", CutOff),
        ("Ei. Vastaus olisi ANSWER, mutta en anna sitä.", Quoted),
        (r#"{"symbol": "A", "confidence": "low", "risks": [], "\u0073ymbol": "B"}"#, Syntax),
    ] {
        let reply = reply.replace("ANSWER", ANSWER).replace("OTHER", OTHER);
        assert_eq!(analyst::parse(&reply).map_err(|error| error.kind()), Err(kind), "{reply}");
    }
    for bracket in ["{", "[", "{\"a\":", "[x "] {
        assert!(analyst::parse(&bracket.repeat(20_000)).is_err());
    }
}

#[test]
fn an_error_names_every_mistake() {
    let reply = r#"See [1]: {"symbol": 7, "confidence": "certain"}"#;
    let error = analyst::parse(reply).unwrap_err().to_string();
    for part in ["/symbol", "/confidence", "medium", "risks", "Reply with one JSON value"] {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn the_registry_lists_all_three_formats() {
    assert_eq!(analyst::MODEL_ID, ModelId::Auto);
    assert_eq!(analyst::response_schema()["required"][0], "symbol");
    assert_eq!(registry::agent("analyst").unwrap().response_schema, Some(analyst::RESPONSE_SCHEMA));
    let workflows: Vec<_> = registry::WORKFLOWS.iter().map(|workflow| workflow.id).collect();
    assert_eq!(workflows, ["research", "work"]);
    assert_eq!(registry::workflow("work").unwrap().max_step_visits, 3);
    assert_eq!(registry::recipe("screen_then_rate").unwrap().steps.len(), 2);
    assert!(registry::recipe("work").is_none());
}
