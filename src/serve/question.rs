//! An approval as a form for the host's user, and what their answer decides.

use std::fmt::Write;

use rmcp::model::{BooleanSchema, ElicitRequest, ElicitRequestParams, ElicitationSchema};
use rmcp::model::{PrimitiveSchemaDefinition, StringSchema};
use serde_json::Value;

use crate::approval::{Approval, Decision};
use crate::json::Json;

/// How many characters a question may have. Nobody reads more, and a host might cut it.
const LONGEST: usize = 50_000;

/// How many spaces or combining marks in a row are shown as they are. More could push text to
/// the start of a line, or draw over another.
const LONGEST_RUN: usize = 8;

/// What to do where a host cannot ask.
pub(super) const ELSEWHERE: &str = "have a person run the recipe with `agentbind run`";

/// A decision, or why there is none.
pub(super) type Answer = Result<Decision, String>;

/// The form that asks for this approval, unless it is too long to show whole.
///
/// All data is JSON, on lines that are indented, so that Markdown shows it as it is too. The calls
/// come before the text, which therefore cannot push them out of sight.
pub(super) fn form(recipe: &str, approval: &Approval) -> Result<ElicitRequest, String> {
    let (calls, these) = match approval.calls.len() {
        1 => ("1 call".to_owned(), "this call".to_owned()),
        count => (format!("{count} calls"), format!("these {count} calls")),
    };
    let place = &approval.place;
    let mut message =
        format!("Step `{place}` of recipe `{recipe}` needs your approval to make {calls}:\n\n");
    for call in &approval.calls {
        let arguments = visible(call.arguments.as_str());
        let _ = writeln!(message, "    {} {arguments}", call.tool.escape_debug());
    }
    message += "\nThe recipe describes that as follows, and may quote what others wrote:\n\n    ";
    message += &visible(Json::string(&approval.text).as_str());
    if message.chars().nth(LONGEST).is_some() {
        return Err(format!(
            "its text and {calls} take more than {LONGEST} characters, which is too long to show \
             for approval; ask for less at once, or {ELSEWHERE}"
        ));
    }
    let approve = BooleanSchema::new().title(format!("Approve {these}")).with_default(false);
    let fields = [
        ("approve".to_owned(), PrimitiveSchemaDefinition::Boolean(approve)),
        (
            "comment".to_owned(),
            PrimitiveSchemaDefinition::String(StringSchema::new().title("Comment")),
        ),
    ];
    let requested_schema =
        ElicitationSchema::new(fields.into()).with_required(vec!["approve".to_owned()]);
    Ok(ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message,
        requested_schema,
    }))
}

/// Reads what the host of this name made of the form.
pub(super) fn answer(result: &Value, host: Option<&str>) -> Answer {
    let by = match host {
        Some(name) => format!("the user of {:?}", name.chars().take(100).collect::<String>()),
        None => "the host's user".to_owned(),
    };
    let content = &result["content"];
    let decision = match (result["action"].as_str(), content["approve"].as_bool()) {
        (Some("accept"), Some(true)) => Decision::approve(by),
        (Some("accept"), Some(false)) | (Some("decline"), _) => Decision::reject(by),
        (Some("cancel"), _) => return Err(unanswered("the question was dismissed")),
        _ => return Err(unanswered("the host's answer says neither yes nor no")),
    };
    let comment = content["comment"].as_str().filter(|it| !it.trim().is_empty());
    Ok(comment.into_iter().fold(decision, Decision::because))
}

/// Why there is no decision, as the cause of a step's failure.
pub(super) fn unanswered(why: &str) -> String {
    format!("its calls were not approved, as {why}")
}

/// The same JSON on one line, with an escape for each character that would not be seen.
fn visible(json: &str) -> String {
    let (mut shown, mut is_in_string, mut is_escaped, mut run) = (String::new(), false, false, 0);
    for character in json.chars() {
        if !is_in_string && character.is_whitespace() {
            continue;
        }
        is_in_string ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        let is_special = !matches!(character, '!'..='~') && character.escape_debug().len() > 1;
        run = if is_special || character == ' ' { run + 1 } else { 0 };
        if run > LONGEST_RUN || is_special && !is_mark(character) || is_blank(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(shown, "\\u{unit:04x}");
            }
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Of the characters that Rust escapes, only combining marks are left alone after a letter.
fn is_mark(character: char) -> bool {
    format!("a{character}").escape_debug().count() == 2
}

/// The letters, symbols and marks that are drawn as nothing, such as fillers and variation selectors.
fn is_blank(character: char) -> bool {
    matches!(
        character,
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
            | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{e0100}'..='\u{e01ef}'
    )
}
