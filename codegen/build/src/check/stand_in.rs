//! The text that takes the place of a refused value, and how it is kept out of messages.

/// Unlike any name that an author would choose.
pub const STAND_IN: &str = "agentbindstandin";

/// A rule may name a recipe or a step whose id was refused. Its message then shows `?`.
pub fn hide_stand_ins(text: &mut String) {
    while let Some(start) = text.find(STAND_IN) {
        let rest = text[start + STAND_IN.len()..].trim_start_matches(|c: char| c.is_ascii_digit());
        text.replace_range(start..text.len() - rest.len(), "?");
    }
}
