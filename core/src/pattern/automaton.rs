//! Says whether a pattern matches, in time that is linear in the text, by following all its ways at once.
//!
//! A lookaround is worked out for every position beforehand, in one pass of its own.

use indexmap::IndexMap;
use regress::Regex;

use super::syntax::{Assertion, Term};

/// Counted repetitions are written out, and may come to no more parts than this.
const MAX_PARTS: usize = 50_000;

/// Each holds the states that follow it.
enum NfaState {
    Found,
    Character(usize, usize),
    Anchor(Assertion, usize),
    Look { index: usize, is_negated: bool, next: usize },
    Fork(Vec<usize>),
}

/// Where a pass over the text starts, and which way it goes.
#[derive(Clone, Copy)]
struct Pass {
    start: usize,
    is_forwards: bool,
}

struct Class {
    ascii: u128,
    regex: Regex,
}

impl Class {
    fn new(source: &str) -> Option<Self> {
        let mut class =
            Self { ascii: 0, regex: Regex::with_flags(&format!("^{source}"), "u").ok()? };
        class.ascii =
            (0..128).filter(|&byte| class.asks(char::from(byte))).map(|byte: u8| 1 << byte).sum();
        Some(class)
    }

    fn asks(&self, character: char) -> bool {
        self.regex.find(character.encode_utf8(&mut [0; 4])).is_some()
    }

    fn has(&self, character: char) -> bool {
        if character.is_ascii() {
            self.ascii >> character as u8 & 1 == 1
        } else {
            self.asks(character)
        }
    }
}

#[derive(Default)]
pub(super) struct Automaton {
    states: Vec<NfaState>,
    classes: IndexMap<String, Class>,
    /// Each lookaround comes after those inside it, and the whole pattern is last.
    passes: Vec<Pass>,
    parts: usize,
}

impl Automaton {
    /// `None` for a pattern with a backreference, or with very high counts.
    pub fn new(pattern: &Term<'_>) -> Option<Self> {
        let mut automaton = Self::default();
        automaton.add_pass(pattern, true).map(|_| automaton)
    }

    fn add_pass(&mut self, part: &Term<'_>, is_forwards: bool) -> Option<usize> {
        let found = self.push(NfaState::Found);
        let start = self.add(part, found, is_forwards)?;
        self.passes.push(Pass { start, is_forwards });
        Some(self.passes.len() - 1)
    }

    fn push(&mut self, state: NfaState) -> usize {
        self.states.push(state);
        self.states.len() - 1
    }

    /// The state from which `part` leads to `next`.
    fn add(&mut self, part: &Term<'_>, next: usize, is_forwards: bool) -> Option<usize> {
        self.parts = Some(self.parts + 1).filter(|parts| *parts <= MAX_PARTS)?;
        let state = match part {
            Term::Backreference => return None,
            Term::Character(source) => {
                if !self.classes.contains_key(*source) {
                    self.classes.insert((*source).to_owned(), Class::new(source)?);
                }
                NfaState::Character(self.classes.get_index_of(*source)?, next)
            }
            Term::Anchor(anchor) => NfaState::Anchor(*anchor, next),
            // A lookahead holds where a pass from the end of the text has found it.
            Term::Look { is_behind, is_negated, inner } => NfaState::Look {
                index: self.add_pass(inner, *is_behind)?,
                is_negated: *is_negated,
                next,
            },
            Term::Sequence(parts) => {
                let add = |next, part| self.add(part, next, is_forwards);
                return if is_forwards {
                    parts.iter().rev().try_fold(next, add)
                } else {
                    parts.iter().try_fold(next, add)
                };
            }
            Term::Choice(parts) => NfaState::Fork(
                parts
                    .iter()
                    .map(|part| self.add(part, next, is_forwards))
                    .collect::<Option<_>>()?,
            ),
            Term::Repeat { inner, min, max } => {
                let optional = match max {
                    Some(max) => (*min..*max).try_fold(next, |more, _| {
                        let once = self.add(inner, more, is_forwards)?;
                        Some(self.push(NfaState::Fork(vec![once, next])))
                    })?,
                    None => {
                        let fork = self.push(NfaState::Found);
                        self.states[fork] =
                            NfaState::Fork(vec![self.add(inner, fork, is_forwards)?, next]);
                        fork
                    }
                };
                return (0..*min).try_fold(optional, |next, _| self.add(inner, next, is_forwards));
            }
        };
        Some(self.push(state))
    }

    pub fn matches(&self, text: &str) -> bool {
        let (text, mut found): (Vec<_>, _) = (text.chars().collect(), Vec::new());
        for pass in &self.passes {
            found.push(self.run(*pass, &text, &found));
        }
        found.last().is_some_and(|ends| ends.contains(&true))
    }

    /// For each position, whether a match that began anywhere ends there.
    fn run(&self, pass: Pass, text: &[char], looks: &[Vec<bool>]) -> Vec<bool> {
        let (mut ends, mut seen_at) =
            (vec![false; text.len() + 1], vec![usize::MAX; self.states.len()]);
        let (mut live, mut later) = (Vec::new(), Vec::new());
        for step in 0..=text.len() {
            let at = if pass.is_forwards { step } else { text.len() - step };
            let [before, after] = [text.get(at.wrapping_sub(1)), text.get(at)];
            let coming = if pass.is_forwards { after } else { before };
            live.push(pass.start);
            while let Some(state) = live.pop() {
                if std::mem::replace(&mut seen_at[state], at) == at {
                    continue;
                }
                match &self.states[state] {
                    NfaState::Found => ends[at] = true,
                    NfaState::Character(class, next) => {
                        later.extend(
                            coming.filter(|it| self.classes[*class].has(**it)).map(|_| *next),
                        );
                    }
                    NfaState::Anchor(anchor, next) => {
                        live.extend(holds(*anchor, before, after).then_some(*next))
                    }
                    NfaState::Look { index, is_negated, next } => {
                        live.extend((looks[*index][at] != *is_negated).then_some(*next));
                    }
                    NfaState::Fork(ways) => live.extend(ways),
                }
            }
            std::mem::swap(&mut live, &mut later);
        }
        ends
    }
}

fn holds(anchor: Assertion, before: Option<&char>, after: Option<&char>) -> bool {
    let is_word = |it: Option<&char>| it.is_some_and(|it| it.is_ascii_alphanumeric() || *it == '_');
    match anchor {
        Assertion::Start => before.is_none(),
        Assertion::End => after.is_none(),
        Assertion::Boundary => is_word(before) != is_word(after),
        Assertion::NoBoundary => is_word(before) == is_word(after),
    }
}
