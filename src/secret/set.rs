//! The secrets that a run knows, and the search for them in a value.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Mutex, OnceLock};

use agentbind_core::credential;
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::search::Search;
use super::{Credential, Mark, Piece, Spelling};
use crate::digest::hex;
use crate::lock::lock;

/// A shorter secret is hidden only where it is a whole value. Inside text it would match by chance.
const SHORTEST_IN_TEXT: usize = 4;

/// So is a longer one, such as a whole reply. A search for it would take many times its size in memory.
const LONGEST_IN_TEXT: usize = 1 << 20;

/// What may stand before a token, which a server may repeat without it.
const SCHEMES: [&str; 4] = ["bearer", "basic", "token", "apikey"];

/// A name, a text, and whether that is a number and a plain word.
pub(crate) type SavedSecret = (String, String, bool, bool);

/// A set of secrets. It only grows.
#[derive(Default)]
pub struct Secrets {
    /// The name of each, such as `login.key`, by its text.
    names: IndexMap<String, String>,
    /// Those that are numbers. A header's `2` does not make every 2 a secret.
    numbers: HashSet<String>,
    /// Those that are known only because a child process would inherit them.
    inherited: HashSet<String>,
    /// Those that only a result gave away and that are plain, as in `postgres:postgres@db`.
    words: HashSet<String>,
    /// What a transport sends and is no secret. An earlier release may have hidden it in a file.
    settings: Vec<String>,
    /// Makes the digests of one journal useless for any other. Without it marks have none.
    salt: Option<String>,
    search: Mutex<Search>,
    by_digest: OnceLock<HashMap<String, usize>>,
}

impl Secrets {
    pub(crate) fn len(&self) -> usize {
        self.names.len()
    }

    pub(crate) fn set_salt(&mut self, salt: &str) {
        self.salt = Some(salt.to_owned());
        self.by_digest.take();
    }

    /// An empty set whose digests are comparable with this one's.
    pub(crate) fn sibling(&self) -> Self {
        Self { salt: self.salt.clone(), ..Self::default() }
    }

    pub(crate) fn add(&mut self, name: &str, text: &str) {
        self.inherited.remove(text);
        self.words.remove(text);
        if text.is_empty() || self.names.contains_key(text) {
            return;
        }
        self.names.insert(text.to_owned(), name.to_owned());
        if let Some(digest) = self.by_digest.get().and_then(|_| self.digest(text))
            && let Some(all) = self.by_digest.get_mut()
        {
            all.insert(digest, self.names.len() - 1);
        }
        if let Some((scheme, token)) = text.split_once(' ')
            && SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme))
        {
            self.add(name, token.trim());
        }
    }

    pub(crate) fn add_credentials(&mut self, credentials: &[Credential]) {
        for Credential { name, value, is_secret, is_inherited, .. } in credentials {
            match (is_secret, is_inherited) {
                (false, _) if self.settings.contains(value) => {}
                (false, _) => self.settings.push(value.clone()),
                (true, false) => self.add(name, value),
                (true, true) if self.names.contains_key(value) => {}
                (true, true) => {
                    self.add(name, value);
                    self.inherited.insert(value.clone());
                }
            }
        }
    }

    /// Adds whatever is named like a credential in a value.
    pub(crate) fn add_named(&mut self, owner: &str, value: &Value) {
        self.add_fields(owner, ("", value), &|_| Some(false));
    }

    /// The same, with the fields that are marked, and without those for which that is `None`.
    pub(crate) fn add_fields(
        &mut self,
        owner: &str,
        named: (&str, &Value),
        is_marked: &dyn Fn(&str) -> Option<bool>,
    ) {
        credential::find_in(named, is_marked, &mut |name, found| {
            if !found.as_str().is_some_and(|it| it.contains("[secret ")) {
                self.add_value(format!("{owner}.{}", label(name)).trim_end_matches('.'), found);
            }
        });
    }

    /// Adds what is secret in a result. A plain value is then not hidden where it is there by chance.
    pub(crate) fn add_result(
        &mut self,
        owner: &str,
        value: &Value,
        is_marked: &dyn Fn(&str) -> Option<bool>,
    ) {
        let mut found = Self::default();
        found.add_fields(owner, ("", value), is_marked);
        self.numbers.extend(found.numbers);
        for (text, name) in found.names {
            let is_word = is_plain(&text);
            if !is_word || !self.names.contains_key(&text) {
                self.add(&name, &text);
                self.words.extend(is_word.then_some(text));
            }
        }
    }

    /// Adds whatever follows the name of a credential in a log or a message.
    pub(crate) fn add_from_text(&mut self, text: &str) {
        credential::in_text(text).for_each(|(name, value)| self.add(&label(name), value));
    }

    /// Whether a variable holds one of them, other than one that is known only from a variable.
    #[cfg(feature = "mcp")]
    pub(crate) fn is_held_by(&self, name: &str, value: &str) -> bool {
        let may_be_a_part = credential::is_credential(name, value);
        self.names.keys().filter(|it| !self.inherited.contains(*it)).any(|secret| {
            value.trim() == secret
                || may_be_a_part && secret.len() >= SHORTEST_IN_TEXT && value.contains(secret)
        })
    }

    /// Adds each string and number in a value, and each key that is no ordinary word.
    pub(crate) fn add_value(&mut self, name: &str, value: &Value) {
        match value {
            Value::String(text) => self.add(name, text),
            Value::Number(number) => {
                self.numbers.insert(number.to_string());
                self.add(name, &number.to_string());
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.add_value(&format!("{name}.{index}"), item);
                }
            }
            Value::Object(fields) => {
                // A state file of version 1 knows a field only by its position. Where a `Value` sorts
                // its keys that is lost, and the same name would put back another field's secret.
                let is_sorted = size_of_val(fields) == size_of::<BTreeMap<String, Value>>();
                let separator = if is_sorted && fields.len() > 1 { '#' } else { '.' };
                for (index, (key, field)) in fields.iter().enumerate() {
                    self.add_value(&format!("{name}{separator}{index}"), field);
                    if !credential::is_ordinary(key) {
                        self.add(&format!("{name}.{index} key"), key);
                    }
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// Adds the secrets of `other`, but for its first `skipped`.
    pub(crate) fn add_from(&mut self, other: &Self, skipped: usize) {
        for (text, name) in &other.names[skipped..] {
            let is_inherited = other.inherited.contains(text);
            let is_word = other.words.contains(text)
                && (self.words.contains(text) || !self.names.contains_key(text));
            self.add_credentials(&[Credential { is_inherited, ..Credential::secret(name, text) }]);
            self.words.extend(is_word.then(|| text.clone()));
        }
    }

    /// Adds each string or word of `value` that an earlier run hid, and this one does not know.
    pub(crate) fn recognize<'a>(&mut self, value: &Value, marks: impl Iterator<Item = &'a Mark>) {
        let lost = marks.filter(|mark| self.lacks(mark));
        let lost: HashMap<_, _> =
            lost.filter_map(|it| Some((it.digest.as_deref()?, it.name.as_str()))).collect();
        if lost.is_empty() {
            return;
        }
        let mut texts = HashSet::new();
        gather_texts(value, &mut texts);
        let is_gap = |c: char| c.is_whitespace() || "\"'&=,;<>()".contains(c);
        let named = texts.iter().flat_map(|text| credential::in_text(text).map(|it| it.1));
        let words = texts.iter().flat_map(|text| text.split(is_gap).chain([text.as_str()]));
        for text in words.chain(named) {
            if let Some(name) = self.digest(text).and_then(|digest| lost.get(digest.as_str())) {
                self.add(name, text);
            }
        }
    }

    /// Whether the mark is of a secret that could be recognized, and that this set does not have.
    pub(crate) fn lacks(&self, mark: &Mark) -> bool {
        mark.digest.as_ref().is_some_and(|digest| self.with_digest(digest).is_none())
    }

    /// What tells a text from any other, and cannot be turned back into it.
    pub(crate) fn digest(&self, text: &str) -> Option<String> {
        let mac = hmac_sha256::HMAC::mac(text, self.salt.as_ref()?);
        Some(hex(&mac[..8]))
    }

    /// The name and the text of the secret behind each mark, once. The set must have a salt.
    pub(crate) fn behind(&self, marks: &[Mark]) -> Vec<(String, String)> {
        let texts = marks.iter().filter_map(|it| self.with_digest(it.digest.as_deref()?));
        let texts: IndexSet<_> = texts.collect();
        // A plain word is secret only where it was found, and is found there again.
        let texts = texts.into_iter().filter(|it| !self.words.contains(*it));
        texts.filter_map(|it| Some((self.names.get(it)?.clone(), it.to_owned()))).collect()
    }

    /// All that must be kept of it for a later [`Self::restore`].
    pub(crate) fn saved(&self) -> Vec<SavedSecret> {
        let save = |(text, name): (&String, &String)| {
            (name.clone(), text.clone(), self.numbers.contains(text), self.words.contains(text))
        };
        self.names.iter().map(save).collect()
    }

    pub(crate) fn restore(saved: Vec<SavedSecret>) -> Self {
        let mut all = Self::default();
        for (name, text, is_number, is_word) in saved {
            all.add(&name, &text);
            all.numbers.extend(is_number.then(|| text.clone()));
            all.words.extend(is_word.then_some(text));
        }
        all
    }

    pub(crate) fn named(&self, name: &str) -> Option<&str> {
        self.names.iter().find(|(_, it)| *it == name).map(|(text, _)| text.as_str())
    }

    pub(crate) fn has_stand_in(&self, shown: &str) -> bool {
        let name = shown.strip_prefix("[secret ").and_then(|it| it.strip_suffix(']'));
        name.and_then(|it| self.named(it)).is_some()
    }

    pub(crate) fn hide_text(&self, text: &str) -> String {
        self.hide(Piece::Text(text.to_owned())).iter().map(Piece::shown).collect()
    }

    fn with_digest(&self, digest: &str) -> Option<&str> {
        let by_digest = self.by_digest.get_or_init(|| {
            let texts = self.names.keys().enumerate();
            texts.filter_map(|(index, text)| Some((self.digest(text)?, index))).collect()
        });
        let secret = by_digest.get(digest).and_then(|&index| self.names.get_index(index));
        let setting = || self.settings.iter().find(|it| self.digest(it).as_deref() == Some(digest));
        secret.map(|it| it.0).or_else(setting).map(String::as_str)
    }

    /// Splits a piece into the secrets in it and what lies between them.
    pub(super) fn hide(&self, piece: Piece) -> Vec<Piece> {
        let whole =
            |text: &str, spelling| Some(self.mark(self.names.get_index_of(text)?, spelling));
        let text = match &piece {
            Piece::Number(number) => {
                let text = number.to_string();
                let counts = text.len() >= SHORTEST_IN_TEXT || self.numbers.contains(&text);
                // Secrets are found in a tree, which may have rounded this one. That is not put back.
                let rounded = || {
                    let spelling = if number.first_rounded().is_some() {
                        Spelling::Other
                    } else {
                        Spelling::Number
                    };
                    whole(&number.to_value().to_string(), spelling)
                };
                let secret = counts.then(|| whole(&text, Spelling::Number).or_else(rounded));
                return vec![secret.flatten().unwrap_or(piece)];
            }
            Piece::Secret(_) => return vec![piece],
            Piece::Text(text) => text,
        };
        if let Some(secret) = whole(text, Spelling::Plain) {
            return vec![secret];
        }
        let mut search = lock(&self.search);
        search.catch_up(self.len(), |index| {
            let text = self.names.get_index(index)?.0.as_str();
            (SHORTEST_IN_TEXT..=LONGEST_IN_TEXT).contains(&text.len()).then_some(text)
        });
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (range, index) in search.find(text) {
            let secret = &self.names.keys()[index];
            if self.words.contains(secret)
                && is_by_chance(&text[..range.start], secret, &text[range.end..])
            {
                continue;
            }
            let spelling = Spelling::of(&text[range.clone()], secret);
            pieces.extend([
                Piece::Text(text[done..range.start].to_owned()),
                self.mark(index, spelling),
            ]);
            done = range.end;
        }
        pieces.push(if done == 0 { piece } else { Piece::Text(text[done..].to_owned()) });
        pieces
    }

    /// Undoes [`Self::hide`], if this set has the very secret and its spelling can be written.
    pub(super) fn reveal(&self, piece: Piece) -> Piece {
        let Piece::Secret(mark) = &piece else { return piece };
        let text = mark.digest.as_deref().and_then(|digest| self.with_digest(digest));
        let revealed = text.and_then(|text| match mark.spelling {
            Spelling::Number => text.parse().ok().map(Piece::Number),
            spelling => spelling.write(text).map(Piece::Text),
        });
        revealed.unwrap_or(piece)
    }

    fn mark(&self, index: usize, spelling: Spelling) -> Piece {
        let digest = self.digest(&self.names.keys()[index]);
        Piece::Secret(Mark { digest, ..Mark::new(&self.names[index], spelling) })
    }
}

/// Whether it is a word, or a short one with a number after it, as `sha256` is.
fn is_plain(text: &str) -> bool {
    let word = text.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_word = word.chars().all(char::is_alphabetic) && credential::is_ordinary(word);
    is_word && (word == text || !word.is_empty() && text.len() <= 8)
}

/// Whether a plain value means something else between these texts. A word does unless it is given as
/// a value, and one with a number does inside a longer identifier.
fn is_by_chance(before: &str, value: &str, after: &str) -> bool {
    if value.chars().all(char::is_alphabetic) {
        return !(before.ends_with(['"', '\'', '=', ':'])
            && (after.is_empty() || after.starts_with(['"', '\'', '\\', '@', '&'])));
    }
    // The bound keeps a text that repeats the value from taking quadratic time.
    let mut earlier = before.chars().rev().take(64).skip_while(|&c| c == '_').peekable();
    // An escape or a flag is no part of an identifier: `\n`, `%3D`, `-p`.
    let goes_back = earlier.peek().is_some_and(|c| c.is_alphanumeric())
        && !earlier.find(|c| !c.is_alphanumeric()).is_some_and(|c| "\\%-".contains(c));
    goes_back || after.trim_start_matches('_').starts_with(char::is_alphanumeric)
}

/// A name from a server goes into stand-ins, so it is kept short and plain.
fn label(name: &str) -> String {
    name.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)).take(40).collect()
}

fn gather_texts(value: &Value, texts: &mut HashSet<String>) {
    match value {
        Value::String(text) => drop(texts.insert(text.clone())),
        Value::Number(number) => drop(texts.insert(number.to_string())),
        Value::Array(items) => items.iter().for_each(|item| gather_texts(item, texts)),
        Value::Object(fields) => fields.values().for_each(|field| gather_texts(field, texts)),
        Value::Null | Value::Bool(_) => {}
    }
}
