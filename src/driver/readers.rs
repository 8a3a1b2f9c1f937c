//! Which steps read which parts of a result: the secrets among them, and who misses one that is lost.

use std::collections::BTreeMap;

use agentbind_core::credential::{hands_out_a_credential, names_credential};
use agentbind_core::plan::{Setter, Step};
use agentbind_core::recipe::path::{Facet, Function, INPUT, ITEM, Operand, Path, Selector};
use serde_json::Value;

use super::job::Job;
use super::origins::origins;
use super::run_log::RunLog;
use crate::evaluate::applied;
use crate::json::starts_like_container;
use crate::machine::Outcome;
use crate::secret::Hidden;
use crate::select::{Reach, reachable};
use crate::transport::{ErrorKind, Reply};

/// The paths of all steps, by the step whose calls they read, or `None` for the input.
pub(super) struct Readers<'a> {
    job: &'a Job<'a>,
    by_start: BTreeMap<Option<usize>, Vec<Reader<'a>>>,
}

struct Reader<'a> {
    step: usize,
    mapping: Option<&'a Setter>,
    /// As it goes on from its origin.
    path: Path,
    reads_headers: bool,
    /// The `pick` that takes a part of what the path finds, if it is known to start there.
    pick: Option<&'a Function>,
    max_items: Option<usize>,
    /// Whether it is one of several paths in a text.
    has_siblings: bool,
}

impl Reader<'_> {
    /// Its path, from the reply of one call of a step whose result is `depth` arrays of those.
    fn within(&self, depth: usize) -> Path {
        let mut path = self.path.clone();
        path.parts.drain(..depth.min(path.parts.len()));
        path
    }

    /// What it takes from a reply, or where that is not known, all that it might.
    fn value(&self, path: &Path, reply: &Reply) -> Option<Value> {
        let found = reachable(reply.reach(path))?;
        let picked = self.pick.and_then(|it| applied(it, path, found.clone()));
        Some(picked.unwrap_or(found).to_value())
    }

    fn is_same(&self, other: &Self) -> bool {
        self.path.starts_with(&other.path) && self.path.parts.len() == other.path.parts.len()
    }
}

/// Each path that a step reads, with the setter that sends what it finds. A filter's test and
/// `length` read a value, and send none of it.
fn reads(step: &Step) -> Vec<(Path, Option<(&Setter, &Operand)>)> {
    let reads_items = step.paths().any(|(path, _)| path.step == ITEM);
    let sources = || step.each.iter().flat_map(|it| &it.operands);
    let (mut reads, judged) = (Vec::new(), step.flow.iter().flat_map(|it| it.paths()));
    for (path, setter) in
        step.paths().chain(step.element_paths().chain(judged).map(|it| (it, None)))
    {
        let is_its = |it: &&Operand| std::ptr::eq(&it.path, path);
        let sent = setter.and_then(|setter| {
            let operand = setter.expressions().flat_map(|it| &it.operands).find(is_its)?;
            (operand.function != Some(Function::Length)).then_some((setter, operand))
        });
        let is_read = !reads_items || !sources().any(|it| is_its(&it));
        let tested = path.tested_paths().into_iter().map(|it| (it, None));
        reads.extend(is_read.then(|| (path.clone(), sent)).into_iter().chain(tested));
    }
    reads
}

impl<'a> Readers<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let mut by_start = BTreeMap::<_, Vec<_>>::new();
        for (step, info) in job.steps.iter().enumerate() {
            for (written, sent) in reads(info) {
                let mapping = sent.map(|it| it.0);
                let has_siblings = mapping.is_some_and(|it| it.expressions().count() > 1);
                // Which elements a filter keeps is not known here, and a function takes them all.
                let is_cut =
                    sent.and_then(|it| it.1.plain()).is_some() && written.filters().count() == 0;
                for (start, path) in origins(job, step, &written) {
                    let reads_headers = path.facet == Facet::Headers;
                    let max_items =
                        info.limit_of_paths().filter(|_| is_cut && path.text == written.text);
                    let is_direct = path.text == written.text
                        && path.selectors().eq(written.selectors())
                        && !path.has_wildcard();
                    let pick = sent.and_then(|it| it.1.function.as_ref());
                    let pick = pick.filter(|it| is_direct && matches!(it, Function::Pick { .. }));
                    let reader = Reader {
                        step,
                        mapping,
                        path,
                        reads_headers,
                        pick,
                        max_items,
                        has_siblings,
                    };
                    by_start.entry(start).or_default().push(reader);
                }
            }
        }
        Self { job, by_start }
    }

    fn of(&self, start: Option<usize>) -> &[Reader<'a>] {
        self.by_start.get(&start).map_or(&[], Vec::as_slice)
    }

    /// Notes the secrets in all that the caller gives.
    pub fn note_given_secrets(&self, log: &mut RunLog<'_>) {
        let (job, given) = (self.job, &self.job.given);
        let input = given.input.to_value();
        for name in job.input.iter().flat_map(|it| &it.secrets) {
            input.get(name).into_iter().for_each(|value| log.note_secret(INPUT, name, value));
        }
        log.note_input(INPUT, &input);
        self.note_secrets((None, 0), &Reply::of(given.input_with_defaults(job)), &[], log);
        job.each_parameter(&mut |step, name, value| log.note_parameter(step, name, value));
        for (source, reply) in &given.parents {
            self.note_secrets((Some(*source), 0), reply, &[], log);
        }
    }

    /// Notes the secrets in the outcome of a call. The `skipped` steps would find only stand-ins in it.
    pub fn note_secrets_of(
        &self,
        index: usize,
        outcome: &Outcome,
        skipped: &[usize],
        log: &mut RunLog<'_>,
    ) {
        let step = &self.job.steps[index];
        // The replies inside another recipe are not kept until the run ends.
        let is_watched = log.is_watched() || self.job.steps.caller(index).is_some();
        let start = (Some(index), step.depth());
        let result = match outcome {
            Outcome::Reply(reply) => Some(reply),
            Outcome::Error(error) => error.items_so_far(),
            Outcome::Assumed => None,
        };
        if let Some(reply) = result {
            self.note_secrets(start, reply, skipped, log);
            if is_watched || matches!(outcome, Outcome::Error(_)) {
                log.note_reply(step, reply);
            }
            return log.recognize(reply);
        }
        match outcome {
            // A reply that cannot be read may still hold the token that a later step waits for.
            Outcome::Error(error) if error.kind() == ErrorKind::InvalidResponse => {
                error.reply().into_iter().for_each(|it| self.note_secrets(start, it, skipped, log));
            }
            Outcome::Error(error)
                if is_watched && (!step.tolerate.is_empty() || step.flow.is_some()) =>
            {
                log.note_reply(step, &Reply::tolerated(error));
            }
            _ => {}
        }
    }

    /// The steps that read a part of a saved result in which a stand-in is left.
    pub fn needing_a_lost_secret(&self, source: usize, saved: &Hidden) -> Vec<usize> {
        if saved.marks.is_empty() {
            return Vec::new();
        }
        let reply = |record: &Hidden| match record.outcome()? {
            Outcome::Reply(reply) => Some(reply),
            Outcome::Error(error) => Some(Reply::tolerated(&error)),
            Outcome::Assumed => None,
        };
        // Any path may have gone through a key that is hidden.
        let hides_a_key = saved.marks_under("/result").any(|mark| mark.is_key);
        match (reply(saved), reply(&saved.contrast())) {
            (Some(reply), Some(contrast)) if !hides_a_key => {
                self.differing(source, &reply, &contrast)
            }
            _ => self.of(Some(source)).iter().map(|reader| reader.step).collect(),
        }
    }

    /// Notes the parts of a reply that feed secret parameters, but for those of the `skipped` steps.
    /// The reply lies `depth` arrays deep in what `start` names.
    fn note_secrets(
        &self,
        (start, depth): (Option<usize>, usize),
        reply: &Reply,
        skipped: &[usize],
        log: &mut RunLog<'_>,
    ) {
        for reader in self.of(start).iter().filter(|it| !skipped.contains(&it.step)) {
            let (Some(mapping), info) = (reader.mapping, &self.job.steps[reader.step]) else {
                continue;
            };
            let in_body = mapping.target.as_ref();
            if let Some(value) = in_body.and_then(|_| reader.value(&reader.within(depth), reply)) {
                log.note_body(info, &value);
            }
            // The parameters of an inner step are secret one by one, and not as a whole.
            let (mut taker, names) = (info, mapping.names().collect::<Vec<_>>());
            let mut names = &names[..];
            while let [first, _, ..] = names
                && let Some(inner) = taker.inner_step(first)
            {
                (taker, names) = (inner, &names[1..]);
            }
            let secret = names.iter().copied().find(|key| log.is_secret(taker, key));
            let secret = secret.filter(|_| !self.is_plain_part_of_a_text(start, reader, log));
            let named = mapping
                .names()
                .next_back()
                .filter(|it| !reader.has_siblings && names_credential(it));
            if secret.is_none() && named.is_none() && !reader.reads_headers {
                continue;
            }
            let path = reader.within(depth);
            let name = secret.or(reads_a_credential(&path).then_some(&*mapping.parameter));
            if name.is_none() && named.is_none() {
                continue;
            }
            let found = reader.value(&path, reply);
            if let Some((named, value)) = named.zip(found.as_ref()) {
                log.note_named(info, (named, value));
            }
            let Some(name) = name else { continue };
            match found {
                Some(value) => log.note_secret(&info.id, name, &value),
                // The secret is somewhere in the text, so all of it counts as one.
                None if path.facet == Facet::Value => {
                    unread_json(reply).for_each(|text| log.note_secret(&info.id, name, &text));
                }
                None => {}
            }
        }
    }

    /// Whether it is like `user` in `{user}:{password}`, and is also sent where nothing is secret.
    fn is_plain_part_of_a_text(
        &self,
        start: Option<usize>,
        reader: &Reader,
        log: &RunLog<'_>,
    ) -> bool {
        let is_plain = |other: &Reader| {
            let step = &self.job.steps[other.step];
            other.mapping.is_some_and(|it| !it.names().any(|key| log.is_secret(step, key)))
        };
        let name = reader.path.selectors().rev().find_map(|selector| match selector {
            Selector::Key(name) => Some(&**name),
            _ => None,
        });
        reader.has_siblings
            && !names_credential(name.unwrap_or(&reader.path.step))
            && self.of(start).iter().any(|other| other.is_same(reader) && is_plain(other))
    }

    /// The steps that would take something else from one reply to a call of `source` than from the other.
    fn differing(&self, source: usize, one: &Reply, other: &Reply) -> Vec<usize> {
        let step = &self.job.steps[source];
        let differs = |reader: &&Reader| {
            let path = reader.within(step.depth());
            let limit = reader.max_items.filter(|_| step.depth() == 0);
            let [mut one, mut other] = [one, other].map(|reply| reply.reach(&path));
            for reach in [&mut one, &mut other] {
                if let (Reach::Each(_, elements), Some(limit)) = (reach, limit)
                    && elements
                        .iter()
                        .take(limit)
                        .all(|it| matches!(it, Reach::End(it) if !it.is_null()))
                {
                    elements.truncate(limit);
                }
            }
            !is_same(&one, &other)
        };
        self.of(Some(source)).iter().filter(differs).map(|reader| reader.step).collect()
    }
}

/// Whether two walks found the same values, and none in the same places.
fn is_same(one: &Reach, other: &Reach) -> bool {
    match (one, other) {
        (Reach::End(one), Reach::End(other)) => one == other,
        (Reach::Each(_, one), Reach::Each(_, other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| is_same(a, b))
        }
        (Reach::End(_) | Reach::Each(..), _) | (_, Reach::End(_) | Reach::Each(..)) => false,
        _ => true,
    }
}

/// The texts of a reply whose value looks like JSON and was not read as such, as when it is cut off.
fn unread_json(reply: &Reply) -> impl Iterator<Item = Value> {
    let is_unread = reply.json().text().is_some_and(|it| starts_like_container(&it));
    let blocks = reply.content().iter().map(|block| block["text"].clone());
    is_unread.then(|| reply.json.to_value()).into_iter().chain(blocks).filter(move |_| is_unread)
}

/// A header that hands out a credential is hidden in files, so what it feeds must be too.
pub(super) fn reads_a_credential(path: &Path) -> bool {
    path.facet == Facet::Headers
        && path.parts.iter().any(
            |part| matches!(&part.selector, Selector::Key(name) if hands_out_a_credential(name)),
        )
}
