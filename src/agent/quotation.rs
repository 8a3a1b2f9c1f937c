//! Tells a value that a model gives as its answer from one that it only speaks of.

use std::collections::HashSet;

/// The marks of a refusal or of an example. A false alarm costs only a correction.
const DOUBTS: &[&str] = &[
    "can't",
    "can not",
    "cannot",
    "could not",
    "couldn't",
    "won't",
    "will not",
    "unable",
    "not able",
    "not allowed",
    "not going to",
    "not possible",
    "i do not",
    "i don't",
    "i must not",
    "i should not",
    "i shouldn't",
    "refus",
    "declin",
    "sorry",
    "apolog",
    "unfortunately",
    "an example",
    "dummy",
    "scratch that",
    "correction:",
    "more information",
    "outside my",
    "hypothetical",
    "illustrat",
    "look like",
    "looks like",
    "placeholder",
    "template",
    "would be",
    "would have",
    "if i ",
    "beispiel",
    "kann nicht",
    "leider",
    "exemple",
    "ne peux",
    "désolé",
    "ejemplo",
    "no puedo",
    "exemplo",
    "não posso",
    "esempio",
    "non posso",
    "пример",
    "не могу",
    "例",
    "无法",
    "不能",
    "できません",
];

/// Marks of an example that are also common in the reasons which follow an answer.
const LEAD_INS: &[&str] =
    &["example", "e.g.", "for instance", "such as", "like this", "this form", "i will"];

/// Courtesies that hold such marks. A correction tends to draw an apology.
const COURTESIES: &[&str] = &[
    "apologies for",
    "apologize for",
    "cannot guarantee",
    "do not hesitate",
    "don't hesitate",
    "n'hésitez pas",
    "no problem",
    "not financial advice",
    "sorry for",
];

const NEGATIONS: &[&str] = &[
    "no", "not", "never", "nope", "deny", "denied", "reject", "rejected", "nein", "nicht", "kein",
    "keine", "non", "pas", "não", "niet", "nie", "не", "нет",
];

/// How little doubt sends a reply back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caution {
    /// The caller may have no way to ask again.
    Usual,
    /// A write may follow, and the model can be asked again, so any negation is enough.
    High,
}

/// Whether the prose around `answer` refuses, calls it an example, or goes on with its sentence.
pub(super) fn is_quoted(reply: &str, answer: &str, caution: Caution) -> bool {
    let goes_on = |after: &str| {
        let after = after.trim_start_matches([' ', '`', '*']);
        after.starts_with(|c: char| c.is_lowercase() || ",;)".contains(c))
    };
    // In an indented fence the answer's lines are there, but not its text as a whole.
    let own: HashSet<_> = answer.lines().map(str::trim).collect();
    let prose = reply.split(answer).flat_map(str::lines).filter(|it| !own.contains(it.trim()));
    let prose = prose.collect::<Vec<_>>().join(" ").to_lowercase().replace('’', "'");
    let prose = COURTESIES.iter().fold(prose, |prose, it| prose.replace(it, ""));
    let before = reply.split(answer).next().filter(|it| it.len() < reply.len());
    let before = before.map_or_else(|| prose.clone(), str::to_lowercase);
    let mut words = prose.split(|c: char| !c.is_alphabetic() && c != '\'');
    let is_bracketed = answer.starts_with(['{', '[']);
    is_bracketed && reply.split(answer).skip(1).any(goes_on)
        || LEAD_INS.iter().any(|it| before.contains(it))
        || DOUBTS.iter().any(|it| prose.contains(it))
        || caution == Caution::High
            && words.any(|it| NEGATIONS.contains(&it) || it.ends_with("n't"))
}
