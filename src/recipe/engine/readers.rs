//! Which steps read which parts of a result: the secrets among them, and who a change concerns.

use std::collections::BTreeMap;

use agentbind_core::credential::{hands_out_a_credential, names_credential};
use agentbind_core::recipe::path::{Facet, ITEM, Part, Path, Selector};
use agentbind_core::recipe::reach::Reach;
use agentbind_core::recipe::select::reachable;
use serde_json::Value;

use super::Job;
use super::program::{Program, Setter};
use super::trail::Trail;
use crate::exact;
use crate::json_text::starts_like_container;
use crate::recipe::Mapping;
use crate::transport::Reply;

/// The paths of all steps, by what they start at.
pub(super) struct Readers<'a> {
    job: &'a Job<'a>,
    by_start: BTreeMap<&'static str, Vec<Reader>>,
}

struct Reader {
    step: usize,
    mapping: Option<&'static Mapping>,
    /// One that starts at `$item` goes on from where the elements come from.
    path: Path<'static>,
    reads_headers: bool,
    max_items: Option<usize>,
    /// Whether it is one of several paths in a text.
    has_siblings: bool,
}

impl Reader {
    /// Its path, from the reply of one call of a step whose result is `depth` arrays of those.
    fn within(&self, depth: usize) -> Path<'static> {
        let mut path = self.path.clone();
        path.parts.drain(..depth.min(path.parts.len()));
        path
    }

    fn is_same(&self, other: &Self) -> bool {
        self.path.starts_with(&other.path) && self.path.parts.len() == other.path.parts.len()
    }
}

/// The path from the source of a fan-out to what `item` finds in its elements. Its text is that of
/// `each` alone, so it is for following and not for showing.
fn through(each: &Path<'static>, item: &Path<'static>) -> Path<'static> {
    let wildcard = (!each.has_wildcard()).then_some(&Selector::ALL);
    let more = wildcard.into_iter().chain(item.selectors()).cloned();
    let mut path = each.clone();
    path.parts.extend(more.map(|selector| Part { selector, range: 0..0 }));
    path
}

impl<'a> Readers<'a> {
    pub fn new(job: &'a Job<'a>, programs: &[Program]) -> Self {
        let mut by_start = BTreeMap::<_, Vec<_>>::new();
        for (step, program) in programs.iter().enumerate() {
            let info = &job.steps[step];
            let reads_items = program.paths().any(|(path, _)| path.step == ITEM);
            let each = program.element_paths().iter().filter(|_| !reads_items).map(|it| (it, None));
            for (path, mapping) in program.paths().chain(each) {
                let paths = match path.step {
                    ITEM => program.element_paths().iter().map(|it| through(it, path)).collect(),
                    _ => vec![path.clone()],
                };
                let is_its =
                    |it: &&Setter| mapping.is_some_and(|own| std::ptr::eq(own, it.mapping));
                let has_siblings =
                    program.setters.iter().filter(is_its).any(|it| it.expressions().count() > 1);
                for path in paths {
                    let reads_headers = path.facet == Facet::Headers;
                    let (start, max_items) = (path.step, mapping.and(info.limit_of_paths()));
                    let reader =
                        Reader { step, mapping, path, reads_headers, max_items, has_siblings };
                    by_start.entry(start).or_default().push(reader);
                }
            }
        }
        Self { job, by_start }
    }

    fn of(&self, start: &str) -> &[Reader] {
        self.by_start.get(start).map_or(&[], Vec::as_slice)
    }

    /// The steps that read `start`, some perhaps twice.
    pub fn steps(&self, start: &str) -> impl Iterator<Item = usize> {
        self.of(start).iter().map(|reader| reader.step)
    }

    /// Notes the parts of a reply that feed secret parameters, but for those of the `skipped` steps.
    /// The reply lies `depth` arrays deep in what `start` names.
    pub fn note_secrets(
        &self,
        (start, depth): (&str, usize),
        reply: &Reply,
        skipped: &[usize],
        trail: &mut Trail<'_>,
    ) {
        for reader in self.of(start).iter().filter(|it| !skipped.contains(&it.step)) {
            let (Some(mapping), info) = (reader.mapping, &self.job.steps[reader.step]) else {
                continue;
            };
            let secret = mapping.keys().iter().find(|key| trail.is_secret(info, key));
            let secret = secret.filter(|_| !self.is_plain_part_of_a_text(start, reader, trail));
            let named =
                mapping.keys().last().filter(|it| !reader.has_siblings && names_credential(it));
            if secret.is_none() && named.is_none() && !reader.reads_headers {
                continue;
            }
            let path = reader.within(depth);
            let name = secret.or(reads_a_credential(&path).then_some(&mapping.parameter));
            if name.is_none() && named.is_none() {
                continue;
            }
            let found = reachable(reply.reach(&path));
            if let Some((named, value)) = named.zip(found.as_ref()) {
                trail.note_named(info, (named, value));
            }
            let Some(name) = name else { continue };
            match found {
                Some(value) => trail.note_secret(info.id, name, &value),
                // The secret is somewhere in the text, so all of it counts as one.
                None if path.facet == Facet::Value => {
                    unread_json(reply).for_each(|text| trail.note_secret(info.id, name, text));
                }
                None => {}
            }
        }
    }

    /// Whether it is like `user` in `{user}:{password}`, and is also sent where nothing is secret.
    fn is_plain_part_of_a_text(&self, start: &str, reader: &Reader, trail: &Trail<'_>) -> bool {
        let is_plain = |other: &Reader| {
            let step = &self.job.steps[other.step];
            other.mapping.is_some_and(|it| !it.keys().iter().any(|key| trail.is_secret(step, key)))
        };
        let name = reader.path.selectors().rev().find_map(|selector| match selector {
            Selector::Key(name) => Some(&**name),
            _ => None,
        });
        reader.has_siblings
            && !names_credential(name.unwrap_or(reader.path.step))
            && self.of(start).iter().any(|other| other.is_same(reader) && is_plain(other))
    }

    /// The steps that would take something else from one reply to a call of `source` than from the other.
    pub fn differing(&self, source: usize, one: &Reply, other: &Reply) -> Vec<usize> {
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
        self.of(step.id).iter().filter(differs).map(|reader| reader.step).collect()
    }
}

/// Whether two walks found the same values, and none in the same places.
fn is_same(one: &Reach, other: &Reach) -> bool {
    match (one, other) {
        (Reach::End(one), Reach::End(other)) => exact::equal(one, other),
        (Reach::Each(_, one), Reach::Each(_, other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| is_same(a, b))
        }
        (Reach::End(_) | Reach::Each(..), _) | (_, Reach::End(_) | Reach::Each(..)) => false,
        _ => true,
    }
}

/// The texts of a reply whose value looks like JSON and was not read as such, as when it is cut off.
fn unread_json(reply: &Reply) -> impl Iterator<Item = &Value> {
    let is_unread = reply.value().as_str().is_some_and(starts_like_container);
    let blocks = reply.content().iter().map(|block| &block["text"]);
    [reply.value()].into_iter().chain(blocks).filter(move |_| is_unread)
}

/// A header that hands out a credential is hidden in files, so what it feeds must be too.
fn reads_a_credential(path: &Path<'_>) -> bool {
    path.facet == Facet::Headers
        && path.parts.iter().any(
            |part| matches!(&part.selector, Selector::Key(name) if hands_out_a_credential(name)),
        )
}
