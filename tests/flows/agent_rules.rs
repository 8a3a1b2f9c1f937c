//! The checks of agents.

use agentbind_build::internal::Analysis;

use crate::folder::{check, found, shown};

const ID: &str = "3f2b8c1e-7d4a-4e69-b5c0-91a6e8d27f53";
const AGENT: &str = r#"// A comment.
{
  "standardId": "3f2b8c1e-7d4a-4e69-b5c0-91a6e8d27f53",
  "universalIdentifier": "3f2b8c1e-7d4a-4e69-b5c0-91a6e8d27f53",
  "name": "triage",
  "label": "Triage",
  "prompt": "Sort each ticket.",
  "modelId": "auto",
  "responseFormat": { "type": "json", "schema": { "type": "object" } },
}"#;

fn check_text(text: &str) -> Analysis {
    check(&[("app/agents/triage/agent.manifest.jsonc", text)])
}

#[test]
fn an_agent_is_found_where_twenty_keeps_it() {
    let analysis = check_text(AGENT);
    assert_eq!((found(&analysis).as_str(), analysis.project.agents.len()), ("", 1));
}

#[test]
fn the_two_identifiers_must_be_equal() {
    insta::assert_snapshot!(shown(&check_text(&AGENT.replacen("3f2b", "0000", 1))));
}

#[test]
fn a_missing_identifier_gets_a_fresh_uuid_that_mends_the_file() {
    let lacking = AGENT.replace(&format!("\"universalIdentifier\": \"{ID}\","), "");
    let [first, second] = [(); 2].map(|()| {
        let analysis = check_text(&lacking);
        assert_eq!(found(&analysis), "schema/missing-property@2");
        analysis.diagnostics[0].help().unwrap().split('"').nth(3).unwrap().to_owned()
    });
    assert_ne!(first, second);
    assert!(first[14..].starts_with('4') && first[19..].starts_with(['8', '9', 'a', 'b']));
    assert_eq!(found(&check_text(&AGENT.replace(ID, &first))), "");
}

#[test]
fn an_unknown_model_gets_a_suggestion() {
    for (written, meant) in [
        ("gpt4o", "gpt-4o"),
        ("GPT-4o", "gpt-4o"),
        ("gpt-4o-mnii", "gpt-4o-mini"),
        ("openai/gpt-4o-mini", "gpt-4o-mini"),
        ("claude-sonnet-4", "claude-sonnet-4-20250514"),
        ("claude-haiku", "claude-3-5-haiku-20241022"),
        ("grok4", "grok-4"),
        ("llama", "auto"),
    ] {
        let analysis = check_text(&AGENT.replace("auto", written));
        assert_eq!(found(&analysis), "schema/unknown-value@8");
        let help = format!("did you mean `{meant}`?");
        assert_eq!(analysis.diagnostics[0].help(), Some(&*help), "{written}");
    }
}

#[test]
fn the_response_schema_must_itself_be_valid() {
    for schema in [
        r#""type": "objcet""#,
        r#""required": "a""#,
        r#""properties": { "a": "string" }"#,
        r##""$ref": "#/$defs/none""##,
        r#""pattern": "(""#,
    ] {
        let analysis = check_text(&AGENT.replace(r#""type": "object""#, schema));
        let [error] = &analysis.diagnostics[..] else { panic!("{schema}: {}", shown(&analysis)) };
        assert!(error.code().starts_with("types/") && error.line() == 9, "{error}");
        assert!(error.pointer().starts_with("/responseFormat/schema/"), "{error:?}");
    }
}

#[test]
fn a_schema_in_another_file_is_bundled_for_the_model() {
    let agent = AGENT.replace(r#""type": "object""#, r#""$ref": "reply.json""#);
    let analysis = check(&[("a.agent.json", &agent), ("reply.json", r#"{"required": ["why"]}"#)]);
    let sent = analysis.project.agents[0].response.as_ref().unwrap().for_model.to_string();
    assert!(sent.contains("why") && !sent.contains("reply.json"), "{sent}");
}
