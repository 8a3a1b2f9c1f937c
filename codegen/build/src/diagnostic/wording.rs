//! Putting a manifest's own text into a message, and finding the word that was meant.

const LONGEST_QUOTE: usize = 80;
const LONGEST_LIST: usize = 12;

/// The text in backticks, cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// The names, quoted and joined by commas. A long list ends with the number left out.
pub fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(LONGEST_LIST).map(|n| quoted(n.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 file` or `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The end of a message that has no help of its own. It is empty if no word is near.
pub fn did_you_mean<S: AsRef<str>>(found: &str, known: impl IntoIterator<Item = S>) -> String {
    let meant = closest(found, known);
    meant.map(|meant| format!("; did you mean {}?", quoted(meant.as_ref()))).unwrap_or_default()
}

/// The text on one line, with an escape for each character that is unseen or steers a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unseen(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Whether a character shows as nothing or as a space, or steers a terminal.
pub fn is_unseen(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{a0}' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
                | '\u{2060}'..='\u{2069}' | '\u{feff}'
        )
}

/// The one of `known` that `found` most likely misspells. The first wins a tie.
pub fn closest<S: AsRef<str>>(found: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    if found.len() > 4 * LONGEST_QUOTE {
        return None;
    }
    let typed = folded(found);
    let mut allowed = (typed.len() + 1) / 3;
    let mut best = None;
    for candidate in known {
        let meant = folded(candidate.as_ref());
        if candidate.as_ref() == found || meant.len().abs_diff(typed.len()) > allowed {
            continue;
        }
        match distance(&typed, &meant) {
            0 => return Some(candidate),
            edits if edits <= allowed => (best, allowed) = (Some(candidate), edits - 1),
            _ => {}
        }
    }
    best
}

/// Whether `found` is a slip for one of `known`, and could be for no other. `set_x` is no slip for `get_x`.
pub(super) fn is_a_slip<S: AsRef<str>>(found: &str, known: impl IntoIterator<Item = S>) -> bool {
    let typed = folded(found);
    let mut near: Vec<_> =
        known.into_iter().filter(|it| closest(found, [it.as_ref()]).is_some()).collect();
    near.dedup_by(|a, b| a.as_ref() == b.as_ref());
    let [only] = &near[..] else { return false };
    let meant = folded(only.as_ref());
    let digits = |word: &[char]| word.iter().filter(|c| c.is_numeric()).collect::<String>();
    typed.first() == meant.first()
        && digits(&typed) == digits(&meant)
        && distance(&typed, &meant) <= 1
}

/// Case and punctuation cost nothing, so that `dependsOn` finds `depends_on`.
fn folded(word: &str) -> Vec<char> {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The number of insertions, removals, changes and swaps of neighbours between two words.
fn distance(a: &[char], b: &[char]) -> usize {
    let mut before = vec![0; b.len() + 1];
    let mut last: Vec<usize> = (0..=b.len()).collect();
    let mut row = vec![0; b.len() + 1];
    for i in 0..a.len() {
        row[0] = i + 1;
        for j in 0..b.len() {
            row[j + 1] = (last[j] + usize::from(a[i] != b[j])).min(last[j + 1] + 1).min(row[j] + 1);
            if i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j] {
                row[j + 1] = row[j + 1].min(before[j - 1] + 1);
            }
        }
        (before, last, row) = (last, row, before);
    }
    last[b.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_word_that_was_meant() {
        let known = ["symbol", "price", "depends_on", "id", "$done"];
        for (typed, meant) in [
            ("symbl", Some("symbol")),
            ("pirce", Some("price")),
            ("dependsOn", Some("depends_on")),
            ("ID", Some("id")),
            ("done", Some("$done")),
            ("volume", None),
            ("x", None),
            ("", None),
        ] {
            assert_eq!(closest(typed, known), meant, "{typed}");
        }
    }

    #[test]
    fn text_cannot_steer_a_terminal() {
        assert_eq!(printable("a\u{1b}[2J\nb\u{202e}é"), r"a\u{1b}[2J\nb\u{202e}é");
    }
}
