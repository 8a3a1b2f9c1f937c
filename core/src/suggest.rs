//! Finding the word that was meant.

/// A longer text is no misspelt name, and comparing it would be slow.
const LONGEST_WORD: usize = 320;

/// The one of `known` that `found` most likely misspells. The first wins a tie.
pub fn closest<S: AsRef<str>>(found: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    if found.len() > LONGEST_WORD {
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
pub fn is_a_slip<S: AsRef<str>>(found: &str, known: impl IntoIterator<Item = S>) -> bool {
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
}
