//! What the text of a prompt says about its step's outcomes and its artifact's headings.

use std::ops::Range;

use agentbind_core::workflow::heading::heading_text;

/// A place where a prompt names an outcome.
pub struct Mention {
    pub range: Range<usize>,
    /// False where the word may be a value of something else, as in "the status is `failed`".
    pub is_certain: bool,
}

/// Where `name` stands alone as code, in bold or in quotes, or where the words before it speak of an outcome.
/// Elsewhere it may be plain English, or part of a command.
pub fn mentions(text: &str, name: &str) -> Vec<Mention> {
    const OTHER_THINGS: [&str; 7] =
        ["status", "state", "label", "conclusion", "field", "command", "branch"];
    let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let mention = |(start, _): (usize, &str)| {
        let (before, after) = (&text[..start], &text[start + name.len()..]);
        let is_within = |marks: [&str; 2]| {
            marks.iter().any(|mark| before.ends_with(mark) && after.starts_with(mark))
        };
        let (is_code, is_string) = (is_within(["`", "**"]), is_within(["\"", "'"]));
        let lead = before.trim_end_matches([' ', '\n', ':', '=']);
        let is_announced = lead.len() < before.len()
            && (lead.ends_with("outcome") || lead.ends_with("Outcome"))
            && !after.starts_with(is_in_name);
        if !(is_code || is_string || is_announced) {
            return None;
        }
        let words = before.split_whitespace().rev().take(6).map(str::to_lowercase);
        let words: Vec<_> = words.collect();
        let is_about_one = |word: &String| word.contains("outcome") || word.starts_with("report");
        let is_other = |word: &str| OTHER_THINGS.contains(&word.trim_matches([':', '`', '*', '"']));
        // The first word is the mark that opens the name. A list item or a clause starts anew.
        let mut clause = (words.iter().take(4))
            .take_while(|word| !is_about_one(word) && !word.ends_with(['.', ',', ';', '-']));
        let next = after
            .split(' ')
            .nth(1)
            .filter(|_| after.trim_start_matches(['`', '*']).starts_with(' '));
        let is_likely = is_code || words.iter().any(is_about_one);
        let is_certain = is_announced
            || is_likely && !clause.any(|word| is_other(word)) && !next.is_some_and(is_other);
        let line = before.chars().rev().take(200).take_while(|&c| c != '\n');
        let is_in_a_command = line.filter(|&c| c == '`').count() % 2 == 1;
        (is_announced || is_likely || !is_in_a_command)
            .then_some(Mention { range: start..start + name.len(), is_certain })
    };
    text.match_indices(name).filter(|_| !name.is_empty()).filter_map(mention).collect()
}

/// Whether the prompt would contradict itself if these names were one: it names several, and allows
/// one of them "only" in some case.
pub fn are_exclusive<'a>(text: &str, names: impl Iterator<Item = &'a str>) -> bool {
    let named: Vec<_> =
        names.map(|name| mentions(text, name)).filter(|it| !it.is_empty()).collect();
    let says_only =
        |it: &Mention| text[it.range.end..].split_whitespace().take(2).any(|it| it == "only");
    named.len() > 1 && named.iter().flatten().any(says_only)
}

/// The level and title of the heading that `text` is, unless it may be only a part of one: `# Review:`
/// also matched `# Review: Add a cache`, and `## Goal` matched `### Goals`.
pub fn whole_heading<'a>(text: &'a str, prompt: &str) -> Option<(usize, &'a str)> {
    let (marks, title) = text.split_once(' ')?;
    let is_heading = ["#", "##", "###"].contains(&marks) && heading_text(title) == title;
    let is_finished = title.ends_with(|c: char| c.is_alphanumeric() || ")]?!".contains(c));
    let is_part = |(start, _): (usize, &str)| {
        let after = prompt[start + text.len()..].trim_start_matches(' ');
        prompt[..start].ends_with('#') || after.starts_with(|c| !"\n`\"'*".contains(c))
    };
    (is_heading && is_finished && !prompt.match_indices(text).any(is_part))
        .then_some((marks.len(), title))
}
